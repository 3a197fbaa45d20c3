"""calamine sets aside memory for a sheet's whole rectangle, and ends the process if there is not enough."""

from rankfill.data.errors import TooLarge
from rankfill.data.intake import SizeLimits

Span = tuple[tuple[int, int], tuple[int, int]]
"""The first and the last cell of a range, each as a row and a column from 0."""

_MOST_CELLS_A_VALUE = 100


def check_extent(n_spanned: int, n_used: int, limits: SizeLimits) -> None:
    if n_spanned > _MOST_CELLS_A_VALUE * n_used + 10**7:
        raise TooLarge(f"The sheet spans {n_spanned:,} cells, of which {n_used:,} are used. Clear the stray ones.")
    limits.check_entries(n_spanned)
