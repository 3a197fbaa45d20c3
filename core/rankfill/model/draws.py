"""Plausible completions, for multiple imputation."""

from collections.abc import Iterator
from functools import cached_property

import numpy as np

from rankfill.kernels.arrays import Floats, Indices
from rankfill.kernels.blas import one_blas_thread
from rankfill.model.model import Model
from rankfill.predictors.tabular.draws import Draw

Block = tuple[Floats, Indices | None]
"""Some rows' numbers, and the codes of their categories."""


def draw_blocks(model: Model, index: int) -> Iterator[Block]:
    """One for each of the model's spans."""
    assert model.calibration
    seed, codes = [model.calibration.seed, index], model.category_codes
    joint = _Joint(model, np.random.default_rng([*seed, 1])) if model.tabular else None
    for (start, stop), numbers in zip(model.spans(), _independent(model, np.random.default_rng(seed)), strict=True):
        own = None if codes is None else codes[start:stop].copy()
        if joint:
            joint.write(np.arange(start, stop), numbers, own)
        if model.domains:
            numbers = model.domains.nearest(numbers, np.arange(model.shape[1]), model.limits)
        yield model.with_observed(model.limits.clip(numbers), start), own


def _independent(model: Model, random: np.random.Generator) -> Iterator[Floats]:
    """Each fill plus a held-out error, resampled and rescaled."""
    assert model.calibration
    scores = model.calibration.scores
    marks = random.integers(len(scores), size=model.shape[0]) if model.symmetry else None
    for start, stop in model.spans():
        if marks is None:
            errors = random.choice(scores, (stop - start, model.shape[1]))
        else:  # A cell and its mirror image get the same, and any two others are independent.
            errors = scores[(marks[start:stop, None] + marks) % len(scores)]
        yield model.grid(np.arange(start, stop), errors)


class _Joint:
    """A draw from the table's regressions."""

    @one_blas_thread()
    def __init__(self, model: Model, random: np.random.Generator) -> None:
        assert model.tabular
        self._model, self._table, self._draw = model, model.tabular, Draw(model.tabular.regressions, random)

    @one_blas_thread()
    def write(self, rows: Indices, numbers: Floats, codes: Indices | None) -> None:
        variables = self._table.variables
        if self._table.transposed:
            own = np.isin(variables.cols, rows)
            numbers[variables.cols[own] - rows[0]] = self._of_columns.T[own]
            return
        records = variables.records(self._model.trusted.rows(rows), None, np.arange(len(rows)))
        if categories := self._model.dataset.categories:
            records[:, len(variables.cols) :] = variables.levels(categories.codes[rows])
        drawn, levels = np.hsplit(self._draw.completed(records, self._table.own_rows(rows)), [len(variables.cols)])
        if self._model.draws_jointly:
            numbers[:, variables.cols] = drawn
        if codes is not None:
            codes[:, variables.categories] = levels + variables.first_codes

    @cached_property
    def _of_columns(self) -> Floats:
        (m, n), table = self._model.shape, self._table
        records = table.variables.records(self._model.trusted.rows(np.arange(m)).T, None, np.arange(n))
        return self._draw.completed(records, table.own_rows(np.arange(n)))
