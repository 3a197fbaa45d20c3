"""Finds the formulas whose saved values no longer hold once some cells have changed."""

from bisect import bisect_left, insort
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import count
from typing import Any

from openpyxl.formula.tokenizer import Token, Tokenizer, TokenizerError
from openpyxl.formula.translate import Translator, TranslatorError
from openpyxl.utils import range_boundaries

from rankfill.formats.workbooks.xlsx import column_number, numbered

_MOST_PASSES, _LAST = 20, 1 << 30
_FINDS_ITS_OWN_CELLS = ("INDIRECT(", "OFFSET(")
Rows = Iterator[tuple[int, Any]]
Range = tuple[str, int, int, int, int]
"""A sheet, and the first column and row and the last, from 1."""


class Changes:
    """A set of cells that can be asked for any within a range."""

    def __init__(self) -> None:
        self._lines: dict[str, dict[int, list[int]]] = defaultdict(lambda: defaultdict(list))

    def add(self, sheet: str, column: int, line: int) -> None:
        insort(self._lines[sheet.casefold()][column], line)

    def touch(self, within: Range) -> bool:
        sheet, left, top, right, bottom = within
        columns = self._lines[sheet.casefold()]
        near = range(left, right + 1) if right - left < len(columns) else [at for at in columns if left <= at <= right]
        return any(bisect_left(columns[at], top) < bisect_left(columns[at], bottom + 1) for at in near if at in columns)


@dataclass(frozen=True, slots=True)
class Formula:
    sheet: str
    column: int
    line: int
    reads: list[Range] | None
    """None where that cannot be told, as with a name or INDIRECT."""


def stale_cells(sheets: dict[str, Rows], changes: Changes) -> dict[str, set[tuple[int, int]]]:
    """By sheet: the column and the row of each formula that may depend on the changes, however indirectly."""
    waiting = [formula for name, rows in sheets.items() for formula in _formulas(name, rows)]
    stale: dict[str, set[tuple[int, int]]] = defaultdict(set)
    for passes in count(1):
        fresh = []
        for formula in waiting:
            if formula.reads is None or passes > _MOST_PASSES or any(map(changes.touch, formula.reads)):
                changes.add(formula.sheet, formula.column, formula.line)
                stale[formula.sheet].add((formula.column, formula.line))
            else:
                fresh.append(formula)
        if len(fresh) == len(waiting):
            break
        waiting = fresh
    return stale


def _formulas(name: str, rows: Rows) -> Iterator[Formula]:
    shared: dict[str, tuple[int, int, list[str] | None]] = {}
    for line, row in rows:
        for column, cell in numbered(row.iterfind("{*}c"), column_number) if row.find("{*}c/{*}f") is not None else ():
            if (formula := cell.find("{*}f")) is None:
                continue
            own = column, line, _operands(formula.text) if formula.text else None
            # Cells that share a formula have the text of the first, moved along with them.
            left, top, operands = shared.setdefault(formula.get("si"), own) if formula.get("t") == "shared" else own
            yield Formula(name, column, line, _ranges(operands, name, line - top, column - left))


def _operands(text: str) -> list[str] | None:
    try:
        tokens = Tokenizer(f"={text}").items
    except TokenizerError, IndexError:
        return None
    if any(token.type == Token.FUNC and token.value.upper().endswith(_FINDS_ITS_OWN_CELLS) for token in tokens):
        return None
    return [token.value for token in tokens if token.subtype == Token.RANGE]


def _ranges(operands: list[str] | None, own_sheet: str, down: int, across: int) -> list[Range] | None:
    if operands is None:
        return None
    ranges = []
    for operand in operands:
        sheet, _, cells = operand.rpartition("!")
        try:
            left, top, right, bottom = range_boundaries(Translator.translate_range(cells, down, across))
        except ValueError, TranslatorError:
            return None
        if ":" in sheet or not (top or ":" in cells):  # A run of sheets, or a short name.
            return None
        sheet = sheet.strip("'").replace("''", "'") or own_sheet
        ranges.append((sheet, left or 1, top or 1, right or _LAST, bottom or _LAST))
    return ranges
