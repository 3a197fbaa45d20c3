"""The names that a file gives to rows and columns."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from core.arrays import Indices
from core.errors import InvalidInput


@dataclass(frozen=True, eq=False)
class Names:
    """Strings as Arrow lays them out, so that millions can be stored and searched without being unpacked."""

    offsets: Indices
    text: Indices

    @classmethod
    def of(cls, strings: "Sequence[str] | pa.Array") -> "Names":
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

    def find(self, wanted: "Sequence[str] | pa.Array") -> Indices:
        """Each name's index, or -1."""
        asked = pa.array(wanted, pa.string()).cast(pa.large_string())
        present = np.flatnonzero(pc.is_in(self.array, asked).to_numpy(zero_copy_only=False))
        candidates = self.array.take(present)
        if len(pc.unique(candidates)) < len(candidates):
            raise InvalidInput("One of these labels stands twice in the file. Ask by index instead.")
        return np.append(present, -1)[pc.index_in(asked, candidates).fill_null(-1).to_numpy()]


@dataclass(frozen=True, eq=False)
class Labels:
    rows: Names | None = None
    cols: Names | None = None
