"""Rows that the fit never saw."""

import math
from typing import Any

import numpy as np

from rankfill.data import intake
from rankfill.data.errors import InvalidInput, TooLarge
from rankfill.data.intake import UNLIMITED
from rankfill.formats.number_text import Notation
from rankfill.kernels.arrays import Floats
from rankfill.model.model import Model
from rankfill.queries.lookup import AskedLabels, known_indices_of


def transform(
    model: Model, matrix: Floats, col_labels: AskedLabels = None, max_cells: float = math.inf
) -> dict[str, Any]:
    """The `matrix` with its gaps filled. Its columns are those labelled, or else all of the model's."""
    cols, width = known_indices_of(model, "col", None, col_labels), model.shape[1]
    UNLIMITED.check_shape(matrix.shape)
    if len(np.unique(cols)) < len(cols):
        raise InvalidInput("col_labels names a column twice.")
    if matrix.shape[1] != len(cols):
        raise InvalidInput(f"matrix has {matrix.shape[1]} columns, but needs {len(cols)}.")
    if len(matrix) * width > max_cells:
        raise TooLarge(f"These rows have {len(matrix) * width:,} cells at full width; the limit is {max_cells:,}.")
    full, source = np.full((len(matrix), width), np.nan), model.dataset.source
    full[:, cols] = Notation(".", None, tuple(source.options.missing if source else ())).without_codes(matrix)
    return {"matrix": model.fold_in(intake.from_dense(full, UNLIMITED, allow_empty=True).whole()).take(cols, axis=1)}
