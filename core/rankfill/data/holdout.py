"""Entries set aside to measure a fit on what it has not seen."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from rankfill.data.changes import Without
from rankfill.data.entries import Entries, Observed


@dataclass(frozen=True, eq=False)
class Holdout:
    """A split of the entries into those that a fit may see, and those that then test it."""

    training: Entries
    hidden: Observed

    @classmethod
    def of(cls, entries: Entries, hidden: Observed) -> Holdout:
        return cls(entries.changed(Without(hidden)), hidden)

    @cached_property
    def for_tuning(self) -> Observed:
        """The hidden entries whose row and column have others. No setting of a solver bears on the rest."""
        alone = (self.training.counts[self.hidden.rows] == 0) | (self.training.col_counts[self.hidden.cols] == 0)
        return self.hidden if alone.all() else self.hidden.without(np.flatnonzero(alone))
