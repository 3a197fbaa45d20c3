"""Records as vectors. A record is its numbers and then its categories, each as its level from 0, with NaN for a gap."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from rankfill.kernels.arrays import Floats, Indices, starts_of
from rankfill.preprocessing.scales import Scales
from rankfill.preprocessing.standardization import ZScores


@dataclass(frozen=True, eq=False)
class Coding:
    """Numbers become z-scores on their scales, and a category becomes an indicator for each level."""

    scales: Scales
    units: ZScores
    n_levels: Indices

    @classmethod
    def of(cls, records: Floats, scales: Scales, n_levels: Indices) -> Coding:
        numbers = scales.forward(records[:, : len(scales.powers)])
        center = np.nanmean(numbers, axis=0)
        peaks = np.nanmax(np.abs(numbers - center), axis=0, initial=1e-300)
        return cls(scales, ZScores(center, peaks * np.nanstd((numbers - center) / peaks, axis=0) + 1e-300), n_levels)

    @property
    def n_numbers(self) -> int:
        return len(self.units.center)

    @cached_property
    def widths(self) -> Indices:
        return np.append(np.ones(self.n_numbers, np.int64), self.n_levels)

    @cached_property
    def starts(self) -> Indices:
        return starts_of(self.widths)

    def place_of(self, variable: int) -> slice:
        return slice(self.starts[variable], self.starts[variable + 1])

    def encode(self, records: Floats) -> Floats:
        n, vectors = self.n_numbers, np.ascontiguousarray(records.repeat(self.widths, axis=1))
        vectors[:, :n] = self.units.forward(self.scales.forward(vectors[:, :n])).clip(-1e6, 1e6)
        levels = np.arange(n, self.starts[-1]) - self.starts[n:-1].repeat(self.n_levels)
        vectors[:, n:] = 1 - np.minimum(np.abs(vectors[:, n:] - levels), 1)
        return vectors

    def scores(self, variable: int, values: Floats) -> Floats:
        return (self.scales.of(variable).forward(values) - self.units.center[variable]) / self.units.scale[variable]

    def decode(self, variable: int, scores: Floats, variances: Floats | float = 0.0) -> Floats:
        """A number from its z-scores: the median, or with their variances the mean."""
        center, scale, own = self.units.center[variable], self.units.scale[variable], self.scales.of(variable)
        return own.inverse(scores * scale + center, variances * scale**2 if own.of_amounts else 0.0)
