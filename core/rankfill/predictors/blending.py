"""Makes the guesses twice: without the held-out entries to weigh them, and then on all entries to use them."""

from dataclasses import dataclass

import numpy as np

from rankfill.data.holdout import Holdout
from rankfill.kernels.arrays import Floats, Indices
from rankfill.loop.driver import Driver
from rankfill.model.model import Model
from rankfill.predictors import order
from rankfill.predictors.blend import Correction
from rankfill.predictors.neighbors import N_GUESSES, Neighbors, has_neighbors
from rankfill.predictors.scales import Scales
from rankfill.predictors.stacking import weights_for
from rankfill.predictors.table import Table

_PROBED_LINES = 800
# Where the classes of remoteness from a known cell part: lone gaps, pairs, short runs, long ones and the rest.
_REACHES = 0.55, 0.85, 2.5, 8
# Where all columns share a unit and this much is noise, as in ratings, neighbours seldom add anything.
# They are then tried only where that is cheap.
_MOSTLY_NOISE, _CHEAP = 0.75, 100_000


@dataclass(frozen=True, eq=False)
class Blend:
    final: Correction
    trial: Correction
    used: list[str]


class _Guesses:
    """The changes that each guess would make to one table."""

    def __init__(self, table: Table, axes: list[int]) -> None:
        self.table = table
        self.changes = [guess - table.values for guess in order.guesses(table, axes)]
        remoteness = [order.remoteness(table.known.T).T if axis else order.remoteness(table.known) for axis in axes]
        nearest: Floats = np.minimum.reduce(remoteness) if axes else np.zeros(table.known.shape)
        self.reach = np.searchsorted(_REACHES, nearest).astype(np.int8)

    def add_neighbors(self, axis: int, start: Table, wanted: Indices) -> None:
        """Of the rows, or with axis 1 the columns. Only the wanted lines get guesses."""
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
            total += change * own[self.reach] if own.any() else 0
        return total * ~self.table.known

    def improved(self, weights: Floats) -> Table:
        return self.table.filled(self.table.values + self.weighted(weights))


def blend(
    final: Model, trial: Model, holdout: Holdout, axes: list[int], unexplained: float, driver: Driver
) -> Blend | None:
    """None where no correction helps. Order comes first, so that neighbours are sought among better rows."""
    shares_unit = np.ptp(final.surface.col_scales) == np.ptp(final.surface.row_scales) == 0
    sides = [axis for axis, shape in enumerate((final.shape, final.shape[::-1])) if has_neighbors(shape)]
    sides = [] if shares_unit and unexplained > _MOSTLY_NOISE and len(final.observed) > _CHEAP else sides
    if not (axes or sides):
        return None
    units = Scales.of(final)
    cells = (holdout.hidden.rows, holdout.hidden.cols)
    tried = _Guesses(units.table(trial, holdout.training.whole()), axes)
    errors = units.at(holdout.hidden) - tried.table.values[cells]
    groups = tried.reach[cells]
    n_ordered = len(tried.changes)
    first_weights = weights_for(tried.at(cells), errors, groups, len(_REACHES) + 1)
    sides = [
        axis for axis in sides if _is_promising(tried.improved(first_weights), axis, cells, units.at(holdout.hidden))
    ]
    for axis in sides:
        driver.pause()
        tried.add_neighbors(axis, tried.improved(first_weights), np.unique(cells[axis]))
    weights = weights_for(tried.at(cells), errors, groups, len(_REACHES) + 1)
    if not weights.any():
        return None

    by_side = np.split(weights[:, n_ordered:], len(sides), axis=1) if sides else []
    made = _Guesses(units.table(final, final.observed.whole()), axes)
    for axis, own in zip(sides, by_side, strict=True):
        driver.pause()
        made.add_neighbors(
            axis, made.improved(first_weights), np.flatnonzero(~made.table.known.all(axis=1 - axis) & own.any())
        )
    by_rows = tried.at(cells)[n_ordered : n_ordered + N_GUESSES * (0 in sides)]
    row_weights = weights_for(by_rows, errors, np.zeros_like(groups), 1)[0]
    used = ["order"] * bool(weights[:, :n_ordered].any()) + ["neighbors"] * bool(weights[:, n_ordered:].any())
    final_part, trial_part = (
        Correction(guesses.weighted(weights) * units.scale, guesses.reach, np.ones(len(weights)), row_weights)
        for guesses in (made, tried)
    )
    return Blend(final_part, trial_part, used)


def _is_promising(table: Table, axis: int, cells: tuple[Indices, Indices], truth: Floats) -> bool:
    """Among many lines, a few tell whether neighbours are worth seeking for all."""
    side, (lines, places) = (table.T, cells[::-1]) if axis else (table, cells)
    if len(wanted := np.unique(lines)) <= 2 * _PROBED_LINES:
        return True
    wanted = wanted[:: len(wanted) // _PROBED_LINES]
    probed = np.isin(lines, wanted)
    guesses = Neighbors(side).guesses(Table(side.values[wanted], side.known[wanted]), wanted)
    so_far = side.values[lines[probed], places[probed]]
    changes = guesses[:, np.searchsorted(wanted, lines[probed]), places[probed]] - so_far
    return bool(weights_for(changes, truth[probed] - so_far, np.zeros(len(so_far), dtype=int), 1).any())
