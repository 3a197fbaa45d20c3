"""The matrix as the corrections see it: tile by tile, each held whole, so that time and memory grow with its size."""

from dataclasses import dataclass
from functools import reduce
from itertools import pairwise
from typing import Any

import numpy as np

from rankfill.data.entries import Observed
from rankfill.data.gaps import DEEPEST, Cells, depth_down
from rankfill.kernels.arrays import Flags, Floats, Indices
from rankfill.preprocessing.standardization import ZScores

_TILE_CELLS, _TILE_WIDTH = 1_000_000, 1000
# Along an order, a tile sees this far beyond its own cells.
_MARGIN = 128


@dataclass(frozen=True, eq=False)
class Table:
    """In units where the errors of all cells count alike, with the best guess so far in the gaps."""

    values: Floats
    known: Flags

    @classmethod
    def of(cls, guesses: Floats, known: Observed, units: ZScores) -> Table:
        return cls(units.forward(known.written_over(guesses)), known.mask())

    @property
    def T(self) -> Table:
        return Table(np.ascontiguousarray(self.values.T), np.ascontiguousarray(self.known.T))

    def __getitem__(self, index: Any) -> Table:
        return Table(self.values[index], self.known[index])

    def depth(self, axes: list[int]) -> Floats:
        """For every cell, what `gap_depth` gives."""
        each = (depth_down(self.known.T).T if axis else depth_down(self.known) for axis in axes)
        return reduce(np.minimum, each, np.full(self.known.shape, DEEPEST if axes else 0.5, np.float32))

    def filled(self, guess: Floats) -> Table:
        return Table(np.where(self.known, self.values, guess), self.known)


@dataclass(frozen=True)
class Tile:
    own: tuple[slice, slice]
    seen: tuple[slice, slice]
    """Its own cells, and a margin."""

    @property
    def inner(self) -> tuple[slice, ...]:
        """Its own cells, among those seen."""
        return tuple(
            slice(own.start - seen.start, own.stop - seen.start) for own, seen in zip(self.own, self.seen, strict=True)
        )

    @property
    def indices(self) -> Cells:
        """The cells seen, for `Predictor.at`."""
        rows, cols = (np.arange(side.start, side.stop) for side in self.seen)
        return rows[:, None], cols

    def owns(self, rows: Indices, cols: Indices) -> Flags:
        down, across = self.own
        return (down.start <= rows) & (rows < down.stop) & (across.start <= cols) & (cols < across.stop)

    def of(self, entries: Observed) -> Observed:
        rows, cols = self.seen
        band = entries.row_block(rows.start, rows.stop, dtype=None)
        return band if cols.stop - cols.start == entries.shape[1] else band.col_block(cols.start, cols.stop)


def tiles(shape: tuple[int, int], ordered_axes: list[int]) -> list[Tile]:
    across = -(-min(shape) // _TILE_WIDTH)
    down = -(-shape[0] * shape[1] // (across * _TILE_CELLS))
    sides = []
    for axis, count in enumerate((down, across) if shape[0] >= shape[1] else (across, down)):
        edges, margin = (np.arange(count + 1) * shape[axis] // count).tolist(), _MARGIN * (axis in ordered_axes)
        sides.append(
            [(slice(a, b), slice(max(a - margin, 0), min(b + margin, shape[axis]))) for a, b in pairwise(edges)]
        )
    return [Tile((rows[0], cols[0]), (rows[1], cols[1])) for rows in sides[0] for cols in sides[1]]
