"""Wakes the requests that are waiting on a job. One Redis subscription serves them all."""

import asyncio
import threading
from collections import defaultdict
from collections.abc import AsyncGenerator, Iterator
from contextlib import contextmanager, suppress

from anyio import to_thread

from rankfill_service.backend import Backend
from rankfill_worker.errors import UNAVAILABLE
from rankfill_worker.jobs import keys
from rankfill_worker.jobs.record import Record

# Messages are lost while Redis restarts, so a waiter also looks for itself this often.
_LOOK_SECONDS = 2.0


class Changes:
    def __init__(self, backend: Backend) -> None:
        self._backend = backend
        self._waiters: defaultdict[str, set[asyncio.Event]] = defaultdict(set)

    @contextmanager
    def listening(self) -> Iterator[None]:
        stopped = threading.Event()
        threading.Thread(target=self._listen, args=(asyncio.get_running_loop(), stopped), daemon=True).start()
        try:
            yield
        finally:
            stopped.set()

    async def follow(self, record: Record, seconds: float) -> AsyncGenerator[Record]:
        """The job after each change or pause, until it is final or the time is up. An outage is only a pause."""
        changed, clock = asyncio.Event(), asyncio.get_running_loop().time
        deadline = clock() + seconds
        self._waiters[record.id].add(changed)
        try:
            while True:
                changed.clear()
                with suppress(*UNAVAILABLE):
                    record = await to_thread.run_sync(self._backend.jobs.get, record.owner, record.id)
                yield record
                if record.status.is_final or clock() >= deadline:
                    return
                with suppress(TimeoutError):
                    async with asyncio.timeout(min(_LOOK_SECONDS, deadline - clock())):
                        await changed.wait()
        finally:
            self._waiters[record.id].discard(changed)
            if not self._waiters[record.id]:
                del self._waiters[record.id]

    async def wait(self, record: Record, seconds: float) -> Record:
        if seconds and not record.status.is_final:
            async for latest in self.follow(record, seconds):
                record = latest
        return record

    def _listen(self, loop: asyncio.AbstractEventLoop, stopped: threading.Event) -> None:
        while not stopped.is_set():
            with suppress(*UNAVAILABLE), self._backend.database.redis.pubsub(ignore_subscribe_messages=True) as channel:
                channel.subscribe(keys.CHANGES)
                while not stopped.is_set():
                    message = channel.get_message(timeout=1)
                    if message and (job_id := message["data"].decode()) in self._waiters:
                        loop.call_soon_threadsafe(self._wake, job_id)
            stopped.wait(0.2)

    def _wake(self, job_id: str) -> None:
        for waiter in self._waiters.get(job_id, ()):
            waiter.set()
