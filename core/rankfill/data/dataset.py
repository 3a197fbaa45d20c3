"""The entries with all that is known about them."""

from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from rankfill.data.entries import Observed
from rankfill.data.errors import InvalidInput
from rankfill.data.labels import Labels, Names
from rankfill.data.reading import Source
from rankfill.kernels.arrays import Indices, ranges, starts_of


@dataclass(frozen=True, eq=False)
class Categories:
    """Columns of a table whose cells are each one of a few words."""

    codes: Indices
    """A row for each of the table's, and a column for each category: the cell's place in `words`, or -1 for a gap."""
    words: Names
    """The levels of one column after another."""
    names: Names | None = None

    @classmethod
    def of(cls, columns: dict[str, pa.DictionaryArray]) -> "Categories":
        starts = starts_of(np.array([len(column.dictionary) for column in columns.values()]))
        own = np.column_stack([column.indices.fill_null(-1).to_numpy() for column in columns.values()])
        words = [word for column in columns.values() for word in column.dictionary.to_pylist()]
        return cls(np.where(own < 0, -1, own + starts[:-1]).astype(np.int32), Names.of(words), Names.of(list(columns)))

    @cached_property
    def starts(self) -> Indices:
        """Where each column's levels start in `words`, and the last one's end."""
        return np.append(0, np.maximum.accumulate(self.codes.max(axis=0)) + 1)

    @property
    def titles(self) -> list[str]:
        return self.names.array.to_pylist() if self.names else [str(at + 1) for at in range(self.codes.shape[1])]

    def levels(self, column: int) -> pa.Array:
        return self.words.array[self.starts[column] : self.starts[column + 1]]

    def coded(self, column: int, cells: pa.Array) -> Indices:
        """The codes of other cells of a column, with -1 for a gap or a word that it does not have."""
        found = pc.index_in(level_keys(cells), level_keys(self.levels(column))).fill_null(-1).to_numpy()
        return np.where(found < 0, -1, found + self.starts[column])


def level_keys(words: pa.Array) -> pa.Array:
    """What tells levels apart. Letter case does not, except in codes such as Aa and AA."""
    words = pc.utf8_trim_whitespace(words.cast(pa.string()))
    return pc.if_else(pc.greater(pc.utf8_length(words), 2), pc.utf8_lower(words), words)


@dataclass(frozen=True, eq=False)
class Dataset:
    """A matrix as it was given. Every reader makes one, and a pipeline takes nothing else about the data."""

    observed: Observed
    labels: Labels = field(default_factory=Labels)
    source: Source | None = None
    """The table that it was read from, to be written back with its gaps filled."""
    categories: Categories | None = None
    weights: Observed | None = None
    """A factor on each entry's loss. A cell that it lacks has weight 1."""
    stated_types: Indices | None = None
    """For a wide table, each column's place in `COLUMN_TYPES`, or -1 where the caller has left it open."""

    @property
    def text_names(self) -> list[str]:
        """The columns other than numbers that bear on the fills."""
        return self.categories.titles if self.categories else []

    def all_labels(self) -> dict[str, list[str] | None]:
        return self.labels.as_lists() | {"text": self.text_names}

    def weighted(self, weights: Observed) -> "Dataset":
        self.check_same_shape("weights", weights.shape)
        weights = weights.whole()
        if weights.density == 1 and not weights.values.any():
            raise InvalidInput("weights: all are zero, so no entry counts.")
        if weights.values[at := weights.values.argmin()] < 0:
            raise InvalidInput(f"weights: the one at row {weights.rows[at]}, column {weights.cols[at]} is negative.")
        return replace(self, weights=weights)

    def check_same_shape(self, name: str, shape: tuple[int, int]) -> None:
        if shape != (own := self.observed.shape):
            raise InvalidInput(f"{name}: its shape is {shape[0]} x {shape[1]}, but the matrix is {own[0]} x {own[1]}.")


@dataclass(frozen=True, eq=False)
class Trusted:
    """A dataset's entries less its suspects, read only when they are needed."""

    observed: Observed
    suspects: Indices | None = None

    def rows(self, rows: Indices) -> Observed:
        """These rows, which are in order."""
        selected = self.observed.select_rows(rows)
        if self.suspects is None:
            return selected
        positions = ranges(self.observed.starts[rows], self.observed.starts[rows + 1])
        return selected.without(np.flatnonzero(np.isin(positions, self.suspects)))
