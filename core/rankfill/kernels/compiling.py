"""Kernels are plain Python, which numba compiles when each is first called. A toy problem can do without that."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cached_property
from typing import Any

import numpy as np

# Numbers that kernels are handed in about a third of a second of interpreting. Compiling one takes longer.
_INTERPRETED_NUMBERS = 100_000
_numbers_left = ContextVar("numbers_left", default=0)
_unregistered: list[Callable[..., Any]] = []
_lock = threading.Lock()


class Kernel:
    def __init__(self, function: Callable[..., Any]) -> None:
        self._function = function

    def __call__(self, *args: Any) -> Any:
        if (left := _numbers_left.get()) > 0:
            _numbers_left.set(left := left - sum(map(np.size, args)))
        if left <= 0:
            return self.compiled(*args)
        with np.errstate(all="ignore"):
            return self._function(*args)

    @cached_property
    def compiled(self) -> Any:
        import numba.extending

        from rankfill.kernels import machine_code  # noqa: F401

        with _lock:
            while _unregistered:
                numba.extending.register_jitable(forceinline=True, error_model="numpy")(_unregistered.pop())
        return numba.njit(nogil=True, cache=True, error_model="numpy")(self._function)


kernel = Kernel


def inlined[F: Callable[..., Any]](function: F) -> F:
    """A function that kernels call."""
    _unregistered.append(function)
    return function


@contextmanager
def interpreting() -> Iterator[None]:
    """For this thread, until the work proves to be more. The last bits then differ, as no multiply-add is fused."""
    token = _numbers_left.set(_INTERPRETED_NUMBERS)
    try:
        yield
    finally:
        _numbers_left.reset(token)
