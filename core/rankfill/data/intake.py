"""Turns raw entries into Observed, or says exactly what is wrong with them."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import IO, Literal

import numpy as np
from numpy.typing import DTypeLike

from rankfill.data.entries import Observed
from rankfill.data.errors import InvalidInput, TooLarge
from rankfill.kernels import cells as kernels
from rankfill.kernels.arrays import Floats, Indices, spans, starts_of
from rankfill.kernels.threads import over_rows

Duplicates = Literal["refuse", "mean", "last", "sum"]

# Objectives are in squared units, and must stay finite.
LARGEST_VALUE = 1e100
GIVEN_TWICE = "is given twice, with different values. Set `duplicates` to `mean`, `last` or `sum`."
_CELLS_AT_ONCE = 1 << 20
_MOST_IN_MEMORY = 1 << 28


@dataclass(frozen=True)
class SizeLimits:
    max_side: int
    max_entries: int
    max_bytes: int
    spill_file: Callable[[int], IO[bytes]] | None = None
    """Gives a temporary file of this size."""

    def array(self, count: int, dtype: DTypeLike) -> np.ndarray:
        """An empty array. A large one is backed by a file with no name, so the system can page it out."""
        size = count * np.dtype(dtype).itemsize
        if self.spill_file is None or size <= _MOST_IN_MEMORY:
            return np.empty(count, dtype)
        with self.spill_file(size) as file:
            return np.asarray(np.memmap(file, dtype, "r+", shape=count))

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


UNLIMITED = SizeLimits(max_side=2**30, max_entries=2**62, max_bytes=2**62)
"""For the library, whose caller owns the machine. Indices have 32 bits."""


def from_dense(matrix: np.ndarray, limits: SizeLimits, allow_empty: bool = False) -> Observed:
    """The entries of a matrix with NaN in its gaps. It may be a memory map: it is read in blocks."""
    limits.check_shape(matrix.shape)
    m, n = matrix.shape
    height = max(1, _CELLS_AT_ONCE // 8 // n)
    firsts, counts, wide = np.arange(0, m, height), np.zeros(m, dtype=np.int64), list[int]()

    def in_blocks(visit: Callable[[int, np.ndarray], None]) -> None:
        def visit_some(first: int, last: int) -> None:
            for start in firsts[first:last].tolist():
                visit(start, matrix[start : start + height])

        over_rows(visit_some, np.arange(len(firsts) + 1), 4 * matrix.size)

    def count(start: int, block: np.ndarray) -> None:
        counts[start : start + height] = n - np.isnan(block).sum(axis=1)
        wide.extend([] if wide or _fits_32_bits(block) else [start])

    def copy(start: int, block: np.ndarray) -> None:
        block = np.ascontiguousarray(block).ravel()
        known, entries = np.flatnonzero(~np.isnan(block)), slice(starts[start], starts[min(start + height, m)])
        cols[entries], values[entries] = places[known], block[known]

    in_blocks(count)
    starts, places = starts_of(counts), np.tile(np.arange(n, dtype=np.int32), min(height, m))
    limits.check_entries(n_entries := int(starts[-1]))
    cols, values = limits.array(n_entries, np.int32), limits.array(n_entries, np.float64 if wide else np.float32)
    in_blocks(copy)
    return checked(Observed((m, n), starts, cols, values), allow_empty)


def from_entries(
    shape: tuple[int, int], rows: Indices, cols: Indices, values: Floats, limits: SizeLimits, duplicates: Duplicates
) -> Observed:
    limits.check_shape(shape)
    limits.check_entries(len(values))
    if not len(rows) == len(cols) == len(values):
        raise InvalidInput(f"rows, cols and values differ in length: {len(rows)}, {len(cols)} and {len(values)}.")
    check_indices("rows", rows, shape[0])
    check_indices("cols", cols, shape[1])
    is_narrow = all(_fits_32_bits(values[piece]) for piece in _pieces(len(values)))
    dtype = np.float32 if is_narrow else np.float64
    if len(values) <= _CELLS_AT_ONCE:
        return checked(_in_order(shape, rows, cols, values.astype(dtype, copy=False), duplicates))
    return checked(_sorted_in_place(_by_row(shape, rows, cols, values, limits, dtype), duplicates, limits))


def _by_row(
    shape: tuple[int, int], rows: Indices, cols: Indices, values: Floats, limits: SizeLimits, dtype: DTypeLike
) -> Observed:
    """A counting sort, piece by piece. Within a row, the entries are still in the order given."""
    ends: Indices = np.zeros(shape[0], dtype=np.int64)
    for piece in _pieces(len(rows)):
        kernels.claim(rows[piece].astype(np.int64), ends)
    grouped = Observed(shape, starts_of(ends), limits.array(len(rows), np.int32), limits.array(len(rows), dtype))
    ends = grouped.starts[:-1].copy()
    for piece in _pieces(len(rows)):
        kernels.claim(places := rows[piece].astype(np.int64), ends)
        grouped.cols[places], grouped.values[places] = cols[piece], values[piece]
    return grouped


def _sorted_in_place(grouped: Observed, duplicates: Duplicates, limits: SizeLimits) -> Observed:
    counts, end = [], 0
    for start, stop in spans(grouped.starts, 4 * len(grouped) // _CELLS_AT_ONCE):
        part = grouped.row_block(start, stop, dtype=None)
        part = _in_order(part.shape, part.rows, part.cols, part.values, duplicates, first_row=start)
        if grouped.values.dtype == np.float32 and not _fits_32_bits(part.values):  # A sum or a mean may not.
            wide = limits.array(len(grouped.values), np.float64)
            wide[:] = grouped.values
            grouped = grouped.with_values(wide)
        grouped.cols[end : end + len(part)], grouped.values[end : end + len(part)] = part.cols, part.values
        counts.append(part.counts)
        end += len(part)
    return Observed(grouped.shape, starts_of(np.concatenate(counts)), grouped.cols[:end], grouped.values[:end])


def _in_order(
    shape: tuple[int, int], rows: Indices, cols: Indices, values: Floats, duplicates: Duplicates, first_row: int = 0
) -> Observed:
    cells: Indices = rows.astype(np.int64) * shape[1] + cols.astype(np.int64)
    if not (cells[1:] > cells[:-1]).all():
        cells, values = _sorted_once_each(cells, values, shape[1], duplicates, first_row)
        rows, cols = np.divmod(cells, shape[1])
    return Observed(shape, np.searchsorted(rows, np.arange(shape[0] + 1)), cols.astype(np.int32), values)


def narrowed(values: Floats) -> Floats:
    """In 32 bits, where that loses nothing."""
    return values.astype(np.float32) if _fits_32_bits(values) else values


def _fits_32_bits(values: np.ndarray) -> bool:
    if values.dtype == np.float32:
        return True
    with np.errstate(over="ignore"):
        return not ((values.astype(np.float32) != values) & ~np.isnan(values)).any()


def _pieces(count: int) -> Iterator[slice]:
    return (slice(start, start + _CELLS_AT_ONCE) for start in range(0, count, _CELLS_AT_ONCE))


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


def _sorted_once_each(
    cells: Indices, values: Floats, n_cols: int, duplicates: Duplicates, first_row: int
) -> tuple[Indices, Floats]:
    order = np.argsort(cells)
    cells = cells[order]
    firsts = np.flatnonzero(np.append(True, cells[1:] != cells[:-1]))
    if len(firsts) == len(cells):
        return cells, values[order]
    if duplicates == "last":
        return cells[firsts], values[np.maximum.reduceat(order, firsts)]
    values = values[order].astype(values.dtype if duplicates == "refuse" else np.float64)
    if duplicates == "sum":
        with np.errstate(over="ignore", invalid="ignore"):  # Such values are refused next, by their cell.
            return cells[firsts], np.add.reduceat(values, firsts)
    lowest = np.minimum.reduceat(values, firsts)
    highest = np.maximum.reduceat(values, firsts)
    conflicting = lowest < highest
    if duplicates == "refuse" and conflicting.any():
        row, col = divmod(int(cells[firsts[conflicting.argmax()]]), n_cols)
        raise CellError(first_row + row, col, GIVEN_TWICE)
    with np.errstate(over="ignore", invalid="ignore"):  # Such values are refused next, by their cell.
        means = np.add.reduceat(values, firsts) / np.diff(firsts, append=len(cells))
    return cells[firsts], np.where(conflicting, means, lowest).astype(values.dtype)


def checked(observed: Observed, allow_empty: bool = False) -> Observed:
    values = observed.values
    if not (len(values) or allow_empty):
        raise InvalidInput("Nothing is observed: the matrix has no known entry.")
    if len(values) and not -LARGEST_VALUE <= float(values.min()) <= float(values.max()) <= LARGEST_VALUE:
        at = int(np.argmin(np.abs(values) <= np.float64(LARGEST_VALUE)))
        complaint = "is infinite." if np.isinf(values[at]) else f"is not a number within ±{LARGEST_VALUE:g}."
        raise CellError(int(np.searchsorted(observed.starts, at, side="right")) - 1, int(observed.cols[at]), complaint)
    return observed
