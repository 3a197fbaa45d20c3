"""BLAS is held to one thread while rankfill computes: the kernels bring their own, and sums then round the same way."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache

import scipy.linalg  # noqa: F401  # It has a BLAS of its own, which must be loaded to be found.
from threadpoolctl import OpenBLASController, ThreadpoolController


@contextmanager
def one_blas_thread() -> Iterator[None]:
    """Some libraries have a limit for each thread. OpenBLAS on its own threads has one for the whole process."""
    with _process_wide, _libraries().select(threading_layer=["openmp", "intel", "gnu", "tbb"]).limit(limits=1):
        yield


class _ProcessWideLimit:
    """The first thread to enter sets it, and the last to leave lifts it."""

    def __init__(self) -> None:
        self._lock, self._users = threading.Lock(), 0

    def __enter__(self) -> None:
        with self._lock:
            if not self._users:
                self._limit = _libraries().select(threading_layer="pthreads").limit(limits=1)
                OpenBLASController.clear_controlling_thread()  # Or no other thread could lift it.
            self._users += 1

    def __exit__(self, *_: object) -> None:
        with self._lock:
            self._users -= 1
            if not self._users:
                self._limit.restore_original_limits()
                OpenBLASController.clear_controlling_thread()


@cache
def _libraries() -> ThreadpoolController:
    return ThreadpoolController().select(user_api="blas")


_process_wide = _ProcessWideLimit()
