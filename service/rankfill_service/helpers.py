"""Runs each request's work away from the event loop: fairly between owners, and only while its caller waits."""

import asyncio
import multiprocessing
import multiprocessing.forkserver
import os
import time
from collections import defaultdict
from collections.abc import AsyncIterator, Awaitable, Callable, Iterator, Mapping
from contextlib import asynccontextmanager, suppress
from typing import Any

from anyio import CapacityLimiter, to_thread
from starlette.requests import ClientDisconnect, Request
from starlette.responses import Response
from starlette.types import Receive, Scope, Send

from rankfill_service import helper
from rankfill_service.effort import Heavier, Tier, working_in
from rankfill_worker.logs import request_id

Pieces = Iterator[bytes | memoryview]

_THREADS_AN_OWNER, _OWNERS_AT_ONCE = 8, 4
_IDLE_SECONDS, _STALLED_SECONDS = 10, 60


class HelperDied(Exception):
    """In the middle of its work."""


class _Helper:
    def __init__(self, tier: Tier, cores: int) -> None:
        context = multiprocessing.get_context("forkserver")
        self.connection, theirs = context.Pipe()
        self.process = context.Process(target=helper.serve, args=(theirs, tier, cores), daemon=True)
        self.process.start()
        theirs.close()
        self.idle_since: float | None = None

    async def pieces(self) -> AsyncIterator[bytes]:
        while piece := await self._waiting(self.connection.recv_bytes):
            yield piece
        self.idle_since = time.monotonic()

    async def run(self, work: helper.Work) -> Any:
        def exchange() -> Any:
            self.connection.send((work, request_id.get()))
            return self.connection.recv()

        self.idle_since = None
        error, value, is_stream = await self._waiting(exchange)
        self.idle_since = None if is_stream else time.monotonic()
        if error:
            raise error
        return self.pieces() if is_stream else value

    async def _waiting[T](self, receive: Callable[[], T]) -> T:
        try:
            return await to_thread.run_sync(receive, abandon_on_cancel=True, limiter=CapacityLimiter(1))
        except (EOFError, ConnectionError) as error:
            raise HelperDied from error


class Helpers:
    def __init__(self, cores: int) -> None:
        self._cores, self._share = cores, max(2, cores)
        self._threads: dict[str, CapacityLimiter] = defaultdict(lambda: CapacityLimiter(_THREADS_AN_OWNER))
        self._shares: dict[tuple[str, Tier], asyncio.Semaphore] = defaultdict(lambda: asyncio.Semaphore(self._share))
        self._totals = {tier: asyncio.Semaphore(_OWNERS_AT_ONCE * self._share) for tier in Tier}
        self._idle: dict[Tier, list[_Helper]] = {tier: [] for tier in Tier}
        os.environ["PYTHONSAFEPATH"] = "1"  # The current folder may hold anyone's modules.
        multiprocessing.set_forkserver_preload(["rankfill_service.preload"])
        multiprocessing.forkserver.ensure_running()

    def retire_idle(self) -> None:
        """That gives back their memory, and any files that they have mapped."""
        for idle in self._idle.values():
            while idle and (idle[0].idle_since or 0) < time.monotonic() - _IDLE_SECONDS:
                idle.pop(0).process.kill()

    async def run[T](self, owner: str, work: helper.Work, receive: Receive, use: Callable[[Any], Awaitable[T]]) -> T:
        """`use` gets the work's value. Where that is an iterator, it gets the pieces as they come."""
        try:
            value = await to_thread.run_sync(_in_thread, work, limiter=self._threads[owner])
        except Heavier as heavier:
            return await _while_connected(self._in_helper(owner, work, heavier.tier, use), receive)
        return await use(value)

    async def _in_helper[T](self, owner: str, work: helper.Work, tier: Tier, use: Callable[[Any], Awaitable[T]]) -> T:
        try:
            async with self._shares[owner, tier], self._totals[tier], self._lent(tier) as lent:
                return await use(await lent.run(work))
        except Heavier as heavier:
            return await self._in_helper(owner, work, heavier.tier, use)

    @asynccontextmanager
    async def _lent(self, tier: Tier) -> AsyncIterator[_Helper]:
        idle = self._idle[tier]
        idle[:] = [own for own in idle if own.process.is_alive()]
        lent = idle.pop() if idle else await to_thread.run_sync(_Helper, tier, self._cores)
        try:
            yield lent
        finally:
            if lent.idle_since is None:
                lent.process.kill()
            else:
                idle.append(lent)


async def answer[T](request: Request, work: Callable[[], T]) -> T:
    """Call once the body has been read."""

    async def as_it_is(value: T) -> T:
        return value

    helpers: Helpers = request.app.state.helpers
    return await helpers.run(request.state.owner, work, request.receive, as_it_is)


class Attachment(Response):
    """A file that is sent as it is made. `work` raises any refusal before it returns the pieces."""

    media_type = "application/octet-stream"

    def __init__(self, work: Callable[[], Pieces], headers: Mapping[str, str]) -> None:
        self._work, self.status_code, self.background = work, 200, None
        self.init_headers(headers)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_all(pieces: AsyncIterator[bytes]) -> None:
            await send({"type": "http.response.start", "status": 200, "headers": self.raw_headers})
            async for piece in pieces:
                async with asyncio.timeout(_STALLED_SECONDS):
                    await send({"type": "http.response.body", "body": piece, "more_body": True})
            await send({"type": "http.response.body"})

        request = Request(scope)
        with suppress(ClientDisconnect, TimeoutError):
            await request.app.state.helpers.run(request.state.owner, self._work, receive, send_all)


def _in_thread(work: helper.Work) -> Any:
    with working_in(Tier.THREAD):
        value = work()
        return _whole(b"".join(value)) if isinstance(value, Iterator) else value


async def _whole(content: bytes) -> AsyncIterator[bytes]:
    yield content


async def _while_connected[T](work: Awaitable[T], receive: Receive) -> T:
    async def hang_up() -> None:
        while (await receive())["type"] != "http.disconnect":
            pass

    working, watching = asyncio.ensure_future(work), asyncio.ensure_future(hang_up())
    try:
        await asyncio.wait([working, watching], return_when=asyncio.FIRST_COMPLETED)
        if not working.done():
            raise ClientDisconnect
        return working.result()
    finally:
        working.cancel()
        watching.cancel()
