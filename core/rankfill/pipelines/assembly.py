"""From a solver's fit to the model that a job keeps."""

from dataclasses import replace

import numpy as np

from rankfill.data.entries import Entries, Observed
from rankfill.evaluation.diagnostics import Determinacy
from rankfill.evaluation.validation import Trial
from rankfill.kernels.arrays import Indices
from rankfill.loop.driver import Driver
from rankfill.model.calibration import Spread
from rankfill.model.model import Model
from rankfill.pipelines.options import Options
from rankfill.predictors.blending import blend
from rankfill.predictors.blocks import Blocks
from rankfill.preprocessing import robust
from rankfill.preprocessing.bounds import Limits
from rankfill.preprocessing.orientation import Layout
from rankfill.solvers.base import Fit
from rankfill.solvers.glrm.losses import Loss

# Noise above this share of the variation.
_NOISY = 0.25


def model_of(
    observed: Observed, entries: Entries, layout: Layout, fit: Fit, options: Options, blocks: Blocks | None
) -> Model:
    limits = Limits.none(observed.shape[1])
    if fit.learned:
        limits = Limits.evident(entries, layout.scaling == "columns", noisy=fit.run.step.resolved["noise"] > _NOISY)
    # A mean is no fill for a column of levels.
    blocks = None if fit.factors and len(fit.factors.coding.levels) else blocks
    model = Model(observed, layout.restore(fit.surface), limits.within(options.bounds), blocks, factors=fit.factors)
    return replace(model, suspects=_suspects(model)) if options.solver.is_robust else model


def corrected(model: Model, trial: Trial, axes: list[int], driver: Driver) -> tuple[Model, Trial, list[str]]:
    """The model and its trial with the corrections that help, and their names."""
    found = blend(model, trial.model, trial.holdout, axes, trial.scores.unexplained, driver)
    if found is None:
        return model, trial, []
    trial = replace(trial, model=replace(trial.model, correction=found.trial))
    return replace(model, correction=found.final), trial, found.used


def with_spread(
    model: Model, observed: Entries, options: Options, fit: Fit, trial: Trial | None, determinacy: Determinacy
) -> Model:
    model = replace(model, coverage=options.interval, n_draws=options.draws, seed=options.solver.seed)
    blind = determinacy.loose_rows | (observed.counts == 0), determinacy.loose_cols | (observed.col_counts == 0)
    if trial:
        return trial.calibrated(model, blind)
    # Near the information limit, an exact fit's gaps are off by up to a thousand times its misfit.
    error = 1.0 if determinacy.reason else float(np.clip(1e3 * fit.run.step.residual, 1e-12, 1.0))
    return replace(model, spread=Spread.assumed(observed, error, blind))


def _suspects(model: Model) -> Indices:
    observed, judged = model.observed.whole(), np.arange(len(model.observed))
    if model.factors:
        judged = judged[model.factors.coding.has(Loss.HUBER, Loss.ABSOLUTE)[observed.cols]]
    if not len(judged):
        return judged
    rows = observed.rows[judged]
    cols = observed.cols[judged]
    values = observed.values[judged]
    scales = model.surface.row_scales[rows] * model.surface.col_scales[cols]
    return judged[robust.suspects((values - model.cells(rows, cols, "fitted")) / scales, values / scales)]
