"""Two small generalised linear models, by iteratively reweighted least squares (Nelder and Wedderburn, 1972).

The first coefficient is the intercept. The others have a Gaussian prior.
"""

import math
from collections.abc import Callable

import numpy as np
import scipy

from rankfill.kernels.arrays import Flags, Floats, rms

_MOST_STEPS, _TOLERANCE = 30, 1e-3


def logistic_regression(features: Floats, outcomes: Flags, ridge: float) -> Floats:
    def slopes(fit: Floats) -> tuple[Floats, Floats]:
        chances = scipy.special.expit(fit)
        return outcomes - chances, chances * (1 - chances)

    return _maximized(features, slopes, ridge, math.log(outcomes.sum() / (~outcomes).sum()))


def gamma_regression(features: Floats, sizes: Floats, ridge: float, weights: Floats | float = 1.0) -> Floats:
    """The log of the expected size. One that is far above its expectation counts as less."""

    def slopes(fit: Floats) -> tuple[Floats, Floats]:
        return weights * (np.minimum(sizes * np.exp(-np.clip(fit, -300, 300)), 10) - 1), weights * np.full(
            len(fit), 1.3
        )

    return _maximized(features, slopes, ridge, math.log(sizes.mean() + 1e-100))


def _maximized(
    features: Floats, slopes: Callable[[Floats], tuple[Floats, Floats]], ridge: float, intercept: float
) -> Floats:
    center = features.mean(axis=0)
    design = np.column_stack([np.ones(len(features)), features - center])
    coefficients, prior = np.append(intercept, np.zeros(len(center))), np.append(1e-6, np.full(len(center), ridge))
    for _ in range(_MOST_STEPS):
        first, second = slopes(design @ coefficients)
        step = np.linalg.solve((design.T * second) @ design + np.diag(prior), first @ design - prior * coefficients)
        moved = rms(design @ step)
        coefficients += step / max(moved, 1.0)
        if moved < _TOLERANCE:
            break
    coefficients[0] -= center @ coefficients[1:]
    return coefficients
