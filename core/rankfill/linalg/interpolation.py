"""Linear interpolation."""

import numpy as np

from rankfill.kernels.arrays import Floats


def interpolated(series: Floats, circular: bool = False) -> Floats:
    """With straight lines through the gaps along the last axis, and zeros for a series that is all gaps."""
    values, steps = series.copy(), np.arange(series.shape[-1])
    for own in values.reshape(-1, len(steps)):
        at = np.flatnonzero(~np.isnan(own))
        own[:] = np.interp(steps, at, own[at], period=len(steps) if circular else None) if len(at) else 0
    return values
