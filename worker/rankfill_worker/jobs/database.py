"""Records in Redis, and the arrays that belong to them."""

import logging
import time
from collections.abc import Callable, Iterable
from contextlib import suppress

import redis
from pydantic import ValidationError

from rankfill.data.errors import InvalidInput
from rankfill_worker.errors import NoRoom, NotFound, Outage
from rankfill_worker.jobs import keys
from rankfill_worker.jobs.connection import connect, text
from rankfill_worker.jobs.record import Idempotency, Stored
from rankfill_worker.jobs.transaction import Transaction
from rankfill_worker.logs import log
from rankfill_worker.settings import DAY, Settings
from rankfill_worker.store.choice import open_store

_AT_ONCE = 500
_PUT_OFF_SECONDS, _REPLICA_MILLISECONDS = 10, 2000


class Database:
    """An array is deleted only where Redis says so, never for want of a record: an emptied Redis costs no data."""

    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.redis = connect(settings)
        self.store = open_store(settings)

    def find[S: Stored](self, cls: type[S], any_id: str, within: Transaction | None = None) -> S | None:
        stored = within.read("GET", keys.record(any_id)) if within else self.redis.get(keys.record(any_id))
        return cls.model_validate_json(stored) if stored else None

    def find_all[S: Stored](self, cls: type[S], ids: list[str]) -> list[S]:
        """One that is damaged holds up no other."""
        records = []
        for stored in filter(None, self.redis.mget([keys.record(any_id) for any_id in ids]) if ids else []):
            with suppress(ValidationError):
                records.append(cls.model_validate_json(stored))
        return records

    def get[S: Stored](self, cls: type[S], owner: str, any_id: str) -> S:
        """Another owner's record looks just like none."""
        found = self.find(cls, any_id) if any_id.startswith(f"{cls.noun}_") else None
        if found is None or found.owner != owner:
            raise NotFound(f"There is no such {cls.noun}. It may have expired or been deleted.")
        return found

    def atomically[T](self, change: Callable[[Transaction], T], needs_room: bool = False) -> T:
        """`change` runs again if what it has read has changed. A full Redis refuses only what `needs_room`."""
        while True:
            outcome = change(transaction := Transaction(self.redis, needs_room))
            if transaction.commit():
                return outcome

    def put(self, writes: Transaction, before: Stored | None, record: Stored) -> None:
        writes.set(keys.record(record.id), record.model_dump_json())
        if record.idempotency:
            writes.set(keys.idempotency(record.owner, record.idempotency.key), record.id)
        if record.expires_at:
            writes.zadd(keys.EXPIRY, {record.id: record.expires_at.timestamp()})
        else:
            writes.zrem(keys.EXPIRY, record.id)
        if growth := record.n_bytes - (before.n_bytes if before else 0):
            writes.hincrby(keys.STORED_BYTES, record.owner, growth)

    def drop(self, writes: Transaction, record: Stored) -> None:
        writes.delete(keys.record(record.id))
        writes.zrem(keys.EXPIRY, record.id)
        writes.hincrby(keys.STORED_BYTES, record.owner, -record.n_bytes)
        if record.idempotency:
            writes.delete(keys.idempotency(record.owner, record.idempotency.key))
        if record.array_names:
            writes.zadd(keys.TRASH, dict.fromkeys(record.array_names, 0))

    def check_room(self, owner: str, n_bytes: int) -> None:
        stored, limit = int(self.redis.hget(keys.STORED_BYTES, owner) or 0), self.settings.max_stored_bytes
        if stored + n_bytes > limit:
            raise NoRoom(
                f"Your jobs and uploads hold {stored:,} bytes, and this adds {n_bytes:,}; the limit is {limit:,}. "
                "Delete some."
            )

    def replay[S: Stored](
        self, cls: type[S], owner: str, idempotency: Idempotency | None, within: Transaction | None = None
    ) -> S | None:
        """What the same key made before, if that still exists."""
        if idempotency is None:
            return None
        key = keys.idempotency(owner, idempotency.key)
        earlier_id = within.read("GET", key) if within else self.redis.get(key)
        stored = earlier_id and self.redis.get(keys.record(text(earlier_id)))
        if stored and Stored.model_validate_json(stored).idempotency != idempotency:
            raise InvalidInput("This Idempotency-Key was already used with a different request.")
        return cls.model_validate_json(stored) if stored else None

    def insert[S: Stored](self, record: S, write: Callable[[Transaction], None], n_bytes: int) -> S:
        """Make the record and its reserved arrays real, unless the same key has just done so."""

        def unless_replayed(writes: Transaction) -> S:
            if earlier := self.replay(type(record), record.owner, record.idempotency, writes):
                return earlier
            self.check_room(record.owner, n_bytes)
            write(writes)
            return record

        return self.atomically(unless_replayed, needs_room=True)

    def await_replicas(self) -> None:
        """For all that is written so far. WAIT covers only its own connection's writes, so one goes before it."""
        if wanted := self.settings.redis_replicas:
            with self.redis.pipeline(transaction=False) as pipe:
                pipe.set(keys.commit("replicated"), 1)
                pipe.wait(wanted, _REPLICA_MILLISECONDS)
                count = pipe.execute()[-1]
            if count < wanted:
                raise redis.TimeoutError("too few replicas have the write")

    def reserve(self, names: Iterable[str]) -> None:
        """Call before writing arrays, so that they go away if the writer dies before its record is in."""
        self.redis.zadd(keys.TRASH, dict.fromkeys(names, time.time() + DAY))

    def abandon(self, names: Iterable[str]) -> None:
        """Delete those of these arrays that are still only reserved."""
        self.atomically(lambda writes: [writes.zadd(keys.TRASH, {name: 0}, xx=True) for name in names])
        self.empty_trash()

    def empty_trash(self) -> None:
        """An array that cannot be deleted is put off, and holds up no other."""
        while names := self.due(keys.TRASH):
            writes = Transaction(self.redis)
            for name in names:
                try:
                    self.store.delete(name)
                    writes.zrem(keys.TRASH, name)
                except OSError, Outage:
                    self.store.identity()  # Raises if the whole store is down.
                    log("an array could not be deleted", logging.WARNING, array=name)
                    writes.zadd(keys.TRASH, {name: time.time() + _PUT_OFF_SECONDS})
            writes.commit()

    def due(self, schedule: str) -> list[str]:
        return [text(member) for member in self.redis.zrangebyscore(schedule, 0, time.time(), 0, _AT_ONCE)]

    def members(self, key: str) -> list[str]:
        return [text(member) for member in self.redis.smembers(key)]
