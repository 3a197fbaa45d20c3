"""A process's way to the jobs, the matrices and their arrays."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache

from rankfill_worker.errors import UNAVAILABLE
from rankfill_worker.jobs.batches import Batches
from rankfill_worker.jobs.database import Database
from rankfill_worker.jobs.manager import Jobs
from rankfill_worker.jobs.matrices import Matrices
from rankfill_worker.settings import Settings


class Backend:
    """It crosses into a helper process as its settings, and connects again there."""

    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.database = Database(settings)
        self.store = self.database.store
        self.jobs = Jobs(self.database)
        self.batches = Batches(self.jobs)
        self.matrices = Matrices(self.database)

    def __reduce__(self) -> tuple[object, ...]:
        return _shared, (self.settings,)

    @contextmanager
    def writing(self, *names: str) -> Iterator[None]:
        """Arrays written in this block stay only if a record claims them."""
        self.database.reserve(names)
        try:
            yield
        except Exception:
            with suppress(*UNAVAILABLE):
                self.database.abandon(names)
            raise


@cache
def _shared(settings: Settings) -> Backend:
    return Backend(settings)
