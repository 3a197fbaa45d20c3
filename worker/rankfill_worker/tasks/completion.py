"""A completion as a job. Its second source, if any, is the fit that it goes on from, or the weights of `glrm`."""

from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext

from rankfill.data.entries import Entries, Observed
from rankfill.data.partitioned import in_parts
from rankfill.export.outputs import OutputOptions, Outputs
from rankfill.export.results import render_completion
from rankfill.export.streams import Download
from rankfill.loop.driver import Driver
from rankfill.model.model import Model
from rankfill.model.storage import model_bundle, model_from
from rankfill.pipelines.completion import complete
from rankfill.pipelines.options import Options
from rankfill_worker.jobs.record import Record
from rankfill_worker.settings import Settings
from rankfill_worker.store.arrays import ArrayStore
from rankfill_worker.tasks import costs


def run(record: Record, store: ArrayStore, settings: Settings, driver: Driver) -> dict[str, object]:
    options = Options.model_validate(record.options, strict=False)
    dataset = store.dataset(record.input_name)
    is_spread = costs.goes_to_cluster(options.solver, dataset.observed, settings)
    if is_spread:
        dataset = store.dataset(record.input_name, lazy_entries=True)
    options = options.model_copy(update={"solver": costs.capped(options.solver, settings)})
    start = earlier = None
    if "updates" in record.sources:
        earlier = model_from(store.read(record.start_name), store.dataset(record.earlier_input_name))
    elif store.exists(record.start_name) and options.solver.name == "als":
        start = model_from(store.read(record.start_name), dataset).factors
    elif store.exists(record.start_name):
        dataset = dataset.weighted(store.dataset(record.start_name).observed)
    max_rank = costs.affordable_rank(costs.footprint(options, dataset, settings), settings)
    with _spreading(settings.dask_url if is_spread else None) as spread_out:
        model, report = complete(dataset, options, driver, max_rank, start, spread_out, earlier)
    return model_bundle(model, render_completion(model, report))


def downloads(
    record: Record, store: ArrayStore, settings: Settings, options: OutputOptions
) -> dict[str, Callable[[], Download]]:
    return Outputs(load_model(store, record, with_source=True), settings.size_limits, options).downloads()


def load_model(store: ArrayStore, record: Record, with_source: bool = False) -> Model:
    return model_from(store.read(record.result_name), store.dataset(record.input_name, with_source=with_source))


def _spreading(dask_url: str | None) -> AbstractContextManager[Callable[[Observed], Entries]]:
    if dask_url is None:
        return nullcontext(in_parts)
    from rankfill_worker.cluster import on_cluster

    return on_cluster(dask_url)
