"""The entries with all that is known about them."""

from dataclasses import dataclass, field, replace

import numpy as np

from rankfill.data.categories import Categories
from rankfill.data.entries import Observed
from rankfill.data.errors import InvalidInput
from rankfill.data.labels import Labels
from rankfill.data.reading import Source
from rankfill.data.timeline import Timeline
from rankfill.kernels.arrays import Indices, ranges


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
    timeline: Timeline | None = None

    @property
    def text_names(self) -> list[str]:
        """The columns that bear on the fills as words, times or keys."""
        names = self.categories.titles if self.categories else []
        if self.timeline and self.timeline.axis == 0:
            names = [*self.timeline.source_names, *self.timeline.group_names, *names]
        return list(dict.fromkeys(names))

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
