"""Products between a pattern of entries and dense factors: the threaded face of the sparse kernels."""

from functools import partial
from typing import Self

import numpy as np

from rankfill.data.entries import Change, Entries, Observed, stacked
from rankfill.kernels import ridge, sparse
from rankfill.kernels.arrays import Floats
from rankfill.kernels.lanes import aligned, padded, rounded_up
from rankfill.kernels.threads import matmul, over_rows

_MOST_PARTIAL_SUMS = 1 << 21


def sample(pattern: Observed, left: Floats, right: Floats) -> Floats:
    """The values of left @ right.T at the pattern's cells."""
    if pattern.density == 1:
        return matmul(left, right.T).ravel()
    values = np.empty(len(pattern))
    task = partial(sparse.sample, pattern.starts, pattern.cols, padded(left), padded(right), values)
    over_rows(task, pattern.starts, len(pattern) * (left.shape[1] + 4))
    return values


def cell_values(left: Floats, right: Floats) -> Floats:
    """The dot product of each row of `left` with the same row of `right`; or, for a `left` of (k, 1, width), with all.

    Not BLAS, whose rounding of a cell depends on what else is asked for.
    """
    is_grid, places = left.ndim == 3, np.arange(len(right), dtype=np.int32)
    starts = np.arange(len(left) + 1) * (len(right) if is_grid else 1)
    values, cols = np.empty(starts[-1]), np.tile(places, len(left)) if is_grid else places
    sparse.sample(starts, cols, padded(left[:, 0] if is_grid else left), padded(right), values, 0, len(left))
    return values.reshape(len(left), len(right)) if is_grid else values


def multiply(pattern: Observed, values: Floats, factor: Floats) -> Floats:
    """S @ factor, where S holds these values on the pattern."""
    if _dense_is_faster(pattern, factor):
        return matmul(pattern.dense(values), factor)
    wide = padded(factor)
    product = aligned(pattern.shape[0], wide.shape[1])
    task = partial(sparse.multiply, pattern.starts, pattern.cols, values, wide, product)
    over_rows(task, pattern.starts, len(pattern) * (wide.shape[1] + 4))
    return product[:, : factor.shape[1]]


def multiply_transposed(pattern: Observed, values: Floats, factor: Floats) -> Floats:
    """S.T @ factor. It adds up blocks of rows that follow from the pattern alone, and so does the rounding."""
    if _dense_is_faster(pattern, factor):
        return matmul(pattern.dense(values).T, factor)
    wide = padded(factor)
    work = len(pattern) * (wide.shape[1] + 4)
    most = min(_MOST_PARTIAL_SUMS // (pattern.shape[1] * wide.shape[1] + 1), 16)
    n_blocks = max(1, min(len(pattern) // (30 * pattern.shape[1]), work // 1_000_000, most) // 2 * 2)
    edges = np.append(np.searchsorted(pattern.starts, np.arange(n_blocks) * len(pattern) // n_blocks), len(factor))
    parts = aligned(n_blocks, pattern.shape[1], wide.shape[1])

    def scatter(first: int, last: int) -> None:
        for block in range(first, last):
            parts[block] = 0.0
            sparse.scatter(pattern.starts, pattern.cols, values, wide, parts[block], edges[block], edges[block + 1])

    over_rows(scatter, np.arange(n_blocks + 1), work)
    return parts.sum(axis=0)[:, : factor.shape[1]] if n_blocks > 1 else parts[0, :, : factor.shape[1]]


def times(entries: Entries, factor: Floats) -> Floats:
    """The entries, with zeros in the gaps, @ factor."""
    wide = padded(factor)
    return entries.by_row(lambda part, _: multiply(part, part.values, wide))[:, : factor.shape[1]]


def transposed_times(entries: Entries, factor: Floats) -> Floats:
    return entries.total(lambda part, rows: multiply_transposed(part, part.values, factor[rows]))


def refine_rows(entries: Entries, start: Floats, factor: Floats, ridges: Floats, n_steps: int) -> tuple[Floats, float]:
    """Half a sweep of alternating least squares, by conjugate gradients: better rows, and their squared error.

    Columns of `start` beyond those that have a ridge stay as they are.
    """
    width, weights = start.shape[1], np.zeros(rounded_up(start.shape[1]))
    weights[: len(ridges)] = ridges
    problem = padded(factor), weights, len(ridges), n_steps

    def refine(part: Observed, rows: slice) -> tuple[list[Floats], float]:
        solution, errors = padded(start[rows]).copy(), np.empty(part.shape[0])
        task = partial(ridge.refine, part.starts, part.cols, part.values, *problem, solution, errors)
        over_rows(task, part.starts, len(part) * (width + 4) * (2 * n_steps + 1))
        return [solution[:, :width]], float(errors.sum())

    solutions, squared_error = entries.total(refine)
    return stacked(solutions), squared_error


def _dense_is_faster(pattern: Observed, factor: Floats) -> bool:
    """BLAS wins on wide factors once a quarter of the cells are known. The copy is then at most 4 times the entries."""
    return pattern.density > 0.25 and factor.shape[1] > 96


class Product(Change):
    """The values of left @ right.T, in place of the entries' own."""

    def __init__(self, left: Floats, right: Floats) -> None:
        self._left, self._right = padded(left), padded(right)

    def applied(self, part: Observed, rows: slice) -> Observed:
        return part.with_values(sample(part, self._left[rows], self._right))

    @property
    def T(self) -> Self:
        return type(self)(self._right, self._left)


class Minus(Product):
    """What left @ right.T leaves of the values."""

    def applied(self, part: Observed, rows: slice) -> Observed:
        product = super().applied(part, rows)
        np.subtract(part.values, product.values, out=product.values)
        return product
