"""Fills the text columns of a table that the caller has named as categories."""

import numpy as np

from rankfill.data.dataset import Categories
from rankfill.data.entries import Observed
from rankfill.data.holdout import Holdout
from rankfill.evaluation.holdout import Imitation
from rankfill.kernels.arrays import Indices
from rankfill.loop.driver import Driver
from rankfill.solvers.base import Task
from rankfill.solvers.glrm.solver import ColumnLoss, Glrm
from rankfill.solvers.losses import Loss


def filled_codes(numbers: Observed, categories: Categories, driver: Driver, max_rank: int, seed: int) -> Indices:
    """The codes with their gaps filled, by one generalised low-rank model of numbers and categories."""
    codes, n = categories.codes, numbers.shape[1]
    if (codes >= 0).all():
        return codes
    table = np.hstack([numbers.written_over(np.full(numbers.shape, np.nan)), np.where(codes < 0, np.nan, codes)])
    known = np.nonzero(~np.isnan(table))
    observed = Observed.from_sorted((len(table), table.shape[1]), known[0], known[1], table[known])
    own = np.arange(n, table.shape[1])
    columns = [ColumnLoss(column=col, loss=Loss.CATEGORICAL) for col in own.tolist()]
    solver = Glrm(name="glrm", columns=columns, seed=seed)
    drawn = Imitation(observed, seed, []).draw()
    holdout = Holdout.of(observed, drawn[0]) if drawn else None
    predictor = solver.fit(Task(observed, True, holdout, False, max_rank, driver)).final.predictor
    assert predictor
    return np.where(codes < 0, predictor.at(np.arange(len(codes))[:, None], own).astype(codes.dtype), codes)
