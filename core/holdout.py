"""Entries set aside to measure a fit on what it has not seen."""

from dataclasses import dataclass

import numpy as np

from core.arrays import Indices
from core.observed import Observed

_FEWEST, _ENOUGH, _MOST = 10, 3_000, 20_000


@dataclass(frozen=True, eq=False)
class Holdout:
    training: Observed
    hidden: Observed

    @classmethod
    def draw(cls, observed: Observed, seed: int) -> "Holdout | None":
        """A tenth of the entries, or less of many, emptying no line. None where too few can be spared."""
        count = min(len(observed) // 10, max(_ENOUGH, len(observed) // 30), _MOST)
        positions = np.sort(np.random.default_rng(seed).choice(len(observed), count, replace=False, shuffle=False))
        rows, cols = np.searchsorted(observed.starts, positions, side="right") - 1, observed.cols[positions]
        spare = _leaves_some(rows, observed.counts) & _leaves_some(cols, observed.col_counts)
        if spare.sum() < _FEWEST:
            return None
        hidden = Observed.from_sorted(observed.shape, rows[spare], cols[spare], observed.values[positions[spare]])
        return cls(observed.without(positions[spare]), hidden)


def _leaves_some(lines: Indices, counts: Indices) -> np.ndarray:
    return np.asarray((np.bincount(lines, minlength=len(counts)) < counts)[lines])
