"""The only list of the kinds of job."""

from collections.abc import Callable
from typing import Protocol

from core.answers.outputs import OutputOptions
from core.driver import Driver
from core.formats.streams import Download
from worker.jobs.record import Kind, Record
from worker.settings import Settings
from worker.store.arrays import ArrayStore
from worker.tasks import completion, decomposition, recovery


class Task(Protocol):
    def run(self, record: Record, store: ArrayStore, settings: Settings, driver: Driver, /) -> dict[str, object]:
        """The bundle to store. Its `json` is the job's `result`, ready to send."""

    def downloads(
        self, record: Record, store: ArrayStore, settings: Settings, options: OutputOptions, /
    ) -> dict[str, Callable[[], Download]]:
        """By name. Nothing is computed until one is asked for."""


TASKS: dict[Kind, Task] = {"completion": completion, "decomposition": decomposition, "recovery": recovery}
