"""Writes xlsx. A workbook's own XML is patched, so its styles, formulas, charts, macros and other sheets stay."""

import io
import re
import zipfile
from collections.abc import Iterable, Iterator
from typing import Any

import openpyxl
import pyarrow as pa
from lxml import etree
from openpyxl.cell import WriteOnlyCell
from openpyxl.cell.cell import ILLEGAL_CHARACTERS_RE
from openpyxl.utils import get_column_letter

from rankfill.data.errors import TooLarge
from rankfill.data.intake import SizeLimits
from rankfill.data.reading import Source
from rankfill.formats.fills import Fills, Word, by_row
from rankfill.formats.workbooks import xlsx
from rankfill.formats.workbooks.formulas import Changes, stale_cells
from rankfill.formats.workbooks.sheets import read_sheet

_MOST_ROWS, _MOST_COLUMNS = 1_048_576, 16_384
_FORMULA = re.compile(rb"<(?:\w+:)?f[\s/>]")
_BEFORE_CALCULATION = ("sheets", "functionGroups", "externalReferences", "definedNames")


def patched(source: Source, limits: SizeLimits, fills: Iterable[Fills]) -> Iterator[bytes]:
    reading, name = source.reading, source.reading.sheet or ""
    lines = [line for line, _ in read_sheet(source.content, name, limits).rows if line >= reading.first_data_line]
    out, changes = io.BytesIO(), Changes()
    with zipfile.ZipFile(pa.BufferReader(source.content)) as archive, zipfile.ZipFile(out, "w") as target:
        paths = xlsx.sheet_paths(archive)
        with_formulas = [own for own, path in paths.items() if _FORMULA.search(archive.read(path))]
        sheets = {own: xlsx.parsed(archive, paths[own]) for own in {name, *with_formulas}}
        rows = dict(xlsx.numbered(sheets[name].iterfind("{*}sheetData/{*}row"), int))
        for row, positions, texts in by_row(fills, reading):
            _fill_row(rows[lines[row]], lines[row], positions, texts)
            for position in positions if with_formulas else ():
                changes.add(name, position + 1, lines[row])
        parts = {paths[own]: sheet for own, sheet in sheets.items()}
        # Excel heeds the workbook's flag. LibreOffice does not, but calculates what has no saved value.
        for cell in stale_cells({own: sheets[own] for own in with_formulas}, changes):
            cell.attrib.pop("t", None)
            cell[:] = cell.findall("{*}f")
        if with_formulas:
            parts[xlsx.WORKBOOK] = _recalculating(xlsx.parsed(archive, xlsx.WORKBOOK))
        for member in archive.infolist():
            part = parts.get(member.filename)
            data = (
                archive.read(member) if part is None else etree.tostring(part, xml_declaration=True, encoding="UTF-8")
            )
            target.writestr(member.filename, data, zipfile.ZIP_DEFLATED)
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


def _recalculating(book: Any) -> Any:
    if (settings := book.find("{*}calcPr")) is None:
        before = [own for own in book.iterchildren("{*}*") if etree.QName(own).localname in _BEFORE_CALCULATION][-1]
        before.addnext(settings := etree.Element(etree.QName(etree.QName(book).namespace, "calcPr")))
    settings.set("fullCalcOnLoad", "1")
    return book


def _fill_row(row: Any, line: int, positions: list[int], texts: list[str]) -> None:
    namespace = row.tag.removesuffix("row")
    cells = dict(xlsx.numbered(row.findall(f"{namespace}c"), xlsx.column_number))
    for position, text in zip(positions, texts, strict=True):
        cell = cells.setdefault(position + 1, etree.Element(f"{namespace}c"))
        if cell.find(f"{namespace}f") is not None:
            continue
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
