"""A predictor moved toward another, each variable as far as held-out entries bear out."""

from dataclasses import dataclass

import numpy as np

from rankfill.data.dataset import Dataset
from rankfill.data.predictor import Predictor, Refinement
from rankfill.kernels.arrays import Flags, Floats, Indices
from rankfill.preprocessing.bounds import Limits
from rankfill.preprocessing.scales import Scales


class Expert(Predictor):
    """A predictor that gives NaN where it has nothing to say."""

    def average_row(self, cols: Indices) -> Floats:
        return np.full(len(cols), np.nan)

    def depth_at(self, rows: Indices, cols: Indices) -> Indices | int:
        """The cells' groups by their distance from what is known, where that bears on its errors."""
        return 0

    def fold_in_with_depth(self, new_rows: Dataset) -> tuple[Floats, Indices | int]:
        return self.fold_in(new_rows), 0


@dataclass(frozen=True, eq=False)
class Mixture(Refinement):
    """`mixing.py` finds the weights."""

    kind = "mixture"
    expert: Expert
    limits: Limits
    scales: Scales
    """On which the two are mixed."""
    weights: Floats
    """The expert's: for each variable or for all alike, for rows with entries and without, and for each depth."""
    has_entries: Flags
    """For each row, or for each column where the variables are the rows."""

    def at(self, rows: Indices, cols: Indices) -> Floats:
        records, variables = (cols, rows) if self.scales.by_row else (rows, cols)
        weights = self._weights(variables, self.has_entries[records], self.expert.depth_at(rows, cols))
        own, other = (self.limits.clip(each.at(rows, cols), cols) for each in (self.base, self.expert))
        return mixed(own, other, weights, self.scales.at(rows, cols))

    def fold_in(self, new_rows: Dataset) -> Floats:
        own = self.limits.clip(self.base.fold_in(new_rows))
        if self.scales.by_row and len(self.weights) + len(self.scales.powers) > 2:
            return own
        other, depth = self.expert.fold_in_with_depth(new_rows)
        weights = self._weights(np.arange(own.shape[1]), new_rows.observed.counts[:, None] > 0, depth)
        return mixed(own, self.limits.clip(other), weights, self.scales)

    def _weights(self, variables: Indices, has_entries: Flags, depth: Indices | int) -> Floats:
        return self.weights[np.minimum(variables, len(self.weights) - 1), 1 - has_entries, depth]


def mixed(own: Floats, other: Floats, weights: Floats, scales: Scales) -> Floats:
    start = scales.forward(own)
    return np.where(
        np.isnan(other) | (weights == 0), own, scales.inverse(start + weights * (scales.forward(other) - start))
    )
