"""One try at one job, from the claim to the published result."""

import errno
import logging
import os
import threading
import time
from collections.abc import Callable
from dataclasses import asdict

from rankfill.data.errors import RankfillError
from rankfill.loop.driver import Driver, Iteration
from rankfill_worker.checkpoints import StoredCheckpoints
from rankfill_worker.errors import UNAVAILABLE, Damaged, Outage, Unreadable, retrying
from rankfill_worker.jobs.manager import Jobs
from rankfill_worker.jobs.record import JobError, Progress, Record
from rankfill_worker.logs import log, log_failure
from rankfill_worker.tasks.kinds import TASKS

_OUTAGE_SECONDS = 2.0
_RENEW_SECONDS = 1.0
# How long a superseded solver gets to notice, before its process ends instead.
_NOTICE_SECONDS = 1.0


class _Superseded(Exception):
    """The job was canceled, deleted or given to another attempt."""


class Attempt:
    """`run` does the work. Another thread calls `watch` a few times a second, since one iteration may take long."""

    def __init__(self, jobs: Jobs, record: Record, on_iteration: Callable[[], None]) -> None:
        self._jobs = jobs
        self.record = record
        self._on_iteration = on_iteration
        self._started = self._reported_at = time.monotonic()
        self._latest: tuple[str, Iteration] | None = None
        self._reported: Progress | None = None
        self._superseded_at: float | None = None
        self._result_bytes = 0
        self._publishing = threading.Event()

    def run(self) -> None:
        try:
            error = self._compute()
        except _Superseded:
            return self._jobs.database.store.delete(self.record.result_name)
        except Outage as outage:
            log("job put back", logging.WARNING, job_id=self.record.id, cause=str(outage))
            time.sleep(_OUTAGE_SECONDS)
            return self._jobs.release(self.record)
        except Unreadable:
            time.sleep(_OUTAGE_SECONDS)
            return self._jobs.recover(self.record, "its input could not be read")
        self._publishing.set()
        for attempt in retrying(UNAVAILABLE):
            with attempt:
                self._jobs.finish(self.record, self._progress(), error, self._result_bytes)
        return None

    def watch(self) -> None:
        now = time.monotonic()
        progress = self._progress()
        limit = self._jobs.settings.max_run_seconds
        if self._publishing.is_set():
            return
        if self._superseded_at:
            if now > self._superseded_at + _NOTICE_SECONDS:
                os._exit(0)
        elif now - self._started > 1.1 * limit + 10:  # The driver stops at the limit, unless an iteration hangs.
            error = JobError(code="timeout", message=f"The job ran past the limit of {limit:g} s.")
            self._jobs.finish(self.record, progress, error)
            self._superseded_at = now
        elif progress != self._reported or now > self._reported_at + _RENEW_SECONDS:
            self._superseded_at = None if self._jobs.report(self.record, progress) else now
            self._reported, self._reported_at = progress, now

    def _compute(self) -> JobError | None:
        database = self._jobs.database
        try:
            database.store.verify(self.record.input_name)
            checkpoints = StoredCheckpoints(database.store, self.record, database.settings.checkpoint_seconds)
            driver = Driver(self._hear, database.settings.max_run_seconds, checkpoints)
            self._store(TASKS[self.record.kind].run(self.record, database.store, database.settings, driver))
        except _Superseded, Outage:
            raise
        except RankfillError as failure:
            if isinstance(failure, Unreadable) and self.record.attempts < database.settings.max_attempts:
                raise
            return JobError(code=failure.code, message=str(failure))
        except FileNotFoundError:
            return JobError(code=Damaged.code, message=str(Damaged(self.record.input_name)))
        except MemoryError:
            return JobError(code="out_of_memory", message="The worker ran out of memory on this job.")
        except Exception as error:
            log_failure("job raised", error, job_id=self.record.id)
            return JobError(code="internal", message="The job hit a fault in rankfill. The worker's log has its place.")
        return None

    def _store(self, result: dict[str, object]) -> None:
        """A full disk or a store that is down costs no result: the attempt holds on to it until that has passed."""
        for attempt in retrying(_passes):
            if self._superseded_at:
                raise _Superseded
            if attempt.num == 2:
                log("waiting for disk space or the store", job_id=self.record.id)
            with attempt:
                self._result_bytes = self._jobs.database.store.write(self.record.result_name, result)

    def _hear(self, phase: str, iteration: Iteration) -> None:
        if self._superseded_at:
            raise _Superseded
        self._latest = phase, iteration
        self._on_iteration()

    def _progress(self) -> Progress | None:
        latest = self._latest
        return latest and Progress(phase=latest[0], **asdict(latest[1]))


def _passes(error: Exception) -> bool:
    return isinstance(error, Outage) or (isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT))
