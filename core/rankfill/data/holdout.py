"""Entries set aside to measure a fit on what it has not seen."""

from dataclasses import dataclass

from rankfill.data.entries import Entries, Observed


@dataclass(frozen=True, eq=False)
class Holdout:
    """A split of the entries into those that a fit may see, and those that then test it."""

    training: Entries
    hidden: Observed
