"""The neighbours' correction, for rows that the fit never saw."""

import numpy as np

from rankfill.data.entries import Observed
from rankfill.kernels.arrays import Floats
from rankfill.model.model import Model
from rankfill.predictors.neighbors import Neighbors
from rankfill.predictors.scales import Scales
from rankfill.predictors.table import Table
from rankfill.preprocessing.bounds import Limits


class NewRowCorrector:
    def __init__(self, model: Model, weights: Floats) -> None:
        self._units, self._weights = Scales.of(model), weights
        self._limits = Limits(model.limits.lower.copy(), model.limits.upper.copy())
        self._neighbors = Neighbors(self._units.table(model, model.observed.whole()))

    @classmethod
    def of(cls, model: Model) -> "NewRowCorrector | None":
        if model.correction and model.correction.row_weights.any() and np.ptp(model.surface.row_scales) == 0:
            return cls(model, model.correction.row_weights)
        return None

    def corrected(self, new: Observed, fills: Floats) -> Floats:
        fills = self._limits.clip(fills, np.arange(new.shape[1]))
        values, units = fills.copy(), self._units
        values[new.rows, new.cols] = new.values
        asked = Table((values - units.center) / units.scale, new.dense(np.ones(len(new))) > 0)
        changes = self._neighbors.guesses(asked, np.full(len(values), -1)) - asked.values
        return fills + np.tensordot(self._weights, changes, 1) * units.scale * (new.counts > 0)[:, None]
