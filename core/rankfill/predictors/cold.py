"""Factors for the rows and columns that have features and no entries."""

from dataclasses import replace

import numpy as np

from rankfill.data.dataset import Dataset
from rankfill.data.entries import Entries
from rankfill.kernels.arrays import Floats, Indices
from rankfill.linalg.factors import Factors
from rankfill.linalg.lowrank import LowRank

# A row with this many entries counts half in the regression.
_HALF_KNOWN = 10


def with_cold_lines(factors: Factors, entries: Entries, dataset: Dataset) -> Factors:
    for counts, features in (entries.counts, dataset.row_features), (entries.col_counts, dataset.col_features):
        if features is not None and not counts.all():
            factors = _with_cold_rows(factors, counts, features.astype(float))
        factors = factors.T
    return factors


def _with_cold_rows(factors: Factors, counts: Indices, features: Floats) -> Factors:
    """By ridge regression on the other rows, with the ridge of least generalised cross-validation error."""
    x, weights = factors.low_rank, counts / (counts + _HALF_KNOWN)
    # In units where each coordinate moves a cell as much as the offset does.
    sizes = x.s / np.linalg.norm(factors.col_scales)
    targets = np.column_stack([x.u * sizes, factors.row_offsets])
    center, features = weights @ targets / weights.sum(), features - weights @ features / weights.sum()
    values, axes = np.linalg.eigh((features.T * weights) @ features)
    products = axes.T @ (features.T * weights) @ (targets - center)
    ridges = np.geomspace(1e-5, 1e2, 30)[:, None] * (values.max() + 1e-30)
    left = weights @ ((targets - center) ** 2).sum(axis=1) - ((values + 2 * ridges) / (values + ridges) ** 2) @ (
        products**2
    ).sum(axis=1)
    spare = np.maximum(np.count_nonzero(counts) - 1 - (values / (values + ridges)).sum(axis=1), 1e-9)
    ridge = ridges[np.argmin(left / spare**2)]
    targets[counts == 0] = center + features[counts == 0] @ axes @ (products / (values + ridge)[:, None])
    low_rank = LowRank.from_factors(targets[:, :-1], x.v * np.linalg.norm(factors.col_scales))
    return replace(factors, low_rank=low_rank, row_offsets=targets[:, -1].copy())
