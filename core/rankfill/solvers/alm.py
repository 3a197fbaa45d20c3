"""The inexact augmented Lagrange multiplier method."""

import math
from collections.abc import Iterator
from typing import Literal

import numpy as np
from pydantic import Field

from rankfill.kernels.arrays import rms
from rankfill.linalg.lowrank import LowRank
from rankfill.linalg.partial_svd import PartialSvd
from rankfill.loop.driver import Step
from rankfill.solvers.base import Iterations, Problem, Tolerance
from rankfill.solvers.spectral import SpectralSolver

# mu grows only when the dual residual is under this share of the primal one. Sooner, and the rank runs away.
_SETTLED = 0.04
# The step lengthens by this factor, up to this share of the longest that the last move allowed.
_LENGTHEN, _SAFE = 1.1, 0.5


class Alm(SpectralSolver):
    """The inexact augmented Lagrange multiplier method (Lin, Chen and Ma, 2010).

    Minimises `||A||_*` subject to `P(A) = P(M)`, by `A = shrink(A + t P(M - A + Y / mu), t / mu); Y += mu P(M - A)`.
    The paper's t is 1. Here it lengthens where the entries see little of a move, as in APGL.
    """

    name: Literal["alm"]
    max_iterations: Iterations = 3000
    tolerance: Tolerance = 5e-6
    mu: float | None = Field(
        None,
        gt=0,
        description="The first `mu`, in inverse data units. "
        "Left open: 0.3 times the root of the observed share, over the entries' spectral norm.",
    )
    growth: float | None = Field(
        None,
        ge=1,
        le=100,
        description="The factor on `mu` in steps where the fills have settled. "
        "Left open: 1.2172 plus 1.8588 times the observed share, or on many noisy entries the root of that.",
    )

    def steps(self, problem: Problem) -> Iterator[Step]:
        observed, unit = problem.observed.whole(), problem.unit
        svd = PartialSvd(observed.shape, self.seed, problem.max_rank, problem.is_gradual)
        spectral_norm = svd.spectral_norm(observed) or 1.0
        mu = problem.working(self.mu, degree=-1) if self.mu else 0.3 * math.sqrt(observed.density) / spectral_norm
        growth = self.growth or (1.2172 + 1.8588 * observed.density) ** (0.5 if problem.is_gradual else 1)
        resolved = {"mu": self.mu or mu / unit, "growth": growth}
        # A stays zero until Y passes the threshold, so those iterations are taken at once.
        y = max(math.floor(0.9 / (mu * spectral_norm)) - 1, 0) * mu * observed.values
        svd, a, y, mu, t = problem.memory.recall(svd, LowRank.zero(observed.shape), y, mu, 1.0)
        residuals = a.residuals(observed).values
        while True:
            last_a, last_residuals = a, residuals
            a = svd.shrink(observed.with_values(t * (residuals + y / mu)), (a.u, a.v * a.s), t / mu)
            residuals = a.residuals(observed).values
            y += mu * residuals
            # The dual residual: how far the fills moved. A small residual alone is met by any rank that is high enough.
            moved, seen = a.distance(last_a) ** 2, np.linalg.norm(residuals - last_residuals) ** 2
            unsettled = mu * math.sqrt(max(moved / t**2 + (1 - 2 / t) * seen, 0.0)) / (np.linalg.norm(y) or 1.0)
            if seen:
                t = max(1.0, min(_LENGTHEN * t, _SAFE * moved / seen))
            residual = rms(residuals)
            gap = max(residual, unsettled)
            if a.rank and unsettled < _SETTLED * residual:
                mu *= growth
            problem.memory.keep(svd, a, y, mu, t)
            yield Step(
                a, residual, float(a.s.sum()) * unit, gap, expected_error=gap, capped=svd.capped, resolved=resolved
            )
