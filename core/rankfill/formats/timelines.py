"""Finds what orders a table's rows or columns in time, and the keys that name its entities."""

import re
from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from rankfill.data.categories import Categories
from rankfill.data.dataset import Dataset
from rankfill.data.errors import InvalidInput
from rankfill.data.labels import Names
from rankfill.data.reading import Reading, ReadOptions
from rankfill.data.timeline import Timeline
from rankfill.formats.grid import Grid, as_ids, can_be_ids
from rankfill.formats.keys import KeyFinder
from rankfill.formats.times import CALENDAR_PARTS, is_time_of_day, may_be_dates, of_labels, timeline_of

_TIME_NAME = re.compile(
    r"(?i)^((.*[\W_])?(date|datum|datetime|timestamp)|time|t|ts|epoch|period|step|wave|day|week|month|quarter|hour|minute)$"
)
_FEWEST_TIMES, _FEWEST_REPEATED_TIMES, _MOST_CANDIDATES = 3, 20, 12


class TimelineFinder:
    def __init__(self, grid: Grid, reading: Reading, options: ReadOptions, dataset: Dataset) -> None:
        self._grid, self._reading, self._options, self._dataset = grid, reading, options, dataset

    def find(self) -> Timeline | None:
        options = self._options
        if options.time == "none" and options.group in ([], ["none"]):
            return None
        if self._reading.layout == "long":
            return self._of_ids()
        repeated, finder = None, KeyFinder(self._grid, self._reading, self._dataset)
        for positions, timeline in self._candidates():
            keys = self._stated_keys() if options.group else finder.find(timeline.times, positions)
            found = self._with_keys(timeline, positions, keys or [])
            if keys is not None or options.time:
                return found
            if timeline.is_dated and len(np.unique(timeline.times)) >= _FEWEST_REPEATED_TIMES:
                repeated = repeated or found
        if keys := self._stated_keys():
            return self._with_keys(Timeline(np.full(self._grid.n_rows, np.nan)), [], keys)
        return repeated or self._of_header()

    def _candidates(self) -> Iterator[tuple[list[int], Timeline]]:
        stated = self._options.time
        choices = [] if stated == "none" else [[self._position(stated, "time")]] if stated else self._likely_columns()
        for positions in choices:
            columns = {self._label(at): self._grid.columns[at] for at in positions}
            found = timeline_of(columns, self._options.date_order) if all(map(can_be_ids, columns.values())) else None
            known = found.times[~np.isnan(found.times)] if found else np.zeros(0)
            if stated and not len(known):
                raise InvalidInput(f"`time`: {self._grid.title_of(positions[0])} holds neither dates nor numbers.")
            is_number = self._reading.columns[positions[0]].role == "number"
            is_full = len(known) >= (0.98 if is_number else 0.8) * self._grid.n_rows
            if found and (stated or (is_full and len(np.unique(known)) >= _FEWEST_TIMES)):
                yield positions, found

    def _likely_columns(self) -> list[list[int]]:
        """The most telling first: a date with its time of day, the parts of a date, a date, and then a number."""
        grid, roles = self._grid, [column.role for column in self._reading.columns]
        usable = [
            at for at, role in enumerate(roles) if role not in ("excluded", "empty") and can_be_ids(grid.columns[at])
        ]
        parts = {
            part: at
            for at in usable[::-1]
            for part, pattern in CALENDAR_PARTS.items()
            if pattern.match(self._label(at))
        }
        named = [at for at in usable if _TIME_NAME.match(self._label(at)) or at == parts.get("year")]
        text = [at for at in usable if roles[at] != "number" and may_be_dates(grid.columns[at])][:_MOST_CANDIDATES]
        clocks = [at for at in text if is_time_of_day(grid.columns[at])]
        if len(clocks) > 1 and clocks == text and ":" not in "".join(as_ids(grid.columns[clocks[0]][:60]).to_pylist()):
            clocks = clocks[1:]  # Beside a time of day, 01.02.24 is a date.
        dates = [at for at in text if at not in clocks]
        of_day = [*clocks, *([parts["hour"]] if "hour" in parts else [])]
        choices = [[dates[0], of_day[0]]] if dates and of_day and not _has_clock(grid.columns[dates[0]]) else []
        whole = [
            parts[part] for part in CALENDAR_PARTS if part in parts and not (part == "quarter" and "month" in parts)
        ]
        choices += [[at] for at in dates]
        choices += [whole] if "year" in parts and parts.keys() & {"month", "quarter"} else []
        return choices + [[at] for at in [*named, *clocks] if at not in dates]

    def _stated_keys(self) -> list[int]:
        return (
            [] if self._options.group == ["none"] else [self._position(name, "group") for name in self._options.group]
        )

    def _with_keys(self, timeline: Timeline, sources: list[int], keys: list[int]) -> Timeline:
        cells = {self._label(at): as_ids(self._grid.columns[at]) for at in keys}
        groups = (
            Categories.of(
                {name: pc.if_else(pc.equal(own, ""), None, own).dictionary_encode() for name, own in cells.items()}
            )
            if keys
            else None
        )
        key_cols = np.flatnonzero(np.isin(self._reading.positions("number"), [*sources, *keys]))
        return replace(
            timeline, groups=groups, key_cols=key_cols, is_stated=bool(self._options.time or self._options.group)
        )

    def _of_header(self) -> Timeline | None:
        names = self._dataset.labels.cols
        found = (
            names
            and len(names.array) >= _FEWEST_TIMES
            and of_labels(names.array, self._options.date_order, "the header")
        )
        return replace(found, axis=1, sources=Names.of(["header"])) if found else None

    def _of_ids(self) -> Timeline | None:
        """In a long file, either id may be the time."""
        labels, stated = self._dataset.labels, self._options.time
        for axis, (role, names) in enumerate((("row_id", labels.rows), ("col_id", labels.cols))):
            [position], wanted = self._reading.positions(role), stated and self._position(stated, "time")  # type: ignore[arg-type]
            name, cells = self._label(position), pa.chunked_array([names.array] if names else [])
            is_named = _TIME_NAME.match(name) or CALENDAR_PARTS["year"].match(name)
            is_likely = wanted == position if stated else is_named or may_be_dates(cells)
            if is_likely and (found := timeline_of({name: cells}, self._options.date_order)):
                return replace(found, axis=axis, is_stated=bool(stated))
        if stated or self._options.group:
            raise InvalidInput(
                "In a long file, `time` is one of the two ids, and there is no `group`. Set `layout` to wide."
            )
        return None

    def _label(self, position: int) -> str:
        label = self._grid.label_of(position)
        return "index" if label.startswith("__index_level_") else label

    def _position(self, wanted: str, option: str) -> int:
        labels = [self._label(at) for at in range(len(self._grid.columns))]
        return (
            labels.index(wanted) if wanted == "index" and wanted in labels else self._grid.position_of(wanted, option)
        )


def _has_clock(column: pa.ChunkedArray) -> bool:
    return bool(pc.any(pc.match_substring_regex(as_ids(column[:100]), r"[ T](0[1-9]|[1-9]\d?):\d\d")).as_py())
