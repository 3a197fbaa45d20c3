"""A logo of bars, which has rank 5, by ENM and APGL as fewer pixels are known: python -m examples.logo"""

import numpy as np

from examples.service import completion_error, print_table, with_gaps

logo = np.ones((46, 81))
for rows, cols, shade in (
    (slice(4, 42), slice(4, 12), 0.2),
    (slice(4, 12), slice(12, 28), 0.2),
    (slice(20, 42), slice(32, 40), 0.6),
    (slice(4, 12), slice(32, 40), 0.6),
    (slice(4, 42), slice(46, 54), 0.2),
    (slice(34, 42), slice(54, 77), 0.2),
    (slice(20, 27), slice(12, 24), 0.4),
):
    logo[rows, cols] = shade


def median_error(name, share):
    masks = (with_gaps(logo, share, np.random.default_rng(seed)) for seed in range(3))
    return float(np.median([completion_error(logo, matrix, {"name": name, "noise": 0}) for matrix in masks]))


print_table(
    ["known", "enm", "apgl"],
    ((share, median_error("enm", share), median_error("apgl", share)) for share in (0.7, 0.6, 0.5, 0.4, 0.3)),
)
