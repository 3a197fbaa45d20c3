"""Singular value thresholding."""

import math
from collections.abc import Iterator
from typing import Literal

import numpy as np
from pydantic import Field
from scipy.linalg.blas import daxpy

from rankfill.kernels.arrays import rms
from rankfill.linalg.partial_svd import PartialSvd
from rankfill.loop.driver import Step
from rankfill.solvers.base import Problem, Tolerance
from rankfill.solvers.spectral import SpectralSolver

# Convergence is proved for steps under 2.
_SAFE_STEP = 1.9
# On the way to the noise of many entries, a shorter step lets the components come in one by one.
_GRADUAL_STEP = 0.3


class Svt(SpectralSolver):
    """Singular value thresholding (Cai, Candes and Shen, 2010).

    Minimises `tau ||X||_* + ||X||_F^2 / 2` subject to `P(X) = P(M)`, by `X = shrink(Y, tau); Y += step P(M - X)`.
    """

    name: Literal["svt"]
    tolerance: Tolerance = 1e-4
    tau: float | None = Field(
        None, gt=0, description="The threshold. Left open: 5 times an estimate of the largest singular value."
    )
    step: float | None = Field(
        None,
        ge=1e-12,
        le=1e12,
        description="Left open: 1.2 over the observed share, or 0.3 on many noisy entries, "
        "shortened whenever the residual grows.",
    )

    @property
    def states_problem(self) -> bool:
        return self.tau is not None

    def steps(self, problem: Problem) -> Iterator[Step]:
        observed, unit = problem.observed.whole(), problem.unit
        svd = PartialSvd(observed.shape, self.seed, problem.max_rank, problem.is_gradual)
        top = svd.leading(observed, None, 8, n_steps=6).leading(1)
        spectral_norm = top.norm or 1.0
        # The share of the leading component that is observed: the density, or more where a few rows hold most entries.
        share = max(observed.density, 0.8 * (float(np.linalg.norm(top.on(observed))) / spectral_norm) ** 2)
        tau = problem.working(self.tau) if self.tau else 5 * spectral_norm / share
        step = self.step or (_GRADUAL_STEP if problem.is_gradual else 1.2) / share
        # X stays zero until Y passes the threshold, so those iterations are taken at once.
        y = math.ceil(tau / (step * spectral_norm)) * step * observed.values
        svd, y, step, last_residuals = problem.memory.recall(svd, y, step, np.zeros_like(observed.values))
        last_residual = rms(last_residuals) or math.inf
        while True:
            x = svd.shrink(observed.with_values(y), None, tau)
            residuals = x.residuals(observed).values
            residual = rms(residuals)
            if self.step is None and (
                residual > 1.01 * last_residual or (residual > 0.9 * last_residual and residuals @ last_residuals < 0)
            ):
                step = max(0.7 * step, min(step, _SAFE_STEP))
            y, last_residuals, last_residual = daxpy(residuals, y, a=step), residuals, residual  # type: ignore[arg-type]
            problem.memory.keep(svd, y, step, last_residuals)
            objective = (tau * float(x.s.sum()) + x.norm**2 / 2) * unit**2
            resolved = {"tau": self.tau or tau * unit, "step": step}
            yield Step(
                x, residual, objective, gap=residual, expected_error=residual, capped=svd.capped, resolved=resolved
            )
