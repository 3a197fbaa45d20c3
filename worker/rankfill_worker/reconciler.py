"""Puts right what dead processes leave behind. Any number of these may run at once."""

from rankfill_worker.jobs import keys
from rankfill_worker.jobs.batches import Batches
from rankfill_worker.jobs.manager import Jobs
from rankfill_worker.jobs.matrices import Matrices
from rankfill_worker.jobs.record import Record, Status


class Reconciler:
    def __init__(self, jobs: Jobs) -> None:
        self._jobs, self._database = jobs, jobs.database
        self._ticketless: set[str] = set()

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
        """A worker may die between taking a ticket and claiming the job. Seen twice, that is no mere moment."""
        missing = self._queued_without_ticket()
        for record in self._database.find_all(Record, list(missing & self._ticketless)):
            if record.status is Status.QUEUED:
                with self._database.redis.pipeline() as pipe:
                    self._jobs.tickets.issue(pipe, record)
                    pipe.execute()
        self._ticketless = missing - self._ticketless

    def _queued_without_ticket(self) -> set[str]:
        queues = self._jobs.tickets.queues.values()
        with self._database.redis.pipeline() as pipe:
            for queue in queues:
                pipe.llen(queue.key)
            pipe.scard(keys.QUEUED)
            *in_line, queued = pipe.execute()
        if queued <= sum(in_line):
            return set()
        return set(self._database.members(keys.QUEUED)).difference(*(queue.get_job_ids() for queue in queues))
