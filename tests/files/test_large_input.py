"""The way in for entries that are too many to sort in memory, here with its sizes turned down."""

import gzip
import io
import zipfile
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import scipy.sparse as sp
from hypothesis import given
from hypothesis import strategies as st

from rankfill.data import intake
from rankfill.data.errors import InvalidInput, TooLarge
from rankfill.data.intake import UNLIMITED
from rankfill.formats import numpy_files
from rankfill_worker.store.scratch import Scratch
from tests.files.tables import read


@pytest.fixture(scope="module")
def limits(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(intake, "_CELLS_AT_ONCE", 7)
        patch.setattr(intake, "_MOST_IN_MEMORY", 40)
        patch.setattr(numpy_files, "_BYTES_AT_ONCE", 9)
        yield replace(UNLIMITED, spill_file=Scratch(tmp_path_factory.mktemp("spill"), 0).blank_file)


def as_dictionary(observed):
    cells = list(zip(observed.rows.tolist(), observed.cols.tolist(), strict=True))
    assert cells == sorted(set(cells))
    return dict(zip(cells, observed.values.tolist(), strict=True))


VALUES = st.sampled_from([0, 1, -2.5]) | st.sampled_from([0, 1, -2.5, 0.1, 1e60, 1e-60, 2**24 + 1])
ENTRIES = st.lists(st.tuples(st.integers(0, 8), st.integers(0, 5), VALUES), min_size=1, max_size=60)


@given(ENTRIES, st.sampled_from(["last", "mean", "sum", "refuse"]))
def test_entries_in_any_order_keep_every_bit(limits, entries, duplicates):
    given_for = {}
    for row, col, value in entries:
        given_for.setdefault((row, col), []).append(value)
    rows, cols, values = zip(*entries, strict=True)
    arguments = (9, 6), np.array(rows), np.array(cols), np.array(values, dtype=float), limits, duplicates
    if duplicates == "refuse" and (twice := [cell for cell, own in given_for.items() if len(set(own)) > 1]):
        with pytest.raises(InvalidInput, match="row {}, column {} is given twice".format(*min(twice))):
            intake.from_entries(*arguments)
        return
    observed = intake.from_entries(*arguments)
    if duplicates in ("mean", "sum"):
        assert as_dictionary(observed) == {
            cell: pytest.approx(getattr(np, duplicates)(own), rel=1e-14) for cell, own in given_for.items()
        }
    else:
        assert as_dictionary(observed) == {cell: own[-1] for cell, own in given_for.items()}
        assert (observed.values.itemsize == 4) == (set(values) <= {0, 1, -2.5})


@pytest.mark.parametrize("dtype", [np.float64, np.float32, np.int16, bool])
@pytest.mark.parametrize("layout", ["coo", "csr", "csc"])
def test_each_sparse_layout(limits, layout, dtype, tmp_path):
    matrix = (100 * sp.random_array((13, 9), density=0.4, rng=0)).astype(dtype).tocoo()
    sp.save_npz(tmp_path / "m.npz", matrix.asformat(layout))
    expected = dict(zip(zip(matrix.row.tolist(), matrix.col.tolist(), strict=True), matrix.data.tolist(), strict=True))
    assert as_dictionary(numpy_files.read_npz(tmp_path / "m.npz", limits, "refuse")) == expected


def test_spilling_leaves_the_reserve_on_the_disk(limits, tmp_path):
    with pytest.raises(OSError, match="No space"):
        intake.from_dense(np.ones((9, 9)), replace(limits, spill_file=Scratch(tmp_path, 2**60).blank_file))


def _words_in_parquet():
    words = pa.DictionaryArray.from_arrays(np.zeros(20_000, np.int32), ["x" * 10_000])
    pq.write_table(pa.table({"word": words, "a": np.ones(20_000)}), file := io.BytesIO(), store_schema=False)
    return file.getvalue()


def _repeated_in_ods():
    space = "urn:oasis:names:tc:opendocument:xmlns:table:1.0"
    cell = '<t:table-cell t:number-columns-repeated="9000"><p>1</p></t:table-cell>'
    with zipfile.ZipFile(file := io.BytesIO(), "w") as archive:
        row = f'<t:table-row t:number-rows-repeated="9000">{cell}</t:table-row>'
        archive.writestr("content.xml", f'<t:table xmlns:t="{space}">{row}</t:table>')
    return file.getvalue()


@pytest.mark.parametrize(
    ("format_name", "packed"),
    [("parquet", _words_in_parquet), ("ods", _repeated_in_ods), ("csv", lambda: gzip.compress(bytes(1 << 24)) * 40)],
)
def test_a_small_file_that_swells_is_refused(format_name, packed):
    with pytest.raises(TooLarge):
        read(packed(), format_name, replace(UNLIMITED, max_bytes=150_000_000))
