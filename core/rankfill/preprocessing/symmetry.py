"""Matrices in which cell (i, j) is cell (j, i), such as correlations, distances and kernels."""

from dataclasses import dataclass

import numpy as np

from rankfill.data.entries import Observed
from rankfill.data.errors import InvalidInput
from rankfill.data.labels import Labels
from rankfill.kernels.arrays import Flags, Floats

# Mirrored values may differ by this share of the usual deviation, as they do after rounding.
_ROUNDING = 1e-5
_PROBED, _BY_CHANCE = 5000, 1e-4


@dataclass(frozen=True, eq=False)
class Symmetry:
    entries: Observed
    """To be fitted: each with its mirror image, and without a constant diagonal, which no low rank explains."""
    diagonal: float | None

    @classmethod
    def of(cls, observed: Observed) -> Symmetry:
        known, diagonal = observed.whole(), _constant_diagonal(observed)
        rows, cols = np.append(known.rows, known.cols), np.append(known.cols, known.rows)
        kept = (rows != cols) | (diagonal is None) | (rows == cols).all()
        return cls(Observed.from_cells(known.shape, rows[kept], cols[kept], np.tile(known.values, 2)[kept]), diagonal)

    @property
    def is_correlation(self) -> bool:
        return self.diagonal == 1 and bool(np.abs(self.entries.values).max() <= 1 + _ROUNDING)

    @property
    def has_gaps(self) -> bool:
        n = self.entries.shape[0]
        return len(self.entries) + n * (self.diagonal is not None) < n * n


def check_symmetric(observed: Observed) -> None:
    if observed.shape[0] != observed.shape[1]:
        raise InvalidInput("symmetric: the matrix is {} x {}, which is not square.".format(*observed.shape))
    if cell := _first_conflict(observed.whole()):
        raise InvalidInput("symmetric: the cells at row {0}, column {1} and row {1}, column {0} differ.".format(*cell))


def is_symmetric(observed: Observed, labels: Labels) -> bool:
    """Whether mirrored entries agree: too often for chance, or where the diagonal or the labels suggest it."""
    if observed.shape[0] != observed.shape[1] or observed.shape[0] < 3:
        return False
    positions = np.arange(0, len(observed), len(observed) // _PROBED + 1)
    rows = np.searchsorted(observed.starts, positions, side="right") - 1
    cols, values = observed.cols[positions], observed.values[positions]
    mirrored, off = observed.positions(cols, rows), rows != cols
    paired = (mirrored >= 0) & (rows < cols)
    if not off.any() or _differ(values[paired], observed.values[mirrored[paired]], values).any():
        return False
    repeats = np.unique_counts(values[(rows < cols) | (off & (mirrored < 0))]).counts
    chance = (repeats @ (repeats - 1.0) + 1) / (repeats.sum() * (repeats.sum() - 1.0) + 1)
    diagonal, is_triangle = _constant_diagonal(observed), len(np.unique(rows[off] < cols[off])) == 1
    same_labels = labels.rows is not None and labels.cols is not None and labels.rows.array.equals(labels.cols.array)
    is_usual = (diagonal == 1 and np.abs(values).max() <= 1 + _ROUNDING) or (diagonal == 0 and values.min() >= 0)
    is_suggested = (is_usual or same_labels) and (is_triangle or paired.any()) and chance < 1
    return bool(is_suggested or chance ** paired.sum() < _BY_CHANCE) and not _first_conflict(observed.whole())


def _constant_diagonal(observed: Observed) -> float | None:
    positions = observed.positions(*[np.arange(observed.shape[0])] * 2)
    values = observed.values[positions[positions >= 0]].astype(float).round(6)
    return (
        float(values[0]) if 2 * len(values) > observed.shape[0] and values[0] in (0, 1) and not np.ptp(values) else None
    )


def _first_conflict(known: Observed) -> tuple[int, int] | None:
    differs = _differ(known.values, known.values_at(known.cols, known.rows), known.values)
    return (int(known.rows[differs.argmax()]), int(known.cols[differs.argmax()])) if differs.any() else None


def _differ(values: Floats, mirrored: Floats, sample: Floats) -> Flags:
    """The median deviation, since neither an offset nor a typo may make all values look alike."""
    deviations = np.abs(sample - np.median(sample))
    usual = np.median(deviations[deviations > 0]) if deviations.any() else 0.0
    return np.asarray(np.abs(values - mirrored) > _ROUNDING * usual + 1e-14 * np.abs(values))
