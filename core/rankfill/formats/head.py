"""Finds what stands above a table's data: titles, the header, and a line of units."""

import re
from collections.abc import Sequence
from itertools import pairwise

from rankfill.data.causes import Cause, Choice, quoted
from rankfill.data.errors import InvalidInput
from rankfill.data.reading import ReadOptions
from rankfill.formats.grid import Head
from rankfill.formats.number_text import is_quantity, is_word, looks_numeric

HEAD_ROWS = 200


def find_head(rows: Sequence[tuple[int, list[str]]], options: ReadOptions) -> Head:
    """The titles and the header, from the first rows that are not blank, each with its line."""
    lines = [line for line, _ in rows if line > (options.skip_lines or 0)]
    cells = [[cell.strip() for cell in row] for line, row in rows if line > (options.skip_lines or 0)]
    if not cells:
        raise InvalidInput("The file has no rows of data.")
    numeric = _numeric_positions(cells[min(len(cells) // 2, 30) :], options)
    first = 0 if options.skip_lines is not None else _after_titles(cells, numeric, options)
    has_header, doubt = options.header, None
    if has_header is None and (has_header := _is_header(cells[first], cells[first + 1 :], numeric, options)) is None:
        has_header, doubt = (
            True,
            Cause(
                message=f"Line {lines[first]} may be a header or a row of data: {quoted(', '.join(cells[first]))}.",
                cells=cells[first][:10],
                choices=[Choice.of("If a header", "header", "true"), Choice.of("If data", "header", "false")],
            ),
        )
    data = first + has_header
    names = cells[first] if has_header else None
    while names and data < min(len(cells) - 1, first + 3) and _is_all_words(row := cells[data], numeric, options):
        if _count_names(row) > _count_names(names):  # The line above named groups of columns.
            names = row
        elif any(cell for position, cell in enumerate(row) if position not in numeric) or _count_names(row) < 2:
            break  # Not a line of units: it has a label of its own, or one word throughout.
        data += 1
    if data == len(cells):
        raise InvalidInput("The file has a header, but no rows of data.")
    return Head(names, lines[first] - 1, lines[data], doubt)


def _numeric_positions(rows: list[list[str]], options: ReadOptions) -> list[int]:
    """The columns that words do not dominate. One that is empty so far counts: its name is evidence of a header."""
    probe = rows[-20:]
    columns = ([row[position] for row in probe if position < len(row)] for position in range(max(map(len, probe))))
    return [
        position
        for position, column in enumerate(columns)
        if sum(is_word(cell, options.missing) and not is_quantity(cell) for cell in column)
        <= sum(map(is_quantity, column))
    ]


def _after_titles(rows: list[list[str]], numeric: list[int], options: ReadOptions) -> int:
    """A title has words, and fills less than the row below it, or far less than the table's width."""
    width = max(_extent(row) for row in rows[len(rows) // 2 :])
    first = 0
    for index, row in enumerate(rows[:-1]):
        has_words = any(is_word(cell, options.missing) for cell in row)
        is_short = _extent(row) < width and sum(map(bool, row)) <= max(1, width // 2)
        if not (has_words and (is_short or row[0].startswith("#")) and not _is_data(row, numeric, width)):
            break
        first = index + 1
    # A title may also hold a number, as in "Year, 2024". The header below gives it away.
    for index, row in enumerate(rows[first : first + 10], first):
        if _extent(row) >= width:
            return index if _is_all_words(row, numeric, options) else first
    return first


def _is_data(row: list[str], numeric: list[int], width: int) -> bool:
    return len(row) >= width and any(is_quantity(row[position]) for position in numeric if position < len(row))


def _is_header(row: list[str], below: list[list[str]], numeric: list[int], options: ReadOptions) -> bool | None:
    """None where it could be either."""
    is_marked_like_below = any(
        _is_marked(row, at) and 2 * sum(_is_marked(own, at) for own in below[:20]) > len(below[:20]) for at in numeric
    )
    if is_marked_like_below and all(is_quantity(row[at]) or not row[at] for at in numeric if at < len(row)):
        return None
    cells = [row[position] for position in numeric if position < len(row) and row[position]]
    numbers = list(filter(looks_numeric, cells))
    has_words = any(is_word(cell, options.missing) for cell in cells)
    if not numbers:
        return has_words or not numeric
    if not all(re.fullmatch(r"[0-9]{1,18}", cell) for cell in numbers) or len(set(numbers)) < len(numbers):
        return False
    # Whole numbers, all different: years or ids that name the columns, or just a first row of data.
    values = [int(cell) for cell in numbers]
    under = [other[p] for other in below[:20] for p in numeric if p < len(other) and looks_numeric(other[p])]
    whole_below = sum(re.fullmatch(r"-?[0-9]+", cell) is not None for cell in under) > 0.5 * len(under)
    steady = len(values) > 1 and len({b - a for a, b in pairwise(values)}) == 1
    years = all(1800 <= value <= 2200 for value in values) and sum(map(_is_year, under)) <= 0.2 * len(under)
    counted = values[:2] == [0, 1] if steady else row[:3] == ["", "0"]
    corner = not row[0] and len(numbers) >= _extent(row) - 1 and all(other[0] for other in below)
    if (steady and (years or has_words or corner)) or (counted and (corner or not whole_below)):
        return True
    if has_words or (len(values) >= 3 and (years or counted or (len(under) >= 12 and not whole_below))):
        return None
    return False


def _is_marked(row: list[str], position: int) -> bool:
    """Such as 25% or <5, which may be a value or a column's name."""
    return position < len(row) and is_quantity(row[position]) and not looks_numeric(row[position])


def _is_all_words(row: list[str], numeric: list[int], options: ReadOptions) -> bool:
    cells = [row[position] for position in numeric if position < len(row)]
    return not any(map(is_quantity, cells)) and 2 * sum(is_word(cell, options.missing) for cell in cells) > len(cells)


def _count_names(row: list[str]) -> int:
    return len(set(row) - {""})


def _is_year(cell: str) -> bool:
    return re.fullmatch(r"(1[89]|2[01])[0-9]{2}([.,][0-9]*)?", cell) is not None


def _extent(row: list[str]) -> int:
    """The width without trailing empty cells."""
    return next((position for position in range(len(row), 0, -1) if row[position - 1]), 0)
