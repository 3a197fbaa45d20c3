"""The names that a file gives to rows and columns."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from rankfill.data.errors import InvalidInput
from rankfill.kernels import text
from rankfill.kernels.arrays import Indices


@dataclass(frozen=True, eq=False)
class Names:
    """Strings as Arrow lays them out, so that millions can be stored and searched without being unpacked."""

    offsets: Indices
    text: Indices
    hashes: Indices | None = None
    order: Indices | None = None
    """The index: the names' hashes, sorted, and whose each is."""

    @classmethod
    def of(cls, strings: Sequence[str] | pa.Array) -> Names:
        array = pa.concat_arrays([pa.array(strings, pa.string()).cast(pa.large_string())])
        _, offsets, text = array.buffers()
        return cls(np.frombuffer(offsets, np.int64, len(array) + 1), np.frombuffer(text or b"", np.uint8))

    @cached_property
    def array(self) -> pa.Array:
        return pa.LargeStringArray.from_buffers(
            len(self.offsets) - 1, pa.py_buffer(self.offsets), pa.py_buffer(self.text)
        )

    def at(self, indices: Indices) -> list[str]:
        return self.array.take(indices).to_pylist()

    def indexed(self) -> Names:
        if self.order is not None:
            return self
        hashes = self._hashed()
        order = np.argsort(hashes)
        return replace(self, hashes=hashes[order], order=order)

    def find(self, wanted: Sequence[str] | pa.Array) -> Indices:
        """Each name's index, or -1. With the index at hand, the number of names hardly matters."""
        own, asked = self.indexed(), Names.of(wanted)
        assert own.hashes is not None and own.order is not None
        hashes, last = asked._hashed(), len(own.order) - 1
        places = np.minimum(np.searchsorted(own.hashes, hashes), last)
        if ((places < last) & (own.hashes.take(places + 1, mode="clip") == hashes)).any():
            raise InvalidInput("One of these labels stands twice in the file. Ask by index instead.")
        found = own.order[places]
        return np.where(pc.equal(self.array.take(found), asked.array).to_numpy(zero_copy_only=False), found, -1)

    def _hashed(self) -> Indices:
        hashes = np.empty(len(self.offsets) - 1, dtype=np.uint64)
        text.fnv_1a(np.array(self.offsets), np.array(self.text), hashes)  # Copies, as Arrow's own are read-only.
        return hashes


@dataclass(frozen=True, eq=False)
class Labels:
    rows: Names | None = None
    cols: Names | None = None
    file_columns: Indices | None = None
    """In a wide file, each column's number there, from 1. Its rows are then counted from 1 too."""

    def as_lists(self) -> dict[str, list[str] | None]:
        return {
            side: names.array.to_pylist() if names else None
            for side, names in (("rows", self.rows), ("cols", self.cols))
        }

    def indexed(self) -> Labels:
        return replace(self, rows=self.rows and self.rows.indexed(), cols=self.cols and self.cols.indexed())

    def spoken(self, of_rows: bool, indices: Indices) -> list[str]:
        """What a message calls these rows or columns."""
        if names := self.rows if of_rows else self.cols:
            return names.at(indices)
        if self.file_columns is not None:
            indices = indices + 1 if of_rows else self.file_columns[indices]
        return list(map(str, indices))
