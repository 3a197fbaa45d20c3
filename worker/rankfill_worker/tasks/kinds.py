"""The only list of the kinds of job."""

from collections.abc import Callable
from typing import Protocol

from rankfill.export.outputs import OutputOptions
from rankfill.export.streams import Download
from rankfill.loop.driver import Driver
from rankfill_worker.jobs.record import Kind, Record
from rankfill_worker.settings import Settings
from rankfill_worker.store.arrays import ArrayStore
from rankfill_worker.tasks import completion, decomposition, recovery


class Task(Protocol):
    def run(self, record: Record, store: ArrayStore, settings: Settings, driver: Driver, /) -> dict[str, object]:
        """The bundle to store. Its `json` is the job's `result`, ready to send."""

    def downloads(
        self, record: Record, store: ArrayStore, settings: Settings, options: OutputOptions, /
    ) -> dict[str, Callable[[], Download]]:
        """By name. Nothing is computed until one is asked for."""


TASKS: dict[Kind, Task] = {"completion": completion, "decomposition": decomposition, "recovery": recovery}
