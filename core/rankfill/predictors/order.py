"""Guesses for a matrix whose neighbouring rows or columns are alike, as in time or in an image."""

from collections.abc import Callable
from functools import partial, reduce

import numpy as np
import scipy

from rankfill.data.entries import Observed
from rankfill.kernels.arrays import Flags, Floats
from rankfill.linalg.conjugate import conjugate_gradients
from rankfill.predictors.table import Table
from rankfill.preprocessing.standardization import Standardization, ZScores

Energy = Callable[[Floats], Floats]
"""The gradient of a quadratic form."""

_ALIKE = 0.3
_LAGS = 3
_TENSION = 0.05
# The autoregression is learned from the fills, and then once more from its own.
_ROUNDS = 2
_CG_STEPS, _CG_TOLERANCE = 60, 3e-3
_MOST_FOR_COVARIANCE = 400


def ordered_axes(observed: Observed, scale_columns: bool) -> list[int]:
    """Those along which neighbours are alike, the plainest first. Columns in their own units have no order."""
    known = observed.mask()
    values = observed.dense(
        Standardization.centered(observed, True).forward(observed).values if scale_columns else observed.values
    )
    likeness = [_likeness(values, known), 0.0 if scale_columns else _likeness(values.T, known.T)]
    return [axis for axis in np.argsort(likeness)[::-1].tolist() if likeness[axis] > max(_ALIKE, max(likeness) / 2.5)]


def guesses(table: Table, axes: list[int]) -> list[Floats]:
    if not axes:
        return []
    if axes[0] == 1:
        return [guess.T for guess in guesses(table.T, [1 - axis for axis in axes])]
    straight = _interpolated(table)
    smooth = _bent_least(table, axes, straight)
    start = table.filled(smooth if len(axes) == 2 else (smooth + table.values) / 2)
    return [straight, smooth, _surprised_least(start, both_ordered=len(axes) == 2)]


def remoteness(known: Flags) -> Floats:
    """The variance of a random walk down each column that is tied at the known cells: 0.5 in a lone gap."""
    index = np.arange(len(known), dtype=np.int32)[:, None]
    above = np.maximum.accumulate(np.where(known, index, -(2**29)), axis=0)
    below = np.minimum.accumulate(np.where(known, index, 2**29)[::-1], axis=0)[::-1]
    return 1 / (1 / np.maximum(index - above, 1e-9) + 1 / np.maximum(below - index, 1e-9))


def _interpolated(table: Table) -> Floats:
    """In straight lines down each column."""
    guess, index = table.values.copy(), np.arange(len(table.values))
    for col in np.flatnonzero(table.known.any(axis=0)):
        known = table.known[:, col]
        guess[:, col] = np.interp(index, index[known], table.values[known, col])
    return guess


def _bent_least(table: Table, axes: list[int], start: Floats) -> Floats:
    """A thin plate, or along one axis a cubic spline, through the known cells."""

    def laplacian(values: Floats) -> Floats:
        return reduce(
            np.add, (scipy.ndimage.correlate1d(values, [-1.0, 2.0, -1.0], axis, mode="nearest") for axis in axes)
        )

    return _least(lambda values: laplacian(laplacian(values) + _TENSION * values), table.filled(start))


def _surprised_least(table: Table, both_ordered: bool) -> Floats:
    """The fills that an autoregression down the columns finds likeliest, its surprises being correlated across them."""
    center = table.values.mean(axis=0)
    scale = table.values.std(axis=0) + 1e-3 * table.values.std() + 1e-30
    units = ZScores(center.mean(), scale.mean()) if both_ordered else ZScores(center, scale)
    scaled = Table(units.forward(table.values), table.known)
    for _ in range(_ROUNDS):
        down = _whitening(scaled.values)
        surprises = scipy.ndimage.correlate1d(scaled.values, down, 0, mode="nearest")
        across = _across_by_filter(_whitening(surprises.T)) if both_ordered else _across_by_covariance(surprises)
        scaled = scaled.filled(_least(partial(_filtered, np.convolve(down, down[::-1]), across), scaled))
    return units.inverse(scaled.values)


def _filtered(kernel: Floats, across: Energy, values: Floats) -> Floats:
    return across(scipy.ndimage.correlate1d(values, kernel, 0, mode="reflect"))


def _whitening(values: Floats) -> Floats:
    """The filter that leaves what the rows above do not predict."""
    lags = max(1, min(_LAGS, len(values) // 4))
    shifted = np.stack([values[lag : len(values) - lags + lag].ravel() for lag in range(lags + 1)])
    gram = shifted @ shifted.T
    return np.append(-np.linalg.solve(gram[:-1, :-1] + 1e-7 * (gram[0, 0] + 1e-30) * np.eye(lags), gram[:-1, -1]), 1)


def _across_by_filter(whitening: Floats) -> Energy:
    return lambda values: scipy.ndimage.correlate1d(values, np.convolve(whitening, whitening[::-1]), 1, mode="reflect")


def _across_by_covariance(surprises: Floats) -> Energy:
    m, n = surprises.shape
    if n > _MOST_FOR_COVARIANCE:
        return lambda values: values
    covariance = surprises.T @ surprises / m
    ridge = (0.01 + n / m) * covariance.diagonal() + 1e-4 * covariance.diagonal().mean() + 1e-30
    precision = np.linalg.inv(covariance + np.diag(ridge)).astype(np.float32)
    return lambda values: values @ precision


def _least(energy: Energy, start: Table) -> Floats:
    gaps = (~start.known).astype(np.float32)
    values = start.values.astype(np.float32)
    change, _ = conjugate_gradients(
        lambda d: energy(d) * gaps, lambda r: r, -energy(values) * gaps, _CG_STEPS, _CG_TOLERANCE
    )
    return start.values + change


def _likeness(values: Floats, known: Flags) -> float:
    """The log of how much more known cells differ from those of rows far away than from the cell below."""
    step, differences = max(1, values.size // 100_000), []
    values, known = values[:, ::step], known[:, ::step]
    for lag in 1, int(0.37 * len(values)):
        both = known[lag:] & known[: len(known) - lag]
        if len(values) < 12 or both.sum() < 20:
            return 0.0
        differences.append(np.abs(values[lag:] - values[:-lag])[both].mean())
    return float(np.log(differences[1] / max(differences[0], 1e-6 * differences[1]))) if differences[1] else 0.0
