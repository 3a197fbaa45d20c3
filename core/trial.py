"""The fit without the held-out entries, and what it tells about the final one."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from core.arrays import Flags
from core.glrm.losses import Loss
from core.holdout import Holdout
from core.layout import Layout
from core.model import Model
from core.observed import Observed
from core.solvers.base import Fit
from core.spread import Spread
from core.validation import Scores


@dataclass(frozen=True, eq=False)
class Trial:
    """In the caller's layout."""

    holdout: Holdout
    model: Model
    per_column: bool

    @classmethod
    def of(cls, layout: Layout, holdout: Holdout, fit: Fit, final: Model) -> "Trial | None":
        if fit.trial is None:
            return None
        hidden = layout.restore_entries(holdout.hidden)
        positions = final.observed.positions(hidden.rows, hidden.cols)
        if final.suspects is not None:  # Nothing can predict a gross error, and none should count against the fit.
            hidden = hidden.without(np.flatnonzero(np.isin(positions, final.suspects)))
            positions = np.union1d(positions, final.suspects)
        if not 0 < len(hidden) <= len(positions) < len(final.observed):
            return None
        per_column = layout.scaling == "columns" or (
            fit.factors is not None and len(set(fit.factors.coding.losses)) > 1
        )
        model = replace(final, surface=layout.restore(fit.trial), factors=fit.trial_factors)
        return cls(Holdout(final.observed, positions, hidden), model, per_column)

    @cached_property
    def scores(self) -> Scores:
        nominal = self.model.factors.coding.has(Loss.CATEGORICAL, Loss.LOGISTIC) if self.model.factors else None
        hidden = self.holdout.hidden
        return Scores.of(self.holdout, self.model.cells(hidden.rows, hidden.cols, "fitted"), self.per_column, nominal)

    def calibrated(self, final: Model, blind: tuple[Flags, Flags]) -> Model:
        """The final model with its spread. Along an order, cells far from a known one get a factor of their own."""
        hidden, surface = self.holdout.hidden, self.model.surface
        misfit = self._misfit(self.holdout.training)
        errors = self._misfit(hidden)
        spread = Spread.calibrated(self.holdout, misfit, errors, surface, blind)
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
        spread = Spread.calibrated(self.holdout, misfit, errors / doubts[reach], surface, blind)
        return replace(final, spread=spread, correction=replace(final.correction, doubts=doubts))

    def _misfit(self, entries: Observed) -> np.ndarray:
        return entries.values - self.model.cells(entries.rows, entries.cols, "fitted")
