"""Tables that we lay out ourselves, in any format."""

import csv
import io
import re
from collections.abc import Iterable, Iterator
from itertools import chain
from typing import Any, Literal

import pyarrow as pa

from rankfill.data.errors import InvalidInput
from rankfill.formats import parquet
from rankfill.formats.number_text import is_quantity

OutputFormat = Literal["npy", "csv", "tsv", "xlsx", "xlsm", "parquet", "mtx"]
NO_MACROS = "Only an xlsm file itself comes back as xlsm. Ask for xlsx."
INSTEAD = {"xls": "xlsx", "ods": "xlsx", "npz": "npy"} | dict.fromkeys(("dta", "sav", "sas7bdat", "xpt"), "csv")
"""For each format that is read but not written, the one to ask for."""

_FORMULA = re.compile(r"[=+\-@\t\r]")
_ROWS_AT_ONCE = 4096


def check_is_written(format: object) -> object:
    if isinstance(format, str) and format in INSTEAD:
        others = " or parquet" * (INSTEAD[format] == "csv")
        raise InvalidInput(f"rankfill reads {format}, but does not write it. Ask for {INSTEAD[format]}{others}.")
    return format


def write_tables(
    tables: Iterator[pa.Table], shape: tuple[int, int], format: OutputFormat, header: bool = True
) -> Iterator[bytes]:
    """The tables are the parts of one, and there is at least one."""
    if format in ("npy", "mtx"):
        raise InvalidInput(f"This is a table, which {format} cannot hold. Ask for csv, tsv, xlsx or parquet.")
    if format == "xlsm":
        raise InvalidInput(NO_MACROS)
    if format == "parquet":
        return parquet.write(tables)
    first = next(tables)
    names = first.column_names if header else None
    parts = (part for table in chain([first], tables) for part in table.to_batches(_ROWS_AT_ONCE))
    if format == "xlsx":
        from rankfill.formats.workbooks.writing import write

        return write(names, shape, (row for part in parts for row in _rows(part)))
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
    return f"'{value}" if isinstance(value, str) and _FORMULA.match(value) and not is_quantity(value) else value
