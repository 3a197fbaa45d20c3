"""`rankfill inspect`: how files would be read."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from rankfill.data.errors import RankfillError
from rankfill.data.intake import SizeLimits
from rankfill.data.reading import ColumnReading, Reading, ReadOptions
from rankfill.export.open_cells import about_open_cells
from rankfill.formats.reader import read_dataset
from rankfill.pipelines.inspection import Inspection
from rankfill_service.cli.files import format_of
from rankfill_service.cli.refusals import tell_refusal
from rankfill_service.cli.summary import about_reading, printable

_USES = {
    "id": "id, passes through",
    "text": "text, passes through",
    "excluded": "excluded",
    "empty": "empty",
    "row_id": "row id",
    "col_id": "column id",
}


def inspect_files(paths: list[Path], reading: dict[str, Any], as_json: bool, limits: SizeLimits) -> int:
    """The exit status."""
    status = 0
    for path in paths:
        try:
            dataset = read_dataset(path, ReadOptions(**{"format": format_of(path), **reading}), limits)
        except (RankfillError, OSError) as error:
            status = tell_refusal(path, error)
            continue
        found = Inspection.of(dataset)
        lines = [f"{path}: {about_reading(dataset)}"]
        if found.reading:
            lines += [*_table(found.reading), *about_open_cells(found.reading, True, False)]
        print(found.model_dump_json() if as_json else "\n".join(map(printable, lines)))
    return status


def _table(reading: Reading) -> Iterator[str]:
    rows = [("#", "column", "read as", "gaps")] + [
        (str(number), (column.name or "")[:40], _use(column, number, reading), f"{column.n_gaps:,}")
        for number, column in enumerate(reading.columns, 1)
    ]
    widths = [max(map(len, cells)) for cells in zip(*rows, strict=True)]
    for number, name, use, gaps in rows:
        yield f"{number:>{widths[0]}}  {name:<{widths[1]}}  {use:<{widths[2]}}  {gaps:>{widths[3]}}"
    if reading.time == ["header"]:
        yield "The header tells the time."


def _use(column: ColumnReading, number: int, reading: Reading) -> str:
    label = column.name or str(number)
    parts = {"time": label in reading.time, "entity": label in reading.group, "row label": number == reading.row_id}
    use = _USES.get(column.role) or column.type or "value"
    unit = [f"as {column.unit}"] if column.unit else []
    return ", ".join([*(part for part, holds in parts.items() if holds and column.role != "row_id"), use, *unit])
