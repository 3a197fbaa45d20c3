"""The times that one or more columns tell."""

import re
from collections.abc import Sequence, Sized
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from rankfill.data.categories import Categories
from rankfill.data.causes import Cause, Choice, Undecided
from rankfill.data.dataset import Dataset
from rankfill.data.errors import InvalidInput
from rankfill.data.labels import Names
from rankfill.data.timeline import DAY, Timeline
from rankfill.formats.dates import Dates, seconds_of
from rankfill.formats.grid import as_ids
from rankfill.kernels.arrays import Floats

CALENDAR_PARTS = {
    name: re.compile(pattern, re.IGNORECASE)
    for name, pattern in {
        "year": r"^(.*[\W_])?(year|yr|jahr|ann[eé]e|a[nñ]o|anno)$",
        "quarter": r"^(quarter|qtr)$",
        "month": r"^(month|mo|mon|mnth)$",
        "day": r"^day$",
        "hour": r"^(hour|hr)$",
        "minute": r"^(minute|min)$",
    }.items()
}
_LEAST_READ, _PROBED = 0.9, 60
_NUMBER = r"^[+-]?\d+([.,]\d*)?([eE][+-]?\d+)?$"
# Numbers in this range, or a thousand or a million times that, count from 1970.
_UNIX_SECONDS = 1e8, 5e9


def timeline_of(
    columns: dict[str, pa.ChunkedArray], date_order: str | None, like: Timeline | None = None
) -> Timeline | None:
    """From one column; from a date and a time of day; or from a year, a month and so on. None if they tell no time.

    New rows are read `like` those of the fit, however few of them can be.
    """
    first, *rest = columns.values()
    if rest and CALENDAR_PARTS["year"].match(next(iter(columns))):
        found: Timeline | None = _of_parts(columns)
    else:
        found = _of_column(first, next(iter(columns)), date_order, like)
        if found and rest:
            found = replace(found, times=found.times + _time_of_day(rest[0]))
    return found and replace(found, sources=Names.of(list(columns)))


def of_labels(labels: Sequence[str] | pa.Array, date_order: str | None, name: str) -> Timeline | None:
    """Where nearly all are dates or years."""
    return _of_text(pa.array(labels, pa.string()), name, date_order, None)


def is_time_of_day(column: pa.ChunkedArray) -> bool:
    cells = as_ids(column[:_PROBED])
    return bool(
        pc.all(pc.match_substring_regex(cells, r"(?i)^(\d\d?(:\d\d|[:.]\d\d[:.]\d\d(\.\d+)?) ?([ap]m)?)?$")).as_py()
    )


def _of_column(column: pa.ChunkedArray, name: str, date_order: str | None, like: Timeline | None) -> Timeline | None:
    if pa.types.is_timestamp(column.type) or pa.types.is_date(column.type):
        micros = column.cast(pa.timestamp("us", getattr(column.type, "tz", None)), safe=False).cast(pa.int64())
        return Timeline(micros.cast(pa.float64(), safe=False).to_numpy() / 1e6, is_dated=True)
    cells = as_ids(column)
    if not pc.any(pc.match_substring_regex(cells[:_PROBED], _NUMBER)).as_py():
        return _of_text(cells, name, date_order, like)
    numbers = _numbers(cells)
    if like and not like.is_dated:
        return Timeline(numbers)
    if 100_000 < np.nanmin(numbers) < _UNIX_SECONDS[0] or like:
        dated = _of_text(cells, name, date_order, like)
        if dated and not np.isnan(dated.times).all():
            return dated
    for unit in 1, 1e3, 1e6:
        if _UNIX_SECONDS[0] < np.nanmin(numbers) / unit <= np.nanmax(numbers) / unit < _UNIX_SECONDS[1]:
            return Timeline(numbers / unit, is_dated=True)
    return Timeline(numbers)


def _of_text(cells: pa.Array, name: str, date_order: str | None, like: Timeline | None) -> Timeline | None:
    for part in cells[:: len(cells) // _PROBED + 1], cells:
        dates, n_filled = Dates.of(part), pc.sum(pc.match_substring_regex(part, r"\d")).as_py() or 0
        counts = [int((~np.isnan(own)).sum()) for own in (dates.dmy, dates.mdy)]
        if not like and max(counts) < max(_LEAST_READ * n_filled, len(part) / 2):
            return None
    if date_order is None and counts[0] != counts[1]:
        date_order = "dmy" if counts[0] > counts[1] else "mdy"
    elif date_order is None and not np.array_equal(dates.dmy, dates.mdy, equal_nan=True):
        if (np.argsort(dates.dmy, kind="stable") != np.argsort(dates.mdy, kind="stable")).any():
            cell = cells[int(np.argmax(np.nan_to_num(dates.dmy - dates.mdy) != 0))].as_py()
            message = (
                f"In {name[:60]}, dates such as {cell} may have the day or the month first, which changes their order."
            )
            choices = [
                Choice.of("If the day", "date_order", "dmy"),
                Choice.of("If the month", "date_order", "mdy"),
                Choice.of("If their order does not matter", "time", "none"),
            ]
            raise Undecided([Cause(message=message, column=name, cells=[cell], choices=choices)])
        date_order = "dmy" if _unevenness(dates.dmy) <= _unevenness(dates.mdy) else "mdy"
    return Timeline(dates.mdy if date_order == "mdy" else dates.dmy, is_dated=True, date_order=date_order)


def _unevenness(times: Floats) -> float:
    steps = np.diff(np.unique(times[~np.isnan(times)]))
    return float(steps.max() / steps.min()) if len(steps) else 1.0


def _of_parts(columns: dict[str, pa.ChunkedArray]) -> Timeline:
    cells = {
        part: as_ids(own)
        for name, own in columns.items()
        for part, pattern in CALENDAR_PARTS.items()
        if pattern.match(name)
    }
    parts = {part: _numbers(own) for part, own in cells.items()}
    years, one = parts["year"], np.ones(len(parts["year"]))
    seconds = seconds_of(years, parts.get("month", 3 * parts.get("quarter", one) - 2), parts.get("day", one))
    if named := cells.get("month") or cells.get("quarter"):
        spelled = (
            Dates.of(pc.binary_join_element_wise(cells["year"], named, " ")).dmy + (parts.get("day", one) - 1) * DAY
        )
        seconds = np.where(np.isnan(parts.get("month", parts.get("quarter", one))), spelled, seconds)
    return Timeline(seconds + 3600 * parts.get("hour", 0 * one) + 60 * parts.get("minute", 0 * one), is_dated=True)


def _time_of_day(column: pa.ChunkedArray) -> Floats:
    cells = as_ids(column)
    clock = Dates.of(pc.replace_substring_regex(cells, r"^(\d\d?)\.(\d\d)\.", r"\1:\2:")).dmy
    return np.where(np.isnan(clock), 3600 * _numbers(cells), clock)


def _numbers(cells: pa.Array) -> Floats:
    numbers = pc.if_else(pc.match_substring_regex(cells, _NUMBER), pc.replace_substring(cells, ",", "."), None)
    return np.clip(numbers.cast(pa.float64()).to_numpy(zero_copy_only=False), -1e100, 1e100)


def may_be_dates(column: pa.ChunkedArray) -> bool:
    """They have digits, and are not bare numbers."""
    cells = as_ids(column[:100])
    is_dated = pc.and_(pc.match_substring_regex(cells, r"\d.*\d"), pc.match_substring_regex(cells, r"[^\d.]|\..*\."))
    return 2 * (pc.sum(is_dated).as_py() or 0) >= len(cells)


def check_lengths(times: Sized | None, groups: Sized | None, n_rows: int) -> None:
    for name, own in ("times", times), ("groups", groups):
        if own is not None and len(own) != n_rows:
            raise InvalidInput(f"{name} has {len(own):,} values, but the matrix has {n_rows:,} rows.")


def with_stated_times(
    dataset: Dataset, times: Sequence[str | float] | None, groups: Sequence[str | int] | None
) -> Dataset:
    """With a request's `times` and `groups` in place of any that its file gave."""
    if times is None and groups is None:
        return dataset
    m, timeline = dataset.observed.shape[0], dataset.timeline
    check_lengths(times, groups, m)
    timeline = timeline if timeline and timeline.axis == 0 else Timeline(np.full(m, np.nan))
    if times is not None:
        timeline = replace(stated_times(times), groups=timeline.groups, key_cols=timeline.key_cols)
    if groups is not None:
        coded = Categories.of({"groups": pa.array(list(map(str, groups))).dictionary_encode()})
        timeline = replace(timeline, groups=replace(coded, names=None))
    return replace(dataset, timeline=replace(timeline, is_stated=True))


def stated_times(times: Sequence[str | float], like: Timeline | None = None) -> Timeline:
    cells = pa.chunked_array([pa.array([own if isinstance(own, str) else f"{own:.17g}" for own in times], pa.string())])
    found = timeline_of({"times": cells}, like.date_order if like else None, like)
    if found is None or np.isnan(found.times).any():
        at = int(np.isnan(found.times).argmax()) if found else 0
        raise InvalidInput(f"times[{at}] is {str(times[at])[:60]}, which is neither a date nor a number like the rest.")
    return replace(found, sources=None)
