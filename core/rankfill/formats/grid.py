"""A table as any tabular format yields it, before its columns have a meaning."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise, takewhile

import pyarrow as pa
import pyarrow.compute as pc

from rankfill.data.errors import InvalidInput
from rankfill.data.reading import ReadOptions
from rankfill.formats.damage import blaming
from rankfill.formats.number_text import is_word, looks_numeric
from rankfill.portable.frames import FRAME_MARK

HEAD_ROWS = 200
_FOOTER = re.compile(r"((grand )?totals?|sum|mean|average):?|(sources?|notes?) ?:.*|[*\u00a9].*", re.IGNORECASE)


@dataclass(frozen=True)
class Head:
    """What stands above the data. Lines count from 1."""

    names: list[str] | None
    skip_lines: int
    first_data_line: int


@dataclass(frozen=True, eq=False)
class Grid:
    """The rows that are not blank. Columns are strings as typed, or Parquet's own types."""

    head: Head
    columns: list[pa.ChunkedArray]
    place_of: Callable[[int], str]
    """Where a row stands in the file, such as "line 12"."""
    empty_rows: int = 0
    delimiter: str | None = None
    sheet: str | None = None
    footer_rows: int = 0
    schema: pa.Schema | None = None
    """Of a format that has types."""

    @cached_property
    def from_frame(self) -> bool:
        return self.schema is not None and FRAME_MARK in (self.schema.metadata or {})

    @cached_property
    def index_names(self) -> list[str]:
        """The columns in which pandas has stored its index."""
        with blaming("Parquet"):
            about = self.schema and self.schema.pandas_metadata
            return [name for name in about["index_columns"] if isinstance(name, str)] if about else []

    @property
    def n_rows(self) -> int:
        return len(self.columns[0])

    def without_footer(self, count: int | None) -> "Grid":
        """The grid without its last rows of totals and footnotes. With no count, their labels tell."""
        if count is None:
            first = self.columns[0]
            labels = first[max(1, len(first) - 10) :].to_pylist() if is_text(first) else []
            count = len(list(takewhile(lambda label: _FOOTER.fullmatch((label or "").strip()), reversed(labels))))
        if count >= self.n_rows:
            raise InvalidInput("`skip_footer` leaves no rows of data.")
        return (
            replace(self, columns=[column[: self.n_rows - count] for column in self.columns], footer_rows=count)
            if count
            else self
        )

    def name_of(self, position: int) -> str | None:
        names = self.head.names or []
        return names[position] or None if position < len(names) else None

    def label_of(self, position: int) -> str:
        """Its name, or its number from 1. Of two with the same name, the second has both."""
        name = self.name_of(position)
        is_repeated = name in (self.head.names or [])[:position]
        return f"{name} ({position + 1})" if name and is_repeated else name or str(position + 1)

    def title_of(self, position: int) -> str:
        name = self.name_of(position)
        return f"column {position + 1}" + (f" ({name[:60]})" if name else "")

    def position_of(self, wanted: str, option: str) -> int:
        names = [self.name_of(position) or "" for position in range(len(self.columns))]
        for fold in str, str.casefold:
            if matches := [
                position for position, name in enumerate(names) if name and fold(name) == fold(wanted.strip())
            ]:
                if len(matches) > 1:
                    raise InvalidInput(f"`{option}`: several columns are named {wanted[:60]}. Give its number, from 1.")
                return matches[0]
        if re.fullmatch(r"[0-9]{1,9}", wanted) and 1 <= int(wanted) <= len(names):
            return int(wanted) - 1
        raise InvalidInput(
            f"`{option}`: the file has no column {wanted[:60]}. Give a name, or a number from 1 to {len(names)}."
        )


def is_text(column: pa.ChunkedArray) -> bool:
    return pa.types.is_string(column.type) or pa.types.is_large_string(column.type)


def find_head(rows: Sequence[tuple[int, list[str]]], options: ReadOptions) -> Head:
    """The titles and the header, from the first rows that are not blank, each with its line."""
    lines = [line for line, _ in rows if line > (options.skip_lines or 0)]
    cells = [[cell.strip() for cell in row] for line, row in rows if line > (options.skip_lines or 0)]
    if not cells:
        raise InvalidInput("The file has no rows of data.")
    numeric = _numeric_positions(cells[min(len(cells) // 2, 30) :], options)
    first = 0 if options.skip_lines is not None else _after_titles(cells, numeric, options)
    has_header = options.header
    if has_header is None:
        has_header = _is_header(cells[first], cells[first + 1 :], numeric, options, lines[first])
    data = first + has_header
    names = cells[first] if has_header else None
    while names and data < min(len(cells) - 1, first + 3) and _is_all_words(row := cells[data], numeric, options):
        if _count_names(row) > _count_names(names):  # The line above named groups of columns.
            names = row
        elif any(cell for position, cell in enumerate(row) if position not in numeric) or _count_names(row) < 2:
            break  # Not a line of units: it has a label of its own, or one word throughout.
        data += 1
    if data == len(cells):
        raise InvalidInput("The file has a header, but no rows of data.")
    return Head(names, lines[first] - 1, lines[data])


def _numeric_positions(rows: list[list[str]], options: ReadOptions) -> list[int]:
    """The columns that words do not dominate. One that is empty so far counts: its name is evidence of a header."""
    probe = rows[-20:]
    columns = ([row[position] for row in probe if position < len(row)] for position in range(max(map(len, probe))))
    return [
        position
        for position, column in enumerate(columns)
        if sum(is_word(cell, options.missing) for cell in column) <= sum(map(looks_numeric, column))
    ]


def _after_titles(rows: list[list[str]], numeric: list[int], options: ReadOptions) -> int:
    """A title has words, and fills less than the row below it, or far less than the table's width."""
    width = max(_extent(row) for row in rows[len(rows) // 2 :])
    first = 0
    for index, row in enumerate(rows[:-1]):
        has_words = any(is_word(cell, options.missing) for cell in row)
        is_short = _extent(row) < width and sum(map(bool, row)) <= max(1, width // 2)
        if not (has_words and (is_short or row[0].startswith("#")) and not _is_data(row, numeric, width)):
            break
        first = index + 1
    # A title may also hold a number, as in "Year, 2024". The header below gives it away.
    for index, row in enumerate(rows[first : first + 10], first):
        if _extent(row) >= width:
            return index if _is_all_words(row, numeric, options) else first
    return first


def _is_data(row: list[str], numeric: list[int], width: int) -> bool:
    return len(row) >= width and any(looks_numeric(row[position]) for position in numeric if position < len(row))


def _is_header(row: list[str], below: list[list[str]], numeric: list[int], options: ReadOptions, line: int) -> bool:
    cells = [row[position] for position in numeric if position < len(row) and row[position]]
    numbers = list(filter(looks_numeric, cells))
    has_words = any(is_word(cell, options.missing) for cell in cells)
    if not numbers:
        return has_words or not numeric
    if not all(re.fullmatch(r"[0-9]{1,18}", cell) for cell in numbers) or len(set(numbers)) < len(numbers):
        return False
    # Whole numbers, all different: years or ids that name the columns, or just a first row of data.
    values = [int(cell) for cell in numbers]
    under = [other[p] for other in below[:20] for p in numeric if p < len(other) and looks_numeric(other[p])]
    whole_below = sum(re.fullmatch(r"-?[0-9]+", cell) is not None for cell in under) > 0.5 * len(under)
    steady = len(values) > 1 and len({b - a for a, b in pairwise(values)}) == 1
    years = all(1800 <= value <= 2200 for value in values) and sum(map(_is_year, under)) <= 0.2 * len(under)
    counted = steady and values[:2] == [0, 1]
    corner = not row[0] and len(numbers) >= _extent(row) - 1 and all(other[0] for other in below)
    if (steady and (years or has_words or corner)) or (counted and not whole_below):
        return True
    if has_words or (len(values) >= 3 and (years or counted or (len(under) >= 12 and not whole_below))):
        raise InvalidInput(f"Line {line} may be a header or a row of data. Say which with the option `header`.")
    return False


def _is_all_words(row: list[str], numeric: list[int], options: ReadOptions) -> bool:
    cells = [row[position] for position in numeric if position < len(row)]
    return not any(map(looks_numeric, cells)) and 2 * sum(is_word(cell, options.missing) for cell in cells) > len(cells)


def _count_names(row: list[str]) -> int:
    return len(set(row) - {""})


def _is_year(cell: str) -> bool:
    return re.fullmatch(r"(1[89]|2[01])[0-9]{2}([.,][0-9]*)?", cell) is not None


def _extent(row: list[str]) -> int:
    """The width without trailing empty cells."""
    return next((position for position in range(len(row), 0, -1) if row[position - 1]), 0)


def as_ids(column: pa.ChunkedArray) -> pa.Array:
    """The cells as text, less the spaces around."""
    return pc.utf8_trim_whitespace(column.cast(pa.string()).fill_null("")).combine_chunks()


def can_be_ids(column: pa.ChunkedArray) -> bool:
    kind = column.type
    return not (pa.types.is_nested(kind) or "binary" in str(kind) or isinstance(kind, pa.BaseExtensionType))


def names_each_row(column: pa.ChunkedArray) -> bool:
    if not can_be_ids(column):
        return False
    distinct = pc.unique(as_ids(column))
    return len(distinct) == len(column) and not pc.any(pc.equal(distinct, "")).as_py()
