"""Columns of words, as codes."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from rankfill.data.labels import Names
from rankfill.kernels.arrays import Indices, starts_of


@dataclass(frozen=True, eq=False)
class Categories:
    """Columns of a table whose cells are each one of a few words."""

    codes: Indices
    """A row for each of the table's, and a column for each category: the cell's place in `words`, or -1 for a gap."""
    words: Names
    """The levels of one column after another."""
    names: Names | None = None

    @classmethod
    def of(cls, columns: dict[str, pa.DictionaryArray]) -> Categories:
        starts = starts_of(np.array([len(column.dictionary) for column in columns.values()]))
        own = np.column_stack([column.indices.fill_null(-1).to_numpy() for column in columns.values()])
        words = [word for column in columns.values() for word in column.dictionary.to_pylist()]
        return cls(np.where(own < 0, -1, own + starts[:-1]).astype(np.int32), Names.of(words), Names.of(list(columns)))

    @cached_property
    def starts(self) -> Indices:
        """Where each column's levels start in `words`, and the last one's end."""
        return np.append(0, np.maximum.accumulate(self.codes.max(axis=0)) + 1)

    @cached_property
    def gap_counts(self) -> Indices:
        return (self.codes < 0).sum(axis=0)

    @property
    def titles(self) -> list[str]:
        return self.names.array.to_pylist() if self.names else [str(at + 1) for at in range(self.codes.shape[1])]

    def levels(self, column: int) -> pa.Array:
        return self.words.array[self.starts[column] : self.starts[column + 1]]

    def coded(self, column: int, cells: pa.Array) -> Indices:
        """The codes of other cells of a column, with -1 for a gap or a word that it does not have."""
        found = pc.index_in(level_keys(cells), level_keys(self.levels(column))).fill_null(-1).to_numpy()
        return np.where(found < 0, -1, found + self.starts[column])


def joined_codes(one: Indices, other: Indices) -> Indices:
    """A code from 0 for each different pair of these, which are not negative."""
    return np.unique(one * (int(other.max()) + 1) + other, return_inverse=True)[1]


def level_keys(words: pa.Array) -> pa.Array:
    """What tells levels apart. Letter case does not, except in codes such as Aa and AA."""
    words = pc.utf8_trim_whitespace(words.cast(pa.string()))
    return pc.if_else(pc.greater(pc.utf8_length(words), 2), pc.utf8_lower(words), words)
