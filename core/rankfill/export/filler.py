"""The values that go into a table's gaps."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np
from pydantic import BaseModel, Field

from rankfill.data.kept import Kept
from rankfill.formats.number_writing import rounded
from rankfill.kernels.arrays import Flags, Floats, Indices
from rankfill.model.draws import Block, draw_blocks
from rankfill.model.model import Model, View

Gaps = tuple[Indices, Indices, Floats]
"""Rows and columns of the matrix, and their fills."""
Words = tuple[Indices, Indices, Indices]
"""Rows, columns among the categories, and the codes that fill them."""


class FillOptions(BaseModel):
    whole_numbers: bool = Field(False, description="Round the fills of columns that hold only whole numbers.")
    fill_empty_columns: bool = Field(False, description="Also fill a column that has no entry at all.")
    keep_formulas: bool = Field(False, description="Leave the gaps that hold a formula, as a workbook itself does.")


@dataclass(frozen=True, eq=False)
class Filler:
    """One view of a model, as the values to write into its table."""

    model: Model
    options: FillOptions
    view: View | Literal["draw"] = "matrix"
    index: int = 0
    """Which draw."""

    @cached_property
    def kept(self) -> Kept | None:
        """The cells that are not filled, although they are not observed."""
        kept = self.model.dataset.kept
        return kept if self.options.keep_formulas else kept and kept.censored()

    @cached_property
    def wanted_cols(self) -> Flags:
        return (self.model.observed.col_counts > 0) | self.options.fill_empty_columns

    @cached_property
    def col_counts(self) -> Indices:
        """How many cells of each column are filled."""
        (m, n), kept = self.model.shape, self.kept
        return (
            m - self.model.observed.col_counts - (np.bincount(kept.cols, minlength=n) if kept else 0)
        ) * self.wanted_cols

    def may_fill(self, rows: Indices, cols: Indices) -> Flags:
        """Whether these cells, which broadcast, are filled if they are gaps."""
        return self.wanted_cols[cols] & ~(self.kept.has(rows, cols) if self.kept else np.False_)

    def blocks(self) -> Iterator[Floats]:
        return (self._made_whole(numbers, np.arange(self.model.shape[1])) for numbers, _ in self._with_words())

    def at(self, rows: Indices, cols: Indices) -> Floats:
        if self.view != "draw":
            return self.tidied(self.model.cells(rows, cols, self.view), cols)
        order, values = np.argsort(rows), np.empty(len(rows))
        ordered = rows[order]
        for span, block in zip(self.model.spans(), self.blocks(), strict=True):
            own = order[slice(*np.searchsorted(ordered, span))]
            values[own] = block[rows[own] - span[0], cols[own]]
        return self.tidied(values, cols)

    def gaps(self) -> Iterator[Gaps]:
        """Every gap of the matrix, or for `fitted` every cell, in reading order."""
        return (numbers for numbers, _ in self.gaps_and_words())

    def gaps_and_words(self) -> Iterator[tuple[Gaps, Words]]:
        categories, nothing = self.model.dataset.categories, np.zeros(0, np.int64)
        for (start, stop), (block, codes) in zip(self.model.spans(), self._with_words(), strict=True):
            known = self.model.observed.row_block(start, stop).mask() & (self.view != "fitted")
            rows, cols = np.nonzero(~known & self.may_fill(np.arange(start, stop)[:, None], np.arange(known.shape[1])))
            words: Words = nothing, nothing, nothing
            if categories and codes is not None:
                at = np.nonzero(categories.codes[start:stop] < 0)
                words = at[0] + start, at[1], codes[at]
            yield (rows + start, cols, self.tidied(block[rows, cols], cols)), words

    def _with_words(self) -> Iterator[Block]:
        if self.view == "draw":
            return draw_blocks(self.model, self.index)
        codes, spans = self.model.category_codes, self.model.spans()
        return zip(
            self.model.row_blocks(self.view),
            (None if codes is None else codes[slice(*own)] for own in spans),
            strict=True,
        )

    def tidied(self, values: Floats, cols: Indices) -> Floats:
        values, source = self._made_whole(values, cols), self.model.dataset.source
        return values if source and source.reading.from_frame else rounded(values)

    def _made_whole(self, values: Floats, cols: Indices) -> Floats:
        if not self.options.whole_numbers:
            return values
        is_fraction = self._is_whole[cols] & (values % 1 != 0)  # An entry stays as sent, even beyond a bound.
        return np.where(is_fraction, self.model.limits.nearest_whole(values, cols), values)

    @cached_property
    def _is_whole(self) -> Flags:
        observed = self.model.observed.whole()
        is_fraction = observed.values != np.rint(observed.values)
        return np.where(observed.col_counts > 0, observed.col_sums(is_fraction * 1.0) == 0, not is_fraction.any())
