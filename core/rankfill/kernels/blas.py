"""BLAS is held to one thread while rankfill computes: the kernels bring their own, and sums then round the same way."""

import threading
from contextlib import ContextDecorator, ExitStack
from functools import cached_property

import scipy.linalg  # noqa: F401  # It has a BLAS of its own, which must be loaded to be found.
from threadpoolctl import ThreadpoolController


class _OneThread(ContextDecorator):
    """The limit is the whole process's, so the first thread to enter sets it, and the last to leave lifts it."""

    def __init__(self) -> None:
        self._lock, self._limit, self._users = threading.Lock(), ExitStack(), 0

    def __enter__(self) -> None:
        with self._lock:
            if not self._users:
                self._limit.enter_context(self._libraries.limit(limits=1))
            self._users += 1

    def __exit__(self, *_: object) -> None:
        with self._lock:
            self._users -= 1
            if not self._users:
                self._limit.close()

    @cached_property
    def _libraries(self) -> ThreadpoolController:
        return ThreadpoolController().select(user_api="blas")


one_blas_thread = _OneThread()
