"""Small Gaussian problems, one for each row, solved four at a time in the lanes.

A symmetric matrix is packed as its lower triangle, row after row.
"""

import numpy as np

from rankfill.kernels.arrays import Floats, Indices
from rankfill.kernels.compiling import inlined, kernel
from rankfill.kernels.lanes import WIDTH, load, splat, store


@inlined
def _sweep(packed: Floats, size: int, n_pivots: int, column: Floats, pivots: Floats) -> None:
    """The sweep operator: [[A, b], [b', c]] becomes [[-inv(A), inv(A) b], [., c - b' inv(A) b]], A being the pivots."""
    for pivot in range(n_pivots):
        row = pivot * (pivot + 1) // 2
        for j in range(size):
            store(column, j * WIDTH, load(packed, (row + j if j <= pivot else j * (j + 1) // 2 + pivot) * WIDTH))
        store(pivots, pivot * WIDTH, load(column, pivot * WIDTH))
        inverse = splat(1.0) / load(column, pivot * WIDTH)
        at = 0
        for i in range(0, size - 1, 2):
            upper = load(column, i * WIDTH) * inverse
            lower = load(column, (i + 1) * WIDTH) * inverse
            below = at + (i + 1) * WIDTH
            for j in range(0, (i + 1) * WIDTH, WIDTH):
                shared = load(column, j)
                store(packed, at + j, load(packed, at + j) - upper * shared)
                store(packed, below + j, load(packed, below + j) - lower * shared)
            at = below + (i + 1) * WIDTH
            store(packed, at, load(packed, at) - lower * load(column, (i + 1) * WIDTH))
            at += WIDTH
        if size % 2:
            upper = load(column, (size - 1) * WIDTH) * inverse
            for j in range(0, size * WIDTH, WIDTH):
                store(packed, at + j, load(packed, at + j) - upper * load(column, j))
        for j in range(size):
            store(
                packed, (row + j if j <= pivot else j * (j + 1) // 2 + pivot) * WIDTH, load(column, j * WIDTH) * inverse
            )
        store(packed, (row + pivot) * WIDTH, splat(0.0) - inverse)


@kernel
def outer_products(vectors: Floats, packed: Floats, first: int, last: int) -> None:
    for row in range(first, last):
        at = 0
        for i in range(vectors.shape[1]):
            for j in range(i + 1):
                packed[row, at + j] = vectors[row, i] * vectors[row, j]
            at += i + 1
        packed[row, at:] = 0.0


@kernel
def posterior(
    forms: Floats,
    order: Indices,
    rhs: Floats,
    weights: Floats,
    prior: Floats,
    prior_rhs: Floats,
    means: Floats,
    costs: Floats,
    log_dets: Floats,
    first: int,
    last: int,
) -> None:
    """Each row's Gaussian over z, from the energy weight * (y' form y - 2 rhs @ y) + z' prior z - 2 prior_rhs @ z.

    Here y = (z, 1), and a form is read in the given order. It is overwritten with the packed E[y y'].
    `means` gets E[y], `costs` the expected value of the bracket, and `log_dets` that of the precision.
    """
    size = rhs.shape[1]
    free, length = size - 1, len(order)
    edge = length - size
    form, packed = np.empty(length * WIDTH), np.empty(length * WIDTH)
    column = np.empty(size * WIDTH)
    pivots = np.empty(size * WIDTH)
    lanes = np.empty(WIDTH)
    for start in range(first, last, WIDTH):
        for lane in range(WIDTH):
            row = min(start + lane, last - 1)
            for p in range(length):
                form[p * WIDTH + lane] = forms[row, order[p]]
            for k in range(size):
                form[(edge + k) * WIDTH + lane] -= rhs[row, k] * (2.0 if k == free else 1.0)
            for k in range(free):
                column[k * WIDTH + lane] = prior_rhs[row, k]
            lanes[lane] = weights[row]
        weight = load(lanes, 0)
        for p in range(edge):
            store(packed, p * WIDTH, weight * load(form, p * WIDTH) + splat(prior[p]))
        for k in range(free):
            store(packed, (edge + k) * WIDTH, load(column, k * WIDTH) - weight * load(form, (edge + k) * WIDTH))
        store(packed, (length - 1) * WIDTH, splat(0.0))

        _sweep(packed, size, free, column, pivots)

        store(packed, (length - 1) * WIDTH, splat(1.0))
        cost, at = splat(0.0), 0
        for i in range(size):
            mean = load(packed, (edge + i) * WIDTH)
            off_diagonal = splat(0.0)
            term = splat(0.0)
            for j in range(i + 1):
                if i < free:
                    store(packed, at, mean * load(packed, (edge + j) * WIDTH) - load(packed, at))
                off_diagonal = off_diagonal + term
                term = load(packed, at) * load(form, at)
                at += WIDTH
            cost = cost + splat(2.0) * off_diagonal + term
        store(lanes, 0, cost)
        for lane in range(min(WIDTH, last - start)):
            row = start + lane
            for p in range(length):
                forms[row, p] = packed[p * WIDTH + lane]
            for k in range(size):
                means[row, k] = packed[(edge + k) * WIDTH + lane]
            log_det, product = 0.0, 1.0
            for k in range(free):
                product *= pivots[k * WIDTH + lane]
                if k % 8 == 7:
                    log_det, product = log_det + np.log(product), 1.0
            costs[row], log_dets[row] = lanes[lane], log_det + np.log(product)
