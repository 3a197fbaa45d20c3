"""Fills the text columns of a table that the caller has named as categories."""

from dataclasses import dataclass

import numpy as np

from core.arrays import Indices
from core.driver import Driver
from core.glrm.losses import Loss
from core.labels import Names
from core.observed import Observed
from core.solvers.base import Task
from core.solvers.glrm import ColumnLoss, Glrm
from core.trust.holdout import Holdout


@dataclass(frozen=True, eq=False)
class Categories:
    codes: Indices
    """A row for each of the table's, and a column for each category: the cell's place in `words`, or -1 for a gap."""
    words: Names


def filled_codes(numbers: Observed, categories: Categories, driver: Driver, max_rank: int, seed: int) -> Indices:
    """From one generalised low-rank model of the numbers and the categories together."""
    codes, n = categories.codes, numbers.shape[1]
    if (codes >= 0).all():
        return codes
    table = np.hstack([np.full(numbers.shape, np.nan), np.where(codes < 0, np.nan, codes)])
    table[numbers.rows, numbers.cols] = numbers.values
    known = np.nonzero(~np.isnan(table))
    observed = Observed.from_sorted((len(table), table.shape[1]), known[0], known[1], table[known])
    own = np.arange(n, table.shape[1])
    columns = [ColumnLoss(column=col, loss=Loss.CATEGORICAL) for col in own.tolist()]
    solver = Glrm(name="glrm", columns=columns, seed=seed)
    factors = solver.fit(Task(observed, True, Holdout.draw(observed, seed), False, max_rank, driver)).factors
    assert factors
    return np.where(codes < 0, factors.at(np.arange(len(codes))[:, None], own).astype(codes.dtype), codes)
