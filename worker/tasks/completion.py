"""A completion as a job: what it may cost, how it runs, and how its model is stored."""

from dataclasses import replace

import numpy as np
from pydantic import Field

from core.completion import Options, complete
from core.driver import Driver
from core.errors import TooLarge
from core.formats.document import Document
from core.model import Model, View
from core.observed import Observed
from core.outputs import OutputOptions, Outputs
from core.report import WarningCode
from core.surface import Surface
from worker.jobs.documents import load_document
from worker.jobs.errors import JobFailed
from worker.jobs.record import Lane, Record
from worker.jobs.store import ArrayStore, rebuild
from worker.settings import MIB, Settings
from worker.tasks.results import render

INLINE_CELLS = 250_000
# Entries times iterations, up to which a job is small.
_SMALL_WORK = 1e9
# Peak memory as measured, rounded up: copies of the entries, and copies of the factors for each unit of rank.
_BYTES_PER_ENTRY, _BYTES_PER_LINE_AND_RANK, _USUAL_RANK = 110, 160, 10


class CompletionOptions(Options):
    fail_on: list[WarningCode] = Field(default=[], fail_fast=True, description="Warnings that fail the job instead.")


def admit(options: Options, shape: tuple[int, int], n_entries: int, settings: Settings) -> Lane:
    """Refuses what is past a limit, and says where the rest should queue."""
    solver, rank = options.solver, getattr(options.solver, "rank", None)
    if solver.max_iterations > settings.max_iterations and "max_iterations" in solver.model_fields_set:
        raise TooLarge(f"solver.max_iterations is {solver.max_iterations:,}; the limit is {settings.max_iterations:,}.")
    if rank and rank > settings.max_rank:
        raise TooLarge(f"solver.rank is {rank:,}; the limit is {settings.max_rank:,}.")
    needed = n_entries * _BYTES_PER_ENTRY + sum(shape) * _BYTES_PER_LINE_AND_RANK * min(rank or _USUAL_RANK, *shape)
    if needed > settings.max_job_bytes:
        limit = settings.max_job_bytes
        raise TooLarge(f"The job needs about {needed / MIB:,.0f} MiB of memory; the limit is {limit / MIB:,.0f} MiB.")
    if options.bounds:
        options.bounds.check(shape[1])
    return Lane.SMALL if (n_entries + 10_000) * solver.max_iterations <= _SMALL_WORK else Lane.LARGE


def affordable_rank(observed: Observed, settings: Settings) -> int:
    spare_bytes = settings.max_job_bytes - len(observed) * _BYTES_PER_ENTRY
    return max(1, min(settings.max_rank, spare_bytes // (sum(observed.shape) * _BYTES_PER_LINE_AND_RANK)))


def run(record: Record, store: ArrayStore, settings: Settings, driver: Driver) -> dict[str, object]:
    options = CompletionOptions.model_validate(record.options, strict=False)
    solver = options.solver.model_copy(
        update={"max_iterations": min(options.solver.max_iterations, settings.max_iterations)}
    )
    options, document = options.model_copy(update={"solver": solver}), load_document(store, record.input_name)
    start = (
        rebuild(Surface, store.read(record.start_name)["model"]["surface"]) if store.exists(record.start_name) else None
    )
    max_rank = affordable_rank(document.observed, settings)
    model, report = complete(document.observed, options, driver, max_rank, document.labels, start)
    for warning in report.warnings:
        if warning.code in options.fail_on:
            raise JobFailed(warning.code, warning.message)
    inline = {view: _inline(model, view) for view in ("matrix", "lower", "upper")}
    # The entries are stored once, as the job's input.
    return {"model": replace(model, observed=None), "json": render(report, **inline)}  # type: ignore[arg-type]


def load_model(store: ArrayStore, record: Record) -> tuple[Model, Document]:
    document = load_document(store, record.input_name)
    return rebuild(Model, store.read(record.result_name)["model"], observed=document.observed), document


def load_outputs(store: ArrayStore, record: Record, settings: Settings, options: OutputOptions) -> Outputs:
    return Outputs(*load_model(store, record), settings.size_limits, options)


def _inline(model: Model, view: View) -> np.ndarray | None:
    wanted = view == "matrix" or model.coverage is not None
    return (
        np.vstack(list(model.row_blocks(view))) if wanted and model.shape[0] * model.shape[1] <= INLINE_CELLS else None
    )
