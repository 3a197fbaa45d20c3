"""Parquet."""

import io
from collections.abc import Iterable, Iterator

import pyarrow as pa
import pyarrow.parquet as pq

from rankfill.data.errors import InvalidInput
from rankfill.data.intake import SizeLimits
from rankfill.formats.damage import blaming
from rankfill.formats.grid import Grid, Head


def read_grid(content: memoryview, limits: SizeLimits) -> Grid:
    with blaming("Parquet", OSError, pa.ArrowException):
        file = pq.ParquetFile(pa.BufferReader(content))
        details = file.metadata
        limits.check_entries(details.num_rows * details.num_columns // 3)
        limits.check_bytes(sum(details.row_group(index).total_byte_size for index in range(details.num_row_groups)))
        table = file.read()
    if not (table.num_rows and table.num_columns):
        raise InvalidInput("The file has no rows of data.")
    return Grid(Head(table.column_names, 0, 1), table.columns, lambda row: f"row {row + 1}", schema=table.schema)


def write(tables: Iterable[pa.Table]) -> Iterator[bytes]:
    sink, writer = _Drain(), None
    for table in tables:
        writer = writer or pq.ParquetWriter(sink, table.schema, use_dictionary=False)
        writer.write_table(table)
        yield sink.taken()
    if writer:
        writer.close()
    yield sink.taken()


class _Drain(io.RawIOBase):
    """A file that hands on what was written to it, so that a large one can be streamed."""

    def __init__(self) -> None:
        self._parts: list[bytes] = []

    def writable(self) -> bool:
        return True

    def write(self, data: bytes) -> int:  # type: ignore[override]
        self._parts.append(bytes(data))
        return len(data)

    def taken(self) -> bytes:
        parts, self._parts = self._parts, []
        return b"".join(parts)
