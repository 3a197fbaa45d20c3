"""What the library and the client take, and what they give back."""

from decimal import Decimal

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
import scipy.sparse as sp
from hypothesis import given
from hypothesis import strategies as st
from pandas.testing import assert_frame_equal

import rankfill
import rankfill_client
from rankfill.data.reading import ReadOptions
from rankfill.export.filler import FillOptions
from rankfill.portable import requests
from tests.files.tables import CLEAN, NUMBERS
from tests.harness import T
from tests.problems import as_sparse

FULL = np.outer([1.5, 2.5, 3.5, 4.5], [1, 2, 5])
REFUSALS = rankfill.RankfillError, rankfill_client.RankfillError, ValueError
INDEXES = {
    "default": pd.RangeIndex(4),
    "a later range": pd.RangeIndex(5, 9),
    "shuffled": pd.Index([9, 2, 7, 0]),
    "named numbers": pd.Index([2001, 2005, 2002, 1999], name="year"),
    "repeated": pd.Index(["a", "a", "b", "b"]),
    "dates": pd.date_range("2024", periods=4, tz="Europe/Oslo"),
    "periods": pd.period_range("2024", periods=4, freq="Q"),
    "two levels": pd.MultiIndex.from_product([["x", "y"], [1, 2]]),
    "mixed": pd.Index([1, "b", 2.5, None]),
    "intervals": pd.interval_range(0, 4),
}
HEADERS = {
    "numbers": [0, 1, 2],
    "mixed": [5, "b", 1.5],
    "repeated": ["a", "a", "b"],
    "two levels": pd.MultiIndex.from_tuples([("x", 1), ("x", 2), ("y", 1)]),
    "dates": pd.date_range("2024", periods=3),
    "odd text": ["", " a ", "Total"],
}
BYSTANDERS = {
    "text": ["x", None, "y", "x"],
    "numbers as text": ["001", "2", None, "4"],
    "a word for totals": ["a", "b", "c", "Total"],
    "categories": pd.Categorical(["b", None, "a", "b"], ["z", "b", "a"]),
    "bins": pd.cut([1, 5, np.nan, 9], [0, 3, 10]),
    "flags": pd.array([True, None, False, True]),
    "dates": pd.to_datetime(["2024-01-01", None, "2024-03-01", "2024-03-01"]),
    "durations": pd.to_timedelta([1, 2, None, 4], "h"),
    "objects": [1, "b", {"c": 2}, None],
    "lists": [[1], [], None, [2, 3]],
    "bytes": [b"\xff", b"a", None, b""],
    "complex": [1j, 2, 3, 4],
    "nothing": [None] * 4,
}


def test_arrays_of_every_kind(tool, tmp_path):
    (tmp_path / "in.csv").write_text(CLEAN)
    sparse, table = as_sparse(NUMBERS), pa.table(dict(zip("abc", NUMBERS.T, strict=True)))
    hidden = np.ma.array(np.nan_to_num(NUMBERS, nan=99), mask=np.isnan(NUMBERS))
    lists = np.where(np.isnan(NUMBERS), None, NUMBERS).tolist()
    for data in NUMBERS, hidden, lists, sparse, sparse.tolil(), table, tmp_path / "in.csv", str(tmp_path / "in.csv"):
        assert tool.complete(data) == pytest.approx(FULL)
    assert tool.complete(hidden.data, mask=~hidden.mask) == pytest.approx(FULL)
    assert tool.complete(hidden.data, missing=99) == pytest.approx(FULL)
    assert tool.complete(np.float32(NUMBERS)).dtype == np.float32
    assert np.isnan(NUMBERS).sum() == 2


@pytest.mark.parametrize("kind", INDEXES)
def test_a_frame_keeps_its_index(tool, kind):
    given, expected = (pd.DataFrame(values, INDEXES[kind], list("abc")) for values in (NUMBERS, FULL))
    assert_frame_equal(tool.complete(given), expected)


@pytest.mark.parametrize("kind", HEADERS)
def test_a_frame_keeps_its_names_and_new_rows_are_matched_by_them(tool, kind):
    given, expected = (pd.DataFrame(values, columns=HEADERS[kind]) for values in (NUMBERS, FULL))
    assert_frame_equal(tool.complete(given), expected)
    assert_frame_equal(tool.fit(given).transform(given.iloc[:, [2, 0, 1]]), expected.iloc[:, [2, 0, 1]])


@pytest.mark.parametrize("kind", BYSTANDERS)
def test_what_is_not_a_number_passes_through(tool, kind):
    given, expected = (pd.DataFrame(values, columns=list("abc")) for values in (NUMBERS, FULL))
    for frame in given, expected:
        frame.insert(0, "other", BYSTANDERS[kind])
    assert_frame_equal(tool.complete(given), expected)


@pytest.mark.parametrize(
    "dtype", ["float32", "Float64", "Int64", "UInt8", "double[pyarrow]", "int64[pyarrow]", "Sparse[float]", object]
)
def test_a_column_keeps_its_type(tool, dtype):
    given, expected = (
        pd.DataFrame(
            {"a": [1, 2, 3, 4], "b": pd.Series([2, 4, 6, last], dtype=float).astype(dtype), "c": [3, 6, 9, 12]}
        )
        for last in (np.nan, 8)
    )
    assert_frame_equal(tool.complete(given), expected)
    if dtype is not object:
        assert_frame_equal(tool.fit(given).transform(given), expected)


def test_an_integer_column_gets_the_nearest_integer_that_it_can_hold(tool):
    frame = pd.DataFrame({"a": [10, 20, 30, 1.4, -5, 900], "b": pd.array([10, 20, 30, None, None, None], "UInt8")})
    assert tool.complete(frame).b.tolist() == [10, 20, 30, 1, 0, 255]


def test_options_name_columns_by_their_labels(tool):
    frame = pd.DataFrame(NUMBERS, columns=list("abc")).assign(y=[0, np.nan, 1, 0], price=Decimal("1.5"))
    filled = tool.complete(frame, exclude=["y", "price"], bounds={"columns": [{"column": "c", "upper": np.int64(20)}]})
    assert_frame_equal(filled, frame.fillna({"b": 7, "c": 20}))


def test_a_long_frame_comes_back_long(tool):
    frame = pd.DataFrame({"user_id": [7, 7, 5, 5, 9, 9], "item": list("xyxyxy"), "rating": [1, 2, 2, 4, 3, None]})[::-1]
    assert_frame_equal(tool.complete(frame), frame.fillna(6))
    assert_frame_equal(tool.complete(frame.dropna()), frame.dropna())
    assert tool.fit(frame).predict(row_labels=[9], cols=["y"]) == pytest.approx([6])


@pytest.mark.parametrize(
    ("data", "keywords", "words"),
    [
        ([[1, np.inf]], {}, "row 0, column 1 is infinite"),
        ([1, 2], {}, "2 dimensions"),
        ([[1j, 2]], {}, "real numbers"),
        ([["a", 2]], {}, "could not convert"),
        ([[np.nan]], {}, "Nothing is observed"),
        (sp.dia_array(np.eye(3)), {}, "filler zeros"),
        (pd.DataFrame({"a": ["x"]}), {}, "no column of numbers"),
        (T, {"sovler": "enm"}, "sovler"),
        (T, {"interval": 90}, "interval"),
        (T, {"mask": [[True]]}, "mask has the shape"),
        (T, {"exclude": ["a"]}, "is for tables"),
        (T, {"weights": T}, "only with the solver glrm"),
        (T, {"bounds": {"columns": [{"column": "z"}]}}, "named z"),
        ([[4], [None], [8]], {"fail_on": ["empty_rows"]}, "Nothing is observed in row 1"),
    ],
)
def test_a_refusal_names_the_cause(tool, data, keywords, words):
    with pytest.raises(REFUSALS, match=words):
        tool.complete(data, **keywords)


def test_every_option_is_routed_to_its_step():
    assert (set(ReadOptions.model_fields), set(FillOptions.model_fields)) == (requests.READING, requests.WRITING)


@given(st.permutations(range(4)), st.permutations(["a", "b", "c", "name"]))
def test_the_order_of_rows_and_columns_is_the_callers(rows, cols):
    given, expected = (pd.DataFrame(own, columns=list("abc")).assign(name=list("wxyz")) for own in (NUMBERS, FULL))
    assert_frame_equal(rankfill.complete(given.loc[rows, cols]), expected.loc[rows, cols])
