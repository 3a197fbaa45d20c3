"""Chooses the entries to hold out, so that they are missing the way the gaps are.

Every gap lies in a patch: a run, an outage of several columns, an empty row, or just itself. Patches are copied to
other places, and hide what is known there. `shift.py` makes up for what still differs.
"""

import math
from collections.abc import Iterator

import numpy as np
import scipy

from rankfill.data.entries import Entries, Observed
from rankfill.data.gaps import SPARSE, Cells, sample_gaps
from rankfill.evaluation.patches import Patch, patches_around
from rankfill.kernels.arrays import Indices

_FEWEST, _ENOUGH, _MOST, _MOST_IN_PATCHES = 10, 3_000, 20_000, 100_000
_SAMPLED_GAPS, _SAMPLED_PATCHES, _TRIES, _PLACES = 4000, 300, 5, 6
# Lone entries are always a part: solvers tune on them, and new rows have such gaps.
_LEAST_LONE_SHARE, _MOST_OF_A_COLUMN = 0.25, 0.2


class Imitation:
    """Draws holdouts from entries that are turned so that their columns are the variables."""

    def __init__(self, entries: Entries, seed: int, ordered_axes: list[int], symmetric: bool = False) -> None:
        self._entries, self._seed, self._symmetric = entries, seed, symmetric
        self._axes = [0, 1] if 1 in ordered_axes else [0]
        self._count = min(len(entries) // 10, max(_ENOUGH, len(entries) // 30), _MOST) // (1 + symmetric)
        random = np.random.default_rng(seed)
        pooled = min(len(entries), max(5 * self._count, 10 * _ENOUGH))
        self._pool = entries.at_positions(np.sort(random.choice(len(entries), pooled, replace=False, shuffle=False)))
        # Steps of the golden ratio spread a row's turns evenly, so that none loses more than its share.
        places = np.unique(self._pool[0], return_inverse=True)[1]
        self._turns = random.random(pooled)[places] + np.arange(pooled) * scipy.constants.golden
        rows, cols = sample_gaps(
            entries, min(_SAMPLED_GAPS, 1000 + self._count) * (entries.density >= SPARSE or bool(ordered_axes)), random
        )
        # Nothing can stand in for a variable that was never observed, and it has a warning of its own.
        wanted = ((entries.col_counts[cols] > 0) | (1 in self._axes)) & ~(symmetric & (rows == cols))
        self.gaps = rows[wanted], cols[wanted]
        """A sample of the gaps that the error is to be told for. There is none for a sparse matrix."""
        some = random.permutation(int(wanted.sum()))[:_SAMPLED_PATCHES]
        self._patches = patches_around(entries, (self.gaps[0][some], self.gaps[1][some]), self._axes)
        self._patch_share = len(self._patches) / max(len(some), 1)

    def draw(self, number: int = 0) -> tuple[Observed, Indices] | None:
        """The entries to hide in this fold, and a cluster for each. None where too few can be spared."""
        random = np.random.default_rng([self._seed, number])
        # In a small matrix, all the patches may land on gaps.
        return next(filter(None, (self._drawn(number, random) for _ in range(_TRIES if self._patches else 1))), None)

    def _drawn(self, number: int, random: np.random.Generator) -> tuple[Observed, Indices] | None:
        entries = self._entries
        parts = [*self._copied_patches(random), self._lone_entries(number)]
        rows, cols = np.hstack(parts)
        clusters = np.repeat(np.arange(len(parts)), [len(cells[0]) for cells in parts])
        lone = clusters == len(parts) - 1
        clusters[lone] += np.arange(lone.sum())
        if self._symmetric:
            rows, cols, clusters = np.append(rows, cols), np.append(cols, rows), np.tile(clusters, 2)
        chosen = Observed.from_cells(entries.shape, rows, cols, clusters * 1.0)
        values = entries.values_at(chosen.rows, chosen.cols)
        chosen, values = chosen.without(np.flatnonzero(np.isnan(values))), values[~np.isnan(values)]
        in_patch = chosen.values < len(parts) - 1
        # Only a patch may leave a row empty, or along an order a column.
        spare = (chosen.counts < entries.counts)[chosen.rows] | in_patch
        spare &= (chosen.col_counts < entries.col_counts)[chosen.cols] | (in_patch & (1 in self._axes))
        if not _FEWEST <= spare.sum() <= len(entries) / 2:
            return None
        clusters = chosen.values[spare].astype(np.int64) + number * len(entries)
        return chosen.with_values(values).only(np.flatnonzero(spare)), clusters

    def _lone_entries(self, number: int) -> Cells:
        """More where a column has more gaps. Folds take turns, so they overlap as little as they can."""
        rows, cols, _ = self._pool
        m, density, counts = self._entries.shape[0], self._entries.density, self._entries.col_counts * 1.0
        # Only as far as the counts differ by more than chance, or thin columns would get thinner for nothing.
        by_chance = 1.5 * m * density * (1 - density) / max(counts.var(), 1e-9)
        counts += (counts.mean() - counts) * min(by_chance, 1)
        odds = ((m - counts[cols]) / counts[cols]) if len(self.gaps[0]) else np.ones(len(cols))
        wanted = 0.25 + np.minimum(odds / (odds.mean() or 1.0), 10)
        count = self._count * max(1 - self._patch_share, _LEAST_LONE_SHARE)
        rates = np.minimum(wanted * count / wanted.sum(), _MOST_OF_A_COLUMN * len(self._entries) / len(rows))
        chosen = np.argsort((self._turns + number * rates) % 1 / (rates + 1e-12))[: round(rates.sum())]
        return rows[chosen], cols[chosen]

    def _copied_patches(self, random: np.random.Generator) -> Iterator[Cells]:
        """Each goes where it has entries at both ends, if it can, or it would merge into a deeper gap."""
        if not (chosen := list(self._chosen_patches(random))):
            return
        axes, lengths, fullest = np.array([(patch.axis, length, patch.fullest) for patch, length in chosen]).T[
            :, :, None
        ]
        sizes = np.array(self._entries.shape)[axes]
        firsts = random.integers(sizes - lengths + 1, size=(len(chosen), _PLACES))
        ends = np.clip([firsts - 1, firsts + lengths], 0, sizes - 1)
        at_ends = self._entries.values_at(np.where(axes, fullest, ends), np.where(axes, ends, fullest))
        for (patch, length), own, best in zip(
            chosen, firsts, np.isnan(at_ends).sum(axis=0).argmin(axis=1), strict=True
        ):
            first, size = own[best], self._entries.shape[patch.axis]
            if patch.is_open:  # Only lengthening it can imitate that.
                first = min(patch.stop, size - length) if patch.start == 0 else max(patch.start - length, 0)
            along, across = np.arange(first, first + length).repeat(len(patch.series)), np.tile(patch.series, length)
            yield (across, along) if patch.axis else (along, across)

    def _chosen_patches(self, random: np.random.Generator) -> Iterator[tuple[Patch, int]]:
        """As many as hide their share of the entries, each with the length of it that fits into that."""
        entries, patches = self._entries, [patch for patch in self._patches if patch.counts.any()]
        if not patches:
            return
        left = budget = self._patch_share * min(len(entries) / 10, _MOST_IN_PATCHES) / (1 + self._symmetric)
        # A large patch is met by more of the sampled gaps, so it is drawn as much less often.
        chances = 1 / np.array([patch.area for patch in patches])
        for index in random.choice(len(patches), math.ceil(budget), p=chances / chances.sum()):
            patch = patches[index]
            known, most = patch.counts.sum(), patch.counts.max()
            length = int(np.clip(budget * most / known, 1, patch.stop - patch.start))
            yield patch, length
            if (left := left - length * known / (most if patch.is_open else entries.shape[patch.axis])) <= 0:
                return
