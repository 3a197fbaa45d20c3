"""A table as any tabular format yields it, before its columns have a meaning."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import takewhile

import pyarrow as pa
import pyarrow.compute as pc

from rankfill.data.causes import Cause
from rankfill.data.errors import InvalidInput
from rankfill.formats.damage import blaming
from rankfill.formats.number_text import COLON_GAP, is_quantity, is_word
from rankfill.portable.frames import FRAME_MARK

_TOTAL = re.compile(r"((grand )?totals?|sum|mean|average):?", re.IGNORECASE)
_NOTE = re.compile(r"(sources?|notes?|data from [a-z ]+|(last )?updated?|downloaded|extracted) ?:", re.IGNORECASE)
_NOTE_MARKS = ("*", "\u00a9")
_MOST_FOOTER_ROWS, _PROBED_ROWS, _PROBED_COLUMNS = 10, 5000, 50


@dataclass(frozen=True)
class Head:
    """What stands above the data. Lines count from 1."""

    names: list[str] | None
    skip_lines: int
    first_data_line: int
    doubt: Cause | None = None


@dataclass(frozen=True, eq=False)
class Grid:
    """The rows that are not blank. Columns are strings as typed, or Parquet's own types."""

    head: Head
    columns: list[pa.ChunkedArray]
    place_of: Callable[[int], str]
    """Where a row stands in the file, such as "line 12"."""
    empty_rows: int = 0
    delimiter: str | None = None
    encoding: str | None = None
    sheet: str | None = None
    n_notes: int = 0
    """The last rows that are lines of prose, and no rows of cells."""
    footer_rows: int = 0
    footer: tuple[str, ...] = ()
    """How the first few of those start."""
    schema: pa.Schema | None = None
    """Of a format that has types."""
    labelled: tuple[int, ...] = ()
    """The columns that the file itself calls categories."""
    formulas: tuple[tuple[int, int], ...] = ()
    """The row and the position of each cell that holds a formula, but no number."""
    causes: list[Cause] = field(default_factory=list)
    """What has turned up so far that only the caller can settle. Reading goes on, to find the rest."""

    @cached_property
    def from_frame(self) -> bool:
        return self.schema is not None and FRAME_MARK in (self.schema.metadata or {})

    @cached_property
    def index_names(self) -> list[str]:
        """The columns in which pandas has stored its index."""
        with blaming("Parquet"):
            about = self.schema and self.schema.pandas_metadata
            return [name for name in about["index_columns"] if isinstance(name, str)] if about else []

    @cached_property
    def has_flags(self) -> bool:
        """Letters after a number are units, unless the file has Eurostat's colon for a gap, or its kind of header."""
        columns = (column[:_PROBED_ROWS] for column in self.columns[:_PROBED_COLUMNS] if is_text(column))
        has_colons = any(pc.any(pc.match_substring_regex(own, f"^ *{COLON_GAP} *$")).as_py() for own in columns)
        return has_colons or "\\" in (self.name_of(0) or "")

    @property
    def n_rows(self) -> int:
        return len(self.columns[0])

    def without_footer(self, count: int | None) -> Grid:
        """The grid without its last rows of totals and footnotes. With no count, their labels tell."""
        if count is None:
            rows = range(self.n_rows - self.n_notes - 1, max(0, self.n_rows - self.n_notes - 1 - _MOST_FOOTER_ROWS), -1)
            count = self.n_notes + len(list(takewhile(self._is_footer, rows)))
        if count >= self.n_rows:
            raise InvalidInput("`skip_footer` leaves no rows of data.")
        if not count:
            return self
        labels = self.columns[0].slice(self.n_rows - count, min(count, _MOST_FOOTER_ROWS)).to_pylist()
        columns = [column[: self.n_rows - count] for column in self.columns]
        return replace(self, columns=columns, footer_rows=count, footer=tuple(str(own)[:60] for own in labels))

    def _is_footer(self, row: int) -> bool:
        label = (self.columns[0][row].as_py() or "").strip() if is_text(self.columns[0]) else ""
        if label.startswith(_NOTE_MARKS) and (self.schema or self.columns[0][0].as_py().startswith(label[0])):
            return False
        others = self.columns[1:] if label.startswith(_NOTE_MARKS) else []
        return bool(_TOTAL.fullmatch(label)) or is_note([label, *(own[row].as_py() for own in others)])

    def name_of(self, position: int) -> str | None:
        names = self.head.names or []
        return names[position] or None if position < len(names) else None

    def label_of(self, position: int) -> str:
        """Its name, or its number from 1. Of two with the same name, the second has both."""
        name = self.name_of(position)
        is_repeated = self._first_positions.get(name or "", position) < position
        return f"{name} ({position + 1})" if name and is_repeated else name or str(position + 1)

    @cached_property
    def _first_positions(self) -> dict[str, int]:
        return {name: position for position, name in reversed(list(enumerate(self.head.names or ())))}

    def title_of(self, position: int) -> str:
        name = self.name_of(position)
        return f"column {position + 1}" + (f" ({name[:60]})" if name else "")

    def position_of(self, wanted: str, option: str) -> int:
        matches = self._matches(wanted)
        if len(matches) > 1:
            raise InvalidInput(f"`{option}`: several columns are named {wanted[:60]}. Give its number, from 1.")
        if not matches:
            raise InvalidInput(
                f"`{option}`: the file has no column {wanted[:60]}. "
                f"Give a name, or a number from 1 to {len(self.columns)}."
            )
        return matches[0]

    def option_name(self, position: int) -> str:
        """What stands for the column in an option."""
        name = self.name_of(position)
        ways = name if name != "*" else None, str(position + 1), f"#{position + 1}"
        return next((way for way in ways if way and self._matches(way) == [position]), f"#{position + 1}")

    def by_column(self, values: list[str], option: str) -> dict[int | None, list[str]]:
        """An option's values under their columns, where they read `column:value`, and all others under None."""
        found: dict[int | None, list[str]] = {None: []}
        for value in values:
            cuts = [at for at, mark in enumerate(value) if mark == ":" and self._matches(value[:at])]
            if cuts:
                found.setdefault(self.position_of(value[: cuts[-1]], option), []).append(value[cuts[-1] + 1 :])
            elif re.fullmatch(r".*[^\W\d].*:-?[\d.,]+", value):
                self.position_of(value.rpartition(":")[0], option)  # A column's name, misspelled.
            else:
                found[None].append(value.removeprefix("*:"))
        return found

    def cell_title(self, row: int, position: int) -> str:
        return f"{self.place_of(row)}, {self.title_of(position)}"

    def _matches(self, wanted: str) -> list[int]:
        names = self.head.names or []
        for fold in str, str.casefold:
            if matches := [at for at, name in enumerate(names) if name and fold(name) == fold(wanted.strip())]:
                return [at for at in matches if at < len(self.columns)]
        is_number = re.fullmatch(r"#?[1-9][0-9]{0,8}", wanted) and int(wanted.lstrip("#")) <= len(self.columns)
        return [int(wanted.lstrip("#")) - 1] if is_number else []


def is_note(cells: list[str]) -> bool:
    """A row that starts with a mark may still be data, and then has a number or a gap's spelling."""
    first, *others = (cell.strip() for cell in cells)
    has_values = any(own and (is_quantity(own) or not is_word(own, ())) for own in others)
    return bool(_NOTE.match(first)) or (first.startswith(_NOTE_MARKS) and not has_values)


def is_text(column: pa.ChunkedArray) -> bool:
    return pa.types.is_string(column.type) or pa.types.is_large_string(column.type)


def as_ids(column: pa.ChunkedArray) -> pa.Array:
    """The cells as text, less the spaces around."""
    return pc.utf8_trim_whitespace(column.cast(pa.string()).fill_null("")).combine_chunks()


def coded_ids(column: pa.ChunkedArray) -> pa.DictionaryArray:
    """`as_ids`, with each different one held once. Whole numbers are told apart before they are spelled out."""
    if not pa.types.is_integer(column.type):
        return as_ids(column).dictionary_encode()
    coded = column.combine_chunks().dictionary_encode("encode")
    return pa.DictionaryArray.from_arrays(coded.indices, as_ids(pa.chunked_array([coded.dictionary])), safe=False)


def can_be_ids(column: pa.ChunkedArray) -> bool:
    kind = column.type
    return not (pa.types.is_nested(kind) or "binary" in str(kind) or isinstance(kind, pa.BaseExtensionType))


def names_each_row(column: pa.ChunkedArray) -> bool:
    if not can_be_ids(column):
        return False
    distinct = pc.unique(as_ids(column))
    return len(distinct) == len(column) and not pc.any(pc.equal(distinct, "")).as_py()


def owned_by_arrow(content: bytes | memoryview) -> pa.BufferReader:
    """A copy. One of Arrow's threads may let go of it last, and would abort a Python that is by then exiting."""
    buffer = pa.allocate_buffer(len(content))
    memoryview(buffer).cast("B")[:] = content
    return pa.BufferReader(buffer)
