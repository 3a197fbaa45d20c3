"""Outputs that are computed as they are written."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import partial

import numpy as np

from rankfill.data.errors import TooLarge
from rankfill.data.labels import Labels
from rankfill.export.plain_tables import OutputFormat, write_array

_CELLS_AT_ONCE = 1 << 16


@dataclass(frozen=True)
class Download:
    cells: int
    """How many it takes to compute, to be held against a limit."""
    write: Callable[[], Iterator[bytes]]
    """Refuses, if it must, before it returns."""

    def within(self, limit: int) -> Iterator[bytes]:
        if self.cells > limit:
            raise TooLarge(
                f"This has {self.cells:,} cells ({8 * self.cells / 1e9:,.1f} GB); the limit is {limit:,}. "
                "Ask for just the cells that you need, or for the factors."
            )
        return self.write()


@dataclass(frozen=True)
class Streamed:
    """An array as blocks of rows."""

    shape: tuple[int, ...]
    blocks: Iterator[np.ndarray]
    labels: Labels = field(default_factory=Labels)

    @classmethod
    def of(cls, array: np.ndarray, labels: Labels | None = None) -> "Streamed":
        height = max(1, _CELLS_AT_ONCE // max(1, math.prod(array.shape[1:])))
        blocks = (array[start : start + height] for start in range(0, len(array), height))
        return cls(array.shape, blocks, labels or Labels())

    @classmethod
    def product(cls, left: np.ndarray, right: np.ndarray, labels: Labels | None = None) -> "Streamed":
        """left @ right.T"""
        height = max(1, 4 * _CELLS_AT_ONCE // len(right))
        blocks = (left[start : start + height] @ right.T for start in range(0, len(left), height))
        return cls((len(left), len(right)), blocks, labels or Labels())

    def as_download(self, format: OutputFormat) -> Download:
        return Download(math.prod(self.shape), partial(write_array, self.shape, self.blocks, self.labels, format))
