"""Decides what each column of a table is: numbers to model, or something to pass through."""

import re
from collections import Counter
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from rankfill.data.errors import InvalidInput
from rankfill.data.reading import NO_NUMBERS, ColumnType, ReadOptions, Role
from rankfill.formats.grid import Grid, as_ids, can_be_ids, coded_ids, is_text, names_each_row
from rankfill.formats.number_text import CENSOR, Notation, is_word, looks_numeric, without_marks
from rankfill.formats.times import is_time_of_day, may_be_dates
from rankfill.formats.words import Words
from rankfill.portable.frames import LABEL_COLUMN

_SAMPLE_CELLS, _FEWEST_DESCRIBED = 1500, 20
_ID_NAME = re.compile(
    r"(?i:^(.*[\W_])?id$|^id[\W_]|^(user|item|movie|product|customer|row|col)id$"
    r"|^__index_level|^(zip|post(al)?)[\W_]?(code)?$|^phone$)|[a-z]I[dD]$"
)
_TIME_NAME = re.compile(r"^(.*[\W_])?(date|datetime|timestamp)$", re.IGNORECASE)
_COUNTER_NAME = re.compile(r"^(no\.?|nr\.?|#|index|row|key|unnamed: 0|)$", re.IGNORECASE)
_KEY_NAME = re.compile(
    r"^[A-Z]{1,4}ID$|(?i:^(row[\W_]?(names?|num(ber)?|no)|serial([\W_]?(no\.?|number))?|seqn?|obs)$)"
)
_WHO, _WHAT = ("user", "customer"), ("item", "movie", "product")
_VALUE_NAME = re.compile(r"^(value|rating|score|stars)s?$", re.IGNORECASE)
_CODE = re.compile(r"[^\W\d_].*\d")
_ANNOTATED = re.compile(r"[(\[][$€£¥]?[\d.,]+[)\]]$|[\d.,]+[-*]$")
_LEVEL = re.compile(r"\d+ ?(\+|(or |and )?(more|over|plus))$|\d+-\d+$", re.IGNORECASE)
_UNIX_TIME = r"^\d{9,10}(\d{3})?$"


def stated_types(grid: Grid, options: ReadOptions) -> dict[int, ColumnType]:
    """By the columns' positions."""
    types: dict[int, Any] = {grid.position_of(wanted, "categories"): "category" for wanted in options.categories}
    for wanted, _, kind in (statement.rpartition(":") for statement in options.types):
        types[grid.position_of(wanted, "types")] = kind
    return types


class Roles:
    """Each column's role, from a sample of its filled cells. Parsing later checks every cell."""

    def __init__(self, grid: Grid, options: ReadOptions) -> None:
        self._grid, self._options = grid, options
        self._gaps = grid.by_column(options.missing, "missing")
        self.units: dict[int, str] = {}
        """For each column whose numbers have one: how it is written, with # for the number."""
        self._samples = [self._sample(position) for position in range(len(grid.columns))]
        self.of_column = [self._guess(position) for position in range(len(grid.columns))]
        self.stated_types = stated_types(grid, options)
        for position, kind in self.stated_types.items():
            self.of_column[position] = "category" if kind == "category" else "number"
        for option, role in ("include", "number"), ("exclude", "excluded"):
            for wanted in set(getattr(options, option)) - {"*"}:
                self.of_column[grid.position_of(wanted, option)] = role  # type: ignore[call-overload]
        self.row_id = None if options.row_id is None else grid.position_of(options.row_id, "row_id")
        self.is_long = options.layout == "long" or (options.layout is None and self._looks_long())
        if self.is_long:
            self._cast_long()
        else:
            self._cast_wide()
        # Labelled rows of words may be the features of another matrix.
        may_be_features = self.row_id is not None and (options.layout == "wide" or grid.n_rows >= _FEWEST_DESCRIBED)
        if "number" not in self.of_column and not self.is_long and not (may_be_features and len(grid.columns) > 1):
            raise InvalidInput(NO_NUMBERS)

    def notation(self) -> Notation:
        modelled = (sample for sample, role in zip(self._samples, self.of_column, strict=True) if role == "number")
        cells = (cell for sample in modelled for cell in sample)
        notation, doubts = Notation.detect(cells, self._options, self._grid.delimiter)
        self._grid.causes.extend(doubts)
        return notation

    def _sample(self, position: int) -> list[str]:
        """Less the gaps, and with bare numbers in place of marked ones."""
        column = self._grid.columns[position]
        if self._grid.from_frame or not is_text(column):
            return []
        count = max(12, _SAMPLE_CELLS // len(self._grid.columns))
        missing = [*self._gaps[None], *self._gaps.get(position, ())]
        probe = column.slice(0, count).to_pylist() + column.slice(max(count, len(column) - count)).to_pylist()
        for _ in range(2):
            cells = (cell.strip() for cell in probe if cell)
            filled = [cell for cell in cells if cell not in missing and (looks_numeric(cell) or is_word(cell, missing))]
            if len(filled) > 2 or len(column) <= 2 * count:
                break
            probe = pc.unique(column)[: 2 * count].to_pylist()
        bare = [(own, None) if looks_numeric(own) else without_marks(own, self._grid.has_flags) for own in filled]
        if not any(
            looks_numeric(number) and not re.match(CENSOR, own) for own, (number, _) in zip(filled, bare, strict=True)
        ):
            return filled  # With no exact number beside them, <30 and >=30 are levels.
        units = Counter(unit for cell, unit in bare if unit or (looks_numeric(cell) and cell != "0"))
        if units and (unit := max(units, key=lambda own: (units[own], own is not None))):
            self.units[position] = unit
        return [cell for cell, _ in bare]

    def _guess(self, position: int) -> Role:
        column = self._grid.columns[position]
        sample = self._samples[position]
        name = self._grid.name_of(position)
        if name in self._grid.index_names:
            return "id"
        if position in self._grid.labelled:
            return "category"
        if self._grid.from_frame and (is_text(column) or pa.types.is_null(column.type)):
            return "text"
        if is_text(column):
            if not sample:
                return "number" if name else "empty"
            if _is_plainly_text(sample):
                return "text"
        elif not any(
            test(column.type)
            for test in (pa.types.is_integer, pa.types.is_floating, pa.types.is_decimal, pa.types.is_null)
        ):
            return "text"
        if "*" in self._options.include:
            return "number"
        if name and (_ID_NAME.search(name) or _TIME_NAME.match(name) or self._is_party(name)):
            return "id"
        return "id" if self._is_running_number(position) else "number"

    def _is_party(self, name: str) -> bool:
        """A column named just user is an id beside one named just item."""
        names = self._grid.head.names or ()
        return name.casefold() in _WHO + _WHAT and all(
            set(side) & set(map(str.casefold, names)) for side in (_WHO, _WHAT)
        )

    def _is_running_number(self, position: int) -> bool:
        """By its name. A vague one will do only in the first column."""
        name, column = self._grid.name_of(position) or "", self._grid.columns[position]
        is_named = _KEY_NAME.search(name) or (position == 0 and _COUNTER_NAME.match(name))
        if not (is_named and self._grid.head.names and names_each_row(column)):
            return False
        return bool(pc.all(pc.match_substring_regex(as_ids(column), r"^-?\d+$")).as_py())

    def _looks_long(self) -> bool:
        """Two columns of ids that repeat, though never as a pair, and one of values."""
        if self._options.col_id or self._options.value or "category" in self.of_column:
            return "category" not in self.of_column
        likely = ["id", "id", "number", "id"] if self._is_bare_log() else self.of_column
        roles = zip(likely, self._grid.columns, strict=False)
        keys = [at for at, (role, column) in enumerate(roles) if role in ("id", "text") and can_be_ids(column)][:2]
        if len(keys) < 2 or (n_numbers := likely.count("number")) > 1:
            return False
        if any(
            is_time_of_day(self._grid.columns[at]) and may_be_dates(self._grid.columns[other])
            for at, other in (keys, keys[::-1])
        ):
            return False
        first, second = (coded_ids(self._grid.columns[position]) for position in keys)
        pairs = first.indices.to_numpy().astype(np.int64) * len(second.dictionary) + second.indices.to_numpy()
        # Beside more columns of text, a name that happens to stand twice is no id.
        repeat = max(len(first.dictionary), len(second.dictionary)) * (1.5 if likely.count("text") > 3 else 1) < len(
            pairs
        )
        return repeat and (not n_numbers or int(np.count_nonzero(np.diff(np.sort(pairs)))) + 1 > 0.5 * len(pairs))

    def _is_bare_log(self) -> bool:
        """Two numeric ids and a value, with no header. Only a timestamp or MovieLens's separator gives that away."""
        grid = self._grid
        if grid.head.names or not all(map(is_text, grid.columns)) or len(grid.columns) not in (3, 4):
            return False
        patterns = {0: r"^\d+$", 1: r"^\d+$"} | ({3: _UNIX_TIME} if len(grid.columns) == 4 else {})
        return (len(grid.columns) == 4 or grid.delimiter == "::") and all(
            pc.all(pc.match_substring_regex(as_ids(grid.columns[at][:1000]), own)).as_py()
            for at, own in patterns.items()
        )

    def _cast_long(self) -> None:
        """What the caller has not named is taken in order: the value by its name or its type, and then the two ids."""
        grid, options, roles = self._grid, self._options, self.of_column
        if self.stated_types:
            raise InvalidInput("`types` and `categories` are for wide tables.")
        named = {name: getattr(options, name) for name in ("row_id", "col_id", "value")}
        found = {name: grid.position_of(wanted, name) for name, wanted in named.items() if wanted is not None}
        free = [at for at, role in enumerate(roles) if role not in ("empty", "excluded") and at not in found.values()]
        if len(free) > 3 and free[0] == 0 and roles[0] == "id" and names_each_row(grid.columns[0]):
            free.pop(0)  # A line number.
        numbers = [at for at in free if roles[at] == "number"]
        likely = [at for at in numbers if len(numbers) == 1 or _VALUE_NAME.match(grid.name_of(at) or "")]
        if likely and "value" not in found:
            found["value"] = free.pop(free.index(likely[0]))
        # With no number beside the two ids, the lines are events.
        has_values = "value" in found or any(roles[at] == "number" for at in free[2 - len(found) :])
        found |= zip(
            [name for name in named if name not in found and (has_values or name != "value")], free, strict=False
        )
        if len(set(found.values())) < 2 + has_values:
            raise InvalidInput("A long file needs different columns for `row_id`, `col_id` and any `value`.")
        self.row_id = found["row_id"]
        self.of_column = roles = ["excluded" if role == "number" else role for role in roles]
        roles[self.row_id], roles[found["col_id"]] = "row_id", "col_id"
        if has_values:
            roles[found["value"]] = "number"

    def _cast_wide(self) -> None:
        roles = self.of_column
        if self.row_id is None:
            keys = [position for position, role in enumerate(roles) if role in ("id", "text")]
            keys.sort(key=lambda position: self._grid.name_of(position) != LABEL_COLUMN)
            self.row_id = next((position for position in keys if names_each_row(self._grid.columns[position])), None)
        elif roles[self.row_id] == "number":
            roles[self.row_id] = "id"
        words = Words(self._grid, self._options, [])
        for position, role in enumerate(roles):
            name = self._grid.name_of(position) or ""
            is_key = position == self.row_id or _ID_NAME.search(name) or name in self._options.group
            if role == "text" and not is_key and words.is_category(position):
                roles[position] = "category"
        if not self._grid.head.names:  # With no names, only the empty columns at the end are stray separators.
            last = max((position for position, role in enumerate(roles) if role != "empty"), default=0)
            roles[:last] = ["number" if role == "empty" else role for role in roles[:last]]


def _is_plainly_text(sample: list[str]) -> bool:
    """By different values, so that one unknown spelling of a gap, however common, does not make a column text."""
    counts = Counter(sample)
    words = [cell for cell in counts if not (looks_numeric(cell) or _ANNOTATED.match(cell))]
    n_codes = sum(_CODE.search(word) is not None for word in words)
    has_codes = n_codes >= 2 and n_codes >= (0.05 if n_codes > 2 else 0.25) * len(counts)
    has_levels = bool(words) and len(counts) <= 12 and all(_LEVEL.match(word) and counts[word] > 1 for word in words)
    n_in_words, are_whole = sum(counts[word] for word in words), all(own.isdigit() for own in counts.keys() - words)
    has_many = are_whole and len(words) > 3 and 10 * n_in_words >= len(sample)
    return 2 * len(words) > len(counts) or has_many or has_codes or has_levels
