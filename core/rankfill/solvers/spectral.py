"""What the solvers that shrink singular values share: they fit exact data exactly, and noisy data down to its noise."""

from abc import abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from pydantic import Field

from rankfill.data.entries import MANY_ENTRIES, Entries
from rankfill.data.holdout import Holdout
from rankfill.kernels.arrays import Floats, rms
from rankfill.loop.driver import Run, RunPlan, Step, StopReason
from rankfill.preprocessing import robust
from rankfill.preprocessing.standardization import Standardization
from rankfill.solvers.base import Estimate, Problem, Solution, Solver, Task
from rankfill.solvers.exact.evidence import is_well_sampled
from rankfill.solvers.exact.search import Search
from rankfill.solvers.tuning import HeldOutWatch, at_noise_floor

# Offsets are tried only where they leave less than this share of the data's size. Under the second share, where
# entries are too many for needless offsets to do harm, nothing else is tried.
_OFFSETS_WORTH_TRYING, _OFFSETS_PLAIN = 0.95, 0.5


@dataclass(frozen=True)
class Tuned:
    """The step of a run on the training entries that predicted the held-out ones best."""

    solver: SpectralSolver
    """Set to stop there on all entries."""
    standardization: Standardization
    step: Step
    error: float
    stop_reason: StopReason
    """Why that run ended. If it was cut short, its best step may be far above the noise."""


class SpectralSolver(Solver):
    noise: float | None = Field(
        None,
        ge=0,
        description="Stop once the root mean square residual is down to this; 0 never stops early. Left open, it is 0 "
        "for exactly low-rank data or a given penalty or threshold, and otherwise chosen on held-out entries.",
    )
    offsets: bool | None = Field(
        None, description="Take out row and column offsets first. Left open, it is chosen along with `noise`."
    )

    @abstractmethod
    def steps(self, problem: Problem) -> Iterator[Step]: ...

    def size_of(self, residuals: Floats) -> float:
        return robust.clipped_rms(residuals) if self.is_robust else rms(residuals)

    def error_level(self, run: Run) -> float:
        """After an exact fit, a component under this is part of the remaining error, and not of the rank."""
        is_exact = run.stop_reason is StopReason.TOLERANCE and run.step.residual < 1e-3 and not self.states_problem
        return 10 * run.step.residual * run.step.estimate.norm if is_exact else 0.0

    def resolved(self, step: Step) -> Self:
        return self.with_resolved(**{name: float(value) for name, value in step.resolved.items()})

    def fit(self, task: Task) -> Solution:
        holdout, exact_rank = task.holdout, None
        if self.noise is None and not self.states_problem and holdout:
            exact = None if self.is_robust else Search(task, self.seed).find(validate=False)
            if exact is None:
                return self._fit_to_noise(task, holdout)
            exact_rank = exact.run.step.estimate.rank
            holdout = holdout if is_well_sampled(task.observed, exact_rank) else None
        settled = self.model_copy(update={"noise": self.noise or 0.0, "offsets": bool(self.offsets)})
        without_holdout = None
        if task.validate and holdout:
            standardization = self._standardization(holdout.training, task, bool(self.offsets))
            without_holdout = standardization, settled._run(task, standardization, holdout.training, "validate").step
        return replace(settled._fit_all(task, without_holdout), exact_rank=exact_rank)

    def tuned(
        self, task: Task, holdout: Holdout, standardization: Standardization, full_rank: int | None = None
    ) -> Tuned:
        hidden = standardization.forward(holdout.for_tuning)
        watch = HeldOutWatch(
            lambda step: step.estimate.residuals(hidden, step.offsets).values,
            self.size_of,
            full_rank,
            len(task.observed) > MANY_ENTRIES,
        )
        run = self._run(task, standardization, holdout.training, "tune", watch)
        noise = watch.residual_on_all(len(hidden) / len(task.observed)) * standardization.unit
        return Tuned(
            self.model_copy(update={"noise": noise}),
            standardization,
            watch.best,
            watch.error * _size(standardization),
            run.stop_reason if watch.was_improving else StopReason.NOISE_FLOOR,
        )

    def _fit_to_noise(self, task: Task, holdout: Holdout) -> Solution:
        candidates = [
            self.model_copy(update={"offsets": offsets}).tuned(task, holdout, standardization)
            for offsets, standardization in self._standardizations_to_try(task, holdout.training).items()
        ]
        # Offsets add to the rank of a matrix that has none, so slight ones must earn their place.
        sizes = [_size(tuned.standardization) for tuned in candidates]
        handicap = 1.01 if min(sizes) > _OFFSETS_PLAIN * max(sizes) else 1
        best = min(candidates, key=lambda tuned: tuned.error * (handicap if tuned.solver.offsets else 1))
        solution = best.solver._fit_all(task, (best.standardization, best.step))
        if best.stop_reason.converged or solution.run.stop_reason is not StopReason.NOISE_FLOOR:
            return solution
        return replace(solution, run=replace(solution.run, stop_reason=best.stop_reason))

    def _standardizations_to_try(self, task: Task, training: Entries) -> dict[bool, Standardization]:
        if self.offsets is not None:
            return {self.offsets: self._standardization(training, task, self.offsets)}
        standardizations = {offsets: self._standardization(training, task, offsets) for offsets in (False, True)}
        left = _size(standardizations[True]) / _size(standardizations[False])
        if left < _OFFSETS_PLAIN and len(training) > MANY_ENTRIES:
            return {True: standardizations[True]}
        return standardizations if left < _OFFSETS_WORTH_TRYING else {False: standardizations[False]}

    def _fit_all(self, task: Task, without_holdout: tuple[Standardization, Step] | None) -> Solution:
        standardization = self._standardization(task.observed, task, bool(self.offsets))
        run = self._run(task, standardization, task.observed, "fit")
        if (level := self.error_level(run)) > 0:
            run = replace(run, step=replace(run.step, estimate=run.step.estimate.above(level)))
        return Solution(
            Estimate(standardization.inverse(run.step)),
            run,
            self.resolved(run.step),
            Estimate(without_holdout[0].inverse(without_holdout[1])) if without_holdout else None,
        )

    def _standardization(self, observed: Entries, task: Task, offsets: bool) -> Standardization:
        observed = robust.winsorized(observed.whole()) if self.is_robust else observed
        return (Standardization.without_offsets if offsets else Standardization.plain)(observed, task.scale_columns)

    def _run(
        self,
        task: Task,
        standardization: Standardization,
        observed: Entries,
        phase: str,
        watch: HeldOutWatch | None = None,
    ) -> Run:
        # The earlier fit may have seen the held-out entries, so only the final one starts from it.
        start = standardization.forward_product(*task.start) if task.start and phase == "fit" else None
        problem = Problem(
            standardization.forward(observed).kept(),
            standardization.unit,
            task.max_rank,
            task.driver.memory,
            start,
            bool(self.offsets),
            is_gradual=bool(watch or self.noise) and len(task.observed) > MANY_ENTRIES and not self.states_problem,
        )
        rule = watch or at_noise_floor(self.noise, standardization.unit)
        return task.driver.run(
            self.steps(problem), RunPlan(phase, self.max_iterations, self.tolerance, rule, changes=watch)
        )


def _size(standardization: Standardization) -> float:
    """The data's units per working unit, for a typical column."""
    return standardization.unit * float(np.exp(np.log(standardization.col_scales).mean()))
