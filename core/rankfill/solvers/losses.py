"""Each loss as its value, and as a parabola that stands in for it near the present fit."""

from collections.abc import Callable
from dataclasses import dataclass
from enum import StrEnum

import numpy as np
import scipy

from rankfill.kernels.arrays import Flags, Floats, Indices


class Loss(StrEnum):
    """How a column's values come about. `logistic`, `ordinal` and `categorical` fill with the column's own values."""

    SQUARED = "squared"
    HUBER = "huber"
    ABSOLUTE = "absolute"
    LOGISTIC = "logistic"
    POISSON = "poisson"
    ORDINAL = "ordinal"
    CATEGORICAL = "categorical"

    @property
    def has_levels(self) -> bool:
        return self in (Loss.LOGISTIC, Loss.ORDINAL, Loss.CATEGORICAL)

    @property
    def is_robust(self) -> bool:
        return self in (Loss.HUBER, Loss.ABSOLUTE)

    @property
    def is_numeric(self) -> bool:
        return self is Loss.SQUARED or self.is_robust


@dataclass(frozen=True)
class Curve:
    """Functions of the values, the fit, and the residual at which a robust loss turns from a parabola to a line."""

    value: Callable[[Floats, Floats, float], Floats]
    parabola: Callable[[Floats, Floats, float], tuple[Floats | float, Floats]]
    """The weight w and the target z of w * (z - fit)^2."""


def _huber(x: Floats, fit: Floats, threshold: float) -> Floats:
    residuals = np.abs(x - fit)
    return np.minimum(residuals, threshold) * (2 * residuals - np.minimum(residuals, threshold))


def _logistic_parabola(x: Floats, fit: Floats, _threshold: float) -> tuple[Floats, Floats]:
    """The quadratic bound of Jaakkola and Jordan (2000)."""
    size = np.maximum(np.abs(fit), 1e-6)
    curvature = np.tanh(size / 2) / (2 * size)
    return curvature / 2, fit + (x - scipy.special.expit(fit)) / curvature


def _poisson_parabola(x: Floats, fit: Floats, _threshold: float) -> tuple[Floats, Floats]:
    """Newton's, made steeper below the count so that no step overshoots far."""
    rate = rates(fit)
    curvature = np.maximum(rate, (rate + x) / 2)
    return curvature / 2, fit + (x - rate) / curvature


def rates(fit: Floats) -> Floats:
    return np.exp(np.clip(fit, -30, 230))


_BINARY = Curve(lambda x, fit, _: np.logaddexp(0, fit) - x * fit, _logistic_parabola)
CURVES = {
    Loss.SQUARED: Curve(lambda x, fit, _: (x - fit) ** 2, lambda x, _fit, _: (1.0, x)),
    Loss.HUBER: Curve(_huber, lambda x, fit, threshold: (threshold / np.maximum(np.abs(x - fit), threshold), x)),
    Loss.ABSOLUTE: Curve(
        lambda x, fit, _: np.abs(x - fit),
        lambda x, fit, threshold: (0.5 / np.maximum(np.abs(x - fit), 0.05 * threshold), x),
    ),
    Loss.POISSON: Curve(lambda x, fit, _: rates(fit) - x * fit, _poisson_parabola),
    Loss.LOGISTIC: _BINARY,
    Loss.ORDINAL: _BINARY,
    Loss.CATEGORICAL: _BINARY,
}
LOSSES = list(Loss)
WITH_LEVELS = [loss for loss in Loss if loss.has_levels]


def has_loss(codes: Indices, *losses: Loss) -> Flags:
    """For places in `LOSSES`, whether each stands for one of these."""
    return np.isin(codes, [LOSSES.index(loss) for loss in losses])
