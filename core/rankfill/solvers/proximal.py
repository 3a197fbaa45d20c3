"""One accelerated proximal iteration, which is APGL, ENM or reweighted according to its penalty."""

import math
from collections.abc import Iterator
from functools import partial
from typing import ClassVar, Literal

import numpy as np
from pydantic import Field

from rankfill.kernels.arrays import Floats, rms
from rankfill.loop.driver import Step
from rankfill.loop.journal import Memory
from rankfill.preprocessing import robust
from rankfill.solvers.base import Iterations, Problem, Units, held_in_range
from rankfill.solvers.penalties import Entropy, LogDet, Nuclear, Penalty
from rankfill.solvers.spaces import Cells, Space, Unknown
from rankfill.solvers.spectral import SpectralSolver

# The level is the threshold that a zero singular value gets. It starts at this share of the entries' spectral norm,
# and with no penalty given ends at the share `tolerance`.
_FIRST_LEVEL = 0.7
_CONTINUATION = 0.5
# The iterate has settled when the force on it is under this share of the level. Under a tiny level a wrong iterate
# creeps as slowly as a right one, so convergence needs the stricter share as well as the tolerance.
_SETTLED, _AT_REST = 0.3, 0.05
_LENGTHEN, _SHORTEN = 1.1, 0.6
# On the way to the noise, a step that gains less than this share of the residual is as good as settled.
_STALLED = 0.002


class _Tangent:
    """The penalty's gradient at a spectrum. At zero there is none, and a guess at the largest value stands in."""

    def __init__(self, g: Penalty, s: Floats, stand_in: float, blur: float) -> None:
        weights = g.weights(s if len(s) else np.array([stand_in]), np.append(s, 0.0), blur)
        self._of_values, self.at_zero = weights[:-1], float(weights[-1])

    def weights(self, times: float, count: int) -> Floats:
        return times * np.append(self._of_values, np.full(count, self.at_zero))[:count]


class ProximalSolver(SpectralSolver):
    """Minimises `||A(X) - y||^2 / 2 + penalty * g(s(X))`, with g replaced by its tangent at each iterate:

    `Y = X + momentum (X - X_before); X = shrink(Y + t A'(y - A(Y)), t * penalty * g'(s))`

    The penalty starts high and falls each time the iterate settles, which keeps the rank low on the way.
    The rank may only grow from a settled iterate: values that pass the threshold in between are mostly spikes on
    single rows or columns, which would force short steps.
    """

    g: ClassVar[Penalty]
    max_iterations: Iterations = 3000
    penalty: float | None = Field(
        None, gt=0, description="The weight on the penalty. Left open, it falls until the data is fitted to its noise."
    )

    loss: Literal["squared", "huber"] = Field("squared", description="`huber` withstands gross errors in the entries.")
    huber_threshold: float | None = Field(
        None, ge=0, description="Left open or 0: 1.345 robust deviations of the residual."
    )

    @property
    def states_problem(self) -> bool:
        return self.penalty is not None

    @property
    def is_robust(self) -> bool:
        return self.loss == "huber"

    def steps(self, problem: Problem) -> Iterator[Step]:
        cells = Cells(problem.observed.whole(), self.seed, problem.max_rank, problem.is_gradual)
        return self.steps_in(cells, Units(problem.unit, problem.unit), problem.memory, problem.is_gradual)

    def steps_in[X: Unknown](
        self, space: Space[X], units: Units, memory: Memory, is_gradual: bool = False
    ) -> Iterator[Step]:
        g = self.g
        per_penalty = units.unknown / units.measured if self.g.degree else 1 / units.measured
        stated = held_in_range(self.penalty / units.measured * per_penalty) if self.penalty else None
        residuals = space.values
        start = space.dual_norm(self._loss_gradient(residuals, self._threshold(residuals, 0.1, units))) or 1.0
        # Under the threshold at which signs alone reach the level, a strong row would be written off as wrong.
        signs = (
            np.random.default_rng(self.seed).choice(np.array([-1.0, 1.0]), len(residuals)) if self.is_robust else None
        )
        threshold_per_level = 0.0 if signs is None else 2 / (space.dual_norm(signs) or 1.0)
        space.svd, x, before, level, t, streak, moved, settled = memory.recall(
            space.svd, space.zero, space.zero, _FIRST_LEVEL * start, 1.0, 0, 0.0, True
        )
        residuals, residuals_before = (space.values - space.measure(point) for point in (x, before))
        while True:
            # On the way to an exact fit, a penalty that sharpens only as the level falls has fewer false minima.
            blur = level / (space.gain or 1.0) if self.noise == 0 and not stated else 0.0
            tangent = _Tangent(g, x.s, start / (space.gain or 1.0), blur)
            last_level = stated * tangent.at_zero if stated else max(self.tolerance, 1e-12) * start
            penalty = max(level, last_level) / tangent.at_zero
            threshold = self._threshold(residuals, level * threshold_per_level, units)

            momentum = streak / (streak + 3)
            ahead = residuals + momentum * (residuals - residuals_before)
            gradient = self._loss_gradient(ahead, threshold)
            t = min(_LENGTHEN * t, 1 / (space.gain or 1.0))
            while True:
                new, stride = space.step(
                    x, before, momentum, t * gradient, partial(tangent.weights, t * penalty), settled
                )
                new_residuals = space.values - space.measure(new)
                if t <= 1 or t * np.linalg.norm(new_residuals - ahead) ** 2 <= stride**2:
                    break
                t = max(_SHORTEN * t, 1.0)

            moved, pushed = new.distance(x), momentum * moved
            streak = 0 if pushed**2 > stride**2 + moved**2 else streak + 1  # Restart when momentum points uphill.
            x, before, residuals, residuals_before, force = new, x, new_residuals, residuals, max(stride, moved) / t

            arrived = settled and level <= last_level and force <= _AT_REST * last_level
            gradient = self._loss_gradient(residuals, threshold)
            objective = float(
                gradient @ residuals - gradient @ gradient / 2 + (penalty * g.value(x.s) if len(x.s) else 0)
            )
            resolved = {"penalty": self.penalty or penalty * units.measured / per_penalty}
            was_settled = settled
            has_stalled = is_gradual and rms(residuals) > (1 - _STALLED) * rms(residuals_before)
            settled = force <= _SETTLED * max(level, last_level) or has_stalled
            if was_settled and settled and level > last_level:
                level, settled = _CONTINUATION * level, False
            memory.keep(space.svd, x, before, level, t, streak, moved, settled)
            yield Step(
                space.as_matrix(x),
                self.size_of(residuals),
                objective * units.measured**2,
                gap=force / ((space.gain * x.norm) or 1.0) if arrived else math.inf,
                capped=space.capped,
                resolved=resolved | {"huber_threshold": self.huber_threshold or (threshold or 0) * units.measured},
                count=len(x.s),
            )

    def _threshold(self, residuals: Floats, floor: float, units: Units) -> float | None:
        """Where Huber's loss turns from a parabola to a line."""
        if not self.is_robust:
            return None
        if self.huber_threshold:
            return held_in_range(self.huber_threshold / units.measured)
        return max(robust.huber_threshold(residuals), floor)

    @staticmethod
    def _loss_gradient(residuals: Floats, threshold: float | None) -> Floats:
        return residuals if threshold is None else np.clip(residuals, -threshold, threshold)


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
    """The iteratively reweighted nuclear norm (Lu, Tang, Yan and Lin, 2014), which descends the log-det penalty.

    Each singular value is shrunk by `penalty / (s + eps)`, with eps a tenth of the largest.
    """

    name: Literal["reweighted"]
    g = LogDet()
