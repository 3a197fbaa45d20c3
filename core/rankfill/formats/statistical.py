"""Stata, SPSS and SAS. Their own codes for missing are gaps, and a column of labelled values is a category."""

import io
from typing import Any

import pyarrow as pa
import pyreadstat

from rankfill.data.errors import InvalidInput
from rankfill.data.intake import SizeLimits
from rankfill.data.reading import ReadOptions
from rankfill.formats.damage import blaming
from rankfill.formats.grid import Grid, Head
from rankfill.formats.words import MOST_LEVELS

_READERS: dict[str, tuple[str, Any]] = {
    "dta": ("Stata", pyreadstat.read_dta),
    "sav": ("SPSS", pyreadstat.read_sav),
    "sas7bdat": ("SAS", pyreadstat.read_sas7bdat),
    "xpt": ("SAS transport", pyreadstat.read_xport),
}


def read_grid(content: memoryview, options: ReadOptions, limits: SizeLimits) -> Grid:
    title, read = _READERS[options.format]
    with blaming(title, pyreadstat.ReadstatError, pyreadstat.PyreadstatError, pa.ArrowException):
        about = read(io.BytesIO(content), output_format="dict", encoding=options.encoding, metadataonly=True)[1]
        n_rows = about.number_rows or 0  # The library sets aside room for as many as the file declares.
        limits.check_entries(n_rows * about.number_columns)
        limits.check_bytes(n_rows * sum(about.variable_storage_width.values()))
        data, about = read(io.BytesIO(content), output_format="dict", encoding=options.encoding)
        labels = [_labels(cells, about.variable_value_labels.get(name, {})) for name, cells in data.items()]
        table = pa.table([own or cells for own, cells in zip(labels, data.values(), strict=True)], list(data))
    if not (table.num_rows and table.num_columns):
        raise InvalidInput("The file has no rows of data.")
    labelled = tuple(position for position, own in enumerate(labels) if own)
    head = Head(table.column_names, 0, 1)
    return Grid(head, table.columns, lambda row: f"row {row + 1}", schema=table.schema, labelled=labelled)


def _labels(cells: list[Any], labels: dict[Any, str]) -> list[str | None] | None:
    """Each cell's. Where only some values have one, such as the two ends of a scale, the column stays as it is."""
    used = set(cells) - {None, ""} if labels else set()
    names = {labels.get(value, "").strip().lower() for value in used} - {""}
    return [labels.get(cell) for cell in cells] if 0 < len(names) == len(used) <= MOST_LEVELS else None
