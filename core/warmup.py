"""Compiles the kernels, or loads them from numba's cache on disk."""

import numpy as np

from core.changes import Standardized
from core.kernels import cells, coordinates, nearest
from core.observed import Observed
from core.posterior import Prior, regress_rows
from core.products import multiply_transposed, refine_rows, sample


def load_kernels() -> None:
    one = Observed.from_sorted((1, 1), np.zeros(1, dtype=np.int32), np.zeros(1, dtype=np.int32), np.ones(1))
    factor = np.ones((1, 1))
    multiply_transposed(one, sample(one, factor, factor), factor)
    one.col_sums(one.changed(Standardized.of(one.shape)).values)
    cells.claim(one.starts.copy(), one.starts.copy())
    cells.link_columns(one.starts, one.cols, one.cols.copy())
    refine_rows(one, factor, factor, np.ones(1), n_steps=1)
    coordinates.descend(factor, factor, 0.0, 0.0, False, 1, 1, factor.copy(), 0, 1)
    single = np.ones((1, 1), dtype=np.float32)
    index = np.zeros((1, 1), dtype=np.int64)
    nearest.smallest_ratios(single, single, index[0], index.copy(), factor.copy())
    regress_rows(one, factor, np.zeros(1), Prior(factor, factor), np.ones(1))
