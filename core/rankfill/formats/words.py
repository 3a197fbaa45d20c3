"""Which columns of text are categories, and their levels."""

import re

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from rankfill.data.categories import level_keys
from rankfill.data.causes import Cause, Choice
from rankfill.data.errors import InvalidInput
from rankfill.data.reading import ReadOptions
from rankfill.formats.dates import Dates
from rankfill.formats.grid import Grid, as_ids, can_be_ids, is_text
from rankfill.formats.number_text import Notation
from rankfill.formats.times import may_be_dates

MOST_LEVELS = 200
# The share of the cells whose word stands only once is the chance that a gap's word was never seen (Good, 1953).
_MOST_UNSEEN, _LEAST_KNOWN = 0.2, 0.3
_LONGEST_LEVEL, _PROBED = 60, 2000
_FREE_TEXT_NAME = re.compile(
    r"(?i)^(.*[\W_])?((sur|first|last|user)?name|comment|note|remark|description|email|url)s?$"
)


class Words:
    """Reads the columns of one table as categories. `numbers` are its columns of numbers, as typed."""

    def __init__(self, grid: Grid, options: ReadOptions, numbers: list[pa.ChunkedArray]) -> None:
        self._grid, self._numbers = grid, numbers
        self._missing, self._real = grid.by_column(options.missing, "missing"), grid.by_column(options.real, "real")
        # A format with types has its own mark for a gap.
        self._usual = frozenset({""}) if grid.from_frame else Notation(".", None).gaps_among_words

    def is_category(self, position: int) -> bool:
        column = self._grid.columns[position]
        if (
            not can_be_ids(column)
            or pa.types.is_temporal(column.type)
            or _FREE_TEXT_NAME.match(self._grid.name_of(position) or "")
        ):
            return False
        if may_be_dates(column) and not np.isnan(Dates.of(as_ids(column[:20])).dmy).all():
            return False
        if len(pc.unique(as_ids(column[:_PROBED]))) > 3 * MOST_LEVELS:
            return False
        coded = self._coded(position, self._gaps(position))
        counts = np.bincount(coded.indices.drop_null().to_numpy())
        return bool(
            2 <= len(counts) <= MOST_LEVELS
            and counts.sum() >= _LEAST_KNOWN * len(coded)
            and (counts == 1).sum() <= _MOST_UNSEEN * counts.sum()
            and pc.mean(pc.utf8_length(coded.dictionary)).as_py() <= _LONGEST_LEVEL
        )

    def levels(self, position: int) -> pa.DictionaryArray:
        gaps = self._gaps(position)
        coded = self._coded(position, gaps - {"na"})
        if "na" in gaps and "na" in pc.utf8_lower(coded.dictionary).to_pylist() and not self._keeps_na(position, coded):
            coded = self._coded(position, gaps)
        if not 0 < len(coded.dictionary) <= MOST_LEVELS:
            raise InvalidInput(
                f"As a category, {self._grid.title_of(position)} needs 1 to {MOST_LEVELS} different values, "
                f"but has {len(coded.dictionary):,}."
            )
        return coded

    def count_gaps(self, position: int) -> int:
        column = self._grid.columns[position]
        if not is_text(column):
            return int(column.null_count)
        return int(pc.sum(pc.is_in(pc.utf8_lower(as_ids(column)), pa.array(self._gaps(position), pa.string()))).as_py())

    def _gaps(self, position: int) -> frozenset[str]:
        return (self._usual | _spellings(self._missing, position)) - _spellings(self._real, position)

    def _keeps_na(self, position: int, coded: pa.DictionaryArray) -> bool:
        """NA is North America or Namibia where the file marks its gaps in another way."""
        levels = coded.dictionary.to_pylist()
        if "na" in _spellings(self._missing, position) or "NA" not in levels:
            return False
        cells = pa.chunked_array([as_ids(own) for own in self._numbers if is_text(own)], pa.string())
        marks = set(pc.unique(cells.filter(pc.is_in(pc.utf8_lower(cells), pa.array(self._gaps(position))))).to_pylist())
        if "NA" not in marks and (marks or coded.null_count or self._grid.schema):
            return True
        if all(re.fullmatch("[A-Z]{2,4}", level) for level in levels) and sum(len(level) == 2 for level in levels) > 1:
            name = self._grid.option_name(position)
            choices = [Choice.of("If a level", "real", f"{name}:NA"), Choice.of("If a gap", "missing", f"{name}:NA")]
            message = f"In {self._grid.title_of(position)}, NA may be a level or a gap."
            self._grid.causes.append(Cause(message=message, column=name, cells=["NA"], choices=choices))
        return False

    def _coded(self, position: int, gaps: frozenset[str]) -> pa.DictionaryArray:
        """Each level has its commonest spelling."""
        spelled = as_ids(self._grid.columns[position]).dictionary_encode()
        places, keys = spelled.indices.to_numpy(), level_keys(spelled.dictionary).to_pylist()
        spellings = spelled.dictionary.to_pylist()
        levels: dict[str, str] = {}
        for at in np.argsort(-np.bincount(places), kind="stable").tolist():
            if keys[at].lower() not in gaps:
                levels.setdefault(keys[at], spellings[at])
        numbers = {key: number for number, key in enumerate(sorted(levels))}
        codes = pa.array([numbers.get(key) for key in keys], pa.int32()).take(places)
        return pa.DictionaryArray.from_arrays(codes, pa.array([levels[key] for key in numbers], pa.string()))


def _spellings(by_column: dict[int | None, list[str]], position: int) -> set[str]:
    return {text.strip().lower() for text in (*by_column[None], *by_column.get(position, ()))}
