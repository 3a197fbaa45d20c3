"""The smallest few of each row."""

import numpy as np

from rankfill.kernels.arrays import Floats, Indices
from rankfill.kernels.lanes import kernel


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
