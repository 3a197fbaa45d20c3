"""From a solver's solution to the model that a job keeps, one step at a time."""

from dataclasses import replace

import numpy as np

from rankfill.data.dataset import Categories, Dataset
from rankfill.data.entries import Entries
from rankfill.data.holdout import Holdout
from rankfill.evaluation.diagnostics import Determinacy
from rankfill.evaluation.validation import ValidationFit, without_suspects
from rankfill.kernels.arrays import Indices
from rankfill.loop.driver import Driver
from rankfill.model.calibration import Calibration
from rankfill.model.model import Diagnostics, Model
from rankfill.pipelines.categories import filled_codes
from rankfill.pipelines.options import Options
from rankfill.predictors.blending import blend
from rankfill.predictors.blocks import Blocks, WithinBlocks
from rankfill.predictors.low_rank import LowRankPredictor
from rankfill.preprocessing import robust
from rankfill.preprocessing.bounds import Limits
from rankfill.preprocessing.orientation import Orientation
from rankfill.solvers.base import Estimate, Solution
from rankfill.solvers.losses import WITH_LEVELS, Loss, has_loss

# Noise above this share of the variation.
_NOISY = 0.25


class Assembly:
    """The model and its validation fit, which each step improves in turn."""

    def __init__(
        self, dataset: Dataset, entries: Entries, orientation: Orientation, solution: Solution, options: Options
    ) -> None:
        self._dataset, self._entries, self._orientation = dataset, entries, orientation
        self._solution, self._options = solution, options
        self._losses = options.solver.loss_codes(entries.shape[1])
        self._limits = Limits.none(entries.shape[1])
        if solution.noise_model:
            self._limits = Limits.evident(
                entries, orientation.scaling == "columns", solution.run.step.resolved["noise"] > _NOISY
            )
        self._gap_depth: Indices | None = None
        self.blocks = Blocks.find(entries)
        self.model = self._model_of(solution.final)
        self.validation: ValidationFit | None = None
        self.corrections: list[str] = []

    def find_suspects(self) -> None:
        observed, factors = self.model.observed.whole(), self.model.factors
        judged = np.flatnonzero(has_loss(self._losses, Loss.HUBER, Loss.ABSOLUTE)[observed.cols])
        if len(judged):
            rows, cols, values = observed.rows[judged], observed.cols[judged], observed.values[judged]
            scales = factors.row_scales[rows] * factors.col_scales[cols]
            judged = judged[
                robust.suspects((values - self.model.cells(rows, cols, "fitted")) / scales, values / scales)
            ]
        self.model = replace(self.model, diagnostics=Diagnostics(suspects=judged))

    def validate(self, holdout: Holdout, estimate: Estimate) -> None:
        if split := without_suspects(self._entries, self._orientation.restore_entries(holdout.hidden), self.model):
            model = self._model_of(estimate)
            per_column = self._orientation.scaling == "columns" or bool(np.ptp(self._losses))
            nominal = has_loss(self._losses, Loss.CATEGORICAL, Loss.LOGISTIC)
            self.validation = ValidationFit(split, model, replace(estimate, factors=model.factors), per_column, nominal)

    def correct(self, axes: list[int], driver: Driver) -> None:
        """Blends in the other predictors that help on the held-out entries."""
        model, validation = self.model, self.validation
        if not (validation and self._solution.noise_model) or self.blocks:
            return
        known = model.factors, model.limits, model.observed, validation.holdout
        if found := blend(
            model.predictor, validation.model.predictor, *known, axes, validation.scores.unexplained, driver
        ):
            tried = replace(validation.model, predictor=found.without_holdout.predictor)
            self.validation = replace(validation, model=tried, gap_depth=found.without_holdout.gap_depth)
            self.model = replace(model, predictor=found.final.predictor)
            self._gap_depth, self.corrections = found.final.gap_depth, found.used

    def calibrate(self, determinacy: Determinacy) -> None:
        entries, options = self._entries, self._options
        blind = (
            determinacy.undetermined_rows | (entries.counts == 0),
            determinacy.undetermined_cols | (entries.col_counts == 0),
        )
        if self.validation:
            calibration = self.validation.calibration(blind)
        else:
            # Near the information limit, an exact fit's gaps are off by up to a thousand times its residual.
            error = 1.0 if determinacy.reason else float(np.clip(1e3 * self._solution.run.step.residual, 1e-12, 1.0))
            calibration = Calibration.assumed(entries, error, blind)
        calibration = replace(calibration, coverage=options.interval, n_draws=options.draws, seed=options.solver.seed)
        self.model = replace(
            self.model, calibration=replace(calibration, blocks=self.blocks, gap_depth=self._gap_depth)
        )

    def fill_categories(self, categories: Categories, driver: Driver, max_rank: int) -> None:
        codes = filled_codes(self.model.observed.whole(), categories, driver, max_rank, self._options.solver.seed)
        self.model = replace(self.model, category_codes=codes)

    def finished(self) -> Model:
        held_out = self.validation.scores.examples() if self.validation else None
        return replace(self.model, diagnostics=replace(self.model.diagnostics, held_out=held_out))

    def _model_of(self, estimate: Estimate) -> Model:
        factors = self._orientation.restore(estimate.factors)
        predictor = estimate.predictor or LowRankPredictor(factors, self._dataset.observed)
        # A mean is no fill for a column of levels.
        if self.blocks and not has_loss(self._losses, *WITH_LEVELS).any():
            predictor = WithinBlocks(predictor, self.blocks)
        return Model(self._dataset, predictor, factors, self._limits.within(self._options.bounds))
