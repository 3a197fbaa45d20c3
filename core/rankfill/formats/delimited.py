"""CSV and its kin. Arrow reads the cells; writing patches the original text, so all else stays as typed."""

import codecs
import csv
import io
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from itertools import chain, islice

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv
from bs4.dammit import UnicodeDammit

from rankfill.data.causes import quoted
from rankfill.data.errors import InvalidInput
from rankfill.data.reading import ReadOptions, Source
from rankfill.formats.dialect import BLANKS, BOM, Dialect
from rankfill.formats.fills import Fills, Word, by_row
from rankfill.formats.grid import Grid, Head, as_ids, is_note, names_each_row, owned_by_arrow
from rankfill.formats.head import HEAD_ROWS, find_head
from rankfill.formats.number_text import is_word

_HEAD_CHARACTERS, _ROWS_AT_ONCE = 1 << 18, 1 << 14
_BYTES_A_PIECE, _FIRST_PIECE_SHARE, _MOST_LINES_A_CELL = 1 << 25, 16, 1000
Row = tuple[int, list[str]]


def read_grid(content: memoryview, options: ReadOptions, head: Head | None, first_number: int = 1) -> Grid:
    """`first_number` is that of the first line, where the content is a later piece of a file."""
    text = bytes(content)
    encoding = options.encoding or UnicodeDammit(text, user_encodings=["utf-8", "cp1252"]).original_encoding
    with _explaining(encoding := encoding or "utf-8"):
        lines = _head_lines(_text(content, encoding), (head.skip_lines if head else options.skip_lines) or 0)
        dialect = Dialect(options.delimiter.replace("tab", "\t")) if options.delimiter else Dialect.of(lines)
        rows = list(islice(dialect.rows(_text(content, encoding)), len(lines)))
        head = head or find_head(rows, options)
        first_line = head.first_data_line
        [(width, _)] = Counter(len(cells) for line, cells in rows if line >= first_line).most_common(1)

        def data_rows() -> Iterator[Row]:
            rows = dialect.rows(_text(content, encoding), first_number)
            return (row for row in rows if row[0] >= first_number - 1 + first_line)

        if encoding != "utf-8" or dialect.character != dialect.delimiter:
            text = dialect.narrowed(text.decode(encoding)).encode()
        try:
            table, n_notes = _read_even(text, dialect, first_line, width), 0
        except pa.ArrowInvalid:
            table, n_notes = _read_uneven(data_rows(), width)
    filled = _without_blank_rows(table)
    if width == 1 and re.search(rb"[^\r\n](\n\n|\r\n\r\n|\r\r)\s*\S", text):
        raise InvalidInput("In a file of one column, an empty line may be a gap or nothing. Write NA for each gap.")
    return Grid(
        _fitted(head, filled),
        filled.columns,
        lambda row: f"line {next(islice(data_rows(), row, None))[0]}",
        len(table) - len(filled),
        dialect.delimiter,
        encoding,
        n_notes=n_notes,
    )


def read_pieces(content: memoryview, options: ReadOptions) -> Iterator[Grid]:
    """Two or more, or none if the file is small or cannot be cut. The first is short, and decides the dialect."""
    n_pieces = len(content) // _BYTES_A_PIECE
    if n_pieces < 2 or 0 in content[:1000]:  # A zero marks UTF-16 or UTF-32.
        return
    end = _record_end(content, 0, _BYTES_A_PIECE // _FIRST_PIECE_SHARE)
    if end > _BYTES_A_PIECE:
        return
    first = read_grid(content[:end], options, None)
    decided = options.model_copy(update={"delimiter": first.delimiter, "encoding": first.encoding})

    def place_of(row: int) -> str:
        """Of any row of the file."""
        for piece in pieces():
            if row < piece.n_rows:
                break
            row -= piece.n_rows
        return piece.place_of(row)

    def pieces() -> Iterator[Grid]:
        yield first
        start, stop, number = 0, end, 1
        for left in range(n_pieces, 0, -1):
            number += bytes(content[start:stop]).count(b"\n")
            start, stop = stop, _record_end(content, stop, stop + (len(content) - stop) // left)
            if re.search(rb"\S", content[start:stop]):
                piece = read_grid(content[start:stop], decided, Head(first.head.names, 0, 1), number)
                if len(piece.columns) < len(first.columns):
                    raise InvalidInput(f"From {piece.place_of(0)} on, the rows have fewer cells than those before.")
                yield piece

    yield replace(first, place_of=place_of)
    yield from islice(pieces(), 1, None)


def _record_end(content: memoryview, start: int, least: int) -> int:
    """Past the first line end from `least` on that is not within quotes, if one comes soon."""
    ends = [least + found.end() for found in islice(re.finditer(b"\n", content[least:]), _MOST_LINES_A_CELL)]
    n_quotes, at = 0, start
    for end in ends:
        n_quotes, at = n_quotes + bytes(content[at:end]).count(b'"'), end
        if n_quotes % 2 == 0:
            return end
    return ends[0] if len(ends) == _MOST_LINES_A_CELL else len(content)


def patched(source: Source, fills: Iterable[Fills]) -> Iterator[bytes]:
    reading = source.reading
    dialect, encoding = Dialect(reading.delimiter or ","), reading.encoding or source.options.encoding or "utf-8"
    encode = codecs.getincrementalencoder(encoding)().encode
    must_quote = reading.decimal == dialect.delimiter
    pending, row, out, size = by_row(fills, reading), 0, [], 0
    due = next(pending, None)
    for line, record in dialect.records(_text(source.content, encoding, keep_bom=True)):
        mark = BOM if line == 1 and record.startswith(BOM) else ""
        if line >= reading.first_data_line and not dialect.is_blank(record.removeprefix(mark)):
            if due and due[0] == row:
                body = record.removeprefix(mark).rstrip("\r\n")
                texts = [dialect.quoted(text) if must_quote or type(text) is Word else text for text in due[2]]
                record = mark + dialect.with_cells(body, due[1], texts) + record[len(mark) + len(body) :]
                due = next(pending, None)
            row += 1
        out.append(record)
        if (size := size + len(record)) > 1 << 18:
            yield encode("".join(out))
            out, size = [], 0
    yield encode("".join(out))


def _text(content: memoryview, encoding: str, keep_bom: bool = False) -> Iterator[str]:
    lines = io.TextIOWrapper(pa.BufferReader(content), encoding, newline="")
    first = next(lines, "")
    return chain([first if keep_bom else first.removeprefix(BOM)], lines)


def _head_lines(text: Iterator[str], n_skipped: int) -> list[str]:
    lines, size = [], 0
    for line in islice(text, n_skipped + HEAD_ROWS):
        lines.append(line)
        if "\0" in line:
            raise UnicodeError
        if (size := size + len(line)) > _HEAD_CHARACTERS and len(lines) > n_skipped + 12:
            break
    return lines


def _read_even(text: bytes, dialect: Dialect, first_line: int, width: int) -> pa.Table:
    names, has_quotes = [str(position) for position in range(width)], b'"' in text
    block_size = min(max(1 << 22, 4096 * width), 1 << 30)
    table = pyarrow.csv.read_csv(
        owned_by_arrow(text),
        pyarrow.csv.ReadOptions(column_names=names, skip_rows=first_line - 1, block_size=block_size),
        pyarrow.csv.ParseOptions(delimiter=dialect.character, newlines_in_values=has_quotes),
        pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(names, pa.string())),
    )
    if has_quotes and len(table):  # Arrow closes an open quote at the end of the file without a word.
        last = table.column(width - 1)[-1].as_py()
        if re.search(r"[\r\n]", last) or text.endswith(b'"' + last.replace('"', '""').encode()):
            raise pa.ArrowInvalid("a quote may be open")
    return table


def _read_uneven(rows: Iterator[Row], width: int) -> tuple[pa.Table, int]:
    """Rows may differ in their trailing separators, and notes may follow them, which are counted.

    A cell too many or too few could be anywhere, and is refused.
    """
    batches, used, shortest = [], 0, (width, 0, "")
    notes: list[Row] = []
    while some := list(islice(rows, _ROWS_AT_ONCE)):
        some, notes = [*notes, *some], []
        while some and len(some[-1][1]) != width and _is_note(some[-1][1], width) and len(notes) < HEAD_ROWS:
            notes.insert(0, some.pop())
        for line, cells in some:
            if any(cell.strip() for cell in cells[width:]):
                raise _uneven(len(cells), line, ", ".join(cells), width)
            while used < min(len(cells), width) and any(cell.strip() for cell in cells[used:]):
                used += 1
            shortest = min(shortest, (len(cells), line, ", ".join(cells))) if len(cells) < width else shortest
        batches.append(_batch([cells for _, cells in some], width))
    if shortest[0] < used:
        raise _uneven(*shortest, used)
    return pa.concat_tables([*batches, _batch([[" ".join(cells)] for _, cells in notes], width)]), len(notes)


def _is_note(cells: list[str], width: int) -> bool:
    """Prose has more words than a label that was cut off from its row, or stands under a far wider table."""
    is_prose = all(is_word(cell, ()) for cell in cells) and len(cells) <= max(1, width // 4)
    return is_note(cells) or (is_prose and len(cells[0].split()) > (1 if width > 10 else 2))


def _uneven(count: int, line: int, text: str, width: int) -> InvalidInput:
    return InvalidInput(f"Line {line} has {count} cells, but the other rows have {width}: {quoted(text)}.")


def _batch(rows: list[list[str]], width: int) -> pa.Table:
    columns = list(zip(*(cells[:width] + [""] * (width - len(cells)) for cells in rows), strict=True)) or [()] * width
    return pa.table({str(position): pa.array(column, pa.string()) for position, column in enumerate(columns)})


def _fitted(head: Head, table: pa.Table) -> Head:
    """The header must name every column in use. R leaves out the first, which holds its row names."""
    names, width = head.names, table.num_columns
    if not len(table):
        raise InvalidInput("The file has no rows of data.")
    if not names or (len(names) >= width and not any(names[width:])):
        return head
    if len(names) < width and not pc.any(pc.not_equal(as_ids(table.column(len(names))), "")).as_py():
        return head
    has_fractions = pc.any(pc.match_substring_regex(table.column(0), r"^\s*[+-]?\d*[.,]\d+\s*$")).as_py()
    if len(names) + 1 == width and names_each_row(table.column(0)) and not has_fractions:
        return replace(head, names=["", *names])
    raise InvalidInput(f"The header has {len(names)} names, but the rows have {width} cells.")


def _without_blank_rows(table: pa.Table) -> pa.Table:
    blank = np.arange(len(table))
    for column in table.columns:
        cells = column if len(blank) == len(table) else column.take(blank)
        blank = blank[pc.equal(pc.ascii_trim(cells, BLANKS), "").to_numpy()]
        if not len(blank):
            return table
    return table.take(np.delete(np.arange(len(table)), blank))


@contextmanager
def _explaining(encoding: str) -> Iterator[None]:
    try:
        yield
    except UnicodeError:
        raise InvalidInput(f"The file is not {encoding} text. Give its `encoding`, or its `format`.") from None
    except LookupError:
        raise InvalidInput("`encoding` does not name a text encoding.") from None
    except csv.Error as error:
        raise InvalidInput(f"The file is not valid CSV: {error}. Is a quotation mark left open?") from None
