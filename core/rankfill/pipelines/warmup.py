"""Loads what the solvers would otherwise load in a first job: the kernels, and the heavier parts of scipy."""

import importlib

import numpy as np

from rankfill.data.changes import Standardized
from rankfill.data.entries import Observed
from rankfill.data.labels import Names
from rankfill.kernels import cells, conditional, coordinates, nearest, spectra, trees
from rankfill.linalg.products import multiply_transposed, refine_rows, sample
from rankfill.linalg.regression import Prior, regress_rows


def load_kernels() -> None:
    """They are compiled, or come from numba's cache on disk."""
    for name in "fft", "ndimage", "optimize", "special":
        importlib.import_module(f"scipy.{name}")
    first = np.zeros(1, dtype=np.int32)
    one = Observed.from_sorted((1, 2), first, first, np.ones(1))
    left, right = np.ones((1, 1)), np.ones((2, 1))
    multiply_transposed(one, sample(one, left, right), left)
    refine_rows(one, left, right, np.ones(1), n_steps=1)
    regress_rows(one, right, np.zeros(2), Prior(left, left), np.ones(2))
    one.col_sums(one.changed(Standardized.of(one.shape, offsets=(1.0, 0.0))).values)
    Names.of(["a"]).indexed()
    cells.claim(one.starts.copy(), one.starts.copy())
    cells.taken(one.cols, one.cols)
    cells.link_columns(one.starts, one.cols, one.cols.copy())
    coordinates.descend(left, left, 0.0, 0.0, False, 1, 1, left.copy(), 0, 1)
    single, index = np.ones((1, 1), dtype=np.float32), np.zeros((1, 1), dtype=np.int64)
    nearest.smallest_ratios(single, single, index[0], index.copy(), left.copy())
    nearest.highest(single.copy(), single[0], one.starts, one.cols, index.copy(), single.copy())
    spectra.solve_banded(left, left.copy())
    spectra.mix(np.ones((1, 1, 1)), np.ones((1, 1, 2)), np.ones((1, 1, 2)))
    conditional.condition(left, left.copy(), left.copy(), left[0], left.copy())
    rows, nodes, thresholds = np.zeros(1, np.uint32), np.zeros((2, 2), np.int32), np.zeros(2, np.float32)
    trees.grow(single, single[0], index[0], index[0], 1, 1, 0, rows, nodes, thresholds)
    trees.add_leaves(single, np.ones(1, bool), rows, nodes, thresholds, left, index[0], left.copy())
