"""From a table with a line for each entry to entries and their labels. A large one comes in pieces."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from rankfill.data import intake
from rankfill.data.dataset import Dataset
from rankfill.data.errors import InvalidInput
from rankfill.data.kept import Kept
from rankfill.data.labels import Labels, Names
from rankfill.data.reading import Reading, Source
from rankfill.formats.grid import Grid, coded_ids
from rankfill.formats.numbers import Numbers
from rankfill.formats.tables import checked_numbers, count_cells, count_open_gaps, placed
from rankfill.kernels.arrays import Flags, Floats, Indices


@dataclass(frozen=True, eq=False)
class LongLines:
    """Each line of a long table: its cell, and its value or NaN."""

    rows: Indices
    cols: Indices
    values: Floats
    labels: Labels
    is_blank: Flags
    """Whether its value is to be filled."""

    @classmethod
    def of(cls, pieces: Iterable[tuple[Grid, Numbers]], reading: Reading, limits: intake.SizeLimits) -> LongLines:
        rows, cols, values, blanks, count = [], [], [], [], 0
        for grid, numbers in pieces:
            rows.append(_ids(grid, *reading.positions("row_id")))
            cols.append(_ids(grid, *reading.positions("col_id")))
            values.append(intake.narrowed(numbers.values[0] if len(numbers.values) else np.ones(grid.n_rows)))
            blanks.append(np.isnan(values[-1]))
            limits.check_entries(count := count + grid.n_rows - int(blanks[-1].sum()))
            for marked in numbers.marked.values():
                blanks[-1][marked.censored] = False
        (row_names, row_codes), (col_names, col_codes) = _coded(rows, limits), _coded(cols, limits)
        joined = np.concatenate(values, out=limits.array(len(row_codes), np.result_type(*values)))
        return cls(row_codes, col_codes, joined, Labels(row_names, col_names), np.concatenate(blanks))


def long_dataset(first: Grid, more: Iterable[Grid], source: Source, limits: intake.SizeLimits) -> Dataset:
    """The reading was decided on the first piece. One that leaves a question open is the last to be read."""
    reading, options, kept = source.reading, source.options, []

    def pieces() -> Iterator[tuple[Grid, Numbers]]:
        start, grid, rest = 0, first, iter(more)
        while True:
            count_open_gaps(grid, reading, options)
            at, _, lower, upper = count_cells(grid, reading, numbers := checked_numbers(grid, reading, options))
            kept.append((start + at, lower, upper))
            yield grid, numbers
            if first.causes or (following := next(rest, None)) is None:
                return
            start, grid = start + grid.n_rows, replace(following, causes=first.causes)
            reading.empty_rows_skipped += grid.empty_rows
            reading.skip_footer, reading.footer = grid.footer_rows, list(grid.footer)

    lines = LongLines.of(pieces(), reading, limits)
    known = ~np.isnan(lines.values)
    picked = slice(None) if known.all() else known  # A slice copies nothing.
    rows, cols, values = lines.rows[picked], lines.cols[picked], lines.values[picked]
    shape = int(lines.rows.max()) + 1, int(lines.cols.max()) + 1

    def place(row: int, col: int) -> str:
        found = np.flatnonzero(known & (lines.rows == row) & (lines.cols == col))
        return " and ".join(first.place_of(line) for line in found[:2].tolist())

    with placed(place):
        observed = intake.from_entries(shape, rows, cols, values, limits, options.duplicates or "refuse")
    at, lower, upper = map(np.concatenate, zip(*kept, strict=True))
    reading.blank_values = int(lines.is_blank.sum())
    dataset = Dataset(observed, lines.labels, source, has_values=bool(reading.positions("number")))
    return replace(dataset, kept=Kept.of(lines.rows[at], lines.cols[at], lower, upper)).with_events(rows, cols)


def _ids(grid: Grid, position: int) -> pa.DictionaryArray:
    ids = coded_ids(grid.columns[position])
    if (empty := pc.index(ids.dictionary, "").as_py()) >= 0:
        raise InvalidInput(f"The id at {grid.cell_title(pc.index(ids.indices, empty).as_py(), position)} is empty.")
    return ids


def _coded(pieces: list[pa.DictionaryArray], limits: intake.SizeLimits) -> tuple[Names, Indices]:
    """One numbering for all, in the order of first appearance. The pieces are used up, to free their memory."""
    names = pa.concat_arrays([piece.dictionary.cast(pa.large_string()) for piece in pieces]).dictionary_encode()
    codes, numbers, start = limits.array(sum(map(len, pieces)), np.int32), names.indices.to_numpy(), 0
    while pieces:
        piece = pieces.pop(0)
        codes[start : start + len(piece)] = numbers[piece.indices.to_numpy()]
        numbers, start = numbers[len(piece.dictionary) :], start + len(piece)
    pa.default_memory_pool().release_unused()
    return Names.of(names.dictionary), codes
