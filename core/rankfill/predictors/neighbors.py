"""Guesses from a row's nearest neighbours: local means, and local regression (Cleveland and Devlin, 1988)."""

import math
from itertools import pairwise

import numpy as np

from rankfill.kernels.arrays import Flags, Floats, Indices
from rankfill.kernels.nearest import smallest_ratios
from rankfill.kernels.threads import in_order
from rankfill.predictors.tiles import Table
from rankfill.preprocessing.standardization import ZScores

N_GUESSES = 5
_COUNT = 64
MOST_CANDIDATES = 20_000
_FEWEST_ROWS, _MOST_COLUMNS = 60, 600
# In a distance, a candidate's own guessed cell counts for this much of a known one, and in a vote for this much.
_GUESSED_IN_DISTANCE, _GUESSED_IN_VOTE = 0.1, 0.02
_RIDGES = 0.05, 1
_AT_ONCE, _A_TASK = 32, 128


def has_neighbors(shape: tuple[int, ...]) -> bool:
    """Whether there are rows enough to choose from, and columns to compare them by."""
    return shape[1] > 1 and shape[0] >= _FEWEST_ROWS


def column_blocks(shape: tuple[int, ...]) -> list[slice]:
    """Long rows are compared a block at a time, so that cost stays linear, and rows are enough for their length."""
    count = math.ceil(shape[1] / min(_MOST_COLUMNS, 1.5 * shape[0]))
    return [slice(*edges) for edges in pairwise((np.arange(count + 1) * shape[1] // count).tolist())]


class Neighbors:
    """The candidates for a row's neighbours, in one block of columns."""

    def __init__(self, table: Table) -> None:
        self._step = -(-len(table.values) // MOST_CANDIDATES)
        self._values, self._known = table.values[:: self._step], table.known[:: self._step]
        center = np.median(self._values[:: len(self._values) // 1000 + 1], axis=0)
        scale = np.abs(self._values - center).mean(axis=0)
        self._units = ZScores(center, 2 * (scale + scale.mean()) + 1e-30)
        self._x = x = self._coordinates(self._values)
        weights = np.where(self._known, 1, _GUESSED_IN_DISTANCE).astype(np.float32)
        self._terms = np.hstack([weights, -2 * weights * x, weights * x**2]).T.copy()
        self._weights = weights.T.copy()
        self._relevance = _relevance(self._values)

    def guesses(self, asked: Table, own_rows: Indices) -> Floats:
        """For each asked row, N_GUESSES versions of it. `own_rows` is where each stands in the table, or -1."""
        guesses = np.empty((N_GUESSES, *asked.values.shape), dtype=np.float32)
        skipped = np.where((own_rows >= 0) & (own_rows % self._step == 0), own_rows // self._step, -1)

        def guess(first: int) -> None:
            for start in range(first, min(first + _A_TASK, len(own_rows)), _AT_ONCE):
                part = slice(start, start + _AT_ONCE)
                guesses[:, part] = self._guess(self._coordinates(asked.values[part]), asked.known[part], skipped[part])

        # Short tasks, so that Ctrl-C leaves no thread working on.
        list(in_order(guess, list(range(0, len(own_rows), _A_TASK))))
        return guesses

    def _coordinates(self, values: Floats) -> Floats:
        """Heavy tails are pulled in, so that one large value does not make a row unlike all others."""
        return np.arcsinh(self._units.forward(values)).astype(np.float32)

    def _nearest(self, x: Floats, known: Flags, skipped: Indices) -> tuple[Indices, Floats]:
        """By the mean squared difference over the cells that the asked row knows, as a share of the farthest one's."""
        mask = known.astype(np.float32) + np.float32(1e-6)
        count = min(_COUNT, len(self._values) - 1)
        places = np.empty((len(x), count), dtype=np.int64)
        distances = np.empty((len(x), count))
        smallest_ratios(
            np.hstack([mask * x**2, mask * x, mask]) @ self._terms,
            mask @ self._weights,
            skipped.astype(np.int64),
            places,
            distances,
        )
        distances = np.clip(distances, 0, 1e6) + 1e-6
        return places, distances / distances[:, -1:]

    def _guess(self, x: Floats, known: Flags, skipped: Indices) -> list[Floats]:
        """Two local regressions, a local mean, a mean by the columns that bear on each cell, and a near twin's word."""
        places, distances = self._nearest(x, known, skipped)
        values = self._values[places]
        near_known = self._known[places]
        offsets = self._x[places] - x[:, None]
        loose, tight = _regressions(offsets * known[:, None], values, np.exp(-2 * distances))
        votes = near_known + _GUESSED_IN_VOTE
        mean = np.average(values, axis=1, weights=votes * distances[:, :, None] ** -3)
        by_column = ((offsets**2 + np.float32(0.05) * ~near_known) * known[:, None]) @ self._relevance + np.float32(
            1e-9
        )
        closeness = np.square(1 / (by_column / by_column.mean(axis=1, keepdims=True) + np.float32(0.02)))
        focused = np.average(values, axis=1, weights=votes * closeness * closeness)
        twin = np.exp(-10 * np.where(near_known[:, :4], distances[:, :4, None], 1).min(axis=1))
        return [loose, tight, mean, focused, tight + twin * (mean - tight)]


def _relevance(values: Floats) -> Floats:
    """How much each column says about each other one, beyond the rest: the partial correlation, cubed."""
    centered = values - values.mean(axis=0)
    centered /= np.linalg.norm(centered, axis=0) + 1e-30
    precision = np.linalg.inv(centered.T @ centered + 0.3 * np.eye(values.shape[1]))
    partial = np.abs(precision) / np.sqrt(np.outer(precision.diagonal(), precision.diagonal()))
    return (partial**3 - np.eye(len(partial))).clip(0).astype(np.float32)


def _regressions(offsets: Floats, values: Floats, weights: Floats) -> list[Floats]:
    """A weighted plane through the neighbours, read at the asked row. Solved on whichever side is smaller."""
    weights = weights / weights.sum(axis=1, keepdims=True)
    center, roots = np.vecmat(weights, offsets), np.sqrt(weights)
    spread = (offsets - center[:, None]) * roots[:, :, None]
    by_column = spread.shape[2] < spread.shape[1]
    gram = spread.mT @ spread if by_column else spread @ spread.mT
    size = np.einsum("ikk->i", gram) / gram.shape[1] + 1e-12
    target = -center if by_column else -np.matvec(spread, center)
    planes = []
    for ridge in _RIDGES:
        solved = np.linalg.solve(gram + (ridge * size)[:, None, None] * np.eye(gram.shape[1]), target[..., None])[
            ..., 0
        ]
        planes.append(np.vecmat(weights + roots * (np.matvec(spread, solved) if by_column else solved), values))
    return planes
