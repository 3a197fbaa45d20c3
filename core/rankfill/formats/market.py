"""Matrix Market. The listed entries, zeros too, are observed."""

import io
from collections.abc import Iterable, Iterator

import numpy as np
import scipy.io
import scipy.sparse as sp

from rankfill.data import intake
from rankfill.data.entries import Observed
from rankfill.data.errors import InvalidInput
from rankfill.formats.damage import blaming
from rankfill.formats.number_text import write_csv


def read_mtx(content: memoryview, limits: intake.SizeLimits, duplicates: intake.Duplicates) -> Observed:
    with blaming("Matrix Market"):
        n_rows, n_cols, count, layout, field, _ = scipy.io.mminfo(io.BytesIO(content))
        limits.check_shape((n_rows, n_cols))
        limits.check_entries(count)
        if field not in ("real", "integer", "double"):
            raise InvalidInput(f"The Matrix Market file must hold real numbers, but its field is {field}.")
        if count > len(content):
            raise InvalidInput(f"The Matrix Market file declares {count:,} entries, more than it holds.")
        matrix = scipy.io.mmread(io.BytesIO(content))
    if layout == "array":
        return intake.from_dense(np.asarray(matrix), limits)
    entries = sp.coo_array(matrix)
    return intake.from_entries((n_rows, n_cols), entries.row, entries.col, entries.data, limits, duplicates)


def write_mtx(shape: tuple[int, int], blocks: Iterable[np.ndarray]) -> Iterator[bytes]:
    """By coordinates, since the array layout runs down the columns and could not be streamed."""
    yield b"%%%%MatrixMarket matrix coordinate real general\n%d %d %d\n" % (*shape, shape[0] * shape[1])
    first = 1
    for block in blocks:
        rows, cols = np.indices((len(block), shape[1])).reshape(2, -1)
        for text in write_csv([np.column_stack([rows + first, cols + 1, block.ravel()])]):
            yield text.replace(b".0,", b" ")
        first += len(block)
