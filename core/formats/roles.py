"""Decides what each column of a table is: numbers to model, or something to pass through."""

import re

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from core.errors import InvalidInput
from core.formats.grid import Grid, is_text
from core.formats.number_text import Notation, is_word, looks_numeric
from core.formats.reading import ReadOptions, Role

_SAMPLE_CELLS = 1500
_ID_NAME = re.compile(
    r"(?i:^(.*[\W_])?id$|^id[\W_]|^(user|item|movie|product|customer|row|col)id$"
    r"|^__index_level|^(zip|post(al)?)[\W_]?(code)?$|^phone$)|[a-z]I[dD]$"
)
_TIME_NAME = re.compile(r"^(.*[\W_])?(date|datetime|timestamp)$", re.IGNORECASE)
_COUNTER_NAME = re.compile(r"^(no\.?|nr\.?|#|index|row|key|unnamed: 0|)$", re.IGNORECASE)
_VALUE_NAME = re.compile(r"^(value|rating|score|stars)s?$", re.IGNORECASE)
_WITH_UNIT = re.compile(r"^(-?[$€£¥]\s?-?[\d.,]+|-?[\d.,]+\s?[%$€£¥]|\([\d.,]+\))$")


def as_ids(column: pa.ChunkedArray) -> pa.Array:
    """As typed, less the spaces around."""
    return pc.utf8_trim_whitespace(column.cast(pa.string()).fill_null("")).combine_chunks()


class Roles:
    """From a sample of each column's filled cells. Reading the numbers later checks every cell."""

    def __init__(self, grid: Grid, options: ReadOptions) -> None:
        self._grid, self._options = grid, options
        self._samples = [self._sample(column) for column in grid.columns]
        self.of_column = [self._guess(position) for position in range(len(grid.columns))]
        for option, role in ("include", "number"), ("categories", "category"), ("exclude", "excluded"):
            for wanted in getattr(options, option):
                self.of_column[grid.position_of(wanted, option)] = role  # type: ignore[call-overload]
        self.row_id = None if options.row_id is None else grid.position_of(options.row_id, "row_id")
        self.is_long = options.layout == "long" or (options.layout is None and self._looks_long())
        self._cast_long() if self.is_long else self._cast_wide()
        if "number" not in self.of_column:
            raise InvalidInput(
                "The file has no column of numbers. Check its `delimiter` and `skip_lines`, or see `include`."
            )

    def notation(self) -> Notation:
        modelled = (sample for sample, role in zip(self._samples, self.of_column, strict=True) if role == "number")
        return Notation.detect((cell for sample in modelled for cell in sample), self._options, self._grid.delimiter)

    def _sample(self, column: pa.ChunkedArray) -> list[str]:
        if not is_text(column):
            return []
        count, missing = max(12, _SAMPLE_CELLS // len(self._grid.columns)), self._options.missing
        probe = column.slice(0, count).to_pylist() + column.slice(max(count, len(column) - count)).to_pylist()
        for _ in range(2):
            cells = (cell.strip() for cell in probe if cell)
            filled = [cell for cell in cells if cell not in missing and (looks_numeric(cell) or is_word(cell, missing))]
            if len(filled) > 2 or len(column) <= 2 * count:
                break
            probe = pc.unique(column)[: 2 * count].to_pylist()
        return filled

    def _guess(self, position: int) -> Role:
        column, sample, name = self._grid.columns[position], self._samples[position], self._grid.name_of(position)
        if is_text(column):
            if not sample:
                return "number" if name else "empty"
            if 2 * sum(map(looks_numeric, sample)) < len(sample):
                return "text"
        elif not any(
            test(column.type)
            for test in (pa.types.is_integer, pa.types.is_floating, pa.types.is_decimal, pa.types.is_null)
        ):
            return "text"
        if name and (_ID_NAME.search(name) or _TIME_NAME.match(name)):
            return "id"
        is_counter = self._grid.head.names and position == 0 and _COUNTER_NAME.match(name or "")
        return "id" if is_counter and _names_each_row(column) and "." not in "".join(sample) else "number"

    def _looks_long(self) -> bool:
        """Two columns of ids that repeat, though never as a pair, and one of values."""
        if self._options.col_id or self._options.value or self._options.categories:
            return not self._options.categories
        keys = [position for position, role in enumerate(self.of_column) if role in ("id", "text")][:2]
        if len(keys) < 2 or self.of_column.count("number") != 1:
            return False
        first, second = (as_ids(self._grid.columns[position]).dictionary_encode() for position in keys)
        pairs = first.indices.to_numpy().astype(np.int64) * len(second.dictionary) + second.indices.to_numpy()
        repeat = max(len(first.dictionary), len(second.dictionary)) < len(pairs)
        return repeat and len(np.unique(pairs)) > 0.5 * len(pairs)

    def _cast_long(self) -> None:
        grid, roles = self._grid, self.of_column
        if self._options.categories:
            raise InvalidInput("`categories` is for wide tables.")
        col_id, value = (
            None if wanted is None else grid.position_of(wanted, option)
            for option, wanted in (("col_id", self._options.col_id), ("value", self._options.value))
        )
        free = [
            p
            for p, role in enumerate(roles)
            if role not in ("empty", "excluded") and p not in (self.row_id, col_id, value)
        ]
        if free and free[0] == 0 and roles[0] == "id" and len(free) > 3 and _names_each_row(grid.columns[0]):
            free.pop(0)  # A line number.
        if value is None and len(free) > (self.row_id is None) + (col_id is None):
            numbers = [position for position in free if roles[position] == "number"]
            named = [position for position in numbers if _VALUE_NAME.match(grid.name_of(position) or "")]
            value = (
                named[0]
                if named
                else numbers[0]
                if len(numbers) == 1
                else free[(self.row_id is None) + (col_id is None)]
            )
            free.remove(value)
        if self.row_id is None and free:
            self.row_id = free.pop(0)
        if col_id is None and free:
            col_id = free.pop(0)
        if self.row_id is None or col_id is None or value is None or len({self.row_id, col_id, value}) < 3:
            raise InvalidInput("A long file needs three different columns: `row_id`, `col_id` and `value`.")
        self.of_column = ["excluded" if role == "number" else role for role in roles]
        self.of_column[self.row_id], self.of_column[col_id], self.of_column[value] = "row_id", "col_id", "number"

    def _cast_wide(self) -> None:
        roles = self.of_column
        if self.row_id is None:
            keys = (position for position, role in enumerate(roles) if role in ("id", "text"))
            self.row_id = next((position for position in keys if _names_each_row(self._grid.columns[position])), None)
        elif roles[self.row_id] == "number":
            roles[self.row_id] = "id"
        for position, role in enumerate(roles):
            sample = self._samples[position]
            if role == "text" and 2 * sum(bool(_WITH_UNIT.match(cell)) for cell in sample) > len(sample):
                raise InvalidInput(
                    f"In {self._grid.title_of(position)}, the numbers have a unit, a percent sign or brackets. "
                    "Save them as plain numbers, or name the column in `exclude`."
                )
        if not self._grid.head.names:  # With no names, only the empty columns at the end are stray separators.
            last = max((position for position, role in enumerate(roles) if role != "empty"), default=0)
            roles[:last] = ["number" if role == "empty" else role for role in roles[:last]]


def _names_each_row(column: pa.ChunkedArray) -> bool:
    if pa.types.is_nested(column.type) or pa.types.is_binary(column.type):
        return False
    distinct = pc.unique(as_ids(column))
    return len(distinct) == len(column) and not pc.any(pc.equal(distinct, "")).as_py()
