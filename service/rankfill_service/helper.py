"""A helper process. It is forked from one that has all the code loaded, so a new one is there in milliseconds."""

import gc
import multiprocessing
import os
import signal
import threading
from collections.abc import Callable, Iterator
from contextlib import suppress
from multiprocessing.connection import Connection, wait
from typing import Any

from rankfill.kernels.blas import one_blas_thread
from rankfill.kernels.threads import use_threads
from rankfill_service.effort import Tier, working_in
from rankfill_worker import logs
from rankfill_worker.machine import give_way

Work = Callable[[], Any]


@one_blas_thread()
def serve(connection: Connection, tier: Tier, cores: int) -> None:
    """Answers each piece of work with an error or None, a value, and whether pieces follow, up to an empty one."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=_end_with_parent, daemon=True).start()
    logs.configure()
    use_threads(cores)
    if tier is Tier.LONG:
        give_way()
    with suppress(EOFError, ConnectionError), working_in(tier):
        while True:
            _answer(connection, *connection.recv())
            gc.collect()  # A cycle may still hold files mapped, and so their room on the disk.


def _answer(connection: Connection, work: Work, request_id: str | None) -> None:
    logs.request_id.set(request_id)
    try:
        value = work()
    except Exception as error:
        error.add_note(logs.place_of(error))
        return connection.send((error, None, False))
    if not isinstance(value, Iterator):
        return connection.send((None, value, False))
    connection.send((None, None, True))
    try:
        for piece in filter(len, value):
            connection.send_bytes(piece)
    except Exception as error:
        logs.log_failure("download raised", error)
        os._exit(1)
    return connection.send_bytes(b"")


def _end_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        wait([parent.sentinel])
        os._exit(0)
