"""One accelerated proximal iteration, which is APGL, ENM or reweighted according to its penalty."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from typing import ClassVar, Literal

import numpy as np
from pydantic import Field

from core.arrays import Floats
from core.driver import Step
from core.lowrank import LowRank
from core.observed import Observed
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
    estimate: LowRank
    misfit: Floats

    @classmethod
    def at(cls, estimate: LowRank, observed: Observed) -> "_Point":
        return cls(estimate, observed.values - estimate.on(observed))

    def beyond(self, earlier: "_Point", momentum: float) -> tuple[Floats, Floats, Floats]:
        """The two factors of self + momentum * (self - earlier), and its misfit."""
        a, b = self.estimate, earlier.estimate
        if momentum == 0:
            return a.u, a.v * a.s, self.misfit
        right = np.hstack([a.v * ((1 + momentum) * a.s), b.v * (-momentum * b.s)])
        return np.hstack([a.u, b.u]), right, self.misfit + momentum * (self.misfit - earlier.misfit)


class _Tangent:
    """The penalty's gradient at a spectrum. At zero there is none, and a guess at the largest value stands in."""

    def __init__(self, g: Penalty, s: Floats, stand_in: float) -> None:
        weights = g.weights(s if len(s) else np.array([stand_in]), np.append(s, 0.0))
        self._of_values, self.at_zero = weights[:-1], float(weights[-1])

    def weights(self, times: float, count: int) -> Floats:
        return times * np.append(self._of_values, np.full(count, self.at_zero))[:count]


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
        stated = problem.working(self.penalty, 2 - g.degree) if self.penalty else None
        x = before = _Point.at(LowRank.zero(observed.shape), observed)
        level, t, streak, moved, settled = _FIRST_LEVEL * spectral_norm, 1.0, 0, 0.0, True
        while True:
            tangent = _Tangent(g, x.estimate.s, stand_in=spectral_norm / observed.density)
            last_level = stated * tangent.at_zero if stated else max(self.tolerance, 1e-12) * spectral_norm
            penalty = max(level, last_level) / tangent.at_zero

            momentum = streak / (streak + 3)
            left, right, misfit = x.beyond(before, momentum)
            t = min(_LENGTHEN * t, 1 / observed.density)
            while True:
                shrunk = engine.shrink(t * misfit, (left, right), partial(tangent.weights, t * penalty), grow=settled)
                new, stride = _Point.at(shrunk, observed), shrunk.distance_to_product(left, right)
                if t == 1 or t * np.linalg.norm(new.misfit - misfit) ** 2 <= stride**2:
                    break
                t = max(_SHORTEN * t, 1.0)

            moved, pushed = shrunk.distance(x.estimate), momentum * moved
            streak = 0 if pushed**2 > stride**2 + moved**2 else streak + 1  # Restart when momentum points uphill.
            x, before, force = new, x, max(stride, moved) / t

            arrived = settled and level <= last_level and force <= _AT_REST * last_level
            yield Step(
                shrunk,
                problem.residual(x.misfit),
                float(x.misfit @ x.misfit / 2 + (penalty * g.value(shrunk.s) if shrunk.rank else 0)) * problem.unit**2,
                gap=force / (observed.density * (shrunk.norm or 1.0)) if arrived else math.inf,
                capped=engine.capped,
                resolved={"penalty": self.penalty or penalty * problem.unit ** (2 - g.degree)},
            )
            was_settled, settled = settled, force <= _SETTLED * max(level, last_level)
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
