"""Each row's best unseen columns."""

from collections.abc import Iterator

import numpy as np

from core.arrays import Floats, Indices
from core.model import Model


def top_unseen(model: Model, rows: Indices, count: int) -> Iterator[tuple[Indices, Floats]]:
    """For each row, up to `count` unobserved columns and their fills, the highest first."""
    observed, count = model.observed, min(count, model.shape[1])
    for start, stop in model.spans(len(rows)):
        for row, values in zip(rows[start:stop], model.grid(rows[start:stop]), strict=True):
            values[observed.cols[observed.starts[row] : observed.starts[row + 1]]] = -np.inf
            cols = np.flatnonzero((values >= np.partition(values, -count)[-count]) & (values > -np.inf))
            # Fills that a bound has made equal keep the order that they had before it.
            unbounded = model.surface.at(np.array([row]), cols)
            best = cols[np.lexsort((-unbounded, -values[cols]))[:count]]
            yield best, values[best]
