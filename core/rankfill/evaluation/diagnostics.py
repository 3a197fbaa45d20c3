"""The reasons not to trust a result, in plain words."""

import math
from collections.abc import Iterator

import numpy as np

from rankfill.data.entries import Observed
from rankfill.data.labels import Labels
from rankfill.evaluation.scores import Scores
from rankfill.kernels.arrays import Flags
from rankfill.loop.driver import Run, StopReason
from rankfill.model.calibration import Calibration
from rankfill.model.report import ResultWarning, WarningCode
from rankfill.predictors.blocks import Blocks
from rankfill.solvers.base import Solution, Solver

_NO_BETTER = 0.97
_MOST_NAMED = 10
_EMPTY_COLUMNS = "any value there is a guess from other columns, and a file's column is left empty"
_WHY_NOT_CONVERGED = {
    StopReason.MAX_ITERATIONS: "it used all of `max_iterations`",
    StopReason.TIME_LIMIT: "it reached the limit on run time",
    StopReason.RANK_LIMIT: "the solution has a higher rank than the limit allows",
    StopReason.DIVERGED: "the iteration diverged",
    StopReason.STALLED: "it made no more progress",
}


def about_pattern(informed: tuple[Flags, Flags], blocks: Blocks | None, labels: Labels) -> Iterator[ResultWarning]:
    """`informed` are the rows and the columns that have an entry, or something else to go by."""
    for code, noun, filled in (
        (WarningCode.EMPTY_ROWS, "row", informed[0]),
        (WarningCode.EMPTY_COLUMNS, "column", informed[1]),
    ):
        if not filled.all():
            outcome = "other rows decide the fill" if noun == "row" else _EMPTY_COLUMNS
            message = f"Nothing is observed in {name_flagged(noun, ~filled, labels)}: {outcome}."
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


def about_validation(scores: Scores, has_gaps: Flags, labels: Labels) -> Iterator[ResultWarning]:
    validation, worse_columns = scores.summary(), scores.worse_columns() & has_gaps
    if validation.rmse > _NO_BETTER * validation.baseline_rmse > 0:
        message = f"The held-out error is {validation.rmse:.3g}; column means reach {validation.baseline_rmse:.3g}."
        yield ResultWarning(code=WarningCode.NO_BETTER_THAN_MEANS, message=message)
    if why := scores.why_lower_bound:
        message = f"The error may be well above the {validation.rmse:.3g} reported: {why}."
        yield ResultWarning(code=WarningCode.ERROR_IS_LOWER_BOUND, message=message)
    if worse_columns.any():
        message = f"The mean alone predicts held-out entries better in {name_flagged('column', worse_columns, labels)}."
        yield ResultWarning(code=WarningCode.COLUMNS_WORSE_THAN_MEANS, message=message)


def about_suspects(suspects: Observed | None, labels: Labels) -> Iterator[ResultWarning]:
    if suspects:
        row, col = (
            name_flagged(noun, np.arange(size) == at[0], labels)
            for noun, size, at in zip(("row", "column"), suspects.shape, (suspects.rows, suspects.cols), strict=True)
        )
        more = f", and {len(suspects) - 1:,} more" if len(suspects) > 1 else ""
        message = (
            f"Left out of the fit as a gross error, and returned as sent: {suspects.values[0]:.6g} "
            f"at {row}, {col}{more}. Set `outliers` to `keep` to use all entries."
        )
        yield ResultWarning(code=WarningCode.SUSPECT_ENTRIES, message=message)


def about_correlation(least_eigenvalue: float | None) -> Iterator[ResultWarning]:
    if least_eigenvalue is not None and not least_eigenvalue > -1e-6:
        message = f"No valid correlation matrix was found: the least eigenvalue is {least_eigenvalue:.2g}."
        message = (
            "This is too large to be made a valid correlation matrix." if math.isnan(least_eigenvalue) else message
        )
        yield ResultWarning(code=WarningCode.INVALID_CORRELATION, message=message)


def about_rank(asked: Solver, solution: Solution) -> Iterator[ResultWarning]:
    used, run = solution.solver, solution.run
    if used.stated_rank and asked.stated_rank and (rank := solution.final.factors.low_rank.rank) < used.stated_rank:
        cause = (
            "the penalty or the entries leave no more"
            if run.stop_reason.converged
            else "the solver stopped before it added more"
        )
        message = f"The answer has rank {rank}, not the {asked.stated_rank} asked for: {cause}."
        yield ResultWarning(code=WarningCode.RANK_REDUCED, message=message)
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
    shown = labels.spoken(noun == "row", named[:_MOST_NAMED])
    more = f" and {len(named) - _MOST_NAMED:,} more" if len(named) > _MOST_NAMED else ""
    return f"{noun}{'s' if len(named) > 1 else ''} {', '.join(shown)}{more}"
