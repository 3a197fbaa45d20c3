"""The units in which the errors of all cells count alike."""

from dataclasses import dataclass

import numpy as np

from rankfill.data.entries import Observed
from rankfill.kernels.arrays import Floats, rms
from rankfill.model.model import Model
from rankfill.predictors.table import Table


@dataclass(frozen=True, eq=False)
class Scales:
    center: Floats
    scale: Floats

    @classmethod
    def of(cls, model: Model) -> "Scales":
        surface, known = model.surface, model.observed.whole()
        if np.ptp(surface.row_scales) > 0:
            return cls(surface.row_offsets[:, None], surface.row_scales[:, None])
        if np.ptp(surface.col_scales) > 0:
            return cls(surface.col_offsets, surface.col_scales)
        return cls(np.array(known.values.mean()), np.array(rms(known.values - known.values.mean()) or 1.0))

    def table(self, model: Model, known: Observed) -> Table:
        values = model.grid(np.arange(model.shape[0]))
        values[known.rows, known.cols] = known.values
        return Table((values - self.center) / self.scale, known.dense(np.ones(len(known))) > 0)

    def at(self, entries: Observed) -> Floats:
        center, scale = (
            np.broadcast_to(part, entries.shape)[entries.rows, entries.cols] for part in (self.center, self.scale)
        )
        return (entries.values - center) / scale
