"""The rows that are most like a row, or the columns most like a column."""

from typing import Any

import numpy as np

from rankfill.data.entries import Observed
from rankfill.data.errors import InvalidInput
from rankfill.kernels.blas import one_blas_thread
from rankfill.model.model import Model
from rankfill.predictors.ranker import highest
from rankfill.queries.lookup import AskedIndices, AskedLabels, Axis, check_count, known_indices_of

_SCORES_AT_ONCE, _HALF_KNOWN = 8_000_000, 3


@one_blas_thread()
def similar(
    model: Model,
    n: int,
    rows: AskedIndices = None,
    cols: AskedIndices = None,
    row_labels: AskedLabels = None,
    col_labels: AskedLabels = None,
) -> dict[str, Any]:
    """For each one asked about, its `n` nearest others by the cosine of their vectors."""
    check_count(n)
    if sum(own is not None for own in (rows, cols, row_labels, col_labels)) != 1:
        raise InvalidInput("Give exactly one of rows, cols, row_labels and col_labels.")
    side: Axis = "col" if rows is None and row_labels is None else "row"
    asked = known_indices_of(model, side, *((cols, col_labels) if side == "col" else (rows, row_labels)))
    vectors, names = model.vectors(side == "col"), getattr(model.dataset.labels, f"{side}s")
    norms = np.linalg.norm(vectors, axis=1)
    # Those with few entries point anywhere, and so count as less alike.
    counts = (model.observed.col_counts if side == "col" else model.observed.counts) + 1
    scales = counts / (counts + _HALF_KNOWN) / (norms + 1e-30)
    found, height = [], _SCORES_AT_ONCE // len(vectors) + 1
    for own in (asked[first : first + height] for first in range(0, len(asked), height)):
        itself = Observed.from_sorted((len(own), len(vectors)), np.arange(len(own)), own, np.zeros(len(own)))
        nearest, cosines = highest(vectors[own] / (norms[own, None] + np.float32(1e-30)) @ vectors.T, scales, itself, n)
        for index, others, values in zip(own.tolist(), nearest, cosines, strict=True):
            labels = names.at(np.append(index, others[others >= 0])) if names else None
            found.append(
                {
                    "index": index,
                    "label": labels and labels[0],
                    "indices": others[others >= 0].tolist(),
                    "labels": labels and labels[1:],
                    "values": values[others >= 0].tolist(),
                }
            )
    return {"similar": found}
