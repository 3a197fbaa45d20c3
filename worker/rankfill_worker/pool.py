"""`rankfill worker`: loads the kernels once, forks the worker processes, and replaces those that die or freeze."""

import logging
import multiprocessing
import os
import secrets
import signal
import socket
import time
from contextlib import suppress
from multiprocessing.connection import wait
from multiprocessing.process import BaseProcess

from rankfill.kernels.blas import one_blas_thread
from rankfill.pipelines.warmup import load_kernels
from rankfill_worker.board import Board
from rankfill_worker.checkpoints import code_digest
from rankfill_worker.errors import UNAVAILABLE
from rankfill_worker.jobs import keys
from rankfill_worker.jobs.database import Database
from rankfill_worker.jobs.manager import Jobs
from rankfill_worker.jobs.record import Lane
from rankfill_worker.jobs.sharing import SharedStore, check_store
from rankfill_worker.jobs.suitability import check_redis
from rankfill_worker.jobs.transaction import Transaction
from rankfill_worker.logs import log, log_failure
from rankfill_worker.machine import give_way
from rankfill_worker.reconciler import Reconciler
from rankfill_worker.settings import Settings, StartupError, needing_extra
from rankfill_worker.slot import Slot

_UPKEEP_SECONDS = 1.0
_ALIVE_SECONDS = 4
_FORK = multiprocessing.get_context("fork")


class Pool:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._database = Database(settings)
        self._reconciler = Reconciler(Jobs(self._database))
        self._board = Board(settings.n_workers)
        self._silences = [(0, 0)] * settings.n_workers
        self._stopping = False

    @one_blas_thread()
    def run(self) -> None:
        for number in signal.SIGTERM, signal.SIGINT:
            signal.signal(number, signal.SIG_DFL)
        check_redis(self._settings)
        check_store(self._database, SharedStore.await_agreement)
        if self._settings.dask_url:
            with needing_extra("dask", "RANKFILL_DASK_URL"):
                import rankfill_worker.cluster  # noqa: F401
        load_kernels()
        code_digest()  # Of the code that is loaded: an upgrade may replace the files later.
        for number in signal.SIGTERM, signal.SIGINT:
            signal.signal(number, self._stop)
        slots = [self._start(index) for index in range(self._settings.n_workers)]
        log("worker started", processes=len(slots), cores=self._settings.cores)
        try:
            self._look_after(slots)
        finally:
            self._shut_down(slots)

    def _look_after(self, slots: list[BaseProcess]) -> None:
        store, next_upkeep = SharedStore(self._database), 0.0
        while not self._stopping:
            if time.monotonic() >= next_upkeep:
                next_upkeep = time.monotonic() + _UPKEEP_SECONDS
                self._end_frozen(slots)
                with suppress(*UNAVAILABLE):
                    store.check()
                    self._database.atomically(_say_alive)
                    self._reconciler.recover()
            if wait([slot.sentinel for slot in slots], timeout=0.2) and not self._stopping:
                time.sleep(0.1)  # Lets it be reaped, and keeps a process that cannot start from spinning.
                slots[:] = [slot if slot.is_alive() else self._replace(slot, index) for index, slot in enumerate(slots)]

    def _end_frozen(self, slots: list[BaseProcess]) -> None:
        """Rounds are counted and not seconds, so that a pause of the whole machine ends none."""
        for index, (beats, rounds) in enumerate(self._silences):
            self._silences[index] = self._board.beats[index], rounds + 1 if self._board.beats[index] == beats else 0
            if self._silences[index][1] * _UPKEEP_SECONDS > self._settings.lease_seconds + 2:
                log("worker process frozen", logging.WARNING, process=slots[index].pid)
                slots[index].kill()

    def _stop(self, *_: object) -> None:
        self._stopping = True

    def _start(self, index: int) -> BaseProcess:
        """Where there are several, the first takes no large job, so small ones always have a way through."""
        lanes = [lane for lane in Lane if lane is not Lane.LARGE or index > 0 or self._settings.n_workers == 1]
        name = f"{socket.gethostname()}-{secrets.token_hex(6)}"
        self._board.clear(index)
        self._silences[index] = self._board.beats[index], 0
        process = _FORK.Process(target=self._serve, args=(name, lanes, index, os.getpid()), name=name)
        process.start()
        return process

    def _serve(self, name: str, lanes: list[Lane], index: int, parent_pid: int) -> None:
        signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C reaches the whole group; the pool decides.
        signal.signal(signal.SIGTERM, signal.SIG_DFL)
        give_way()
        try:
            Slot(self._settings, name, lanes, self._board, index).serve(parent_pid)
        except (StartupError, *UNAVAILABLE):
            time.sleep(0.4)
        except Exception as error:
            log_failure("worker process failed", error)

    def _replace(self, slot: BaseProcess, index: int) -> BaseProcess:
        code = slot.exitcode or 0
        cause = f"it was killed by {signal.Signals(-code).name}" if code < 0 else f"it exited with status {code}"
        with suppress(*UNAVAILABLE):
            hint = ", which is how the system answers a lack of memory" if code == -signal.SIGKILL else ""
            self._reconciler.recover_worker(slot.name, cause + hint)
        slot.close()
        return self._start(index)

    def _shut_down(self, slots: list[BaseProcess]) -> None:
        for slot in slots:
            slot.terminate()
        deadline = time.monotonic() + self._settings.shutdown_seconds + 2
        for slot in slots:
            slot.join(max(0.0, deadline - time.monotonic()))
            slot.kill()
            slot.join()


def _say_alive(writes: Transaction) -> None:
    for key in keys.WORKER_ALIVE, keys.worker_alive_on(socket.gethostname()):
        writes.set(key, 1, ex=_ALIVE_SECONDS)
