"""What the worker processes of one machine show each other, in shared memory. Each writes only its own place."""

import ctypes
import multiprocessing

_TINY = 0.02


class Board:
    """It has no lock, as a process that is killed would keep one for good."""

    def __init__(self, n_slots: int) -> None:
        self.is_busy = multiprocessing.RawArray(ctypes.c_bool, n_slots)
        self.beats = multiprocessing.RawArray(ctypes.c_uint64, n_slots)
        """Each counts up for as long as its process runs."""
        self._memory = multiprocessing.RawArray(ctypes.c_uint64, n_slots)

    def clear(self, index: int) -> None:
        self.is_busy[index], self._memory[index] = False, 0

    def try_to_reserve(self, index: int, n_bytes: int, limit: int) -> bool:
        """Whether this much is free beside the other jobs. Tiny ones do not count, or they could starve large ones."""
        self._memory[index] = n_bytes if n_bytes > _TINY * limit else 0
        return sum(self._memory) <= max(limit, n_bytes)
