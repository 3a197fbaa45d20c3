"""A whole completion: lay the entries out, fit, validate, and say how far to trust the answer."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace

import numpy as np
from pydantic import Field

from core import doubts, robust
from core.blocks import Blocks
from core.bounds import Bounds, Limits
from core.categories import Categories, filled_codes
from core.corrections.blending import blend
from core.corrections.order import ordered_axes
from core.corrections.table import fits_whole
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
from core.solvers.auto import AXES, Auto, Order
from core.solvers.base import Fit, Solver, Task
from core.solvers.choice import AnySolver
from core.solvers.glrm import Glrm
from core.spread import Spread
from core.surface import Surface
from core.trial import Trial
from core.units import detect_scaling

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


def complete(
    observed: Observed, options: Options, driver: Driver, max_rank: int, extras: Extras = _NO_EXTRAS
) -> tuple[Model, Report]:
    solver, labels = options.solver, extras.labels
    layout = _layout(observed, solver)
    axes = _ordered_axes(layout, solver)
    main_axis = axes[0] ^ layout.transposed if axes else None
    holdout = Holdout.draw(layout.observed, solver.seed, main_axis)
    validate = options.validation or options.needs_spread or axes is not None
    start = layout.factors_of(extras.start) if extras.start else None
    fit = solver.fit(
        Task(layout.observed, layout.scaling != "none", holdout, validate, max_rank, driver, start, extras.weights)
    )

    blocks = Blocks.find(observed)
    model = _model(observed, layout, fit, options, blocks)
    trial = Trial.of(layout, holdout, fit, model) if validate and holdout else None
    scores = trial.scores() if trial else None
    determinacy, corrections = doubts.Determinacy.of(layout, fit, scores.summary() if scores else None), []
    if (
        trial
        and scores
        and axes is not None
        and fit.learned
        and not blocks
        and (found := blend(model, trial.model, trial.holdout, axes, scores.unexplained, driver))
    ):
        model, corrections = replace(model, correction=found.final), found.used
        trial = replace(trial, model=replace(trial.model, correction=found.trial))
        scores = trial.scores()
    validation = scores.summary() if scores else None
    model = replace(model, held_out=scores.examples() if scores else None)
    if options.needs_spread:
        model = replace(
            _with_spread(model, fit, trial, determinacy),
            coverage=options.interval,
            n_draws=options.draws,
            seed=solver.seed,
        )
    if extras.categories:
        model = replace(model, category_codes=filled_codes(observed, extras.categories, driver, max_rank, solver.seed))

    warnings = [
        *doubts.about_run(fit.run),
        *doubts.about_pattern(observed, blocks, labels),
        *determinacy.warnings(labels),
    ]
    if scores and validation:
        warnings += doubts.about_validation(validation, scores.worse_columns(), labels)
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
        solver=fit.solver.model_copy(
            update={"scaling": layout.scaling} | ({"order": _order_of(axes)} if isinstance(solver, Auto) else {})
        ),
        noise=fit.learned and fit.learned.noise,
        validation=validation if options.validation else None,
        corrections=corrections,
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


def _ordered_axes(layout: Layout, solver: Solver) -> list[int] | None:
    """In the caller's layout, or None where no corrections are to be tried."""
    if not (
        isinstance(solver, Auto) and solver.corrections and fits_whole(layout.original_shape, len(layout.observed))
    ):
        return None
    if solver.order:
        return [axis for axis in AXES[solver.order] if layout.original_shape[axis] >= 4]
    return [axis ^ layout.transposed for axis in ordered_axes(layout.observed, layout.scaling != "none")]


def _order_of(axes: list[int] | None) -> Order:
    return next(name for name, own in AXES.items() if own == sorted(axes or []))


def _with_spread(model: Model, fit: Fit, trial: Trial | None, determinacy: doubts.Determinacy) -> Model:
    observed = model.observed
    blind = determinacy.loose_rows | (observed.counts == 0), determinacy.loose_cols | (observed.col_counts == 0)
    if trial:
        return trial.calibrated(model, blind)
    # Near the information limit, an exact fit's gaps are off by up to a thousand times its misfit.
    error = 1.0 if determinacy.reason else float(np.clip(1e3 * fit.run.step.residual, 1e-12, 1.0))
    return replace(model, spread=Spread.assumed(observed, error, blind))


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
