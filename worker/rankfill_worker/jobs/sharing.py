"""Makes sure that workers see the store that the API writes to. The API names it in Redis, by its mark."""

from collections.abc import Callable

from rankfill_worker.errors import Outage, retrying
from rankfill_worker.jobs import keys
from rankfill_worker.jobs.connection import text
from rankfill_worker.jobs.database import Database
from rankfill_worker.settings import StartupError

_GRACE_SECONDS = 5


class SharedStore:
    def __init__(self, database: Database) -> None:
        self._database = database
        self._identity: str | None = None

    def announce(self) -> None:
        """For the API, now and then: Redis may have been emptied."""
        if self._identity is None or self._announced() != self._identity:
            self._identity = identity = self._database.store.mark()
            self._database.atomically(lambda writes: writes.set(keys.STORE, identity))

    def await_agreement(self) -> None:
        """For a worker at its start. An API that is starting beside it may be about to name a new store."""
        for attempt in retrying(StartupError, _GRACE_SECONDS):
            with attempt:
                self.check()

    def check(self) -> None:
        """For a worker, before each job: it may have been up before the API."""
        announced = self._announced()
        if announced not in (None, self._identity):
            self._identity = self._database.store.identity()
        if announced not in (None, self._identity):
            settings = self._database.settings
            raise StartupError(
                f"This worker's store, {settings.store_url or settings.data_dir.resolve()}, is not the one that the "
                "API on this Redis uses, so it would find no job's data. Give both the same RANKFILL_STORE_URL, or "
                "the same folder as RANKFILL_DATA_DIR."
            )

    def _announced(self) -> str | None:
        announced = self._database.redis.get(keys.STORE)
        return text(announced) if announced else None


def check_store(database: Database, first_use: Callable[[SharedStore], None]) -> None:
    """At a start, where an outage is more likely a wrong setting."""
    try:
        database.store.identity()
        first_use(SharedStore(database))
    except Outage as error:
        raise StartupError(
            f"{error} Check RANKFILL_STORE_URL, that its bucket exists and may be listed, and the AWS_ variables."
        ) from error
