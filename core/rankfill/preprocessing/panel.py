"""A matrix as series: an array with the shape (entities, variables, steps)."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from rankfill.data.entries import Entries, Observed
from rankfill.data.gaps import DEEPEST, Cells, depth_down
from rankfill.data.timeline import Timeline
from rankfill.kernels.arrays import Floats, Indices
from rankfill.preprocessing.clock import Clock

MOST_JOINT = 24
"""Up to so many variables are modelled with all their covariances."""
MOST_SERIES_CELLS, _CHEAP_CELLS = 40_000_000, 2_000_000
# How many times the matrix the series may be: always, and while that is cheap for uneven times and for even ones.
_ANY_TIME, _IF_UNEVEN, _IF_EVEN = 2, 8, 40


@dataclass(frozen=True, eq=False)
class Placement:
    """How times and keys become places in the series."""

    axis: int
    width: int
    cols: Indices
    """How many columns there are, and those that are series. With axis 1 they are rows."""
    n_variables: int
    clock: Clock
    variable_key: int | None = None
    """In a long table of one column, the key that says what was measured."""

    @classmethod
    def of(cls, timeline: Timeline, shape: tuple[int, int]) -> Placement:
        cols, groups, key = np.setdiff1d(np.arange(shape[1 - timeline.axis]), timeline.key_cols), timeline.groups, None
        if (
            groups
            and len(cols) == 1
            and groups.codes.shape[1] > 1
            and min(sizes := np.diff(groups.starts)) <= MOST_JOINT
        ):
            key = int(sizes.argmin())
        entities, times = timeline.entities(), _times(timeline)
        cheap = _CHEAP_CELLS / max(len(times) * len(cols), 1)
        budgets = (
            np.clip(cheap, _ANY_TIME, most) * len(times) / (entities.max() + 1) for most in (_IF_UNEVEN, _IF_EVEN)
        )
        return cls(
            timeline.axis,
            shape[1 - timeline.axis],
            cols,
            len(cols) if key is None else int(sizes[key]),
            Clock.of(times[~np.isnan(times)], timeline.is_dated, *budgets),
            key,
        )


@dataclass(frozen=True, eq=False)
class Panel:
    """The place of each row, or with axis 1 each column. One with no time or no key has the step -1."""

    placement: Placement
    entities: Indices
    variables: Indices
    steps: Indices

    @classmethod
    def of(cls, timeline: Timeline, placement: Placement) -> Panel:
        times, groups, key = _times(timeline), timeline.groups, placement.variable_key
        placed, steps = ~np.isnan(times), np.full(len(times), -1)
        if groups:
            placed &= groups.codes.min(axis=1) >= 0
        codes = groups.codes[:, key] if groups and key is not None else 0 * steps
        variables = codes - codes[codes >= 0].min()
        if (placed := placed & (variables < placement.n_variables)).any():
            steps[placed] = placement.clock.steps(times[placed])
        return cls(placement, timeline.entities(without_key=key), variables, steps)

    @cached_property
    def shape(self) -> tuple[int, int, int]:
        return int(self.entities.max()) + 1, self.placement.n_variables, int(self.steps.max()) + 1

    @property
    def is_plain(self) -> bool:
        """Whether the rows are one entity's, in order."""
        return self._order is None and not (self.entities.any() or self.variables.any())

    def only(self, rows: Indices) -> Panel:
        """Some placed rows, with the steps counted from the first of them."""
        entities = np.unique(self.entities[rows], return_inverse=True)[1]
        return Panel(self.placement, entities, self.variables[rows], self.steps[rows] - self.steps[rows].min())

    def series(self, entries: Entries) -> Floats:
        """With NaN in the gaps, and the mean where rows share a place."""
        sums, counts = np.zeros((2, np.prod(self.shape)))
        whole, places = entries.whole(), self._places
        at = places[whole.cols, whole.rows] if self.placement.axis else places[whole.rows, whole.cols]
        np.add.at(sums, at[at >= 0], whole.values[at >= 0])
        np.add.at(counts, at[at >= 0], 1.0)
        return np.divide(sums, counts, out=np.full(len(sums), np.nan), where=counts > 0).reshape(self.shape)

    def matrix(self, series: Floats, absent: float = np.nan) -> Floats:
        """The way back. A cell that has no place is `absent`."""
        matrix = np.where(self._places < 0, absent, series.take(self._places))
        return matrix.T if self.placement.axis else matrix

    def depth(self, series: Floats) -> Floats:
        """For every cell of the matrix, how far it is from what is known of its series."""
        return self.matrix(depth_down(~np.isnan(series).T).T, DEEPEST)

    def sorted(self, entries: Entries) -> Entries:
        """One entity after another, each in the order of time."""
        return entries if self._order is None else self._reordered(entries.whole(), self._order)

    def unsorted(self, entries: Observed) -> Observed:
        return entries if self._order is None else self._reordered(entries, self.ranks)

    def unsorted_cells(self, cells: Cells) -> Cells:
        rows, cols = cells
        return (
            cells
            if self._order is None
            else (rows, self._order[cols])
            if self.placement.axis
            else (self._order[rows], cols)
        )

    def _reordered(self, entries: Observed, order: Indices) -> Observed:
        return entries.T.select_rows(order).T if self.placement.axis else entries.select_rows(order)

    @cached_property
    def ranks(self) -> Indices:
        """Where each row stands once they are sorted."""
        return np.arange(len(self.steps)) if self._order is None else np.argsort(self._order)

    @cached_property
    def _order(self) -> Indices | None:
        order = np.lexsort((self.steps, self.variables, self.entities))
        return None if (np.diff(order) == 1).all() else order

    @cached_property
    def _places(self) -> Indices:
        (_, n, length), cols = self.shape, self.placement.cols
        places = np.full((len(self.steps), self.placement.width), -1, np.int32)
        firsts = ((self.entities * n + self.variables) * length + self.steps).astype(np.int32)
        places[:, cols] = firsts[:, None] + np.arange(len(cols), dtype=np.int32) * length
        places[self.steps < 0] = -1
        return places


def _times(timeline: Timeline) -> Floats:
    """With none at all, each entity's rows are taken to be in order."""
    if not np.isnan(timeline.times).all():
        return timeline.times
    order = np.argsort(entities := timeline.entities(), kind="stable")
    times = np.empty(len(order))
    times[order] = np.arange(len(order)) - np.searchsorted(entities[order], entities[order])
    return times
