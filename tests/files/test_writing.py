"""What comes back."""

import io
from decimal import Decimal

import numpy as np
import openpyxl
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import scipy.io

from rankfill.data.errors import InvalidInput
from rankfill.data.reading import ReadOptions
from tests.files.tables import CLEAN, RATINGS, outputs, read, workbook, written


def test_known_cells_stay_as_typed():
    typed = 'code;x;y\r\n"a;1";001;2,00\r\nb;2,0;"4"\r\n\r\n=c;3;NA\r\n'
    assert written(read(typed)).decode() == typed.replace("NA", "6")


def test_whole_numbers_and_empty_columns():
    dataset = read("a,b,c\n4,3,\n8,6,\n9,,\n")
    assert written(dataset).decode().splitlines()[-1] == "9,6.75,"
    assert written(dataset, whole_numbers=True).decode().splitlines()[-1] == "9,7,"
    assert written(dataset, fill_empty_columns=True).decode().splitlines()[-1] == "9,6.75,7.875"


def test_the_filled_cells_are_listed_and_their_labels_stay_text():
    listed = written(read(CLEAN.replace("dee", "=1+1")), name="filled").decode()
    assert listed == "row,column,value\ncy,b,7.0\n'=1+1,c,22.5\n"


def test_a_long_file_gives_its_blanks_its_top_or_other_pairs():
    dataset = read(RATINGS, layout="long")
    assert written(dataset).decode() == RATINGS.replace("y,\n", "y,6\n")
    assert written(dataset, name="top", n=5).decode() == "user,item,rating\n7.0,y,6.0\n"
    for asked in "item,user\ny,7.0\nx,8\n", "7.0,y\n8,x\n":
        answer = b"".join(outputs(dataset).pairs(memoryview(asked.encode()), ReadOptions(format="csv")))
        assert answer.decode() == "user,item,rating,unknown\n7.0,y,6.0,False\n8,x,2.0,True\n"
    with pytest.raises(InvalidInput, match="Choose what to get"):
        written(read(RATINGS.removesuffix("7.0,y,\n"), layout="long"))


def test_a_workbook_keeps_all_but_its_gaps():
    rows = [["Report"], [], ["name", "a", "b"], ["x", 1, 2], ["y", 2, "NA"], ["z", 3, 6], ["w", None, 8], ["v", 5]]
    book = openpyxl.load_workbook(io.BytesIO(workbook(rows, [["=SUM(1,2)"]])))
    file = io.BytesIO()
    book.active["C5"].number_format = "0.00"
    book.save(file)
    filled = openpyxl.load_workbook(io.BytesIO(written(read(file.getvalue(), "xlsx"), "xlsx")))
    assert [row[1:] for row in filled.active.iter_rows(min_row=4, values_only=True)] == [
        (k, 2 * k) for k in range(1, 6)
    ]
    assert (filled.active["A1"].value, filled.active["C5"].number_format, filled["s1"]["A1"].value) == (
        "Report",
        "0.00",
        "=SUM(1,2)",
    )


def test_text_stays_text_in_a_new_workbook():
    sheet = openpyxl.load_workbook(io.BytesIO(written(read(CLEAN.replace("ann", "=1+1")), "xlsx"))).active
    assert (sheet["A2"].value, sheet["A2"].data_type, sheet["D5"].value) == ("=1+1", "s", 22.5)


def test_parquet_keeps_its_types_and_its_index():
    frame = pd.DataFrame(
        {
            "a": np.float32([1, 2, 3, np.nan]),
            "b": pd.array([2, None, 6, 8], "Int64"),
            "c": [3, 6, 9, 12],
            "when": pd.date_range("2024", periods=4),
        },
        index=pd.Index(list("wxyz"), name="key"),
    )
    filled = pd.read_parquet(io.BytesIO(written(read(frame.to_parquet(), "parquet"), "parquet", whole_numbers=True)))
    pd.testing.assert_frame_equal(filled, frame.fillna(4))


def test_factors_come_with_their_labels_and_arrays_in_any_format():
    dataset = read(CLEAN)
    assert list(pd.read_csv(io.BytesIO(written(dataset, name="u")))["id"]) == ["ann", "bob", "cy", "dee"]
    assert list(pd.read_parquet(io.BytesIO(written(dataset, "parquet", name="vt")))) == ["a", "b", "c"]
    expected = np.outer([1.5, 2.5, 3.5, 4.5], [1, 2, 5])
    assert np.allclose(scipy.io.mmread(io.BytesIO(written(dataset, "mtx")), spmatrix=False).toarray(), expected)
    assert np.allclose(np.load(io.BytesIO(written(dataset, "npy"))), expected)


def test_nanoseconds_and_decimals_come_back_as_they_were():
    times = pa.array([1, 2, 3], pa.timestamp("ns", "UTC"))
    prices = [Decimal("1.10"), None, Decimal("3.30")]
    pq.write_table(pa.table({"t": times, "a": [1.0, 2, 3], "price": prices}), file := io.BytesIO())
    dataset = read(file.getvalue(), "parquet")
    filled = pq.read_table(io.BytesIO(written(dataset, "parquet")))
    assert (filled["t"].chunk(0), filled["price"].to_pylist()) == (
        times,
        [Decimal("1.10"), Decimal("2.20"), Decimal("3.30")],
    )
    assert written(dataset).decode().splitlines()[3] == "1970-01-01 00:00:00.000000003Z,3.0,3.30"
