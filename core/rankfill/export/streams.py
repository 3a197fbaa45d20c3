"""Outputs that are computed as they are written."""

import math
from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np
import pyarrow as pa

from rankfill.data.errors import InvalidInput, TooLarge
from rankfill.data.labels import Labels
from rankfill.export.plain_tables import OutputFormat, write_tables
from rankfill.formats.market import write_mtx
from rankfill.formats.number_writing import write_csv
from rankfill.formats.numpy_files import write_npy
from rankfill.portable.frames import ARRAY_MARK

MAX_DOWNLOAD_CELLS = 2_000_000_000
_CELLS_AT_ONCE = 1 << 16


class Download(ABC):
    """Something that can be taken away. Each way refuses, if it must, before it returns."""

    cells: int
    """How many it takes to compute, to be held against a limit."""

    @abstractmethod
    def write(self, format: OutputFormat) -> Iterator[bytes]: ...

    @abstractmethod
    def table(self) -> pa.Table: ...

    def array(self) -> np.ndarray:
        raise InvalidInput("This is a table, which an array cannot hold. Ask for a frame.")

    def within(self, limit: int) -> Self:
        if self.cells > limit:
            raise TooLarge(
                f"This has {self.cells:,} cells ({8 * self.cells / 1e9:,.1f} GB); the limit is {limit:,}. "
                "Ask for just the cells that you need, or for the factors."
            )
        return self


@dataclass
class Streamed(Download):
    """An array as blocks of rows."""

    shape: tuple[int, ...]
    blocks: Iterator[np.ndarray]
    labels: Labels = field(default_factory=Labels)

    @classmethod
    def of(cls, array: np.ndarray, labels: Labels | None = None) -> Streamed:
        height = max(1, _CELLS_AT_ONCE // max(1, math.prod(array.shape[1:])))
        blocks = (array[start : start + height] for start in range(0, len(array), height))
        return cls(array.shape, blocks, labels or Labels())

    @classmethod
    def product(cls, left: np.ndarray, right: np.ndarray, labels: Labels | None = None) -> Streamed:
        """left @ right.T"""
        height = max(1, 4 * _CELLS_AT_ONCE // len(right))
        blocks = (left[start : start + height] @ right.T for start in range(0, len(left), height))
        return cls((len(left), len(right)), blocks, labels or Labels())

    def __post_init__(self) -> None:
        self.cells = math.prod(self.shape)

    def write(self, format: OutputFormat) -> Iterator[bytes]:
        """Where there are labels, a table has the rows' in its first column and the columns' in its header."""
        shape, is_labelled = (self.shape[0], math.prod(self.shape[1:])), bool(self.labels.rows or self.labels.cols)
        if format == "npy":
            return write_npy(self.shape, self.blocks)
        if format == "mtx":
            return write_mtx(shape, self.blocks)
        if format in ("csv", "tsv") and not is_labelled:
            return (text if format == "csv" else text.replace(b",", b"\t") for text in write_csv(self.blocks))
        return write_tables(self._tables(), (shape[0], shape[1] + bool(self.labels.rows)), format, header=is_labelled)

    def table(self) -> pa.Table:
        return next(replace(self, blocks=iter([self.array()]))._tables())

    def array(self) -> np.ndarray:
        array, start = np.empty(self.shape), 0
        for block in self.blocks:
            array[start : (start := start + len(block))] = block
        return array

    def _tables(self) -> Iterator[pa.Table]:
        rows, cols, width, start = self.labels.rows, self.labels.cols, math.prod(self.shape[1:]), 0
        names = ["id"] * bool(rows) + (cols.array.to_pylist() if cols else [str(col) for col in range(width)])
        mark = {ARRAY_MARK: b"labelled:" + b" rows" * bool(rows) + b" cols" * bool(cols)}
        for block in self.blocks if self.shape[0] else [np.zeros(self.shape)]:
            first = [rows.array.slice(start, len(block))] if rows else []
            yield pa.table([*first, *np.ascontiguousarray(block.reshape(len(block), width).T)], names, metadata=mark)
            start += len(block)
