"""CSV and its kin. Arrow reads the cells; writing patches the original text, so all else stays as typed."""

import codecs
import csv
import io
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import chain, islice

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from rankfill.data.errors import InvalidInput
from rankfill.data.reading import Reading, ReadOptions
from rankfill.formats.fills import Fills, Word, by_row
from rankfill.formats.grid import HEAD_ROWS, Grid, find_head
from rankfill.formats.number_text import looks_numeric

# The rarer in ordinary text, the earlier.
_DELIMITERS = "\t;|,"
_BOM = "\ufeff"
_HEAD_CHARACTERS = 1 << 18


def read_grid(content: memoryview, options: ReadOptions) -> Grid:
    with _explaining(options):
        lines = _head_lines(content, options)
        delimiter = options.delimiter.replace("tab", "\t") if options.delimiter else _detect_delimiter(lines)
        rows = list(islice(_parsed(_text(content, options), delimiter), len(lines)))
        head = find_head(rows, options)
        [(width, _)] = Counter(len(cells) for line, cells in rows if line >= head.first_data_line).most_common(1)

        def data_rows() -> Iterator[tuple[int, list[str]]]:
            return (row for row in _parsed(_text(content, options), delimiter) if row[0] >= head.first_data_line)

        try:
            table, skipped = _read_cells(content, options, delimiter, head.first_data_line, width)
        except pa.ArrowInvalid:
            table, skipped = _read_uneven(data_rows(), width), 0
        _check_shape(head.names, table)
    filled = _without_blank_rows(table)
    if width == 1 and re.search(rb"[^\r\n](\n\n|\r\n\r\n|\r\r)\s*\S", content):
        raise InvalidInput("In a file of one column, an empty line may be a gap or nothing. Write NA for each gap.")
    empty_rows = skipped + len(table) - len(filled)
    return Grid(
        head, filled.columns, lambda row: f"line {next(islice(data_rows(), row, None))[0]}", empty_rows, delimiter
    )


def patched(content: memoryview, options: ReadOptions, reading: Reading, fills: Iterable[Fills]) -> Iterator[bytes]:
    delimiter = reading.delimiter or ","
    encode = codecs.getincrementalencoder(options.encoding)().encode
    raw_cell = re.compile(rf'(?:^|{re.escape(delimiter)})((?:"(?:[^"]|"")*")?[^{re.escape(delimiter)}]*)')
    must_quote = reading.decimal == delimiter
    pending, row, out, size = by_row(fills, reading.decimal), 0, [], 0
    due = next(pending, None)
    for line, record in _records(_text(content, options, keep_bom=True), delimiter):
        if line >= reading.first_data_line and not _is_blank(record.removeprefix(_BOM), delimiter):
            if due and due[0] == row:
                mark = _BOM if line == 1 and record.startswith(_BOM) else ""
                body = record.removeprefix(mark).rstrip("\r\n")
                # With a delimiter in front, a first cell that is empty is matched like any other.
                cells = raw_cell.findall(f"x{delimiter}{body}")[1:] if '"' in body else body.split(delimiter)
                cells += [""] * (due[1][-1] + 1 - len(cells))
                for position, text in zip(due[1], due[2], strict=True):
                    cells[position] = _quoted(text, delimiter) if must_quote or type(text) is Word else text
                record = mark + delimiter.join(cells) + record[len(mark) + len(body) :]
                due = next(pending, None)
            row += 1
        out.append(record)
        if (size := size + len(record)) > 1 << 18:
            yield encode("".join(out))
            out, size = [], 0
    yield encode("".join(out))


def _quoted(text: str, delimiter: str) -> str:
    return '"{}"'.format(text.replace('"', '""')) if set(text) & {delimiter, '"', "\r", "\n"} else text


def _text(content: memoryview, options: ReadOptions, keep_bom: bool = False) -> Iterator[str]:
    lines = io.TextIOWrapper(pa.BufferReader(content), options.encoding, newline="")
    first = next(lines, "")
    return chain([first if keep_bom else first.removeprefix(_BOM)], lines)


def _head_lines(content: memoryview, options: ReadOptions) -> list[str]:
    lines, size = [], 0
    for line in islice(_text(content, options), (options.skip_lines or 0) + HEAD_ROWS):
        lines.append(line)
        if "\0" in line:
            raise UnicodeError
        if (size := size + len(line)) > _HEAD_CHARACTERS and len(lines) > (options.skip_lines or 0) + 12:
            break
    return lines


def _records(lines: Iterator[str], delimiter: str) -> Iterator[tuple[int, str]]:
    """Each record's first line number and its text, which quotes may carry over several lines."""
    number = 1
    for line in lines:
        parts = [line]
        if '"' in line:
            next(csv.reader(chain([line.removeprefix(_BOM)], _noting(lines, parts)), delimiter=delimiter))
        yield number, "".join(parts)
        number += len(parts)


def _noting(lines: Iterator[str], seen: list[str]) -> Iterator[str]:
    for line in lines:
        seen.append(line)
        yield line
    raise InvalidInput("A quotation mark in the file is never closed.")


def _parsed(lines: Iterator[str], delimiter: str) -> Iterator[tuple[int, list[str]]]:
    for number, record in _records(lines, delimiter):
        if not _is_blank(record, delimiter):
            yield number, next(csv.reader([record], delimiter=delimiter))


def _is_blank(record: str, delimiter: str) -> bool:
    return not record.strip(f'{delimiter} \t\r\n"')


def _detect_delimiter(lines: list[str]) -> str:
    """The one that cuts the most lines into equally many cells, and the most cells into numbers."""

    def score(delimiter: str) -> float:
        try:
            rows = [row for row in csv.reader(lines[-30:], delimiter=delimiter) if row]
        except csv.Error:  # It leaves a very long line in one piece, which is past the limit on a cell.
            return 0
        [(width, count)] = Counter(map(len, rows)).most_common(1) or [(0, 0)]
        cells = [cell.strip() for row in rows if len(row) == width for cell in row[:200]]
        numeric = sum(not cell or looks_numeric(cell) for cell in cells) / len(cells) if width > 1 else 0
        # A decimal comma makes a comma look like a fair delimiter, so a rarer one that cuts evenly wins.
        return numeric and count * (numeric + (delimiter != ",")) / len(rows)

    best = max(_DELIMITERS, key=score)
    return best if score(best) else " " if score(" ") else ","


def _read_cells(
    content: memoryview, options: ReadOptions, delimiter: str, first_line: int, width: int
) -> tuple[pa.Table, int]:
    names = [str(position) for position in range(width)]
    blank: list[None] = []

    def skip_if_blank(row: pyarrow.csv.InvalidRow) -> str:
        blank.append(None)
        return "skip" if _is_blank(row.text, delimiter) else "error"

    quoted = re.search(b'"', content) is not None
    block_size = min(max(1 << 22, 4096 * width), 1 << 30)
    table = pyarrow.csv.read_csv(
        pa.BufferReader(content),
        pyarrow.csv.ReadOptions(
            column_names=names, skip_rows=first_line - 1, encoding=options.encoding, block_size=block_size
        ),
        pyarrow.csv.ParseOptions(delimiter=delimiter, newlines_in_values=quoted, invalid_row_handler=skip_if_blank),
        pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(names, pa.string())),
    )
    if quoted and re.search(r"[\r\n]", table.column(width - 1)[-1].as_py()):
        raise pa.ArrowInvalid("Arrow closes an open quote at the end of the file without a word")
    return table, len(blank)


def _read_uneven(rows: Iterator[tuple[int, list[str]]], width: int) -> pa.Table:
    """Rows may differ in their trailing separators. A cell too many or too few could be anywhere, and is refused."""
    even, used, shortest = [], 0, (width, 0)
    for line, cells in rows:
        if any(cell.strip() for cell in cells[width:]):
            raise InvalidInput(f"Line {line} has {len(cells)} cells, but the other rows have {width}.")
        while used < min(len(cells), width) and any(cell.strip() for cell in cells[used:]):
            used += 1
        shortest = min(shortest, (len(cells), line))
        even.append(cells[:width] + [""] * (width - len(cells)))
    if shortest[0] < used:
        raise InvalidInput(f"Line {shortest[1]} has {shortest[0]} cells, but the other rows have {used}.")
    return pa.table(
        {str(position): pa.array(column, pa.string()) for position, column in enumerate(zip(*even, strict=True))}
    )


def _check_shape(names: list[str] | None, table: pa.Table) -> None:
    if names and any(names[table.num_columns :]):
        raise InvalidInput(f"The header has {len(names)} names, but the rows have {table.num_columns} cells.")
    if (
        names
        and len(names) < table.num_columns
        and pc.any(pc.not_equal(pc.utf8_trim_whitespace(table.column(len(names))), "")).as_py()
    ):
        raise InvalidInput(f"The header has {len(names)} names, but the rows have {table.num_columns} cells.")


def _without_blank_rows(table: pa.Table) -> pa.Table:
    blank = np.arange(len(table))
    for column in table.columns:
        cells = column if len(blank) == len(table) else column.take(blank)
        blank = blank[pc.equal(pc.ascii_trim(cells, ' \t\r\n"'), "").to_numpy()]
        if not len(blank):
            return table
    return table.take(np.delete(np.arange(len(table)), blank))


@contextmanager
def _explaining(options: ReadOptions) -> Iterator[None]:
    try:
        yield
    except UnicodeError:
        raise InvalidInput(
            f"The file is not {options.encoding} text. Give its `encoding`, such as cp1252 or utf-16."
        ) from None
    except LookupError:
        raise InvalidInput("`encoding` does not name a text encoding.") from None
    except csv.Error as error:
        raise InvalidInput(f"The file is not valid CSV: {error}. Is a quotation mark left open?") from None
