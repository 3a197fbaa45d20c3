"""Fits a blend. The guesses are made twice: on the training entries to weigh them, and on all to use them."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from rankfill.data.changes import Without
from rankfill.data.dataset import Trusted
from rankfill.data.entries import Entries, Observed
from rankfill.data.gaps import DEPTH_EDGES, SPARSE, Cells, depth_class
from rankfill.data.holdout import Holdout
from rankfill.data.predictor import Predictor
from rankfill.kernels.arrays import Flags, Floats, Indices
from rankfill.linalg.factors import Factors
from rankfill.loop.driver import Driver
from rankfill.predictors import order
from rankfill.predictors.blend import Blend
from rankfill.predictors.neighbors import N_GUESSES, Neighbors, column_blocks, has_neighbors
from rankfill.predictors.stacking import cross_fitted, weights_for
from rankfill.predictors.tiles import Table, Tile, tiles
from rankfill.preprocessing.bounds import Limits
from rankfill.preprocessing.ordering import Ordering
from rankfill.preprocessing.standardization import ZScores

KINDS = "order", "neighbors"
MOST_CELLS, BYTES_A_CELL = 400_000_000, 5
"""Corrections are kept for every cell."""
_PROBED_ROWS, _PROBED_CELLS = 800, 1500
# There is a group of gaps for each depth, and the same again in empty rows.
_N_DEPTHS = len(DEPTH_EDGES) + 1
_N_GROUPS = 2 * _N_DEPTHS
# Where all columns share a unit and this much is noise, as in ratings, neighbours seldom add anything.
# They are then tried only where that is cheap.
_MOSTLY_NOISE, _CHEAP = 0.75, 100_000


@dataclass(frozen=True, eq=False)
class HeldOutFit:
    """A predictor that has not seen some entries, and for each of those the cluster that it was hidden with."""

    predictor: Predictor
    holdout: Holdout
    clusters: Indices


@dataclass(frozen=True, eq=False)
class Corrections:
    blend: Blend
    used: list[str]
    held_out_changes: Floats
    """What the blend adds at the tests' hidden entries, by weights that those had no part in."""
    depth: Indices | None
    """Along an order, each cell's `depth_class`."""


@dataclass(frozen=True, eq=False)
class Blender:
    known: Observed
    suspects: Observed | None
    trusted: Trusted
    factors: Factors
    limits: Limits
    units: ZScores
    ordering: Ordering
    driver: Driver

    def fit(
        self, final: Predictor, tests: list[HeldOutFit], unexplained: float, only_empty: bool
    ) -> Corrections | None:
        """None where no correction helps. `only_empty` leaves all alone but the rows and columns with no entry."""
        sides = [] if only_empty else self._promising_sides(tests[0], unexplained)
        if not (self.ordering.axes or sides):
            return None
        changes, errors, groups = (
            np.concatenate(part, -1) for part in zip(*(self._tried(test, sides) for test in tests), strict=True)
        )
        changes *= (groups >= _N_DEPTHS) | (not only_empty)
        weights = weights_for(changes, errors, groups, _N_GROUPS)
        weights[:_N_DEPTHS] *= not only_empty
        if not weights.any():
            return None
        n_ordered = len(changes) - N_GUESSES * len(sides)
        first_weights = weights_for(changes[:n_ordered], errors, groups, _N_GROUPS) if sides else weights
        by_rows = changes[n_ordered : n_ordered + N_GUESSES * (0 in sides)]
        row_weights = weights_for(by_rows, errors, np.zeros_like(groups), 1)[0]
        grid, depth = self._made(final, sides, first_weights, weights)
        hidden = [test.holdout.hidden for test in tests]
        scales = np.concatenate([self.units.at(own.rows, own.cols).scale for own in hidden])
        clusters = np.concatenate([test.clusters for test in tests])
        return Corrections(
            Blend(final, self.factors, self.limits, self.trusted, grid, row_weights, self.units),
            [kind for kind, own in zip(KINDS, np.hsplit(weights, [n_ordered]), strict=True) if own.any()],
            cross_fitted(changes, errors, groups, _N_GROUPS, clusters) * scales,
            depth if weights[:, :n_ordered].any() else None,
        )

    def why_no_neighbors(self, unexplained: float) -> str | None:
        shape = self.known.shape
        shares_unit = np.ptp(self.factors.col_scales) == np.ptp(self.factors.row_scales) == 0
        if self.known.density < SPARSE:
            return f"Under {SPARSE:.0%} is known, so rows have too little in common."
        if shares_unit and unexplained > _MOSTLY_NOISE and len(self.known) > _CHEAP:
            return "The values are mostly noise."
        return None if has_neighbors(shape) or has_neighbors(shape[::-1]) else "There are too few rows or columns."

    def _promising_sides(self, test: HeldOutFit, unexplained: float) -> list[int]:
        """The axes on which neighbours are worth seeking. Among many hidden entries, a few tell."""
        if self.why_no_neighbors(unexplained):
            return []
        hidden, shape = test.holdout.hidden, self.known.shape
        sides = [axis for axis in (0, 1) if has_neighbors(shape[::-1] if axis else shape)]
        if len(hidden) <= _PROBED_CELLS:
            return sides
        tile = max(self._tiles, key=lambda tile: int(tile.owns(hidden.rows, hidden.cols).sum()))
        guesses, cells, truth = self._on_tile(test, tile)
        return [
            axis
            for axis in sides
            if _neighbors_help(guesses.start.T if axis else guesses.start, cells[::-1] if axis else cells, truth)
        ]

    def _tried(self, test: HeldOutFit, sides: list[int]) -> tuple[Floats, Floats, Indices]:
        """At the hidden entries: each guess's change, the errors before any, and the groups."""
        hidden, n_guesses = test.holdout.hidden, order.N_GUESSES * bool(self.ordering.axes) + N_GUESSES * len(sides)
        changes, errors, groups = (
            np.zeros((n_guesses, len(hidden))),
            np.zeros(len(hidden)),
            np.zeros(len(hidden), np.int8),
        )
        for tile in self._tiles:
            if (own := tile.owns(hidden.rows, hidden.cols)).any():
                guesses, cells, truth = self._on_tile(test, tile)
                found = [guesses.at(cells)]
                for axis in sides:
                    self.driver.pause()
                    found.append(guesses.of_neighbors(axis, np.unique(cells[axis]))[:, *cells])
                changes[:, own], errors[own], groups[own] = (
                    np.vstack(found),
                    truth - guesses.table.values[cells],
                    guesses.groups[cells],
                )
        return changes, errors, groups

    def _made(
        self, final: Predictor, sides: list[int], first_weights: Floats, weights: Floats
    ) -> tuple[Floats, Indices]:
        changes, depth = np.empty(self.known.shape, np.float32), np.empty(self.known.shape, np.uint8)
        for tile in self._tiles:
            guesses = self._guesses(final, tile, self.known, None)
            guesses.improve(first_weights)
            total, rest = guesses.weighted(guesses.changes, weights), weights[:, len(guesses.changes) :]
            for axis, own in zip(sides, np.split(rest, len(sides) or 1, axis=1), strict=False):
                if own.any():
                    self.driver.pause()
                    wanted = np.flatnonzero(~guesses.table.known.all(axis=1 - axis))
                    total += guesses.weighted(guesses.of_neighbors(axis, wanted), own)
            changes[tile.own], depth[tile.own] = total[tile.inner], depth_class(guesses.depth[tile.inner])
        return changes, depth

    def _on_tile(self, test: HeldOutFit, tile: Tile) -> tuple[_Guesses, Cells, Floats]:
        """The guesses without the hidden entries, and the places and values of those that the tile owns."""
        if (key := (test, tile.own[0].start, tile.own[1].start)) not in self._latest:
            hidden = test.holdout.hidden
            own = tile.owns(hidden.rows, hidden.cols)
            rows, cols = hidden.rows[own], hidden.cols[own]
            cells, truth = (
                (rows - tile.seen[0].start, cols - tile.seen[1].start),
                self.units.at(rows, cols).forward(hidden.values[own]),
            )
            guesses = self._guesses(test.predictor, tile, test.holdout.training, hidden)
            guesses.improve(
                weights_for(guesses.at(cells), truth - guesses.table.values[cells], guesses.groups[cells], _N_GROUPS)
            )
            self._latest.clear()
            self._latest[key] = guesses, cells, truth
        return self._latest[key]

    def _guesses(self, predictor: Predictor, tile: Tile, pattern: Entries, hidden: Observed | None) -> _Guesses:
        self.driver.pause()
        (rows, cols), known = tile.indices, tile.of(self.known)
        for left_out in filter(None, (self.suspects, hidden)):
            known = known.changed(Without(tile.of(left_out)))
        table = Table.of(self.limits.clip(predictor.at(rows, cols), cols), known, self.units.at(rows, cols))
        axes, exceptions = self.ordering.axes, self.ordering.exceptions
        follows = True if exceptions is None else ~exceptions[rows if axes[0] else cols]
        return _Guesses(table, axes, follows, (pattern.counts[rows] == 0) | (pattern.col_counts[cols] == 0))

    @cached_property
    def _tiles(self) -> list[Tile]:
        return tiles(self.known.shape, self.ordering.axes)

    @cached_property
    def _latest(self) -> dict[object, tuple[_Guesses, Cells, Floats]]:
        """The tile that the probe has worked out is needed again at once."""
        return {}


class _Guesses:
    """The changes that each guess would make to one tile. Order comes first, which helps to find neighbours."""

    def __init__(self, table: Table, axes: list[int], follows: Flags | bool, is_empty: Flags) -> None:
        self.table = self.start = table
        self.changes = [(guess - table.values) * follows for guess in order.guesses(table, axes)]
        self.depth = table.depth(axes)
        self.groups = (np.searchsorted(DEPTH_EDGES, self.depth) if axes else 0) + _N_DEPTHS * is_empty.astype(np.int8)

    def at(self, cells: Cells) -> Floats:
        return np.array([change[cells] for change in self.changes]).reshape(-1, len(cells[0]))

    def weighted(self, changes: Iterable[Floats], weights: Floats) -> Floats:
        total = np.zeros(self.table.values.shape)
        for change, own in zip(changes, weights.T, strict=False):
            total += change * own[self.groups] if own.any() else 0
        return total * ~self.table.known

    def improve(self, weights: Floats) -> None:
        if self.changes:
            self.start = self.table.filled(self.table.values + self.weighted(self.changes, weights))

    def of_neighbors(self, axis: int, wanted: Indices) -> Floats:
        """The changes by similar rows, or with axis 1 similar columns, in the wanted ones."""
        side, base = (self.start.T, self.table.values.T) if axis else (self.start, self.table.values)
        changes, wanted = np.zeros((N_GUESSES, *base.shape), dtype=np.float32), wanted[side.known[wanted].any(axis=1)]
        for block in column_blocks(base.shape):
            changes[:, wanted, block] = (
                Neighbors(side[:, block]).guesses(side[wanted, block], wanted) - base[wanted, block]
            )
        return changes.mT if axis else changes


def _neighbors_help(side: Table, cells: Cells, truth: Floats) -> bool:
    changes, errors, n_rows = [], [], 0
    for block in column_blocks(side.values.shape):
        inside = (block.start <= cells[1]) & (cells[1] < block.stop)
        wanted = np.unique(cells[0][inside])
        wanted = wanted[:: max(len(wanted) // _PROBED_ROWS, 1)]
        probed = inside & np.isin(cells[0], wanted)
        rows, cols = cells[0][probed], cells[1][probed]
        guesses = Neighbors(side[:, block]).guesses(side[wanted, block], wanted)
        changes.append(guesses[:, np.searchsorted(wanted, rows), cols - block.start] - side.values[rows, cols])
        errors.append(truth[probed] - side.values[rows, cols])
        if (n_rows := n_rows + len(wanted)) >= _PROBED_ROWS / 2:
            break
    return bool(weights_for(np.hstack(changes), found := np.hstack(errors), np.zeros(len(found), dtype=int), 1).any())
