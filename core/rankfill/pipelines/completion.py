"""A whole completion: lay the entries out, fit, validate, and say how far to trust the answer."""

from collections.abc import Callable, Iterator
from dataclasses import replace

from rankfill.data.entries import Entries, Observed
from rankfill.data.partitioned import in_parts
from rankfill.evaluation import diagnostics
from rankfill.evaluation.holdout import draw_holdout
from rankfill.evaluation.validation import Trial
from rankfill.loop.driver import Driver
from rankfill.model.model import Model
from rankfill.model.report import Report, ResultWarning, Suspects, WarningCode
from rankfill.pipelines import assembly
from rankfill.pipelines.categories import filled_codes
from rankfill.pipelines.options import Extras, Options
from rankfill.predictors.blocks import Blocks
from rankfill.predictors.order import ordered_axes
from rankfill.predictors.table import fits_whole
from rankfill.preprocessing import robust
from rankfill.preprocessing.orientation import Layout
from rankfill.preprocessing.units import detect_scaling
from rankfill.solvers.als import Als
from rankfill.solvers.auto import AXES, Auto, Order
from rankfill.solvers.base import Fit, Solver, Task
from rankfill.solvers.glrm.solver import Glrm

_NO_EXTRAS = Extras()


def complete(
    observed: Observed,
    options: Options,
    driver: Driver,
    max_rank: int,
    extras: Extras = _NO_EXTRAS,
    spread_out: Callable[[Observed], Entries] = in_parts,
) -> tuple[Model, Report]:
    # An attempt on another machine must make the same runs as the first.
    entries, max_rank = spread_out(observed), driver.journal.once(lambda: max_rank)
    solver, layout = options.solver, _layout(entries, options.solver)
    axes = _ordered_axes(layout, solver)
    holdout = draw_holdout(layout.observed, solver.seed, axes[0] ^ layout.transposed if axes else None)
    validate = options.validation or options.needs_spread or axes is not None
    start = layout.factors_of(extras.start) if extras.start else None
    scaled = layout.scaling != "none"
    fit = solver.fit(Task(layout.observed, scaled, holdout, validate, max_rank, driver, start, extras.weights))

    blocks, corrections = Blocks.find(entries), list[str]()
    model = assembly.model_of(observed, entries, layout, fit, options, blocks)
    trial = Trial.of(entries, layout, holdout, fit, model) if validate and holdout else None
    if trial and axes is not None and fit.learned and not blocks:
        model, trial, corrections = assembly.corrected(model, trial, axes, driver)
    determinacy = diagnostics.Determinacy.of(
        layout, fit, trial.scores if trial else None, model.limits.leave_gaps_open(entries)
    )
    if trial:
        model = replace(model, held_out=trial.scores.examples())
    if options.needs_spread:
        model = assembly.with_spread(model, entries, options, fit, trial, determinacy)
    if extras.categories:
        model = replace(
            model, category_codes=filled_codes(observed.whole(), extras.categories, driver, max_rank, solver.seed)
        )

    warnings = [
        *diagnostics.about_run(fit.run),
        *diagnostics.about_pattern(entries, blocks, extras.labels),
        *determinacy.warnings(extras.labels),
        *(diagnostics.about_validation(trial.scores, extras.labels) if trial else ()),
        *_about_options(options, fit, model, calibrated=trial is not None),
    ]
    resolved = {"scaling": layout.scaling} | ({"order": _order_of(axes)} if isinstance(solver, Auto) else {})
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
        solver=fit.solver.model_copy(update=resolved),
        noise=fit.learned and fit.learned.noise,
        validation=trial.scores.summary() if trial and options.validation else None,
        corrections=corrections,
        suspects=Suspects.among(observed, model.suspects) if model.suspects is not None else None,
        warnings=warnings,
        history=fit.run.history,
    )


def _layout(observed: Entries, solver: Solver) -> Layout:
    scaling = solver.scaling or ("none" if solver.states_problem else None)
    if scaling is None and (solver.is_robust or solver.keeps_layout):
        found = detect_scaling(robust.tamed(observed.whole()) if solver.is_robust else observed)
        scaling = "none" if found == "rows" and solver.keeps_layout else found
    return (Layout.unchanged if solver.keeps_layout else Layout.of)(observed, scaling)


def _ordered_axes(layout: Layout, solver: Solver) -> list[int] | None:
    """In the caller's layout, or None where no corrections are to be tried."""
    if not (
        isinstance(solver, Auto) and solver.corrections and fits_whole(layout.original_shape, len(layout.observed))
    ):
        return None
    if solver.order:
        return [axis for axis in AXES[solver.order] if layout.original_shape[axis] >= 4]
    return [axis ^ layout.transposed for axis in ordered_axes(layout.observed.whole(), layout.scaling != "none")]


def _order_of(axes: list[int] | None) -> Order:
    return next(name for name, own in AXES.items() if own == sorted(axes or []))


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
