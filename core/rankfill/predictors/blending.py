"""Fits a blend. The guesses are made twice: on the training entries to weigh them, and on all to use them."""

from dataclasses import dataclass

import numpy as np

from rankfill.data.entries import Observed
from rankfill.data.holdout import Holdout
from rankfill.data.predictor import Predictor, every_cell
from rankfill.kernels.arrays import Floats, Indices
from rankfill.linalg.factors import Factors
from rankfill.loop.driver import Driver
from rankfill.predictors import order
from rankfill.predictors.blend import Blend
from rankfill.predictors.neighbors import N_GUESSES, Neighbors, has_neighbors
from rankfill.predictors.stacking import weights_for
from rankfill.predictors.table import Table
from rankfill.preprocessing.bounds import Limits
from rankfill.preprocessing.standardization import ZScores

_PROBED_ROWS = 800
# Where the classes of remoteness from a known cell part: lone gaps, pairs, short runs, long ones and the rest.
_DEPTH_EDGES = 0.55, 0.85, 2.5, 8
N_DEPTHS = len(_DEPTH_EDGES) + 1
# Where all columns share a unit and this much is noise, as in ratings, neighbours seldom add anything.
# They are then tried only where that is cheap.
_MOSTLY_NOISE, _CHEAP = 0.75, 100_000


@dataclass(frozen=True, eq=False)
class Blended:
    """A blend, and how deep in a run of gaps each cell lies for it, as a class from 0 for next to a known one."""

    predictor: Blend
    gap_depth: Indices


@dataclass(frozen=True, eq=False)
class Corrections:
    final: Blended
    without_holdout: Blended
    used: list[str]


class _Guesses:
    """The changes that each guess would make to one table."""

    def __init__(self, table: Table, axes: list[int]) -> None:
        self.table = table
        self.changes = [guess - table.values for guess in order.guesses(table, axes)]
        remoteness = [order.remoteness(table.known.T).T if axis else order.remoteness(table.known) for axis in axes]
        nearest: Floats = np.minimum.reduce(remoteness) if axes else np.zeros(table.known.shape)
        self.gap_depth = np.searchsorted(_DEPTH_EDGES, nearest).astype(np.int8)

    def add_neighbors(self, axis: int, start: Table, wanted: Indices) -> None:
        """Adds the guesses from similar rows, or with axis 1 similar columns, for the wanted ones."""
        side = start.T if axis else start
        changes = np.zeros((N_GUESSES, *self.table.values.shape), dtype=np.float32)
        base, target = (self.table.values.T, changes.mT) if axis else (self.table.values, changes)
        target[:, wanted] = (
            Neighbors(side).guesses(Table(side.values[wanted], side.known[wanted]), wanted) - base[wanted]
        )
        self.changes += list(changes)

    def at(self, cells: tuple[Indices, Indices]) -> Floats:
        return np.array([change[cells] for change in self.changes]).reshape(-1, len(cells[0]))

    def weighted(self, weights: Floats) -> Floats:
        total = np.zeros(self.table.values.shape)
        for change, own in zip(self.changes, weights.T, strict=False):
            total += change * own[self.gap_depth] if own.any() else 0
        return total * ~self.table.known

    def improved(self, weights: Floats) -> Table:
        return self.table.filled(self.table.values + self.weighted(weights))


def blend(
    final: Predictor,
    without_holdout: Predictor,
    factors: Factors,
    limits: Limits,
    observed: Observed,
    holdout: Holdout,
    axes: list[int],
    unexplained: float,
    driver: Driver,
) -> Corrections | None:
    """None where no correction helps. Order comes first, so that neighbours are sought among better rows."""
    shape = observed.shape
    shares_unit = np.ptp(factors.col_scales) == np.ptp(factors.row_scales) == 0
    sides = [axis for axis, side in enumerate((shape, shape[::-1])) if has_neighbors(side)]
    sides = [] if shares_unit and unexplained > _MOSTLY_NOISE and len(observed) > _CHEAP else sides
    if not (axes or sides):
        return None
    units = ZScores.of(factors, observed)
    cells = (holdout.hidden.rows, holdout.hidden.cols)
    truth = units.forward(holdout.hidden.dense(holdout.hidden.values))[cells]
    tried = _Guesses(Table.of(limits.clip(every_cell(without_holdout, shape)), holdout.training.whole(), units), axes)
    errors = truth - tried.table.values[cells]
    groups = tried.gap_depth[cells]
    n_ordered = len(tried.changes)
    first_weights = weights_for(tried.at(cells), errors, groups, N_DEPTHS)
    sides = [axis for axis in sides if _is_promising(tried.improved(first_weights), axis, cells, truth)]
    for axis in sides:
        driver.pause()
        tried.add_neighbors(axis, tried.improved(first_weights), np.unique(cells[axis]))
    weights = weights_for(tried.at(cells), errors, groups, N_DEPTHS)
    if not weights.any():
        return None

    by_side = np.split(weights[:, n_ordered:], len(sides), axis=1) if sides else []
    made = _Guesses(Table.of(limits.clip(every_cell(final, shape)), observed.whole(), units), axes)
    for axis, own in zip(sides, by_side, strict=True):
        driver.pause()
        made.add_neighbors(
            axis, made.improved(first_weights), np.flatnonzero(~made.table.known.all(axis=1 - axis) & own.any())
        )
    by_rows = tried.at(cells)[n_ordered : n_ordered + N_GUESSES * (0 in sides)]
    row_weights = weights_for(by_rows, errors, np.zeros_like(groups), 1)[0]
    used = ["order"] * bool(weights[:, :n_ordered].any()) + ["neighbors"] * bool(weights[:, n_ordered:].any())

    def blended(base: Predictor, guesses: _Guesses) -> Blended:
        changes = guesses.weighted(weights) * units.scale
        return Blended(Blend(base, factors, limits, observed, changes, row_weights), guesses.gap_depth)

    return Corrections(blended(final, made), blended(without_holdout, tried), used)


def _is_promising(table: Table, axis: int, cells: tuple[Indices, Indices], truth: Floats) -> bool:
    """Among many rows, a few tell whether neighbours are worth seeking for all."""
    side, (rows, places) = (table.T, cells[::-1]) if axis else (table, cells)
    if len(wanted := np.unique(rows)) <= 2 * _PROBED_ROWS:
        return True
    wanted = wanted[:: len(wanted) // _PROBED_ROWS]
    probed = np.isin(rows, wanted)
    guesses = Neighbors(side).guesses(Table(side.values[wanted], side.known[wanted]), wanted)
    so_far = side.values[rows[probed], places[probed]]
    changes = guesses[:, np.searchsorted(wanted, rows[probed]), places[probed]] - so_far
    return bool(weights_for(changes, truth[probed] - so_far, np.zeros(len(so_far), dtype=int), 1).any())
