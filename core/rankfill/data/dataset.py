"""The entries with all that is known about them."""

from dataclasses import dataclass

from rankfill.data.entries import Observed
from rankfill.data.labels import Labels, Names
from rankfill.data.reading import Source
from rankfill.kernels.arrays import Indices

MOST_LEVELS = 200


@dataclass(frozen=True, eq=False)
class Categories:
    codes: Indices
    """A row for each of the table's, and a column for each category: the cell's place in `words`, or -1 for a gap."""
    words: Names


@dataclass(frozen=True, eq=False)
class Document:
    observed: Observed
    labels: Labels
    source: Source | None = None
    categories: Categories | None = None
