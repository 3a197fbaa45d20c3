"""The gaps of each row given its known cells, under one multivariate normal."""

import numpy as np

from rankfill.kernels.arrays import Floats, Indices
from rankfill.kernels.compiling import inlined, kernel


@kernel
def condition(precision: Floats, values: Floats, variances: Floats, weights: Floats, scatter: Floats) -> None:
    """Replaces each NaN in the centred `values` by its conditional mean, and adds its variance to `variances`.

    With `weights`, adds the rows' weighted conditional covariances to the lower triangle of `scatter`.
    """
    width = values.shape[1]
    gaps, pulls, below, root = np.empty(width, np.int64), np.empty(width), np.empty(width), np.empty((width, width))
    for row in range(len(values)):
        own, count = values[row], 0
        for col in range(width):
            if np.isnan(own[col]):
                gaps[count], own[col] = col, 0.0
                count += 1
        _inverse_root(precision, gaps, count, root, pulls, below)
        for a in range(count):
            pulls[a] = _dot(precision, gaps[a], own, width)
        for a in range(count):
            solved = _dot(root, a, pulls, a + 1)
            for b in range(a + 1):
                own[gaps[b]] -= root[a, b] * solved
                variances[row, gaps[b]] += root[a, b] ** 2
        for a in range(count if len(weights) else 0):
            for b in range(a + 1):
                total = 0.0
                for c in range(a, count):
                    total += root[c, a] * root[c, b]
                scatter[gaps[a], gaps[b]] += weights[row] * total


@inlined
def _inverse_root(precision: Floats, gaps: Indices, count: int, root: Floats, given: Floats, below: Floats) -> None:
    """The inverse of the Cholesky factor of the gaps' block, row by row. The last two arrays are scratch space."""
    for a in range(count):
        pivot = precision[gaps[a], gaps[a]]
        for b in range(a):
            given[b], root[a, b] = precision[gaps[a], gaps[b]], 0.0
        for b in range(a):
            below[b] = _dot(root, b, given, b + 1)
            pivot -= below[b] ** 2
        root[a, a] = 1 / np.sqrt(max(pivot, 1e-14 * precision[gaps[a], gaps[a]]))
        for b in range(a):
            factor = below[b] * root[a, a]
            for c in range(b + 1):
                root[a, c] -= factor * root[b, c]


@inlined
def _dot(matrix: Floats, row: int, vector: Floats, count: int) -> float:
    even = odd = 0.0
    for pair in range(count // 2):
        even += matrix[row, 2 * pair] * vector[2 * pair]
        odd += matrix[row, 2 * pair + 1] * vector[2 * pair + 1]
    return even + odd + (matrix[row, count - 1] * vector[count - 1] if count % 2 else 0.0)
