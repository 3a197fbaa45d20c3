"""The store as a folder, which is the default."""

import mmap
import os
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any

import numpy as np

from rankfill.formats import bundles
from rankfill.formats.bundles import Place
from rankfill_worker.errors import Damaged
from rankfill_worker.store.arrays import ArrayStore, suspecting

_ALWAYS_VERIFIED = 1 << 20


@dataclass(frozen=True)
class Folder(ArrayStore):
    """On the file system of the scratch folder, since files move in from there."""

    path: Path

    def read(self, name: str, lazy_entries: bool = False) -> dict[str, Any]:
        def array_at(place: Place, key: str) -> Any:
            array = place.array(content)
            return self._lazy(name, place) if lazy_entries and key in bundles.BULK else array

        with suspecting(name):
            if len(content := self._content(name)) <= _ALWAYS_VERIFIED:
                bundles.verify(lambda start, stop: content[start:stop])
            return bundles.decoded(content, array_at)

    def verify(self, name: str) -> None:
        """Piece by piece: through a map, all of it would count as this process's memory."""
        with suspecting(name), (self.path / name).open("rb") as file:
            if (size := os.fstat(file.fileno()).st_size) <= _ALWAYS_VERIFIED:
                return
            bundles.verify(
                lambda start, stop: os.pread(file.fileno(), max(min(stop, size) - start, 0), min(start, size))
            )

    def read_range(self, name: str, start: int, stop: int) -> bytearray:
        content = bytearray(stop - start)
        with (self.path / name).open("rb") as file:
            file.seek(start)
            if file.readinto(content) < len(content):
                raise Damaged(name)
        return content

    def exists(self, name: str) -> bool:
        return (self.path / name).exists()

    def link(self, name: str, new_name: str) -> int:
        os.link(self.path / name, self.path / new_name)
        self._sync()
        return (self.path / new_name).stat().st_size

    def delete(self, name: str) -> None:
        (self.path / name).unlink(missing_ok=True)

    def _put(self, name: str, file: IO[bytes]) -> None:
        os.fsync(file.fileno())
        Path(file.name).replace(self.path / name)
        self._sync()

    def _mapped(self, name: str, place: Place) -> np.ndarray:
        return place.array(self._content(name))

    def _content(self, name: str) -> mmap.mmap:
        """Writable, though never written: numba would compile each kernel again for read-only arrays."""
        with (self.path / name).open("rb") as file:
            return mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_COPY)

    def _sync(self) -> None:
        descriptor = os.open(self.path, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)
