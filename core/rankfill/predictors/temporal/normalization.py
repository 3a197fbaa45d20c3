"""Series on their scales, without their levels and their common drift, and with changes of about 1."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from rankfill.kernels.arrays import Floats, Indices, ranges
from rankfill.linalg.interpolation import interpolated
from rankfill.preprocessing.scales import Scales

_SAMPLED_CELLS = 400_000
# The variance of the log of a mean absolute change, times the number of changes.
_SAMPLING_VARIANCE = 0.6


@dataclass(frozen=True, eq=False)
class Normalization:
    """For each variable of series with the shape (entities, variables, steps)."""

    scales: Scales
    sizes: Floats
    slopes: Floats

    @classmethod
    def of(cls, series: Floats) -> Normalization:
        """The scale is the one on which the changes are most like a normal's."""
        n, rows = (
            series.shape[1],
            np.pad(series, ((0, 0), (0, 0), (0, 1)), constant_values=np.nan).mT.reshape(-1, series.shape[1]),
        )
        count = max(_SAMPLED_CELLS // n // 64, 20)
        starts = np.arange(0, len(rows), max(len(rows) // count, 64))
        sample = rows[np.minimum(ranges(starts, starts + 64), len(rows) - 1)]
        scales = Scales.likeliest(sample, residuals=_changes_down).only((series < 0).sum(axis=(0, 2)) == 0)
        scaled = scales.forward(series.mT).mT
        sums, counts = _changes(scaled)
        sizes = _mean(np.log(np.where(sums > 0, sums, np.nan) / np.maximum(counts, 1)), 0)[0]
        unsloped = cls(scales, np.exp(sizes), np.zeros(n))
        values, steps = unsloped.forward(series)[0], _centered_steps(series)
        return replace(unsloped, slopes=(_mean(values * steps, (0, 2)) / (_mean(steps**2, (0, 2)) + 1e-300)).ravel())

    def forward(self, series: Floats) -> tuple[Floats, Callable[[Floats], Floats]]:
        """With the way back, which gives NaN for a series that has no value."""
        scaled, steps = self.scales.forward(series.mT).mT, np.arange(series.shape[2])
        sizes, is_empty = self._own_sizes(scaled)[..., None], np.isnan(series).all(axis=2, keepdims=True)
        levels, drift = _mean(scaled, 2), self.slopes[:, None] * (steps - _mean(steps + 0 * series, 2))

        def inverse(values: Floats) -> Floats:
            return np.where(is_empty, np.nan, self.scales.inverse(((values + drift) * sizes + levels).mT).mT)

        return np.ascontiguousarray((scaled - levels) / sizes - drift), inverse

    def _own_sizes(self, scaled: Floats) -> Floats:
        """Each entity's, drawn toward its variable's as far as chance explains the difference. Logs need none."""
        sums, counts = _changes(scaled)
        logs = np.log(np.where(sums > 0, sums, np.nan) / np.maximum(counts, 1) / self.sizes)
        noise = _SAMPLING_VARIANCE / np.maximum(counts, 1)
        spread = np.maximum(_mean(logs**2 - noise, 0), 0) * (self.scales.powers > 0)
        return self.sizes * np.exp(np.nan_to_num(logs) * spread / (spread + noise))


def _changes(series: Floats) -> tuple[Floats, Indices]:
    """For each series, the sum of the absolute changes from one known value to the next, and their number."""
    return np.abs(np.diff(interpolated(series))).sum(axis=2), np.maximum((~np.isnan(series)).sum(axis=2) - 1, 0)


def _changes_down(values: Floats) -> Floats:
    return values - np.roll(values, 1, axis=0)


def _centered_steps(series: Floats) -> Floats:
    steps = np.arange(series.shape[2]) + 0 * series
    return steps - _mean(steps, 2)


def _mean(values: Floats, axis: int | tuple[int, ...]) -> Floats:
    """Of those that are not NaN, or 0."""
    return np.nansum(values, axis, keepdims=True) / np.maximum((~np.isnan(values)).sum(axis, keepdims=True), 1)
