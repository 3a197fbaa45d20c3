"""One accelerated proximal iteration, which is APGL, ENM or reweighted according to its penalty."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import ClassVar, Literal

import numpy as np
from pydantic import Field

from core.arrays import Floats
from core.driver import Step
from core.lowrank import LowRank
from core.penalties import Entropy, LogDet, Nuclear, Penalty
from core.solvers.base import Iterations, Problem
from core.solvers.spectral import SpectralSolver
from core.svd import Engine

# The level is the threshold that a zero singular value gets. It starts at this share of the entries' spectral norm,
# and with no penalty given ends at the share `tolerance`.
_FIRST_LEVEL = 0.7
_CONTINUATION = 0.5
# The iterate has settled when the force on it is under this share of the level. Under a tiny level a wrong iterate
# creeps as slowly as a right one, so convergence needs the stricter share as well as the tolerance.
_SETTLED, _AT_REST = 0.3, 0.05
_LENGTHEN, _SHORTEN = 1.1, 0.6


@dataclass(frozen=True, eq=False)
class _Point:
    """left @ right.T, with its misfit on the observed cells."""

    left: Floats
    right: Floats
    misfit: Floats

    def beyond(self, earlier: "_Point", momentum: float) -> "_Point":
        if momentum == 0:
            return self
        right = np.hstack([(1 + momentum) * self.right, -momentum * earlier.right])
        return _Point(
            np.hstack([self.left, earlier.left]), right, self.misfit + momentum * (self.misfit - earlier.misfit)
        )


class ProximalSolver(SpectralSolver):
    """Minimises `||P(X - M)||^2 / 2 + penalty * g(s(X))`, with g replaced by its tangent at each iterate:

    `Y = X + momentum (X - X_before); X = shrink(Y + t P(M - Y), t * penalty * g'(s))`

    The penalty starts high and falls each time the iterate settles, which keeps the rank low on the way.
    The rank may only grow from a settled iterate: values that pass the threshold in between are mostly spikes on
    single lines, which would force short steps.
    """

    g: ClassVar[Penalty]
    max_iterations: Iterations = 3000
    penalty: float | None = Field(
        None, gt=0, description="The weight on the penalty. Left open, it falls until the data is fitted to its noise."
    )

    @property
    def states_problem(self) -> bool:
        return self.penalty is not None

    def steps(self, problem: Problem) -> Iterator[Step]:
        observed, g = problem.observed, self.g
        engine = Engine(observed, self.seed, problem.max_rank)
        spectral_norm = engine.spectral_norm(observed.values) or 1.0
        penalty_unit = problem.unit ** (2 - g.degree)
        lowest_level = max(self.tolerance, 1e-12) * spectral_norm
        x = LowRank.zero(observed.shape)
        point = before = _Point(x.u, x.v, observed.values)
        level, t, streak, moved, settled = _FIRST_LEVEL * spectral_norm, 1.0, 0, 0.0, True
        while True:
            # At zero the penalty has no tangent; an estimate of the largest singular value stands in.
            s = x.s if x.rank else np.array([spectral_norm / observed.density])
            zero_weight = g.weights(s, np.zeros(1))[0]
            last_level = self.penalty / penalty_unit * zero_weight if self.penalty else lowest_level
            penalty = max(level, last_level) / zero_weight

            def thresholds(count: int, x: LowRank = x, s: Floats = s, penalty: float = penalty) -> Floats:
                return penalty * g.weights(s, np.concatenate([x.s, np.zeros(count)])[:count])

            momentum = streak / (streak + 3)
            y, t = point.beyond(before, momentum), min(_LENGTHEN * t, 1 / observed.density)
            while True:
                new = engine.shrink(t * y.misfit, (y.left, y.right), lambda count, t=t: t * thresholds(count), settled)
                misfit, stride = observed.values - new.on(observed), new.distance_to_product(y.left, y.right)
                if t == 1 or t * np.linalg.norm(misfit - y.misfit) ** 2 <= stride**2:
                    break
                t = max(_SHORTEN * t, 1.0)

            moved, pushed = new.distance(x), momentum * moved
            streak = 0 if pushed**2 > stride**2 + moved**2 else streak + 1  # Restart when momentum points uphill.
            x, before, point = new, point, _Point(new.u, new.v * new.s, misfit)
            objective = (misfit @ misfit / 2 + (penalty * g.value(x.s) if x.rank else 0)) * problem.unit**2
            speed = max(stride, moved) / t
            arrived = settled and level <= last_level and speed <= _AT_REST * last_level
            gap = speed / (observed.density * (x.norm or 1.0)) if arrived else math.inf
            resolved = {"penalty": penalty * penalty_unit}
            yield Step(x, problem.residual(misfit), objective, gap, capped=engine.capped, resolved=resolved)
            was_settled, settled = settled, speed <= _SETTLED * max(level, last_level)
            if was_settled and settled and level > last_level:
                level, settled = _CONTINUATION * level, False


class Apgl(ProximalSolver):
    """Accelerated proximal gradient with line search (Toh and Yun, 2010).

    Minimises `||P(X - M)||^2 / 2 + penalty ||X||_*`.
    """

    name: Literal["apgl"]
    g = Nuclear()


class Enm(ProximalSolver):
    """Entropy minimisation (Tran, Huang, Chin and Tran, 2016).

    Seeks a local minimum of `||P(X - M)||^2 / 2 + penalty h(s)`, where h is the entropy of the singular values' shares.
    Negative weights are clipped to zero.
    """

    name: Literal["enm"]
    g = Entropy()


class Reweighted(ProximalSolver):
    """The iteratively reweighted nuclear norm, which descends the log-det penalty.

    Each singular value is shrunk by `penalty / (s + eps)`, with eps a tenth of the largest.
    """

    name: Literal["reweighted"]
    g = LogDet()
