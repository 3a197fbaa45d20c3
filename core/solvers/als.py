"""Regularised PCA with gaps, by alternating least squares."""

import math
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import Literal, Self

from pydantic import Field, model_validator

from core.alternating import sweep
from core.arrays import Floats
from core.driver import Step
from core.lowrank import LowRank
from core.solvers.base import Fit, Problem, Task, Tolerance
from core.solvers.spectral import SpectralSolver
from core.svd import Engine

_CONTINUATION = 0.5
_SETTLED = 0.1


class Als(SpectralSolver):
    """Alternating least squares on `||P(M - L R')||^2 + penalty (||L||^2 + ||R||^2)`, with L and R `rank` wide.

    A shrinkage step after each sweep adds the components that the penalty allows, and drops those that it does not.
    """

    name: Literal["als"]
    tolerance: Tolerance = 1e-5
    rank: int | None = Field(None, ge=1, description="The most components. Left open, the penalty alone limits them.")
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

    def fit(self, task: Task) -> Fit:
        fit = super().fit(task)
        rank = min(self.rank or task.max_rank, *task.observed.shape)
        return replace(fit, solver=fit.solver.model_copy(update={"rank": rank}))

    def steps(self, problem: Problem) -> Iterator[Step]:
        observed = problem.observed
        max_rank = min(self.rank or problem.max_rank, problem.max_rank)
        engine = Engine(observed.shape, self.seed, max_rank)
        x = (problem.start or LowRank.zero(observed.shape)).leading(max_rank)
        spectral_norm = engine.spectral_norm(observed) or 1.0
        lowest = max(self.tolerance, 1e-12) * spectral_norm
        target = lowest if self.penalty is None else problem.working(self.penalty)
        level, settled = 0.7 * spectral_norm, True
        if x.rank:
            level = target if self.states_problem else engine.spectral_norm(x.misfit(observed))
        while True:
            gamma, before = level if level > max(target, lowest) else target, x
            swept = sweep(observed, x, partial(_balanced_ridge, gamma), n_steps=3)[0] if x.rank else x
            engine.follow(swept.v)
            x = engine.shrink(swept.misfit(observed), (swept.u, swept.v * swept.s), gamma, grow=settled)
            squares, moved = x.misfit(observed).squared_norm(), x.distance(before)
            force = max(moved * observed.density, x.distance(swept))
            at_rest = gamma == target and settled and (x.rank == self.rank or force <= 0.05 * max(gamma, lowest))
            gap = moved / (x.norm or 1.0) if at_rest else math.inf
            objective = (squares + 2 * gamma * x.s.sum()) * problem.unit**2
            capped = engine.capped and x.rank != self.rank
            resolved = {"penalty": self.penalty or gamma * problem.unit}
            yield Step(x, math.sqrt(squares / len(observed)), objective, gap, capped=capped, resolved=resolved)
            # At the rank asked for, nothing can run away, and the penalty falls at every step.
            was_settled = settled
            settled = force <= _SETTLED * max(gamma, lowest) * math.sqrt(max(x.rank, 1))
            if x.rank == self.rank or (settled and was_settled and x.rank <= before.rank):
                level = _CONTINUATION * level
                settled = x.rank == self.rank or gamma == target


def _balanced_ridge(gamma: float, x: LowRank) -> Floats:
    """The penalty is least for L = u sqrt(s), where it is gamma / s on the square of u * s."""
    return gamma / x.s
