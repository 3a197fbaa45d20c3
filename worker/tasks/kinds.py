"""The only list of the kinds of job."""

from collections.abc import Callable

from core.driver import Driver
from worker.jobs.record import Kind, Record
from worker.jobs.store import ArrayStore
from worker.settings import Settings
from worker.tasks import completion

Task = Callable[[Record, ArrayStore, Settings, Driver], dict[str, object]]
"""Returns the bundle to store. Its `json` is the job's `result`, ready to send."""

TASKS: dict[Kind, Task] = {"completion": completion.run}
