"""Who takes up what: a low-rank form of EASE (Steck, 2019).

EASE's matrix of item weights is a filter on the singular values of the pattern. With only the leading vectors, its cost
is linear in the entries and in the columns, and a row's scores follow from its history with no solve.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import scipy.sparse as sp

from rankfill.data.entries import Observed
from rankfill.kernels import nearest
from rankfill.kernels.arrays import Flags, Floats, Indices
from rankfill.linalg.products import multiply, multiply_transposed

# So many vectors, as far as the entries times the vectors allow.
_FEWEST_VECTORS, MOST_VECTORS, _WORK = 64, 256, 4e8
# A row counts by its number of entries to this power, and the filter is raised to that one.
_ROW_POWER, _FILTER_POWER = -0.25, 1.5
_STEPS, _MOST_BY_KERNEL = 3, 1000


@dataclass(frozen=True, eq=False)
class PatternSpectrum:
    """The leading right singular vectors of the weighted pattern, and the squares of their values."""

    vectors: Floats
    squares: Floats

    @classmethod
    def of(cls, pattern: Observed, seed: int, start: Floats | None = None) -> PatternSpectrum:
        """By subspace iteration, which takes one step from a `start`."""
        n = pattern.shape[1]
        width = int(min(np.clip(_WORK // len(pattern), _FEWEST_VECTORS, MOST_VECTORS), *pattern.shape))
        weights = pattern.values * np.repeat(np.maximum(pattern.counts, 1) ** _ROW_POWER, pattern.counts)
        if start is None:
            basis = multiply_transposed(
                pattern, weights, np.random.default_rng(seed).standard_normal((pattern.shape[0], width))
            )
        else:
            basis = np.pad(start, ((0, n - len(start)), (0, 0))).astype(float)
        for _ in range(_STEPS if start is None else 1):
            basis = _orthonormal(basis)[0]
            basis = multiply_transposed(pattern, weights, multiply(pattern, weights, basis))
        return cls(*_orthonormal(basis))


@dataclass(frozen=True, eq=False)
class Ranker:
    vectors: Floats
    """A row for each column of the matrix. A score is the sum of its products with those of the history."""
    scales: Floats
    """A factor on each column's score."""
    counts: Indices
    cutoff: float
    """The share of the vectors that the filter passes more than half of."""
    lean: float
    """The power of a column's count in its scale."""

    @classmethod
    def of(cls, spectrum: PatternSpectrum, counts: Indices, cutoff: float, lean: float) -> Ranker:
        squares = spectrum.squares
        passed = (squares / (squares + squares[int(cutoff * (len(squares) - 1))])) ** _FILTER_POWER
        vectors = (spectrum.vectors * np.sqrt(passed)).astype(np.float32)
        # EASE lets no column predict itself.
        scales = np.maximum(counts, 1) ** lean / (1 - np.minimum(np.vecdot(vectors, vectors), 0.99))
        return cls(vectors, scales.astype(np.float32), counts, cutoff, lean)

    def tastes(self, histories: Observed) -> Floats:
        own = sp.csr_array((histories.values.astype(np.float32), histories.cols, histories.starts), histories.shape)
        return np.asarray(own @ self.vectors)

    def best(self, histories: Observed, count: int, allowed: Flags | None = None) -> tuple[Indices, Floats]:
        """For each row, the columns that it lacks with the highest scores. A row with no history gets the popular."""
        scores = self.tastes(histories) @ self.vectors.T
        scores[histories.counts == 0] = self.popularity / self.scales
        return highest(
            scores, self.scales if allowed is None else np.where(allowed, self.scales, np.nan), histories, count
        )

    @cached_property
    def popularity(self) -> Floats:
        return (self.counts / self.counts.sum()).astype(np.float32)


def highest(scores: Floats, scales: Floats, seen: Observed, count: int) -> tuple[Indices, Floats]:
    """Of scores * scales, without the `seen` cells or a NaN. Where too few remain, the places are -1."""
    count = min(count, scores.shape[1])
    if count > _MOST_BY_KERNEL:  # It sorts by insertion.
        scores = seen.with_values(np.full(len(seen), np.nan)).written_over(scores * scales)
        places = np.argsort(-scores, axis=1, kind="stable")[:, :count]
        values = np.take_along_axis(scores, places, axis=1)
        return np.where(np.isnan(values), -1, places), np.nan_to_num(values, nan=-np.inf)
    places, values = np.empty((len(scores), count), np.int64), np.empty((len(scores), count), np.float32)
    nearest.highest(scores, np.array(scales, np.float32), np.array(seen.starts), np.array(seen.cols), places, values)
    return places, values


def as_pattern(entries: Observed, strengths: Floats | None) -> Observed:
    """An event that is repeated counts for more, but ever less so."""
    return entries.with_values(np.ones(len(entries)) if strengths is None else 1 + np.log(strengths, dtype=float))


def _orthonormal(basis: Floats) -> tuple[Floats, Floats]:
    """Its left singular vectors and values, without those that are rounding error."""
    squares, axes = np.linalg.eigh(basis.T @ basis)
    kept = np.flatnonzero(squares > 1e-13 * squares[-1])[::-1]
    return basis @ (axes[:, kept] / np.sqrt(squares[kept])), np.sqrt(squares[kept])
