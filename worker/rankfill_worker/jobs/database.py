"""Records in Redis, and the arrays that belong to them."""

import time
from collections.abc import Callable, Iterable
from typing import Any, TypeVar, cast

from redis.client import Pipeline

from rankfill.data.errors import InvalidInput
from rankfill_worker.errors import NotFound
from rankfill_worker.jobs import keys
from rankfill_worker.jobs.connection import connect, text
from rankfill_worker.jobs.record import Idempotency, Stored
from rankfill_worker.settings import DAY, Settings
from rankfill_worker.store.choice import open_store

_S = TypeVar("_S", bound=Stored)
_T = TypeVar("_T")
_AT_ONCE = 500


class Database:
    """An array is deleted only where Redis says so, never for want of a record: an emptied Redis costs no data."""

    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.redis = connect(settings)
        self.store = open_store(settings)

    def find(self, cls: type[_S], any_id: str, pipe: Pipeline | None = None) -> _S | None:
        stored = (self.redis if pipe is None else pipe).get(keys.record(any_id))
        return cls.model_validate_json(stored) if stored else None

    def find_all(self, cls: type[_S], ids: list[str]) -> list[_S]:
        found = self.redis.mget([keys.record(any_id) for any_id in ids]) if ids else []
        return [cls.model_validate_json(stored) for stored in found if stored]

    def get(self, cls: type[_S], owner: str, any_id: str) -> _S:
        """Another owner's record looks just like none."""
        found = self.find(cls, any_id) if any_id.startswith(f"{cls.noun}_") else None
        if found is None or found.owner != owner:
            raise NotFound(f"There is no such {cls.noun}. It may have expired or been deleted.")
        return found

    def atomically(self, watched: Iterable[str], change: Callable[[Pipeline], _T]) -> _T:
        """Compare and set: `change` reads, calls multi() and writes, and runs again if a watched key has changed."""
        return cast(_T, self.redis.transaction(cast(Any, change), *watched, value_from_callable=True))

    def put(self, pipe: Pipeline, record: Stored) -> None:
        pipe.set(keys.record(record.id), record.model_dump_json())
        if record.idempotency:
            pipe.set(keys.idempotency(record.owner, record.idempotency.key), record.id)
        if record.expires_at:
            pipe.zadd(keys.EXPIRY, {record.id: record.expires_at.timestamp()})
        else:
            pipe.zrem(keys.EXPIRY, record.id)

    def drop(self, pipe: Pipeline, record: Stored) -> None:
        pipe.delete(keys.record(record.id))
        pipe.zrem(keys.EXPIRY, record.id)
        if record.idempotency:
            pipe.delete(keys.idempotency(record.owner, record.idempotency.key))
        if record.array_names:
            pipe.zadd(keys.TRASH, dict.fromkeys(record.array_names, 0))

    def replay(self, cls: type[_S], owner: str, idempotency: Idempotency | None) -> _S | None:
        """What the same key made before, if that still exists."""
        earlier_id = idempotency and self.redis.get(keys.idempotency(owner, idempotency.key))
        if not earlier_id:
            return None
        stored = self.redis.get(keys.record(text(earlier_id)))
        if stored and Stored.model_validate_json(stored).idempotency != idempotency:
            raise InvalidInput("This Idempotency-Key was already used with a different request.")
        return cls.model_validate_json(stored) if stored else None

    def insert(self, record: _S, write: Callable[[Pipeline], None]) -> _S:
        """Make the record and its reserved arrays real, unless the same key has just done so."""

        def unless_replayed(pipe: Pipeline) -> _S:
            if earlier := self.replay(type(record), record.owner, record.idempotency):
                return earlier
            pipe.multi()
            write(pipe)
            return record

        watched = [keys.idempotency(record.owner, record.idempotency.key)] if record.idempotency else []
        return self.atomically(watched, unless_replayed)

    def reserve(self, names: Iterable[str]) -> None:
        """Call before writing arrays, so that they go away if the writer dies before its record is in."""
        self.redis.zadd(keys.TRASH, dict.fromkeys(names, time.time() + DAY))

    def abandon(self, names: Iterable[str]) -> None:
        """Delete those of these arrays that are still only reserved."""
        self.redis.zadd(keys.TRASH, dict.fromkeys(names, 0), xx=True)
        self.empty_trash()

    def empty_trash(self) -> None:
        while names := self.due(keys.TRASH):
            for name in names:
                self.store.delete(name)
            self.redis.zrem(keys.TRASH, *names)

    def due(self, schedule: str) -> list[str]:
        return [text(member) for member in self.redis.zrangebyscore(schedule, 0, time.time(), 0, _AT_ONCE)]

    def members(self, key: str) -> list[str]:
        return [text(member) for member in self.redis.smembers(key)]
