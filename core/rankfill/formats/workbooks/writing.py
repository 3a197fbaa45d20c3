"""Writes xlsx. A workbook's own XML is patched, so its styles, formulas, charts, macros and other sheets stay."""

import io
import secrets
import shutil
import zipfile
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from functools import partial
from tempfile import TemporaryFile
from typing import IO, Any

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
_BEFORE_CALCULATION = ("sheets", "functionGroups", "externalReferences", "definedNames")


def patched(source: Source, limits: SizeLimits, fills: Iterable[Fills]) -> Iterator[bytes]:
    """Sheets pass row by row and by way of temporary files, so none is ever held as a tree."""
    name, changes = source.reading.sheet or "", Changes()
    with zipfile.ZipFile(pa.BufferReader(source.content)) as archive, ExitStack() as files:
        paths = xlsx.sheet_paths(archive)
        with_formulas = [own for own, path in paths.items() if xlsx.has_formulas(archive.open(path))]
        lines, pending = _data_lines(source, limits), by_row(fills, source.reading)
        due = next(pending, None)

        def fill(line: int, row: Any) -> None:
            nonlocal due
            if due and lines[due[0]] == line:
                _fill_row(row, line, due[1], due[2])
                for position in due[1] if with_formulas else ():
                    changes.add(name, position + 1, line)
                due = next(pending, None)

        parts = {paths[name]: files.enter_context(_rewritten(archive.open(paths[name]), fill))}
        stale = stale_cells({own: xlsx.rows_of(archive.open(paths[own])) for own in with_formulas}, changes)
        for own, cells in stale.items():
            part = parts.get(paths[own]) or archive.open(paths[own])
            parts[paths[own]] = files.enter_context(_rewritten(part, partial(_drop_values, cells)))
        if with_formulas:
            parts[xlsx.WORKBOOK] = io.BytesIO(_as_bytes(_recalculating(xlsx.parsed(archive, xlsx.WORKBOOK))))
        with zipfile.ZipFile(out := TemporaryFile(), "w", zipfile.ZIP_DEFLATED) as target:
            for member in archive.infolist():
                with target.open(member.filename, "w", force_zip64=member.file_size > 1 << 29) as file:
                    shutil.copyfileobj(parts.get(member.filename) or archive.open(member), file)
    return _pieces(out)


def write(names: list[str] | None, shape: tuple[int, int], rows: Iterable[Iterable[Any]]) -> Iterator[bytes]:
    """A new workbook, in which text is never a formula."""
    if shape[0] >= _MOST_ROWS or shape[1] > _MOST_COLUMNS:
        raise TooLarge(
            f"A sheet holds {_MOST_ROWS:,} x {_MOST_COLUMNS:,} cells, and this is {shape[0]:,} x {shape[1]:,}."
        )
    book = openpyxl.Workbook(write_only=True)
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
    book.save(out := TemporaryFile())  # noqa: SIM115
    return _pieces(out)


def _pieces(file: IO[bytes]) -> Iterator[bytes]:
    with file:
        file.seek(0)
        yield from iter(partial(file.read, 1 << 20), b"")


def _data_lines(source: Source, limits: SizeLimits) -> Sequence[int]:
    """Each row's number in the sheet."""
    first = source.reading.first_data_line
    if not source.reading.empty_rows_skipped:
        return range(first, _MOST_ROWS + 1)
    return [line for line, _ in read_sheet(source.content, source.reading.sheet, limits).rows if line >= first]


@contextmanager
def _rewritten(sheet: IO[bytes], change: Callable[[int, Any], None]) -> Iterator[IO[bytes]]:
    """The sheet's XML, after `change` has had each row."""
    with TemporaryFile() as rows, TemporaryFile() as whole:
        for line, row in xlsx.rows_of(sheet):
            change(line, row)
            rows.write(etree.tostring(row, encoding="UTF-8"))
            data = row.getparent()
        data.text = mark = secrets.token_hex(16)
        before, _, after = _as_bytes(data.getroottree()).partition(mark.encode())
        whole.write(before)
        rows.seek(0)
        shutil.copyfileobj(rows, whole)
        whole.write(after)
        whole.seek(0)
        yield whole


def _as_bytes(tree: Any) -> bytes:
    return etree.tostring(tree, xml_declaration=True, encoding="UTF-8")


def _drop_values(cells: set[tuple[int, int]], line: int, row: Any) -> None:
    """Excel heeds the workbook's flag to calculate anew. LibreOffice does not, but calculates what has no value."""
    for column, cell in xlsx.numbered(row.iterfind("{*}c"), xlsx.column_number):
        if (column, line) in cells:
            cell.attrib.pop("t", None)
            cell[:] = cell.findall("{*}f")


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
