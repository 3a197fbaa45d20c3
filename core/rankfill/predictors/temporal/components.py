"""The kinds of movement that a series is a sum of, each as a power spectrum."""

import math

import numpy as np
import scipy

from rankfill.kernels.arrays import Floats

_SHORT_MARGIN, _LONG_MARGIN, _SPARE_CYCLES = 100, 4096, 50
# The log of the ratio between one time scale and the next.
_SCALE_STEP = 1.8
# How fast a cycle's harmonics fall off, and after how many rounds a changing one has changed.
_SMOOTHNESS, _CHANGING = (0.25, 1, 3.5), 2


def circle_length(n_steps: int, periods: Floats) -> int:
    """A series is a part of a circle, with room to get back to its start, and as near whole cycles as can be."""
    least = n_steps + int(max(min(1.5 * n_steps, _SHORT_MARGIN), min(n_steps / 5, _LONG_MARGIN)))
    if not len(periods):
        return scipy.fft.next_fast_len(least, real=True)
    fewest, shortest = scipy.fft.next_fast_len(int(np.ceil(least / periods.max()))), periods.min()
    # Whole cycles of a fractional period can come to a prime length, whose transform takes ten times as long.
    counts = range(fewest, fewest + min(fewest // 8, _SPARE_CYCLES) + 1)
    lengths = (max(round(round(count * periods.max() / shortest) * shortest), least) for count in counts)
    return min(lengths, key=_transform_cost)


def _transform_cost(length: int) -> int:
    """A fast Fourier transform's work goes as the length times the sum of its prime factors."""
    left, total = length, 0
    for factor in range(2, math.isqrt(length) + 1):
        while left % factor == 0:
            left, total = left // factor, total + factor
    return length * (total + (left if left > 1 else 0))


def spectra(length: int, span: int, periods: Floats) -> Floats:
    """A row for each component, at the frequencies of a circle. `span` is the length that was fitted on.

    There is noise; a random walk and a smooth curve, each pulled back over several time scales; and for each period
    a cycle that is rough or smooth, and lasts, changes at random, or changes steadily.
    """
    angles = 2 * np.pi * np.fft.rfftfreq(length)
    steps, rows = 4 * np.sin(angles / 2) ** 2, [np.ones(len(angles))]
    for scale in np.geomspace(1.5, span, max(round(np.log(span) / _SCALE_STEP), 1) + 1):
        walk = 1 / (steps + scale**-2)
        rows += [walk, walk**2]
    for period in periods:
        fundamental = (2 * np.pi / period) ** 2
        falling = fundamental / (steps + fundamental) * (angles > np.pi / period)
        for n_rounds in _CHANGING, 2 * span / period:
            comb = 1 / (4 * np.sin(angles * period / 2) ** 2 + n_rounds**-2)
            rows += [comb * falling**power for power in _SMOOTHNESS]
        comb = 1 / (4 * np.sin(angles * period / 2) ** 2 + (period / span) ** 2)
        rows += [comb**2 * falling**power for power in _SMOOTHNESS[1:]]
    return np.array(rows)
