"""How rare a value is in its column, by a tail that is fitted to the column's own quantiles."""

from dataclasses import dataclass

import numpy as np
import scipy

from rankfill.data.entries import Entries, Observed
from rankfill.data.partitioned import MOST_KEPT
from rankfill.data.samples import thinned
from rankfill.kernels.arrays import Floats, Indices, ranges

_SAMPLED_A_COLUMN, _SAMPLED_IN_ALL = 2000, 2_000_000
_FEWEST_A_SIDE = 7
OUTER = 0.3
# The share of a side that may be gross errors, before allowing for chance.
_CONTAMINATED = 0.02
# A normal's own slope. No tail is taken to be lighter, or so many times heavier than it is further in.
_LEAST_SLOPE, _STEEPER = 0.5, 2
_FEWEST_ALIKE_COLUMNS, _ALIKE = 10, 5


@dataclass(frozen=True, eq=False)
class Tails:
    """On each side of a column's median, distances are log-normal in the tail. That allows for incomes and counts.

    All but the medians have a row for the side below and one for the side above. NaN marks a side too thin to judge.
    """

    medians: Floats
    scales: Floats
    """The distance that a side's outer `OUTER` exceed."""
    anchors: Floats
    """A far distance that no gross error has moved."""
    scores: Floats
    """Its normal score among the side's distances."""
    slopes: Floats
    freedom: Floats

    @classmethod
    def of(cls, entries: Entries) -> Tails:
        most = min(_SAMPLED_A_COLUMN, max(_SAMPLED_IN_ALL // entries.shape[1], 1))
        if len(entries) > MOST_KEPT:  # Transposing them all would cost more than the rest of the screening.
            entries = thinned(entries, 2 * most / np.maximum(entries.col_counts, 1))
        by_column, counts = entries.T, entries.col_counts
        taken = np.minimum(counts, most)
        places = ranges(np.zeros_like(taken), taken)
        cols, _, values = by_column.at_positions(
            np.repeat(by_column.starts[:-1], taken) + places * np.repeat(counts, taken) // np.repeat(taken, taken)
        )
        sample = np.full((len(counts), taken.max()), np.nan)
        sample[cols, places] = values
        own, pooled = cls._of_rows(sample), cls._of_rows(values[None, :: len(values) // 100_000 + 1].copy())
        sizes = np.fmax.reduce(own.anchors)
        judged = sizes[~np.isnan(sizes)]
        if len(counts) < _FEWEST_ALIKE_COLUMNS or (
            len(judged) and np.quantile(judged, 0.9) > _ALIKE * np.quantile(judged, 0.1)
        ):
            return own
        # Where the columns share a unit, one with too few values of its own takes the tails of all.
        parts = (
            np.where(np.isnan(sizes), getattr(pooled, name), getattr(own, name))
            for name in ("scales", "anchors", "scores", "slopes", "freedom")
        )
        return cls(np.where(counts < _FEWEST_A_SIDE, pooled.medians, own.medians), *parts)

    @classmethod
    def _of_rows(cls, sample: Floats) -> Tails:
        sample.sort(axis=1)
        counts, rows = (~np.isnan(sample)).sum(axis=1), np.arange(len(sample))
        medians = sample[rows, np.maximum(counts - 1, 0) // 2]
        sizes = np.array([(sample < medians[:, None]).sum(axis=1), (sample > medians[:, None]).sum(axis=1)])
        far = np.floor(_CONTAMINATED * sizes + 3 * np.sqrt(_CONTAMINATED * sizes) + 1.5).astype(int)
        near = np.minimum(4 * far, 0.7 * sizes).astype(int)

        def quantile(beyond: Indices) -> tuple[Floats, Floats]:
            """The log of the distance that so many exceed, and its normal score."""
            places = np.clip([beyond[0], counts - 1 - beyond[1]], 0, sample.shape[1] - 1)
            distances = np.where(sizes >= _FEWEST_A_SIDE, np.abs(sample[rows, places] - medians), np.nan)
            return np.log(distances), -scipy.special.ndtri((beyond + 1) / np.maximum(sizes + 1, beyond + 2))

        def slope(outer: tuple[Floats, Floats], inner: tuple[Floats, Floats]) -> Floats:
            return np.maximum((outer[0] - inner[0]) / np.maximum(outer[1] - inner[1], 1e-9), _LEAST_SLOPE)

        at_far, at_near, at_scale, inmost = map(quantile, (far, near, (OUTER * sizes).astype(int), 3 * sizes // 4))
        slopes = np.minimum(slope(at_far, at_near), _STEEPER * slope(at_scale, inmost))
        anchors = np.exp(np.minimum(at_far[0], at_near[0] + slopes * (at_far[1] - at_near[1])))
        parts = np.array([np.exp(at_scale[0]), anchors, at_far[1], slopes, np.maximum(near - far, 1)])
        # A side that holds next to nothing may be all errors, so the other speaks for it.
        is_thin = (sizes < np.maximum(_FEWEST_A_SIDE, 2 * _CONTAMINATED * counts)) & (sizes[::-1] > sizes)
        return cls(medians, *np.where(is_thin, parts[:, ::-1], parts))

    def sizes(self, values: Floats, cols: Indices) -> Floats:
        """Each value's signed distance from its median, in anchors."""
        return self._distances(values, cols, self.anchors)

    def levels(self, values: Floats, cols: Indices) -> Floats:
        """The same in scales, and far out its logarithm: ten times as far is 2.3 more."""
        return np.arcsinh(self._distances(values, cols, self.scales))

    def chances(self, values: Floats, cols: Indices) -> Floats:
        """For values past their anchor, the chance of one so far out. Student's t allows for the slope's own error."""
        sizes = self.sizes(values, cols)
        at = (sizes > 0) * 1, cols
        return scipy.special.stdtr(self.freedom[at], -self.scores[at] - np.log(np.abs(sizes)) / self.slopes[at])

    def fences(self, chance: float) -> Floats:
        """For each column, the values below and above which `chances` is under this."""
        beyond = np.maximum(-scipy.special.ndtri(chance) - self.scores, 0)
        with np.errstate(over="ignore"):
            return self.medians + np.array([[-1], [1]]) * self.anchors * np.exp(np.minimum(self.slopes * beyond, 600))

    def at_level(self, level: float) -> Floats:
        """For each column, the values below and above that have this level."""
        return self.medians + np.array([[-1], [1]]) * self.scales * np.sinh(level)

    def _distances(self, values: Floats, cols: Indices, units: Floats) -> Floats:
        distances = values - self.medians[cols]
        with np.errstate(over="ignore"):
            return np.clip(distances / units[(distances > 0) * 1, cols], -1e300, 1e300)


def outside(entries: Entries, fences: Floats) -> Observed:
    """The entries below their column's first fence, or above its second."""

    def of_part(part: Observed, _rows: slice) -> list[Observed]:
        low, high = fences.take(part.cols, axis=1)
        return [part.only(np.flatnonzero((part.values < low) | (part.values > high)))]

    return Observed.stack(entries.total(of_part))
