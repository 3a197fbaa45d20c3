"""A linear model of coregionalisation on a circle (Guinness, 2019), fitted by maximum likelihood.

Each component has a covariance of its own between the variables. A step of the fit is one of EM, lengthened by the
share that is missing, with what the gaps leave uncertain taken from a few conditional simulations.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
import scipy

from rankfill.kernels.arrays import Floats
from rankfill.linalg.interpolation import interpolated
from rankfill.predictors.temporal.components import circle_length, spectra
from rankfill.predictors.temporal.smoothing import Gaps, Precision, mixed

_FIRST_STEPS, _STEPS, _LONGEST_STEP, _MOST_CHANGE = 5, 10, 2.5, 5.0
_SIMULATED_CELLS, _MOST_SIMULATIONS = 70_000, 4
# The tolerance of conjugate gradients and their most steps: within a step of the fit, and for the fills.
_ROUGHLY, _CLOSELY = (0.05, 8), (2e-3, 150, 30)
# A component's correlations are drawn toward those of all, by so many degrees of freedom for each variable.
_PRIOR_FREEDOM = 0.4


@dataclass(frozen=True, eq=False)
class Process:
    """Of series with the shape (entities, variables, steps), NaN for a gap, and changes of about 1."""

    periods: Floats
    span: int
    covariances: Floats
    together: Floats
    """For each variable, the variance of the path that all entities share, over that of each one's own."""

    @classmethod
    def fit(cls, series: Floats, periods: Floats) -> Process:
        n_entities, n, span = series.shape
        length = circle_length(span, periods)
        components, (known, gaps) = spectra(length, span, periods), _on_circle(series, length)
        # Frequency 0 is the free level, and each other stands for its negative too.
        counted = components * np.append(0, np.full(components.shape[1] - 1, 2.0))
        process = cls(
            periods, span, _first_variances(known[0], components, counted).T[:, :, None] * np.eye(n), _together(series)
        )
        count = int(np.clip(_SIMULATED_CELLS // known.size, 1, 1 + min(n, _MOST_SIMULATIONS - 1)))
        noise = scipy.fft.rfft(np.random.default_rng(0).standard_normal((count, *known.shape[1:])))
        fills = np.zeros((1 + count, len(gaps.places)))
        stretch = min(known.size / (known.size - len(gaps.places)), _LONGEST_STEP)
        for _ in range(_STEPS):
            precision = process.precision(components, n_entities, length)
            roots = np.ascontiguousarray(np.linalg.cholesky(precision.matrices.T).transpose(1, 2, 0))
            simulated = precision.own_part(scipy.fft.irfft(mixed(roots, noise), length))
            pulls = gaps.of(np.vstack([0 * known, simulated]) - precision.times(_completed(known, gaps, fills)))
            fills += gaps.solve(precision, pulls, *_ROUGHLY)
            weighted = precision.weighted(_completed(known, gaps, fills))
            weighted[1:] /= np.sqrt(count)
            parts = weighted.reshape(-1, n, weighted.shape[-1]).T
            parts = np.concatenate([parts.real, parts.imag], axis=2)
            seen = np.tensordot(counted, parts @ parts.mT, 1) / length
            expected = n_entities * np.tensordot(counted, precision.matrices.T, 1)
            covariances = _steadied(_stepped(process.covariances, seen, expected, stretch), expected)
            process = replace(
                process, covariances=covariances + 1e-10 * np.eye(n) / components.max(axis=1)[:, None, None]
            )
        return process

    def precision(self, components: Floats, n_entities: int, length: int) -> Precision:
        return Precision.of(components, self.covariances, 1 - (1 + n_entities * self.together) ** -0.5, length)

    def smoother(self, shape: tuple[int, ...]) -> Callable[[Floats], Floats]:
        """Gives series of this shape with the conditional means in their gaps."""
        length = circle_length(shape[-1], self.periods)
        precision = self.precision(spectra(length, self.span, self.periods), shape[0], length)

        def smoothed(series: Floats) -> Floats:
            values, gaps = _on_circle(series, length)
            values += gaps.spread(gaps.solve(precision, -gaps.of(precision.times(values)), *_CLOSELY))
            return values[0, ..., : shape[-1]]

        return smoothed


def _completed(known: Floats, gaps: Gaps, fills: Floats) -> Floats:
    """The data with its fills, and then the simulated errors of those."""
    values = gaps.spread(fills)
    values[0] += known[0]
    return values


def _first_variances(values: Floats, components: Floats, counted: Floats) -> Floats:
    """Of each variable's components, by Whittle's likelihood of the interpolated series. None starts near zero."""
    power = (np.abs(scipy.fft.rfft(values)) ** 2).mean(axis=0) / values.shape[-1] + 1e-10
    variances = np.ones((len(power), 1)) / components.mean(axis=1)
    for _ in range(_FIRST_STEPS):
        inverse = 1 / (variances @ components)
        variances *= (power * inverse**2) @ counted.T / (inverse @ counted.T)
    return variances + 0.02 / (components / (variances @ components)[:, None])[..., 1:].max(axis=2)


def _stepped(covariances: Floats, seen: Floats, expected: Floats, stretch: float) -> Floats:
    """Each one scaled by how far its score's two terms differ, as in Fellner and Schall's update."""
    root = np.linalg.cholesky(expected)
    inverse = np.linalg.inv(root)
    ratios, axes = np.linalg.eigh(inverse @ seen @ inverse.mT)
    factors = np.clip(ratios.clip(1e-9) ** stretch, 1 / _MOST_CHANGE, _MOST_CHANGE)
    step = inverse.mT @ (axes * np.sqrt(factors)[:, None]) @ axes.mT @ root.mT
    return step @ covariances @ step.mT


def _steadied(covariances: Floats, expected: Floats) -> Floats:
    n = covariances.shape[1]
    freedom, deviations = (
        np.einsum("kij,kij->k", covariances, expected)[:, None, None] / n,
        np.sqrt(np.einsum("kii->ki", covariances)),
    )
    sizes = deviations[:, :, None] * deviations[:, None]
    pooled = 0.8 * (covariances / sizes * freedom).sum(axis=0) / freedom.sum() + 0.2 * np.eye(n)
    share = _PRIOR_FREEDOM * n / (freedom + _PRIOR_FREEDOM * n) + 1e-6
    return covariances + share * (pooled * sizes - covariances)


def _on_circle(series: Floats, length: int) -> tuple[Floats, Gaps]:
    values = np.pad(series, ((0, 0), (0, 0), (0, length - series.shape[-1])), constant_values=np.nan)
    return interpolated(values, circular=True)[None], Gaps(np.isnan(values))


def _together(series: Floats) -> Floats:
    """From an analysis of variance of the changes: how much more they agree between entities than by chance."""
    changes = np.diff(series)
    counts = (~np.isnan(changes)).sum(axis=0)
    between = (np.nansum(changes, axis=0) ** 2 / np.maximum(counts, 1)).sum(axis=1)
    n_steps, n_within = np.maximum((counts > 0).sum(axis=1), 1), np.maximum(counts - 1, 0).sum(axis=1)
    within = (np.nansum(changes**2, axis=(0, 2)) - between) / np.maximum(n_within, 1)
    excess = between / n_steps / np.maximum(within, 1e-12) - 1 - np.sqrt(8 / n_steps)
    return np.clip(excess, 0, 1e4) * n_steps / np.maximum(counts.sum(axis=1), 1) * (n_within > 0)
