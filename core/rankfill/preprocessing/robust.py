"""Measures of size that a few gross errors cannot move (Huber, 1964)."""

import numpy as np

from rankfill.data.entries import Observed
from rankfill.kernels.arrays import Flags, Floats, rms

# The median absolute value of a standard normal, and the threshold at which Huber's loss keeps 95% of its efficiency.
_NORMAL_MEDIAN, _HUBER = 0.6745, 1.345
PROBED = 50_000


def deviation(residuals: Floats) -> float:
    """The median absolute value, scaled to be the standard deviation of a normal."""
    return float(np.median(np.abs(residuals[:: len(residuals) // PROBED + 1]))) / _NORMAL_MEDIAN


def huber_threshold(residuals: Floats) -> float:
    return _HUBER * deviation(residuals)


def huber_roots(sizes: Floats, share: float = 0.95) -> Floats:
    """The roots of Huber's weights for errors of these sizes, with the threshold above this share of them."""
    return np.sqrt(np.minimum(1, (np.quantile(sizes, share) + 1e-300) / (sizes + 1e-300)))


def clipped_rms(residuals: Floats) -> float:
    """The root mean square, with each value held to three deviations. If most are zero, none is held."""
    limit = 3 * deviation(residuals) or np.inf
    return rms(np.clip(residuals, -limit, limit))


def winsorized(observed: Observed) -> Observed:
    """Each value held to 8 times the geometric mean of its column's magnitudes."""
    magnitudes = np.abs(observed.values)
    logs = np.log(magnitudes, out=np.zeros(len(observed)), where=magnitudes > 0)
    limits = (
        8 * np.exp(observed.col_sums(logs) / np.maximum(observed.col_sums((magnitudes > 0) * 1.0), 1))[observed.cols]
    )
    return observed.with_values(np.clip(observed.values, -limits, limits))


def suspects(residuals: Floats, values: Floats) -> Flags:
    """Far off, against both the other residuals and the data's own variation."""
    return np.abs(residuals) > max(
        6 * deviation(residuals), 0.05 * deviation(values - np.median(values)), 1e-6 * deviation(values)
    )
