"""How much a close fit proves."""

import math

import numpy as np

from rankfill.data.entries import Entries
from rankfill.linalg.lowrank import LowRank, freedom
from rankfill.loop.driver import Step

# Near the limit, steps go this much further than asked: the gaps can be far off the residual.
AMPLIFICATION = 1e5
# Under this density a pattern has few short loops.
SPARSE = 0.1


def exact_step(observed: Entries, estimate: LowRank, residual: float, gap: float) -> Step:
    """A step with the error to expect in the gaps, by generalised cross-validation (Golub, Heath and Wahba, 1979).

    A fit with no entries to spare proves nothing, so it can never count as converged.
    """
    spare = 1 - freedom(observed, estimate.rank) / len(observed)
    objective = residual**2 * len(observed) / 2
    if spare <= 0:
        return Step(estimate, residual, objective, gap=math.inf, expected_error=math.inf)
    return Step(estimate, residual, objective, gap, expected_error=residual / spare)


def is_well_sampled(observed: Entries, rank: int) -> bool:
    """Whether sweeps converge quickly at this rank, and a tenth of the entries would not be missed."""
    return len(observed) >= 2.5 * freedom(observed, rank)


def values_repeat(observed: Entries) -> bool:
    """Measured values repeat, and are seldom exactly low-rank. Computed ones do not, and may well be."""
    probe = observed.probe(5000)
    return len(np.unique(probe)) < 0.9 * len(probe)
