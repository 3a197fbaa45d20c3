"""What calamine does not tell of an OpenDocument spreadsheet: its extent, and its merged cells."""

import zipfile

from lxml import etree

from rankfill.data.intake import SizeLimits
from rankfill.formats.workbooks.extent import Span, check_extent

_TABLE = "{urn:oasis:names:tc:opendocument:xmlns:table:1.0}"


def checked_merges(archive: zipfile.ZipFile, limits: SizeLimits) -> dict[str, list[Span]]:
    """By sheet. calamine unfolds the repeated cells of every sheet on opening, so all are checked."""
    merged: dict[str, list[Span]] = {}
    top = height = width = n_used = n_bytes = n_spanned = 0
    spans: list[Span] = []
    tags = f"{_TABLE}table-row", f"{_TABLE}table"
    for _, element in etree.iterparse(archive.open("content.xml"), tag=tags, resolve_entities=False):
        if element.tag == tags[1]:
            merged[element.get(f"{_TABLE}name")], spans = spans, []
            n_spanned, top, height, width = n_spanned + height * width, 0, 0, 0
            continue
        left, n_rows = 0, _count(element, "rows-repeated")
        for cell in element:
            n_cols = _count(cell, "columns-repeated")
            if len(cell) or any(key.endswith(("value-type", "formula")) for key in cell.attrib):
                height, width, n_used = top + n_rows, max(width, left + n_cols), n_used + 1
                n_bytes += n_rows * n_cols * sum(map(len, cell.itertext()))
                down, across = _count(cell, "rows-spanned"), _count(cell, "columns-spanned")
                spans += [((top, left), (top + down - 1, left + across - 1))] * (down * across > 1)
            left += n_cols
        top += n_rows
        check_extent(n_spanned + height * width, n_used, limits)
        limits.check_bytes(n_bytes)
        element.clear()
    return merged


def _count(element: etree._Element, what: str) -> int:
    return int(element.get(f"{_TABLE}number-{what}", 1))
