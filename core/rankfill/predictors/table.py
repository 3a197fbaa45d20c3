"""The matrix held whole, as the corrections see it."""

from dataclasses import dataclass

import numpy as np

from rankfill.data.entries import Observed
from rankfill.kernels.arrays import Flags, Floats
from rankfill.preprocessing.standardization import ZScores

MOST_CELLS = 5_000_000


@dataclass(frozen=True, eq=False)
class Table:
    """In units where the errors of all cells count alike, with the best guess so far in the gaps."""

    values: Floats
    known: Flags

    @classmethod
    def of(cls, guesses: Floats, known: Observed, units: ZScores) -> "Table":
        return cls(units.forward(known.written_over(guesses)), known.mask())

    @property
    def T(self) -> "Table":
        return Table(np.ascontiguousarray(self.values.T), np.ascontiguousarray(self.known.T))

    def filled(self, guess: Floats) -> "Table":
        return Table(np.where(self.known, self.values, guess), self.known)


def fits_whole(shape: tuple[int, int], n_entries: int) -> bool:
    """Whether the matrix has gaps, and is small and full enough that holding it whole costs a few times its entries."""
    return n_entries < shape[0] * shape[1] <= min(MOST_CELLS, n_entries / 0.15)
