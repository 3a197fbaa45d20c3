"""Numbers as people write them."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from rankfill.data.causes import Cause, Choice
from rankfill.data.errors import InvalidInput
from rankfill.data.reading import ReadOptions
from rankfill.kernels.arrays import Floats

_USUAL_GAPS = ("", "na", "nan", "n/a", "#n/a", "null", "none", "?", "n.a.", "<na>", "\\n", ".", "..", "...", ":")
_SPACES = " \u00a0\u202f"
# In the order of preference.
_CONVENTIONS = ((".", None), (",", None), (".", ","), (",", "."), (",", " "), (".", " "), (".", "'"))
FLAG = r" +b?c?d?e?f?n?p?r?s?u?z?"
"""Eurostat's, which follow a number or a colon, in the order of the alphabet."""
COLON_GAP = r":( +[a-z]{1,3})?"
CENSOR = r"(?:[<>]=?|[≤≥]) *"
_UNIT = r"[$€£¥₹%]"


@dataclass(frozen=True)
class Notation:
    decimal: str
    thousands: str | None
    own_gaps: tuple[str, ...] = ()

    @classmethod
    def detect(cls, cells: Iterable[str], options: ReadOptions, delimiter: str | None) -> tuple[Notation, list[Cause]]:
        """The plainest notation that reads the most of these cells, and a doubt if another reads them otherwise."""
        marked = pa.array(
            sorted(cell for cell in set(map(str.strip, cells)) if not cell.lstrip("-").isdigit()), pa.string()
        )
        candidates = [cls(*marks, tuple(options.missing)) for marks in _allowed_conventions(options)]
        read = {notation: marked.filter(pc.match_substring_regex(marked, notation.pattern)) for notation in candidates}
        best = max(candidates, key=lambda notation: len(read[notation]))
        in_doubt = (
            [cell for cell in read[best].to_pylist() if best.decimal in cell]
            if best.decimal == "," or delimiter == ";"
            else []
        )
        if in_doubt and any(other.thousands == best.decimal and read[other] == read[best] for other in candidates):
            choices = [
                Choice.of("If decimals", "decimal", best.decimal),
                Choice.of("If thousands", "thousands", best.decimal),
            ]
            message = f"In numbers such as {in_doubt[0][:60]}, '{best.decimal}' may mark decimals or thousands."
            return best, [Cause(message=message, cells=in_doubt[:1], choices=choices)]
        return best, []

    @cached_property
    def gaps(self) -> frozenset[str]:
        return frozenset(text.strip().lower() for text in (*_USUAL_GAPS, *self.own_gaps))

    @property
    def gaps_among_words(self) -> frozenset[str]:
        """In a category, None is a level."""
        return self.gaps - {"none"}

    @cached_property
    def pattern(self) -> str:
        group = f"[{_SPACES}]" if self.thousands == " " else f"[{self.thousands}]"
        whole = rf"(?:[0-9]+|[1-9][0-9]{{0,2}}(?:{group}[0-9]{{3}})+)" if self.thousands else "[0-9]+"
        digits = rf"(?:{whole}(?:[{self.decimal}][0-9]*)?|[{self.decimal}][0-9]+)(?:[eE][+-]?[0-9]+)?"
        return rf"^[+\-−]?(?:{digits}|(?i:inf|infinity))$"  # noqa: RUF001

    def parse(self, cells: pa.ChunkedArray) -> tuple[Floats, np.ndarray]:
        """The numbers, NaN elsewhere, and the positions of the cells that are neither numbers nor gaps."""
        if (self.decimal, self.thousands) == (".", None):
            try:
                usual = pc.if_else(pc.is_in(cells, self._spelled_gaps), pa.scalar(None, cells.type), cells)
                return self._without_codes(usual.cast(pa.float64())), np.zeros(0, dtype=int)
            except pa.ArrowInvalid:
                pass  # Spaces, an unusual spelling or a stray word: look at each cell.
        cells = pc.utf8_trim_whitespace(cells.fill_null(""))
        is_gap = pc.is_in(pc.utf8_lower(cells), pa.array(self.gaps))
        is_number = pc.and_not(pc.match_substring_regex(cells, self.pattern), is_gap)
        numbers = self.plain(pc.if_else(is_number, cells, pa.scalar(None, cells.type))).cast(pa.float64())
        return self._without_codes(numbers), np.flatnonzero(~pc.or_(is_gap, is_number).to_numpy())

    def without_codes(self, numbers: Floats) -> Floats:
        """A code such as -200 is a gap however it is spelled."""
        codes = [float(text.replace(",", ".")) for text in self.own_gaps if _CODE.fullmatch(text)]
        return np.where(np.isin(numbers, codes), np.nan, numbers) if codes else numbers

    @cached_property
    def _spelled_gaps(self) -> pa.Array:
        return pa.array({spelled for text in self.gaps for spelled in (text, text.upper(), text.title())})

    def _without_codes(self, numbers: pa.ChunkedArray) -> Floats:
        return self.without_codes(numbers.to_numpy())

    def plain(self, numbers: pa.ChunkedArray) -> pa.ChunkedArray:
        groups = _SPACES if self.thousands == " " else self.thousands or ""
        for old, new in *((mark, "") for mark in groups), (self.decimal, "."), ("−", "-"):  # noqa: RUF001
            numbers = pc.replace_substring(numbers, old, new)
        return numbers


def is_word(cell: str, own_gaps: Sequence[str]) -> bool:
    """Neither a gap nor a number in any notation."""
    return not (cell.lower() in _USUAL_GAPS or cell in own_gaps or looks_numeric(cell) or _FLAGGED_GAP.match(cell))


def without_marks(cell: str, has_flags: bool = True) -> tuple[str, str | None]:
    """The number in a cell such as <0.5, 20 b or $5, and how any unit is written around it. Other cells stay."""
    found = _MARKED.fullmatch(cell)
    if not (found and (has_flags or not found["flag"]) and looks_numeric(number := found["sign"] + found["number"])):
        return cell, None
    return number, f"{found['before']}#{found['after']}" if found["before"] or found["after"] else None


def is_quantity(cell: str) -> bool:
    """A number, with or without such marks."""
    return looks_numeric(cell) or looks_numeric(without_marks(cell)[0])


def looks_numeric(cell: str) -> bool:
    return _ANY_NUMBER.match(cell) is not None


def _allowed_conventions(options: ReadOptions) -> list[tuple[str, str | None]]:
    if options.decimal and options.decimal == options.thousands:
        raise InvalidInput("`decimal` and `thousands` must differ.")
    conventions = (*_CONVENTIONS, (",", "'"))
    return [(d, t) for d, t in conventions if options.decimal in (None, d) and options.thousands in (None, t)]


_CODE = re.compile(r"(?i)[+-]?([0-9]+([.,][0-9]*)?(e[+-]?[0-9]+)?|inf(inity)?)")
_FLAGGED_GAP = re.compile(f"{COLON_GAP}$")
_MARKED = re.compile(
    rf"(?:{CENSOR})?(?P<sign>-?)(?P<before>(?:{_UNIT}\s?)?)(?P<number>.{{1,40}}?)(?P<after>(?:\s?{_UNIT})?)(?P<flag>{FLAG})?"
)
_ANY_NUMBER = re.compile("|".join(f"(?:{Notation(*marks).pattern})" for marks in _CONVENTIONS))
