"""Tells whether neighbouring rows, or columns, are alike, as in time or in an image."""

import math
from dataclasses import dataclass, field

import numpy as np

from rankfill.data.entries import Entries
from rankfill.data.partitioned import MOST_KEPT
from rankfill.data.samples import thinned
from rankfill.data.timeline import Timeline
from rankfill.kernels.arrays import Flags, Floats, ranges
from rankfill.preprocessing.cycles import find_periods
from rankfill.preprocessing.orientation import Orientation
from rankfill.preprocessing.panel import MOST_SERIES_CELLS, Panel, Placement

# The log of how much more a value differs from any other of its column than from the next one.
_ALIKE, _FOLLOWS_TIME, _UNLIKE = 0.3, 0.1, 0.05
LEAST_KNOWN_OF_SERIES, _FEWEST_TO_TELL = 0.05, 60
_STRETCHES, _STRETCH, _LAGS = 400, 128, (1, 2, 3)
_FEWEST_ROWS, _FEWEST_PAIRS = 12, 20
# A matrix with more cells than this for each entry is too empty to be filled cell by cell.
MOST_CELLS_AN_ENTRY = 200


@dataclass(frozen=True, eq=False)
class Ordering:
    axes: list[int]
    """Those along which neighbours are alike, the plainest first."""
    exceptions: Flags | None = None
    """With one axis: the series along it that do not follow the order."""
    why_none: str = "Neighbouring rows and columns are not alike."
    panel: Panel | None = None
    """With one axis and enough known: the entries as series."""
    periods: Floats = field(default_factory=lambda: np.zeros(0))
    is_by_time: bool = False
    """Whether the order is the dataset's timeline, and not that in which the rows stand."""

    @classmethod
    def of(
        cls,
        entries: Entries,
        orientation: Orientation,
        stated: list[int] | None,
        timed: Panel | None,
        insists: bool,
        periods: list[float] | None,
    ) -> Ordering:
        """The order of time, if the caller `insists` on it or the values follow it. Otherwise the matrix's own."""
        if timed and stated in (None, [timed.placement.axis]) and _suits_series(entries, timed):
            axis, cycles = timed.placement.axis, _cycles(entries, timed, periods)
            series = timed.sorted(entries)
            series = (series if axis else series.T).whole().select_rows(timed.placement.cols)
            if insists or len(cycles) or len(series) < _FEWEST_TO_TELL or _likeness(series)[0] > _FOLLOWS_TIME:
                return cls([axis], panel=timed, periods=cycles, is_by_time=True)
        found = cls._find(entries, orientation, stated)
        axes = (
            found.axes[:1] or [int(entries.shape[0] < entries.shape[1])] if periods and stated is None else found.axes
        )
        if len(axes) != 1:
            return found
        steps = Timeline(np.arange(entries.shape[axes[0]], dtype=float), axis=axes[0])
        if not _suits_series(entries, panel := Panel.of(steps, Placement.of(steps, entries.shape))):
            return found
        return cls(
            axes,
            found.exceptions if axes == found.axes else None,
            panel=panel,
            periods=_cycles(entries, panel, periods),
        )

    @classmethod
    def _find(cls, entries: Entries, orientation: Orientation, stated: list[int] | None) -> Ordering:
        """Columns in their own units have no order."""
        if entries.density * MOST_CELLS_AN_ENTRY < 1:
            return cls([], why_none=f"Under {1 / MOST_CELLS_AN_ENTRY:.1%} is known.")
        if stated is not None:
            return cls([axis for axis in stated if entries.shape[axis] >= 4], why_none="`order` rules it out.")
        if min(entries.shape) == 1 and len(entries) < _FEWEST_TO_TELL:
            return cls([int(entries.shape[0] == 1)] if _is_smooth(entries.whole().values) else [])
        long = int(orientation.transposed)
        axes = [long] if orientation.scaling != "none" else [long, 1 - long]
        found = {
            axis: _likeness(entries if axis else _some_columns(entries).T)
            for axis in axes
            if entries.shape[axis] >= _FEWEST_ROWS
        }
        best = max((likeness for likeness, _ in found.values()), default=0.0)
        axes = sorted(
            (axis for axis in found if found[axis][0] > max(_ALIKE, best / 2.5)), key=lambda axis: -found[axis][0]
        )
        return cls(axes, found[axes[0]][1] if len(axes) == 1 else None)


def _some_columns(entries: Entries) -> Entries:
    """As many as are looked at, where transposing all would take long."""
    step = entries.shape[1] // _STRETCHES
    is_worthwhile = len(entries) > MOST_KEPT and step > 4
    return thinned(entries, 1.0 * (np.arange(entries.shape[1]) % step == 0)) if is_worthwhile else entries


def _suits_series(entries: Entries, panel: Panel) -> bool:
    return (
        entries.density >= LEAST_KNOWN_OF_SERIES
        and panel.shape[2] >= 3
        and 0 < math.prod(panel.shape) <= MOST_SERIES_CELLS
    )


def _cycles(entries: Entries, panel: Panel, stated: list[float] | None) -> Floats:
    if stated is None:
        return find_periods(panel.series(entries), panel.placement.clock.periods)
    return np.unique([period for period in stated if period < panel.shape[2]])


def _is_smooth(values: Floats) -> bool:
    """For a single short series, which has nothing but its order to go by."""
    n = len(values)
    return n > 2 and bool(np.abs(np.diff(values)).mean() < 0.8 * np.abs(values - values[:, None]).mean() * n / (n - 1))


def _likeness(series: Entries) -> tuple[float, Flags]:
    """Of the rows of `series`, each a sequence: how alike their neighbours are, and which rows are plainly not.

    Neighbours are the next known values, however far off, so that the share known does not matter.
    """
    m, random = series.shape[0], np.random.default_rng(0)
    firsts = np.arange(0, len(series), max(len(series) // _STRETCHES, _STRETCH))
    rows, _, values = series.at_positions(ranges(firsts, np.minimum(firsts + _STRETCH, len(series))))
    others = series.at_positions(series.starts[rows] + random.integers(series.counts[rows]))[2]
    far = np.bincount(rows, np.abs(values - others), m) / np.maximum(np.bincount(rows, minlength=m), 1)
    pooled, each, pairs = 0.0, np.zeros(m), np.zeros(m, dtype=np.int64)
    for lag in _LAGS[::-1]:
        usable = (rows[lag:] == rows[:-lag]) & (far[rows[lag:]] > 0)
        if usable.sum() >= _FEWEST_PAIRS:
            own = rows[lag:][usable]
            ratios, pairs = np.abs(values[lag:] - values[:-lag])[usable] / far[own], np.bincount(own, minlength=m)
            pooled = max(pooled, -math.log(ratios.mean() + 1e-6))
            each = np.maximum(each, -np.log((np.bincount(own, ratios, m) + 1) / (pairs + 1)))
    density = len(series) / np.count_nonzero(series.counts) / series.shape[1]
    # Unless little is known, one smooth series among many is reason enough, if chance cannot explain it.
    surely = (each - 6 / np.sqrt(pairs + 1)) * (density >= LEAST_KNOWN_OF_SERIES)
    return max(pooled, min(float(surely.max()), 1.01 * _ALIKE)), (pairs >= 100) & (
        each < _UNLIKE + 1 / np.sqrt(pairs + 1)
    )
