"""Decides whether the entries are exactly low-rank, and spends little on data that is not."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from rankfill.data.entries import Entries
from rankfill.data.holdout import Holdout
from rankfill.data.samples import some_rows, telling_rows
from rankfill.linalg.spectrum import hides_low_rank
from rankfill.loop.driver import Run, RunPlan, Step, StopReason
from rankfill.preprocessing import robust
from rankfill.preprocessing.standardization import Standardization, about_column_means
from rankfill.solvers.base import Task
from rankfill.solvers.exact.evidence import values_repeat
from rankfill.solvers.exact.messages import message_steps
from rankfill.solvers.exact.newton import newton_steps
from rankfill.solvers.exact.sweeps import sweep_steps
from rankfill.solvers.exact.undetermined import undetermined_rows, with_typical_rows

TOLERANCE = 1e-7
# A residual under this share of the data's variation is rounding, as in a file with four decimals.
_ROUNDING = 1e-3
_PRECISION = 1e-14
# Multiply-adds that second-order steps may spend without progress.
_PATIENCE = 1.5e9
# Where values repeat, only small matrices get the second-order search.
_MOST_ENTRIES_WITH_REPEATS = 6000
_SAMPLED_A_RANK, _MOST_SAMPLED_CELLS = 100, 2_000_000


@dataclass(frozen=True, eq=False)
class Exact:
    """An exact fit, and the same without the held-out entries where that was made."""

    standardization: Standardization
    run: Run
    without_holdout: Step | None


@dataclass(frozen=True, eq=False)
class Search:
    task: Task
    seed: int
    max_iterations: int = 1000
    tolerance: float = TOLERANCE

    def find(self, validate: bool) -> Exact | None:
        """The exact fit, if there is one. Holding entries out can put it out of reach, so that never rules it out."""
        task = self.task
        standardization = Standardization.plain(task.observed, task.scale_columns)
        if self._sample_is_noisy(standardization.forward(task.observed)):
            return None
        observed = standardization.forward(task.observed).kept()
        training = standardization.forward(task.holdout.training).kept() if validate and task.holdout else observed
        # Residuals are shares of the values' size, which a large offset makes far more than their variation.
        tolerance = self.tolerance * min(10 * about_column_means(observed).rms(), 1)
        return replace(self, tolerance=max(tolerance, min(self.tolerance, _PRECISION)))._find(
            standardization, observed, training
        )

    def _sample_is_noisy(self, observed: Entries) -> bool:
        if (sample := telling_rows(observed)) is None:
            return False
        steps = sweep_steps(sample, self.seed, self.task.max_rank, self.task.driver.memory)
        run = self._run(steps, self.max_iterations)
        if run and self._is_exact(sample, run):
            return False
        return not hides_low_rank(run.step.estimate.residuals(sample) if run else sample, run.step.rank if run else 0)

    def _find(self, standardization: Standardization, observed: Entries, training: Entries) -> Exact | None:
        task = self.task
        swept = self._run(sweep_steps(training, self.seed, task.max_rank, task.driver.memory), self.max_iterations - 1)
        run = None if swept and swept.stop_reason.converged else self._second_order(observed, swept)
        if swept and self._is_a_false_match(swept, observed, training):
            lower = self._second_order(observed, None)
            if lower and self._is_exact(observed, lower) and lower.step.estimate.rank < swept.step.estimate.rank:
                run, swept = lower, None
        without_holdout = None
        if (
            swept
            and self._is_exact(training, swept)
            and not (run and run.step.expected_error < swept.step.expected_error / 2)
        ):
            run = swept
            if training is not observed:
                without_holdout = _settled(training, swept.step)
                run = self._run(
                    sweep_steps(observed, self.seed, task.max_rank, task.driver.memory, swept.step),
                    self.max_iterations,
                    swept,
                )
        if not (run and self._is_exact(observed, run) and _fills_are_pinned(observed, run.step, task.holdout)):
            return None
        reason = run.stop_reason
        if reason is StopReason.STALLED and _is_evenly_spread(run.step.estimate.residuals(observed)):
            reason = StopReason.NOISE_FLOOR
        return Exact(standardization, Run(_settled(observed, run.step), run.history, reason), without_holdout)

    def _is_a_false_match(self, swept: Run, observed: Entries, training: Entries) -> bool:
        """Blocks that share few columns can each be matched by factors of their own, which miss what is held out."""
        is_tested = swept.stop_reason.converged and training is not observed
        return is_tested and swept.step.estimate.residuals(observed).rms() > 10 * _ROUNDING

    def _second_order(self, observed: Entries, swept: Run | None) -> Run | None:
        repeats = values_repeat(self.task.observed)
        # Past the count of the thinner rows or columns, too few of them would be determined.
        usual_count = min(np.quantile(counts, 0.25) for counts in (observed.counts, observed.col_counts))
        max_rank = min(self.task.max_rank, min(observed.shape) - 1, int(usual_count))
        if max_rank < 1 or (repeats and len(observed) > _MOST_ENTRIES_WITH_REPEATS):
            return None
        residuals = swept.step.estimate.residuals(observed) if swept else observed
        if not hides_low_rank(residuals, swept.step.rank if swept else 0):
            return None

        def search(entries: Entries) -> Run | None:
            patience = _PATIENCE / 5 if repeats else _PATIENCE + 500 * len(entries)
            return self._run(self._near_the_limit(entries, max_rank, patience), self.max_iterations)

        if (sample := _enough_rows(observed, max_rank)) and not (
            (run := search(sample)) and self._is_exact(sample, run)
        ):
            return None
        return search(observed)

    def _near_the_limit(self, observed: Entries, max_rank: int, patience: float) -> Iterator[Step]:
        stuck = yield from newton_steps(observed, self.seed, max_rank, patience)
        yield from message_steps(observed, stuck, self.seed, max_rank)

    def _run(self, steps: Iterator[Step], max_iterations: int, after: Run | None = None) -> Run | None:
        if after:  # Its best step is no answer for these entries.
            after = replace(after, step=replace(after.step, expected_error=np.inf))
        return self.task.driver.try_run(steps, RunPlan("search", max_iterations, self.tolerance, after=after))

    def _is_exact(self, observed: Entries, run: Run) -> bool:
        variation = about_column_means(observed).rms()
        if run.stop_reason.converged and run.step.residual <= max(_ROUNDING * variation, _PRECISION):
            return True
        spare = len(observed) * run.step.residual / run.step.expected_error if run.step.expected_error else np.inf
        # A handful of spare entries can be met that closely by chance.
        return spare >= 10 and run.step.expected_error < _ROUNDING * variation


def _enough_rows(observed: Entries, rank: int) -> Entries | None:
    """Of a very tall matrix, a few rows that would determine its columns, and so tell cheaply whether it is exact."""
    (m, n), step = observed.shape, int(observed.col_counts.min()) // (_SAMPLED_A_RANK * rank)
    if step < 4 or m // step * n > _MOST_SAMPLED_CELLS:
        return None
    return some_rows(observed, m // step)


def _is_evenly_spread(residuals: Entries) -> bool:
    """Whether the residuals look like rounding. A search that is stuck leaves them in a few rows or columns."""
    return robust.deviation(residuals.probe(robust.PROBED)) > 0.1 * residuals.rms()


def _fills_are_pinned(observed: Entries, step: Step, holdout: Holdout | None) -> bool:
    """A table with one redundant column is exactly low-rank too, but that says little about most of its gaps."""
    if 2 * step.estimate.rank <= min(observed.shape):
        return True
    gaps = observed.shape[0] * observed.shape[1] - len(observed)
    if not gaps:  # There may be empty rows all the same. Some are then held out.
        return holdout is None or len(holdout.for_tuning) == len(holdout.hidden)
    sides = (observed, step.estimate), (observed.T, step.estimate.T)
    return all((side.shape[1] - side.counts)[undetermined_rows(side, x)].sum() <= 0.1 * gaps for side, x in sides)


def _settled(observed: Entries, step: Step) -> Step:
    x = step.estimate.above(10 * step.residual * np.sqrt(max(observed.shape)))
    for side in observed, observed.T:
        x = with_typical_rows(side, x, undetermined_rows(side, x), step.residual).T
    return replace(step, estimate=x)
