"""From a grid of cells to entries and their labels."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from rankfill.data import intake
from rankfill.data.categories import Categories
from rankfill.data.dataset import Dataset
from rankfill.data.entries import Observed
from rankfill.data.errors import InvalidInput
from rankfill.data.labels import Labels, Names
from rankfill.data.reading import COLUMN_TYPES, ColumnReading, Reading, ReadOptions, Source
from rankfill.formats.grid import Grid, as_ids, is_text
from rankfill.formats.number_text import Notation
from rankfill.formats.roles import Roles, stated_types
from rankfill.formats.sentinels import check_for_undeclared_code
from rankfill.formats.words import Words
from rankfill.kernels.arrays import Floats, Indices
from rankfill.kernels.threads import over_rows

_CELLS_AT_ONCE = 1 << 18


@dataclass(frozen=True, eq=False)
class LongLines:
    """Each line of a long table: its cell, and its value or NaN."""

    rows: Indices
    cols: Indices
    values: Floats
    labels: Labels

    @classmethod
    def of(cls, grid: Grid, reading: Reading, options: ReadOptions) -> "LongLines":
        rows, cols = (_ids(grid, *reading.positions(role)) for role in ("row_id", "col_id"))
        labels = Labels(Names.of(rows.dictionary), Names.of(cols.dictionary))
        values = numbers_of(grid, reading, options)[0] if reading.positions("number") else np.ones(grid.n_rows)
        return cls(rows.indices.to_numpy(), cols.indices.to_numpy(), values, labels)


def describe(grid: Grid, options: ReadOptions) -> Reading:
    roles = Roles(grid, options)
    notation, words = roles.notation(), Words(grid, options, [])
    return Reading(
        layout="long" if roles.is_long else "wide",
        header=grid.head.names is not None,
        skip_lines=grid.head.skip_lines,
        skip_footer=grid.footer_rows,
        first_data_line=grid.head.first_data_line,
        empty_rows_skipped=grid.empty_rows,
        delimiter=grid.delimiter,
        decimal=notation.decimal,
        thousands=notation.thousands,
        sheet=grid.sheet,
        from_frame=grid.from_frame,
        row_id=None if roles.row_id is None else roles.row_id + 1,
        columns=[
            ColumnReading(
                name=grid.name_of(position), role=role, n_left_open=words.count_gaps(position) if role == "text" else 0
            )
            for position, role in enumerate(roles.of_column)
        ],
    )


def wide_dataset(grid: Grid, source: Source, limits: intake.SizeLimits) -> Dataset:
    reading, options = source.reading, source.options
    positions, categories = reading.positions("number"), categories_of(grid, reading, options)
    rows = Names.of(as_ids(grid.columns[reading.row_id - 1])) if reading.row_id else None
    if not positions:
        nothing = intake.from_dense(np.full((grid.n_rows, 1), np.nan), limits, allow_empty=True)
        return Dataset(nothing, Labels(rows), source, categories)
    columns = numbers_of(grid, reading, options)
    with _placed(lambda row, col: f"{grid.place_of(row)}, {grid.title_of(positions[col])}"):
        observed = intake.from_dense(columns.T, limits)
    check_for_undeclared_code(columns, options.real)
    names = [grid.name_of(position) or ("" if grid.from_frame else str(position + 1)) for position in positions]
    cols = Names.of(names) if reading.header else None
    return Dataset(
        observed, Labels(rows, cols), source, categories, stated_types=types_of(grid, reading, options, observed)
    )


def long_dataset(grid: Grid, source: Source, limits: intake.SizeLimits) -> Dataset:
    reading, options = source.reading, source.options
    lines = LongLines.of(grid, reading, options)
    known = ~np.isnan(lines.values)
    shape = (int(lines.rows.max()) + 1, int(lines.cols.max()) + 1)

    def place(row: int, col: int) -> str:
        found = np.flatnonzero(known & (lines.rows == row) & (lines.cols == col))
        return " and ".join(grid.place_of(line) for line in found[:2].tolist())

    with _placed(place):
        observed = intake.from_entries(
            shape, lines.rows[known], lines.cols[known], lines.values[known], limits, options.duplicates
        )
    check_for_undeclared_code(lines.values[None], options.real)
    source = replace(source, found=reading.model_copy(update={"blank_values": int((~known).sum())}))
    return Dataset(observed, lines.labels, source, has_values=bool(reading.positions("number"))).with_events(
        lines.rows[known], lines.cols[known]
    )


def numbers_of(grid: Grid, reading: Reading, options: ReadOptions) -> Floats:
    """The modelled columns, one a row, with NaN for a gap."""
    notation = Notation(reading.decimal, reading.thousands, tuple(options.missing))
    positions = reading.positions("number")
    numbers = np.empty((len(positions), grid.n_rows))
    strays: list[tuple[int, int]] = []
    all_text = all(is_text(grid.columns[position]) for position in positions)
    width = max(1, _CELLS_AT_ONCE // grid.n_rows) if all_text else 1

    def parse(first: int, last: int) -> None:
        for start in range(first, last, width):
            group = [grid.columns[position] for position in positions[start : min(start + width, last)]]
            if is_text(group[0]):
                values, words = notation.parse(pa.chunked_array([chunk for column in group for chunk in column.chunks]))
                strays.extend((int(word % grid.n_rows), start + int(word // grid.n_rows)) for word in words[:1])
            else:
                values = notation.without_codes(_as_floats(group[0], grid.title_of(positions[start])))
            numbers[start : start + len(group)] = values.reshape(len(group), -1)

    over_rows(parse, np.arange(len(positions) + 1), 20 * numbers.size)
    if strays:
        row, col = min(strays)
        raise InvalidInput(
            f"The cell at {grid.place_of(row)}, {grid.title_of(positions[col])} is not a number. If it marks a gap, "
            "add its text to `missing`; for a column of text, use `exclude`; or check `decimal` and `thousands`."
        )
    return numbers


def categories_of(grid: Grid, reading: Reading, options: ReadOptions) -> Categories | None:
    words = Words(grid, options, [grid.columns[position] for position in reading.positions("number")])
    positions = reading.positions("category")
    return Categories.of({grid.label_of(at): words.levels(at) for at in positions}) if positions else None


def types_of(grid: Grid, reading: Reading, options: ReadOptions, observed: Observed) -> Indices:
    """What the caller has stated of a wide table's columns of numbers. A cell that its type cannot hold is refused."""
    stated, positions = stated_types(grid, options), reading.positions("number")
    types = np.array([COLUMN_TYPES.index(stated[at]) if at in stated else -1 for at in positions], np.int8)
    if types.max() > 0:
        own, values = types[observed.cols], observed.values
        if (wrong := ((own > 0) & (values < 0)) | ((own == COLUMN_TYPES.index("count")) & (values % 1 != 0))).any():
            at = wrong.argmax()
            position = positions[observed.cols[at]]
            raise InvalidInput(
                f"`types`: {values[at]:g}, at {grid.place_of(int(observed.rows[at]))}, {grid.title_of(position)}, "
                f"is no {stated[position]}."
            )
    return types


def _as_floats(column: pa.ChunkedArray, title: str) -> Floats:
    try:
        # By way of text, a decimal becomes the double that is nearest to it.
        column = column.cast(pa.string()) if pa.types.is_decimal(column.type) else column
        return column.cast(pa.float64(), safe=False).to_numpy()
    except pa.ArrowException:
        raise InvalidInput(f"The type of {title} is {column.type}, which is not a number.") from None


def _ids(grid: Grid, position: int) -> pa.DictionaryArray:
    ids = as_ids(grid.columns[position])
    if (row := pc.index(ids, "").as_py()) >= 0:
        raise InvalidInput(f"The id at {grid.place_of(row)}, {grid.title_of(position)} is empty.")
    return ids.dictionary_encode()


@contextmanager
def _placed(place: Callable[[int, int], str]) -> Iterator[None]:
    try:
        yield
    except intake.CellError as error:
        raise InvalidInput(f"The cell at {place(error.row, error.col)} {error.complaint}") from None
