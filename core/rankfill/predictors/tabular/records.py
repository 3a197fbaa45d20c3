"""Which of a dataset's columns a table's regressions work on, and its rows as records of those."""

from dataclasses import dataclass

import numpy as np

from rankfill.data.categories import Categories
from rankfill.data.entries import Entries
from rankfill.kernels.arrays import Floats, Indices
from rankfill.preprocessing.types import MOST_VARIABLES

_MOST_LEVELS_IN_ALL, _FEWEST_VALUES, _INFORMANTS = 300, 3, 30
_FEWEST_ROWS, _MOST_ROWS = 1000, 20_000
# Multiply-adds that leaving out each training cell in turn may take.
_MOST_WORK = 3e9


@dataclass(frozen=True, eq=False)
class Variables:
    cols: Indices
    """The columns of numbers."""
    categories: Indices
    first_codes: Indices
    """The columns of categories, and the code of each one's first level."""

    @classmethod
    def of(cls, entries: Entries, categories: Categories | None, sample: Indices) -> Variables:
        """Without those that the sampled rows say nothing about. Of very many, those that inform the categories."""
        sample = sample[:: len(sample) * entries.shape[1] // (2 * MOST_VARIABLES * _MOST_ROWS) + 1]
        numbers = entries.dense_rows(sample)
        is_varied = np.fmax.reduce(numbers) > np.fmin.reduce(numbers)
        cols = np.flatnonzero(is_varied & ((~np.isnan(numbers)).sum(axis=0) >= _FEWEST_VALUES))
        if categories is None:
            return cls(cols, cols[:0], cols[:0])
        if len(cols) > MOST_VARIABLES:
            cols = np.sort(cols[np.argsort(-_relevance(numbers[:, cols], categories.codes[sample]))[:_INFORMANTS]])
        order = np.argsort(widths := np.diff(categories.starts), kind="stable")
        is_needed = (categories.codes.min(axis=0)[order] < 0) | (np.cumsum(widths[order]) <= _MOST_LEVELS_IN_ALL)
        kept = np.sort(order[is_needed])
        return cls(cols, kept, categories.starts[kept])

    def records(self, entries: Entries, categories: Categories | None, rows: Indices) -> Floats:
        levels = (
            self.levels(categories.codes[rows]) if categories else np.full((len(rows), len(self.categories)), np.nan)
        )
        return np.hstack([entries.dense_rows(rows)[:, self.cols], levels])

    def levels(self, codes: Indices) -> Floats:
        own = codes[:, self.categories]
        return np.where(own < 0, np.nan, own - self.first_codes)


def training_rows(entries: Entries, categories: Categories | None, seed: int) -> Indices:
    """As many as can be afforded, with some of each category's known cells among them."""
    m, n = entries.shape[0], min(entries.shape[1], MOST_VARIABLES)
    open_width, width = n * (1 - entries.density), n
    if categories:
        open_width += float(np.diff(categories.starts) @ (categories.codes < 0).mean(axis=0))
        n, width = n + categories.codes.shape[1], n + categories.starts[-1]
    count = int(np.clip(_MOST_WORK / (n * (open_width**3 / 2 + 4 * width**2)), _FEWEST_ROWS, _MOST_ROWS))
    rows = np.random.default_rng(seed).choice(m, min(m, count), replace=False)
    return np.union1d(rows, (categories.codes >= 0).argmax(axis=0) if categories else rows)


def _relevance(numbers: Floats, codes: Indices) -> Floats:
    """For each number, its strongest correlation with any level."""
    scores = np.nan_to_num((numbers - np.nanmean(numbers, axis=0)) / np.nanstd(numbers, axis=0))
    sums = np.zeros((codes.max() + 2, scores.shape[1]))
    for own in codes.T:
        np.add.at(sums, own + 1, scores)
    return (np.abs(sums[1:]) / np.sqrt(np.bincount(codes[codes >= 0]) + 1)[:, None]).max(axis=0)
