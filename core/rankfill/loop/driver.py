"""The one loop around every solver: it counts, times, records, reports and decides when to stop."""

import math
import sys
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from enum import StrEnum
from itertools import islice
from typing import Any

from rankfill.linalg.lowrank import LowRank, Offsets
from rankfill.loop.journal import Checkpoints, Journal, Memory

# A residual this many times that of an all-zero answer is not coming back.
_DIVERGED_RESIDUAL = 1e4


class StopReason(StrEnum):
    """Why a solver stopped. `tolerance` and `noise_floor` count as converged."""

    TOLERANCE = "tolerance"
    NOISE_FLOOR = "noise_floor"
    MAX_ITERATIONS = "max_iterations"
    TIME_LIMIT = "time_limit"
    RANK_LIMIT = "rank_limit"
    DIVERGED = "diverged"
    STALLED = "stalled"

    @property
    def converged(self) -> bool:
        return self in (StopReason.TOLERANCE, StopReason.NOISE_FLOOR)


@dataclass(frozen=True)
class Step:
    """What a solver yields after each iteration."""

    estimate: LowRank
    residual: float
    """The residual on the observed entries, relative to their norm."""
    objective: float
    gap: float
    """The solver's own measure of what is left to do, which is compared with the tolerance."""
    expected_error: float = 0.0
    """For iterations that can get worse. A run that is cut short returns the latest step where this is lowest."""
    capped: bool = False
    """The rank limit shaped this step, so it does not solve the stated problem."""
    offsets: Offsets | None = None
    """To be added to the estimate."""
    resolved: Mapping[str, float] = field(default_factory=dict)
    """The values in force of parameters that the caller may have left open."""
    count: int | None = None
    """The number of components, where that is not the estimate's rank."""

    @property
    def rank(self) -> int:
        return self.estimate.rank if self.count is None else self.count


@dataclass(frozen=True)
class Iteration:
    """One record of the convergence history."""

    iteration: int
    residual: float
    objective: float
    rank: int
    seconds: float


@dataclass(frozen=True)
class Run:
    """A finished loop: its answer, its history, and why it stopped."""

    step: Step
    history: list[Iteration]
    stop_reason: StopReason


Rule = Callable[[Step], StopReason | None]
Listener = Callable[[str, Iteration], None]


@dataclass(frozen=True)
class RunPlan:
    """A run's phase, and its stopping criteria."""

    phase: str
    max_iterations: int
    tolerance: float
    rule: Rule | None = None
    after: Run | None = None
    """A run whose history and count this one carries on."""
    changes: object = None
    """An object that the run changes in place, and that a checkpoint must therefore hold."""

    def snapshot(self) -> dict[str, Any]:
        attributes = vars(self.changes) if self.changes else {}
        return {name: value for name, value in attributes.items() if not callable(value)}

    def restore(self, snapshot: dict[str, Any]) -> None:
        if self.changes:
            vars(self.changes).update(snapshot)


class Driver:
    """Runs the solves of one job on one clock. The listener hears each phase's iterations, and raises to cancel."""

    def __init__(
        self, listener: Listener | None = None, time_limit: float = math.inf, checkpoints: Checkpoints | None = None
    ) -> None:
        self.journal, self.memory = Journal(checkpoints), Memory()
        self._listener = listener
        self._time_limit = time_limit
        self._latest: Iteration | None = None

    @property
    def seconds(self) -> float:
        return self.journal.seconds

    def run(self, steps: Iterator[Step], plan: RunPlan) -> Run:
        run = self.try_run(steps, plan)
        assert run, "a solver yields at least one step"
        return run

    def try_run(self, steps: Iterator[Step], plan: RunPlan) -> Run | None:
        """Take steps until something says stop. None if there are none."""
        run, changed = self.journal.once(lambda: (self._run(steps, plan), plan.snapshot()))
        plan.restore(changed)
        self.memory.keep()
        self._latest = run.history[-1] if run else self._latest
        return run

    def _run(self, steps: Iterator[Step], plan: RunPlan) -> Run | None:
        history, best = (list(plan.after.history), plan.after.step) if plan.after else ([], None)
        if left_off := self.journal.left_off():
            history, best, self.memory.values, changed = left_off
            plan.restore(changed)

        def state() -> Any:
            return (history, best, self.memory.values, plan.snapshot()) if self.memory.values else None

        for step in islice(steps, plan.max_iterations - len(history)):
            if best and not (step.residual < _DIVERGED_RESIDUAL and math.isfinite(step.objective)):
                return Run(best, history, StopReason.DIVERGED)
            figures = _finite(step.residual), _finite(step.objective), step.rank
            history.append(Iteration(len(history) + 1, *figures, self.seconds))
            self._latest = history[-1]
            if self._listener:
                self._listener(plan.phase, history[-1])
            best = step if best is None or step.expected_error <= best.expected_error else best
            if reason := (plan.rule and plan.rule(step)) or self._reason_to_stop(step, plan):
                return Run(step if reason.converged else best, history, reason)
            self.journal.offer(state)
        is_used_up = len(history) == plan.max_iterations
        return Run(best, history, StopReason.MAX_ITERATIONS if is_used_up else StopReason.STALLED) if best else None

    def pause(self) -> None:
        """Lets the listener cancel, between long steps that are not iterations."""
        if self._listener and self._latest:
            self._listener("correct", self._latest)

    def _reason_to_stop(self, step: Step, plan: RunPlan) -> StopReason | None:
        if step.gap <= plan.tolerance:
            return StopReason.RANK_LIMIT if step.capped else StopReason.TOLERANCE
        # Searching and validating must leave the final fit half of the time.
        allowed = self._time_limit if plan.phase == "fit" else self._time_limit / 2
        return StopReason.TIME_LIMIT if self.seconds > allowed else None


def _finite(figure: float) -> float:
    """JSON has no infinity, and a first step is kept whatever it holds."""
    return float(figure) if math.isfinite(figure) else sys.float_info.max
