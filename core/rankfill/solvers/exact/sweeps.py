"""Alternating least squares that finds its own rank: the cheap way, for well-sampled problems."""

import math
from collections.abc import Iterator

from rankfill.data.entries import Entries
from rankfill.linalg.alternating import sweep
from rankfill.linalg.lowrank import LowRank
from rankfill.linalg.spectrum import standing_out
from rankfill.loop.driver import Step
from rankfill.loop.journal import Memory
from rankfill.solvers.exact.evidence import exact_step, is_well_sampled

# A sweep that leaves more than this share of the residual has stalled.
_STALLED = 0.85
# So has the search, when two rounds of new components leave more than this.
_FRUITLESS = 0.6


def sweep_steps(
    observed: Entries, seed: int, max_rank: int, memory: Memory, start: Step | None = None
) -> Iterator[Step]:
    """Sweep until that stalls, add the components that stand out in the residual, and repeat while it pays."""
    x, residual = (start.estimate, start.residual) if start else (LowRank.zero(observed.shape), 1.0)
    x, residual, previous, has_stalled, plateaus = memory.recall(
        x, residual, math.inf, False, [math.inf, math.inf, residual]
    )
    while True:
        while x.rank and not has_stalled:
            x, residual = _sweep(observed, x, residual)
            has_stalled = residual > _STALLED * previous
            previous, plateaus = residual, [*plateaus, residual] if has_stalled else plateaus
            memory.keep(x, residual, previous, has_stalled, plateaus)
            yield exact_step(observed, x, residual, gap=residual)
        if plateaus[-1] > _FRUITLESS * plateaus[-3] or (residual < 1 and not x.rank):
            return
        fresh = standing_out(x.residuals(observed), seed, max_rank - x.rank)
        if not fresh.rank or not is_well_sampled(observed, x.rank + fresh.rank):
            return
        x, previous, has_stalled = x.plus(fresh), math.inf, False


def _sweep(observed: Entries, x: LowRank, residual: float) -> tuple[LowRank, float]:
    """The ridge is a tenth of what the residual, taken for noise, would call for, and so fades as the fit closes."""
    x, _, squared_error = sweep(observed, x, lambda side: 0.1 * len(side.u) * (residual / side.s) ** 2, n_steps=2)
    residual = math.sqrt(squared_error / len(observed))
    return x.above(0.1 * residual * math.sqrt(max(observed.shape))), residual
