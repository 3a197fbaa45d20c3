"""One matrix spread over the workers of a Dask cluster. They run the same kernels on it as one machine would."""

import pickle
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from functools import cache, partial
from typing import Any

import cloudpickle
import dask
from dask.sizeof import sizeof
from distributed import Client, Future, KilledWorker
from distributed.client import ClosedClientError, FutureCancelledError

from rankfill.data.entries import Entries, Observed, added_up
from rankfill.data.errors import Failed
from rankfill.data.partitioned import LARGEST_PART, Partitioned, Work
from rankfill.kernels.arrays import spans
from rankfill.kernels.blas import one_blas_thread
from rankfill.kernels.threads import use_threads
from rankfill_worker.errors import Outage
from rankfill_worker.logs import log

_SHARDS_A_THREAD, _LARGEST_SHARD = 2, 100_000_000
_POLL_SECONDS, _CONNECT_SECONDS, _TRANSFER_SECONDS = 0.5, 10, 15
_MOST_LOSSES = 5


@contextmanager
def on_cluster(address: str) -> Iterator[Callable[[Observed], Entries]]:
    """Gives the function that spreads entries out. Their `cols` and `values` must be references into the store."""
    with _needing_scheduler():
        client = Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
    # What a pass sends are the factors, which are meant to be large.
    with client, dask.config.set({"distributed.admin.large-graph-warning-threshold": "1 TB"}):
        yield partial(_spread_out, client)


@contextmanager
def _needing_scheduler() -> Iterator[None]:
    try:
        yield
    except (OSError, FutureCancelledError, ClosedClientError) as error:
        raise Outage("The Dask scheduler does not answer, or has no worker.") from error


def _spread_out(client: Client, stored: Observed) -> Entries:
    shards = _Shards(client, stored)
    entries = Partitioned.of(shards, stored.counts, shards.total(lambda part, _: part.col_counts, transposed=False))
    shards.col_spans = spans(entries.col_starts, len(shards.row_spans))
    return entries


@dataclass(frozen=True)
class _Shard:
    entries: Future
    owner: str


class _WorkerLost(Exception):
    pass


class _Shards:
    """Runs of rows, and runs of columns, each in the memory of one worker.

    Tasks are tied to their shard's owner: left to itself, Dask copies shards to whichever worker is idle, until each
    has them all. So it falls to this class to give a lost worker's shards to the others.
    """

    def __init__(self, client: Client, stored: Observed) -> None:
        self._client, self._stored = client, stored
        self._held: dict[tuple[bool, int], _Shard] = {}
        self._workers = self._living_workers()
        wanted = max(_SHARDS_A_THREAD * sum(self._workers.values()), len(stored) // _LARGEST_SHARD)
        self.row_spans = spans(stored.starts, wanted)
        self.col_spans: list[tuple[int, int]] = []

    @_needing_scheduler()
    def total[R](self, work: Work[R], transposed: bool) -> R:
        payload = cloudpickle.dumps(work)
        for _ in range(_MOST_LOSSES):
            try:
                return added_up(self._results(payload, transposed))
            except _WorkerLost:
                log("a Dask worker was lost, and its share is loaded again")
                self._forget_lost()
        raise Failed("worker_died", f"Dask workers died {_MOST_LOSSES} times in one pass over the entries.")

    def _results(self, payload: bytes, transposed: bool) -> Iterator[Any]:
        """In the shards' order, so that the rounding does not depend on which is done first."""
        # Tasks of their own, so that each worker fetches and unpacks it once.
        sent, pending = self._client.submit(bytes, payload, pure=False), []
        work = cache(lambda owner: self._on(owner, pickle.loads, sent))
        for index, (first, _) in enumerate(self.col_spans if transposed else self.row_spans):
            shard = self._shard(transposed, index)
            pending.append(self._on(shard.owner, _total, work(shard.owner), shard.entries, first))
        while pending:
            yield self._result(pending.pop(0))

    def _result(self, future: Future) -> Any:
        """A task that is tied to a dead worker waits for ever, so every wait has an end."""
        transfer_seconds = _TRANSFER_SECONDS
        while True:
            with suppress(TimeoutError):
                error = future.exception(timeout=_POLL_SECONDS)
                if isinstance(error, KilledWorker):
                    raise _WorkerLost
                if isinstance(error, OSError):
                    raise Failed("internal", f"A Dask worker cannot read the API's store ({type(error).__name__}).")
                transfer_seconds *= 2
                return future.result(timeout=transfer_seconds)
            if not self._workers.keys() <= self._client.nthreads().keys():
                raise _WorkerLost

    @_needing_scheduler()
    def _living_workers(self) -> dict[str, int]:
        """Their addresses, and how many threads each has."""
        self._client.wait_for_workers(1, timeout=_CONNECT_SECONDS)
        if not (workers := self._client.nthreads()):
            raise ConnectionError
        return workers

    def _forget_lost(self) -> None:
        """A shard of columns that is not yet whole may be waiting for a lost one of rows."""
        self._workers = self._living_workers()
        self._held = {
            (transposed, index): shard
            for (transposed, index), shard in self._held.items()
            if shard.owner in self._workers and shard.entries.status in ("finished", None if transposed else "pending")
        }

    def _shard(self, transposed: bool, index: int) -> _Shard:
        if (transposed, index) not in self._held:
            owners = [shard.owner for (side, _), shard in self._held.items() if side == transposed]
            owner = min(self._workers, key=lambda worker: owners.count(worker) / self._workers[worker])
            make = self._columns if transposed else self._rows
            self._held[transposed, index] = _Shard(make(index, owner), owner)
        return self._held[transposed, index]

    def _rows(self, index: int, owner: str) -> Future:
        start, stop = self.row_spans[index]
        unread = replace(self._stored, starts=self._stored.starts[start : stop + 1])
        return self._on(owner, partial(unread.row_block, 0, stop - start, dtype=None))

    def _columns(self, index: int, owner: str) -> Future:
        rows = [self._shard(False, other) for other in range(len(self.row_spans))]
        tiles = [self._on(shard.owner, Observed.col_block, shard.entries, *self.col_spans[index]) for shard in rows]
        return self._on(owner, _turned, *tiles)

    def _on(self, worker: str, task: Callable[..., Any], *arguments: Any) -> Future:
        return self._client.submit(task, *arguments, workers=[worker], pure=False)


@one_blas_thread()
def _total[R](work: Work[R], shard: Observed, first: int) -> R:
    use_threads(1)  # Dask gives each core a task of its own.
    parts = spans(shard.starts, len(shard) // LARGEST_PART + 1)
    return added_up(work(shard.row_block(start, stop), first + start) for start, stop in parts)


def _turned(*tiles: Observed) -> Observed:
    turned = Observed.stack(list(tiles)).T
    return turned.with_values(turned.values)  # Without the way back, which would keep a second copy.


@sizeof.register(Observed)
def _bytes_in(shard: Observed) -> int:
    return shard.starts.nbytes + shard.cols.nbytes + shard.values.nbytes
