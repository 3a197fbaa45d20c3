"""A low-rank fit of the entries on another scale, such as their logarithms."""

from dataclasses import dataclass, replace
from functools import cached_property

from rankfill.data.dataset import Dataset, Trusted
from rankfill.kernels.arrays import Floats, Indices
from rankfill.linalg.factors import Factors
from rankfill.predictors.low_rank import LowRankPredictor
from rankfill.predictors.mixture import Expert
from rankfill.preprocessing.scales import Scales


@dataclass(frozen=True, eq=False)
class Rescaled(Expert):
    kind = "rescaled"
    factors: Factors
    scales: Scales
    trusted: Trusted

    def at(self, rows: Indices, cols: Indices) -> Floats:
        return self.scales.at(rows, cols).inverse(self.factors.at(rows, cols))

    def fold_in(self, new_rows: Dataset) -> Floats:
        return self.scales.inverse(self._on_scale.fold_in(Dataset(self.scales.of_entries(new_rows.observed))))

    @cached_property
    def _on_scale(self) -> LowRankPredictor:
        observed = self.scales.of_entries(self.trusted.observed.whole())
        return LowRankPredictor(self.factors, replace(self.trusted, observed=observed))
