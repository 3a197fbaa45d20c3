"""Plain passes over the entries, for which numpy would copy the indices or hold the interpreter's lock."""

from typing import Any

import numpy as np

from rankfill.kernels.arrays import Floats, Indices
from rankfill.kernels.compiling import inlined, kernel


@kernel
def add_at(places: Indices, values: Floats, out: Floats) -> None:
    for e in range(len(places)):
        out[places[e]] += values[e]


def taken(table: Any, places: Indices) -> Any:
    """table[places], for places that are known to be in range."""
    _take(np.ascontiguousarray(table), places, out := np.empty(len(places), table.dtype))
    return out


@kernel
def _take(table: Any, places: Indices, out: Any) -> None:
    for e in range(len(places)):
        out[e] = table[places[e]]


@kernel
def claim(rows: Indices, ends: Indices) -> None:
    """Turns each row number into the next free place of that row."""
    for e in range(len(rows)):
        row = rows[e]
        rows[e] = ends[row]
        ends[row] += 1


@kernel
def standardize(
    starts: Indices, cols: Indices, values: Floats, by_row: Floats, by_col: Floats, unit: float, out: Floats
) -> None:
    """Each row and column has an offset and a scale. A row's offset counts in the column's scale, and the reverse."""
    for row in range(len(starts) - 1):
        row_offset, row_scale = by_row[row, 0], by_row[row, 1]
        for e in range(starts[row], starts[row + 1]):
            col_offset, col_scale = by_col[cols[e], 0], by_col[cols[e], 1]
            out[e] = (values[e] - (row_offset * col_scale + col_offset * row_scale)) / (row_scale * col_scale)
    for e in range(len(out)):
        out[e] /= unit


@kernel
def link_columns(starts: Indices, cols: Indices, leaders: Indices) -> None:
    """Union and find: columns that share a row come under one leader. Each starts as its own."""
    for row in range(len(starts) - 1):
        for e in range(starts[row] + 1, starts[row + 1]):
            a, b = _top(leaders, cols[e - 1]), _top(leaders, cols[e])
            leaders[max(a, b)] = min(a, b)


@inlined
def _top(leaders: Indices, col: int) -> int:
    while leaders[col] != col:
        leaders[col] = leaders[leaders[col]]
        col = leaders[col]
    return col
