"""Parquet."""

import io
from collections.abc import Iterable, Iterator

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from rankfill.data.errors import InvalidInput
from rankfill.data.intake import SizeLimits
from rankfill.formats.damage import blaming
from rankfill.formats.grid import Grid, Head, is_text, owned_by_arrow

_CELLS_A_PIECE = 1 << 22


def read_grid(content: memoryview, limits: SizeLimits) -> Grid:
    with blaming("Parquet", OSError, pa.ArrowException):
        return _grid(_opened(owned_by_arrow(content), limits).read(), 0)


def read_pieces(content: memoryview, limits: SizeLimits) -> Iterator[Grid]:
    """Two or more, or none if the file is small. Arrow's own threads are kept out of it, so it needs no copy."""
    with blaming("Parquet", OSError, pa.ArrowException):
        details, start = pq.read_metadata(source := pa.BufferReader(content)), 0
        if details.num_rows * details.num_columns < 4 * _CELLS_A_PIECE:
            return
        for batch in _opened(source, limits).iter_batches(-(-_CELLS_A_PIECE // details.num_columns), use_threads=False):
            yield _grid(pa.Table.from_batches([batch]), start)
            start += len(batch)


def _opened(source: pa.BufferReader, limits: SizeLimits) -> pq.ParquetFile:
    details = (file := pq.ParquetFile(source, pre_buffer=False)).metadata
    limits.check_entries(details.num_rows * details.num_columns // 3)
    limits.check_bytes(sum(details.row_group(index).total_byte_size for index in range(details.num_row_groups)))
    _check_words(source, file, limits)
    return file


def _grid(table: pa.Table, rows_before: int) -> Grid:
    if not (table.num_rows and table.num_columns):
        raise InvalidInput("The file has no rows of data.")
    head = Head(table.column_names, 0, 1)
    return Grid(head, table.columns, lambda row: f"row {rows_before + row + 1}", schema=table.schema)


def _check_words(source: pa.BufferReader, file: pq.ParquetFile, limits: SizeLimits) -> None:
    """A word is stored once, however often it stands, so the sizes in the file say little of what it unfolds to."""
    details, size = file.metadata, 0
    words = [own.name for own in file.schema_arrow if is_text(own) or own.type in (pa.binary(), pa.large_binary())]
    at_most = sum(own.num_rows * own.total_byte_size for own in map(details.row_group, range(details.num_row_groups)))
    if words and at_most > limits.max_bytes:
        coded_file = pq.ParquetFile(source, read_dictionary=words, pre_buffer=False)
        for batch in coded_file.iter_batches(_CELLS_A_PIECE, columns=words, use_threads=False):
            for coded in (column for column in batch.columns if pa.types.is_dictionary(column.type)):
                size += pc.sum(pc.binary_length(coded.dictionary).take(coded.indices)).as_py() or 0
                limits.check_bytes(size)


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
