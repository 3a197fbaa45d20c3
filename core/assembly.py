"""From a solver's fit to the model that a job keeps."""

from dataclasses import replace

import numpy as np

from core import robust
from core.arrays import Indices
from core.blocks import Blocks
from core.bounds import Limits
from core.corrections.blending import blend
from core.driver import Driver
from core.entries import Entries
from core.glrm.losses import Loss
from core.layout import Layout
from core.model import Model
from core.observed import Observed
from core.options import Options
from core.solvers.base import Fit
from core.trust.doubts import Determinacy
from core.trust.spread import Spread
from core.trust.trial import Trial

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
