"""This machine's own disk, for what is on its way in or out."""

import errno
import os
import shutil
import sys
import tempfile
import time
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import IO

_STALE_SECONDS = 3600


@dataclass(frozen=True)
class Scratch:
    path: Path
    min_free_bytes: int

    def file(self, delete: bool = True) -> IO[bytes]:
        return tempfile.NamedTemporaryFile(dir=self.path, buffering=1 << 18, delete=delete)

    def blank_file(self, size: int) -> IO[bytes]:
        """It has no name, so it goes with its last user, however the process ends."""
        self.check_room(size)
        file = tempfile.TemporaryFile(dir=self.path)  # noqa: SIM115
        file.truncate(size)
        if sys.platform == "linux":  # A full disk is then an error here, and not a signal to whoever maps the file.
            os.posix_fallocate(file.fileno(), 0, size)
        return file

    def append(self, file: IO[bytes], pieces: Iterable[bytes | bytearray | memoryview]) -> None:
        for piece in pieces:
            self.check_room(len(piece))
            file.write(piece)
        file.flush()

    def check_room(self, n_bytes: int) -> None:
        """Leaves some space for Redis, which stops when it cannot append to its log."""
        if shutil.disk_usage(self.path).free < n_bytes + self.min_free_bytes:
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    def clear(self) -> None:
        """Removes what killed processes have left."""
        for path in self.path.iterdir():
            with suppress(FileNotFoundError):
                if path.stat().st_mtime < time.time() - _STALE_SECONDS:
                    path.unlink()
