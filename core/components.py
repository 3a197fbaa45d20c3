"""Finds the low-rank components that stand out from the noise in a misfit."""

import numpy as np

from core.arrays import Floats
from core.lowrank import LowRank
from core.observed import Observed
from core.products import sample
from core.svd import Engine

_ABOVE_EDGE = 1.1
_CLEAR_GAP = 1.15


def standing_out(pattern: Observed, misfit: Floats, seed: int, most: int, least: int = 0) -> LowRank:
    """Between `least` and `most` components, scaled to fit the misfit as well as they can together.

    Once every line has the same energy, noise has no singular value above a known edge, whatever the pattern.
    """
    row_scales, col_scales, even = _evened(pattern, misfit)
    edge = float(np.linalg.norm(even)) * (pattern.shape[0] ** -0.5 + pattern.shape[1] ** -0.5)
    engine, width = Engine(pattern, seed, most), max(16, least)
    while True:
        found = engine.leading(even, None, width)
        if found.rank < width or found.s[-1] < edge or width > most or found.rank == min(pattern.shape):
            break
        width *= 2
    before_gap = found.s > _CLEAR_GAP * np.append(found.s[1:], np.inf)
    real = np.flatnonzero((found.s > _ABOVE_EDGE * edge) | (before_gap & (found.s > 0.8 * edge)))
    found = found.leading(min(max(int(real.max(initial=-1)) + 1, least), most))
    left, right = found.u * row_scales[:, None], found.v * found.s * col_scales[:, None]
    if not found.rank:
        return found
    values = sample(pattern, left, right)
    return LowRank.from_factors(left, right * (values @ misfit) / (values @ values))


def _evened(pattern: Observed, misfit: Floats) -> tuple[Floats, Floats, Floats]:
    """Scales for the rows and the columns, and the misfit divided by them."""
    squares = misfit**2
    row_scales = _damped_roots(pattern.row_sums(squares))
    squares /= np.repeat(row_scales**2, pattern.counts)
    col_scales = _damped_roots(pattern.col_sums(squares))
    return row_scales, col_scales, misfit / (np.repeat(row_scales, pattern.counts) * col_scales.take(pattern.cols))


def _damped_roots(energies: Floats) -> Floats:
    """A line with next to no energy is not blown up to look like the others."""
    return np.sqrt(energies / (energies.mean() or 1.0) + 0.1)
