"""The parts of an xlsx file, and what calamine does not tell of a sheet: its extent, and its formulas."""

import posixpath
import re
import zipfile
from collections.abc import Callable, Iterator
from typing import IO, Any

from lxml import etree

from rankfill.data.intake import SizeLimits
from rankfill.formats.workbooks.extent import check_extent

WORKBOOK = "xl/workbook.xml"
_REFERENCE = rb"""\sr\s*=\s*["']([A-Za-z]+)([0-9]+)["'][^>]*+(?<!/)>"""
_FILLED_CELL, _FORMULA_CELL = re.compile(_REFERENCE + rb"(?!\s*</)"), re.compile(_REFERENCE + rb"\s*<(?:\w+:)?f[\s/>]")
_CELL_WITHOUT_REFERENCE = re.compile(rb"[<:]c(?![^>]*\sr\s*=)[\s>]")
_ROW_NUMBER = re.compile(rb"""\sr\s*=\s*["']([0-9]+)""")
_SHARED_STRING = re.compile(rb"""\st\s*=\s*["']s["'][^>]*+>\s*<(?:\w+:)?v>([0-9]+)""")
_FORMULA = re.compile(rb"<(?:\w+:)?f[\s/>]")
_PARSER = etree.XMLParser(resolve_entities=False)


def parsed(archive: zipfile.ZipFile, part: str) -> Any:
    return etree.fromstring(archive.read(part), _PARSER)


def rows_of(sheet: IO[bytes]) -> Iterator[tuple[int, Any]]:
    """Each row with its number. It leaves the tree when the next is asked for."""
    rows = (row for _, row in etree.iterparse(sheet, tag="{*}row", resolve_entities=False))
    for line, row in numbered((row for row in rows if row.getparent().tag.endswith("sheetData")), int):
        yield line, row
        row.clear()
        row.getparent().remove(row)


def has_formulas(sheet: IO[bytes]) -> bool:
    tail = b""
    while piece := sheet.read(1 << 20):
        if _FORMULA.search(tail + piece):
            return True
        tail = piece[-64:]
    return False


def sheet_paths(archive: zipfile.ZipFile) -> dict[str, str]:
    """By the sheets' names."""
    targets = {link.get("Id"): link.get("Target") for link in parsed(archive, "xl/_rels/workbook.xml.rels")}
    return {
        sheet.get("name"): posixpath.normpath(posixpath.join("/xl", targets[value])).lstrip("/")
        for sheet in parsed(archive, WORKBOOK).iterfind("{*}sheets/{*}sheet")
        for key, value in sheet.items()
        if key.endswith("}id")
    }


def checked_formulas(archive: zipfile.ZipFile, name: str, limits: SizeLimits) -> list[tuple[int, int]]:
    """The row number and the position of each formula, in a sheet that is not too large to read."""
    sheet = archive.read(sheet_paths(archive)[name])
    check_extent(*_extent(sheet), limits)
    if strings := next((own for own in archive.namelist() if own.lower() == "xl/sharedstrings.xml"), None):
        lengths = [len(part) for part in re.split(rb"<(?:\w+:)?si[\s/>]", archive.read(strings))[1:]]
        limits.check_bytes(sum(lengths[int(found[1])] for found in _SHARED_STRING.finditer(sheet)))
    return [(int(line), column_number(letters.decode()) - 1) for letters, line in _FORMULA_CELL.findall(sheet)]


def column_number(reference: str) -> int:
    """From 1, of a cell such as AB12."""
    number = 0
    for letter in reference.rstrip("0123456789").upper():
        number = 26 * number + ord(letter) - ord("@")
    return number


def numbered(elements: Any, number_of: Callable[[str], int]) -> Iterator[tuple[int, Any]]:
    """Rows and cells may leave out their reference, and then follow the one before."""
    number = 0
    for element in elements:
        number = number_of(element.get("r")) if element.get("r") else number + 1
        yield number, element


def _extent(sheet: bytes) -> tuple[int, int]:
    """The cells that it spans, and those that it uses."""
    cells = _FILLED_CELL.findall(sheet)
    width = max((column_number(letters.decode()) for letters in {own for own, _ in cells}), default=0)
    height, count = max((int(line) for _, line in cells), default=0), len(cells)
    if _CELL_WITHOUT_REFERENCE.search(sheet):  # Each of those follows the one before.
        widths = [row.count(b"c>") + row.count(b"/>") for row in sheet.split(b"row>")]
        height += max(map(int, _ROW_NUMBER.findall(sheet)), default=0) + len(widths)
        width, count = width + max(widths), sum(widths)
    return width * height, count
