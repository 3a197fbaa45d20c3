"""Chooses the entries to hold out."""

import numpy as np

from rankfill.data.changes import Without
from rankfill.data.entries import Entries, Observed
from rankfill.data.holdout import Holdout
from rankfill.evaluation.runs import like_the_long_gaps
from rankfill.kernels.arrays import Flags, Indices

_FEWEST, _ENOUGH, _MOST = 10, 3_000, 20_000


def draw_holdout(observed: Entries, seed: int, ordered_axis: int | None = None) -> Holdout | None:
    """A tenth of the entries, or less of many, emptying no row or column. None where too few can be spared."""
    random = np.random.default_rng(seed)
    count = min(len(observed) // 10, max(_ENOUGH, len(observed) // 30), _MOST)
    in_runs = np.zeros(0, dtype=int)
    if ordered_axis is not None:
        # Entries in a run say much the same, so it takes more of them.
        known = observed.whole().mask()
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
    return Holdout(observed.changed(Without(hidden)), hidden)


def _leaves_some(indices: Indices, counts: Indices) -> Flags:
    return np.asarray((np.bincount(indices, minlength=len(counts)) < counts)[indices])
