"""The caller's own table back, with its gaps filled."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from rankfill.data.errors import InvalidInput
from rankfill.data.intake import SizeLimits
from rankfill.data.reading import Source
from rankfill.export.filler import Filler, Gaps
from rankfill.export.plain_tables import OutputFormat, write_tables
from rankfill.export.streams import Download
from rankfill.formats.fills import Fills, with_unit
from rankfill.formats.grid import Grid, as_ids, is_text
from rankfill.formats.long_tables import LongLines
from rankfill.formats.number_text import Notation
from rankfill.formats.number_writing import as_text
from rankfill.formats.numbers import Numbers
from rankfill.formats.reader import grid_of
from rankfill.kernels.arrays import Floats, Indices
from rankfill.portable.frames import nearest_integers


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
        if is_patched_workbook(source, format):
            from rankfill.formats.workbooks.writing import patched

            return patched(source, self.limits, self._fills())
        if source.reading.delimiter and format == source.options.format:
            from rankfill.formats import delimited

            return delimited.patched(source, self._fills())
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
        return grid_of(self.source, self.limits)

    @cached_property
    def _numbers(self) -> Numbers:
        return Numbers(self._grid, self.source.reading, self.source.options)

    @cached_property
    def _blank_lines(self) -> tuple[Indices, Gaps]:
        lines = LongLines.of([(self._grid, self._numbers)], self.source.reading, self.limits)
        is_wanted = lines.is_blank | (~np.isnan(lines.values) & (self.filler.view == "fitted"))
        if self.filler.options.keep_formulas:
            [position] = self.source.reading.positions("number") or [-1]
            is_wanted[[row for row, at in self._grid.formulas if at == position and row < len(is_wanted)]] = False
        blank = np.flatnonzero(is_wanted)
        rows, cols = lines.rows[blank], lines.cols[blank]
        return blank, (rows, cols, self.filler.at(rows, cols))

    def table(self) -> pa.Table:
        check_has_gaps(self.source)
        grid, reading = self._grid, self.source.reading
        positions = reading.positions("number")
        numbers = self._numbers.values.copy()
        is_open = np.isnan(numbers) | (self.filler.view == "fitted")
        codes = np.full(self.categories.codes.shape if self.categories else (0, 0), -1)
        if reading.layout == "long":
            lines, (_, _, values) = self._blank_lines
            numbers[0, lines] = values
        for (rows, cols, values), words in self.filler.gaps_and_words() if reading.layout == "wide" else ():
            numbers[cols, rows], codes[words[:2]] = values, words[2]
        columns = list(grid.columns)
        for position, values, changed in zip(positions, numbers, is_open, strict=True):
            if (own := reading.columns[position]).unit or own.n_censored or own.n_flagged:
                fills = [with_unit(text, own.unit or "#") for text in as_text(values)]
                typed = Notation(reading.decimal, reading.thousands).plain(columns[position])
                columns[position] = pc.if_else(changed & ~np.isnan(values), pa.array(fills), typed)
            elif changed.any() or is_text(columns[position]):
                kind = columns[position].type
                if reading.from_frame and pa.types.is_integer(kind):
                    values = nearest_integers(values, kind.to_pandas_dtype())
                columns[position] = _typed_like(columns[position], values)
        for position, coded in zip(reading.positions("category"), codes.T, strict=True):
            if self.categories and coded.max() >= 0:
                columns[position] = _with_words(
                    columns[position], self.categories.words.array.take(pa.array(coded, mask=coded < 0))
                )
        kept = [position for position, column in enumerate(reading.columns) if column.role != "empty"]
        table = pa.table(
            [columns[position] for position in kept], [grid.name_of(position) or str(position + 1) for position in kept]
        )
        if grid.schema and table.schema.types == grid.schema.types:
            return pa.table(table.columns, schema=grid.schema)
        return table


def is_patched_workbook(source: Source | None, format: OutputFormat) -> bool:
    """Macros come back only where the format is the one that was sent."""
    return source is not None and format in ("xlsx", "xlsm") and format == source.options.format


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
