"""Fits without some entries, as many as it takes for a precise error figure."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from rankfill.data.dataset import Dataset
from rankfill.data.entries import Entries, Observed
from rankfill.data.holdout import Holdout
from rankfill.data.predictor import Predictor
from rankfill.evaluation.covariates import Covariates
from rankfill.evaluation.validation import CrossValidation, Fold
from rankfill.kernels.arrays import Indices
from rankfill.linalg.factors import Factors
from rankfill.loop.driver import Driver
from rankfill.model.model import Model
from rankfill.pipelines.holdouts import Holdouts
from rankfill.pipelines.preparation import Prepared
from rankfill.pipelines.updating import FreshHoldouts
from rankfill.predictors.cold import with_cold_lines
from rankfill.preprocessing.bounds import Limits
from rankfill.preprocessing.orientation import Orientation
from rankfill.preprocessing.standardization import ZScores
from rankfill.solvers.base import Estimate, Solution, Task
from rankfill.solvers.losses import Loss, has_loss

# Folds are added while the error figure's own error is above this share of it. The share grows with their cost.
_PRECISE_ENOUGH, _MOST_FOLDS = 0.035, 8
_CHEAP_ENTRIES, _MOST_ENTRIES, _WITH_EXPERTS = 250_000, 1_000_000, 4


@dataclass(frozen=True, eq=False)
class Folds:
    dataset: Dataset
    prepared: Prepared
    entries: Entries
    """Without those that a robust loss has found to be gross errors: nothing can predict one."""
    solution: Solution
    losses: Indices
    units: ZScores
    predictor_of: Callable[[Estimate], Predictor]
    max_rank: int
    driver: Driver

    def validated(
        self,
        model: Model,
        holdouts: Holdouts | FreshHoldouts,
        drawn: tuple[Observed, Indices],
        estimate: Estimate,
        has_experts: bool,
    ) -> CrossValidation | None:
        """`estimate` is the solver's own fit without the `drawn` entries."""
        entries, orientation, gaps = self.entries, self.prepared.orientation, holdouts.gaps

        def restored(training: Entries) -> Estimate:
            factors = with_cold_lines(orientation.restore(estimate.factors, training), training, self.dataset)
            return replace(estimate, factors=factors)

        if not (fold := self._fold(drawn, restored, model.limits)):
            return None
        covariates = self._covariates(model.factors, entries)
        described = covariates.at(gaps, model.at(*gaps))
        per_column = orientation.scaling == "columns" or bool(np.ptp(self.losses))
        nominal = has_loss(self.losses, Loss.CATEGORICAL, Loss.LOGISTIC)
        validation = CrossValidation(
            entries, orientation.transposed, covariates, gaps, described, per_column, nominal, [fold], fold.predictions
        )
        work = len(entries) * (_WITH_EXPERTS if has_experts else 1)
        is_open = self.solution.noise_model or (has_experts and not entries.counts.all())
        for number in range(1, min(_MOST_FOLDS, _MOST_ENTRIES // work) if is_open else 0):
            cost = max((number + 1) * work / _CHEAP_ENTRIES, 1)
            if validation.relative_standard_error < _PRECISE_ENOUGH * math.sqrt(cost):
                break
            if (more := holdouts.draw(number)) and (fold := self._fold(more, self.refit, model.limits)):
                validation = validation.with_fold(fold)
        return validation

    def refit(self, training: Entries) -> Estimate:
        """The solver's fit of other entries of the same matrix."""
        orientation = Orientation.of(training.whole(), self.prepared.orientation.scaling)
        features = replace(self.prepared, orientation=orientation).features(self.dataset)
        task = Task(orientation.observed, orientation.scaling != "none", None, False, self.max_rank, self.driver)
        factors = self.solution.solver.fit(replace(task, phase="validate", features=features)).final.factors
        return Estimate(with_cold_lines(orientation.restore(factors), training, self.dataset))

    def _fold(self, drawn: tuple[Observed, Indices], fit: Callable[[Entries], Estimate], limits: Limits) -> Fold | None:
        hidden, clusters = drawn
        values = self.entries.values_at(hidden.rows, hidden.cols)
        kept = np.flatnonzero(~np.isnan(values))
        if not 0 < len(kept) < len(self.entries):
            return None
        holdout = Holdout.of(self.entries, hidden.with_values(values).only(kept))
        estimate, cells = fit(holdout.training), (holdout.hidden.rows, holdout.hidden.cols)
        predictor = self.predictor_of(estimate)
        predictions = limits.clip(predictor.at(*cells), cells[1])
        described = self._covariates(estimate.factors, holdout.training).at(cells, predictions)
        return Fold(predictor, holdout, clusters[kept], estimate, predictions, described)

    def _covariates(self, factors: Factors, pattern: Entries) -> Covariates:
        prepared = self.prepared
        return Covariates.of(
            factors, pattern, self.entries, prepared.orientation.transposed, prepared.ordering, self.units
        )
