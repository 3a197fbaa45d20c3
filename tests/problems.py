"""Matrices with a known answer."""

from functools import partial

import numpy as np
import scipy.sparse as sp

from rankfill.data import intake
from rankfill.data.dataset import Dataset
from rankfill.data.intake import UNLIMITED
from rankfill.data.partitioned import in_parts
from rankfill.loop.driver import Driver
from rankfill.model.draws import draw_blocks
from rankfill.pipelines.completion import complete
from rankfill.pipelines.options import Options

CLASSICAL = ("enm", "svt", "alm", "apgl", "reweighted", "als")
SOLVERS = ("auto", *CLASSICAL)


def low_rank(shape, rank, share, seed=0, noise=0.0):
    """The true matrix, and a noisy copy with NaN in the gaps."""
    random = np.random.default_rng(seed)
    truth = random.standard_normal((shape[0], rank)) @ random.standard_normal((rank, shape[1]))
    return truth, with_gaps(truth + noise * truth.std() * random.standard_normal(shape), share, seed)


def with_gaps(matrix, share, seed=0):
    hidden = np.random.default_rng([seed, 1]).permutation(matrix.size).reshape(matrix.shape) >= share * matrix.size
    return np.where(hidden, np.nan, matrix)


def as_rows(matrix):
    return np.where(np.isnan(matrix), None, matrix).tolist()


def as_sparse(matrix):
    cells = np.nonzero(~np.isnan(matrix))
    return sp.coo_array((matrix[cells], cells), shape=matrix.shape)


def as_observed(matrix):
    return intake.from_dense(np.array(matrix, dtype=float), UNLIMITED).whole()


def solve(matrix, name="auto", options=None, n_parts=None, driver=None, **parameters):
    """The model and the report."""
    settings = Options.model_validate({"solver": {"name": name, **parameters}, **(options or {})})
    return complete(
        Dataset(as_observed(matrix)),
        settings,
        driver or Driver(),
        max_rank=500,
        spread_out=partial(in_parts, count=n_parts),
    )


def dense(model, view="matrix"):
    return model.dense(view)


def drawn(model, index):
    return np.vstack([numbers for numbers, _ in draw_blocks(model, index)])


def transformed(model, rows):
    return model.fold_in(Dataset(as_observed(rows)))[0]


def relative_error(guess, truth):
    return np.linalg.norm(guess - truth) / np.linalg.norm(truth)


def gap_rmse(guess, truth, matrix):
    return np.sqrt(np.mean((guess - truth)[np.isnan(matrix)] ** 2))


def codes(report):
    return {warning.code for warning in report.warnings}


def endless(size=60):
    """A request that iterates until it is stopped."""
    solver = {"name": "svt", "tau": 1e3, "tolerance": 0, "max_iterations": 1_000_000}
    return {"matrix": as_rows(low_rank((size, size), size // 3, 0.5)[1]), "solver": solver, "validation": False}


def drifting(shape, share, seed=0):
    """Series that each swing slowly in a way of their own, with a common part and a little noise."""
    rng, time = np.random.default_rng(seed), np.arange(shape[0], dtype=np.float32)[:, None]
    truth = np.sin(time * rng.uniform(0.01, 0.02, shape[1]) + rng.uniform(0, 7, shape[1]))
    truth += 0.1 * rng.standard_normal((shape[0], 1)) + 0.05 * rng.standard_normal(shape, dtype=np.float32)
    return truth, np.where(rng.random(shape, dtype=np.float32) < share, truth, np.nan)
