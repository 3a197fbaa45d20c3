"""A whole completion: orient the entries, solve, validate, correct, and say how far to trust the answer."""

from collections.abc import Callable
from dataclasses import replace

from rankfill.data.dataset import Dataset
from rankfill.data.entries import Entries, Observed
from rankfill.data.errors import Failed
from rankfill.data.holdout import Holdout
from rankfill.data.partitioned import in_parts
from rankfill.evaluation import diagnostics
from rankfill.kernels.blas import one_blas_thread
from rankfill.linalg.factors import Factors
from rankfill.loop.driver import Driver
from rankfill.model.model import Model
from rankfill.model.report import Report, Suspects, WarningCode
from rankfill.pipelines.assembly import Assembly
from rankfill.pipelines.description import described_structure, described_validation
from rankfill.pipelines.holdouts import Holdouts
from rankfill.pipelines.options import Options
from rankfill.pipelines.preparation import Prepared
from rankfill.pipelines.ranking import with_ranking
from rankfill.pipelines.updating import FreshHoldouts, resumed
from rankfill.solvers.auto import AXES
from rankfill.solvers.base import Task


@one_blas_thread()
def complete(
    dataset: Dataset,
    options: Options,
    driver: Driver,
    max_rank: int,
    start: Factors | None = None,
    spread_out: Callable[[Observed], Entries] = in_parts,
    earlier: Model | None = None,
) -> tuple[Model, Report]:
    """`start` is factors for `als` to go on from, and `earlier` the model that this one updates.

    `spread_out` puts the entries where they are worked on.
    """
    # An attempt on another machine must make the same runs as the first.
    max_rank, solver = driver.journal.once(lambda: max_rank), options.solver
    prepared = Prepared.of(dataset, options, spread_out)
    entries, orientation = prepared.entries, prepared.orientation
    summary = resumed(earlier, prepared) if earlier else None
    earlier = earlier if summary else None
    holdouts = FreshHoldouts(earlier, prepared) if earlier else Holdouts(prepared, solver.seed)
    drawn = holdouts.draw()
    holdout = Holdout.of(orientation.observed, orientation.forward(drawn[0])) if drawn else None
    validate = options.validation or options.needs_calibration or (solver.wants_corrections and entries.density < 1)
    first, scaled = orientation.factors_of(start) if start else None, orientation.scaling != "none"
    task = Task(orientation.observed, scaled, holdout, validate, max_rank, driver, first, dataset.weights)
    solution = solver.fit(replace(task, features=prepared.features(dataset), earlier=summary))

    assembly = Assembly(dataset, prepared, solution, options, driver, max_rank)
    if solver.is_robust:
        assembly.find_suspects()
    if validate and drawn and solution.without_holdout:
        assembly.validate(holdouts, drawn, solution.without_holdout)
    assembly.improve(is_resumed=earlier is not None)
    determinacy = assembly.determinacy()
    if options.needs_calibration:
        assembly.calibrate(determinacy)
    least_eigenvalue = assembly.symmetrize(prepared.symmetry) if prepared.symmetry else None
    assembly.hold_to_domains()
    model, scores = assembly.finished(), assembly.validation.scores if assembly.validation else None
    ranking: dict[str, float] = {}
    if options.recommend or (options.recommend is None and dataset.is_implicit):
        hidden = drawn[0] if drawn and not prepared.symmetry else None
        model, ranking = with_ranking(model, assembly.validation, hidden, earlier, solver.seed, driver)

    warnings = [
        *diagnostics.about_run(solution.run),
        *diagnostics.about_pattern(assembly.informed(), assembly.blocks, dataset.labels),
        *diagnostics.about_suspects(prepared.suspects, dataset.labels),
        *determinacy.warnings(dataset.labels),
        *(
            diagnostics.about_validation(scores, entries.col_counts < entries.shape[0], dataset.labels)
            if scores
            else ()
        ),
        *diagnostics.about_rank(solver, solution),
        *diagnostics.about_calibration(model.calibration, is_measured=scores is not None),
        *diagnostics.about_correlation(least_eigenvalue),
    ]
    if dataset.is_implicit and ranking:  # The others are about values, and there are none.
        warnings = [own for own in warnings if own.code in (WarningCode.EMPTY_ROWS, WarningCode.EMPTY_COLUMNS)]
    if fatal := next((warning for warning in warnings if warning.code in options.fail_on), None):
        raise Failed(fatal.code, fatal.message)
    order = next(name for name, own in AXES.items() if own == sorted(prepared.ordering.axes))
    suspects, run = model.diagnostics.suspects, solution.run
    return model, Report(
        n_rows=model.shape[0],
        n_cols=model.shape[1],
        n_observed=len(dataset.observed),
        rank=model.factors.low_rank.rank,
        singular_values=model.factors.low_rank.s.tolist(),
        iterations=len(run.history),
        converged=run.stop_reason.converged,
        stop_reason=run.stop_reason,
        solve_seconds=driver.seconds,
        solver=solution.solver.with_resolved(scaling=orientation.scaling, order=order),
        noise=solution.noise_model and solution.noise_model.noise,
        validation=described_validation(dataset, scores, assembly.categories, ranking) if options.validation else None,
        structure=described_structure(dataset, prepared, assembly.types, "order" in assembly.corrections),
        corrections=assembly.corrections,
        left_out=assembly.left_out,
        suspects=None if suspects is None else Suspects.among(model.observed, suspects),
        warnings=warnings,
        history=run.history,
    )
