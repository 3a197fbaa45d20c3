"""Coordinate descent on small penalised quadratics, one for each row, four at a time in the lanes."""

import numpy as np

from rankfill.kernels.arrays import Floats
from rankfill.kernels.compiling import kernel
from rankfill.kernels.lanes import WIDTH, larger, load, splat, store


@kernel
def descend(
    grams: Floats,
    rhs: Floats,
    ridge: float,
    l1: float,
    nonnegative: bool,
    n_penalized: int,
    n_passes: int,
    solution: Floats,
    first: int,
    last: int,
) -> None:
    """Lower x' G x - 2 rhs @ x + ridge ||x||^2 + l1 ||x||_1, of which only the first coordinates are penalised.

    Each G is packed as its lower triangle. If there is only one, all rows share it.
    """
    size, zero = solution.shape[1], splat(0.0)
    gram = np.empty(size * size * WIDTH)
    x = np.empty(size * WIDTH)
    slack = np.empty(size * WIDTH)
    for start in range(first, last, WIDTH):
        for lane in range(WIDTH):
            row, p = min(start + lane, last - 1), 0
            for i in range(size):
                x[i * WIDTH + lane], slack[i * WIDTH + lane] = solution[row, i], rhs[row, i]
                for j in range(i + 1 if start == first or len(grams) > 1 else 0):
                    gram[(i * size + j) * WIDTH + lane] = gram[(j * size + i) * WIDTH + lane] = grams[
                        min(row, len(grams) - 1), p
                    ]
                    p += 1
        for turn in range(-size, n_passes * size):
            i = turn % size
            old = load(x, i * WIDTH)
            change = old  # The first round only brings the slack, rhs - G x, up to date.
            if turn >= 0:
                own, held = load(gram, (i * size + i) * WIDTH), i < n_penalized
                # A touch of pull toward the old value keeps a coordinate that nothing determines where it is.
                touch = splat(1e-12) * own + splat(1e-290)
                force = load(slack, i * WIDTH) + (own + touch) * old
                dead_zone = splat(l1 / 2 if held else 0.0)
                new = larger(force - dead_zone, zero)
                if not (held and nonnegative):
                    new = new - larger(zero - force - dead_zone, zero)
                new = new / (own + touch + splat(ridge if held else 0.0))
                store(x, i * WIDTH, new)
                change = new - old
            for j in range(0, size * WIDTH, WIDTH):
                store(slack, j, load(slack, j) - change * load(gram, i * size * WIDTH + j))
        for lane in range(min(WIDTH, last - start)):
            for i in range(size):
                solution[start + lane, i] = x[i * WIDTH + lane]
