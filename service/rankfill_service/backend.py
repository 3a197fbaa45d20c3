"""A process's way to the jobs, the matrices and their arrays."""

from collections.abc import Callable
from contextlib import suppress
from functools import cache
from typing import Any

from rankfill.data.intake import SizeLimits
from rankfill.data.reading import Format
from rankfill_service.effort import WeighingLimits, expect_isolation
from rankfill_service.kept_models import KeptModels
from rankfill_worker.errors import UNAVAILABLE
from rankfill_worker.jobs.batches import Batches
from rankfill_worker.jobs.database import Database
from rankfill_worker.jobs.manager import Jobs
from rankfill_worker.jobs.matrices import Matrices
from rankfill_worker.jobs.record import Idempotency, Stored
from rankfill_worker.settings import Settings

Reserve = Callable[..., None]
"""Takes the names of arrays that are about to be written."""
type Creator[S: Stored] = Callable[[dict[str, Any], Reserve], S]
"""Gets the new record's id, owner and idempotency, and returns the record that then stands under that key."""


class Backend:
    """It crosses into a helper process as its settings, and connects again there."""

    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.database = Database(settings)
        self.store = self.database.store
        self.jobs = Jobs(self.database)
        self.batches = Batches(self.jobs)
        self.matrices = Matrices(self.database)
        self.kept_models = KeptModels(self.database)

    def limits_for(self, format: Format) -> SizeLimits:
        """For reading a file. A damaged one can crash some of the libraries, so those never run in the API itself."""
        if format in ("xls", "ods", "dta", "sav", "sas7bdat", "xpt"):
            expect_isolation()
        own = self.settings.size_limits
        return WeighingLimits(own.max_side, own.max_entries, own.max_bytes, self.store.scratch.blank_file)

    def __reduce__(self) -> tuple[object, ...]:
        return _shared, (self.settings,)

    def create_once[S: Stored](
        self, cls: type[S], owner: str, idempotency: Idempotency | None, create: Creator[S]
    ) -> S:
        """What this Idempotency-Key made before, or else what `create` stores. Arrays that no record claims go."""
        if earlier := self.database.replay(cls, owner, idempotency):
            self.database.await_replicas()
            return earlier
        new_id, reserved, stored = cls.new_id(), list[str](), None

        def reserve(*names: str) -> None:
            reserved.extend(names)
            self.database.reserve(names)

        try:
            stored = create({"id": new_id, "owner": owner, "idempotency": idempotency}, reserve)
            self.database.await_replicas()
            return stored
        finally:
            if reserved and not (stored and stored.id == new_id):  # It failed, or its twin was quicker.
                with suppress(*UNAVAILABLE):
                    self.database.abandon(reserved)


@cache
def _shared(settings: Settings) -> Backend:
    return Backend(settings)
