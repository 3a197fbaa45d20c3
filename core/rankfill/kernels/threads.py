"""Runs a kernel over blocks of rows on plain threads.

numba's own thread pools do not survive a fork, or may not be entered from two threads. These do both.
"""

import os
import threading
from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from functools import cache
from itertools import pairwise

import numpy as np

from rankfill.kernels.arrays import Indices

# Multiply-adds below which waking a thread costs more than it saves.
_WORK_PER_THREAD = 600_000

_local = threading.local()


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def use_threads(count: int | None) -> int | None:
    """Sets the threads for kernels that this thread calls from now on, and returns the setting before.

    None stands for all usable cores.
    """
    before, _local.count = getattr(_local, "count", None), count
    return before


def _thread_count() -> int:
    return getattr(_local, "count", None) or usable_cores()


def over_rows(task: Callable[[int, int], object], effort_before: Indices, work: float) -> None:
    """Call task(start, stop) on blocks of equal effort. `effort_before` is cumulative, like a CSR row pointer."""
    n_rows = len(effort_before) - 1
    n_blocks = min(int(work // _WORK_PER_THREAD), n_rows)
    if n_blocks <= 1 or (n_blocks := min(n_blocks, _thread_count())) == 1:
        task(0, n_rows)
        return
    inner = np.searchsorted(effort_before, [effort_before[-1] * i // n_blocks for i in range(1, n_blocks)])
    own, *others = pairwise([0, *inner.tolist(), n_rows])
    futures = [_pool(os.getpid()).submit(task, *block) for block in others]
    task(*own)
    for future in futures:
        future.result()


def in_order[T, R](task: Callable[[T], R], items: list[T]) -> Iterator[R]:
    """Work on items side by side, but only a few ahead of the caller. Threads to spare go to their kernels."""
    if (width := min(_thread_count(), len(items))) <= 1:
        yield from map(task, items)
        return
    with ThreadPoolExecutor(width, initializer=use_threads, initargs=(_thread_count() // width,)) as pool:
        running: deque[Future[R]] = deque()
        for item in items:
            running.append(pool.submit(task, item))
            if len(running) > width:
                yield running.popleft().result()
        yield from (future.result() for future in running)


def matmul(left: np.ndarray, right: np.ndarray) -> np.ndarray:
    """left @ right on the kernels' threads. The blocks follow from the shapes alone, and so does the rounding."""
    work = left.size * right.shape[1] // 4
    n_blocks = min(len(left) // 32, work // (4 * _WORK_PER_THREAD), 16) // 2 * 2
    if n_blocks < 2:
        return np.asarray(left @ right)
    product = np.empty((len(left), right.shape[1]))
    edges = np.arange(n_blocks + 1) * len(left) // n_blocks

    def multiply(first: int, last: int) -> None:
        for start, stop in pairwise(edges[first : last + 1]):
            np.matmul(left[start:stop], right, out=product[start:stop])

    over_rows(multiply, edges, work)
    return product


@cache
def _pool(_process_id: int) -> ThreadPoolExecutor:
    """One pool a process: a forked child inherits the pool but not its threads."""
    return ThreadPoolExecutor(os.cpu_count(), "kernel", initializer=use_threads, initargs=(1,))
