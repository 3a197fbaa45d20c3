"""Dates and times as people write them, as seconds since 1970.

Arrow's strptime takes one format at a time, has no quarters or fractions of a second, and is missing on Windows.
"""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from rankfill.data.timeline import DAY, WEEK
from rankfill.kernels.arrays import Floats

_MONTHS = "jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"
_PARTS = {
    "YYYY": r"(?P<year>[12]\d{3})",
    "YY": r"(?P<year>[12]\d{3}|\d\d)",
    "MMM": r"(?P<word>[a-z]{3})[a-z]{0,6}",
    "MM": r"(?P<month>\d\d?)",
    "DD": r"(?P<day>\d\d?)(?:st|nd|rd|th)?",
    "QQ": r"(?P<quarter>[1-4])",
    "_": r"[-/.,_: ]+",
}
_CLOCK = r"(?P<hour>\d\d?)[:.](?P<minute>\d\d)(?:[:.](?P<second>\d\d(?:\.\d+)?))? ?(?P<half>[ap]m)?"
_ZONE = r" ?(?:z|utc|gmt)?(?:(?P<sign>[+-])(?P<zonehour>\d\d):?(?P<zoneminute>\d\d)?)?"
_TIME, _WEEKDAY = f"(?:[t,: ]+{_CLOCK})?{_ZONE}", r"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? )?"
_EITHER_ORDER = r"(?P<first>\d\d?){_}(?P<other>\d\d?){_}{YY}"
_DATES = (
    "{YYYY}{_}{MM}{_}{DD}",
    _EITHER_ORDER,
    "{DD}(?:{_})?{MMM}(?:{_})?{YY}",
    "{MMM}{_}{DD}{_}{YYYY}",
    "{YYYY}{_}{MMM}{_}{DD}",
    r"{YYYY}(?P<month>\d\d)(?P<day>\d\d)",
)
_PERIODS = (
    "{YYYY}(?:[-/ ]|[-/ ]?m){MM}",
    r"{YYYY}(?P<month>\d\d)",
    "{MM}[-/ ]{YYYY}",
    "{MMM}(?:{_})?{YY}",
    "{YYYY}{_}{MMM}",
    "{YYYY}(?:{_})?q{QQ}",
    "q{QQ}(?:{_})?{YYYY}",
    r"{YYYY}-?w(?P<week>\d\d?)",
    r"(?:x|y|yr|fy|year)?[_ ]?{YYYY}(?: \[yr\d+\])?",
)
_PATTERNS = [
    f"^{_CLOCK.replace('[:.]', ':', 1)}$",
    *(f"^{_WEEKDAY}{date.format(**_PARTS)}{_TIME}$" for date in _DATES),
    *(f"^{period.format(**_PARTS)}$" for period in _PERIODS),
]
_FIRST_TWO_DIGIT_YEAR = 1950


@dataclass(frozen=True, eq=False)
class Dates:
    """The same cells read with the day first and with the month first, where their spelling leaves that open."""

    dmy: Floats
    mdy: Floats

    @classmethod
    def of(cls, cells: pa.Array) -> Dates:
        """NaN for a cell that is no date. A time of day alone falls on the first day."""
        coded = pc.utf8_lower(cells).dictionary_encode()
        seconds, left = np.full((2, len(coded.dictionary)), np.nan), np.arange(len(coded.dictionary))
        for pattern in _PATTERNS:
            found = pc.extract_regex(coded.dictionary.take(left), pattern)
            if (matched := found.is_valid().to_numpy(zero_copy_only=False)).any():
                seconds[:, left[matched]], left = _seconds(found.drop_null()), left[~matched]
        return cls(*seconds[:, coded.indices.to_numpy()])


def seconds_of(years: Floats, months: Floats, days: Floats) -> Floats:
    """NaN where the calendar has no such day."""
    is_real = (years >= 1) & (years < 10_000) & (months >= 1) & (months <= 12) & (days >= 1)
    firsts = np.where(is_real, (years - 1970) * 12 + months - 1, 0).astype(np.int64).astype("M8[M]")
    starts, stops = (own.astype("M8[D]").astype(np.int64) for own in (firsts, firsts + np.timedelta64(1, "M")))
    return np.where(is_real & (days <= stops - starts), (starts + days - 1) * DAY, np.nan)


def _seconds(found: pa.StructArray) -> Floats:
    text = dict(zip(found.type.names, found.flatten(), strict=True))

    def part(name: str, absent: float = 0) -> Floats:
        own = text.get(name, pa.repeat("", len(found)))
        return pc.if_else(pc.equal(own, ""), str(absent), own).cast(pa.float64()).to_numpy()

    def holds(name: str, word: str) -> np.ndarray:
        return pc.equal(text.get(name, pa.repeat("", len(found))), word).to_numpy(zero_copy_only=False)

    years, months = part("year", 1970), part("month", 1) + 3 * (part("quarter", 1) - 1)
    years = np.where(years < 100, (years - _FIRST_TWO_DIGIT_YEAR) % 100 + _FIRST_TWO_DIGIT_YEAR, years)
    if "word" in text:
        months = pc.index_in(text["word"], pa.array(_MONTHS)).fill_null(-1).to_numpy() + 1.0
    orders = (
        [(part("other"), part("first")), (part("first"), part("other"))]
        if "first" in text
        else [(months, part("day", 1))] * 2
    )
    days = np.array([seconds_of(years, *order) for order in orders])
    if "week" in text:  # The first is the one with 4 January, and 1970 began on a Thursday.
        days += (3 - (days / DAY + 6) % 7) * DAY + (part("week") - 1) * WEEK
    hours = np.where(
        holds("half", "am") | holds("half", "pm"), part("hour") % 12 + 12 * holds("half", "pm"), part("hour")
    )
    zone = (60 * part("zonehour") + part("zoneminute")) * np.where(holds("sign", "-"), -1, 1)
    return days + 3600 * hours + 60 * (part("minute") - zone) + part("second")
