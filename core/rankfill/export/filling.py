"""The caller's own table back, with its gaps filled."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pydantic import BaseModel, Field

from rankfill.data.errors import InvalidInput
from rankfill.data.intake import SizeLimits
from rankfill.data.reading import Source
from rankfill.export.plain_tables import OutputFormat, write_tables
from rankfill.export.streams import Download
from rankfill.formats import delimited, workbook
from rankfill.formats.fills import Fills
from rankfill.formats.grid import Grid, as_ids, is_text
from rankfill.formats.number_text import rounded
from rankfill.formats.reader import read_grid
from rankfill.formats.tables import LongLines, numbers_of
from rankfill.kernels.arrays import Flags, Floats, Indices
from rankfill.model.draws import Block, draw_blocks
from rankfill.model.model import Model, View
from rankfill.portable.frames import nearest_integers

Gaps = tuple[Indices, Indices, Floats]
"""Rows and columns of the matrix, and their fills."""
Words = tuple[Indices, Indices, Indices]
"""Rows, columns among the categories, and the codes that fill them."""


class FillOptions(BaseModel):
    whole_numbers: bool = Field(False, description="Round the fills of columns that hold only whole numbers.")
    fill_empty_columns: bool = Field(False, description="Also fill a column that has no entry at all.")


@dataclass(frozen=True, eq=False)
class Filler:
    """One view of a model, as the values to write into its table."""

    model: Model
    options: FillOptions
    view: View | Literal["draw"] = "matrix"
    index: int = 0
    """Which draw."""

    def blocks(self) -> Iterator[Floats]:
        return (numbers for numbers, _ in self._with_words())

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
        wanted = (self.model.observed.col_counts > 0) | self.options.fill_empty_columns
        categories, nothing = self.model.dataset.categories, np.zeros(0, np.int64)
        for (start, stop), (block, codes) in zip(self.model.spans(), self._with_words(), strict=True):
            known = self.model.observed.row_block(start, stop).mask() & (self.view != "fitted")
            rows, cols = np.nonzero(~known & wanted)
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
        if self.options.whole_numbers:
            values = np.where(self._is_whole[cols], self.model.limits.nearest_whole(values, cols), values)
        source = self.model.dataset.source
        return values if source and source.reading.from_frame else rounded(values)

    @cached_property
    def _is_whole(self) -> Flags:
        observed = self.model.observed.whole()
        is_fraction = observed.values != np.rint(observed.values)
        return np.where(observed.col_counts > 0, observed.col_sums(is_fraction * 1.0) == 0, not is_fraction.any())


@dataclass(eq=False)
class FilledTable(Download):
    source: Source
    filler: Filler
    limits: SizeLimits

    def __post_init__(self) -> None:
        model = self.filler.model
        self.cells = len(model.observed) if self.source.reading.layout == "long" else model.shape[0] * model.shape[1]
        self.categories = model.dataset.categories

    def write(self, format: OutputFormat) -> Iterator[bytes]:
        """In its own format the file is patched, and in another it is laid out anew."""
        source = self.source
        check_has_gaps(source)
        if format == source.options.format == "xlsx":
            return iter(list(workbook.patched(source.content, source.reading, self.limits, self._fills())))
        if source.reading.delimiter and format == source.options.format:
            return delimited.patched(source.content, source.options, source.reading, self._fills())
        table = self.table()
        return write_tables(iter([table]), table.shape, format, header=source.reading.header)

    def gaps(self) -> Iterator[Gaps]:
        """The blank lines of a long table."""
        return iter([self._blank_lines[1]])

    def _fills(self) -> Iterator[Fills]:
        of_numbers, of_words = (np.array(self.source.reading.positions(role), int) for role in ("number", "category"))
        if self.source.reading.layout == "long":
            lines, (_, _, values) = self._blank_lines
            yield Fills(lines, of_numbers.repeat(len(lines)), values)
            return
        for (rows, cols, values), (word_rows, word_cols, codes) in self.filler.gaps_and_words():
            fills = Fills(rows, of_numbers[cols], values)
            if self.categories and len(codes):
                fills = fills.with_words(word_rows, of_words[word_cols], self.categories.words.at(codes))
            yield fills

    @cached_property
    def _grid(self) -> Grid:
        return read_grid(self.source.content, self.source.options, self.limits)

    @cached_property
    def _blank_lines(self) -> tuple[Indices, Gaps]:
        lines = LongLines.of(self._grid, self.source.reading, self.source.options)
        blank = np.flatnonzero(np.isnan(lines.values) | (self.filler.view == "fitted"))
        rows, cols = lines.rows[blank], lines.cols[blank]
        return blank, (rows, cols, self.filler.at(rows, cols))

    def table(self) -> pa.Table:
        check_has_gaps(self.source)
        grid, reading = self._grid, self.source.reading
        positions = reading.positions("number")
        numbers = numbers_of(grid, reading, self.source.options)
        has_gaps = [np.isnan(column).any() or self.filler.view == "fitted" for column in numbers]
        codes = np.full(self.categories.codes.shape if self.categories else (0, 0), -1)
        if reading.layout == "long":
            lines, (_, _, values) = self._blank_lines
            numbers[0, lines] = values
        for (rows, cols, values), words in self.filler.gaps_and_words() if reading.layout == "wide" else ():
            numbers[cols, rows], codes[words[:2]] = values, words[2]
        columns = list(grid.columns)
        for position, values, changed in zip(positions, numbers, has_gaps, strict=True):
            if changed or is_text(columns[position]):
                kind = columns[position].type
                if reading.from_frame and pa.types.is_integer(kind):
                    values = nearest_integers(values, kind.to_pandas_dtype())
                columns[position] = _typed_like(columns[position], values)
        for position, own in zip(reading.positions("category"), codes.T, strict=True):
            if self.categories and own.max() >= 0:
                columns[position] = _with_words(
                    columns[position], self.categories.words.array.take(pa.array(own, mask=own < 0))
                )
        kept = [position for position, column in enumerate(reading.columns) if column.role != "empty"]
        table = pa.table(
            [columns[position] for position in kept], [grid.name_of(position) or str(position + 1) for position in kept]
        )
        if grid.schema and table.schema.types == grid.schema.types:
            return pa.table(table.columns, schema=grid.schema)
        return table


def check_has_gaps(source: Source) -> None:
    if source.reading.blank_values == 0 and not source.reading.from_frame:
        raise InvalidInput(
            "No line of this long file has a blank value, so there is nothing to fill. Choose what to get: "
            "leave values blank, give `pairs` in a second file, or ask for each row's `top` columns or to `recommend`."
        )


def _with_words(column: pa.ChunkedArray, words: pa.Array) -> pa.ChunkedArray:
    """In the column's own type. `words` is null where a cell stays."""
    if not pa.types.is_dictionary(column.type):
        return pc.coalesce(words.cast(column.type), column)
    coded = column.unify_dictionaries().combine_chunks()
    places = pc.index_in(words.cast(pa.string()), as_ids(pa.chunked_array([coded.dictionary]))).cast(coded.indices.type)
    return pa.chunked_array(
        [
            pa.DictionaryArray.from_arrays(
                pc.coalesce(places, coded.indices), coded.dictionary, ordered=column.type.ordered
            )
        ]
    )


def _typed_like(column: pa.ChunkedArray, values: Floats) -> pa.Array:
    """A column keeps its type where that holds the fills. Known integers then keep all their digits."""
    filled = pa.array(values, from_pandas=True)
    if pa.types.is_floating(column.type):
        return filled.cast(column.type, safe=False)
    if pa.types.is_decimal(column.type):
        with suppress(pa.ArrowInvalid):
            return pc.coalesce(column, filled.cast(column.type))
    if pa.types.is_integer(column.type):
        with suppress(pa.ArrowInvalid):
            is_known = pc.equal(column.cast(pa.float64(), safe=False), filled).fill_null(False)
            return pc.if_else(is_known, column, pc.if_else(is_known, 0.0, filled).cast(column.type))
    return filled
