"""A completion as a job. Its second source, if any, is the fit that `als` starts from or the weights of `glrm`."""

from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from dataclasses import replace

import numpy as np
from pydantic import Field

from rankfill.data.dataset import Document
from rankfill.data.entries import Entries, Observed
from rankfill.data.partitioned import in_parts
from rankfill.export.outputs import OutputOptions, Outputs
from rankfill.export.streams import Download
from rankfill.formats.bundles import rebuild
from rankfill.linalg.factors import Surface
from rankfill.loop.driver import Driver
from rankfill.model.model import Model, View
from rankfill.model.report import WarningCode
from rankfill.pipelines.completion import complete
from rankfill.pipelines.options import Extras, Options
from rankfill_worker.errors import JobFailed
from rankfill_worker.jobs.documents import load_document
from rankfill_worker.jobs.record import Lane, Record
from rankfill_worker.settings import Settings
from rankfill_worker.store.arrays import ArrayStore
from rankfill_worker.tasks import costs
from rankfill_worker.tasks.results import INLINE_CELLS, render


class CompletionOptions(Options):
    fail_on: list[WarningCode] = Field(default=[], fail_fast=True, description="Warnings that fail the job instead.")


def admit(options: Options, observed: Observed, settings: Settings) -> Lane:
    """Refuses what is past a limit or does not suit the data, and says where the rest should queue."""
    costs.check_iterations(options.solver, settings)
    costs.check(costs.footprint(options.solver, observed, settings), getattr(options.solver, "rank", None), settings)
    options.check(observed)
    return costs.lane((len(observed) + 10_000) * options.solver.max_iterations)


def run(record: Record, store: ArrayStore, settings: Settings, driver: Driver) -> dict[str, object]:
    options = CompletionOptions.model_validate(record.options, strict=False)
    document = load_document(store, record.input_name)
    is_spread = costs.goes_to_cluster(options.solver, document.observed, settings)
    if is_spread:
        document = load_document(store, record.input_name, lazy_entries=True)
    options = options.model_copy(update={"solver": costs.capped(options.solver, settings)})
    extras = Extras(document.labels, document.categories)
    if store.exists(record.start_name) and options.solver.name == "als":
        extras = replace(extras, start=rebuild(Surface, store.read(record.start_name)["model"]["surface"]))
    elif store.exists(record.start_name):
        extras = replace(extras, weights=load_document(store, record.start_name).observed.whole())
    max_rank = costs.affordable_rank(costs.footprint(options.solver, document.observed, settings), settings)
    with _spreading(settings.dask_url if is_spread else None) as spread_out:
        model, report = complete(document.observed, options, driver, max_rank, extras, spread_out)
    for warning in report.warnings:
        if warning.code in options.fail_on:
            raise JobFailed(warning.code, warning.message)
    inline = {view: _inline(model, view) for view in ("matrix", "lower", "upper")}
    # The entries are stored once, as the job's input.
    return {"model": model.without_entries(), "json": render("completion", report, **inline)}


def downloads(
    record: Record, store: ArrayStore, settings: Settings, options: OutputOptions
) -> dict[str, Callable[[], Download]]:
    return Outputs(*load_model(store, record, with_source=True), settings.size_limits, options).downloads()


def load_model(store: ArrayStore, record: Record, with_source: bool = False) -> tuple[Model, Document]:
    document = load_document(store, record.input_name, with_source=with_source)
    return model_from(store, record.result_name, document.observed), document


def model_from(store: ArrayStore, result_name: str, observed: Observed) -> Model:
    return rebuild(Model, store.read(result_name)["model"], observed=observed)


def _spreading(dask_url: str | None) -> AbstractContextManager[Callable[[Observed], Entries]]:
    if dask_url is None:
        return nullcontext(in_parts)
    from rankfill_worker.cluster import on_cluster

    return on_cluster(dask_url)


def _inline(model: Model, view: View) -> np.ndarray | None:
    wanted = view == "matrix" or model.coverage is not None
    return (
        np.vstack(list(model.row_blocks(view))) if wanted and model.shape[0] * model.shape[1] <= INLINE_CELLS else None
    )
