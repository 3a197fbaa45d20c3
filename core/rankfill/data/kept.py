"""Cells of a table that hold no plain number, and yet are no gaps to write over."""

from dataclasses import dataclass

import numpy as np

from rankfill.kernels.arrays import Flags, Floats, Indices


@dataclass(frozen=True, eq=False)
class Kept:
    """Censored values such as <0.5, with the range that they lie in. A formula with no value has no finite end."""

    keys: Indices
    """Each cell's row times 2**32 plus its column, in order."""
    lower: Floats
    upper: Floats

    @classmethod
    def of(cls, rows: Indices, cols: Indices, lower: Floats, upper: Floats) -> Kept | None:
        keys, first = np.unique(_keys(rows, cols), return_index=True)
        return cls(keys, lower[first], upper[first]) if len(keys) else None

    def censored(self) -> Kept | None:
        own = np.isfinite(self.lower) | np.isfinite(self.upper)
        return Kept(self.keys[own], self.lower[own], self.upper[own]) if own.any() else None

    @property
    def cols(self) -> Indices:
        return self.keys & 0xFFFFFFFF

    def has(self, rows: Indices, cols: Indices) -> Flags:
        return self._find(rows, cols)[1]

    def clip(self, values: Floats, rows: Indices, cols: Indices) -> Floats:
        """The indices broadcast against the values."""
        places, is_kept = self._find(rows, cols)
        return np.where(is_kept, np.clip(values, self.lower[places], self.upper[places]), values)

    def _find(self, rows: Indices, cols: Indices) -> tuple[Indices, Flags]:
        keys = _keys(rows, cols)
        places = np.minimum(np.searchsorted(self.keys, keys), len(self.keys) - 1)
        return places, self.keys[places] == keys


def _keys(rows: Indices, cols: Indices) -> Indices:
    return (rows.astype(np.int64) << 32) + cols
