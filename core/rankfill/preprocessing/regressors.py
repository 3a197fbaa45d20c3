"""What is known of a row or a column apart from its values: whom it shares entries with, and its features."""

import numpy as np

from rankfill.data.changes import Ones, Standardized
from rankfill.data.entries import Entries
from rankfill.kernels.arrays import Floats, Indices
from rankfill.linalg.partial_svd import PartialSvd

_PATTERN_VECTORS, _FEWEST_LINES, _UNEVEN = 32, 50, 0.25
# Counts are raised by this many times their mean, or the vectors would be of a few rare rows and columns.
_SMOOTHING = 3
# The prior variance of all that a group of regressors explains, over that of what it leaves.
_EXPLAINED = 0.1


def popularity(counts: Indices) -> Floats | None:
    """The centred log of the counts, where they differ by more than chance."""
    logs = np.log(counts + 1.0)
    logs -= logs.mean()
    return logs if len(logs) > _FEWEST_LINES and logs @ logs > _UNEVEN * len(logs) else None


def regressors(entries: Entries, features: tuple[Floats | None, Floats | None], seed: int) -> tuple[Floats, Floats]:
    """For the rows and for the columns: centred, and scaled so that each coefficient has a standard normal prior."""
    sides = zip(_pattern_vectors(entries, seed), features, strict=True)
    rows, cols = (np.hstack([_scaled(own) for own in groups if own is not None]) for groups in sides)
    return rows, cols


def _pattern_vectors(entries: Entries, seed: int) -> tuple[Floats, Floats]:
    """The normalised pattern's singular vectors that stand above chance, less the first, which is popularity."""
    (m, n), counts = entries.shape, (entries.counts, entries.col_counts)
    if min(m, n) <= _FEWEST_LINES or all(popularity(own) is None for own in counts):
        return np.zeros((m, 0)), np.zeros((n, 0))
    by_row, by_col = (own + _SMOOTHING * own.mean() for own in counts)
    pattern = entries.changed(Ones()).changed(Standardized.of((m, n), scales=(by_row**0.5, by_col**0.5))).kept()
    found = PartialSvd((m, n), seed, _PATTERN_VECTORS).leading(pattern, None, _PATTERN_VECTORS)
    # The largest singular value of a random pattern with such counts.
    by_chance = np.sqrt(np.mean(counts[0] / by_row) / by_col.mean()) + np.sqrt(
        np.mean(counts[1] / by_col) / by_row.mean()
    )
    kept = np.flatnonzero(found.s > by_chance)[1:]
    return found.u[:, kept] * found.s[kept], found.v[:, kept] * found.s[kept]


def _scaled(group: Floats) -> Floats:
    group = group - group.mean(axis=0, dtype=float)
    return group * np.sqrt(_EXPLAINED * len(group) / (np.vdot(group, group) or 1.0))
