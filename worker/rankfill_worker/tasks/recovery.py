"""A recovery as a job. Its input is the operator, and its second source the measurements."""

from collections.abc import Callable
from functools import partial

from rankfill.data.entries import Observed
from rankfill.export.outputs import OutputOptions
from rankfill.export.results import INLINE_CELLS, render
from rankfill.export.streams import Download, Streamed
from rankfill.formats.bundles import rebuild
from rankfill.linalg.lowrank import LowRank
from rankfill.loop.driver import Driver
from rankfill.pipelines.recovery import RecoveryOptions, recover
from rankfill_worker.jobs.record import Record
from rankfill_worker.settings import Settings
from rankfill_worker.store.arrays import ArrayStore
from rankfill_worker.tasks import costs


def admit(options: RecoveryOptions, operator: Observed, settings: Settings) -> costs.Admission:
    costs.check_iterations(options.solver, settings)
    memory = costs.check(costs.Footprint.whole(operator.shape, len(operator) + operator.shape[1]), 1, settings)
    return costs.Admission.of((len(operator) + operator.shape[1] + 10_000) * options.solver.max_iterations // 4, memory)


def run(record: Record, store: ArrayStore, settings: Settings, driver: Driver) -> dict[str, object]:
    options = RecoveryOptions.model_validate(record.options, strict=False)
    options = options.model_copy(update={"solver": costs.capped(options.solver, settings)})
    operator = store.dataset(record.input_name).observed.whole()
    measurements = store.read(record.start_name)["measurements"]
    x, report = recover(operator, measurements, options, driver, settings.max_rank)
    inline = x.dense() if operator.shape[1] <= INLINE_CELLS else None
    arrays = (
        {"matrix": inline, "vector": None}
        if options.shape
        else {"matrix": None, "vector": None if inline is None else inline.ravel()}
    )
    return {"estimate": x, "json": render("recovery", report, **arrays)}


def downloads(
    record: Record, store: ArrayStore, _settings: Settings, _options: OutputOptions
) -> dict[str, Callable[[], Download]]:
    x = rebuild(LowRank, store.read(record.result_name)["estimate"])
    if record.options["shape"] is None:
        return {"vector": lambda: Streamed.of(x.dense().ravel())}
    parts = {name: partial(Streamed.of, part) for name, part in (("u", x.u), ("s", x.s), ("vt", x.v.T))}
    return {"matrix": lambda: Streamed.product(x.u * x.s, x.v), **parts}
