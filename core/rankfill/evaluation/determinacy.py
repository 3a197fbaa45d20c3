"""Whether the entries pin a fit down: as a whole, in each row and column, and between blocks."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from rankfill.data.entries import Entries
from rankfill.data.labels import Labels
from rankfill.evaluation.diagnostics import name_flagged
from rankfill.evaluation.joins import weak_cuts
from rankfill.evaluation.scores import Scores
from rankfill.kernels.arrays import Flags, rms
from rankfill.linalg.lowrank import LowRank, freedom
from rankfill.linalg.products import Minus
from rankfill.linalg.spectrum import hides_low_rank
from rankfill.loop.driver import StopReason
from rankfill.model.report import ResultWarning, WarningCode
from rankfill.predictors.blocks import Cuts
from rankfill.preprocessing import robust
from rankfill.preprocessing.orientation import Orientation
from rankfill.solvers.base import Solution
from rankfill.solvers.exact.evidence import SPARSE, is_well_sampled, values_repeat
from rankfill.solvers.exact.search import TOLERANCE
from rankfill.solvers.exact.undetermined import undetermined_rows

# A fit this close to its entries is held in place by their count, not by a penalty.
_CLOSE_FIT, _EXACT_FIT = 0.05, 1e-3
# Where a fit takes this share of the entries, thin rows and columns magnify any residual in the gaps.
_NEAR_LIMIT = 0.75
_TOO_FEW_TO_TELL = 100
# Structure that the entries cannot resolve looks like noise. Its sign is a model that is stretched and yet poor.
_STRETCHED, _STRETCHED_WITH_REPEATS, _UNEXPLAINED = 0.18, 0.35, 0.7
# Where more than this share of the variation is noise, every fill is rough, and the prior carries the thin rows.
_MOSTLY_SIGNAL = 0.6


@dataclass(frozen=True, eq=False)
class Determinacy:
    """In the caller's orientation."""

    reason: str | None
    """Why the fit as a whole is not determined."""
    rows: Flags
    cols: Flags
    """Those that are not."""
    names_rows: bool = True
    cuts: Cuts | None = None

    @classmethod
    def of(
        cls,
        orientation: Orientation,
        solution: Solution,
        scores: Scores | None,
        has_open_gaps: bool,
        axes: list[int],
        is_connected: bool,
        rests_on_rank: bool,
    ) -> Determinacy:
        observed, step = orientation.observed, solution.run.step
        flags, cuts = [np.zeros(size, dtype=bool) for size in observed.shape], None
        if not has_open_gaps or observed.density == 1:
            return cls(None, *orientation.restore_flags(*flags))
        reason = _why_underdetermined(orientation, solution, scores) if rests_on_rank or not scores else None
        is_exact = not solution.noise_model and step.residual <= _EXACT_FIT
        unexplained = _unexplained(scores) if scores else step.residual
        if rank := 0 if reason else step.estimate.rank if is_exact else _rank_above(step.estimate, unexplained):
            for axis, (side, x) in enumerate(((observed, step.estimate), (observed.T, step.estimate.T))):
                is_ordered = axis ^ orientation.transposed in axes
                flags[axis] = (
                    undetermined_rows(side, x)
                    if is_exact
                    else (side.counts <= min(rank, np.median(side.counts) / 3)) & (not is_ordered)
                )
        if solution.noise_model and not reason:  # Entries held out across a weak join would hide the rank.
            rank = _rank_above(step.estimate, min(unexplained, step.resolved["noise"]))
        if rank > 1 and is_connected and (sides := weak_cuts(observed, rank, solution.solver.seed)):
            cuts = Cuts(*orientation.restore_flags(*sides))
        # In a noisy table some records are always thin. Their intervals say so, and the rest is not in doubt.
        return cls(reason, *orientation.restore_flags(*flags), is_exact or orientation.transposed, cuts)

    def warnings(self, labels: Labels) -> Iterator[ResultWarning]:
        sides = ("row", self.rows & self.names_rows), ("column", self.cols)
        reasons = [self.reason] if self.reason else []
        if named := " and ".join(name_flagged(noun, flags, labels) for noun, flags in sides if flags.any()):
            reasons.append(f"The entries of {named} are too few to determine the gaps there at this rank.")
        if self.cuts:
            one, other = (name_flagged("column", self.cuts.of_col[:, 0] == side, labels) for side in (-1, 1))
            reasons.append(
                f"Too little joins the block of {one} to that of {other} to determine the gaps between them."
            )
        if reasons:
            yield ResultWarning(code=WarningCode.UNDERDETERMINED, message=" ".join(reasons))


def _unexplained(scores: Scores) -> float:
    """Going by the median too, since the thin rows' own errors would hide them."""
    return min(rms(scores.errors), 1.5 * robust.deviation(scores.errors)) / (rms(scores.baseline_errors) or 1.0)


def _rank_above(fit: LowRank, unexplained: float) -> int:
    """How many components a row must pin down: those that, with all weaker ones, outweigh the error."""
    outweigh = np.cumsum(fit.s[::-1] ** 2) > 0.5 * unexplained**2 * np.sum(fit.s**2)
    return int(outweigh.sum()) if unexplained < _MOSTLY_SIGNAL else 0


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
    if _takes_structure_for_noise(observed, solution):
        return f"What rank {rank} leaves is not noise: there are more components than these entries can determine."
    return None


def _takes_structure_for_noise(observed: Entries, solution: Solution) -> bool:
    """Of computed values on a sparse pattern, where the search for an exact fit can fail though there is one."""
    rank = solution.run.step.estimate.rank
    if observed.density > SPARSE or is_well_sampled(observed, 2 * rank + 2) or values_repeat(observed):
        return False
    factors, (rows, cols) = solution.final.factors, map(np.arange, observed.shape)
    residuals = observed.changed(Minus(factors.row_factors(rows), factors.col_factors(cols)))
    return hides_low_rank(residuals, rank, beyond_doubt=True)
