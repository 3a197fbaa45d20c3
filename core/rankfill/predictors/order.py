"""Guesses along an order that `temporal/` does not serve alone: in images, and in sparse, huge or very many series."""

from collections.abc import Callable
from functools import partial, reduce

import numpy as np
import scipy

from rankfill.kernels.arrays import Floats
from rankfill.linalg.conjugate import conjugate_gradients
from rankfill.linalg.interpolation import interpolated
from rankfill.predictors.tiles import Table
from rankfill.preprocessing.standardization import ZScores

Energy = Callable[[Floats], Floats]
"""The gradient of a quadratic form."""

N_GUESSES = 3
_LAGS = 3
_TENSION = 0.05
# The autoregression is learned from the fills, and then once more from its own.
_ROUNDS = 2
_CG_STEPS, _CG_TOLERANCE = 60, 3e-3
_MOST_FOR_COVARIANCE = 400


def guesses(table: Table, axes: list[int]) -> list[Floats]:
    if not axes:
        return []
    if axes[0] == 1:
        return [guess.T for guess in guesses(table.T, [1 - axis for axis in axes])]
    lines = interpolated(np.where(table.known, table.values, np.nan).T).T
    straight = np.where(table.known.any(axis=0), lines, table.values)
    smooth = _bent_least(table, axes, straight)
    start = table.filled(smooth if len(axes) == 2 else (smooth + table.values) / 2)
    return [straight, smooth, _surprised_least(start, both_ordered=len(axes) == 2)]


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
    units = ZScores(center.mean(keepdims=True), scale.mean(keepdims=True)) if both_ordered else ZScores(center, scale)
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
