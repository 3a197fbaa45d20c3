"""Values for ids that the fit has never seen."""

import numpy as np

from rankfill.kernels.arrays import Floats, Indices
from rankfill.model.model import Model, View


def cells_or_averages(model: Model, rows: Indices, cols: Indices, view: View) -> Floats:
    """An index of -1 stands for the average row or column, which leaves the other line's offset."""
    values = model.cells(np.maximum(rows, 0), np.maximum(cols, 0), view)
    unknown = (rows < 0) | (cols < 0)
    if not unknown.any():
        return values
    rows = rows[unknown]
    cols = cols[unknown]
    surface = model.surface
    limits = model.limits
    left, right = surface.row_factors(rows), surface.col_factors(cols)
    left[rows < 0] = surface.row_factors(np.arange(model.shape[0])).mean(axis=0)
    right[cols < 0] = surface.col_factors(np.arange(model.shape[1])).mean(axis=0)
    averages = np.einsum("ik,ik->i", left, right)
    if model.factors:
        averages = np.where(
            cols < 0, averages, model.factors.decoded(model.factors.left.mean(axis=0), np.maximum(cols, 0))
        )
    if model.spread and (errors := model.errors_of(view)):
        averages += errors * np.append(model.spread.deviations, model.spread.deviations.max())[cols]
    lower = np.append(limits.lower, limits.lower.min())
    upper = np.append(limits.upper, limits.upper.max())
    values[unknown] = np.clip(averages, lower[cols], upper[cols])
    return values
