"""A fitted process as a predictor of a matrix's cells."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from itertools import product

import numpy as np

from rankfill.data.dataset import Dataset, Trusted
from rankfill.data.entries import Entries, Observed
from rankfill.data.gaps import DEPTH_EDGES
from rankfill.kernels.arrays import Floats, Indices, starts_of
from rankfill.kernels.threads import in_order
from rankfill.predictors.mixture import Expert
from rankfill.predictors.temporal.normalization import Normalization
from rankfill.predictors.temporal.process import Process
from rankfill.preprocessing.panel import MOST_JOINT, MOST_SERIES_CELLS, Panel, Placement

_FITTED_CELLS, _FITTED_STEPS, _FITTED_CYCLES = 100_000, 500, 4
# Series are smoothed a tile at a time. A tile sees beyond its own steps, by some cycles or this far.
TILE_CELLS, _MARGIN, _MARGIN_CYCLES = 600_000, 500, 2
# Many series that are shorter than this cannot each tell their own scale and drift.
_LONG = 100

Pause = Callable[[], None]


@dataclass(frozen=True, eq=False)
class Temporal(Expert):
    """Fills each gap from its series, from the other variables of its entity, and from the other entities."""

    kind = "temporal"
    dataset: Dataset
    trusted: Trusted
    placement: Placement
    is_by_time: bool
    normalization: Normalization
    process: Process
    fills: Floats
    """For every cell, with NaN where there is no gap or nothing to go by."""
    depths: Indices

    @classmethod
    def fit(
        cls,
        dataset: Dataset,
        trusted: Trusted,
        entries: Entries,
        panel: Panel,
        periods: Floats,
        is_by_time: bool,
        pause: Pause,
    ) -> Temporal:
        series = panel.series(entries)
        series = _as_entities(series) if series.shape[2] < _LONG else series
        normalization = Normalization.of(series)
        process = Process.fit(_excerpt(_as_entities(normalization.forward(series)[0]), periods), periods)
        expert = cls(
            dataset, trusted, panel.placement, is_by_time, normalization, process, np.zeros(0), np.zeros(0, np.int8)
        )
        fills, depths = expert.smoothed(entries, panel, pause)
        whole = entries.whole()
        fills[whole.rows, whole.cols] = np.nan
        return replace(expert, fills=fills, depths=depths)

    def at(self, rows: Indices, cols: Indices) -> Floats:
        return self.fills[rows, cols]

    def depth_at(self, rows: Indices, cols: Indices) -> Indices:
        return self.depths[rows, cols]

    def fold_in(self, new_rows: Dataset) -> Floats:
        return self.fold_in_with_depth(new_rows)[0]

    def fold_in_with_depth(self, new_rows: Dataset) -> tuple[Floats, Indices]:
        """Rows that carry a time or an entity are smoothed together with the fit's own rows around them."""
        fills, depths = np.full(new_rows.observed.shape, np.nan), np.zeros(new_rows.observed.shape, np.int8)
        if not (self.is_by_time and new_rows.timeline and self.dataset.timeline):
            return fills, depths
        m, panel = self.fills.shape[0], Panel.of(self.dataset.timeline.followed_by(new_rows.timeline), self.placement)
        if not len(asked := np.flatnonzero(panel.steps[m:] >= 0)):
            return fills, depths
        # However far off the new rows are, the nearest of the old ones count.
        own = panel.steps[:m]
        first, last = np.clip(np.quantile(panel.steps[m + asked], [0, 1]), own[own >= 0].min(), own.max())
        near = np.flatnonzero((own >= max(first - 2 * self._margin, 0)) & (own <= last + 2 * self._margin))
        panel = panel.only(np.append(near, m + asked))
        if math.prod(panel.shape) <= MOST_SERIES_CELLS:
            entries = Observed.stack([self.trusted.rows(near), new_rows.observed.select_rows(asked)])
            fills[asked], depths[asked] = (each[len(near) :] for each in self.smoothed(entries, panel, lambda: None))
        return fills, depths

    def smoothed(self, entries: Entries, panel: Panel, pause: Pause) -> tuple[Floats, Indices]:
        """For every cell: its value given these entries, and its group by depth."""
        series = panel.series(entries)
        depths = np.searchsorted(DEPTH_EDGES, panel.depth(series)).astype(np.int8)
        values, inverse = self.normalization.forward(series.reshape(-1, len(self.normalization.sizes), series.shape[2]))
        smoothed = self._by_tiles(values.reshape(-1, len(self.process.together), series.shape[2]), pause)
        return panel.matrix(inverse(smoothed.reshape(values.shape))), depths

    def _by_tiles(self, series: Floats, pause: Pause) -> Floats:
        (count, n, length), margin = series.shape, self._margin
        span = min(length, max(TILE_CELLS // (n * min(count, MOST_JOINT)), 8 * margin))
        height = math.ceil(count / math.ceil(count / max(TILE_CELLS // (n * span), 1)))
        firsts = np.linspace(0, length - span, math.ceil((length - span) / max(span - 2 * margin, 1)) + 1).astype(int)
        tiles = list(product(np.minimum(np.arange(0, count, height), count - height).tolist(), firsts.tolist()))
        smoother, smoothed = self.process.smoother((height, n, span)), np.empty_like(series)
        results = in_order(lambda at: smoother(series[at[0] : at[0] + height, :, at[1] : at[1] + span]), tiles)
        for (top, first), own in zip(tiles, results, strict=True):
            pause()
            skipped = margin * (first > 0)
            smoothed[top : top + height, :, first + skipped : first + span] = own[..., skipped:]
        return smoothed

    @property
    def _margin(self) -> int:
        return max(_MARGIN, int(_MARGIN_CYCLES * self.process.periods.max(initial=0)))


def _as_entities(series: Floats) -> Floats:
    """Too many variables for all their covariances share one process and a common path, as entities do."""
    return series if series.shape[1] <= MOST_JOINT else series.reshape(-1, 1, series.shape[2])


def _excerpt(series: Floats, periods: Floats) -> Floats:
    """Enough to fit on: the fullest stretch of time, of evenly chosen entities."""
    count, n, length = series.shape
    span = min(length, int(max(_FITTED_CELLS // (count * n), _FITTED_STEPS, _FITTED_CYCLES * periods.max(initial=0))))
    before = starts_of((~np.isnan(series)).sum(axis=(0, 1)))
    first = int((before[span:] - before[:-span]).argmax())
    return series[:: count * n * span // (2 * _FITTED_CELLS) + 1, :, first : first + span]
