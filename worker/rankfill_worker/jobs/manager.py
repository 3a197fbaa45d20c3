"""The one place where a job's state changes."""

import time
from collections.abc import Callable

from rankfill_worker.errors import Conflict, NotFound, QueueFull
from rankfill_worker.jobs import keys, tallies
from rankfill_worker.jobs.connection import text
from rankfill_worker.jobs.database import Database
from rankfill_worker.jobs.record import JobError, Progress, Record, Status
from rankfill_worker.jobs.tickets import Tickets
from rankfill_worker.jobs.transaction import Transaction
from rankfill_worker.logs import log

Transition = Callable[[Record], Record | None]
_SEARCHED_AT_ONCE, _MOST_SEARCH_STEPS = 500, 10


class Jobs:
    """Each change writes the record, its indexes and its ticket in one transaction."""

    def __init__(self, database: Database) -> None:
        self.database, self.settings = database, database.settings
        self.tickets = Tickets(database.redis)

    def check_room(self, owner: str, count: int = 1) -> None:
        queued, limit = self.tickets.count(owner), self.settings.max_queued
        if queued + count > limit:
            raise QueueFull(f"{queued:,} of your jobs are waiting, and the limit is {limit:,}. Try again later.")

    def submit(self, record: Record) -> Record:
        return self.database.insert(record, lambda writes: self.write(writes, None, record), record.n_bytes)

    def get(self, owner: str, job_id: str) -> Record:
        """By its id, or by the name of a model."""
        named = None if job_id.startswith("job_") else self.database.redis.hget(keys.models(owner), job_id)
        return self.database.get(Record, owner, text(named) if named else job_id)

    def models(self, owner: str) -> dict[str, str]:
        found = self.database.redis.hgetall(keys.models(owner))
        return dict(sorted((text(name), text(job_id)) for name, job_id in found.items()))

    def name(self, owner: str, name: str, job_id: str | None) -> None:
        """Moves the name to this job, or removes it. The job that loses it starts to expire."""
        models, retention = keys.models(owner), self.settings.retention_seconds

        def move(writes: Transaction) -> None:
            earlier = writes.read("HGET", models, name)
            if not (ids := {own for own in (text(earlier) if earlier else None, job_id) if own}):
                raise NotFound("There is no such model.")
            records = [self._must_exist(self.database.find(Record, own, writes)) for own in ids]
            for record in records:
                names = sorted(set(record.names) - {name} | ({name} if record.id == job_id else set()))
                self.write(writes, record, record.changed(names=names).kept(record.keep, retention))
            if job_id:
                writes.hset(models, name, job_id)
            else:
                writes.hdel(models, name)

        self.database.atomically(move)

    def page(self, owner: str, limit: int, cursor: str | None, search: str = "") -> tuple[list[Record], str | None]:
        """The newest first, and the cursor for the next page."""
        records: list[Record] = []
        step = max(limit, _SEARCHED_AT_ONCE) if search else limit
        for _ in range(_MOST_SEARCH_STEPS):
            listed = self.database.redis.zrevrangebylex(
                keys.listing(owner), f"({cursor}" if cursor else "+", "-", 0, step + 1
            )
            found = self.database.find_all(Record, [text(item).partition("-")[2] for item in listed[:step]])
            records += [record for record in found if record.mentions(search)]
            if len(records) > limit:
                return records[:limit], _listing_entry(records[limit - 1])
            cursor = text(listed[step - 1]) if len(listed) > step else None
            if cursor is None or len(records) == limit:
                break
        return records, cursor

    def cancel(self, job_id: str) -> Record:
        def canceled(record: Record) -> Record | None:
            if record.status in (Status.SUCCEEDED, Status.FAILED):
                raise Conflict(f"The job has already {record.status}.")
            return record if record.status.is_final else record.ended(Status.CANCELED, self.settings.retention_seconds)

        return self._must_exist(self.change(job_id, canceled))

    def keep(self, job_id: str, keep: bool) -> Record:
        return self._must_exist(self.change(job_id, lambda record: record.kept(keep, self.settings.retention_seconds)))

    def delete(self, job_id: str, only_if_expired: bool = False) -> None:
        def remove(writes: Transaction) -> None:
            record = self.database.find(Record, job_id, writes)
            if record and (record.has_expired or not only_if_expired):
                if record.names:
                    raise Conflict(f"The job is the model {record.names[0]}. Move or delete that name first.")
                self.database.drop(writes, record)
                self._leave_status(writes, record, None)  # Second, as it puts off deleting what may still be written.
                writes.zrem(keys.listing(record.owner), _listing_entry(record))
                writes.zrem(keys.WEBHOOKS, record.id)
                writes.publish(keys.CHANGES, record.id)

        self.database.atomically(remove)

    def claim(self, job_id: str, worker: str, fits: Callable[[Record], bool] = lambda _: True) -> Record | None:
        return self.change(
            job_id, lambda own: own.claimed(worker) if own.status is Status.QUEUED and fits(own) else None
        )

    def report(self, attempt: Record, progress: Progress | None) -> bool:
        """Renews the lease. False if the job is no longer this attempt's."""
        return self._as_attempt(attempt, lambda record: record.changed(progress=progress)) is not None

    def finish(self, attempt: Record, progress: Progress | None, error: JobError | None, n_bytes: int = 0) -> None:
        status = Status.FAILED if error else Status.SUCCEEDED
        retention = self.settings.retention_seconds
        fields = {"progress": progress, "n_bytes": attempt.n_bytes + n_bytes}
        self._as_attempt(attempt, lambda record: record.changed(**fields).ended(status, retention, error))

    def release(self, attempt: Record) -> None:
        """Back to the queue, at no cost in attempts."""
        self._as_attempt(attempt, lambda record: record.requeued(refund=True))

    def recover(self, attempt: Record, cause: str) -> None:
        """After the attempt's death: run the job again, or give up on it."""

        def recovered(record: Record) -> Record:
            if record.attempts < self.settings.max_attempts:
                return record.requeued(refund=False)
            message = f"The job's worker died in each of {record.attempts} attempts. The last time, {cause}."
            error = JobError(code="worker_died", message=message)
            return record.ended(Status.FAILED, self.settings.retention_seconds, error)

        self._as_attempt(attempt, recovered)

    def change(self, job_id: str, transition: Transition) -> Record | None:
        """The new record, or None if there is no such job or the transition declines."""

        def swap(writes: Transaction) -> tuple[Record | None, Record | None]:
            before = self.database.find(Record, job_id, writes)
            after = before and transition(before)
            if after:
                self.write(writes, before, after)
            return before, after

        before, after = self.database.atomically(swap)
        if before and after and before.status != after.status:
            log(f"job {after.status}", job_id=job_id, attempt=after.attempts, code=after.error and after.error.code)
        return after

    def write(self, writes: Transaction, before: Record | None, after: Record) -> None:
        self.database.put(writes, before, after)
        if before is None:
            writes.zadd(keys.listing(after.owner), {_listing_entry(after): 0})
            writes.zrem(keys.TRASH, *after.array_names)
        elif before.status != after.status:
            self._leave_status(writes, before, after)
            tallies.add_transition(writes, before, after)
        if before is None or before.status != after.status:
            self._enter_status(writes, after)
        if after.status is Status.RUNNING:
            writes.set(keys.lease(after.id), 1, px=int(1000 * self.settings.lease_seconds))
        writes.publish(keys.CHANGES, after.id)

    def _leave_status(self, writes: Transaction, before: Record, after: Record | None) -> None:
        if before.batch_id and not before.status.is_final:
            writes.hincrby(keys.counts(before.batch_id), before.status, -1)
            writes.hincrby(keys.counts(before.batch_id), Status.CANCELED, int(after is None))
        if before.status is Status.QUEUED:
            writes.srem(keys.QUEUED, before.id)
            self.tickets.void(writes, before, has_started=after is not None and after.status is Status.RUNNING)
        elif before.status is Status.RUNNING:
            writes.srem(keys.RUNNING, before.id)
            writes.delete(keys.lease(before.id))
            if after and after.status is Status.SUCCEEDED:
                writes.zrem(keys.TRASH, before.result_name)
            else:  # Not at once: the attempt may still be writing.
                writes.zadd(keys.TRASH, {before.result_name: time.time() + self.settings.lease_seconds})
        if not before.status.is_final and before.started_at and (after is None or after.status.is_final):
            writes.zadd(keys.TRASH, {before.checkpoint_name: time.time() + self.settings.lease_seconds})

    def _enter_status(self, writes: Transaction, record: Record) -> None:
        if record.batch_id:
            writes.hincrby(keys.counts(record.batch_id), record.status)
        if record.status is Status.QUEUED:
            writes.sadd(keys.QUEUED, record.id)
            self.tickets.issue(writes, record)
        elif record.status is Status.RUNNING:
            writes.sadd(keys.RUNNING, record.id)
        elif record.webhook:
            writes.zadd(keys.WEBHOOKS, {record.id: 0})

    def _as_attempt(self, attempt: Record, transition: Transition) -> Record | None:
        """The fence: an attempt that has been canceled or replaced changes nothing."""
        return self.change(attempt.id, lambda record: transition(record) if record.is_run_by(attempt) else None)

    @staticmethod
    def _must_exist(record: Record | None) -> Record:
        if record is None:
            raise NotFound("The job has just been deleted.")
        return record


def _listing_entry(record: Record) -> str:
    return f"{record.created_at:%Y%m%d%H%M%S%f}-{record.id}"
