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
from rankfill.model.report import ResultWarning, WarningCode
from rankfill.predictors.blocks import Blocks
from rankfill.preprocessing.orientation import Layout
from rankfill.solvers.base import Fit
from rankfill.solvers.exact.evidence import values_repeat
from rankfill.solvers.exact.search import TOLERANCE
from rankfill.solvers.exact.undetermined import loose_rows

# A fit this close to its entries is held in place by their count, not by a penalty.
_CLOSE_FIT, _EXACT_FIT = 0.05, 1e-3
# Where a fit takes this share of the entries, thin lines magnify any misfit in the gaps.
_NEAR_LIMIT = 0.75
_NO_BETTER = 0.97
_TOO_FEW_TO_TELL = 100
# Structure that the entries cannot resolve looks like noise. Its sign is a model that is stretched and yet poor.
_STRETCHED, _STRETCHED_WITH_REPEATS, _UNEXPLAINED = 0.18, 0.35, 0.7
_NAMED_LINES = 10
_WHY_NOT_CONVERGED = {
    StopReason.MAX_ITERATIONS: "it used all of `max_iterations`",
    StopReason.TIME_LIMIT: "it reached the limit on run time",
    StopReason.RANK_LIMIT: "the solution has a higher rank than the limit allows",
    StopReason.DIVERGED: "the iteration diverged",
    StopReason.STALLED: "it made no more progress",
}


@dataclass(frozen=True, eq=False)
class Determinacy:
    """Whether the entries pin the fit down: as a whole, and line by line in the caller's layout."""

    reason: str | None
    loose_rows: Flags
    loose_cols: Flags

    @classmethod
    def of(cls, layout: Layout, fit: Fit, scores: Scores | None, has_open_gaps: bool) -> "Determinacy":
        observed, step = layout.observed, fit.run.step
        reason = _why_underdetermined(layout, fit, scores) if has_open_gaps and observed.density < 1 else None
        if reason or fit.learned or step.residual > _EXACT_FIT:
            rows = np.zeros(observed.shape[0], dtype=bool)
            cols = np.zeros(observed.shape[1], dtype=bool)
        else:
            rows = loose_rows(observed, step.estimate)
            cols = loose_rows(observed.T, step.estimate.T)
        return cls(reason, *layout.restore_flags(rows, cols))

    def warnings(self, labels: Labels) -> Iterator[ResultWarning]:
        if self.reason:
            yield ResultWarning(code=WarningCode.UNDERDETERMINED, message=self.reason)
        elif self.loose_rows.any() or self.loose_cols.any():
            sides = ("row", self.loose_rows), ("column", self.loose_cols)
            lines = " and ".join(name_lines(noun, flags, labels) for noun, flags in sides if flags.any())
            message = f"The entries of {lines} are too few to determine the gaps there at this rank."
            yield ResultWarning(code=WarningCode.UNDERDETERMINED, message=message)


def about_pattern(observed: Entries, blocks: Blocks | None, labels: Labels) -> Iterator[ResultWarning]:
    for code, noun, filled in (
        (WarningCode.EMPTY_ROWS, "row", observed.counts > 0),
        (WarningCode.EMPTY_COLUMNS, "column", observed.col_counts > 0),
    ):
        if not filled.all():
            message = f"Nothing is observed in {name_lines(noun, ~filled, labels)}: other {noun}s decide the fill."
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
        message = f"The mean alone predicts held-out entries better in {name_lines('column', worse_columns, labels)}."
        yield ResultWarning(code=WarningCode.COLUMNS_WORSE_THAN_MEANS, message=message)


def name_lines(noun: str, flags: Flags, labels: Labels) -> str:
    lines = np.flatnonzero(flags)
    names = labels.rows if noun == "row" else labels.cols
    shown = names.at(lines[:_NAMED_LINES]) if names else map(str, lines[:_NAMED_LINES])
    more = f" and {len(lines) - _NAMED_LINES:,} more" if len(lines) > _NAMED_LINES else ""
    return f"{noun}{'s' if len(lines) > 1 else ''} {', '.join(shown)}{more}"


def _why_underdetermined(layout: Layout, fit: Fit, scores: Scores | None) -> str | None:
    observed, step = layout.observed, fit.run.step
    rank, count = step.estimate.rank, len(observed)
    is_untested = scores is None and count < _TOO_FEW_TO_TELL and step.residual > _EXACT_FIT
    if is_untested and (fit.learned or fit.factors):
        return f"No low-rank model matches these {count} entries, and they are too few to test a looser fit."
    if fit.learned is None:
        needed = freedom(observed, rank)
        if needed >= count and step.residual < _CLOSE_FIT:
            return (
                f"A matrix of rank {rank} can match any {count:,} entries in these places, so the fit proves nothing."
            )
        is_almost_exact = fit.run.stop_reason is StopReason.NOISE_FLOOR and TOLERANCE < step.residual <= _EXACT_FIT
        if is_almost_exact and needed > _NEAR_LIMIT * count:
            return (
                f"Rank {rank} misses the entries by {step.residual:.0e} of their size, and few of them are to spare. "
                "The gaps may be off by thousands of times that."
            )
        if fit.exact_rank is not None and rank > fit.exact_rank and fit.run.stop_reason.converged:
            return f"This answer has rank {rank}, but `auto` finds a match of rank {fit.exact_rank}."
        return None
    share = fit.learned.freedom / count
    unexplained = scores.unexplained if scores else step.residual / (1 - min(share, 0.9))
    stretched = share > (_STRETCHED_WITH_REPEATS if values_repeat(observed) else _STRETCHED)
    if stretched and unexplained > _UNEXPLAINED and 2 * rank < min(observed.shape):
        return (
            f"The model spends {share:.0%} of the entries on its own parameters and still explains little. "
            f"The true rank may be well above {rank}, and more than these entries can determine."
        )
    return None
