"""xlsx. Writing patches one sheet's XML, so styles, formulas, charts and other sheets stay as they are."""

import io
import posixpath
import re
import zipfile
from collections.abc import Iterable, Iterator
from datetime import date, datetime, time
from itertools import zip_longest
from typing import Any

import openpyxl
import pyarrow as pa
from lxml import etree
from openpyxl.cell import WriteOnlyCell
from openpyxl.cell.cell import ILLEGAL_CHARACTERS_RE
from openpyxl.utils import column_index_from_string, coordinate_to_tuple, get_column_letter
from python_calamine import CalamineError, CalamineWorkbook, CellError, SheetVisibleEnum

from rankfill.data.errors import InvalidInput, TooLarge
from rankfill.data.intake import SizeLimits
from rankfill.data.reading import Reading, ReadOptions
from rankfill.formats.damage import blaming
from rankfill.formats.fills import Fills, Word, by_row
from rankfill.formats.grid import HEAD_ROWS, Grid, find_head
from rankfill.formats.number_text import looks_numeric

_MOST_ROWS, _MOST_COLUMNS = 1_048_576, 16_384
_FILLED_CELL = re.compile(rb"""\sr\s*=\s*["']([A-Za-z]+)([0-9]+)["'][^>]*+(?<!/)>(?!\s*</)""")
_CELL_WITHOUT_REFERENCE = re.compile(rb"[<:]c(?![^>]*\sr\s*=)[\s>]")
_ROW_NUMBER = re.compile(rb"""\sr\s*=\s*["']([0-9]+)""")
_MOST_CELLS_A_VALUE = 100
_PARSER = etree.XMLParser(resolve_entities=False)


def read_grid(content: memoryview, options: ReadOptions, limits: SizeLimits) -> Grid:
    with blaming("xlsx", etree.LxmlError, OSError, CalamineError):
        sheet, rows = _rows(content, options.sheet, limits)
    head = find_head(rows[: (options.skip_lines or 0) + HEAD_ROWS], options)
    data = [(line, cells) for line, cells in rows if line >= head.first_data_line]
    columns = zip_longest([""] * len(head.names or []), *(cells for _, cells in data), fillvalue="")
    arrays = [pa.chunked_array([column[1:]], pa.string()) for column in columns]
    empty_rows = data[-1][0] - data[0][0] + 1 - len(data)
    return Grid(head, arrays, lambda row: f"row {data[row][0]} of sheet {sheet}", empty_rows, sheet=sheet)


def patched(content: memoryview, reading: Reading, limits: SizeLimits, fills: Iterable[Fills]) -> Iterator[bytes]:
    lines = [line for line, _ in _rows(content, reading.sheet, limits)[1] if line >= reading.first_data_line]
    out = io.BytesIO()
    with zipfile.ZipFile(pa.BufferReader(content)) as source, zipfile.ZipFile(out, "w") as target:
        path = _sheet_path(source, reading.sheet)
        sheet = etree.fromstring(source.read(path), _PARSER)
        rows = dict(_numbered(sheet.find("{*}sheetData"), int))
        for row, positions, texts in by_row(fills):
            _fill_row(rows[lines[row]], lines[row], positions, texts)
        for member in source.infolist():
            data = etree.tostring(sheet, xml_declaration=True, encoding="UTF-8") if member.filename == path else None
            target.writestr(member.filename, data or source.read(member), zipfile.ZIP_DEFLATED)
    yield out.getvalue()


def write(names: list[str] | None, shape: tuple[int, int], rows: Iterable[Iterable[Any]]) -> Iterator[bytes]:
    """A new workbook, in which text is never a formula."""
    if shape[0] >= _MOST_ROWS or shape[1] > _MOST_COLUMNS:
        raise TooLarge(
            f"A sheet holds {_MOST_ROWS:,} x {_MOST_COLUMNS:,} cells, and this is {shape[0]:,} x {shape[1]:,}."
        )
    book, out = openpyxl.Workbook(write_only=True), io.BytesIO()
    sheet = book.create_sheet()

    def cell(value: Any) -> Any:
        if value is None or isinstance(value, float | int):
            return value
        text = WriteOnlyCell(sheet, ILLEGAL_CHARACTERS_RE.sub("", str(value)))
        text.data_type = "s"
        return text

    if names:
        sheet.append(list(map(cell, names)))
    for row in rows:
        sheet.append(list(map(cell, row)))
    book.save(out)
    return iter([out.getvalue()])


def _rows(content: memoryview, wanted: str | None, limits: SizeLimits) -> tuple[str, list[tuple[int, list[str]]]]:
    """The rows that are not blank, of the wanted sheet or else of the first visible one with a number in it."""
    with (
        zipfile.ZipFile(pa.BufferReader(content)) as archive,
        CalamineWorkbook.from_filelike(io.BytesIO(content)) as book,
    ):
        limits.check_bytes(sum(member.file_size for member in archive.infolist()))
        if wanted is not None and wanted not in book.sheet_names:
            raise InvalidInput(f"`sheet`: there is no such sheet. The workbook has {', '.join(book.sheet_names)}.")
        for name in (
            [wanted]
            if wanted
            else [sheet.name for sheet in book.sheets_metadata if sheet.visible == SheetVisibleEnum.Visible]
        ):
            _check_extent(archive.read(_sheet_path(archive, name)), limits)
            grid = book.get_sheet_by_name(name, load_merged_cells=False).to_python(
                skip_empty_area=False, preserve_errors=True
            )
            numbered = enumerate(([_as_text(value) for value in values] for values in grid), 1)
            rows = [(line, cells) for line, cells in numbered if any(map(str.strip, cells))]
            if wanted or any(looks_numeric(cell) for _, cells in rows[:HEAD_ROWS] for cell in cells):
                return name, rows
    raise InvalidInput("No visible sheet of the workbook holds numbers.")


def _check_extent(sheet: bytes, limits: SizeLimits) -> None:
    """calamine sets aside memory for the whole rectangle, and ends the process if there is not enough."""
    cells = _FILLED_CELL.findall(sheet)
    width = max(
        (column_index_from_string(letters.decode().upper()) for letters in {own for own, _ in cells}), default=0
    )
    height, count = max((int(line) for _, line in cells), default=0), len(cells)
    if _CELL_WITHOUT_REFERENCE.search(sheet):  # Each of those follows the one before.
        widths = [row.count(b"c>") + row.count(b"/>") for row in sheet.split(b"row>")]
        height += max(map(int, _ROW_NUMBER.findall(sheet)), default=0) + len(widths)
        width, count = width + max(widths), sum(widths)
    if width * height > _MOST_CELLS_A_VALUE * count + 10**7:
        raise TooLarge(f"The sheet spans {width * height:,} cells, of which {count:,} are used. Clear the stray ones.")
    limits.check_entries(width * height)


def _as_text(value: Any) -> str:
    if type(value) is float:
        return str(value).removesuffix(".0")
    if type(value) is date:  # Excel has one type for both.
        return str(datetime.combine(value, time()))
    return value.value if isinstance(value, CellError) else str(value)


def _sheet_path(archive: zipfile.ZipFile, name: str | None) -> str:
    book, links = (
        etree.fromstring(archive.read(part), _PARSER) for part in ("xl/workbook.xml", "xl/_rels/workbook.xml.rels")
    )
    [sheet] = (sheet for sheet in book.iterfind("{*}sheets/{*}sheet") if sheet.get("name") == name)
    [link_id] = (value for key, value in sheet.items() if key.endswith("}id"))
    [target] = (link.get("Target") for link in links if link.get("Id") == link_id)
    return posixpath.normpath(posixpath.join("/xl", target)).lstrip("/")


def _numbered(parent: Any, number_of: Any) -> Iterator[tuple[int, Any]]:
    """Rows and cells may leave out their reference, and then follow the one before."""
    number = 0
    for element in parent:
        number = number_of(element.get("r")) if element.get("r") else number + 1
        yield number, element


def _fill_row(row: Any, line: int, positions: list[int], texts: list[str]) -> None:
    namespace = row.tag.removesuffix("row")
    cells = dict(_numbered(row.findall(f"{namespace}c"), lambda reference: coordinate_to_tuple(reference)[1]))
    for position, text in zip(positions, texts, strict=True):
        cell = cells.setdefault(position + 1, etree.Element(f"{namespace}c"))
        if cell.find(f"{namespace}f") is not None:
            # Other cells may share this formula, and the workbook's chain of calculation lists it.
            raise InvalidInput(
                f"Cell {get_column_letter(position + 1)}{line} is a gap but holds a formula, which would be lost. "
                "Clear it, exclude its column, or ask for another format."
            )
        cell.attrib.pop("t", None)
        cell[:] = []
        if isinstance(text, Word):
            cell.set("t", "inlineStr")
            etree.SubElement(etree.SubElement(cell, f"{namespace}is"), f"{namespace}t").text = text
        else:
            etree.SubElement(cell, f"{namespace}v").text = text
    for number, cell in cells.items():
        cell.set("r", f"{get_column_letter(number)}{line}")
    row.attrib.pop("spans", None)
    row[:] = [*(cells[number] for number in sorted(cells)), *row.findall(f"{namespace}extLst")]
