"""The leading singular triplets of a sparse plus a low-rank matrix, and singular value shrinkage."""

from collections.abc import Callable

import numpy as np

from rankfill.data.entries import Entries
from rankfill.kernels.arrays import Floats
from rankfill.kernels.lanes import rounded_up
from rankfill.linalg.lowrank import LowRank, orthonormalize
from rankfill.linalg.products import times, transposed_times

FactorPair = tuple[Floats, Floats]
Thresholds = float | Callable[[int], Floats]

# Vectors followed beyond the rank, so that a rising singular value is seen before it passes its threshold.
_SPARE = 4
_COLD_STEPS = 3


class PartialSvd:
    """Follows the leading singular vectors of Z = left @ right.T + S, where S is sparse.

    It is subspace iteration (Halko, Martinsson and Tropp, 2011) with a warm start: between iterations Z moves little,
    so one step from the last vectors keeps up with it.
    """

    def __init__(self, shape: tuple[int, int], seed: int, max_rank: int, is_gradual: bool = False) -> None:
        """If it is gradual, a shrinkage adds only the few components that it has been following."""
        self._shape, self._is_gradual = shape, is_gradual
        self._random = np.random.default_rng(seed)
        self._max_rank = min(max_rank, *shape)
        self._basis: Floats = np.zeros((shape[1], 0))
        self._rank = self._max_rank
        self.capped = False
        """Whether the last shrinkage had to drop values above their threshold, for the sake of `max_rank`."""

    def shrink(self, sparse: Entries, factors: FactorPair | None, thresholds: Thresholds, grow: bool = True) -> LowRank:
        """Lower each singular value of Z by its threshold, and keep the positive ones.

        `thresholds` is one for all, or gives the first k, which must not fall. Without `grow`, the rank cannot rise.
        """
        width = max(self._basis.shape[1], 2 * _SPARE)
        while True:
            z = self.leading(sparse, factors, width)
            lowered = z.s - (thresholds(z.rank) if callable(thresholds) else thresholds)
            rank = int(np.count_nonzero(lowered[: None if grow else self._rank] > 0))
            if self._is_gradual:
                rank = min(rank, width)
            if rank < width or self._is_gradual or rank > self._max_rank or z.rank == min(self._shape):
                break
            width = rounded_up(width + max(_SPARE, width // 2))
        self.capped, rank = rank > self._max_rank, min(rank, self._max_rank)
        self._rank, self._basis = rank, self._widened(z.v, rounded_up(rank + _SPARE))
        return LowRank(z.u[:, :rank], lowered[:rank], z.v[:, :rank])

    def leading(self, sparse: Entries, factors: FactorPair | None, width: int, n_steps: int = 1) -> LowRank:
        """About `width` leading triplets of Z; all of them where dense LAPACK is faster."""
        if min(self._shape) <= max(1.5 * width, 20):
            z = self._dense(sparse, factors)
            self._basis = z.v
            return z
        if width > self._basis.shape[1]:
            n_steps = max(n_steps, _COLD_STEPS)
        for _ in range(n_steps):
            z = self._power_step(sparse, factors, self._widened(self._basis, width))
            self._basis = z.v
        return z

    def follow(self, v: Floats) -> None:
        """Start the next call from these right vectors, which something else has improved."""
        self._basis = self._widened(np.hstack([v, self._basis[:, v.shape[1] :]]), rounded_up(v.shape[1] + _SPARE))

    def spectral_norm(self, sparse: Entries, n_steps: int = 6) -> float:
        return float(self.leading(sparse, None, 2 * _SPARE, n_steps).s.max(initial=0.0))

    def _power_step(self, sparse: Entries, factors: FactorPair | None, basis: Floats) -> LowRank:
        image = times(sparse, basis)
        if factors:
            image += factors[0] @ (factors[1].T @ basis)
        image = orthonormalize(image)[0]
        back = transposed_times(sparse, image)
        if factors:
            back += factors[1] @ (factors[0].T @ image)
        return LowRank.from_basis(image, back)

    def _dense(self, sparse: Entries, factors: FactorPair | None) -> LowRank:
        matrix = sparse.by_row(lambda part, _: part.dense(part.values))
        if factors:
            matrix += factors[0] @ factors[1].T
        u, s, vt = np.linalg.svd(matrix, full_matrices=False)
        return LowRank(u, s, vt.T)

    def _widened(self, basis: Floats, width: int) -> Floats:
        """Exactly `width` columns: the first of the basis, then random ones orthogonal to it."""
        if width <= basis.shape[1]:
            return basis[:, :width]
        fresh = self._random.standard_normal((len(basis), width - basis.shape[1])) / np.sqrt(len(basis))
        return np.hstack([basis, fresh - basis @ (basis.T @ fresh)])
