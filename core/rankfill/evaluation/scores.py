"""Scores a validation fit on the held-out entries, beside column means."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from rankfill.data.labels import Names
from rankfill.evaluation.shift import Shift
from rankfill.kernels.arrays import Flags, Floats, Indices, rms
from rankfill.model.report import ColumnValidation, Validation

_LEAST_SPREAD, _MOST_KEPT = 0.25, 5000
_MOST_BEYOND, _MOST_IN_THE_WORST, _NEXT_TO_EXACT = 0.1, 0.5, 0.05


class Hidden(NamedTuple):
    """The held-out entries of all folds, one fold after another."""

    rows: Indices
    cols: Indices
    values: Floats


@dataclass(frozen=True, eq=False)
class Scores:
    """The errors on the hidden entries and those of the baseline, with what carries them over to the gaps."""

    hidden: Hidden
    errors: Floats
    baseline_errors: Floats
    per_column: bool
    n_cols: int
    shift: Shift
    units: Floats
    """Of each column's errors."""

    @property
    def unexplained(self) -> float:
        """The error as a share of the baseline's."""
        return self._carried(self.errors) / (self._carried(self.baseline_errors) or 1.0)

    @property
    def why_lower_bound(self) -> str | None:
        """A sample of errors with a heavy tail mostly falls short of their mean."""
        if self.shift.share_beyond > _MOST_BEYOND:
            return f"{self.shift.share_beyond:.0%} of the gaps are unlike any entry that could be held out"
        squares = np.sort(self.shift.weights * (self.errors / (rms(self.errors) or 1.0)) ** 2)[::-1]
        share = squares[: len(squares) // 100].sum() / (squares.sum() or 1.0)
        if share > _MOST_IN_THE_WORST and self.unexplained > _NEXT_TO_EXACT:
            return f"1% of the held-out entries make {share:.0%} of the squared error, and the gaps may hold worse"
        return None

    def summary(self, names: Names | None = None, by_column: bool = False) -> Validation:
        return Validation(
            rmse=self._carried(self.errors),
            baseline_rmse=self._carried(self.baseline_errors),
            n_held_out=len(self.errors),
            is_lower_bound=self.why_lower_bound is not None,
            unit="column_standard_deviations" if self.per_column else "data",
            columns=self._columns(names) if self.per_column or by_column else None,
        )

    def relative_standard_error(self, clusters: Indices) -> float:
        """Of the error figure. Entries that were hidden together count as one, and a few may agree by chance."""
        squares, places = (self.errors / (rms(self.errors) or 1.0)) ** 2, np.unique(clusters, return_inverse=True)[1]
        shares = self.shift.weights / len(squares)
        measured = np.bincount(places, shares * (squares / (shares @ squares or 1.0) - 1)) / 2
        return float(max(np.linalg.norm(measured), _LEAST_SPREAD * np.linalg.norm(np.bincount(places, shares))))

    def examples(self) -> Floats:
        """Some true values over their predictions. With scaled columns, both are z-scores."""
        truth = self.baseline_errors if self.per_column else self.hidden.values
        return np.array([truth, truth - self.errors])[:, :: len(truth) // 2000 + 1]

    def first_tested(self) -> Floats:
        """Most solvers hide the same cells first, so these can be compared between fits."""
        units = self.units[self.hidden.cols]
        return np.array([*self.hidden[:2], self.errors * units, self.baseline_errors * units])[:, :_MOST_KEPT]

    def worse_columns(self) -> Flags:
        """The columns filled worse than by their mean, by more than chance among so many columns explains."""
        if not self.per_column:
            return np.zeros(self.n_cols, dtype=bool)
        counts = np.bincount(self.hidden.cols, minlength=self.n_cols)
        excess = self.errors**2 - self.baseline_errors**2
        mean = self._column_means(excess)
        variance = np.maximum(self._column_means(excess**2) - mean**2, 0) / np.maximum(counts, 1)
        large = mean > 0.1 * self._column_means(self.baseline_errors**2) + 1e-4
        return np.asarray(large & (counts >= 5) & (mean > np.sqrt((2 + np.log(self.n_cols)) * variance)))

    def _carried(self, errors: Floats) -> float:
        return rms(errors * np.sqrt(self.shift.weights)) * self.shift.factor

    def _column_means(self, terms: Floats, weights: Floats | None = None) -> Floats:
        weights = np.ones(len(terms)) if weights is None else weights
        sums, totals = (np.bincount(self.hidden.cols, own, self.n_cols) for own in (weights * terms, weights))
        return sums / np.maximum(totals, 1e-300)

    def _columns(self, names: Names | None) -> list[ColumnValidation]:
        counts = np.bincount(self.hidden.cols, minlength=self.n_cols)
        own, baseline = (
            np.sqrt(self._column_means(e**2, self.shift.weights)) * self.shift.factor
            for e in (self.errors, self.baseline_errors)
        )
        tested = np.flatnonzero(counts)
        return [
            ColumnValidation(
                column=j,
                n_held_out=int(counts[j]),
                rmse=own[j],
                baseline_rmse=baseline[j],
                name=name,
                error=own[j] * self.units[j],
                baseline_error=baseline[j] * self.units[j],
            )
            for j, name in zip(tested.tolist(), names.at(tested) if names else [None] * len(tested), strict=True)
        ]
