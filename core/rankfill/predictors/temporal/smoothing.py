"""The likeliest values in the gaps of series on a circle, whose precision the Fourier transform makes diagonal.

Arrays have the shape (copies, entities, variables, steps).
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import scipy

from rankfill.kernels import spectra
from rankfill.kernels.arrays import Flags, Floats, Indices
from rankfill.linalg.conjugate import Linear, conjugate_gradients

_LAGS = 4
_FREQUENCIES_AT_ONCE = 4096


@dataclass(frozen=True, eq=False)
class Precision:
    matrices: Floats
    """Between the variables, for each frequency along the last axis."""
    shared: Floats
    """For each variable, the share of the entities' mean that is a common path, and so is no surprise."""
    length: int

    @classmethod
    def of(cls, components: Floats, covariances: Floats, shared: Floats, length: int) -> Precision:
        """The sum of the components' spectra, each times its covariance. Each series has a free level."""
        matrices = np.empty((*covariances.shape[1:], components.shape[1]))
        for start in range(0, components.shape[1], _FREQUENCIES_AT_ONCE):
            own = slice(start, start + _FREQUENCIES_AT_ONCE)
            summed = np.tensordot(components[:, own].T, covariances, 1)
            matrices[..., own] = (np.linalg.inv(summed) if len(shared) > 1 else 1 / summed).T
        matrices[..., 0] *= 1e-4
        return cls(matrices, shared, length)

    def own_part(self, values: Floats) -> Floats:
        return values - self.shared[:, None] * values.mean(axis=1, keepdims=True) if self.shared.any() else values

    def weighted(self, values: Floats) -> Floats:
        """The spectra of the entities' own parts, times the precision."""
        return mixed(self.matrices, scipy.fft.rfft(self.own_part(values)))

    def times(self, values: Floats) -> Floats:
        return self.own_part(scipy.fft.irfft(self.weighted(values), self.length))

    @cached_property
    def bands(self) -> Floats:
        """For each variable, the precision between near steps of the closest short autoregression."""
        own = self.matrices.diagonal().T.copy()
        own[:, 0] = own[:, 1]
        lags = np.abs(np.arange(_LAGS + 1)[:, None] - np.arange(_LAGS + 1))
        covariances = scipy.fft.irfft(1 / own, self.length)[:, lags]
        filters = np.linalg.inv(covariances * (1 + 1e-11 * (lags == 0)))[:, 0]
        return np.array([np.correlate(each, each, "full")[_LAGS:] / each[0] for each in filters])


class Gaps:
    """The cells to solve for."""

    def __init__(self, is_gap: Flags) -> None:
        self._shape, self.places = is_gap.shape, np.flatnonzero(is_gap)
        series, steps = np.divmod(self.places, is_gap.shape[-1])
        apart, variables = steps + series * (is_gap.shape[-1] + _LAGS), series % is_gap.shape[1]
        # For each gap and each of the next few, where their precision stands in the bands.
        self._in_bands: Indices = np.full((_LAGS + 1, len(steps)), _LAGS + 1, np.int32)
        for later in range(min(_LAGS + 1, len(steps))):
            count = len(steps) - later
            self._in_bands[later, :count] = np.minimum(apart[later:] - apart[:count], _LAGS + 1)
        self._in_bands += variables * (_LAGS + 2)

    def of(self, values: Floats) -> Floats:
        return values.reshape(len(values), -1).take(self.places, axis=1)

    def spread(self, fills: Floats) -> Floats:
        values = np.zeros((len(fills), *self._shape))
        values.reshape(len(fills), -1)[:, self.places] = fills
        return values

    def solve(self, precision: Precision, pulls: Floats, tolerance: float, banded: int, diagonal: int = 0) -> Floats:
        """The fills that the precision turns into these pulls, in at most so many steps with each preconditioner.

        The bands suit a random walk. A smooth curve under noise stalls them, and its precision is nearly diagonal.
        """

        def apply(fills: Floats) -> Floats:
            return self.of(precision.times(self.spread(fills)))

        fills, n_steps = conjugate_gradients(apply, self._by_bands(precision), pulls, banded, tolerance)
        if diagonal and n_steps == banded:
            own = precision.matrices.diagonal().mean(axis=0)[self._in_bands[0] // (_LAGS + 2)]
            fills += conjugate_gradients(apply, lambda left: left / own, pulls - apply(fills), diagonal, tolerance)[0]
        return fills

    def _by_bands(self, precision: Precision) -> Linear:
        bands = np.pad(precision.bands, ((0, 0), (0, 1)))
        bands[:, 0] *= 1 + 1e-10
        root = scipy.linalg.cholesky_banded(bands.take(self._in_bands), lower=True, check_finite=False).T.copy()
        root[:, 0] = 1 / root[:, 0]

        def precondition(left: Floats) -> Floats:
            spectra.solve_banded(root, solved := left.copy())
            return solved

        return precondition


def mixed(matrices: Floats, values: np.ndarray) -> np.ndarray:
    """Each frequency's matrix times the variables' values there."""
    result, shape = np.zeros(values.shape, complex), (-1, len(matrices), 2 * values.shape[-1])
    spectra.mix(matrices, values.view(float).reshape(shape), result.view(float).reshape(shape))
    return result
