"""Puts right what dead processes leave behind. Any number of these may run at once."""

from functools import partial

from rankfill_worker.jobs import keys
from rankfill_worker.jobs.batches import Batches
from rankfill_worker.jobs.manager import Jobs
from rankfill_worker.jobs.matrices import Matrices
from rankfill_worker.jobs.record import Record, Status
from rankfill_worker.jobs.transaction import Transaction


class Reconciler:
    def __init__(self, jobs: Jobs) -> None:
        self._jobs, self._database = jobs, jobs.database

    def recover(self) -> None:
        """Call about once a second."""
        for attempt in self._running():
            if not self._database.redis.exists(keys.lease(attempt.id)):
                self._jobs.recover(attempt, "it stopped answering")
        self._reissue_lost_tickets()
        self._database.store.scratch.clear()

    def recover_worker(self, worker: str, cause: str) -> None:
        """No need to wait for the lease of a process that is known to be dead."""
        for attempt in self._running():
            if attempt.worker == worker:
                self._jobs.recover(attempt, cause)

    def clean_up(self) -> None:
        deleters = {
            "job": self._jobs.delete,
            "matrix": Matrices(self._database).delete,
            "batch": Batches(self._jobs).delete,
        }
        for expired_id in self._database.due(keys.EXPIRY):
            deleters[expired_id.partition("_")[0]](expired_id, only_if_expired=True)
        self._database.empty_trash()

    def _running(self) -> list[Record]:
        return self._database.find_all(Record, self._database.members(keys.RUNNING))

    def _reissue_lost_tickets(self) -> None:
        """A worker may die between taking a ticket and claiming the job. A job from format 1 to 3 is in no line."""
        for job_id in self._jobs.tickets.lost() | self._jobs.tickets.out_of_line():
            self._database.atomically(partial(self._put_in_line, job_id))

    def _put_in_line(self, job_id: str, writes: Transaction) -> None:
        record = self._database.find(Record, job_id, writes)
        if record and record.status is Status.QUEUED:
            self._jobs.tickets.issue(writes, record)
