"""A whole completion: lay the entries out, fit, validate, and say how far to trust the answer."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace

import numpy as np
from pydantic import Field

from core import doubts, robust
from core.blocks import Blocks
from core.bounds import Bounds, Limits
from core.categories import Categories, filled_codes
from core.driver import Driver
from core.errors import InvalidInput
from core.glrm.coding import Coding
from core.glrm.losses import Loss
from core.holdout import Holdout
from core.labels import Labels
from core.layout import Layout
from core.model import Model
from core.observed import Observed
from core.report import Report, ResultWarning, Suspects, WarningCode
from core.schema import Strict
from core.solvers.als import Als
from core.solvers.auto import Auto
from core.solvers.base import Fit, Solver, Task
from core.solvers.choice import AnySolver
from core.solvers.glrm import Glrm
from core.spread import Spread
from core.surface import Surface
from core.units import detect_scaling
from core.validation import Scores

# Noise above this share of the variation.
_NOISY = 0.25


class Options(Strict):
    """Everything about a completion but its data."""

    solver: AnySolver = Auto(name="auto")
    validation: bool = Field(True, description="Measure the error on held-out entries. `interval` and `draws` need it.")
    interval: float | None = Field(None, gt=0, lt=1, description="Ask for bounds that cover this share of the gaps.")
    draws: int = Field(0, ge=0, le=1000, description="How many plausible matrices to offer for multiple imputation.")
    bounds: Bounds | None = None

    @property
    def needs_spread(self) -> bool:
        return self.interval is not None or self.draws > 0

    def check(self, observed: Observed) -> None:
        """What can be told without solving."""
        if self.bounds:
            self.bounds.check(observed.shape[1])
        if isinstance(self.solver, Glrm):
            losses = self.solver.losses(observed.shape[1])
            if not all(loss.is_numeric for loss in losses):
                Coding.of(observed, losses, np.zeros(len(losses)), np.ones(len(losses)))
            if self.needs_spread and any(loss.has_levels for loss in losses):
                raise InvalidInput("interval and draws are for numbers, and some columns here have levels.")


@dataclass(frozen=True, eq=False)
class Extras:
    """What may come with the entries."""

    labels: Labels = field(default_factory=Labels)
    categories: Categories | None = None
    start: Surface | None = None
    weights: Observed | None = None


_NO_EXTRAS = Extras()


@dataclass(frozen=True, eq=False)
class _Trial:
    """The fit without the held-out entries, in the caller's layout."""

    holdout: Holdout
    model: Model
    scores: Scores


def complete(
    observed: Observed, options: Options, driver: Driver, max_rank: int, extras: Extras = _NO_EXTRAS
) -> tuple[Model, Report]:
    solver, labels = options.solver, extras.labels
    layout = _layout(observed, solver)
    holdout, validate = Holdout.draw(layout.observed, solver.seed), options.validation or options.needs_spread
    start = layout.factors_of(extras.start) if extras.start else None
    fit = solver.fit(
        Task(layout.observed, layout.scaling != "none", holdout, validate, max_rank, driver, start, extras.weights)
    )

    blocks = Blocks.find(observed)
    model = _model(observed, layout, fit, options, blocks)
    trial = _trial(layout, holdout, fit, model) if validate and holdout else None
    validation = trial.scores.summary() if trial else None
    determinacy = doubts.Determinacy.of(layout, fit, validation)
    if options.needs_spread:
        spread = _spread(observed, fit, trial, determinacy)
        model = replace(model, spread=spread, coverage=options.interval, n_draws=options.draws, seed=solver.seed)
    if extras.categories:
        model = replace(model, category_codes=filled_codes(observed, extras.categories, driver, max_rank, solver.seed))

    warnings = [
        *doubts.about_run(fit.run),
        *doubts.about_pattern(observed, blocks, labels),
        *determinacy.warnings(labels),
    ]
    if trial and validation:
        warnings += doubts.about_validation(validation, trial.scores.worse_columns(), labels)
    warnings += _about_options(options, fit, model, calibrated=trial is not None)
    return model, Report(
        n_rows=observed.shape[0],
        n_cols=observed.shape[1],
        n_observed=len(observed),
        rank=model.surface.low_rank.rank,
        singular_values=model.surface.low_rank.s.tolist(),
        iterations=len(fit.run.history),
        converged=fit.run.stop_reason.converged,
        stop_reason=fit.run.stop_reason,
        solve_seconds=driver.seconds,
        solver=fit.solver.model_copy(update={"scaling": layout.scaling}),
        noise=fit.learned and fit.learned.noise,
        validation=validation if options.validation else None,
        suspects=Suspects.among(observed, model.suspects) if model.suspects is not None else None,
        warnings=warnings,
        history=fit.run.history,
    )


def _layout(observed: Observed, solver: Solver) -> Layout:
    scaling = solver.scaling or ("none" if solver.states_problem else None)
    if scaling is None and (solver.is_robust or solver.keeps_layout):
        found = detect_scaling(robust.tamed(observed) if solver.is_robust else observed)
        scaling = "none" if found == "rows" and solver.keeps_layout else found
    return (Layout.unchanged if solver.keeps_layout else Layout.of)(observed, scaling)


def _model(observed: Observed, layout: Layout, fit: Fit, options: Options, blocks: Blocks | None) -> Model:
    limits = Limits.none(observed.shape[1])
    if fit.learned:
        limits = Limits.evident(observed, layout.scaling == "columns", noisy=fit.run.step.resolved["noise"] > _NOISY)
    # A mean is no fill for a column of levels.
    blocks = None if fit.factors and len(fit.factors.coding.levels) else blocks
    model = Model(observed, layout.restore(fit.surface), limits.within(options.bounds), blocks, factors=fit.factors)
    if not options.solver.is_robust:
        return model
    rows, cols, surface = observed.rows, observed.cols, model.surface
    scales, misfit = (
        surface.row_scales[rows] * surface.col_scales[cols],
        observed.values - model.cells(rows, cols, "fitted"),
    )
    judged = np.flatnonzero(fit.factors.coding.has(Loss.HUBER, Loss.ABSOLUTE)[cols] if fit.factors else scales)
    found = robust.suspects((misfit / scales)[judged], (observed.values / scales)[judged]) if len(judged) else judged
    return replace(model, suspects=judged[found])


def _trial(layout: Layout, holdout: Holdout, fit: Fit, final: Model) -> _Trial | None:
    if fit.trial is None:
        return None
    hidden = layout.restore_entries(holdout.hidden)
    positions = final.observed.positions(hidden.rows, hidden.cols)
    if final.suspects is not None:  # Nothing can predict a gross error, and none should be counted against the fit.
        hidden = hidden.without(np.flatnonzero(np.isin(positions, final.suspects)))
        positions = np.union1d(positions, final.suspects)
    holdout, coding = Holdout(final.observed.without(positions), hidden), fit.factors.coding if fit.factors else None
    if not (len(hidden) and len(holdout.training)):
        return None
    model = replace(final, surface=layout.restore(fit.trial), factors=fit.trial_factors)
    per_column = layout.scaling == "columns" or (coding is not None and len(set(coding.losses)) > 1)
    nominal = coding.has(Loss.CATEGORICAL, Loss.LOGISTIC) if coding else None
    return _Trial(
        holdout, model, Scores.of(holdout, model.cells(hidden.rows, hidden.cols, "fitted"), per_column, nominal)
    )


def _spread(observed: Observed, fit: Fit, trial: _Trial | None, determinacy: doubts.Determinacy) -> Spread:
    blind = determinacy.loose_rows | (observed.counts == 0), determinacy.loose_cols | (observed.col_counts == 0)
    if trial is None:
        # Near the information limit, an exact fit's gaps are off by up to a thousand times its misfit.
        error = 1.0 if determinacy.reason else float(np.clip(1e3 * fit.run.step.residual, 1e-12, 1.0))
        return Spread.assumed(observed, error, blind)
    misfit, errors = (
        entries.values - trial.model.cells(entries.rows, entries.cols, "fitted")
        for entries in (trial.holdout.training, trial.holdout.hidden)
    )
    return Spread.calibrated(trial.holdout, misfit, errors, trial.model.surface, blind)


def _about_options(options: Options, fit: Fit, model: Model, calibrated: bool) -> Iterator[ResultWarning]:
    asked, used = options.solver, fit.solver
    if isinstance(asked, Als | Glrm) and isinstance(used, Als | Glrm) and asked.rank not in (None, used.rank):
        message = f"The rank was capped from {asked.rank} to {used.rank}, the most that these entries can have."
        yield ResultWarning(code=WarningCode.RANK_CAPPED, message=message)
    spread = model.spread
    if spread and not (calibrated and (options.interval or 0) <= 1 - 1 / (len(spread.scores) + 1)):
        message = (
            "Too few entries could be held out to calibrate the interval or the draws. Take them as a rough guide."
        )
        yield ResultWarning(code=WarningCode.UNCALIBRATED, message=message)
