"""Carries errors over from the held-out entries to the gaps, which may be harder or easier.

Each entry is weighted by the odds that a cell like it is a gap (Shimodaira, 2000). A regression of the errors on the
same covariates corrects for what the weights leave, which makes the estimate doubly robust.
"""

import math
from dataclasses import dataclass

import numpy as np

from rankfill.kernels.arrays import Floats, rms
from rankfill.linalg.glm import gamma_regression, logistic_regression

_ODDS_RIDGE, ERROR_RIDGE = 1.0, 3.0
# No entry counts for more than this many times the root of their number (Ionides, 2008).
_HEAVIEST = 0.5
# A gap is beyond the held-out entries where a covariate, each on a log scale, is this far outside their range.
_BEYOND = 0.5


@dataclass(frozen=True, eq=False)
class Shift:
    weights: Floats
    """For each held-out entry, with a mean of 1."""
    factor: float = 1.0
    """On their weighted error."""
    share_beyond: float = 0.0
    """Of the gaps, those that are like no held-out entry."""

    @classmethod
    def between(cls, held_out: Floats, gaps: Floats, column_odds: tuple[Floats, Floats], errors: Floats) -> Shift:
        """`column_odds` are the log odds of a gap in the column of each, held-out entries first."""
        count = len(errors)
        if not len(gaps):
            return cls(np.ones(count))
        features = np.column_stack([np.vstack([held_out, gaps]), np.concatenate(column_odds)])
        log_odds = features @ logistic_regression(features, np.arange(len(features)) >= count, _ODDS_RIDGE)[1:]
        own = log_odds[:count]
        weights = np.exp(own - own.max())
        weights = np.minimum(weights / weights.mean(), max(_HEAVIEST * math.sqrt(count), 2))
        weights /= weights.mean()

        slopes = gamma_regression(held_out, np.abs(errors) / (rms(errors) or 1.0), ERROR_RIDGE, weights)[1:]
        sizes = held_out @ slopes
        of_gaps = gaps @ slopes
        top = min(np.quantile(of_gaps, 0.995), sizes.max() + 0.5)  # Or a few cells would decide.
        own, of_gaps = (np.exp(2 * np.minimum(each - top, 0)) for each in (sizes, of_gaps))
        factor = math.sqrt(of_gaps.mean() / np.mean(weights * own))
        beyond = ((gaps > held_out.max(axis=0) + _BEYOND) | (gaps < held_out.min(axis=0) - _BEYOND)).any(axis=1)
        return cls(weights, float(np.clip(factor, 0.5, 2.0)), float(beyond.mean()))
