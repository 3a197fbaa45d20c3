"""What a finished completion keeps: enough to answer for any cell, without ever holding them all."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from rankfill.data.entries import Observed
from rankfill.kernels.arrays import Floats, Indices
from rankfill.linalg.factors import Surface
from rankfill.model.calibration import Spread
from rankfill.predictors.blend import Correction
from rankfill.predictors.blocks import Blocks
from rankfill.preprocessing.bounds import Limits
from rankfill.solvers.glrm.factors import Factors

View = Literal["matrix", "fitted", "lower", "upper"]

_CELLS_AT_ONCE = 1 << 16


@dataclass(frozen=True, eq=False)
class Model:
    observed: Observed
    surface: Surface
    limits: Limits
    blocks: Blocks | None = None
    spread: Spread | None = None
    coverage: float | None = None
    n_draws: int = 0
    seed: int = 0
    factors: Factors | None = None
    """In place of the surface, for columns of counts or levels."""
    suspects: Indices | None = None
    """Where the entries that a robust fit takes for gross errors stand in `observed`."""
    correction: Correction | None = None
    held_out: Floats | None = None
    """Some held-out values, and under them what the trial fit predicted."""
    category_codes: Indices | None = None

    @property
    def shape(self) -> tuple[int, int]:
        return self.observed.shape

    def without_entries(self) -> "Model":
        """To store or to send. It answers for `fitted` cells only."""
        return replace(self, observed=None)  # type: ignore[arg-type]

    def at(self, rows: Indices, cols: Indices, errors: Floats | float | None = None) -> Floats:
        """The model's own values, observed cells included, moved by a multiple of each cell's typical error.

        The indices are as for `Surface.at`. Every answer of every kind comes through here.
        """
        values = (self.factors or self.surface).at(rows, cols)
        apart = self.blocks.separate(rows, cols) if self.blocks else False
        if self.blocks:
            values = np.where(apart, self.blocks.col_means[cols], values)
        values = self.limits.clip(values, cols)
        if self.correction:
            values = self.limits.clip(values + self.correction.changes[rows, cols], cols)
        if errors is None or self.spread is None:
            return values
        if self.correction:
            errors = errors * self.correction.doubts[self.correction.reach[rows, cols]]
        return self.limits.clip(values + errors * self.spread.at(rows, cols, apart), cols)

    def cells(self, rows: Indices, cols: Indices, view: View) -> Floats:
        values = np.empty(len(rows))
        for start in range(0, len(rows), _CELLS_AT_ONCE // 4):
            part = slice(start, start + _CELLS_AT_ONCE // 4)
            values[part] = self.at(rows[part], cols[part], self.errors_of(view))
        if view != "fitted":
            positions = self.observed.positions(rows, cols)
            values[positions >= 0] = self.observed.values[positions[positions >= 0]]
        return values

    def row_blocks(self, view: View) -> Iterator[Floats]:
        for start, stop in self.spans():
            block = self.grid(np.arange(start, stop), self.errors_of(view))
            yield block if view == "fitted" else self._with_observed(block, start)

    def draw_blocks(self, index: int) -> Iterator[Floats]:
        """One plausible matrix for multiple imputation: each fill plus a held-out error, resampled and rescaled."""
        assert self.spread
        random = np.random.default_rng([self.seed, index])
        for start, stop in self.spans():
            errors = random.choice(self.spread.scores, (stop - start, self.shape[1]))
            yield self._with_observed(self.grid(np.arange(start, stop), errors), start)

    def grid(self, rows: Indices, errors: Floats | float | None = None) -> Floats:
        return self.at(rows[:, None], np.arange(self.shape[1]), errors)

    def spans(self, n_rows: int | None = None) -> Iterator[tuple[int, int]]:
        """Runs of rows that are small enough to hold whole."""
        n_rows = self.shape[0] if n_rows is None else n_rows
        height = max(_CELLS_AT_ONCE // self.shape[1], min(64, 64 * _CELLS_AT_ONCE // self.shape[1]), 1)
        return ((start, min(start + height, n_rows)) for start in range(0, n_rows, height))

    def errors_of(self, view: View) -> float | None:
        if view in ("matrix", "fitted"):
            return None
        assert self.spread and self.coverage
        return self.spread.multiple(self.coverage) * (1 if view == "upper" else -1)

    def _with_observed(self, block: Floats, start: int) -> Floats:
        known = self.observed.row_block(start, start + len(block))
        block[known.rows, known.cols] = known.values
        return block
