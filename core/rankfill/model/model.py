"""What a finished completion keeps: enough to answer for any cell, without ever holding them all."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal

import numpy as np

from rankfill.data.dataset import Dataset, Trusted
from rankfill.data.entries import Observed
from rankfill.data.predictor import Predictor
from rankfill.kernels.arrays import Floats, Indices
from rankfill.kernels.blas import one_blas_thread
from rankfill.linalg.factors import Factors
from rankfill.model.calibration import Calibration
from rankfill.predictors.symmetric import Symmetric
from rankfill.preprocessing.bounds import Limits
from rankfill.preprocessing.outliers import Screen

View = Literal["matrix", "fitted", "lower", "upper"]

_CELLS_AT_ONCE = 1 << 16
_SCREENING_ENTRIES = 300_000


@dataclass(frozen=True, eq=False)
class Diagnostics:
    """What a fit found out about its entries, beyond what its report holds."""

    suspects: Indices | None = None
    """Where the entries that it takes for gross errors stand in `observed`."""
    held_out: Floats | None = None
    """Some held-out values, and under them what was predicted for them."""


@dataclass(frozen=True, eq=False)
class Model:
    """A predictor with its data, the limits on its values, and the calibration of its errors."""

    dataset: Dataset
    predictor: Predictor
    factors: Factors
    """The predictor's low-rank part."""
    limits: Limits
    calibration: Calibration | None = None
    diagnostics: Diagnostics = field(default_factory=Diagnostics)
    category_codes: Indices | None = None
    """The codes of the dataset's categories, with their gaps filled."""
    resists_outliers: bool = False
    """Whether gross errors in new rows are left out of their fills."""

    @property
    def observed(self) -> Observed:
        return self.dataset.observed

    @property
    def shape(self) -> tuple[int, int]:
        return self.observed.shape

    @property
    def symmetry(self) -> Symmetric | None:
        return self.predictor if isinstance(self.predictor, Symmetric) else None

    @property
    def has_interval(self) -> bool:
        return self.calibration is not None and self.calibration.coverage is not None

    def at(self, rows: Indices, cols: Indices, errors: Floats | float | None = None) -> Floats:
        """The predictor's values within the limits, moved by a multiple of each cell's typical error.

        The indices are as for `Predictor.at`. Every answer about a known row comes through here.
        """
        values = self.limits.clip(self.predictor.at(rows, cols), cols)
        if errors is None or self.calibration is None:
            return values
        if not self.symmetry:
            return self.limits.clip(values + errors * self.calibration.at(rows, cols, values), cols)
        first, second = np.minimum(rows, cols).ravel(), np.maximum(rows, cols).ravel()
        sizes = self.calibration.at(first, second, values.ravel()) * self.symmetry.is_open(first, second)
        return self.limits.clip(values + errors * sizes.reshape(values.shape), cols)

    @one_blas_thread()
    def fold_in(self, new_rows: Observed) -> Floats:
        """The new rows with their gaps filled."""
        trusted = self._screen.trusted(new_rows) if self.resists_outliers else new_rows
        return new_rows.written_over(self.limits.clip(self.predictor.fold_in(trusted)))

    @cached_property
    def _screen(self) -> Screen:
        rows = np.arange(0, self.shape[0], len(self.observed) // _SCREENING_ENTRIES + 1)
        return Screen(Trusted(self.observed, self.diagnostics.suspects).rows(rows))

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

    def dense(self, view: View = "matrix") -> Floats:
        return np.vstack(list(self.row_blocks(view)))

    def draw_blocks(self, index: int) -> Iterator[Floats]:
        """One plausible matrix for multiple imputation: each fill plus a held-out error, resampled and rescaled."""
        assert self.calibration
        random = np.random.default_rng([self.calibration.seed, index])
        scores = self.calibration.scores
        marks = random.integers(len(scores), size=self.shape[0]) if self.symmetry else None
        for start, stop in self.spans():
            if marks is None:
                errors = random.choice(scores, (stop - start, self.shape[1]))
            else:  # A cell and its mirror image get the same, and any two others are independent.
                errors = scores[(marks[start:stop, None] + marks) % len(scores)]
            yield self._with_observed(self.grid(np.arange(start, stop), errors), start)

    def grid(self, rows: Indices, errors: Floats | float | None = None) -> Floats:
        return self.at(rows[:, None], np.arange(self.shape[1]), errors)

    def spans(self, n_rows: int | None = None) -> Iterator[tuple[int, int]]:
        """Runs of rows that are small enough to hold whole."""
        n_rows = self.shape[0] if n_rows is None else n_rows
        height = max(_CELLS_AT_ONCE // self.shape[1], min(64, 64 * _CELLS_AT_ONCE // self.shape[1]), 1)
        return ((start, min(start + height, n_rows)) for start in range(0, n_rows, height))

    def errors_of(self, view: View) -> float | None:
        """The multiple of the typical error that this view adds."""
        if view in ("matrix", "fitted"):
            return None
        assert self.calibration and self.calibration.coverage
        return self.calibration.multiple(self.calibration.coverage) * (1 if view == "upper" else -1)

    def _with_observed(self, block: Floats, start: int) -> Floats:
        return self.observed.row_block(start, start + len(block)).written_over(block)
