"""The fit without the held-out entries, and what it tells about the final one."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from rankfill.data.changes import Without
from rankfill.data.entries import Change, Entries, Observed
from rankfill.data.holdout import Holdout
from rankfill.evaluation.scores import Scores
from rankfill.kernels.arrays import Flags, Floats, Indices
from rankfill.model.calibration import Calibration
from rankfill.model.model import Model
from rankfill.predictors.blending import N_DEPTHS
from rankfill.preprocessing.bounds import Limits
from rankfill.solvers.base import Estimate

_CELLS_AT_ONCE = 1 << 14


@dataclass(frozen=True, eq=False)
class ValidationFit:
    """A model fitted to a holdout's training entries, both in the caller's orientation."""

    holdout: Holdout
    model: Model
    estimate: Estimate
    """The solver's part of it, which holds no entries, and so can be sent to a cluster."""
    per_column: bool
    nominal: Flags
    """The columns whose values are names, so that a miss has no size."""
    gap_depth: Indices | None = None

    @cached_property
    def predictions(self) -> Floats:
        return self.model.cells(self.holdout.hidden.rows, self.holdout.hidden.cols, "fitted")

    @cached_property
    def scores(self) -> Scores:
        return Scores.of(self.holdout, self.predictions, self.per_column, self.nominal)

    def calibration(self, blind: tuple[Flags, Flags]) -> Calibration:
        """Along an order, cells far from a known one get a factor of their own."""
        training, hidden = self.holdout.training, self.holdout.hidden
        errors, residuals = (
            hidden.values - self.predictions,
            training.changed(_Residuals(self.estimate, self.model.limits)),
        )
        uncalibrated = Calibration.of_residuals(training, residuals, self.estimate.factors, blind)
        calibration = uncalibrated.calibrated(self.holdout, errors)
        if self.gap_depth is None:
            return calibration
        depth = self.gap_depth[hidden.rows, hidden.cols]
        sizes = np.abs(errors) / calibration.at(hidden.rows, hidden.cols) + 1e-14
        # By their tails, which intervals are about. A class with too few entries takes the factor of the one before.
        tails = [
            np.quantile(sizes[depth == own], 0.9) if np.sum(depth == own) >= 20 else 0.0 for own in range(N_DEPTHS)
        ]
        factors = np.maximum.accumulate(np.maximum(tails, min(filter(None, tails), default=1.0)))
        return replace(uncalibrated.calibrated(self.holdout, errors / factors[depth]), depth_factors=factors)


def without_suspects(entries: Entries, hidden: Observed, final: Model) -> Holdout | None:
    """The split with this hidden part. Nothing can predict a gross error, so none counts against the fit."""
    left_out, suspects = hidden, final.diagnostics.suspects
    if suspects is not None:
        positions = final.observed.positions(hidden.rows, hidden.cols)
        hidden = hidden.without(np.flatnonzero(np.isin(positions, suspects)))
        left_out = Observed.from_sorted(entries.shape, *entries.at_positions(np.union1d(positions, suspects)))
    return (
        Holdout(entries.changed(Without(left_out)), hidden) if 0 < len(hidden) <= len(left_out) < len(entries) else None
    )


@dataclass(frozen=True, eq=False)
class _Residuals(Change):
    estimate: Estimate
    limits: Limits

    def applied(self, part: Observed, rows: slice) -> Observed:
        fitted, values = self.estimate.predictor or self.estimate.factors, part.values.copy()
        for start in range(0, len(part), _CELLS_AT_ONCE):
            own = slice(start, start + _CELLS_AT_ONCE)
            values[own] -= self.limits.clip(fitted.at(part.rows[own] + rows.start, part.cols[own]), part.cols[own])
        return part.with_values(values)
