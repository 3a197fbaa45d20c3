"""The entries with all that is known about them."""

from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from rankfill.data.categories import Categories
from rankfill.data.entries import Observed
from rankfill.data.errors import InvalidInput
from rankfill.data.kept import Kept
from rankfill.data.labels import Labels
from rankfill.data.reading import Source
from rankfill.data.timeline import Timeline
from rankfill.kernels.arrays import Floats, Indices, ranges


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
    strengths: Floats | None = None
    """Where the entries are events with no value: how often each happened."""
    row_features: Floats | None = None
    col_features: Floats | None = None
    """What else is known of each, as centred numbers."""
    has_values: bool = True
    """False where only the entries' places were given, and their values are all 1."""
    kept: Kept | None = None

    @property
    def is_long(self) -> bool:
        """Whether it came as a list of labelled entries."""
        return bool(self.labels.rows and self.labels.cols) and self.stated_types is None

    @cached_property
    def is_implicit(self) -> bool:
        """Whether the entries say only that something happened."""
        first = self.observed.probe(100)
        return bool(np.ptp(first) == 0 and np.ptp(self.observed.values[:]) == 0)

    def with_events(self, rows: Indices, cols: Indices) -> Dataset:
        """With the strengths of these events, which are its entries before repeats were merged."""
        if len(rows) == len(self.observed) or not self.is_implicit:
            return self
        counts = np.unique(rows.astype(np.int64) * self.observed.shape[1] + cols, return_counts=True)[1]
        return replace(self, strengths=counts.astype(np.float32))

    @property
    def text_names(self) -> list[str]:
        """The columns that bear on the fills as words, times or keys."""
        names = self.categories.titles if self.categories else []
        if self.timeline and self.timeline.axis == 0:
            names = [*self.timeline.source_names, *self.timeline.group_names, *names]
        return list(dict.fromkeys(names))

    def all_labels(self) -> dict[str, list[str] | None]:
        return self.labels.as_lists() | {"text": self.text_names}

    def extended(self, labels: Labels, shape: tuple[int, int] | None = None) -> Dataset:
        """With empty rows and columns at the end: as many as there are labels, or as the shape says."""
        observed, timeline = self.observed.row_block(0, self.observed.shape[0], dtype=None), self.timeline
        m, n = (
            len(names.array) if names else size
            for names, size in zip((labels.rows, labels.cols), shape or observed.shape, strict=True)
        )
        more = m - observed.shape[0], n - observed.shape[1]
        by_row, by_col = (
            own if own is None else np.pad(own, ((0, count), (0, 0)))
            for own, count in zip((self.row_features, self.col_features), more, strict=True)
        )
        return replace(
            self,
            observed=Observed((m, n), np.pad(observed.starts, (0, more[0]), "edge"), observed.cols, observed.values),
            labels=labels,
            stated_types=None
            if self.stated_types is None
            else np.pad(self.stated_types, (0, more[1]), constant_values=-1),
            timeline=timeline and timeline.extended(more[timeline.axis]),
            row_features=by_row,
            col_features=by_col,
        )

    def weighted(self, weights: Observed) -> Dataset:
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
