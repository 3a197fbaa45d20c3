"""The known entries of a matrix, wherever they are. A zero is an observation like any other."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable
from functools import cached_property, reduce
from typing import TYPE_CHECKING, Any, Self, TypeVar

import numpy as np

from core.arrays import Floats, Indices, rms

if TYPE_CHECKING:
    from core.changes import Change
    from core.observed import Observed

MANY_ENTRIES = 500_000
"""Past this, solvers leave out trials that seldom pay."""

R = TypeVar("R")
E = TypeVar("E", bound="Entries")
Visit = Callable[["Observed", slice], R]
"""Gets a run of whole rows, and their place among all rows. It may be sent to another machine, with what it uses."""
Term = Callable[[Floats], Floats]


class Entries(ABC):
    """What is written against this runs on `Observed`, which is held whole, and on `Partitioned`, which is not."""

    shape: tuple[int, int]
    starts: Indices
    """How many entries come before each row, and at the end how many there are."""

    @abstractmethod
    def total(self, visit: Visit[R]) -> R:
        """The sum of the visits to all parts: see `added_up`."""

    @abstractmethod
    def changed(self, change: "Change") -> Self: ...

    @abstractmethod
    def whole(self) -> "Observed":
        """All in this process, with 64-bit values."""

    @property
    @abstractmethod
    def T(self) -> Self: ...

    @property
    @abstractmethod
    def col_counts(self) -> Indices: ...

    def kept(self) -> Self:
        """The same, made ready for many passes where memory allows."""
        return self

    def __len__(self) -> int:
        return int(self.starts[-1])

    @property
    def density(self) -> float:
        return len(self) / (self.shape[0] * self.shape[1])

    @cached_property
    def counts(self) -> Indices:
        """How many entries each row has."""
        return np.diff(self.starts)

    def by_row(self, visit: Visit[np.ndarray]) -> np.ndarray:
        """The visits' results, one under the other."""
        return stacked(self.total(lambda part, rows: [visit(part, rows)]))

    def row_totals(self, term: Term = np.asarray) -> Floats:
        return self.by_row(lambda part, _: part.row_sums(term(part.values)))

    def col_totals(self, term: Term = np.asarray) -> Floats:
        return self.total(lambda part, _: part.col_sums(term(part.values)))

    def mean(self) -> float:
        return self.total(lambda part, _: float(part.values.sum())) / len(self)

    def col_means(self) -> Floats:
        """A column with no entries gets the mean of all entries."""
        sums = self.col_totals()
        overall = np.full(self.shape[1], sums.sum() / len(self))
        return np.divide(sums, self.col_counts, out=overall, where=self.col_counts > 0)

    def squared_norm(self) -> float:
        return self.total(lambda part, _: float(part.values @ part.values))

    def rms(self) -> float:
        count = len(self)
        return math.hypot(*self.total(lambda part, _: [rms(part.values) * math.sqrt(len(part) / count)]))

    def at_positions(self, positions: Indices) -> tuple[Indices, Indices, Floats]:
        """The rows, columns and values of the entries at these sorted places in the order of all."""
        rows = np.searchsorted(self.starts, positions, side="right") - 1
        into_row = positions - self.starts[rows]

        def pick(part: "Observed", span: slice) -> tuple[list[Indices], list[Floats]]:
            own = slice(*np.searchsorted(rows, [span.start, span.stop]))
            at = part.starts[rows[own] - span.start] + into_row[own]
            return [part.cols[at]], [part.values[at]]

        cols, values = self.total(pick)
        return rows, stacked(cols), stacked(values)

    def probe(self, count: int) -> Floats:
        """Up to so many values, at even steps."""
        return self.at_positions(np.arange(0, len(self), len(self) // count + 1))[2]


def added_up(results: Iterable[R]) -> R:
    """By `+=`, which joins lists. Tuples go item by item. The first is used up."""
    return reduce(_add, results)


def stacked(arrays: list[np.ndarray]) -> np.ndarray:
    return arrays[0] if len(arrays) == 1 else np.concatenate(arrays)


def _add(left: Any, right: Any) -> Any:
    if isinstance(left, tuple):
        return tuple(map(_add, left, right))
    left += right
    return left
