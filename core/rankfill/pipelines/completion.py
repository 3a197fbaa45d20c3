"""A whole completion: orient the entries, solve, validate, correct, and say how far to trust the answer."""

from collections.abc import Callable

from rankfill.data.dataset import Dataset
from rankfill.data.entries import Entries, Observed
from rankfill.data.errors import Failed
from rankfill.data.partitioned import in_parts
from rankfill.evaluation import diagnostics
from rankfill.evaluation.holdout import draw_holdout
from rankfill.kernels.blas import one_blas_thread
from rankfill.linalg.factors import Factors
from rankfill.loop.driver import Driver
from rankfill.model.model import Model
from rankfill.model.report import Report, Suspects
from rankfill.pipelines.assembly import Assembly
from rankfill.pipelines.options import Options
from rankfill.predictors.order import ordered_axes
from rankfill.predictors.table import fits_whole
from rankfill.preprocessing import robust
from rankfill.preprocessing.orientation import Orientation
from rankfill.preprocessing.units import detect_scaling
from rankfill.solvers.auto import AXES
from rankfill.solvers.base import Solver, Task


@one_blas_thread()
def complete(
    dataset: Dataset,
    options: Options,
    driver: Driver,
    max_rank: int,
    start: Factors | None = None,
    spread_out: Callable[[Observed], Entries] = in_parts,
) -> tuple[Model, Report]:
    """`start` is an earlier fit to go on from, and `spread_out` puts the entries where they are worked on."""
    # An attempt on another machine must make the same runs as the first.
    entries, max_rank = spread_out(dataset.observed), driver.journal.once(lambda: max_rank)
    solver, orientation = options.solver, _orientation(entries, options.solver)
    axes = _ordered_axes(orientation, solver)
    holdout = draw_holdout(orientation.observed, solver.seed, axes[0] ^ orientation.transposed if axes else None)
    validate = options.validation or options.needs_calibration or axes is not None
    first = orientation.factors_of(start) if start else None
    scaled = orientation.scaling != "none"
    solution = solver.fit(
        Task(orientation.observed, scaled, holdout, validate, max_rank, driver, first, dataset.weights)
    )

    assembly = Assembly(dataset, entries, orientation, solution, options)
    if solver.is_robust:
        assembly.find_suspects()
    if validate and holdout and solution.without_holdout:
        assembly.validate(holdout, solution.without_holdout)
    if axes is not None:
        assembly.correct(axes, driver)
    scores = assembly.validation.scores if assembly.validation else None
    determinacy = diagnostics.Determinacy.of(
        orientation, solution, scores, assembly.model.limits.leave_gaps_open(entries)
    )
    if options.needs_calibration:
        assembly.calibrate(determinacy)
    if dataset.categories:
        assembly.fill_categories(dataset.categories, driver, max_rank)
    model = assembly.finished()

    warnings = [
        *diagnostics.about_run(solution.run),
        *diagnostics.about_pattern(entries, assembly.blocks, dataset.labels),
        *determinacy.warnings(dataset.labels),
        *(diagnostics.about_validation(scores, dataset.labels) if scores else ()),
        *diagnostics.about_rank(solver, solution.solver),
        *diagnostics.about_calibration(model.calibration, is_measured=scores is not None),
    ]
    if fatal := next((warning for warning in warnings if warning.code in options.fail_on), None):
        raise Failed(fatal.code, fatal.message)
    order = next(name for name, own in AXES.items() if own == sorted(axes or []))
    suspects, run = model.diagnostics.suspects, solution.run
    return model, Report(
        n_rows=model.shape[0],
        n_cols=model.shape[1],
        n_observed=len(entries),
        rank=model.factors.low_rank.rank,
        singular_values=model.factors.low_rank.s.tolist(),
        iterations=len(run.history),
        converged=run.stop_reason.converged,
        stop_reason=run.stop_reason,
        solve_seconds=driver.seconds,
        solver=solution.solver.with_resolved(scaling=orientation.scaling, order=order),
        noise=solution.noise_model and solution.noise_model.noise,
        validation=scores.summary() if scores and options.validation else None,
        corrections=assembly.corrections,
        suspects=None if suspects is None else Suspects.among(model.observed, suspects),
        warnings=warnings,
        history=run.history,
    )


def _orientation(observed: Entries, solver: Solver) -> Orientation:
    scaling = solver.scaling or ("none" if solver.states_problem else None)
    if scaling is None and (solver.is_robust or solver.keeps_orientation):
        found = detect_scaling(robust.winsorized(observed.whole()) if solver.is_robust else observed)
        scaling = "none" if found == "rows" and solver.keeps_orientation else found
    return (Orientation.unchanged if solver.keeps_orientation else Orientation.of)(observed, scaling)


def _ordered_axes(orientation: Orientation, solver: Solver) -> list[int] | None:
    """In the caller's orientation, or None where no corrections are to be tried."""
    if not (solver.wants_corrections and fits_whole(orientation.original_shape, len(orientation.observed))):
        return None
    if solver.stated_axes is not None:
        return [axis for axis in solver.stated_axes if orientation.original_shape[axis] >= 4]
    found = ordered_axes(orientation.observed.whole(), orientation.scaling != "none")
    return [axis ^ orientation.transposed for axis in found]
