"""Fits without some entries, and what their errors on those tell about the final fit's in the gaps."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from rankfill.data.entries import Entries
from rankfill.data.gaps import Cells
from rankfill.data.holdout import Holdout
from rankfill.evaluation.covariates import Covariates
from rankfill.evaluation.scores import Hidden, Scores
from rankfill.evaluation.shift import Shift
from rankfill.kernels.arrays import Flags, Floats, Indices
from rankfill.predictors.blending import HeldOutFit
from rankfill.preprocessing.standardization import column_deviations
from rankfill.solvers.base import Estimate


@dataclass(frozen=True, eq=False)
class Fold(HeldOutFit):
    """One fit without some entries, in the caller's orientation."""

    estimate: Estimate
    predictions: Floats
    """At the hidden entries."""
    described: Floats


@dataclass(frozen=True, eq=False)
class CrossValidation:
    """One or more folds, set beside a sample of the real gaps."""

    entries: Entries
    transposed: bool
    covariates: Covariates
    """Of the final fit."""
    gaps: Cells
    described_gaps: Floats
    per_column: bool
    nominal: Flags
    """The columns whose values are names, so that a miss counts 1."""
    folds: list[Fold]
    predictions: Floats

    def with_fold(self, fold: Fold) -> CrossValidation:
        return replace(self, folds=[*self.folds, fold], predictions=np.append(self.predictions, fold.predictions))

    @cached_property
    def hidden(self) -> Hidden:
        each = [fold.holdout.hidden for fold in self.folds]
        return Hidden(*(np.concatenate([getattr(own, part) for own in each]) for part in Hidden._fields))

    @cached_property
    def described(self) -> Floats:
        return np.vstack([fold.described for fold in self.folds])

    @property
    def shift(self) -> Shift:
        return self.scores.shift

    @property
    def relative_standard_error(self) -> float:
        return self.scores.relative_standard_error(self.clusters)

    @property
    def clusters(self) -> Indices:
        return np.concatenate([fold.clusters for fold in self.folds])

    @cached_property
    def scores(self) -> Scores:
        hidden = self.hidden
        baseline = np.concatenate([self._baseline(fold.holdout) for fold in self.folds])
        units = np.where(self.nominal, 1, column_deviations(self.entries) if self.per_column else 1.0)
        errors, baseline = (
            np.where(self.nominal[hidden.cols], hidden.values != guess, (hidden.values - guess) / units[hidden.cols])
            for guess in (self.predictions, baseline)
        )
        counts, length = (
            (self.entries.counts, self.entries.shape[1])
            if self.transposed
            else (self.entries.col_counts, self.entries.shape[0])
        )
        odds, side = np.log((length - counts + 0.1) / (counts + 1)), int(not self.transposed)
        shift = Shift.between(
            self.described, self.described_gaps, (odds[(hidden.rows, hidden.cols)[side]], odds[self.gaps[side]]), errors
        )
        return Scores(hidden, errors, baseline, self.per_column, self.entries.shape[1], shift, units)

    def _baseline(self, holdout: Holdout) -> Floats:
        """The columns' means, or for names the most frequent one."""
        guesses = holdout.training.col_means()
        by_column = holdout.training.whole().T if self.nominal.any() else holdout.hidden
        for col in np.flatnonzero(self.nominal & (holdout.training.col_counts > 0)).tolist():
            levels, counts = np.unique(by_column.row_block(col, col + 1).values, return_counts=True)
            guesses[col] = levels[counts.argmax()]
        return guesses[holdout.hidden.cols]
