"""The fit without the held-out entries, and what it tells about the final one."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from rankfill.data.changes import Without
from rankfill.data.entries import Change, Entries, Observed
from rankfill.data.holdout import Holdout
from rankfill.evaluation.scores import Scores
from rankfill.kernels.arrays import Flags
from rankfill.model.calibration import Spread
from rankfill.model.model import Model
from rankfill.preprocessing.orientation import Layout
from rankfill.solvers.base import Fit
from rankfill.solvers.glrm.losses import Loss


@dataclass(frozen=True, eq=False)
class Trial:
    """In the caller's layout."""

    holdout: Holdout
    model: Model
    per_column: bool

    @classmethod
    def of(cls, entries: Entries, layout: Layout, holdout: Holdout, fit: Fit, final: Model) -> "Trial | None":
        if fit.trial is None:
            return None
        hidden = left_out = layout.restore_entries(holdout.hidden)
        if final.suspects is not None:  # Nothing can predict a gross error, and none should count against the fit.
            positions = final.observed.positions(hidden.rows, hidden.cols)
            hidden = hidden.without(np.flatnonzero(np.isin(positions, final.suspects)))
            left_out = Observed.from_sorted(entries.shape, *entries.at_positions(np.union1d(positions, final.suspects)))
        if not 0 < len(hidden) <= len(left_out) < len(entries):
            return None
        per_column = layout.scaling == "columns" or (
            fit.factors is not None and len(set(fit.factors.coding.losses)) > 1
        )
        model = replace(final, surface=layout.restore(fit.trial), factors=fit.trial_factors)
        return cls(Holdout(entries.changed(Without(left_out)), hidden), model, per_column)

    @cached_property
    def scores(self) -> Scores:
        nominal = self.model.factors.coding.has(Loss.CATEGORICAL, Loss.LOGISTIC) if self.model.factors else None
        hidden = self.holdout.hidden
        return Scores.of(self.holdout, self.model.cells(hidden.rows, hidden.cols, "fitted"), self.per_column, nominal)

    def calibrated(self, final: Model, blind: tuple[Flags, Flags]) -> Model:
        """The final model with its spread. Along an order, cells far from a known one get a factor of their own."""
        hidden, surface = self.holdout.hidden, self.model.surface
        misfit = _Misfit(self.model.without_entries())
        errors = hidden.changed(misfit).values
        by_misfits = Spread.of_misfits(self.holdout.training, self.holdout.training.changed(misfit), surface, blind)
        spread = by_misfits.calibrated(self.holdout, errors)
        if not (self.model.correction and final.correction):
            return replace(final, spread=spread)
        reach = self.model.correction.reach[hidden.rows, hidden.cols]
        n_classes = len(final.correction.doubts)
        sizes = np.abs(errors) / spread.at(hidden.rows, hidden.cols) + 1e-14
        # By their tails, which intervals are about. A class with too few entries takes the factor of the one before.
        tails = [
            np.quantile(sizes[reach == own], 0.9) if np.sum(reach == own) >= 20 else 0.0 for own in range(n_classes)
        ]
        doubts = np.maximum.accumulate(np.maximum(tails, min(filter(None, tails), default=1.0)))
        spread = by_misfits.calibrated(self.holdout, errors / doubts[reach])
        return replace(final, spread=spread, correction=replace(final.correction, doubts=doubts))


@dataclass(frozen=True, eq=False)
class _Misfit(Change):
    model: Model

    def applied(self, part: Observed, rows: slice) -> Observed:
        return part.with_values(part.values - self.model.cells(part.rows + rows.start, part.cols, "fitted"))
