"""Random tables in random dialects come back with every untouched byte in its place."""

import re

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.files.tables import numbers, read, written

LABELS = st.text("abc é,;|\t\"'=\n:", max_size=6)


@st.composite
def typed_tables(draw):
    """The text between the gaps, the gaps as typed, the encoding, and the numbers with NaN in those gaps."""
    delimiter, end = (
        draw(st.sampled_from([",", ";", "\t", "|", "::", "  "])),
        draw(st.sampled_from(["\n", "\r\n", "\r"])),
    )
    decimal, encoding = draw(st.sampled_from(".,")), draw(st.sampled_from(["utf-8", "utf-8-sig", "cp1252", "utf-16"]))
    is_aligned, m, n = delimiter == "  ", draw(st.integers(5, 9)), draw(st.integers(2, 4))
    values = np.outer(np.arange(m) + 1.25, np.arange(n) + 1)
    values[tuple(np.transpose(draw(st.lists(st.tuples(st.integers(2, m - 1), st.integers(0, n - 1)), min_size=1))))] = (
        np.nan
    )
    gap, quotes_all = draw(st.sampled_from(["NA", "?", ".", "NULL", *[""] * (not is_aligned)])), draw(st.booleans())

    def cell(text):
        is_quoted = quotes_all or re.search(rf'["\n{re.escape(delimiter)}]', text) or (is_aligned and "\t" in text)
        return '"{}"'.format(text.replace('"', '""')) if is_quoted else text

    def line(cells):
        return " " * draw(st.integers(0, 2 * is_aligned)) + delimiter.join(cells) + end * draw(st.integers(1, 2))

    text = draw(st.sampled_from(["", f"Results{end}{end}"])) + line(map(cell, ["name", *"pqrs"[:n]]))
    for at, row in enumerate(values):
        spelled = ("\0" if np.isnan(own) else cell(f"{own:.2f}".replace(".", decimal)) for own in row)
        text += line([cell(f"r{at}{draw(LABELS)}z"), *spelled])
    return (text if draw(st.booleans()) else text.rstrip("\r\n")).split("\0"), cell(gap), encoding, values


@settings(max_examples=200)
@given(typed_tables())
def test_all_but_the_gaps_comes_back_byte_for_byte(table):
    pieces, gap, encoding, values = table
    dataset = read(gap.join(pieces).encode(encoding))
    assert np.array_equal(numbers(dataset), values, equal_nan=True)
    filled = written(dataset)
    found = re.fullmatch(r'("?-?\d+(?:[.,]\d+)??"?)'.join(map(re.escape, pieces)), filled.decode(encoding))
    assert found
    assert found[0].encode(encoding) == filled
