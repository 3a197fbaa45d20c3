"""Each row's best unseen columns."""

from collections.abc import Iterator

import numpy as np

from rankfill.kernels.arrays import Floats, Indices, ranges
from rankfill.model.model import Model

_LOWEST = np.finfo(float).min


def top_unseen(model: Model, rows: Indices, count: int) -> Iterator[tuple[Indices, Floats]]:
    """For each row, up to `count` unobserved columns and their fills, the highest first."""
    observed, count = model.observed, min(count, model.shape[1])
    for start, stop in model.spans(len(rows)):
        block = rows[start:stop]
        unbounded = model.surface.at(block[:, None], np.arange(model.shape[1]))
        grid, firsts, lasts = model.grid(block), observed.starts[block], observed.starts[block + 1]
        grid[np.repeat(np.arange(len(block)), lasts - firsts), observed.cols[ranges(firsts, lasts)]] = -np.inf
        for values, tiebreak in zip(grid, unbounded, strict=True):
            cols = np.flatnonzero(values >= max(np.partition(values, -count)[-count], _LOWEST))
            # Fills that a bound has made equal keep the order that they had before it.
            best = cols[np.lexsort((-tiebreak[cols], -values[cols]))[:count]]
            yield best, values[best]
