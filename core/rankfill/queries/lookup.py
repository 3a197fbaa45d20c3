"""Rows and columns, asked for by index or by label."""

from collections.abc import Sequence
from typing import Any, Literal

import numpy as np

from rankfill.data import intake
from rankfill.data.errors import InvalidInput
from rankfill.kernels.arrays import Floats, Indices
from rankfill.model.model import Model

Axis = Literal["row", "col"]
AskedIndices = Sequence[int] | Indices | None
AskedLabels = Sequence[str] | None


def indices_of(model: Model, side: Axis, indices: AskedIndices, labels: AskedLabels) -> Indices:
    """With -1 for a label that the model has not seen."""
    if (indices is None) == (labels is None):
        raise InvalidInput(f"Give exactly one of {side}s and {side}_labels.")
    if labels is None:
        found = np.asarray(indices, dtype=np.int64)
        intake.check_indices(f"{side}s", found, model.shape[side == "col"])
        return found
    names = model.dataset.labels.cols if side == "col" else model.dataset.labels.rows
    if names is None:
        raise InvalidInput(f"{side}_labels: the job's matrix has no such labels. Ask by index.")
    return names.find(labels)


def known_indices_of(model: Model, side: Axis, indices: AskedIndices, labels: AskedLabels) -> Indices:
    """All of that side where none is named. A label that the model has not seen is refused."""
    if indices is None and labels is None:
        return np.arange(model.shape[side == "col"])
    found = indices_of(model, side, indices, labels)
    if (found < 0).any():
        raise InvalidInput(f"{side}_labels[{found.argmin()}] is not a label of the job's matrix.")
    return found


def check_count(n: int) -> None:
    """Of the results that are asked for."""
    if n < 1:
        raise InvalidInput(f"n is {n}; it must be 1 or more.")


def listed_row(model: Model, row: int, name: str | None, cols: Indices, values: Floats) -> dict[str, Any]:
    """One row's list in an answer. A row that the model has not seen is -1."""
    labels = model.dataset.labels.cols
    return {
        "row": row if row >= 0 else None,
        "row_label": name,
        "cols": cols.tolist(),
        "col_labels": labels and labels.at(cols),
        "values": values.tolist(),
    }
