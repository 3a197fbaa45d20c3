"""Regularised PCA with gaps, by alternating least squares."""

import math
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import Literal, Self

import numpy as np
from pydantic import Field, model_validator

from rankfill.data.entries import MANY_ENTRIES
from rankfill.data.holdout import Holdout
from rankfill.kernels.arrays import Floats
from rankfill.linalg.alternating import sweep
from rankfill.linalg.lowrank import LowRank, Offsets
from rankfill.linalg.partial_svd import PartialSvd
from rankfill.linalg.spectrum import standing_out
from rankfill.loop.driver import Step
from rankfill.preprocessing.standardization import Standardization
from rankfill.solvers.base import Problem, Solution, Task, Tolerance
from rankfill.solvers.spectral import SpectralSolver, Tuned

_CONTINUATION, _CONTINUATION_AT_RANK, _CONTINUATION_IN_NOISE = 0.5, 0.6, 0.8
_SETTLED = 0.1
_CG_STEPS = 2
# A penalty above this share of the spectral norm holds any rank in check, and need not be approached in stages.
_FIRM = 0.01
_FIRST_RANK, _LEAST_GAIN = 8, 0.002


class Als(SpectralSolver):
    """Alternating least squares on `||P(M - L R')||^2 + penalty (||L||^2 + ||R||^2)`, with L and R `rank` wide.

    A shrinkage step between sweeps adds the components that the penalty allows, and drops those that it does not
    (Hastie, Mazumder, Lee and Zadeh, 2015).
    """

    name: Literal["als"]
    works_in_parts = True
    tolerance: Tolerance = 1e-5
    rank: int | None = Field(
        None,
        ge=1,
        description="The most components. Left open, the penalty limits them, or for many noisy entries a search.",
    )
    penalty: float | None = Field(
        None, ge=0, description="The ridge on both factors. Left open, it falls until the data is fitted to its noise."
    )

    @model_validator(mode="after")
    def _has_something_to_hold_it(self) -> Self:
        if self.penalty == 0 and self.rank is None:
            raise ValueError("a penalty of 0 with no rank fits any entries and says nothing of the gaps; give a rank")
        return self

    @property
    def states_problem(self) -> bool:
        return self.penalty is not None

    @property
    def stated_rank(self) -> int | None:
        return self.rank

    def fit(self, task: Task) -> Solution:
        fit = super().fit(task)
        rank = min(fit.solver.stated_rank or task.max_rank, *task.observed.shape)
        return replace(fit, solver=fit.solver.model_copy(update={"rank": rank}))

    def tuned(
        self, task: Task, holdout: Holdout, standardization: Standardization, full_rank: int | None = None
    ) -> Tuned:
        """On many entries, an open rank doubles while that helps: the penalty alone would let it reach hundreds."""
        if self.rank or len(task.observed) <= MANY_ENTRIES:
            return super().tuned(task, holdout, standardization, self.rank)
        best, rank = None, _FIRST_RANK
        while True:
            candidate = self.model_copy(update={"rank": min(rank, task.max_rank)}).tuned(task, holdout, standardization)
            if best and candidate.error > (1 - _LEAST_GAIN) * best.error:
                return min(best, candidate, key=lambda tuned: tuned.error)
            if candidate.step.rank < rank:
                return candidate
            best, rank = candidate, 2 * rank

    def steps(self, problem: Problem) -> Iterator[Step]:
        observed = problem.observed
        svd = PartialSvd(observed.shape, self.seed, self._most(problem))
        # Where the rank is given, the first estimate does not come from this, and a rough norm will do.
        is_rough = bool(self.rank) and len(observed) > MANY_ENTRIES
        spectral_norm = svd.spectral_norm(observed, n_steps=3 if is_rough else 6) or 1.0
        lowest = max(self.tolerance, 1e-12) * spectral_norm
        target = lowest if self.penalty is None else problem.working(self.penalty)
        x, level = self._start(problem, svd, spectral_norm, target)
        zeros = np.zeros(observed.shape[0]), np.zeros(observed.shape[1])
        offsets: Offsets | None = zeros if problem.has_offsets else None
        at_rank = _CONTINUATION_IN_NOISE if problem.is_gradual else _CONTINUATION_AT_RANK
        svd, x, offsets, level, settled = problem.memory.recall(svd, x, offsets, level, True)
        while True:
            gamma, before, squares = level if level > max(target, lowest) else target, x, math.nan
            if x.rank:
                x, offsets, squares = sweep(observed, x, partial(_balanced_ridge, gamma), _CG_STEPS, offsets, gamma)
            moved = force = x.distance(before)
            # At the rank asked for there is nothing to add, and nothing to drop unless a component is fading.
            if not (x.rank == self.rank and x.s[-1] > 0.95 * before.s[-1] and moved > self.tolerance * x.norm):
                swept = x
                svd.follow(swept.v)
                x = svd.shrink(swept.residuals(observed, offsets).kept(), (x.u, x.v * x.s), gamma, grow=settled)
                squares, moved = x.residuals(observed, offsets).squared_norm(), x.distance(before)
                force = max(moved * observed.density, x.distance(swept))
            at_rest = gamma == target and settled and (x.rank == self.rank or force <= 0.05 * max(gamma, lowest))
            gap = moved / (x.norm or 1.0) if at_rest else math.inf
            # At the rank asked for, nothing can run away, and the penalty falls at every step.
            was_settled = settled
            settled = force <= _SETTLED * max(gamma, lowest) * math.sqrt(max(x.rank, 1))
            if x.rank == self.rank or (settled and was_settled and x.rank <= before.rank):
                level *= at_rank if x.rank == self.rank else _CONTINUATION
                settled = x.rank == self.rank or gamma == target
            problem.memory.keep(svd, x, offsets, level, settled)
            size = float(2 * x.s.sum() + sum(side @ side for side in offsets or ()))
            yield Step(
                x,
                math.sqrt(squares / len(observed)),
                (squares + gamma * size) * problem.unit**2,
                gap,
                capped=svd.capped and x.rank != self.rank,
                offsets=offsets,
                resolved={"penalty": self.penalty or gamma * problem.unit},
            )

    def _start(self, problem: Problem, svd: PartialSvd, spectral_norm: float, target: float) -> tuple[LowRank, float]:
        """The first estimate, and the first level of the penalty."""
        observed, most, highest = problem.observed, self._most(problem), 0.7 * spectral_norm
        if problem.start and problem.start.rank:
            x = problem.start.leading(most)
            return x, target if self.states_problem else svd.spectral_norm(x.residuals(observed))
        if self.rank and self.penalty and _FIRM * spectral_norm < target < highest:
            return standing_out(observed, self.seed, most, least=most), target
        if self.rank and problem.is_gradual:
            # A few full rows set the spectral norm. Noise of the entries' size, spread evenly, would have this one.
            edge = math.sqrt(len(observed)) * sum(size**-0.5 for size in observed.shape)
            return standing_out(observed, self.seed, most, least=most), min(edge / 2, highest)
        return LowRank.zero(observed.shape), highest

    def _most(self, problem: Problem) -> int:
        return min(self.rank or problem.max_rank, problem.max_rank)


def _balanced_ridge(gamma: float, x: LowRank) -> Floats:
    """The penalty is least for L = u sqrt(s), where it is gamma / s on the square of u * s."""
    return gamma / x.s
