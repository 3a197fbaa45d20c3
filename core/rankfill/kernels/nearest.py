"""The smallest few, or the highest few, of each row."""

import numpy as np

from rankfill.kernels.arrays import Floats, Indices
from rankfill.kernels.compiling import kernel


@kernel
def smallest_ratios(tops: Floats, bottoms: Floats, skipped: Indices, places: Indices, ratios: Floats) -> None:
    """For each row, the smallest tops / bottoms in rising order, leaving out the place that `skipped` names."""
    count = places.shape[1]
    for row in range(len(tops)):
        ratios[row], places[row], limit = np.inf, 0, np.float32(1e30)
        for place in range(tops.shape[1]):
            if tops[row, place] < limit * bottoms[row, place] and place != skipped[row]:
                ratio, at = tops[row, place] / bottoms[row, place], count - 1
                while at and ratios[row, at - 1] > ratio:
                    ratios[row, at], places[row, at] = ratios[row, at - 1], places[row, at - 1]
                    at -= 1
                ratios[row, at], places[row, at] = ratio, place
                limit = np.float32(min(ratios[row, count - 1], 1e30))


@kernel
def highest(scores: Floats, scales: Floats, starts: Indices, seen: Indices, places: Indices, values: Floats) -> None:
    """For each row, the highest scores * scales in falling order, but not at its `seen` places, nor a NaN.

    A row with too few gets the place -1 for the rest. `scores` is used up.
    """
    count = places.shape[1]
    for row in range(len(scores)):
        own, size = scores[row], 0
        for at in range(starts[row], starts[row + 1]):
            own[seen[at]] = np.nan
        values[row], places[row], limit = -np.inf, -1, np.float32(-np.inf)
        for place in range(len(own)):
            value = own[place] * scales[place]
            if value > limit:
                at = min(size, count - 1)
                while at and values[row, at - 1] < value:
                    values[row, at], places[row, at] = values[row, at - 1], places[row, at - 1]
                    at -= 1
                values[row, at], places[row, at], size = value, place, size + 1
                limit = values[row, count - 1]
