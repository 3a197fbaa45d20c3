"""Seeded samples of entries too many to go through for a first look. They do not depend on how those are split."""

import numpy as np

from rankfill.data.entries import MANY_ENTRIES, Entries, Observed
from rankfill.data.partitioned import MOST_KEPT, in_parts
from rankfill.kernels.arrays import Floats


def some_rows(entries: Entries, count: int) -> Observed:
    chosen = np.random.default_rng(0).permutation(entries.shape[0]) < count
    return Observed.stack(entries.total(lambda part, rows: [part.select_rows(np.flatnonzero(chosen[rows]))]))


def telling_rows(entries: Entries) -> Entries | None:
    """Twice as many rows as columns show about as high a rank as all rows do. None where they would save little."""
    m, n = entries.shape
    share = max(2 * n / m, MANY_ENTRIES / 4 / len(entries))
    return (
        in_parts(some_rows(entries, round(share * m))).kept() if share < min(0.25, MOST_KEPT / len(entries)) else None
    )


def thinned(entries: Entries, shares: Floats) -> Observed:
    """About this share of each column's entries. A column's rows are among those of any with a larger share."""
    lots = np.random.default_rng(0).random(entries.shape[0])

    def drawn(part: Observed, rows: slice) -> list[Observed]:
        return [part.only(np.flatnonzero(np.repeat(lots[rows], part.counts) < shares.take(part.cols)))]

    return Observed.stack(entries.total(drawn))
