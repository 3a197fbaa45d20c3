"""Entries set aside to measure a fit on what it has not seen."""

from dataclasses import dataclass

from rankfill.data.entries import Entries, Observed


@dataclass(frozen=True, eq=False)
class Holdout:
    training: Entries
    hidden: Observed
