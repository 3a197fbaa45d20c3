"""Entries too many to copy freely. They stay as stored, and each pass works out what it needs part by part."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache, partial
from typing import Protocol

import numpy as np

from rankfill.data.entries import Change, Entries, Observed, Visit, added_up
from rankfill.kernels.arrays import Indices, spans, starts_of
from rankfill.kernels.threads import in_order

_FEWEST_ENTRIES = 1_000_000
_SMALLEST_PART, LARGEST_PART = 250_000, 2_000_000
_USUAL_COUNT = 16
MOST_KEPT = 20_000_000
# Each part hands in sums for every column, which costs little beside this many entries for each.
_ENTRIES_A_COLUMN = 60

type Work[R] = Callable[[Observed, int], R]
"""Gets a part as it is stored, and the number of its first row."""


class Parts(Protocol):
    """Where the stored entries are, once by rows and once by columns."""

    def total[R](self, work: Work[R], transposed: bool) -> R: ...


@dataclass(frozen=True, eq=False)
class Partitioned(Entries):
    """Stored parts, and the changes that each visit applies to them on the way."""

    parts: Parts
    shape: tuple[int, int]
    starts: Indices
    col_starts: Indices
    transposed: bool = False
    changes: tuple[Change, ...] = ()

    @classmethod
    def of(cls, parts: Parts, counts: Indices, col_counts: Indices) -> Partitioned:
        return cls(parts, (len(counts), len(col_counts)), starts_of(counts), starts_of(col_counts))

    def total[R](self, visit: Visit[R]) -> R:
        return self.parts.total(partial(_visited, self.changes, visit), self.transposed)

    def changed(self, change: Change) -> Partitioned:
        counted = self.of(self.parts, *change.counted(self.counts, self.col_counts))
        return replace(counted, transposed=self.transposed, changes=(*self.changes, change))

    def kept(self) -> Partitioned:
        if not (self.changes and isinstance(self.parts, _LocalParts) and len(self) <= MOST_KEPT):
            return self
        sides = self, self.T
        parts = _LocalParts(cache(lambda transposed: sides[transposed].total(_kept_as_source)))
        return Partitioned(parts, self.shape, self.starts, self.col_starts)

    def whole(self) -> Observed:
        return Observed.stack(self.total(lambda part, _: [part]))

    @property
    def T(self) -> Partitioned:
        changes = tuple(change.T for change in self.changes)
        return Partitioned(self.parts, self.shape[::-1], self.col_starts, self.starts, not self.transposed, changes)

    @property
    def col_counts(self) -> Indices:
        return np.diff(self.col_starts)


_Source = tuple[Callable[[], Observed], int]
"""Gives a part, whose first row has this number."""


@dataclass(frozen=True)
class _LocalParts:
    """In this process, on its threads."""

    sources: Callable[[bool], list[_Source]]

    def total[R](self, work: Work[R], transposed: bool) -> R:
        return added_up(in_order(lambda source: work(source[0](), source[1]), self.sources(transposed)))


def in_parts(stored: Observed, count: int | None = None) -> Entries:
    """The entries split for the threads of one machine, or whole if they are few."""
    count = count or part_count(stored)
    if count == 1:
        return stored.whole()
    at_hand = stored.row_block(0, stored.shape[0], dtype=None)

    def sources(transposed: bool) -> list[_Source]:
        side = at_hand.T if transposed else at_hand
        return [(partial(side.row_block, start, stop), start) for start, stop in spans(side.starts, count)]

    return Partitioned.of(_LocalParts(sources), at_hand.counts, at_hand.col_counts)


def part_count(entries: Entries) -> int:
    """How many parts to make. It depends on the matrix alone, so sums round the same way on any machine."""
    size = len(entries)
    usual = min(size // max(_SMALLEST_PART, _ENTRIES_A_COLUMN * min(entries.shape)), _USUAL_COUNT)
    return max(1, max(usual, size // LARGEST_PART) // 2 * 2) if size >= _FEWEST_ENTRIES else 1


def _kept_as_source(part: Observed, rows: slice) -> list[_Source]:
    return [(lambda: part, rows.start)]


def _visited[R](changes: tuple[Change, ...], visit: Visit[R], part: Observed, first: int) -> R:
    for change in changes:
        part, first = change.applied(part, slice(first, first + part.shape[0])), change.renumbered(first)
    return visit(part, slice(first, first + part.shape[0]))
