"""Damped Gauss-Newton steps under a fading log-det penalty: the way to recover close to the information limit.

The steps follow Zilber and Nadler (2022), and the penalty Kümmerle and Mayrink Verdun (2021).
"""

from collections.abc import Generator
from dataclasses import dataclass

import numpy as np

from rankfill.data.entries import Entries, Observed
from rankfill.kernels.arrays import Floats
from rankfill.linalg.conjugate import conjugate_gradients
from rankfill.linalg.lowrank import LowRank, freedom
from rankfill.linalg.partial_svd import PartialSvd
from rankfill.linalg.products import Product, times, transposed_times
from rankfill.linalg.regression import Prior, regress_rows
from rankfill.loop.driver import Step
from rankfill.solvers.exact.evidence import AMPLIFICATION, exact_step

# A step that gains less than this share of the squared residual ends a stage.
_STALLED = 0.01
_LOWER = 0.5
# The rank often overshoots what the entries can determine, and falls back within this many stages.
_CROWDED_STAGES = 5
# A component under this share of e has faded.
_FADE = 1e-3
_MOST_CG_STEPS = 60
_CG_TOL = 0.1


@dataclass(frozen=True, eq=False)
class _Objective:
    """||P(X - M)||^2 / 2 + level * e * sum(log(1 + s / e)), where e = level / density"""

    observed: Entries
    level: float

    @property
    def e(self) -> float:
        return self.level / self.observed.density

    def ridge(self, x: LowRank) -> Floats:
        return self.level * self.e / (x.s + self.e)

    def at(self, x: LowRank) -> tuple[float, Entries]:
        residuals = x.residuals(self.observed)
        return float(residuals.squared_norm() / 2 + self.level * self.e * np.log1p(x.s / self.e).sum()), residuals


def newton_steps(observed: Entries, seed: int, max_rank: int, patience: float) -> Generator[Step, None, LowRank]:
    """Settle, add the components that the residual holds above the level, lower the level, and repeat.

    It gives up when no entries are spare, or after `patience` multiply-adds that fail to halve the expected error,
    and returns where it was.
    """
    svd = PartialSvd(observed.shape, seed, max_rank)
    x, residuals = LowRank.zero(observed.shape), observed
    level, damping, spent, mark, crowded = np.inf, 0.0, 0.0, 1.0, 0
    while spent < patience and crowded < _CROWDED_STAGES and level > 1e-14:
        leading = svd.leading(residuals, None, 8, n_steps=4)
        level = min(_LOWER * level, (2 if x.rank else 0.8) * float(leading.s.max(initial=0.0)))
        objective = _Objective(observed, level)
        x = _extended(objective, x, leading.above(level).leading(max_rank - x.rank))
        value, residuals = objective.at(x)
        while x.rank and spent < patience:
            direction, n_steps = _direction(objective, x, residuals, damping)
            spent += (n_steps + x.rank / 4 + 4) * (len(observed) + 2000) * (x.rank + 4)
            previous = value
            x, value, residuals, length = _line_search(objective, x, direction, value, residuals)
            damping = damping / 3 if length == 1 else max(3 * damping, 0.1 * float(objective.ridge(x).mean()))
            residual = residuals.rms()
            step = exact_step(observed, x, residual, gap=AMPLIFICATION * residual)
            yield step
            if step.expected_error < mark / 2:
                spent, mark = 0.0, step.expected_error
            if previous - value <= _STALLED * residual**2 * len(observed) / 2:
                break
        crowded = crowded + 1 if freedom(observed, x.rank) >= len(observed) else 0
    return x


def _extended(objective: _Objective, x: LowRank, fresh: LowRank) -> LowRank:
    """Add components at their best common length. Taken at full length, they overshoot on sparse patterns."""
    if not fresh.rank:
        return x
    excess = fresh.s - objective.level
    length = (excess @ excess) / objective.observed.changed(Product(fresh.u, fresh.v * excess)).squared_norm()
    return x.plus(LowRank(fresh.u, excess * length, fresh.v))


def _direction(objective: _Objective, x: LowRank, residuals: Entries, damping: float) -> tuple[Floats, int]:
    """The Gauss-Newton step for the balanced factors, stacked, and the products that it took."""
    observed, m = objective.observed, len(x.u)
    left, right = x.balanced()
    ridge = objective.ridge(x)
    damped = ridge + damping + 1e-13 * x.s

    def adjoint(values: Entries) -> Floats:
        return np.vstack([times(values, right), transposed_times(values, left)])

    def curve(d: Floats) -> Floats:
        return adjoint(observed.changed(Product(np.hstack([d[:m], left]), np.hstack([right, d[m:]])))) + damped * d

    inverses = np.concatenate([_row_inverses(observed, right, damped), _row_inverses(observed.T, left, damped)])
    descent = adjoint(residuals) - ridge * np.vstack([left, right])
    return conjugate_gradients(curve, lambda r: np.matvec(inverses, r), descent, _MOST_CG_STEPS, _CG_TOL)


def _row_inverses(observed: Entries, factor: Floats, ridge: Floats) -> Floats:
    """The inverse of each row's own Gram matrix plus the ridge, which is a posterior covariance."""
    n, rank = factor.shape

    def invert(part: Observed, _rows: slice) -> Floats:
        prior = Prior(np.zeros((part.shape[0], rank)), np.diag(1 / ridge))
        blank = part.with_values(np.zeros(len(part)))
        return regress_rows(blank, factor, np.zeros(n), prior, np.ones(n)).moments.covariances()[:, :rank, :rank]

    return observed.by_row(invert)


def _line_search(
    objective: _Objective, x: LowRank, direction: Floats, value: float, residuals: Entries
) -> tuple[LowRank, float, Entries, float]:
    stacked, m = np.vstack(x.balanced()), len(x.u)
    for length in 0.5 ** np.arange(8):
        moved = stacked + length * direction
        candidate = LowRank.from_factors(moved[:m], moved[m:]).above(_FADE * objective.e)
        new_value, new_residuals = objective.at(candidate)
        if new_value < value:
            return candidate, new_value, new_residuals, length
    return x, value, residuals, 0.0
