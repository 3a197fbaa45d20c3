"""Each row's best unseen columns."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from rankfill.kernels.arrays import Floats, Indices, ranges
from rankfill.model.model import Model
from rankfill.queries.lookup import AskedIndices, AskedLabels, check_count, known_indices_of, listed_row
from rankfill.queries.recommending import recommended

_LOWEST = np.finfo(float).min


def top(model: Model, n: int, rows: AskedIndices = None, row_labels: AskedLabels = None) -> dict[str, Any]:
    """For each of the `rows`, its `n` highest fills, with their columns and any labels."""
    check_count(n)
    rows, labels = known_indices_of(model, "row", rows, row_labels), model.dataset.labels
    names = labels.rows.at(rows) if labels.rows else [None] * len(rows)
    found = [
        listed_row(model, row, name, cols, values)
        for row, name, (cols, values) in zip(rows.tolist(), names, top_unseen(model, rows, n), strict=True)
    ]
    return {"rows": found}


def top_unseen(model: Model, rows: Indices, count: int) -> Iterator[tuple[Indices, Floats]]:
    """For each row, up to `count` unobserved columns and their fills, the highest first. Events are recommended."""
    if model.ranker and not model.liking:
        yield from recommended(model, rows, count)
        return
    observed, count = model.observed, min(count, model.shape[1])
    for start, stop in model.spans(len(rows)):
        block = rows[start:stop]
        unbounded = model.factors.at(block[:, None], np.arange(model.shape[1]))
        grid, firsts, lasts = model.grid(block), observed.starts[block], observed.starts[block + 1]
        grid[np.repeat(np.arange(len(block)), lasts - firsts), observed.cols[ranges(firsts, lasts)]] = -np.inf
        for values, tiebreak in zip(grid, unbounded, strict=True):
            cols = np.flatnonzero(values >= max(np.partition(values, -count)[-count], _LOWEST))
            # Fills that a bound has made equal keep the order that they had before it.
            best = cols[np.lexsort((-tiebreak[cols], -values[cols]))[:count]]
            yield best, values[best]
