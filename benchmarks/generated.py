"""Problems whose answer is known."""

from dataclasses import dataclass

import numpy as np
import scipy.sparse as sp

_ASKED = 100_000


@dataclass
class Generated:
    observed: sp.coo_array
    rows: np.ndarray
    cols: np.ndarray
    truth: np.ndarray
    relative: bool = True
    units: np.ndarray | float = 1.0

    def error(self, guess):
        size = np.linalg.norm(self.truth) if self.relative else np.sqrt(len(self.truth))
        return float(np.linalg.norm((guess - self.truth) / self.units) / size)


def entries_for(n, rank, oversampling):
    return round(oversampling * rank * (2 * n - rank))


def gaussian(n, rank, n_entries, seed):
    random = np.random.default_rng(seed)
    factors = random.standard_normal((n, rank)), random.standard_normal((n, rank))
    return _exact(*factors, random.choice(n * n, n_entries, replace=False), random)


def conditioned(n, rank, oversampling, condition, seed):
    """Singular values in geometric steps. Lines with `rank` entries or fewer get more, taken from full ones."""
    random = np.random.default_rng(seed)
    left, right = (np.linalg.qr(random.standard_normal((n, rank)))[0] for _ in range(2))
    cells = random.choice(n * n, entries_for(n, rank, oversampling), replace=False)
    while True:
        lines = np.array(np.divmod(cells, n))
        counts = np.array([np.bincount(side, minlength=n) for side in lines])
        if counts.min() > rank:
            return _exact(left * n * np.geomspace(condition, 1, rank), right, cells, random)
        side, thinnest = np.unravel_index(counts.argmin(), counts.shape)
        moved = random.choice(np.flatnonzero(counts[side][lines[side]] > rank + 1))
        lines[side, moved] = thinnest
        if (cell := lines[0, moved] * n + lines[1, moved]) not in cells:
            cells[moved] = cell


def ratings(n_users, n_items, n_entries, seed):
    """Whole stars from a rank-10 taste with offsets and noise. A few users and items hold most of the entries."""
    random = np.random.default_rng(seed)
    users, items = (
        random.choice(n, int(1.7 * n_entries), p=(weights := random.lognormal(0, spread, n)) / weights.sum())
        for n, spread in ((n_users, 1.0), (n_items, 1.4))
    )
    rows, cols = np.divmod(random.permutation(np.unique(users * n_items + items))[: int(1.1 * n_entries)], n_items)
    taste = _at(
        random.standard_normal((n_users, 10)) * np.geomspace(0.35, 0.1, 10),
        random.standard_normal((n_items, 10)),
        rows,
        cols,
    )
    offsets = 3.5 + 0.4 * random.standard_normal(n_users)[rows] + 0.4 * random.standard_normal(n_items)[cols]
    stars = np.clip(np.round(taste + offsets + 0.7 * random.standard_normal(len(rows))), 1, 5)
    known, asked = slice(n_entries), slice(n_entries, n_entries + _ASKED)
    observed = sp.coo_array((stars[known], (rows[known], cols[known])), shape=(n_users, n_items))
    return Generated(observed, rows[asked], cols[asked], stars[asked], relative=False)


def noisy(shape, rank, n_entries, noise, seed):
    """Uniform cells in no order, of a matrix with variance 1. The cells asked for have noise too: the floor."""
    random = np.random.default_rng(seed)
    left, right = (random.standard_normal((size, rank)) / rank**0.25 for size in shape)
    cells = np.sort(random.integers(shape[0] * shape[1], size=int(1.2 * n_entries) + 2 * _ASKED))
    cells = random.permutation(cells[np.append(True, cells[1:] > cells[:-1])])[: n_entries + _ASKED]
    rows, cols = (lines.astype(np.int32) for lines in np.divmod(cells, shape[1]))
    values = _at(left, right, rows, cols) + noise * random.standard_normal(len(cells))
    known, asked = slice(_ASKED, None), slice(_ASKED)
    observed = sp.coo_array((values[known], (rows[known], cols[known])), shape=shape)
    return Generated(observed, rows[asked], cols[asked], values[asked], relative=False)


def with_runs(matrix, time_axis, length, to_the_end, seed=1):
    """A real panel with a tenth hidden. Where time runs down, columns have their own units, and errors are in those."""
    random = np.random.default_rng(seed)
    series = matrix.T if time_axis else matrix
    if to_the_end:
        hidden = np.arange(len(series))[:, None] >= len(series) * np.where(
            random.random(series.shape[1]) < 0.4, random.uniform(0.6, 0.9, series.shape[1]), 1
        )
    else:
        hidden = (random.random((len(series) // length + 1, series.shape[1])) < 0.1).repeat(length, axis=0)[
            : len(series)
        ]
    hidden = hidden.T if time_axis else hidden
    known = np.nonzero(~hidden & ~np.isnan(matrix))
    asked = np.nonzero(hidden & ~np.isnan(matrix))
    units = 1.0 if time_axis else np.nanstd(matrix, axis=0)[asked[1]]
    return Generated(sp.coo_array((matrix[known], known), shape=matrix.shape), *asked, matrix[asked], False, units)


def _exact(left, right, cells, random):
    n = len(left)
    known = np.divmod(cells, n)
    asked = np.divmod(random.choice(n * n, min(n * n, _ASKED), replace=False), n)
    return Generated(sp.coo_array((_at(left, right, *known), known), shape=(n, n)), *asked, _at(left, right, *asked))


def _at(left, right, rows, cols):
    return sum(a[rows] * b[cols] for a, b in zip(left.T.copy(), right.T.copy(), strict=True))
