"""A decomposition as a job."""

from collections.abc import Callable

from rankfill.data.entries import Observed
from rankfill.data.errors import TooLarge
from rankfill.export.outputs import OutputOptions
from rankfill.export.results import render
from rankfill.export.streams import Download
from rankfill.export.subspaces import arrays_of
from rankfill.formats.bundles import rebuild
from rankfill.loop.driver import Driver
from rankfill.model.storage import model_from
from rankfill.pipelines.decomposition import Decomposition, DecompositionOptions, decompose
from rankfill_worker.jobs.record import Record
from rankfill_worker.settings import Settings
from rankfill_worker.store.arrays import ArrayStore
from rankfill_worker.tasks import costs


def admit(options: DecompositionOptions, shape: tuple[int, int], n_entries: int, settings: Settings) -> costs.Admission:
    if n_entries > settings.max_entries:
        raise TooLarge(
            f"The completed matrix has {n_entries:,} cells; the limit is {settings.max_entries:,}. "
            "That job's own u, s and vt decompose its low-rank part."
        )
    is_truncated = options.is_truncated(shape)
    held = costs.Footprint.whole(shape, n_entries if is_truncated else shape[0] * shape[1])
    memory = costs.check(held, options.rank if is_truncated else None, settings)
    return costs.Admission.of(shape[0] * shape[1] * min(shape) // 5, memory)


def run(record: Record, store: ArrayStore, settings: Settings, driver: Driver) -> dict[str, object]:
    dataset = store.dataset(record.input_name)
    observed = dataset.observed.whole()
    if store.exists(record.start_name):
        observed = Observed.full(model_from(store.read(record.start_name), dataset).dense())
    options = DecompositionOptions.model_validate(record.options)
    max_rank = costs.affordable_rank(costs.Footprint.whole(observed.shape, len(observed)), settings)
    decomposition, report = decompose(observed, options, driver, max_rank)
    return {"decomposition": decomposition, "json": render("decomposition", report)}


def downloads(
    record: Record, store: ArrayStore, _settings: Settings, _options: OutputOptions
) -> dict[str, Callable[[], Download]]:
    return arrays_of(load_decomposition(store, record), store.dataset(record.input_name).labels)


def load_decomposition(store: ArrayStore, record: Record) -> Decomposition:
    return rebuild(Decomposition, store.read(record.result_name)["decomposition"])
