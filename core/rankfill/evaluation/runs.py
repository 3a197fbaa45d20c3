"""Gaps that come in runs, as when a sensor is down for a day. Held-out entries must then come in runs too."""

import math

import numpy as np

from rankfill.kernels.arrays import Flags

_LONG_ENOUGH = 20


def like_the_long_gaps(known: Flags, count: int, random: np.random.Generator) -> tuple[Flags, float]:
    """Known cells in runs down the columns, and the share of the gaps that lie in long runs.

    They are that share of `count`. Runs that start together are moved together, and one at an end is lengthened.
    """
    m, hidden = len(known), np.zeros_like(known)
    edges = np.diff(np.pad(~known.T, [(0, 0), (1, 1)]).astype(np.int8), axis=1)
    (cols, starts), stops = np.nonzero(edges > 0), np.nonzero(edges < 0)[1]
    gap_share = 1 - known.mean()
    long = stops - starts >= max(4, math.log(0.002) / math.log(gap_share or 1e-9))
    share = float((stops - starts)[long].sum() / max((~known).sum(), 1))
    if share < 0.1:
        return hidden, 0.0
    cols, starts, lengths = cols[long], starts[long], (stops - starts)[long]
    taken = share * count / lengths.sum()
    for start in np.unique(starts).tolist():
        together = np.flatnonzero(starts == start)
        is_drawn = random.random() < taken
        place = random.random()
        for col, length in zip(cols[together].tolist(), lengths[together].tolist(), strict=True):
            # A part of every very long run, since those hold most of the gaps, and a sample of the others whole.
            size = round(taken * length) if taken * length >= _LONG_ENOUGH else length * is_drawn
            if start == 0 or start + length == m:
                first = length if start == 0 else max(0, start - size)
            else:
                first = int(place * (m - size))
            hidden[first : first + min(size, (m - length) // 2), col] = True
    return hidden & known, share
