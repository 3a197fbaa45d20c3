import numpy as np

from rankfill.data.intake import UNLIMITED, from_dense
from rankfill.preprocessing.related import related_columns
from rankfill.preprocessing.tails import Tails


def test_each_column_of_a_very_wide_table_finds_its_twin_nearby():
    halves = np.random.default_rng(0).normal(size=(200, 6, 1, 300))
    entries = from_dense(np.concatenate([halves, -halves], axis=2).reshape(200, -1), UNLIMITED)
    cols, signs = related_columns(entries, Tails.of(entries))
    own = np.arange(entries.shape[1])
    twins = np.where(own % 600 < 300, own + 300, own - 300)
    assert signs[cols == twins[:, None]].tolist() == [-1] * len(own)
