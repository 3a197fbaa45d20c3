"""Generalised low-rank models."""

from collections.abc import Iterator
from copy import copy
from dataclasses import replace
from functools import partial
from typing import ClassVar, Literal

import numpy as np
from pydantic import Field

from rankfill.data.entries import MANY_ENTRIES, Observed
from rankfill.data.errors import InvalidInput
from rankfill.data.schema import Strict
from rankfill.kernels.arrays import Indices
from rankfill.linalg.factors import Factors
from rankfill.linalg.lowrank import LowRank, freedom
from rankfill.linalg.partial_svd import PartialSvd
from rankfill.loop.driver import RunPlan
from rankfill.loop.journal import Memory
from rankfill.preprocessing import robust
from rankfill.preprocessing.standardization import Standardization
from rankfill.solvers.base import Estimate, Iterations, Solution, Solver, Task, Tolerance
from rankfill.solvers.exact.search import Search
from rankfill.solvers.glrm.coding import Coding
from rankfill.solvers.glrm.descent import Descent
from rankfill.solvers.glrm.factors import Features, GlrmFactors, Regularizer
from rankfill.solvers.losses import LOSSES, Loss

_RANKS, _USUAL_RANK = (1, 2, 3, 4, 5, 7, 10, 14, 20, 30, 45), 10
_LOWER_RIDGE, _MOST_RIDGES = 0.5, 30
_TUNING_SWEEPS, _TUNING_TOLERANCE = 15, 1e-3


class FactorPenalty(Strict):
    """`ridge ||F||^2 + l1 ||F||_1` on a factor F."""

    ridge: float | None = Field(
        None,
        ge=0,
        le=1e100,
        description="Left open, it is chosen on held-out entries, or is 0 where there are no gaps.",
    )
    l1: float = Field(0, ge=0, le=1e100)
    nonnegative: bool = False


class ColumnLoss(Strict):
    column: int = Field(ge=0)
    loss: Loss = Field(strict=False)


class Glrm(Solver):
    """A generalised low-rank model (Udell, Horn, Zadeh and Boyd, 2016).

    Minimises `sum(weight * loss(value, left @ right.T + offset))` and the factors' penalties, by alternating
    coordinate descent on parabolas that stand in for the losses.
    """

    name: Literal["glrm"]
    keeps_orientation: ClassVar[bool] = True
    max_iterations: Iterations = 500
    tolerance: Tolerance = 1e-4
    rank: int | None = Field(
        None,
        ge=1,
        description="Left open, it is chosen on held-out entries, or else is 10 with no gaps and 1 with some.",
    )
    loss: Loss = Field(Loss.SQUARED, strict=False, description="For every column that `columns` does not name.")
    columns: list[ColumnLoss] = Field(default=[], fail_fast=True)
    left: FactorPenalty = FactorPenalty()
    right: FactorPenalty = FactorPenalty()
    offsets: bool | None = Field(
        None,
        description="One for each column. Left open: unless a factor is non-negative, or an exact fit needs none.",
    )
    huber_threshold: float | None = Field(None, gt=0, description="Left open: 1.345 robust deviations of the residual.")

    @property
    def states_problem(self) -> bool:
        return any(side.ridge is not None or side.l1 or side.nonnegative for side in (self.left, self.right))

    @property
    def is_robust(self) -> bool:
        return self.loss.is_robust or any(item.loss.is_robust for item in self.columns)

    @property
    def stated_rank(self) -> int | None:
        return self.rank

    def loss_codes(self, n_cols: int) -> Indices:
        return np.array([LOSSES.index(loss) for loss in self._losses(n_cols)])

    def check(self, observed: Observed) -> None:
        losses = self._losses(observed.shape[1])
        if not all(loss.is_numeric for loss in losses):
            Coding.of(observed.whole(), losses, np.zeros(len(losses)), np.ones(len(losses)))

    def _losses(self, n_cols: int) -> list[Loss]:
        losses = [self.loss] * n_cols
        for position, item in enumerate(self.columns):
            if item.column >= n_cols:
                raise InvalidInput(
                    f"solver.columns[{position}].column is {item.column}, but there are {n_cols} columns."
                )
            losses[item.column] = item.loss
        return losses

    def fit(self, task: Task) -> Solution:
        observed = task.observed.whole()
        holdout = task.holdout if observed.density < 1 else None
        offsets = self._wants_offsets(task) if self.offsets is None else self.offsets
        coding = self._coding(observed, task.scale_columns, offsets)
        most = min(task.max_rank, *observed.shape)
        holdout = holdout if task.validate or None in (self.rank, self.left.ridge, self.right.ridge) else None
        first = Features.of(holdout.training.whole() if holdout else observed, coding, task.weights)
        hidden = Features.of(holdout.for_tuning, coding, task.weights) if holdout else None
        usual_rank = _USUAL_RANK if observed.density == 1 else 1
        ranks = sorted(
            {min(rank, most) for rank in ([self.rank] if self.rank else _RANKS if holdout else [usual_rank])}
        )

        def candidates() -> Iterator[Descent]:
            lower = None
            for rank in ranks:
                yield (
                    lower := task.driver.journal.once(
                        partial(self._tuned, first, hidden, coding, rank, offsets, task, lower)
                    )
                )

        descent = copy(_best(candidates(), hidden, 0.01, 1 if len(observed) > MANY_ENTRIES else 2))
        rank = descent.factors.left.shape[1]
        without_holdout = _finished(descent.factors, observed) if holdout else None
        steps = descent.steps(Features.of(observed, coding, task.weights) if holdout else first, task.driver.memory)
        run = task.driver.run(steps, RunPlan("fit", self.max_iterations, self.tolerance, changes=descent))
        factors = _finished(descent.factors, observed)
        ridges = factors.row_regularizer.ridge, descent.col_regularizer.ridge
        left, right = (
            side.model_copy(update={"ridge": ridge})
            for side, ridge in zip((self.left, self.right), ridges, strict=True)
        )
        resolved = {
            "rank": rank,
            "offsets": offsets,
            "left": left,
            "right": right,
            "huber_threshold": factors.threshold,
        }
        final = Estimate(_linear_part(factors), factors)
        run = replace(run, step=replace(run.step, estimate=final.factors.low_rank))
        return Solution(
            final,
            run,
            self.with_resolved(**resolved),
            Estimate(_linear_part(without_holdout), without_holdout) if without_holdout else None,
        )

    def _wants_offsets(self, task: Task) -> bool:
        """A few entries that match exactly without offsets get none: that freedom leaves the sweeps in a swamp."""
        observed = task.observed
        if self.left.nonnegative or self.right.nonnegative:
            return False
        is_plain = not (self.states_problem or self.loss_codes(observed.shape[1]).any())
        if (
            task.holdout
            or observed.density == 1
            or not (is_plain and observed.counts.all() and observed.col_counts.all())
        ):
            return True
        exact = Search(task, self.seed).find(validate=False)
        return exact is None or exact.run.step.rank != (self.rank or 1)

    def _coding(self, observed: Observed, scale_columns: bool, offsets: bool) -> Coding:
        n = observed.shape[1]
        losses = self._losses(n)
        if self.states_problem and not scale_columns:
            return Coding.of(observed, losses, np.zeros(n), np.ones(n))
        ordinary = robust.winsorized(observed) if self.is_robust else observed
        # Beside other losses, a number counts in its own standard deviations.
        standardization = (Standardization.centered if offsets else Standardization.plain)(
            ordinary, scale_columns or len(set(losses)) > 1
        )
        return Coding.of(
            observed, losses, standardization.col_offsets, standardization.col_scales * standardization.unit
        )

    def _tuned(
        self,
        training: Features,
        hidden: Features | None,
        coding: Coding,
        rank: int,
        offsets: bool,
        task: Task,
        lower: Descent | None,
    ) -> Descent:
        """`lower` is the best fit of the rank before."""
        if lower and hidden and len(training.observed) > MANY_ENTRIES and not self.states_problem:
            ridge = lower.col_regularizer.ridge / _LOWER_RIDGE**2
            return _best(
                self._falling_ridges(lower.widened(rank), training, _MOST_RIDGES, task, ridge), hidden, 0.001, 1
            )
        left, right = (Regularizer(side.ridge or 0.0, side.l1, side.nonnegative) for side in (self.left, self.right))
        descent = Descent.initial(training, coding, rank, (left, right), offsets, self.huber_threshold, self.seed)
        if None in (self.left.ridge, self.right.ridge) and task.observed.density < 1:
            # With nothing to hold out, only numbers that outnumber the parameters can do without a ridge.
            is_pinned = freedom(training.observed, rank) + offsets * (len(coding.losses) - rank) < len(
                training.observed
            )
            count = _MOST_RIDGES if hidden or (is_pinned and not len(coding.levels)) else 3
            return _best(self._falling_ridges(descent, training, count, task), hidden, gain=0.001)
        if hidden:
            task.driver.run(descent.steps(training, Memory()), RunPlan("validate", self.max_iterations, self.tolerance))
        return descent

    def _falling_ridges(
        self, descent: Descent, training: Features, count: int, task: Task, ridge: float | None = None
    ) -> Iterator[Descent]:
        """From this ridge, or from the one that allows no component, each fit going on from the last."""
        if ridge is None:
            slope = training.observed.with_values(descent.downhill(training)[0])
            ridge = PartialSvd(slope.shape, self.seed, 1).spectral_norm(slope)
        for _ in range(count):
            ridge *= _LOWER_RIDGE
            descent = descent.with_ridge(
                *(ridge if side.ridge is None else side.ridge for side in (self.left, self.right))
            )
            task.driver.run(
                descent.steps(training, Memory()),
                RunPlan("tune", min(_TUNING_SWEEPS, self.max_iterations), _TUNING_TOLERANCE),
            )
            yield descent


def _best(candidates: Iterator[Descent], hidden: Features | None, gain: float, patience: int = 2) -> Descent:
    """The last to lower the held-out loss by this share before so many in a row did not, or else just the last."""
    if hidden is None:
        return list(candidates)[-1]
    best, n_worse, least = next(candidates), 0, hidden.least_loss()
    lowest = hidden.error(best.factors.on(hidden.observed)) - least
    for candidate in candidates:
        error = hidden.error(candidate.factors.on(hidden.observed)) - least
        best, lowest, n_worse = (candidate, error, 0) if error < (1 - gain) * lowest else (best, lowest, n_worse + 1)
        if n_worse == patience:
            break
    return best


def _finished(factors: GlrmFactors, observed: Observed) -> GlrmFactors:
    """The factors with each empty row or column set to the average one."""
    left = factors.left.copy()
    right = factors.right.copy()
    offsets = factors.offsets.copy()
    empty = np.repeat(observed.col_counts == 0, np.diff(factors.coding.starts))
    left[observed.counts == 0] = left[observed.counts > 0].mean(axis=0)
    right[empty], offsets[empty] = right[~empty].mean(axis=0), offsets[~empty].mean()
    return replace(factors, left=left, right=right, offsets=offsets)


def _linear_part(factors: GlrmFactors) -> Factors:
    """Each column by its first feature, before any link to counts or levels."""
    coding = factors.coding
    first = factors.coding.starts[:-1]
    m = len(factors.left)
    largest = float(coding.scales.max())
    x = LowRank.from_factors(factors.left, factors.right[first] * (coding.scales / largest)[:, None]).times(largest)
    col_offsets = factors.offsets[first] * coding.scales + coding.centers
    return Factors(
        x.above(1e-7 * x.norm) if np.ptp(coding.scales) == 0 else x, np.zeros(m), col_offsets, np.ones(m), coding.scales
    )
