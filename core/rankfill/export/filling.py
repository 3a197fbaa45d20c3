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
from rankfill.formats.fills import Fills, Word
from rankfill.formats.grid import Grid, is_text
from rankfill.formats.number_text import rounded
from rankfill.formats.reader import read_grid
from rankfill.formats.tables import LongLines, numbers_of
from rankfill.kernels.arrays import Flags, Floats, Indices
from rankfill.model.model import Model, View
from rankfill.portable.frames import nearest_integers

Gaps = tuple[Indices, Indices, Floats]
"""Rows and columns of the matrix, and their fills."""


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
        return self.model.draw_blocks(self.index) if self.view == "draw" else self.model.row_blocks(self.view)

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
        wanted = (self.model.observed.col_counts > 0) | self.options.fill_empty_columns
        for (start, stop), block in zip(self.model.spans(), self.blocks(), strict=True):
            known = self.model.observed.row_block(start, stop).mask() & (self.view != "fitted")
            rows, cols = np.nonzero(~known & wanted)
            yield rows + start, cols, self.tidied(block[rows, cols], cols)

    def tidied(self, values: Floats, cols: Indices) -> Floats:
        if self.options.whole_numbers:
            values = np.where(self._is_whole[cols], np.rint(values), values)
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
            return iter(list(workbook.patched(source.content, source.reading, self.limits, self._all_fills())))
        if source.reading.delimiter and format == source.options.format:
            return delimited.patched(source.content, source.options, source.reading, self._all_fills())
        table = self.table()
        return write_tables(iter([table]), table.shape, format, header=source.reading.header)

    def gaps(self) -> Iterator[Gaps]:
        """The blank lines of a long table."""
        return iter([self._blank_lines[1]])

    def _fills(self) -> Iterator[Fills]:
        positions = np.array(self.source.reading.positions("number"))
        if self.source.reading.layout == "wide":
            return (Fills(rows, positions[cols], values) for rows, cols, values in self.filler.gaps())
        lines, (_, _, values) = self._blank_lines
        return iter([Fills(lines, positions.repeat(len(lines)), values)])

    def _all_fills(self) -> Iterator[Fills]:
        codes = self.filler.model.category_codes
        positions = np.array(self.source.reading.positions("category"))
        if self.categories is None or codes is None:
            yield from self._fills()
            return
        for (start, stop), numbers in zip(self.filler.model.spans(), self._fills(), strict=True):
            rows, cols = np.nonzero(self.categories.codes[start:stop] < 0)
            words = self.categories.words.at(codes[rows + start, cols])
            all_rows = np.append(rows + start, numbers.rows)
            all_positions = np.append(positions[cols], numbers.positions)
            order = np.lexsort((all_positions, all_rows))
            placed = dict(zip(np.argsort(order)[: len(words)].tolist(), map(Word, words), strict=True))
            yield Fills(
                all_rows[order], all_positions[order], np.append(np.zeros(len(words)), numbers.values)[order], placed
            )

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
        for fills in self._fills():
            numbers[np.searchsorted(positions, fills.positions), fills.rows] = fills.values
        columns = list(grid.columns)
        for position, values, changed in zip(positions, numbers, has_gaps, strict=True):
            if changed or is_text(columns[position]):
                kind = columns[position].type
                if reading.from_frame and pa.types.is_integer(kind):
                    values = nearest_integers(values, kind.to_pandas_dtype())
                columns[position] = _typed_like(columns[position], values)
        if self.categories and (codes := self.filler.model.category_codes) is not None:
            for position, own in zip(reading.positions("category"), codes.T, strict=True):
                columns[position] = self.categories.words.array.take(own).cast(pa.string()).cast(columns[position].type)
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
            "leave values blank, give `pairs` in a second file, or ask for each row's `top` columns."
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
