"""Tables that we lay out ourselves, in any format."""

import csv
import io
import re
from collections.abc import Iterable, Iterator
from itertools import chain
from typing import Any, Literal

import numpy as np
import pyarrow as pa

from rankfill.data.errors import InvalidInput
from rankfill.data.labels import Labels
from rankfill.formats import parquet, workbook
from rankfill.formats.market import write_mtx
from rankfill.formats.number_text import looks_numeric, write_csv
from rankfill.formats.numpy_files import write_npy

OutputFormat = Literal["npy", "csv", "tsv", "xlsx", "parquet", "mtx"]

_FORMULA = re.compile(r"[=+\-@\t\r]")
_ROWS_AT_ONCE = 4096


def write_array(
    shape: tuple[int, ...], blocks: Iterable[np.ndarray], labels: Labels, format: OutputFormat
) -> Iterator[bytes]:
    """Where there are labels, a table has the rows' in its first column and the columns' in its header."""
    if format == "npy":
        return write_npy(shape, blocks)
    width = int(np.prod(shape[1:]))
    if format == "mtx":
        return write_mtx((shape[0], width), blocks)
    labelled = bool(labels.rows or labels.cols)
    if format in ("csv", "tsv") and not labelled:
        return (text if format == "csv" else text.replace(b",", b"\t") for text in write_csv(blocks))
    names = labels.cols.array.to_pylist() if labels.cols else [str(col) for col in range(width)]

    def tables() -> Iterator[pa.Table]:
        start = 0
        for block in blocks if shape[0] else [np.zeros(shape)]:
            first = [labels.rows.array.slice(start, len(block))] if labels.rows else []
            columns = np.ascontiguousarray(block.reshape(len(block), width).T)
            yield pa.table([*first, *columns], ["id"] * len(first) + names)
            start += len(block)

    return write_tables(tables(), (shape[0], width + bool(labels.rows)), format, header=labelled)


def write_tables(
    tables: Iterator[pa.Table], shape: tuple[int, int], format: OutputFormat, header: bool = True
) -> Iterator[bytes]:
    """The tables are the parts of one, and there is at least one."""
    if format in ("npy", "mtx"):
        raise InvalidInput(f"This is a table, which {format} cannot hold. Ask for csv, tsv, xlsx or parquet.")
    if format == "parquet":
        return parquet.write(tables)
    first = next(tables)
    names = first.column_names if header else None
    parts = (part for table in chain([first], tables) for part in table.to_batches(_ROWS_AT_ONCE))
    if format == "xlsx":
        return workbook.write(names, shape, (row for part in parts for row in _rows(part)))
    return _delimited(names, parts, "," if format == "csv" else "\t")


def _delimited(names: list[str] | None, parts: Iterable[pa.RecordBatch], delimiter: str) -> Iterator[bytes]:
    for rows in chain(
        [[list(map(_as_plain_text, names))]] if names else [], (_rows(part, _as_plain_text) for part in parts)
    ):
        text = io.StringIO()
        csv.writer(text, delimiter=delimiter, lineterminator="\n").writerows(rows)
        yield text.getvalue().encode()


def _rows(part: pa.RecordBatch, guard: Any = None) -> Iterator[tuple[Any, ...]]:
    # Arrow writes times itself: Python's types cannot hold nanoseconds.
    plain = (column.cast(pa.string()) if pa.types.is_temporal(column.type) else column for column in part.columns)
    columns = (
        map(guard, column.to_pylist()) if guard and not pa.types.is_primitive(column.type) else column.to_pylist()
        for column in plain
    )
    return zip(*columns, strict=True)


def _as_plain_text(value: Any) -> Any:
    """A spreadsheet would run text that starts like a formula. A leading apostrophe stops that."""
    return f"'{value}" if isinstance(value, str) and _FORMULA.match(value) and not looks_numeric(value) else value
