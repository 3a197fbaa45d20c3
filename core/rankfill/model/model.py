"""What a finished completion keeps: enough to answer for any cell, without ever holding them all."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Literal

import numpy as np

from rankfill.data.dataset import Dataset, Trusted
from rankfill.data.entries import Observed
from rankfill.data.predictor import Predictor
from rankfill.kernels.arrays import Flags, Floats, Indices
from rankfill.kernels.blas import one_blas_thread
from rankfill.linalg.factors import Factors
from rankfill.model.calibration import Calibration
from rankfill.predictors.ranker import Ranker, as_pattern
from rankfill.predictors.symmetric import Symmetric
from rankfill.predictors.tabular.table import Tabular
from rankfill.preprocessing.bounds import Limits
from rankfill.preprocessing.outliers import Screen
from rankfill.preprocessing.types import Domains
from rankfill.solvers.bayes.summary import Summary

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
    tested: Floats | None = None
    """The first held-out cells: their rows, their columns, their errors and the baseline's, in the data's units."""


@dataclass(frozen=True)
class Liking:
    """From which value on a column counts as liked, and how far a value strays from its fill."""

    good: float
    noise: float


@dataclass(frozen=True, eq=False)
class Resumption:
    """What an update goes on from: the solver's summary, and which rows and columns it saw, and which way round."""

    summary: Summary
    filled_rows: Flags
    filled_cols: Flags
    transposed: bool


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
    domains: Domains | None = None
    tabular: Tabular | None = None
    """What fills the categories, and draws them."""
    draws_jointly: bool = False
    """Whether it draws the numbers too."""
    ranker: Ranker | None = None
    liking: Liking | None = None
    """With a ranker and no liking, the entries are events."""
    resumption: Resumption | None = None
    options: dict[str, Any] | None = None
    """Those that it was fitted with."""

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
            return self.limits.clip(self.calibration.moved(rows, cols, values, errors), cols)
        first, second = np.minimum(rows, cols).ravel(), np.maximum(rows, cols).ravel()
        sizes = self.calibration.at(first, second, values.ravel()) * self.symmetry.is_open(first, second)
        return self.limits.clip(values + errors * sizes.reshape(values.shape), cols)

    @one_blas_thread()
    def fold_in(self, new_rows: Dataset) -> tuple[Floats, Indices | None]:
        """The new rows' numbers, and the codes of any categories, with their gaps filled."""
        sent = new_rows.observed
        trusted = replace(new_rows, observed=self._screen.trusted(sent)) if self.resists_outliers else new_rows
        numbers = self.held(self.limits.clip(self.predictor.fold_in(trusted)), np.arange(self.shape[1]))
        codes = self.tabular.words_of(trusted) if self.tabular and new_rows.categories else None
        return sent.written_over(numbers), codes

    @property
    def trusted(self) -> Trusted:
        return Trusted(self.observed, self.diagnostics.suspects)

    @cached_property
    def _screen(self) -> Screen:
        rows = np.arange(0, self.shape[0], len(self.observed) // _SCREENING_ENTRIES + 1)
        return Screen(self.trusted.rows(rows))

    def cells(self, rows: Indices, cols: Indices, view: View) -> Floats:
        values: Floats = np.empty(len(rows))
        for start in range(0, len(rows), _CELLS_AT_ONCE // 4):
            part = slice(start, start + _CELLS_AT_ONCE // 4)
            values[part] = self._viewed(rows[part], cols[part], view)
        if view != "fitted":
            values = self.dataset.kept.clip(values, rows, cols) if self.dataset.kept else values
            positions = self.observed.positions(rows, cols)
            values[positions >= 0] = self.observed.values[positions[positions >= 0]]
        return values

    def row_blocks(self, view: View) -> Iterator[Floats]:
        for start, stop in self.spans():
            block = self._viewed(np.arange(start, stop)[:, None], np.arange(self.shape[1]), view)
            yield block if view == "fitted" else self.with_observed(block, start)

    def dense(self, view: View = "matrix") -> Floats:
        return np.vstack(list(self.row_blocks(view)))

    def grid(self, rows: Indices, errors: Floats | None = None) -> Floats:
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

    def vectors(self, of_cols: bool) -> Floats:
        """For each row or each column, one that points as those of its like do."""
        if self.ranker:
            return self.ranker.vectors if of_cols else self._tastes
        x = self.factors.low_rank
        return ((x.v / self.factors.col_scales[:, None] if of_cols else x.u) * (x.s / x.s.max(initial=1e-300))).astype(
            np.float32
        )

    @cached_property
    def _tastes(self) -> Floats:
        assert self.ranker
        return self.ranker.tastes(as_pattern(self.observed.whole(), self.dataset.strengths))

    def held(self, expectations: Floats, cols: Indices) -> Floats:
        """The fills for these expectations: values that their columns can hold."""
        return self.domains.fills(expectations, cols, self.limits) if self.domains else expectations

    def _viewed(self, rows: Indices, cols: Indices, view: View) -> Floats:
        values = self.at(rows, cols, self.errors_of(view))
        if view == "fitted" or not self.domains:
            return values
        if view == "matrix":
            return self.held(values, cols)
        return (np.minimum if view == "lower" else np.maximum)(values, self._viewed(rows, cols, "matrix"))

    def with_observed(self, block: Floats, start: int) -> Floats:
        if kept := self.dataset.kept:
            block = kept.clip(block, np.arange(start, start + len(block))[:, None], np.arange(self.shape[1]))
        return self.observed.row_block(start, start + len(block)).written_over(block)
