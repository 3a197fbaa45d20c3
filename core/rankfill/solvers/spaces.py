"""Where the proximal iteration runs: an unknown, the operator that measures it, and the shrinkage that suits both."""

from collections.abc import Callable
from copy import copy
from dataclasses import dataclass
from typing import Any, Protocol, Self

import numpy as np
import scipy.sparse as sp
from scipy.sparse.linalg import svds

from rankfill.data.entries import Observed
from rankfill.kernels.arrays import Flags, Floats
from rankfill.linalg.lowrank import LowRank
from rankfill.linalg.partial_svd import PartialSvd

Weights = Callable[[int], Floats]


class Unknown(Protocol):
    @property
    def s(self) -> Floats:
        """What the penalty acts on: positive and falling."""

    @property
    def norm(self) -> float: ...

    def distance(self, other: Self) -> float: ...


class Space[X: Unknown](Protocol):
    """The operator A has norm at most 1, so a step of 1 is always safe."""

    values: Floats
    zero: X
    svd: Any
    """What carries over from one shrinkage to the next."""
    gain: float
    """||A(X)||^2 / ||X||^2 for a typical X."""

    @property
    def capped(self) -> bool: ...

    def measure(self, x: X) -> Floats: ...

    def dual_norm(self, residuals: Floats) -> float:
        """The largest value that shrinkage would see in A'(residual)."""

    def step(
        self, x: X, before: X, momentum: float, residuals: Floats, thresholds: Weights, grow: bool
    ) -> tuple[X, float]:
        """shrink(Y + A'(residual)), where Y = x + momentum * (x - before), and its distance from Y."""

    def as_matrix(self, x: X) -> LowRank: ...


class Cells:
    """A low-rank matrix, measured cell by cell: completion."""

    def __init__(self, observed: Observed, seed: int, max_rank: int, is_gradual: bool = False) -> None:
        self._pattern = observed
        self.svd: Any = PartialSvd(observed.shape, seed, max_rank, is_gradual)
        self.values = observed.values
        self.zero = LowRank.zero(observed.shape)
        self.gain = observed.density

    @property
    def capped(self) -> bool:
        return self.svd.capped

    def measure(self, x: LowRank) -> Floats:
        return x.on(self._pattern)

    def dual_norm(self, residuals: Floats) -> float:
        return self.svd.spectral_norm(self._pulled_back(residuals))

    def step(
        self, x: LowRank, before: LowRank, momentum: float, residuals: Floats, thresholds: Weights, grow: bool
    ) -> tuple[LowRank, float]:
        left, right = x.u, x.v * ((1 + momentum) * x.s)
        if momentum:
            left = np.hstack([left, before.u])
            right = np.hstack([right, before.v * (-momentum * before.s)])
        shrunk = self.svd.shrink(self._pulled_back(residuals), (left, right), thresholds, grow)
        return shrunk, shrunk.distance_to_product(left, right)

    def as_matrix(self, x: LowRank) -> LowRank:
        return x

    def _pulled_back(self, residuals: Floats) -> Observed:
        return self._pattern.with_values(residuals)


class Operator:
    """A matrix with one row for each measurement, divided by its norm."""

    def __init__(self, entries: Observed) -> None:
        peak = float(np.abs(entries.values).max()) or 1.0
        values = entries.values / peak
        matrix = (
            entries.dense(values)
            if entries.density > 0.2
            else sp.csr_array((values, entries.cols, entries.starts), entries.shape)
        )
        frobenius = float(np.linalg.norm(values)) or 1.0
        # A little over the estimate, so that the safe step is safe.
        norm = (
            1.01 * svds(matrix, 1, tol=1e-2, return_singular_vectors=False, rng=0)[0]
            if min(entries.shape) > 2 and values.any()
            else frobenius
        )
        self.matrix: Any = matrix / norm
        self.norm = peak * float(norm)
        self.gain = (frobenius / norm) ** 2 / entries.shape[1]

    def rows(self, used: Flags) -> Operator:
        part = copy(self)
        part.matrix = self.matrix[used]
        return part


class Combinations(Cells):
    """A low-rank matrix, measured by linear combinations of all its cells, taken row after row."""

    def __init__(self, operator: Operator, values: Floats, shape: tuple[int, int], seed: int, max_rank: int) -> None:
        super().__init__(Observed.full(np.zeros(shape)), seed, max_rank)
        self._matrix = operator.matrix
        self.values = values
        self.gain = operator.gain

    def measure(self, x: LowRank) -> Floats:
        return self._matrix @ super().measure(x)

    def _pulled_back(self, residuals: Floats) -> Observed:
        return super()._pulled_back(residuals @ self._matrix)


@dataclass(frozen=True, eq=False)
class Vector:
    """The diagonal of a matrix, whose singular values are its magnitudes."""

    entries: Floats

    @property
    def s(self) -> Floats:
        return -np.sort(-np.abs(self.entries[self.entries != 0]))

    @property
    def norm(self) -> float:
        return float(np.linalg.norm(self.entries))

    def as_column(self) -> LowRank:
        return LowRank.from_basis(np.ones((1, 1)), self.entries[:, None]).T

    def distance(self, other: Vector) -> float:
        return float(np.linalg.norm(self.entries - other.entries))


class Vectors:
    """A sparse vector, measured by linear combinations of its entries."""

    capped = False
    svd: Any = None

    def __init__(self, operator: Operator, values: Floats) -> None:
        self._matrix = operator.matrix
        self.values = values
        self.gain = operator.gain
        self.zero = Vector(np.zeros(operator.matrix.shape[1]))

    def measure(self, x: Vector) -> Floats:
        return self._matrix @ x.entries

    def dual_norm(self, residuals: Floats) -> float:
        return float(np.abs(residuals @ self._matrix).max())

    def step(
        self, x: Vector, before: Vector, momentum: float, residuals: Floats, thresholds: Weights, grow: bool
    ) -> tuple[Vector, float]:
        y = x.entries + momentum * (x.entries - before.entries)
        z, lowering = y + residuals @ self._matrix, np.empty(len(y))
        lowering[np.argsort(-np.abs(z))] = thresholds(len(z))
        shrunk = np.sign(z) * np.maximum(np.abs(z) - lowering, 0)
        return Vector(shrunk), float(np.linalg.norm(shrunk - y))

    def as_matrix(self, x: Vector) -> LowRank:
        return x.as_column()
