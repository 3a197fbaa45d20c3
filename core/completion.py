"""A whole completion: lay the entries out, fit, validate, and say how far to trust the answer."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
from pydantic import Field

from core import doubts
from core.blocks import Blocks
from core.bounds import Bounds, Limits
from core.driver import Driver
from core.holdout import Holdout
from core.labels import Labels
from core.layout import Layout
from core.model import Model
from core.observed import Observed
from core.report import Report, ResultWarning, WarningCode
from core.schema import Strict
from core.solvers.als import Als
from core.solvers.auto import Auto
from core.solvers.base import Fit, Task
from core.solvers.choice import AnySolver
from core.spread import Spread
from core.surface import Surface
from core.validation import Scores

# Noise above this share of the variation.
_NOISY = 0.25
_NO_LABELS = Labels()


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


@dataclass(frozen=True, eq=False)
class _Trial:
    """The fit without the held-out entries, in the caller's layout."""

    holdout: Holdout
    model: Model
    scores: Scores


def complete(
    observed: Observed,
    options: Options,
    driver: Driver,
    max_rank: int,
    labels: Labels = _NO_LABELS,
    start: Surface | None = None,
) -> tuple[Model, Report]:
    solver = options.solver
    layout = Layout.of(observed, solver.scaling or ("none" if solver.states_problem else None))
    holdout = Holdout.draw(layout.observed, solver.seed)
    validate = options.validation or options.needs_spread
    scaled, factors = layout.scaling != "none", layout.factors_of(start) if start else None
    fit = solver.fit(Task(layout.observed, scaled, holdout, validate, max_rank, driver, factors))

    limits = Limits.none(observed.shape[1])
    if fit.learned:
        limits = Limits.evident(observed, layout.scaling == "columns", noisy=fit.run.step.resolved["noise"] > _NOISY)
    model = Model(observed, layout.restore(fit.surface), limits.within(options.bounds), Blocks.find(observed))
    trial = _trial(layout, holdout, fit.trial, model) if validate and holdout and fit.trial else None
    validation = trial.scores.summary() if trial else None
    determinacy = doubts.Determinacy.of(layout, fit, validation)
    if options.needs_spread:
        spread = _spread(observed, fit, trial, determinacy)
        model = replace(model, spread=spread, coverage=options.interval, n_draws=options.draws, seed=solver.seed)

    warnings = [
        *doubts.about_run(fit.run),
        *doubts.about_pattern(layout, model.blocks, labels),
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
        warnings=warnings,
        history=fit.run.history,
    )


def _trial(layout: Layout, holdout: Holdout, surface: Surface, final: Model) -> _Trial:
    hidden = layout.restore_entries(holdout.hidden)
    holdout = Holdout(final.observed.without(final.observed.positions(hidden.rows, hidden.cols)), hidden)
    model = replace(final, surface=layout.restore(surface))
    predictions = model.cells(hidden.rows, hidden.cols, "fitted")
    return _Trial(holdout, model, Scores.of(holdout, predictions, per_column=layout.scaling == "columns"))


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
    if isinstance(asked, Als) and isinstance(used, Als) and asked.rank not in (None, used.rank):
        message = f"The rank was capped from {asked.rank} to {used.rank}, the most that these entries can have."
        yield ResultWarning(code=WarningCode.RANK_CAPPED, message=message)
    spread = model.spread
    if spread and not (calibrated and (options.interval or 0) <= 1 - 1 / (len(spread.scores) + 1)):
        message = (
            "Too few entries could be held out to calibrate the interval or the draws. Take them as a rough guide."
        )
        yield ResultWarning(code=WarningCode.UNCALIBRATED, message=message)
