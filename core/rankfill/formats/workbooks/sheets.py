"""A sheet of any workbook, as a grid."""

import io
import zipfile
from dataclasses import dataclass
from datetime import date, datetime, time
from itertools import product, zip_longest
from typing import Any

import pyarrow as pa
from lxml import etree
from python_calamine import CalamineError, CalamineWorkbook, CellError, SheetTypeEnum, SheetVisibleEnum

from rankfill.data.errors import InvalidInput
from rankfill.data.intake import SizeLimits
from rankfill.data.reading import ReadOptions
from rankfill.formats.damage import blaming
from rankfill.formats.grid import Grid, Head
from rankfill.formats.head import HEAD_ROWS, find_head
from rankfill.formats.number_text import is_quantity, looks_numeric
from rankfill.formats.workbooks import ods, xlsx
from rankfill.formats.workbooks.extent import Span


@dataclass(frozen=True)
class Sheet:
    name: str
    rows: list[tuple[int, list[str]]]
    """Those that are not blank, each with its number."""
    merged: list[Span]
    formulas: list[tuple[int, int]]
    """The row number and the position of each."""


def read_grid(content: memoryview, options: ReadOptions, limits: SizeLimits, head: Head | None) -> Grid:
    with blaming(options.format, etree.LxmlError, OSError, CalamineError):
        sheet = read_sheet(content, options.sheet, limits)
    head = head or find_head(sheet.rows[: (options.skip_lines or 0) + HEAD_ROWS], options)
    data = {line: cells for line, cells in sheet.rows if line >= head.first_data_line}
    _spread(data, sheet.merged)
    columns = zip_longest([""] * len(head.names or []), *data.values(), fillvalue="")
    arrays, lines = [pa.chunked_array([column[1:]], pa.string()) for column in columns], list(data)
    rows = {line: row for row, line in enumerate(lines)}
    return Grid(
        head,
        arrays,
        lambda row: f"row {lines[row]} of sheet {sheet.name}",
        lines[-1] - lines[0] + 1 - len(lines),
        sheet=sheet.name,
        formulas=tuple((rows[line], position) for line, position in sheet.formulas if line in rows),
    )


def read_sheet(content: memoryview, wanted: str | None, limits: SizeLimits) -> Sheet:
    """The wanted one, or else the first visible one with a number in it. The content tells the format."""
    archive = zipfile.ZipFile(pa.BufferReader(content)) if bytes(content[:2]) == b"PK" else None
    merged = None
    if archive:
        limits.check_bytes(sum(member.file_size for member in archive.infolist()))
        merged = ods.checked_merges(archive, limits) if "content.xml" in archive.namelist() else None
    with CalamineWorkbook.from_filelike(io.BytesIO(content)) as book:
        if wanted is not None and wanted not in book.sheet_names:
            raise InvalidInput(f"`sheet`: there is no such sheet. The workbook has {', '.join(book.sheet_names)}.")
        usual = SheetVisibleEnum.Visible, SheetTypeEnum.WorkSheet
        for name in (
            [wanted] if wanted else [own.name for own in book.sheets_metadata if (own.visible, own.typ) == usual]
        ):
            formulas = xlsx.checked_formulas(archive, name, limits) if archive and merged is None else []
            sheet = book.get_sheet_by_name(name, load_merged_cells=merged is None)
            grid = sheet.to_python(skip_empty_area=False, preserve_errors=True)
            numbered = enumerate(([_as_text(value) for value in values] for values in grid), 1)
            rows = [(line, cells) for line, cells in numbered if any(map(str.strip, cells))]
            if wanted or any(is_quantity(cell) for _, cells in rows[:HEAD_ROWS] for cell in cells):
                return Sheet(name, rows, sheet.merged_cell_ranges if merged is None else merged.get(name, []), formulas)
    raise InvalidInput("No visible sheet of the workbook holds numbers.")


def _spread(rows: dict[int, list[str]], merged: list[Span]) -> None:
    """Gives every cell of a merged range its value. Words across several columns are a remark, and stay in one."""
    last, width = max(rows), max(map(len, rows.values()))
    room = last * width  # Ranges that are valid do not overlap.
    for (top, left), (bottom, right) in merged:
        value = rows[top + 1][left] if top + 1 in rows and left < width else ""
        if value and (left == right or looks_numeric(value)):
            lines, positions = range(top + 1, min(bottom + 1, last) + 1), range(left, min(right + 1, width))
            if (room := room - len(lines) * len(positions)) < 0:
                raise InvalidInput("The sheet is damaged: its merged cells overlap.")
            for line, position in product(filter(rows.__contains__, lines), positions):
                rows[line][position] = value


def _as_text(value: Any) -> str:
    if type(value) is float:
        return str(value).removesuffix(".0")
    if type(value) is date:  # Excel has one type for both.
        return str(datetime.combine(value, time()))
    return value.value if isinstance(value, CellError) else str(value)
