"""Each row's best unseen columns."""

from collections.abc import Iterator

import numpy as np

from core.arrays import Floats, Indices
from core.model import Model

_LOWEST = np.finfo(float).min


def top_unseen(model: Model, rows: Indices, count: int) -> Iterator[tuple[Indices, Floats]]:
    """For each row, up to `count` unobserved columns and their fills, the highest first."""
    observed, count = model.observed, min(count, model.shape[1])
    for start, stop in model.spans(len(rows)):
        block = rows[start:stop]
        unbounded = model.surface.at(block[:, None], np.arange(model.shape[1]))
        for row, values, tiebreak in zip(block, model.grid(block), unbounded, strict=True):
            values[observed.cols[observed.starts[row] : observed.starts[row + 1]]] = -np.inf
            cols = np.flatnonzero(values >= max(np.partition(values, -count)[-count], _LOWEST))
            # Fills that a bound has made equal keep the order that they had before it.
            best = cols[np.lexsort((-tiebreak[cols], -values[cols]))[:count]]
            yield best, values[best]
