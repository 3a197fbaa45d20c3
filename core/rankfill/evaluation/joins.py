"""Finds blocks of the matrix that are joined, but by too little for its rank."""

import math
from collections.abc import Iterator

import numpy as np

from rankfill.data.changes import Ones, Standardized
from rankfill.data.entries import Entries
from rankfill.kernels.arrays import Floats, Indices
from rankfill.linalg.partial_svd import PartialSvd
from rankfill.linalg.products import times, transposed_times

# The second singular value of the normalised mask, under which no part of it hangs loosely.
_LOOSE = 0.35
_MOST_CUTS = 7


def weak_cuts(pattern: Entries, rank: int, seed: int) -> tuple[Indices, Indices] | None:
    """The sides of the rows and of the columns, for `Cuts`. The candidates are spectral (Dhillon, 2001)."""
    roots = np.sqrt(np.maximum(pattern.counts, 1)), np.sqrt(np.maximum(pattern.col_counts, 1))
    mask = pattern.changed(Ones()).changed(Standardized.of(pattern.shape, scales=roots))
    svd = PartialSvd(pattern.shape, seed, _MOST_CUTS + 1)
    svd.follow(roots[1][:, None] / math.sqrt(len(pattern)))
    if min(pattern.shape) < 2 * rank or svd.leading(mask, None, 4, n_steps=2).s[1:].max(initial=0) < 0.7 * _LOOSE:
        return None
    found = svd.leading(mask.kept(), None, _MOST_CUTS + 1, n_steps=12).leading(_MOST_CUTS + 1).above(_LOOSE)
    cuts = [
        cut for place in found.u.T / roots[0] for side in _splits(place, rank) if (cut := _if_weak(pattern, side, rank))
    ]
    return (np.column_stack([cut[0] for cut in cuts]), np.column_stack([cut[1] for cut in cuts])) if cuts else None


def _splits(place: Floats, rank: int) -> Iterator[Floats]:
    """The rows' sides at the two widest gaps between their places, with enough rows on each side to be a block."""
    ordered = np.sort(place)[rank - 1 : len(place) - rank + 1]
    for at in np.argsort(-np.diff(ordered))[:2] if np.ptp(place) > 1e-6 * np.abs(place).max() else ():
        yield np.where(place > ordered[at], 1.0, -1.0)


def _if_weak(pattern: Entries, of_row: Floats, rank: int) -> tuple[Indices, Indices] | None:
    """With p rows and q columns on both sides, one side can still turn in (rank - p)(rank - q) ways."""
    ones = pattern.changed(Ones())
    of_col = np.where(transposed_times(ones, of_row[:, None])[:, 0] > 0, 1.0, -1.0)
    across = (pattern.col_counts - of_col * transposed_times(ones, of_row[:, None])[:, 0]) / 2
    shared_cols = across >= rank
    of_col[shared_cols] = 0
    sums, sizes = times(ones, np.column_stack([of_col, np.abs(of_col)])).T
    across = (sizes - of_row * sums) / 2
    shared_rows = across >= rank
    ways = max(rank - int(shared_rows.sum()), 0) * max(rank - int(shared_cols.sum()), 0)
    of_row = np.where(shared_rows, 0, of_row)
    is_split = (of_col < 0).any() and (of_col > 0).any()
    return (
        (of_row.astype(np.int8), of_col.astype(np.int8))
        if is_split and 0 < ways >= across[~shared_rows].sum()
        else None
    )
