"""From a grid of cells to entries and their labels."""

from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager

import numpy as np

from rankfill.data import intake
from rankfill.data.categories import Categories
from rankfill.data.causes import Cause, Choice, Undecided
from rankfill.data.dataset import Dataset
from rankfill.data.entries import Observed
from rankfill.data.errors import InvalidInput
from rankfill.data.kept import Kept
from rankfill.data.labels import Labels, Names
from rankfill.data.reading import COLUMN_TYPES, ColumnReading, Reading, ReadOptions, Source
from rankfill.formats.grid import Grid, as_ids, can_be_ids
from rankfill.formats.numbers import Numbers
from rankfill.formats.roles import Roles, stated_types
from rankfill.formats.sentinels import undeclared_codes
from rankfill.formats.words import Words
from rankfill.kernels.arrays import Floats, Indices

_SHOWN_ROWS, _SHOWN_COLUMNS = 8, 200
_FOR_DUPLICATES = {"mean": "For their mean", "last": "For the last", "sum": "For their sum"}


def describe(grid: Grid, options: ReadOptions) -> Reading:
    roles = Roles(grid, options)
    notation = roles.notation()
    columns, own_gaps = [], grid.by_column(options.missing, "missing")
    for position, role in enumerate(roles.of_column):
        unit = roles.units.get(position) if role == "number" else None
        columns.append(
            ColumnReading(
                name=grid.name_of(position),
                role=role,
                unit=unit,
                first_cells=_first_cells(grid, position),
                missing=own_gaps.get(position, []),
            )
        )
    return Reading(
        layout="long" if roles.is_long else "wide",
        header=grid.head.names is not None,
        skip_lines=grid.head.skip_lines,
        skip_footer=grid.footer_rows,
        footer=list(grid.footer),
        first_data_line=grid.head.first_data_line,
        empty_rows_skipped=grid.empty_rows,
        encoding=grid.encoding,
        delimiter=grid.delimiter,
        decimal=notation.decimal,
        thousands=notation.thousands,
        sheet=grid.sheet,
        from_frame=grid.from_frame,
        row_id=None if roles.row_id is None else roles.row_id + 1,
        columns=columns,
    )


def wide_dataset(grid: Grid, source: Source, limits: intake.SizeLimits) -> Dataset:
    reading, options = source.reading, source.options
    positions, numbers = reading.positions("number"), checked_numbers(grid, reading, options)
    count_open_gaps(grid, reading, options)
    categories = _categories(grid, reading, options)
    rows = Names.of(as_ids(grid.columns[reading.row_id - 1])) if reading.row_id else None
    if not positions:
        nothing = intake.from_dense(np.full((grid.n_rows, 1), np.nan), limits, allow_empty=True)
        return Dataset(nothing, Labels(rows), source, categories)
    with placed(lambda row, col: grid.cell_title(row, positions[col])):
        observed = intake.from_dense(numbers.values.T, limits)
    names = [grid.name_of(position) or ("" if grid.from_frame else str(position + 1)) for position in positions]
    labels = Labels(
        rows, Names.of(names) if reading.header else None, None if grid.from_frame else np.add(positions, 1)
    )
    kept = Kept.of(*count_cells(grid, reading, numbers))
    for col in np.flatnonzero(observed.col_counts == 0).tolist() if not grid.from_frame else ():
        reading.columns[positions[col]].n_left_open = reading.columns[positions[col]].n_gaps
    return Dataset(
        observed, labels, source, categories, stated_types=_types(grid, reading, options, observed), kept=kept
    )


def _first_cells(grid: Grid, position: int) -> list[str]:
    column = grid.columns[position][:_SHOWN_ROWS]
    return (
        [cell[:60] for cell in as_ids(column).to_pylist()]
        if position < _SHOWN_COLUMNS and not grid.from_frame and can_be_ids(column)
        else []
    )


def checked_numbers(grid: Grid, reading: Reading, options: ReadOptions) -> Numbers:
    numbers = Numbers(grid, reading, options)
    grid.causes.extend(numbers.causes())
    numbers.values[np.isinf(numbers.values)] = np.nan  # They are named now, and reading goes on.
    grid.causes.extend(undeclared_codes(grid, reading.positions("number"), numbers.values, options.real))
    return numbers


def count_open_gaps(grid: Grid, reading: Reading, options: ReadOptions) -> None:
    """Adds to the reading the gaps of the columns that pass through."""
    words = Words(grid, options, [])
    for position, column in enumerate(reading.columns):
        if column.role in ("text", "id", "excluded"):
            column.n_gaps = column.n_left_open = column.n_gaps + words.count_gaps(position)


def count_cells(grid: Grid, reading: Reading, numbers: Numbers) -> tuple[Indices, Indices, Floats, Floats]:
    """Adds to the reading what each column of numbers holds. Returns the cells to keep, and the range of each."""
    positions, n_unknown = reading.positions("number"), np.isnan(numbers.values).sum(axis=1).tolist()
    cols = {position: col for col, position in enumerate(positions)}
    formulas = [
        (row, cols[at])
        for row, at in grid.formulas
        if at in cols and row < grid.n_rows and np.isnan(numbers.values[cols[at], row])
    ]
    n_formulas, unbounded = Counter(col for _, col in formulas), np.full(len(formulas), np.inf)
    kept = [(*np.array(formulas, np.int64).reshape(-1, 2).T, -unbounded, unbounded)]
    for col, position in enumerate(positions):
        column = reading.columns[position]
        if marked := numbers.marked.get(col):
            column.n_flagged += marked.n_flagged
            column.n_censored += len(marked.censored)
            n_unknown[col] -= len(marked.censored)
            kept.insert(0, (marked.censored, np.full(len(marked.censored), col), marked.lower, marked.upper))
        column.n_gaps += n_unknown[col]
        column.n_formulas += n_formulas[col]
    rows, places, lower, upper = map(np.concatenate, zip(*kept, strict=True))
    return rows, places, lower, upper


def _categories(grid: Grid, reading: Reading, options: ReadOptions) -> Categories | None:
    words = Words(grid, options, [grid.columns[position] for position in reading.positions("number")])
    levels = {position: words.levels(position) for position in reading.positions("category")}
    for position, coded in levels.items():
        reading.columns[position].n_gaps = coded.null_count
    return Categories.of({grid.label_of(at): coded for at, coded in levels.items()}) if levels else None


def _types(grid: Grid, reading: Reading, options: ReadOptions, observed: Observed) -> Indices:
    """What the caller has stated of a wide table's columns of numbers. A cell that its type cannot hold is refused."""
    stated, positions = stated_types(grid, options), reading.positions("number")
    types = np.array([COLUMN_TYPES.index(stated[at]) if at in stated else -1 for at in positions], np.int8)
    if types.max() > 0:
        own, values = types[observed.cols], observed.values
        if (wrong := ((own > 0) & (values < 0)) | ((own == COLUMN_TYPES.index("count")) & (values % 1 != 0))).any():
            at = wrong.argmax()
            position = positions[observed.cols[at]]
            raise InvalidInput(
                f"`types`: {values[at]:g}, at {grid.cell_title(int(observed.rows[at]), position)}, "
                f"is no {stated[position]}."
            )
    return types


@contextmanager
def placed(place: Callable[[int, int], str]) -> Iterator[None]:
    try:
        yield
    except intake.CellError as error:
        meanings = _FOR_DUPLICATES if error.complaint == intake.GIVEN_TWICE else {}
        choices = [Choice.of(meaning, "duplicates", way) for way, meaning in meanings.items()]
        message = f"The cell at {place(error.row, error.col)} {error.complaint}"
        raise Undecided([Cause(message=message, choices=choices)]) from None
