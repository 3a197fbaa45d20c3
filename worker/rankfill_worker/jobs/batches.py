"""Many jobs that were sent as one."""

from collections.abc import Iterator
from contextlib import suppress
from datetime import timedelta

from rankfill_worker.errors import Conflict, NotFound
from rankfill_worker.jobs import keys
from rankfill_worker.jobs.connection import text
from rankfill_worker.jobs.manager import Jobs
from rankfill_worker.jobs.record import Record, Status, Stored, now
from rankfill_worker.jobs.transaction import Transaction

_AT_ONCE = 100


class BatchRecord(Stored):
    noun = "batch"

    job_ids: dict[str, str]
    """By custom id, in the order sent."""


class Batches:
    def __init__(self, jobs: Jobs) -> None:
        self._jobs, self._database = jobs, jobs.database

    def submit(self, batch: BatchRecord, records: list[Record]) -> BatchRecord:
        """One transaction: all of it is queued, or none."""
        batch = self._renewed(batch)

        def write(writes: Transaction) -> None:
            self._database.put(writes, None, batch)
            for record in records:
                self._jobs.write(writes, None, record)

        return self._database.insert(batch, write, sum(record.n_bytes for record in records))

    def get(self, owner: str, batch_id: str) -> BatchRecord:
        return self._database.get(BatchRecord, owner, batch_id)

    def counts(self, batch_id: str) -> dict[Status, int]:
        stored = {text(name): int(count) for name, count in self._database.redis.hgetall(keys.counts(batch_id)).items()}
        return {status: stored.get(status, 0) for status in Status}

    def members(self, batch: BatchRecord) -> Iterator[tuple[str, Record | None]]:
        """Each custom id with its job, or with None where that has been deleted."""
        pairs = list(batch.job_ids.items())
        for start in range(0, len(pairs), _AT_ONCE):
            part = pairs[start : start + _AT_ONCE]
            found = {record.id: record for record in self._database.find_all(Record, [job_id for _, job_id in part])}
            yield from ((custom_id, found.get(job_id)) for custom_id, job_id in part)

    def cancel(self, batch: BatchRecord) -> None:
        for _, record in self.members(batch):
            if record and not record.status.is_final:
                with suppress(Conflict, NotFound):
                    self._jobs.cancel(record.id)

    def delete(self, batch_id: str, only_if_expired: bool = False) -> None:
        """A batch expires only once none of its jobs is left."""
        batch = self._database.find(BatchRecord, batch_id)
        if batch is None:
            return
        remaining = [record for _, record in self.members(batch) if record]
        writes = Transaction(self._database.redis)
        if only_if_expired and remaining:
            self._database.put(writes, batch, self._renewed(batch))
        else:
            for record in remaining:
                self._jobs.delete(record.id)
            self._database.drop(writes, batch)
            writes.delete(keys.counts(batch.id))
        writes.commit()

    def _renewed(self, batch: BatchRecord) -> BatchRecord:
        return batch.changed(expires_at=now() + timedelta(seconds=self._database.settings.retention_seconds))
