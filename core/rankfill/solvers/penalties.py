"""Penalties on singular values, each as its value and its weights (the gradient)."""

from typing import Protocol

import numpy as np

from rankfill.kernels.arrays import Floats

# Added to each singular value, as a share of the largest. Without it a zero has infinite weight and never returns.
_LEAST_SMOOTHING, _MOST_SMOOTHING = 1e-3, 0.1


class Penalty(Protocol):
    """`s` is the current spectrum: positive, falling and not empty."""

    @property
    def degree(self) -> int:
        """Scaling the matrix by c scales the value by c ** degree."""

    def value(self, s: Floats) -> float: ...

    def weights(self, s: Floats, at: Floats, blur: float = 0.0) -> Floats:
        """The cost of raising a singular value that stands at each of `at`, which may be zero.

        Values under `blur` are not yet told from zero.
        """


class Nuclear:
    """sum(s)"""

    degree = 1

    def value(self, s: Floats) -> float:
        return float(s.sum())

    def weights(self, s: Floats, at: Floats, blur: float = 0.0) -> Floats:
        return np.ones_like(at)


class Entropy:
    """-sum(q log q), with q = s / sum(s)"""

    degree = 0

    def value(self, s: Floats) -> float:
        shares = s / s.sum()
        return float(-shares @ np.log(shares))

    def weights(self, s: Floats, at: Floats, blur: float = 0.0) -> Floats:
        smoothing = min(max(blur, _LEAST_SMOOTHING * s[0]), _MOST_SMOOTHING * s[0])
        smoothed = s + smoothing
        gradient = (-np.log((at + smoothing) / smoothed.sum()) - self.value(smoothed)) / smoothed.sum()
        # The ENM slides hold that this is never negative. It is for s = (10, 5, 1), and would inflate the large values.
        return np.maximum(gradient, 0.0)


class LogDet:
    """sum(log(1 + s / eps)), with eps a tenth of the largest value (Fazel, Hindi and Boyd, 2003)"""

    degree = 0
    _EPS = 0.1

    def value(self, s: Floats) -> float:
        return float(np.log1p(s / (self._EPS * s[0])).sum())

    def weights(self, s: Floats, at: Floats, blur: float = 0.0) -> Floats:
        return np.asarray(1 / (at + self._EPS * s[0]))
