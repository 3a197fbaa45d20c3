"""Finds the gaps that lie together more than chance explains: in runs, in outages of several columns, in empty rows."""

import math
from dataclasses import dataclass

import numpy as np
import scipy

from rankfill.data.entries import Entries
from rankfill.data.gaps import Cells, runs_along
from rankfill.kernels.arrays import Flags, Floats, Indices

_PROBED_ROWS = 4
# A patch this short may lie at an end by chance.
_SHORT = 4
# The log of the odds against a patch.
_SURPRISING = 7.0


@dataclass(frozen=True, eq=False)
class Patch:
    """The gaps from `start` to `stop` along an axis, in some series along it."""

    axis: int
    start: int
    stop: int
    series: Indices
    counts: Indices
    """Of the entries in each of those."""
    is_open: bool
    """Whether nothing is known on one side of it."""

    @property
    def fullest(self) -> int:
        return int(self.series[self.counts.argmax()])

    @property
    def area(self) -> int:
        return (self.stop - self.start) * len(self.series)


def patches_around(entries: Entries, gaps: Cells, axes: list[int]) -> list[Patch]:
    """One for each of these gaps that lies in any, along the axis where it is most surprising."""
    if not len(gaps[0]):
        return []
    found, patches = [_along(axis, entries, gaps) for axis in axes], []
    surprises = np.array([own[0] for own in found])
    for at in np.flatnonzero(surprises.max(axis=0) > _SURPRISING):
        _, starts, stops, series = found[best := surprises[:, at].argmax()]
        axis, start, stop, own = axes[best], int(starts[at]), int(stops[at]), np.flatnonzero(series[at])
        is_open = (start == 0 or stop == entries.shape[axis]) and stop - start > _SHORT
        patches.append(Patch(axis, start, stop, own, (entries.counts if axis else entries.col_counts)[own], is_open))
    return patches


def _along(axis: int, entries: Entries, gaps: Cells) -> tuple[Floats, Indices, Indices, Flags]:
    """For each gap: how surprising its run is, where that starts and stops, and the series that are out meanwhile."""
    starts, stops = runs_along(entries, gaps, axis)
    entries, rows, cols = entries.T if axis else entries, gaps[axis], gaps[1 - axis]
    (m, n), lengths = entries.shape, stops - starts
    probed, places = np.unique(np.linspace(starts, stops - 1, _PROBED_ROWS).astype(np.int64), return_inverse=True)
    out = np.isnan(entries.dense_rows(probed))[places].all(axis=0)
    others, missing = out.sum(axis=1) - 1, 1 - entries.density
    of_run = -(lengths - 1) * np.log(np.maximum(missing, 1 - entries.col_counts[cols] / m))
    log_ways = -math.log(n) - scipy.special.betaln(n - others, others + 1)
    of_others = -np.minimum(lengths, _PROBED_ROWS) * others * math.log(missing) - log_ways
    # No lone entry is like a gap in an empty row, however likely that row is.
    is_empty, together = entries.counts[rows] == 0, of_others > _SURPRISING
    edges = np.concatenate([[-1], np.flatnonzero(entries.counts), [m]])
    after = np.searchsorted(edges, rows)
    return (
        np.where(is_empty, np.inf, of_run + of_others * together),
        np.where(is_empty, edges[after - 1] + 1, starts),
        np.where(is_empty, edges[after], stops),
        (out & together[:, None]) | (np.arange(n) == cols[:, None]) | is_empty[:, None],
    )
