"""Products between a CSR pattern and dense factors, whose widths are whole lanes."""

from typing import Any

from rankfill.kernels.arrays import Floats, Indices
from rankfill.kernels.compiling import inlined, kernel
from rankfill.kernels.lanes import WIDTH, load, splat, store, total


@inlined
def _four_places(picked: Indices, e: int, width: int) -> tuple[int, int, int, int]:
    return picked[e] * width, picked[e + 1] * width, picked[e + 2] * width, picked[e + 3] * width


@inlined
def _four_weights(weights: Floats, e: int) -> tuple[Any, Any, Any, Any]:
    return splat(weights[e]), splat(weights[e + 1]), splat(weights[e + 2]), splat(weights[e + 3])


@inlined
def _dot_rows(vector: Floats, factor: Floats, picked: Indices, out: Floats) -> None:
    """out = factor[picked] @ vector"""
    width, count = factor.shape[1], len(picked)
    for e in range(0, count - 3, 4):
        a, b, c, d = _four_places(picked, e, width)
        sum_a = sum_b = sum_c = sum_d = splat(0.0)
        for k in range(0, width, WIDTH):
            x = load(vector, k)
            sum_a = sum_a + x * load(factor, a + k)
            sum_b = sum_b + x * load(factor, b + k)
            sum_c = sum_c + x * load(factor, c + k)
            sum_d = sum_d + x * load(factor, d + k)
        out[e], out[e + 1], out[e + 2], out[e + 3] = total(sum_a), total(sum_b), total(sum_c), total(sum_d)
    for e in range(count - count % 4, count):
        sum_a = splat(0.0)
        for k in range(0, width, WIDTH):
            sum_a = sum_a + load(vector, k) * load(factor, picked[e] * width + k)
        out[e] = total(sum_a)


@inlined
def _add_rows(weights: Floats, factor: Floats, picked: Indices, out: Floats) -> None:
    """out += weights @ factor[picked]"""
    width, count = factor.shape[1], len(picked)
    for e in range(0, count - 3, 4):
        a, b, c, d = _four_places(picked, e, width)
        wa, wb, wc, wd = _four_weights(weights, e)
        for k in range(0, width, WIDTH):
            pair = wa * load(factor, a + k) + wb * load(factor, b + k)
            store(out, k, load(out, k) + (pair + wc * load(factor, c + k) + wd * load(factor, d + k)))
    for e in range(count - count % 4, count):
        wa = splat(weights[e])
        for k in range(0, width, WIDTH):
            store(out, k, load(out, k) + wa * load(factor, picked[e] * width + k))


@kernel
def sample(starts: Indices, cols: Indices, left: Floats, right: Floats, out: Floats, first: int, last: int) -> None:
    """The values of left @ right.T on the pattern."""
    for row in range(first, last):
        start, stop = starts[row], starts[row + 1]
        _dot_rows(left[row], right, cols[start:stop], out[start:stop])


@kernel
def multiply(
    starts: Indices, cols: Indices, values: Floats, factor: Floats, out: Floats, first: int, last: int
) -> None:
    """out = sparse @ factor"""
    for row in range(first, last):
        start, stop = starts[row], starts[row + 1]
        out[row] = 0.0
        _add_rows(values[start:stop], factor, cols[start:stop], out[row])


@kernel
def scatter(starts: Indices, cols: Indices, values: Floats, factor: Floats, out: Floats, first: int, last: int) -> None:
    """out += sparse[first:last].T @ factor[first:last]"""
    width = factor.shape[1]
    for row in range(first, last):
        picked = cols[starts[row] : starts[row + 1]]
        weights = values[starts[row] : starts[row + 1]]
        count = len(picked)
        for e in range(0, count - 3, 4):
            a, b, c, d = _four_places(picked, e, width)
            wa, wb, wc, wd = _four_weights(weights, e)
            for k in range(0, width, WIDTH):
                x = load(factor, row * width + k)
                store(out, a + k, load(out, a + k) + wa * x)
                store(out, b + k, load(out, b + k) + wb * x)
                store(out, c + k, load(out, c + k) + wc * x)
                store(out, d + k, load(out, d + k) + wd * x)
        for e in range(count - count % 4, count):
            a, wa = picked[e] * width, splat(weights[e])
            for k in range(0, width, WIDTH):
                store(out, a + k, load(out, a + k) + wa * load(factor, row * width + k))
