"""Matrix Market. The listed entries, zeros too, are observed."""

import io
import re
from collections.abc import Iterable, Iterator

import numpy as np
import scipy.io
import scipy.sparse as sp

from rankfill.data import intake
from rankfill.data.causes import quoted
from rankfill.data.entries import Observed
from rankfill.data.errors import InvalidInput
from rankfill.formats.damage import blaming
from rankfill.formats.number_writing import write_csv

_HEAD = re.compile(rb"(?:[ \t]*(?:%[^\n]*)?\r?\n)*")
_REAL_FIELD = re.compile(rb"(?i)\s(?:unsigned(?:-integer)?|integer|double)(?=\s)")
# scipy reads a number up to its first odd character, and drops the rest without a word.
_ODD = re.compile(rb"(?i)(?<!\S)(?!(?:-?(?:(?:\d++\.?\d*+|\.\d++)(?:e-?\d++)?|nan|inf(?:inity)?))(?!\S))\S+")


def read_mtx(content: memoryview, limits: intake.SizeLimits, duplicates: intake.Duplicates) -> Observed:
    with blaming("Matrix Market"):
        text = _as_plain_reals(content)
        n_rows, n_cols, count, layout, field, symmetry = scipy.io.mminfo(io.BytesIO(text))
        limits.check_shape((n_rows, n_cols))
        limits.check_entries(count)
        if field != "real":
            raise InvalidInput(f"The Matrix Market file must hold real numbers, but its field is {field}.")
        if count > len(content):
            raise InvalidInput(f"The Matrix Market file declares {count:,} entries, more than it holds.")
        matrix = scipy.io.mmread(io.BytesIO(text), spmatrix=False)
    if layout == "array":
        return intake.from_dense(np.asarray(matrix), limits)
    entries = sp.coo_array(matrix)
    zeros = np.arange(min(n_rows, n_cols) if symmetry == "skew-symmetric" else 0, dtype=entries.row.dtype)
    rows, cols, values = (
        np.append(entries.row, zeros),
        np.append(entries.col, zeros),
        np.append(entries.data, 0 * zeros),
    )
    return intake.from_entries((n_rows, n_cols), rows, cols, values, limits, duplicates)


def _as_plain_reals(content: memoryview) -> bytes:
    """Without Fortran's D for an exponent and its plus signs, which scipy misreads."""
    head = next(_HEAD.finditer(content))[0]
    body = bytes(content[len(head) :])
    if odd := re.search(rb"(?<![\sEeDd])\+\S*", body):
        raise InvalidInput(f"In the Matrix Market file, the exponent {quoted(odd[0].decode('latin-1'))} lacks its E.")
    body = body.translate(bytes.maketrans(b"Dd", b"ee"), b"+")
    if odd := _ODD.search(body):
        line = head.count(b"\n") + body.count(b"\n", 0, odd.start()) + 1
        raise InvalidInput(
            f"Line {line} of the Matrix Market file has {quoted(odd[0].decode('latin-1'))} for a number."
        )
    return _REAL_FIELD.sub(b" real", head, 1) + body


def write_mtx(shape: tuple[int, int], blocks: Iterable[np.ndarray]) -> Iterator[bytes]:
    """By coordinates, since the array layout runs down the columns and could not be streamed."""
    yield b"%%%%MatrixMarket matrix coordinate real general\n%d %d %d\n" % (*shape, shape[0] * shape[1])
    first = 1
    for block in blocks:
        rows, cols = np.indices((len(block), shape[1])).reshape(2, -1)
        for text in write_csv([np.column_stack([rows + first, cols + 1, block.ravel()])]):
            yield text.replace(b".0,", b" ")
        first += len(block)
