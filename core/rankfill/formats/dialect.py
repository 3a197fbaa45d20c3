"""How a text file is cut into records and cells."""

import csv
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import chain

from rankfill.data.errors import InvalidInput
from rankfill.formats.number_text import is_quantity, is_word, looks_numeric

BOM = "\ufeff"
BLANKS = ' \t\r\n"'
"""A row whose cells hold only these is no row of data."""
# Arrow and the csv module take one character, so a longer separator is turned into this one.
_STAND_IN = "\x1f"
_LONG_SEPARATORS = {"spaces": r"[ \t]+", "aligned": r"[ \t]{2,}|\t", "::": "::"}
_QUOTED = r'"(?:[^"]|"")*+"'


@dataclass(frozen=True)
class Dialect:
    delimiter: str
    """A character; `::`; `spaces` for any run of those; or `aligned` for two or more, where cells hold single ones."""

    @classmethod
    def of(cls, lines: list[str]) -> Dialect:
        """The one that cuts the most lines into equally many cells, and the most cells into numbers.

        csv.Sniffer knows nothing of numbers: it takes a decimal comma, or the colon of a time, for the delimiter.
        """
        lines = [line for line in lines if line.strip()][-30:]
        # A decimal comma makes a comma look like a fair delimiter, so a rarer one that cuts evenly wins.
        scores = {own: cls(own)._score(lines, float(own != ",")) for own in ("\t", ";", "|", "::", ",")}
        best = max(scores, key=scores.__getitem__)
        spaces = max(map(cls, ("spaces", "aligned")), key=lambda own: own._evenness(lines))
        words = (cell for line in lines for cell in re.sub(_QUOTED, "", line[:4000]).split()[:200])
        if scores[best]:  # Between spaces, a comma may be a decimal mark.
            are_numbers = [looks_numeric(cell) for cell in words if best in cell]
            is_spaced = 2 * sum(are_numbers) >= max(len(are_numbers), 1)
        else:
            best, is_spaced = ",", spaces._evenness(lines) > cls(",")._evenness(lines)
        if not is_spaced or spaces._score(lines, 0) <= scores[best]:
            return cls(best)
        is_single = "\t" not in "".join(lines) and cls(" ")._evenness(lines) > spaces._evenness(lines)
        return cls(" ") if is_single else spaces

    @property
    def character(self) -> str:
        """The delimiter of `narrowed` text."""
        return _STAND_IN if self.delimiter in _LONG_SEPARATORS else self.delimiter

    def narrowed(self, text: str) -> str:
        if self.delimiter not in _LONG_SEPARATORS:
            return text
        text = text.replace(_STAND_IN, "?")
        if '"' in text:
            margin = "[ \t]*" if self._has_margins else ""
            cell_start = rf"(?:(?<![^\r\n{BOM}]){margin}|({self._separator}))({_QUOTED})?"
            text = re.sub(cell_start, lambda found: _STAND_IN * bool(found[1]) + (found[2] or ""), text)
        else:
            text = re.sub(self._separator, _STAND_IN, text)
        margins = rf"{_STAND_IN}(?:(?<![^\r\n{BOM}].)|(?![^\r\n]))"
        return re.sub(margins, "", text) if self._has_margins else text

    def records(self, lines: Iterator[str], number: int = 1) -> Iterator[tuple[int, str]]:
        """Each record's first line number and its text, which quotes may carry over several lines."""
        for line in lines:
            parts = [line]
            if '"' in line:
                read = chain([line.removeprefix(BOM)], _noting(lines, parts, number))
                next(csv.reader(map(self.narrowed, read), delimiter=self.character))
            yield number, "".join(parts)
            number += len(parts)

    def rows(self, lines: Iterator[str], first_number: int = 1) -> Iterator[tuple[int, list[str]]]:
        """Those that are not blank, with their line numbers."""
        for number, record in self.records(lines, first_number):
            if not self.is_blank(record):
                yield number, next(csv.reader([self.narrowed(record)], delimiter=self.character))

    def is_blank(self, record: str) -> bool:
        if record.strip(BLANKS + ("" if self._has_margins else self.delimiter)):
            return False
        cells = next(csv.reader([self.narrowed(record)], delimiter=self.character), [])
        return not "".join(cells).strip(BLANKS)

    def with_cells(self, record: str, positions: list[int], texts: list[str]) -> str:
        """The record, less its line end, with these cells replaced. All else stays as it is typed."""
        joint = "  " if self._has_margins else self.delimiter
        if '"' not in record and not self._has_margins:
            cells, joints = record.split(joint), None
        else:
            margin = len(record) - len(record.lstrip(" \t")) if self._has_margins else 0
            pairs = self._cell_and_separator.findall(record, margin)
            pairs = pairs[: [separator for _, separator in pairs].index("") + 1]
            cells, joints = [cell for cell, _ in pairs], [record[:margin], *(own for _, own in pairs[:-1])]
        cells += [""] * (positions[-1] + 1 - len(cells))
        for position, text in zip(positions, texts, strict=True):
            cells[position] = text
        if joints is None:
            return joint.join(cells)
        return "".join(chain.from_iterable(zip(joints + [joint] * len(cells), cells, strict=False)))

    def quoted(self, text: str) -> str:
        return '"{}"'.format(text.replace('"', '""')) if re.search(rf'{self._separator}|["\r\n]', text) else text

    @property
    def _has_margins(self) -> bool:
        return self.delimiter in ("spaces", "aligned")

    @property
    def _separator(self) -> str:
        return _LONG_SEPARATORS.get(self.delimiter) or re.escape(self.delimiter)

    @cached_property
    def _cell_and_separator(self) -> re.Pattern[str]:
        return re.compile(rf"((?:{_QUOTED})?(?:(?!{self._separator}).)*+)({self._separator}|\Z)", re.DOTALL)

    def _even_rows(self, lines: list[str]) -> tuple[list[list[str]], float]:
        """Those of the commonest width, and their share."""
        try:
            rows = [row for row in csv.reader(map(self.narrowed, lines), delimiter=self.character) if row]
        except csv.Error:  # It leaves a very long line in one piece, which is past the limit on a cell.
            return [], 0
        [(width, count)] = Counter(map(len, rows)).most_common(1) or [(0, 0)]
        return ([row for row in rows if len(row) == width], count / len(rows)) if width > 1 else ([], 0)

    def _evenness(self, lines: list[str]) -> float:
        return self._even_rows(lines)[1]

    def _score(self, lines: list[str], bonus: float) -> float:
        rows, share = self._even_rows(lines)
        cells = [cell.strip() for row in rows for cell in row[:200]]
        numeric = sum(is_quantity(cell) or not is_word(cell, ()) for cell in cells) / max(len(cells), 1)
        return numeric and share * (numeric + bonus)


def _noting(lines: Iterator[str], seen: list[str], number: int) -> Iterator[str]:
    for line in lines:
        seen.append(line)
        yield line
    raise InvalidInput(f"A quotation mark on line {number} is never closed.")
