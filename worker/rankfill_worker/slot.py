"""One RQ worker process, which runs jobs one after another in itself.

RQ's fork for each job would cost more than a small solve. The pool replaces a process that dies instead.
"""

import gc
import os
import signal
import threading
import time
from contextlib import suppress

from redis import OutOfMemoryError
from redis.client import Pipeline
from rq import Queue, SimpleWorker
from rq.exceptions import StopRequested
from rq.job import Job
from rq.serializers import JSONSerializer

from rankfill.kernels.threads import use_threads
from rankfill_worker.attempt import Attempt
from rankfill_worker.board import Board
from rankfill_worker.errors import UNAVAILABLE
from rankfill_worker.jobs.connection import connect
from rankfill_worker.jobs.database import Database
from rankfill_worker.jobs.manager import Jobs
from rankfill_worker.jobs.record import Lane, Record
from rankfill_worker.jobs.sharing import SharedStore
from rankfill_worker.machine import peak_memory
from rankfill_worker.settings import GIB, Settings

_WATCH_SECONDS, _BEAT_SECONDS = 0.2, 10
# A process that has grown by this, or by less on a small machine, is replaced, which gives all of its memory back.
_RETIRE_ABOVE_BYTES = GIB


class Slot(SimpleWorker):
    max_connection_wait_time = 0.5

    def __init__(self, settings: Settings, name: str, lanes: list[Lane], board: Board, index: int) -> None:
        self._jobs = Jobs(Database(settings))
        self._store = SharedStore(self._jobs.database)
        self._board, self._lanes = board, lanes
        self._index = index
        self._attempt: Attempt | None = None
        self._stop_by: float | None = None
        self._next_beat, self._first_peak = 0.0, peak_memory()
        queues = [self._jobs.tickets.queues[lane].name for lane in lanes]
        # A connection of its own: RQ lengthens the socket timeout for its blocking reads.
        super().__init__(queues, name, connection=connect(settings), serializer=JSONSerializer, worker_ttl=45)

    def serve(self, parent_pid: int) -> None:
        threading.Thread(target=self._watch, args=(parent_pid,), daemon=True).start()
        threading.Thread(target=self._beat, daemon=True).start()
        gc.freeze()
        self.work(logging_level="CRITICAL")

    def execute_job(self, job: Job, queue: Queue) -> None:
        """The record, not RQ's registries, says what becomes of a job, so RQ's own bookkeeping is left out."""
        self._board.is_busy[self._index] = True
        try:
            self._store.check()
            if record := self._jobs.claim(job.id, self.name, self._reserve_memory):
                self._attempt = Attempt(self._jobs, record, self._share_cores)
                self._share_cores()
                self._attempt.run()
        finally:
            self._attempt = None
            self._board.clear(self._index)
        gc.collect()  # A cycle may still hold the job's files mapped, and so their room on the disk.
        most = min(_RETIRE_ABOVE_BYTES, max(self._jobs.settings.max_job_bytes // 8, _RETIRE_ABOVE_BYTES // 16))
        self._stop_requested = self._stop_requested or peak_memory() - self._first_peak > most
        self._order_lanes()

    def heartbeat(self, timeout: int | None = None, pipeline: Pipeline | None = None) -> None:
        """RQ beats three times a job, and each write waits for the disk."""
        if time.monotonic() > self._next_beat:
            self._next_beat = time.monotonic() + _BEAT_SECONDS
            with suppress(OutOfMemoryError):
                super().heartbeat(timeout, pipeline)

    def register_birth(self) -> None:
        """The queue must drain while Redis is full."""
        with suppress(OutOfMemoryError):
            super().register_birth()  # type: ignore[no-untyped-call]

    def run_maintenance_tasks(self) -> None:
        """They tend RQ's registries, which stay empty."""

    def set_state(self, state: str, pipeline: Pipeline | None = None) -> None:
        self._state = state

    def check_for_suspension(self, burst: bool) -> None:
        """Another write for each job, to serve a command of RQ's that rankfill does not offer."""

    def subscribe(self) -> None:
        """RQ's command channel has nothing to say here."""

    def unsubscribe(self) -> None:
        pass

    def _install_signal_handlers(self) -> None:
        signal.signal(signal.SIGTERM, self._on_terminate)

    def _on_terminate(self, *_: object) -> None:
        self._stop_by = self._stop_by or time.monotonic() + self._jobs.settings.shutdown_seconds
        self._stop_requested = True
        if not self._board.is_busy[self._index]:
            raise StopRequested

    def _share_cores(self) -> None:
        use_threads(max(1, self._jobs.settings.cores // max(1, sum(self._board.is_busy))))

    def _reserve_memory(self, record: Record) -> bool:
        """A job that does not fit yet stays queued, and the reconciler issues its ticket again."""
        return self._board.try_to_reserve(self._index, record.memory, self._jobs.settings.max_job_bytes)

    def _order_lanes(self) -> None:
        """First the lane whose next owner has waited longest for a turn. For one owner, small jobs go first."""
        turns = self._jobs.tickets.waiting_turns()
        lanes = sorted(self._lanes, key=lambda lane: min(turns[lane].values(), default=0))
        self._ordered_queues = [self._jobs.tickets.queues[lane] for lane in lanes]

    def _beat(self) -> None:
        """In a thread of its own, since `_watch` may wait for Redis."""
        while True:
            self._board.beats[self._index] += 1
            time.sleep(_WATCH_SECONDS)

    def _watch(self, parent_pid: int) -> None:
        while os.getppid() == parent_pid and not (self._stop_by and time.monotonic() > self._stop_by):
            time.sleep(_WATCH_SECONDS)
            with suppress(*UNAVAILABLE):
                if attempt := self._attempt:
                    attempt.watch()
        with suppress(*UNAVAILABLE):
            if attempt := self._attempt:
                self._jobs.release(attempt.record)
        os._exit(0)
