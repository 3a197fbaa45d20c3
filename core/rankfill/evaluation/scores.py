"""Scores a validation fit on the held-out entries, beside column means."""

from dataclasses import dataclass

import numpy as np

from rankfill.data.entries import Observed
from rankfill.data.holdout import Holdout
from rankfill.kernels.arrays import Flags, Floats, rms
from rankfill.model.report import ColumnValidation, Validation
from rankfill.preprocessing.standardization import column_deviations


@dataclass(frozen=True, eq=False)
class Scores:
    """The errors on the hidden entries, and those of the baseline."""

    hidden: Observed
    errors: Floats
    baseline_errors: Floats
    per_column: bool

    @classmethod
    def of(cls, holdout: Holdout, predictions: Floats, per_column: bool, nominal: Flags) -> "Scores":
        """In a nominal column a miss counts 1, and the baseline is the most frequent value."""
        training, hidden = holdout.training, holdout.hidden
        units = column_deviations(training)[hidden.cols] if per_column else 1.0
        errors, baseline = (
            (hidden.values - guess) / units for guess in (predictions, training.col_means()[hidden.cols])
        )
        if not nominal.any():
            return cls(hidden, errors, baseline, per_column)
        by_column = training.whole().T
        for col in np.flatnonzero(nominal & (hidden.col_counts > 0)).tolist():
            levels, counts = np.unique(by_column.row_block(col, col + 1).values, return_counts=True)
            own = hidden.cols == col
            errors[own], baseline[own] = (
                hidden.values[own] != predictions[own],
                hidden.values[own] != levels[counts.argmax()],
            )
        return cls(hidden, errors, baseline, per_column)

    @property
    def unexplained(self) -> float:
        return rms(self.errors) / (rms(self.baseline_errors) or 1.0)

    def summary(self) -> Validation:
        return Validation(
            rmse=rms(self.errors),
            baseline_rmse=rms(self.baseline_errors),
            n_held_out=len(self.hidden),
            unit="column_standard_deviations" if self.per_column else "data",
            columns=self._columns() if self.per_column else None,
        )

    def examples(self) -> Floats:
        """Some true values over their predictions. With scaled columns, both are z-scores."""
        truth = self.baseline_errors if self.per_column else self.hidden.values
        return np.array([truth, truth - self.errors])[:, :: len(truth) // 2000 + 1]

    def worse_columns(self) -> Flags:
        """The columns filled worse than by their mean, by more than chance among so many columns explains."""
        counts = np.maximum(self.hidden.col_counts, 1)
        n_cols = self.hidden.shape[1]
        if not self.per_column:
            return np.zeros(n_cols, dtype=bool)
        excess = self.errors**2 - self.baseline_errors**2
        mean = self.hidden.col_sums(excess) / counts
        variance = np.maximum(self.hidden.col_sums(excess**2) / counts - mean**2, 0)
        large = mean > 0.1 * self.hidden.col_sums(self.baseline_errors**2) / counts + 1e-4
        return np.asarray(large & (counts >= 5) & (mean > np.sqrt((2 + np.log(n_cols)) * variance / counts)))

    def _columns(self) -> list[ColumnValidation]:
        counts = self.hidden.col_counts
        own, baseline = (
            self.hidden.col_sums(e**2) / np.maximum(counts, 1) for e in (self.errors, self.baseline_errors)
        )
        return [
            ColumnValidation(column=j, n_held_out=int(counts[j]), rmse=own[j] ** 0.5, baseline_rmse=baseline[j] ** 0.5)
            for j in np.flatnonzero(counts).tolist()
        ]
