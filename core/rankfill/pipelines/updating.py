"""Whether, and from where, a fit of more entries goes on from an earlier one."""

from dataclasses import dataclass, field

import numpy as np

from rankfill.data.entries import Observed
from rankfill.data.gaps import Cells
from rankfill.kernels.arrays import Indices, ranges
from rankfill.model.model import Model
from rankfill.pipelines.preparation import Prepared
from rankfill.solvers.bayes.summary import Summary

# More entries bear a higher rank, which only a fit from nothing finds.
_MOST_GROWTH = 1.3
_HELD_OUT, _FEWEST, _MOST = 0.3, 10, 20_000


def resumed(earlier: Model, prepared: Prepared) -> Summary | None:
    """The earlier posterior as the solver now sees the matrix. None where only a new fit will do."""
    old, orientation = earlier.resumption, prepared.orientation
    if not old or orientation.scaling != "none" or orientation.transposed != old.transposed:
        return None
    now = orientation.filled_rows, orientation.filled_cols
    was = [
        np.pad(own, (0, len(new) - len(own))) for own, new in zip((old.filled_rows, old.filled_cols), now, strict=True)
    ]
    if len(prepared.entries) > _MOST_GROWTH * old.summary.n_entries or any(
        (own > new).any() for own, new in zip(was, now, strict=True)
    ):
        return None
    return old.summary.among(*[own[new] for own, new in zip(was, now, strict=True)][:: -1 if old.transposed else 1])


@dataclass(frozen=True, eq=False)
class FreshHoldouts:
    """Holds out only cells that the earlier fit never saw, since it remembers all the others."""

    earlier: Model
    prepared: Prepared
    gaps: Cells = field(default_factory=lambda: (np.zeros(0, np.int64), np.zeros(0, np.int64)))

    def draw(self, number: int = 0) -> tuple[Observed, Indices] | None:
        if number:
            return None
        entries, old = self.prepared.entries.whole(), self.earlier.observed
        before = np.pad(np.diff(old.starts), (0, entries.shape[0] - old.shape[0]))
        grown = np.flatnonzero(entries.counts > before)
        grown = grown[:: int((entries.counts - before)[grown].sum() * _HELD_OUT) // _MOST + 1]
        places = ranges(entries.starts[grown], entries.starts[grown + 1])
        rows, cols = grown.repeat(entries.counts[grown]), entries.cols[places]
        # By a hash of the cell, and not by its place among the entries, which each update moves.
        is_chosen = (rows * 1_000_003 + cols) % 65_521 * 40_503 % 65_521 < _HELD_OUT * 65_521
        places, rows, cols = places[is_chosen], rows[is_chosen], cols[is_chosen]
        is_fresh = (before[rows] == 0) | (old.positions(np.minimum(rows, old.shape[0] - 1), cols) < 0)
        hidden = entries.only(places[is_fresh])
        spare = (hidden.counts < entries.counts)[hidden.rows] & (hidden.col_counts < entries.col_counts)[hidden.cols]
        return (hidden.only(np.flatnonzero(spare)), np.arange(spare.sum())) if spare.sum() >= _FEWEST else None
