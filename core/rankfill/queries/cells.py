"""The values of single cells."""

from typing import Any

import numpy as np

from rankfill.data.errors import InvalidInput
from rankfill.kernels.arrays import Floats, Indices
from rankfill.model.model import Model, View
from rankfill.preprocessing.bounds import Limits
from rankfill.queries.lookup import AskedIndices, AskedLabels, indices_of


def predict(
    model: Model,
    rows: AskedIndices = None,
    cols: AskedIndices = None,
    row_labels: AskedLabels = None,
    col_labels: AskedLabels = None,
    fitted: bool = False,
) -> dict[str, Any]:
    """The cells' `values`, their `lower` and `upper` bounds, and which have an `unknown` label."""
    rows, cols = indices_of(model, "row", rows, row_labels), indices_of(model, "col", cols, col_labels)
    if len(rows) != len(cols):
        raise InvalidInput(f"rows and cols differ in length: {len(rows)} and {len(cols)}.")
    return {
        "values": cells_or_averages(model, rows, cols, "fitted" if fitted else "matrix"),
        **{
            view: cells_or_averages(model, rows, cols, view) if model.has_interval else None
            for view in ("lower", "upper")
        },
        "unknown": None if row_labels is None and col_labels is None else (rows < 0) | (cols < 0),
    }


def cells_or_averages(model: Model, rows: Indices, cols: Indices, view: View) -> Floats:
    """An index of -1 stands for the average row or column."""
    values = model.cells(np.maximum(rows, 0), np.maximum(cols, 0), view)
    unknown = (rows < 0) | (cols < 0)
    if not unknown.any():
        return values
    rows, cols, factors, limits = rows[unknown], cols[unknown], model.factors, model.limits
    left = np.where(rows[:, None] < 0, factors.average_row(), factors.row_factors(rows))
    averages = np.where(cols < 0, left @ factors.average_col(), model.predictor.average_row(np.maximum(cols, 0)))
    if model.calibration and (errors := model.errors_of(view)):
        scales, deviations = model.calibration.scales.at(rows, cols), model.calibration.deviations
        sizes = np.append(deviations, deviations.max())[rows if model.calibration.transposed else cols]
        averages = scales.inverse(scales.forward(averages) + errors * sizes)
    widest = Limits(np.append(limits.lower, limits.lower.min()), np.append(limits.upper, limits.upper.max()))
    values[unknown] = widest.clip(averages, cols)
    return values
