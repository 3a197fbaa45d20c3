"""What the worker processes of one machine show each other, in shared memory. Each writes only its own place."""

import ctypes
import multiprocessing
import random
import time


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
        """Whether this much memory is free beside the other jobs'. If not, after a pause."""
        self._memory[index] = n_bytes
        if sum(self._memory) <= max(limit, n_bytes):
            return True
        self._memory[index] = 0
        time.sleep(random.uniform(0.02, 0.1))
        return False
