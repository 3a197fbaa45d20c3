"""Which columns go together, in their usual values or in their spikes."""

import math

import numpy as np

from rankfill.data.entries import Entries
from rankfill.data.gaps import SPARSE
from rankfill.kernels.arrays import Floats, Indices
from rankfill.preprocessing.tails import Tails, outside

N_RELATED = 4
_WEAK = 0.25
_SAMPLED_ROWS, _SAMPLED_CELLS, _COLUMNS_AT_ONCE = 2000, 2_000_000, 256
# How far to each side a column's relatives are sought, so that the cost grows with the width and not its square.
_REACH = 1000
# Errors meet in a row by chance, but hardly this often in the same two columns. A spike is in `Tails.levels`.
_FEWEST_MEETINGS, _SPIKE = 3, 3.0


def related_columns(entries: Entries, tails: Tails) -> tuple[Indices, Floats]:
    """For each column: those that go most with it, and the sign of that, or NaN where it is weak."""
    m, n = entries.shape
    cols, signs = np.zeros((n, N_RELATED), dtype=np.int64), np.full((n, N_RELATED), np.nan)
    if entries.density < SPARSE:
        return cols, signs
    count = int(np.clip(_SAMPLED_CELLS // n, 50, _SAMPLED_ROWS))
    usual, spikes = (
        np.nan_to_num(tails.levels(entries.dense_rows(rows[:: len(rows) // count + 1]), np.arange(n)))
        for rows in (np.arange(m), np.union1d(0, outside(entries, tails.at_level(_SPIKE)).rows))
    )
    usual, spikes = usual * (np.abs(usual) <= _SPIKE), np.sign(spikes) * (np.abs(spikes) > _SPIKE)
    usual = (usual - usual.mean(axis=0)) / (usual.std(axis=0) * math.sqrt(len(usual)) + 1e-300)
    roots, kept = np.maximum(np.linalg.norm(spikes, axis=0), 1), min(N_RELATED, n)
    for start in range(0, n, _COLUMNS_AT_ONCE):
        part = slice(start, start + _COLUMNS_AT_ONCE)
        near = slice(max(start - _REACH, 0), part.stop + _REACH)
        by_usual, meetings = usual[:, part].T @ usual[:, near], spikes[:, part].T @ spikes[:, near]
        by_spikes = meetings * (np.abs(meetings) >= _FEWEST_MEETINGS) / np.outer(roots[part], roots[near])
        correlations = np.where(np.abs(by_spikes) > np.abs(by_usual), by_spikes, by_usual)
        np.fill_diagonal(correlations[:, start - near.start :], 0)
        places = np.argpartition(-np.abs(correlations), kept - 1, axis=1)[:, :kept]
        cols[part, :kept], best = near.start + places, np.take_along_axis(correlations, places, axis=1)
        signs[part, :kept] = np.where(np.abs(best) > _WEAK, np.sign(best), np.nan)
    return cols, signs
