"""Turns raw entries into Observed, or says exactly what is wrong with them."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from core.arrays import Flags, Floats, Indices
from core.errors import InvalidInput, TooLarge
from core.observed import Observed

Duplicates = Literal["refuse", "mean", "last"]

# Objectives are in squared units, and must stay finite.
LARGEST_VALUE = 1e100
_CELLS_AT_ONCE = 1 << 22


@dataclass(frozen=True)
class SizeLimits:
    max_side: int
    max_entries: int
    max_bytes: int

    def check_bytes(self, size: int) -> None:
        if size > self.max_bytes:
            raise TooLarge(f"The file unpacks to {size:,} bytes or more; the limit is {self.max_bytes:,}.")

    def check_shape(self, shape: tuple[int, ...]) -> None:
        if len(shape) != 2:
            raise InvalidInput(f"A matrix has 2 dimensions, but this array has {len(shape)}.")
        if min(shape) < 1:
            raise InvalidInput(f"The matrix has no cells: its shape is {shape[0]} x {shape[1]}.")
        if max(shape) > self.max_side:
            raise TooLarge(f"The shape is {shape[0]:,} x {shape[1]:,}; the limit is {self.max_side:,} rows or columns.")

    def check_entries(self, count: int) -> None:
        if count > self.max_entries:
            raise TooLarge(f"There are {count:,} entries or more; the limit is {self.max_entries:,}.")


def from_dense(matrix: np.ndarray, limits: SizeLimits, allow_empty: bool = False) -> Observed:
    """NaN is missing. The matrix may be a memory map: it is read in blocks."""
    limits.check_shape(matrix.shape)
    m, n = matrix.shape
    height = max(1, _CELLS_AT_ONCE // n)
    counts = np.zeros(m, dtype=np.int64)
    for start in range(0, m, height):
        counts[start : start + height] = n - np.isnan(matrix[start : start + height]).sum(axis=1)
        limits.check_entries(int(counts.sum()))
    starts = np.concatenate([[0], np.cumsum(counts)])
    cols = np.empty(starts[-1], dtype=np.int32)
    values = np.empty(starts[-1])
    for start in range(0, m, height):
        block = matrix[start : start + height]
        known = ~np.isnan(block)
        entries = slice(starts[start], starts[start + len(block)])
        cols[entries], values[entries] = np.broadcast_to(np.arange(n, dtype=np.int32), known.shape)[known], block[known]
    return checked(Observed((m, n), starts, cols, values), allow_empty)


def apply_mask(matrix: Floats, mask: Flags) -> Floats:
    """The matrix with NaN wherever the mask is false."""
    if (contradicted := mask & np.isnan(matrix)).any():
        row, col = np.argwhere(contradicted)[0]
        raise InvalidInput(f"mask[{row}][{col}] calls the cell observed, but matrix[{row}][{col}] holds no number.")
    kept, hidden = matrix[mask], matrix[~mask & np.isfinite(matrix)]
    if kept.size and hidden.size and kept.min() == kept.max() and hidden.min() < hidden.max():
        raise InvalidInput(
            "The mask is probably inverted: it keeps one constant and hides varied numbers. True or 1 means observed."
        )
    return np.where(mask, matrix, np.nan)


def from_entries(
    shape: tuple[int, int], rows: Indices, cols: Indices, values: Floats, limits: SizeLimits, duplicates: Duplicates
) -> Observed:
    limits.check_shape(shape)
    limits.check_entries(len(values))
    if not len(rows) == len(cols) == len(values):
        raise InvalidInput(f"rows, cols and values differ in length: {len(rows)}, {len(cols)} and {len(values)}.")
    check_indices("rows", rows, shape[0])
    check_indices("cols", cols, shape[1])
    cells: Indices = rows.astype(np.int64) * shape[1] + cols
    values = values.astype(np.float64, copy=False)
    if not (cells[1:] > cells[:-1]).all():
        cells, values = _sorted_once_each(cells, values, shape[1], duplicates)
        rows, cols = np.divmod(cells, shape[1])
    return checked(Observed.from_sorted(shape, rows, cols, values))


def check_indices(name: str, indices: Indices, size: int) -> None:
    if len(indices) and not 0 <= indices.min() <= indices.max() < size:
        at = int(np.argmax((indices < 0) | (indices >= size)))
        raise InvalidInput(f"{name}[{at}] is {indices[at]}, outside the range 0 to {size - 1}.")


class CellError(InvalidInput):
    """About one cell. A reader that knows the cell by other names can say the same with those."""

    def __init__(self, row: int, col: int, complaint: str) -> None:
        super().__init__(row, col, complaint)
        self.row, self.col, self.complaint = row, col, complaint

    def __str__(self) -> str:
        return f"The cell at row {self.row}, column {self.col} {self.complaint}"


def _sorted_once_each(cells: Indices, values: Floats, n_cols: int, duplicates: Duplicates) -> tuple[Indices, Floats]:
    order = np.argsort(cells)
    cells = cells[order]
    firsts = np.flatnonzero(np.append(True, cells[1:] != cells[:-1]))
    if len(firsts) == len(cells):
        return cells, values[order]
    if duplicates == "last":
        return cells[firsts], values[np.maximum.reduceat(order, firsts)]
    values = values[order]
    lowest = np.minimum.reduceat(values, firsts)
    highest = np.maximum.reduceat(values, firsts)
    conflicting = lowest < highest
    if duplicates == "refuse" and conflicting.any():
        row, col = divmod(int(cells[firsts[conflicting.argmax()]]), n_cols)
        raise CellError(row, col, "is given twice, with different values. Set `duplicates` to `mean` or `last`.")
    with np.errstate(over="ignore", invalid="ignore"):  # Such values are refused next, by their cell.
        means = np.add.reduceat(values, firsts) / np.diff(firsts, append=len(cells))
    return cells[firsts], np.where(conflicting, means, lowest)


def checked(observed: Observed, allow_empty: bool = False) -> Observed:
    values = observed.values
    if not (len(values) or allow_empty):
        raise InvalidInput("Nothing is observed: the matrix has no known entry.")
    if len(values) and not -LARGEST_VALUE <= values.min() <= values.max() <= LARGEST_VALUE:
        at = int(np.argmin(np.abs(values) <= LARGEST_VALUE))
        complaint = "is infinite." if np.isinf(values[at]) else f"is not a number within ±{LARGEST_VALUE:g}."
        raise CellError(int(observed.rows[at]), int(observed.cols[at]), complaint)
    return observed
