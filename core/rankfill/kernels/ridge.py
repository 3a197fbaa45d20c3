"""One ridge regression for each row, by conjugate gradients.

A row's factors are gathered once, into tiles of four entries by four components with the entries in the lanes. Every
step then streams through those, with no index to follow and no sum across lanes for each entry.
"""

import numpy as np

from rankfill.kernels.arrays import Floats, Indices
from rankfill.kernels.compiling import inlined, kernel
from rankfill.kernels.lanes import WIDTH, load, prefetch, splat, store, total, transposed

# Entries between asking for a factor and using it. Without that, each waits for memory in turn.
_AHEAD = 16


@kernel
def refine(
    starts: Indices,
    cols: Indices,
    values: Floats,
    factor: Floats,
    ridge: Floats,
    n_free: int,
    n_steps: int,
    solution: Floats,
    squared_error: Floats,
    first: int,
    last: int,
) -> None:
    """Steps on each row's ||values - factor[cols] @ x||^2 + ridge @ x^2, from `solution`, moving x[:n_free] only."""
    width = factor.shape[1]
    longest = WIDTH
    for row in range(first, last):
        longest = max(longest, starts[row + 1] - starts[row] + WIDTH)
    tiles, residuals, change = np.empty(longest * width), np.empty(longest), np.empty(longest)
    descent, direction, free = np.empty(width), np.zeros(width), (np.arange(width) < n_free) * 1.0
    for row in range(first, last):
        start, count, x = starts[row], starts[row + 1] - starts[row], solution[row]
        length = -(-count // WIDTH) * WIDTH
        _gather(factor, cols, start, count, tiles)
        _times(tiles, length, x, change)
        for e in range(length):
            residuals[e] = values[start + e] - change[e] if e < count else 0.0
        previous = np.inf
        for _ in range(n_steps):
            _transposed_times(tiles, length, residuals, descent)
            for k in range(0, width, WIDTH):
                store(descent, k, (load(descent, k) - load(ridge, k) * load(x, k)) * load(free, k))
            steepness = _dot(descent, descent, width)
            slopes = bends = splat(0.0)
            for k in range(0, width, WIDTH):
                along = load(descent, k) + splat(steepness / previous) * load(direction, k)
                store(direction, k, along)
                slopes, bends = slopes + along * load(descent, k), bends + load(ridge, k) * along * along
            _times(tiles, length, direction, change)
            curvature = total(bends) + _dot(change, change, length)
            if not (curvature > 0.0 and steepness > 0.0):
                break
            _add(x, total(slopes) / curvature, direction, width)
            _add(residuals, -total(slopes) / curvature, change, length)
            previous = steepness
        squared_error[row] = _dot(residuals, residuals, length)


@inlined
def _gather(factor: Floats, cols: Indices, start: int, count: int, tiles: Floats) -> None:
    """The last tiles are filled up with zeros."""
    width, length, end = factor.shape[1], -(-count // WIDTH) * WIDTH, start + count - 1
    for e in range(0, count, WIDTH):
        at = start + e
        for ahead in range(at + _AHEAD, min(at + _AHEAD + WIDTH, len(cols))):
            for k in range(0, width + WIDTH, 2 * WIDTH):
                prefetch(factor, cols[ahead] * width + min(k, width - 1))
        a, b, c, d = cols[at], cols[min(at + 1, end)], cols[min(at + 2, end)], cols[min(at + 3, end)]
        for k in range(0, width, WIDTH):
            tile = k * length + e * WIDTH
            rows = load(factor, a * width + k), load(factor, b * width + k)
            p, q, r, s = transposed(*rows, load(factor, c * width + k), load(factor, d * width + k))
            store(tiles, tile, p)
            store(tiles, tile + WIDTH, q)
            store(tiles, tile + 2 * WIDTH, r)
            store(tiles, tile + 3 * WIDTH, s)
    for e in range(count, length):
        for k in range(width):
            tiles[(k // WIDTH * length + length - WIDTH + k % WIDTH) * WIDTH + e % WIDTH] = 0.0


@inlined
def _times(tiles: Floats, length: int, x: Floats, out: Floats) -> None:
    for e in range(0, length, WIDTH):
        store(out, e, splat(0.0))
    for k in range(0, len(x), WIDTH):
        a, b, c, d = splat(x[k]), splat(x[k + 1]), splat(x[k + 2]), splat(x[k + 3])
        for e in range(0, length, WIDTH):
            tile = k * length + e * WIDTH
            near = load(out, e) + a * load(tiles, tile) + b * load(tiles, tile + WIDTH)
            store(out, e, near + (c * load(tiles, tile + 2 * WIDTH) + d * load(tiles, tile + 3 * WIDTH)))


@inlined
def _transposed_times(tiles: Floats, length: int, weights: Floats, out: Floats) -> None:
    for k in range(0, len(out), WIDTH):
        a = b = c = d = splat(0.0)
        for e in range(0, length, WIDTH):
            tile, weight = k * length + e * WIDTH, load(weights, e)
            a, b = a + weight * load(tiles, tile), b + weight * load(tiles, tile + WIDTH)
            c, d = c + weight * load(tiles, tile + 2 * WIDTH), d + weight * load(tiles, tile + 3 * WIDTH)
        a, b, c, d = transposed(a, b, c, d)
        store(out, k, (a + b) + (c + d))


@inlined
def _dot(a: Floats, b: Floats, length: int) -> float:
    lanes = splat(0.0)
    for k in range(0, length, WIDTH):
        lanes = lanes + load(a, k) * load(b, k)
    return total(lanes)


@inlined
def _add(target: Floats, factor: float, added: Floats, length: int) -> None:
    for k in range(0, length, WIDTH):
        store(target, k, load(target, k) + splat(factor) * load(added, k))
