"""Entries set aside to measure a fit on what it has not seen."""

from dataclasses import dataclass

import numpy as np

from core.arrays import Flags, Indices
from core.changes import Without
from core.entries import Entries
from core.observed import Observed
from core.trust.runs import like_the_long_gaps

_FEWEST, _ENOUGH, _MOST = 10, 3_000, 20_000


@dataclass(frozen=True, eq=False)
class Holdout:
    training: Entries
    hidden: Observed

    @classmethod
    def draw(cls, observed: Entries, seed: int, ordered_axis: int | None = None) -> "Holdout | None":
        """A tenth of the entries, or less of many, emptying no line. None where too few can be spared."""
        random = np.random.default_rng(seed)
        count = min(len(observed) // 10, max(_ENOUGH, len(observed) // 30), _MOST)
        in_runs = np.zeros(0, dtype=int)
        if ordered_axis is not None:
            # Entries in a run say much the same, so it takes more of them.
            known = observed.whole().dense(np.ones(len(observed))) > 0
            more = min(len(observed) // 10, _MOST)
            runs, share = like_the_long_gaps(known.T if ordered_axis else known, more, random)
            in_runs = np.flatnonzero((runs.T if ordered_axis else runs)[known])
            count = int((1 - share) * (more if share else count))
        positions = np.union1d(in_runs, random.choice(len(observed), count, replace=False, shuffle=False))
        rows, cols, values = observed.at_positions(positions)
        spare = _leaves_some(rows, observed.counts) & _leaves_some(cols, observed.col_counts)
        if spare.sum() < _FEWEST:
            return None
        hidden = Observed.from_sorted(observed.shape, rows[spare], cols[spare], values[spare])
        return cls(observed.changed(Without(hidden)), hidden)


def _leaves_some(lines: Indices, counts: Indices) -> Flags:
    return np.asarray((np.bincount(lines, minlength=len(counts)) < counts)[lines])
