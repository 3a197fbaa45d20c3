"""The reasons not to trust a result, in plain words."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from rankfill.data.entries import Entries
from rankfill.data.labels import Labels
from rankfill.evaluation.scores import Scores
from rankfill.kernels.arrays import Flags
from rankfill.linalg.lowrank import freedom
from rankfill.loop.driver import Run, StopReason
from rankfill.model.calibration import Calibration
from rankfill.model.report import ResultWarning, WarningCode
from rankfill.predictors.blocks import Blocks
from rankfill.preprocessing.orientation import Orientation
from rankfill.solvers.base import Solution, Solver
from rankfill.solvers.exact.evidence import values_repeat
from rankfill.solvers.exact.search import TOLERANCE
from rankfill.solvers.exact.undetermined import undetermined_rows

# A fit this close to its entries is held in place by their count, not by a penalty.
_CLOSE_FIT, _EXACT_FIT = 0.05, 1e-3
# Where a fit takes this share of the entries, thin rows and columns magnify any residual in the gaps.
_NEAR_LIMIT = 0.75
_NO_BETTER = 0.97
_TOO_FEW_TO_TELL = 100
# Structure that the entries cannot resolve looks like noise. Its sign is a model that is stretched and yet poor.
_STRETCHED, _STRETCHED_WITH_REPEATS, _UNEXPLAINED = 0.18, 0.35, 0.7
_MOST_NAMED = 10
_WHY_NOT_CONVERGED = {
    StopReason.MAX_ITERATIONS: "it used all of `max_iterations`",
    StopReason.TIME_LIMIT: "it reached the limit on run time",
    StopReason.RANK_LIMIT: "the solution has a higher rank than the limit allows",
    StopReason.DIVERGED: "the iteration diverged",
    StopReason.STALLED: "it made no more progress",
}


@dataclass(frozen=True, eq=False)
class Determinacy:
    """Whether the entries pin the fit down: as a whole, and for each of the caller's rows and columns."""

    reason: str | None
    undetermined_rows: Flags
    undetermined_cols: Flags

    @classmethod
    def of(
        cls, orientation: Orientation, solution: Solution, scores: Scores | None, has_open_gaps: bool
    ) -> "Determinacy":
        observed, step = orientation.observed, solution.run.step
        reason = _why_underdetermined(orientation, solution, scores) if has_open_gaps and observed.density < 1 else None
        if reason or solution.noise_model or step.residual > _EXACT_FIT:
            rows = np.zeros(observed.shape[0], dtype=bool)
            cols = np.zeros(observed.shape[1], dtype=bool)
        else:
            rows = undetermined_rows(observed, step.estimate)
            cols = undetermined_rows(observed.T, step.estimate.T)
        return cls(reason, *orientation.restore_flags(rows, cols))

    def warnings(self, labels: Labels) -> Iterator[ResultWarning]:
        if self.reason:
            yield ResultWarning(code=WarningCode.UNDERDETERMINED, message=self.reason)
        elif self.undetermined_rows.any() or self.undetermined_cols.any():
            sides = ("row", self.undetermined_rows), ("column", self.undetermined_cols)
            named = " and ".join(name_flagged(noun, flags, labels) for noun, flags in sides if flags.any())
            message = f"The entries of {named} are too few to determine the gaps there at this rank."
            yield ResultWarning(code=WarningCode.UNDERDETERMINED, message=message)


def about_pattern(observed: Entries, blocks: Blocks | None, labels: Labels) -> Iterator[ResultWarning]:
    for code, noun, filled in (
        (WarningCode.EMPTY_ROWS, "row", observed.counts > 0),
        (WarningCode.EMPTY_COLUMNS, "column", observed.col_counts > 0),
    ):
        if not filled.all():
            message = f"Nothing is observed in {name_flagged(noun, ~filled, labels)}: other {noun}s decide the fill."
            yield ResultWarning(code=code, message=message)
    if blocks:
        message = (
            f"The entries form {blocks.count} blocks that share no row or column. Between them, column means fill."
        )
        yield ResultWarning(code=WarningCode.DISCONNECTED, message=message)


def about_run(run: Run) -> Iterator[ResultWarning]:
    if not run.stop_reason.converged:
        message = f"The solver stopped after iteration {len(run.history)}: {_WHY_NOT_CONVERGED[run.stop_reason]}."
        yield ResultWarning(code=WarningCode.NOT_CONVERGED, message=message)


def about_validation(scores: Scores, labels: Labels) -> Iterator[ResultWarning]:
    validation, worse_columns = scores.summary(), scores.worse_columns()
    if validation.rmse > _NO_BETTER * validation.baseline_rmse > 0:
        message = f"The held-out error is {validation.rmse:.3g}; column means reach {validation.baseline_rmse:.3g}."
        yield ResultWarning(code=WarningCode.NO_BETTER_THAN_MEANS, message=message)
    if worse_columns.any():
        message = f"The mean alone predicts held-out entries better in {name_flagged('column', worse_columns, labels)}."
        yield ResultWarning(code=WarningCode.COLUMNS_WORSE_THAN_MEANS, message=message)


def about_rank(asked: Solver, used: Solver) -> Iterator[ResultWarning]:
    if asked.stated_rank not in (None, used.stated_rank):
        message = (
            f"The rank was capped from {asked.stated_rank} to {used.stated_rank}, the most that these entries can have."
        )
        yield ResultWarning(code=WarningCode.RANK_CAPPED, message=message)


def about_calibration(calibration: Calibration | None, is_measured: bool) -> Iterator[ResultWarning]:
    if calibration and not (is_measured and (calibration.coverage or 0) <= 1 - 1 / (len(calibration.scores) + 1)):
        message = (
            "Too few entries could be held out to calibrate the interval or the draws. Take them as a rough guide."
        )
        yield ResultWarning(code=WarningCode.UNCALIBRATED, message=message)


def name_flagged(noun: str, flags: Flags, labels: Labels) -> str:
    named = np.flatnonzero(flags)
    names = labels.rows if noun == "row" else labels.cols
    shown = names.at(named[:_MOST_NAMED]) if names else map(str, named[:_MOST_NAMED])
    more = f" and {len(named) - _MOST_NAMED:,} more" if len(named) > _MOST_NAMED else ""
    return f"{noun}{'s' if len(named) > 1 else ''} {', '.join(shown)}{more}"


def _why_underdetermined(orientation: Orientation, solution: Solution, scores: Scores | None) -> str | None:
    observed, step = orientation.observed, solution.run.step
    rank, count = step.estimate.rank, len(observed)
    is_untested = scores is None and count < _TOO_FEW_TO_TELL and step.residual > _EXACT_FIT
    if is_untested and (solution.noise_model or solution.final.predictor):
        return f"No low-rank model matches these {count} entries, and they are too few to test a looser fit."
    if solution.noise_model is None:
        needed = freedom(observed, rank)
        if needed >= count and step.residual < _CLOSE_FIT:
            return (
                f"A matrix of rank {rank} can match any {count:,} entries in these places, so the fit proves nothing."
            )
        is_almost_exact = solution.run.stop_reason is StopReason.NOISE_FLOOR and TOLERANCE < step.residual <= _EXACT_FIT
        if is_almost_exact and needed > _NEAR_LIMIT * count:
            return (
                f"Rank {rank} misses the entries by {step.residual:.0e} of their size, and few of them are to spare. "
                "The gaps may be off by thousands of times that."
            )
        if solution.exact_rank is not None and rank > solution.exact_rank and solution.run.stop_reason.converged:
            return f"This answer has rank {rank}, but `auto` finds a match of rank {solution.exact_rank}."
        return None
    share = solution.noise_model.freedom / count
    unexplained = scores.unexplained if scores else step.residual / (1 - min(share, 0.9))
    stretched = share > (_STRETCHED_WITH_REPEATS if values_repeat(observed) else _STRETCHED)
    if stretched and unexplained > _UNEXPLAINED and 2 * rank < min(observed.shape):
        return (
            f"The model spends {share:.0%} of the entries on its own parameters and still explains little. "
            f"The true rank may be well above {rank}, and more than these entries can determine."
        )
    return None
