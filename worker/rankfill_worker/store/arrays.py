"""What a store of bundles does, wherever their bytes are."""

import secrets
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path
from typing import IO, Any

import numpy as np

from rankfill.data.dataset import Dataset
from rankfill.data.errors import RankfillError
from rankfill.formats import bundles
from rankfill.formats.bundles import Place
from rankfill.model.storage import dataset_from
from rankfill_worker.errors import Damaged
from rankfill_worker.store.scratch import Scratch

IDENTITY = ".identity"


@contextmanager
def suspecting(name: str) -> Iterator[None]:
    """Around the reading of one file."""
    try:
        yield
    except FileNotFoundError, RankfillError:
        raise
    except (ValueError, LookupError, TypeError, EOFError, OverflowError, PermissionError, IsADirectoryError) as error:
        raise Damaged(name) from error


@dataclass(frozen=True)
class ArrayStore(ABC):
    """A missing name raises FileNotFoundError, and one that cannot be read Damaged.

    A store holds no connection, so it can be sent to another machine.
    """

    scratch: Scratch

    def write(self, name: str, bundle: Mapping[str, Any]) -> int:
        """Whole or not at all, and there for good when this returns its size."""
        pieces = list(bundles.encoded(bundle))
        self.scratch.check_room(size := sum(map(len, pieces)))
        file = self.scratch.file(delete=False)
        try:
            with file:
                file.writelines(pieces)
                file.flush()
                self._put(name, file)
        finally:
            Path(file.name).unlink(missing_ok=True)
        return size

    def verify(self, name: str) -> None:
        """Against its checksum, where that costs no second download. `read` does so only for a small file."""
        return

    @abstractmethod
    def read(self, name: str, lazy_entries: bool = False) -> dict[str, Any]:
        """With `lazy_entries`, the `BULK` comes as `StoredArray`. It may in any case."""

    @abstractmethod
    def read_range(self, name: str, start: int, stop: int) -> bytearray: ...

    @abstractmethod
    def exists(self, name: str) -> bool: ...

    @abstractmethod
    def link(self, name: str, new_name: str) -> int:
        """The same bytes under a second name, which outlives the first. Returns their size."""

    @abstractmethod
    def delete(self, name: str) -> None:
        """Whether it exists or not."""

    @abstractmethod
    def _put(self, name: str, file: IO[bytes]) -> None: ...

    def dataset(self, name: str, lazy_entries: bool = False, with_source: bool = False) -> Dataset:
        return dataset_from(self.read(name, lazy_entries), with_source)

    def result_json(self, name: str) -> bytes:
        return self.read(name)["json"].tobytes()

    def identity(self) -> str | None:
        """A random mark, by which processes can tell whether they see the same store."""
        with suppress(FileNotFoundError, Damaged):
            return str(self.read(IDENTITY)["identity"])
        return None

    def mark(self) -> str:
        if self.identity() is None:
            self.write(IDENTITY, {"identity": secrets.token_hex(16)})
        return str(self.identity())

    def _lazy(self, name: str, place: Place) -> StoredArray:
        return StoredArray(place, partial(self.read_range, name), partial(self._mapped, name, place))

    @abstractmethod
    def _mapped(self, name: str, place: Place) -> np.ndarray:
        """The array through a memory map, so that only the parts that are used take memory."""


@dataclass(frozen=True, eq=False)
class StoredArray:
    """A vector that stays in the store. A slice of it reads just that; scattered items come through a map."""

    place: Place
    read_range: Callable[[int, int], bytearray]
    open_map: Callable[[], np.ndarray]

    def __len__(self) -> int:
        return self.place.shape[0]

    def __getitem__(self, index: Any) -> Any:
        if not isinstance(index, slice):
            return self._map[index]
        first, last = (self.place.offset + at * self.place.dtype.itemsize for at in index.indices(len(self))[:2])
        return np.frombuffer(self.read_range(first, last) if first < last else bytearray(), self.place.dtype)

    @cached_property
    def _map(self) -> np.ndarray:
        return self.open_map()
