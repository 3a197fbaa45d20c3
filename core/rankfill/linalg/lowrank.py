"""A matrix kept as its singular value decomposition, never as rows times columns."""

from dataclasses import dataclass

import numpy as np
from scipy.linalg import lapack

from rankfill.data.entries import Entries, Observed
from rankfill.kernels.arrays import Floats
from rankfill.linalg.products import Minus, sample

Offsets = tuple[Floats, Floats]
"""One for each row, and one for each column."""


@dataclass(frozen=True, eq=False)
class LowRank:
    """u @ diag(s) @ v.T, with orthonormal columns in u and v, and s falling."""

    u: Floats
    s: Floats
    v: Floats

    @classmethod
    def zero(cls, shape: tuple[int, int]) -> LowRank:
        return cls(np.zeros((shape[0], 0)), np.zeros(0), np.zeros((shape[1], 0)))

    @classmethod
    def from_factors(cls, left: Floats, right: Floats) -> LowRank:
        """left @ right.T. Each row of `right` keeps its own relative precision, however small its units."""
        basis, triangle = orthonormalize(left)
        return cls.from_basis(basis, right @ triangle.T)

    @classmethod
    def from_basis(cls, basis: Floats, right: Floats) -> LowRank:
        """basis @ right.T, for an orthonormal basis."""
        if right.shape[1] == 0:
            return cls.zero((len(basis), len(right)))
        squares, rotation = np.linalg.eigh(right.T @ right)
        if not squares[0] > 1e-8 * squares[-1]:  # Squaring has cost the small values their digits.
            rotation = np.linalg.svd(np.linalg.qr(right, mode="r"), full_matrices=False)[2].T
        rotated = right @ rotation
        s = np.sqrt(np.einsum("ij,ij->j", rotated, rotated))
        order = np.argsort(-s, kind="stable")[: np.count_nonzero(s)]
        return cls(basis @ rotation[:, order], s[order], rotated.take(order, axis=1) / s[order])

    @property
    def rank(self) -> int:
        return len(self.s)

    @property
    def T(self) -> LowRank:
        return LowRank(self.v, self.s, self.u)

    @property
    def norm(self) -> float:
        return float(np.linalg.norm(self.s))

    def leading(self, rank: int) -> LowRank:
        return LowRank(self.u[:, :rank], self.s[:rank], self.v[:, :rank])

    def above(self, level: float) -> LowRank:
        return self.leading(int(np.count_nonzero(self.s > level)))

    def times(self, factor: float) -> LowRank:
        return LowRank(self.u, self.s * factor, self.v)

    def plus(self, other: LowRank) -> LowRank:
        return LowRank.from_factors(np.hstack([self.u, other.u]), np.hstack([self.v * self.s, other.v * other.s]))

    def balanced(self) -> tuple[Floats, Floats]:
        """The two factors of equal norm."""
        return self.u * np.sqrt(self.s), self.v * np.sqrt(self.s)

    def dense(self) -> Floats:
        return (self.u * self.s) @ self.v.T

    def on(self, pattern: Observed) -> Floats:
        return sample(pattern, self.u, self.v * self.s)

    def residuals[E: Entries](self, entries: E, offsets: Offsets | None = None) -> E:
        left, right = self.u, self.v * self.s
        if offsets:
            left = np.column_stack([left, offsets[0], np.ones(len(left))])
            right = np.column_stack([right, np.ones(len(right)), offsets[1]])
        return entries.changed(Minus(left, right)) if left.size else entries

    def distance(self, other: LowRank) -> float:
        return self.distance_to_product(other.u, other.v * other.s)

    def distance_to_product(self, left: Floats, right: Floats) -> float:
        """||self - left @ right.T||, split along u so that close matrices do not cancel to noise."""
        overlap = self.u.T @ left
        inside = self.v * self.s - right @ overlap.T
        outside = left - self.u @ overlap
        beyond = float(np.vdot(outside.T @ outside, right.T @ right))
        return float(np.sqrt(np.vdot(inside, inside) + max(beyond, 0.0)))


def orthonormalize(matrix: Floats) -> tuple[Floats, Floats]:
    """A thin QR factorisation: by Cholesky where the columns are far from parallel, which is several times faster."""
    gram = matrix.T @ matrix
    if len(gram):
        triangle, failed = lapack.dpotrf(gram)
        if not failed:
            inverse = lapack.dtrtri(triangle)[0]
            if np.abs(inverse * np.sqrt(gram.diagonal())[:, None]).max() < 30:
                return matrix @ inverse, triangle
    return np.linalg.qr(matrix)


def freedom(observed: Entries, rank: int) -> int:
    """The degrees of freedom of this rank on this pattern. No row or column has more than it has entries."""
    taken = np.minimum(observed.counts, rank).sum() + np.minimum(observed.col_counts, rank).sum()
    return int(taken) - min(rank, *observed.shape) ** 2
