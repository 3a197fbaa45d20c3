"""Catches a code for missing, such as -200, that nobody declared. Taken as data, it would spoil every fill."""

import re
from collections import Counter

import numpy as np

from rankfill.data.errors import InvalidInput
from rankfill.kernels.arrays import Floats

_CLASSIC = re.compile(r"-9{2,}|9{3,}")


def check_for_undeclared_code(columns: Floats, real: list[str]) -> None:
    """A code is the same whole number at the far end of several columns, or a classic one such as -999 in any."""
    numbers = [float(text) for text in real if re.fullmatch(r"[+-]?\d+(\.\d*)?(e[+-]?\d+)?", text)]
    ends = np.array([np.fmin.reduce(columns, axis=1), np.fmax.reduce(columns, axis=1)])
    for code, n_columns in Counter(ends[(ends == np.round(ends)) & (ends != 0)].tolist()).most_common():
        needed = 1 if _CLASSIC.fullmatch(f"{code:.0f}") else 2
        if code in numbers or "*" in real or n_columns < needed:
            continue
        if (
            columns.shape[0] == columns.shape[1]
            and (columns == code).sum() == (columns.diagonal() == code).sum() > len(columns) / 2
        ):
            continue  # The diagonal of correlations or of a kernel.
        holding = np.flatnonzero((ends == code).any(axis=0))
        far = sum(_stands_apart(columns[column], code) for column in holding[:50])
        if far >= needed and (count := int((columns == code).sum())) >= 2 * needed - 1:
            raise InvalidInput(
                f"The value {code:.0f} stands in {count:,} cells, far from the rest, like a code for missing. "
                f"Declare it with the option `missing` set to {code:.0f}, or with `real` if it is data."
            )


def _stands_apart(column: Floats, code: float) -> bool:
    rest = column[(column != code) & ~np.isnan(column)]
    if len(np.unique(rest[:2000])) < 3:
        return False
    return bool(np.abs(rest - code).min() > 1.5 * np.ptp(rest))
