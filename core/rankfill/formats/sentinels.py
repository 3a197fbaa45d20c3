"""Catches a code for missing, such as -200, that nobody declared. Taken as data, it would spoil every fill."""

import re
from collections import Counter
from collections.abc import Iterator

import numpy as np

from rankfill.data.causes import Cause, Choice
from rankfill.formats.grid import Grid
from rankfill.kernels.arrays import Floats

_CLASSIC = re.compile(r"-9{2,}|9{3,}")
_MOST_LOOKED_AT = 50


def undeclared_codes(grid: Grid, positions: list[int], columns: Floats, real: list[str]) -> Iterator[Cause]:
    """A code is the same whole number at the far end of several columns, or a classic one such as -999 in any."""
    declared = grid.by_column(real, "real")
    ends = np.array([np.fmin.reduce(columns, axis=1), np.fmax.reduce(columns, axis=1)])
    for code, n_columns in Counter(ends[(ends == np.round(ends)) & (ends != 0)].tolist()).most_common():
        is_classic = bool(_CLASSIC.fullmatch(text := f"{code:.0f}"))
        needed = 1 if is_classic else 2
        if n_columns < needed or _names(declared[None], code) or _is_diagonal(columns, code):
            continue
        holding = np.flatnonzero((ends == code).any(axis=0)).tolist()
        holding = [col for col in holding if not _names(declared.get(positions[col], []), code)]
        far = [col for col in holding[:_MOST_LOOKED_AT] if _stands_apart(columns[col], code, is_classic)]
        if len(far) >= needed and (count := int((columns == code).sum())) >= 2 * needed - 1:
            position, row = positions[far[0]], int(np.argmax(columns[far[0]] == code))
            column = grid.option_name(position) if count == (columns[far[0]] == code).sum() else None
            value = f"{column}:{text}" if column else text
            yield Cause(
                message=f"The value {text} stands in {count:,} cell{'s' * (count > 1)}, far from the rest, like a code "
                f"for missing. The first is at {grid.cell_title(row, position)}.",
                column=column,
                cells=[text],
                choices=[Choice.of("If it marks a gap", "missing", value), Choice.of("If it is data", "real", value)],
            )


def _names(values: list[str], code: float) -> bool:
    numbers = (own.replace(",", ".") for own in values if re.fullmatch(r"[+-]?\d+([.,]\d*)?(e[+-]?\d+)?", own))
    return "*" in values or code in map(float, numbers)


def _is_diagonal(columns: Floats, code: float) -> bool:
    """Of correlations, or of a kernel."""
    is_square = columns.shape[0] == columns.shape[1]
    return is_square and bool((columns == code).sum() == (columns.diagonal() == code).sum() > len(columns) / 2)


def _stands_apart(column: Floats, code: float, is_classic: bool) -> bool:
    """By its distance. A classic code also does as the only negative value, or by being repeated as no other is."""
    rest = column[(column != code) & ~np.isnan(column)]
    counts = np.unique(rest[:2000], return_counts=True)[1]
    if len(counts) < 3:
        return False
    if is_classic and (code < 0 <= rest.min() or (code < 0 and (column == code).sum() > 2 * counts.max())):
        return True
    return bool(np.abs(rest - code).min() > 1.5 * np.ptp(rest))
