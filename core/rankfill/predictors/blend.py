"""A predictor plus the weighted changes that other guesses make to it."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from rankfill.data.entries import Observed
from rankfill.data.predictor import Refinement, every_cell
from rankfill.kernels.arrays import Floats, Indices
from rankfill.linalg.factors import Factors
from rankfill.predictors.neighbors import Neighbors
from rankfill.predictors.table import Table
from rankfill.preprocessing.bounds import Limits
from rankfill.preprocessing.standardization import ZScores


@dataclass(frozen=True, eq=False)
class Blend(Refinement):
    """`blending.py` fits one."""

    kind = "blend"
    factors: Factors
    limits: Limits
    observed: Observed
    changes: Floats
    """For every cell, what to add to the base's value within the limits. Zero where a cell was observed."""
    row_weights: Floats
    """The weights of the neighbours' guesses for a new row, which has no place in the order."""

    def at(self, rows: Indices, cols: Indices) -> Floats:
        return self.limits.clip(self.base.at(rows, cols), cols) + self.changes[rows, cols]

    def fold_in(self, new_rows: Observed) -> Floats:
        fills = self.limits.clip(self.base.fold_in(new_rows))
        if not self.row_weights.any() or np.ptp(self.factors.row_scales) > 0:
            return fills
        asked = Table.of(fills.copy(), new_rows, self._units)
        changes = self._neighbors.guesses(asked, np.full(len(fills), -1)) - asked.values
        return fills + np.tensordot(self.row_weights, changes, 1) * self._units.scale * (new_rows.counts > 0)[:, None]

    @cached_property
    def _units(self) -> ZScores:
        return ZScores.of(self.factors, self.observed)

    @cached_property
    def _neighbors(self) -> Neighbors:
        return Neighbors(
            Table.of(self.limits.clip(every_cell(self, self.observed.shape)), self.observed.whole(), self._units)
        )
