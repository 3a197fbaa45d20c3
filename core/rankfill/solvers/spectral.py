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
from rankfill.loop.driver import Course, Run, Step, StopReason
from rankfill.preprocessing import robust
from rankfill.preprocessing.standardization import Frame
from rankfill.solvers.base import Fit, Problem, Solver, Task
from rankfill.solvers.exact.evidence import is_well_sampled
from rankfill.solvers.exact.search import Search
from rankfill.solvers.tuning import HeldOutWatch, at_noise_floor

# Offsets are tried only where they leave less than this share of the data's size. Under the second share, where
# entries are too many for needless offsets to do harm, nothing else is tried.
_OFFSETS_WORTH_TRYING, _OFFSETS_PLAIN = 0.95, 0.5


@dataclass(frozen=True)
class Tuned:
    """The step of a run on the training entries that predicted the held-out ones best."""

    solver: "SpectralSolver"
    """Set to stop there on all entries."""
    frame: Frame
    step: Step
    error: float


class SpectralSolver(Solver):
    noise: float | None = Field(
        None,
        ge=0,
        description="Stop once the root mean square misfit is down to this; 0 never stops early. Left open, it is 0 "
        "for exactly low-rank data or a given penalty or threshold, and otherwise chosen on held-out entries.",
    )
    offsets: bool | None = Field(
        None, description="Take out row and column offsets first. Left open, it is chosen along with `noise`."
    )

    @abstractmethod
    def steps(self, problem: Problem) -> Iterator[Step]: ...

    def size_of(self, misfit: Floats) -> float:
        return robust.clipped_rms(misfit) if self.is_robust else rms(misfit)

    def error_level(self, run: Run) -> float:
        """After an exact fit, a component under this is part of the remaining error, and not of the rank."""
        is_exact = run.stop_reason is StopReason.TOLERANCE and run.step.residual < 1e-3 and not self.states_problem
        return 10 * run.step.residual * run.step.estimate.norm if is_exact else 0.0

    def resolved(self, step: Step) -> Self:
        return self.model_copy(update={name: float(value) for name, value in step.resolved.items()})

    def fit(self, task: Task) -> Fit:
        holdout, exact_rank = task.holdout, None
        if self.noise is None and not self.states_problem and holdout:
            exact = None if self.is_robust else Search(task, self.seed).find(validate=False)
            if exact is None:
                return self._fit_to_noise(task, holdout)
            exact_rank = exact.run.step.estimate.rank
            holdout = holdout if is_well_sampled(task.observed, exact_rank) else None
        settled = self.model_copy(update={"noise": self.noise or 0.0, "offsets": bool(self.offsets)})
        trial = None
        if task.validate and holdout:
            frame = self._frame(holdout.training, task, bool(self.offsets))
            trial = frame, settled._run(task, frame, holdout.training, "validate").step
        return replace(settled._fit_all(task, trial), exact_rank=exact_rank)

    def tuned(self, task: Task, holdout: Holdout, frame: Frame, full_rank: int | None = None) -> Tuned:
        hidden = frame.enter(holdout.hidden)
        watch = HeldOutWatch(lambda step: step.estimate.misfit(hidden, step.offsets).values, self.size_of, full_rank)
        self._run(task, frame, holdout.training, "tune", watch)
        noise = watch.misfit_on_all(len(hidden) / len(task.observed)) * frame.unit
        return Tuned(self.model_copy(update={"noise": noise}), frame, watch.best, watch.error * _size(frame))

    def _fit_to_noise(self, task: Task, holdout: Holdout) -> Fit:
        trials = [
            self.model_copy(update={"offsets": offsets}).tuned(task, holdout, frame)
            for offsets, frame in self._frames_to_try(task, holdout.training).items()
        ]
        # Offsets add to the rank of a matrix that has none, so they must earn their place.
        best = min(trials, key=lambda trial: trial.error * (1.01 if trial.solver.offsets else 1))
        return best.solver._fit_all(task, (best.frame, best.step))

    def _frames_to_try(self, task: Task, training: Entries) -> dict[bool, Frame]:
        if self.offsets is not None:
            return {self.offsets: self._frame(training, task, self.offsets)}
        frames = {offsets: self._frame(training, task, offsets) for offsets in (False, True)}
        left = _size(frames[True]) / _size(frames[False])
        if left < _OFFSETS_PLAIN and len(training) > MANY_ENTRIES:
            return {True: frames[True]}
        return frames if left < _OFFSETS_WORTH_TRYING else {False: frames[False]}

    def _fit_all(self, task: Task, trial: tuple[Frame, Step] | None) -> Fit:
        frame = self._frame(task.observed, task, bool(self.offsets))
        run = self._run(task, frame, task.observed, "fit")
        if (level := self.error_level(run)) > 0:
            run = replace(run, step=replace(run.step, estimate=run.step.estimate.above(level)))
        return Fit(frame.leave(run.step), run, self.resolved(run.step), trial[0].leave(trial[1]) if trial else None)

    def _frame(self, observed: Entries, task: Task, offsets: bool) -> Frame:
        observed = robust.tamed(observed.whole()) if self.is_robust else observed
        return (Frame.without_offsets if offsets else Frame.plain)(observed, task.scale_columns)

    def _run(self, task: Task, frame: Frame, observed: Entries, phase: str, watch: HeldOutWatch | None = None) -> Run:
        # The earlier fit may have seen the held-out entries, so only the final one starts from it.
        start = frame.enter_product(*task.start) if task.start and phase == "fit" else None
        problem = Problem(
            frame.enter(observed).kept(), frame.unit, task.max_rank, task.driver.memory, start, bool(self.offsets)
        )
        rule = watch or at_noise_floor(self.noise, frame.unit)
        return task.driver.run(
            self.steps(problem), Course(phase, self.max_iterations, self.tolerance, rule, changes=watch)
        )


def _size(frame: Frame) -> float:
    """The data's units per working unit, for a typical column."""
    return frame.unit * float(np.exp(np.log(frame.col_scales).mean()))
