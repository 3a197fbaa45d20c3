"""Where the gaps of a matrix are, without ever listing them all."""

import math

import numpy as np

from rankfill.data.entries import Entries, Observed
from rankfill.kernels.arrays import Flags, Floats, Indices, starts_of

Cells = tuple[Indices, Indices]
"""Rows, and as many columns."""

SPARSE = 0.02
"""Under this share known, as in ratings, few of the gaps are ever asked for."""

DEEPEST = 1024.0


def sample_gaps(entries: Entries, count: int, random: np.random.Generator) -> Cells:
    """All gaps, or `count` of them at random."""
    before = starts_of(entries.shape[1] - entries.counts)
    picks = np.arange(before[-1]) if before[-1] <= count else random.integers(before[-1], size=count)
    rows = np.searchsorted(before, picks, side="right") - 1
    return rows, entries.ask_rows(Observed.nth_gaps, rows, picks - before[rows])


def runs_along(entries: Entries, cells: Cells, axis: int) -> tuple[Indices, Indices]:
    """For each of these gaps, where its run of gaps along the axis starts, and stops."""
    start, stop = (entries if axis else entries.T).ask_rows(Observed.run_around, cells[1 - axis], cells[axis]).T
    return start, stop


def gap_depth(entries: Entries, cells: Cells, axes: list[int]) -> Floats:
    """How far each of these gaps is from what is known, along the nearest of these axes."""
    depth = np.full(len(cells[0]), DEEPEST if axes else 0.5)
    for axis in axes:
        start, stop = runs_along(entries, cells, axis)
        before = np.where(start > 0, cells[axis] - start + 1, np.inf)
        depth = np.minimum(
            depth, depth_between(before, np.where(stop < entries.shape[axis], stop - cells[axis], np.inf))
        )
    return depth


def depth_down(known: Flags) -> Floats:
    """The same for every cell of an array, along its first axis."""
    index = np.arange(len(known), dtype=np.float32).reshape(-1, *[1] * (known.ndim - 1))
    above = np.maximum.accumulate(np.where(known, index, -np.inf), axis=0)
    below = np.minimum.accumulate(np.where(known, index, np.inf)[::-1], axis=0)[::-1]
    return depth_between(index - above, below - index)


def depth_between(before: Floats | Indices, after: Floats | Indices) -> Floats:
    """The variance of a random walk that is tied at these distances on either side: 0.5 in a lone gap."""
    return 1 / np.maximum(1 / np.maximum(before, 1) + 1 / np.maximum(after, 1), 1 / DEEPEST)


def depth_class(depth: Floats) -> Indices:
    """A byte for each depth, with eight classes to a doubling. `CLASS_DEPTHS` is the way back."""
    return np.rint(8 * np.log2(2 * depth)).astype(np.uint8)


DEPTH_EDGES = 0.55, 0.85, 2.5, 8, 32, 128
"""Gaps are weighed in groups, from lone ones to those deep in a run."""
CLASS_DEPTHS = 2 ** (np.arange(8 * math.log2(2 * DEEPEST) + 1) / 8) / 2
