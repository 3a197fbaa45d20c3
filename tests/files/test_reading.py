"""A file as people save it gives the numbers of the clean one, or a message that names the cause."""

import gzip
import io
import re

import numpy as np
import openpyxl
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from rankfill.data.errors import InvalidInput, TooLarge
from rankfill.data.intake import SizeLimits
from rankfill.data.labels import Names
from tests.files.tables import CLEAN, NUMBERS, RATINGS, numbers, read, workbook, written

FRAME = pd.read_csv(io.StringIO(CLEAN))
RESAVED = {
    "semicolons and decimal commas": CLEAN.replace(",", ";").replace(".", ","),
    "tabs": CLEAN.replace(",", "\t"),
    "pipes": CLEAN.replace(",", "|"),
    "BOM and CRLF": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "bare CR": CLEAN.replace("\n", "\r"),
    "no last line end": CLEAN.rstrip(),
    "titles": "Results for 2024\n\nSource: the lab\n" + CLEAN,
    "padded titles": "Results,,,\nYear,2024,,\n,,,\n" + CLEAN,
    "sep line": "sep=;\n" + CLEAN.replace(",", ";"),
    "units line": CLEAN.replace("c\n", "c\n,kg,m,s\n", 1),
    "a line of groups": "who,size,size,size\n" + CLEAN,
    "a row of totals": CLEAN + "Total,12,17,37.5\n",
    "a footnote": CLEAN + "Source: the lab,,,\n",
    "notes with no separators": CLEAN + "\n* by the lab\nLast updated in May\n",
    "R's row names": CLEAN.replace("name,", ""),
    "aligned columns": FRAME.to_string(index=False, na_rep="?") + "\n",
    "aligned columns with spaces in cells": re.sub(",(?=[,\n])", ",?", CLEAN)
    .replace(",", "   ")
    .replace("bob", "b ob"),
    "double colons": CLEAN.replace(",", "::"),
    "prices": CLEAN.replace(",3,", ",$3,").replace(",5,", ",$5,").replace(",9,", ",$9,"),
    "postcodes": FRAME.assign(zip=["01234", "02139", "", "90210"]).to_csv(index=False),
    "empty rows": CLEAN.replace("\nbob", "\n\n,,,\n  \nbob") + ",,,\n\n",
    "trailing separators": CLEAN.replace("\n", ",,\n"),
    "some trailing separators": CLEAN.replace("12.5\n", "12.5,\n"),
    "spaces": CLEAN.replace(",", " , "),
    "all quoted": FRAME.to_csv(index=False, quoting=1),
    "quoted decimal commas": FRAME.to_csv(index=False, decimal=","),
    "pandas index": FRAME.to_csv(),
    "no header": CLEAN.partition("\n")[2],
    "years as names": CLEAN.replace("a,b,c", "2001,2002,2003"),
    "numbered columns": pd.DataFrame(NUMBERS).to_csv(index=False),
    "a line break in a label": CLEAN.replace("bob", '"bob, ""b""\n2nd"'),
    "an id and a date": FRAME.assign(patient_id=[5, 9, 2, 4], seen="01/02/2024").to_csv(index=False),
    **{
        f"gaps as {gap}": FRAME.to_csv(index=False, na_rep=gap)
        for gap in ("NA", "NaN", "n/a", "NULL", "?", "#N/A", ".", "..", ":")
    },
}


@pytest.mark.parametrize("encoding", ["utf-8-sig", "cp1252", "utf-16-le", "utf-16-be"])
def test_text_comes_back_in_its_own_encoding(encoding):
    typed = "\ufeff" * ("16" in encoding) + CLEAN.replace("ann", "Zoë").replace(",c\n", ",c €\n")
    dataset = read(typed.encode(encoding))
    assert dataset.labels.rows.at([0]) + dataset.labels.cols.at([2]) == ["Zoë", "c €"]
    assert written(dataset) == typed.replace(",,", ",7,").replace("9,\n", "9,22.5\n").encode(encoding)


@pytest.mark.parametrize("kind", RESAVED)
def test_a_resaved_csv_is_read_and_written_back_as_typed(kind):
    dataset = read(RESAVED[kind])
    assert np.array_equal(numbers(dataset), NUMBERS, equal_nan=True)
    filled = written(dataset).decode()
    assert np.allclose(
        numbers(read(filled, header=dataset.source.reading.header)), np.outer([1.5, 2.5, 3.5, 4.5], [1, 2, 5])
    )
    changed = [
        new for old, new in zip(RESAVED[kind].splitlines(True), filled.splitlines(True), strict=True) if old != new
    ]
    assert len(changed) == 2


def test_other_formats_give_the_same_numbers():
    rows = [["Title"], [], list(FRAME), *FRAME.astype(object).where(FRAME.notna(), None).to_numpy().tolist()]
    market = "%%MatrixMarket matrix coordinate real general\n4 3 10\n"
    market += "".join(f"{i + 1} {j + 1} {NUMBERS[i, j]}\n" for i, j in np.argwhere(~np.isnan(NUMBERS)))
    for content, format_name in (
        (gzip.compress(CLEAN.encode()), "csv"),
        (workbook([["Only notes here"]], rows), "xlsx"),
        (FRAME.to_parquet(), "parquet"),
        (market, "mtx"),
    ):
        assert np.array_equal(numbers(read(content, format_name)), NUMBERS, equal_nan=True)


@pytest.mark.parametrize(
    ("content", "options", "expected"),
    [
        ("1,2,3\n2,4,6\n3,6,\n", {}, [[1, 2, 3], [2, 4, 6], [3, 6, np.nan]]),
        ("1 2\n2 4\n3 nan\n", {}, [[1, 2], [2, 4], [3, np.nan]]),
        ('a,b\n"1,234.5",2\n3,"12,000"\n', {}, [[1234.5, 2], [3, 12000]]),
        ("a;b\n1.234,5;2\n3;-0,5\n", {}, [[1234.5, 2], [3, -0.5]]),
        ("a;b\n1.234;2\n3;5\n", {"decimal": ","}, [[1234, 2], [3, 5]]),
        ("a;b\n-200,0;2\n3,5;-200\n", {"missing": ["-200"]}, [[np.nan, 2], [3.5, np.nan]]),
        ("a,b\n1,none given\n2,3\n4,5\n", {"missing": ["none given"]}, [[1, np.nan], [2, 3], [4, 5]]),
        ("a,b\n1,Inf\n2,3\n4,5\n", {"missing": ["b:Inf"]}, [[1, np.nan], [2, 3], [4, 5]]),
        ("n,p,q,r,days\nA,x,u,s,1\nA,x,v,t,2\nB,y,u,s,3\nC,y,v,s,4\n", {}, [[1], [2], [3], [4]]),
        (",0\n1821,269\n1822,321\n", {}, [[269], [321]]),
        ("boat,a\n" + "".join(f"{own},1\n" for own in [*range(1, 12), *"ABCD"]), {}, [[1]] * 15),
        ('a "x::1::2\nb y"::3::4\n', {}, [[1, 2], [3, 4]]),
        ("id,y,x\n1,0,5\n2,1,6\n", {"exclude": ["Y"], "include": ["1"]}, [[1, 5], [2, 6]]),
        ("é,b\n1,2\n".encode("cp1252"), {"encoding": "cp1252"}, [[1, 2]]),
        ("a\tb\n1\t2\n".encode("utf-16"), {"encoding": "utf-16"}, [[1, 2]]),
        ("5,6\n7,8\n1,2\n", {"skip_lines": 1, "header": True}, [[1, 2]]),
        ("1,1,5\n1,2,6\n2,1,7\n", {"layout": "long"}, [[5, 6], [7, np.nan]]),
        ("score,who,what\n5,a,x\n6,a,y\n7,b,x\n", {}, [[5, 6], [7, np.nan]]),
        ("u,i,r\na,x,1\na,x,3\n", {"layout": "long", "duplicates": "mean"}, [[2]]),
    ],
)
def test_notations_and_options(content, options, expected):
    assert np.array_equal(numbers(read(content, **options)), expected, equal_nan=True)


CODED = "a,b\n" + "".join(f"{-200 if i % 5 == 0 else i},{-200 if i % 7 == 0 else i / 2}\n" for i in range(1, 30))


@pytest.mark.parametrize(
    ("content", "options", "words"),
    [
        (CLEAN.replace("12.5", "twelve"), {}, "line 3, column 4 (c) is not a number"),
        ("Title\n\n" + CLEAN.replace("12.5", "inf"), {}, "line 5, column 4 (c) is infinite"),
        ("1.5,x,3\n2,4,6\n3,6,9\n", {}, "line 1, column 2 is not a number"),
        ("n,a,b\nA,<0.1,n.d.\nB,2,4\nC,3,6\nD,4,8\n", {}, 'line 2, column 3 (b) is not a number: "n.d."'),
        ("a,b\n-,-\n2,4\n3,6\n4,8\n", {}, "line 2, column 1 (a) is not a number"),
        ("a,b\n1,2\n2,4\n3,-\n4,-\n5,-\n6,-\n7,5\n", {}, "line 4, column 2 (b) is not a number"),
        ("temp\n1\n\n4\n", {}, "Write NA"),
        ("a;b\n1,234;2\n3;5\n", {}, "decimals or thousands"),
        ("101,205,307\n" + "1.5,2.5,3.5\n" * 5, {}, "Line 1 may be a header"),
        (CLEAN.replace("5,12.5", "12.5"), {}, "Line 3 has 3 cells"),
        (CLEAN.replace("12.5", "12.5,1"), {}, "Line 3 has 5 cells"),
        ("a,b\n1.5,2,3\n2.5,3,4\n", {}, "The header has 2 names"),
        (CLEAN.replace("bob", '"bob'), {}, "never closed"),
        ("a,b\n1,5%\n2,0.07\n3,\n", {}, "another notation or unit"),
        ("a,b\n1,$5\n2,$6\n3,7 €\n", {}, "another notation or unit"),
        ("a,b\n1,(5)\n2,(6)\n3,(7)\n", {}, 'is not a number: "(5)"'),
        (CLEAN, {"missing": ["dd:0"]}, "no column dd"),
        ("a,b\nx,y\nz,w\n", {}, "no column of numbers"),
        ("", {}, "no rows"),
        ("a,b\n", {}, "no rows"),
        ("é,b\n1,2\n".encode("cp1252"), {"encoding": "utf-8"}, "`encoding`"),
        (CLEAN, {"encoding": "nonsense"}, "`encoding`"),
        (CLEAN, {"exclude": ["d"]}, "no column d"),
        (CODED, {}, "-200 stands in 9 cells"),
        (RATINGS + "7,x,5\n", {"layout": "long"}, "line 2 and line 8 is given twice"),
        (RATINGS + ",x,5\n", {"layout": "long"}, "line 8, column 1 (user) is empty"),
        (b"PK\x03\x04 broken", {"format": "xlsx"}, "not a valid xlsx"),
        (workbook([[1, 2]]), {"format": "xlsx", "sheet": "x"}, "no such sheet"),
        (b"PAR1", {"format": "parquet"}, "not a valid Parquet"),
        ("%%MatrixMarket matrix coordinate pattern general\n1 1 1\n1 1\n", {"format": "mtx"}, "real numbers"),
    ],
)
def test_what_cannot_be_read_is_named(content, options, words):
    with pytest.raises(InvalidInput, match=re.escape(words)):
        read(content, **options)


def test_a_code_can_be_declared_either_way():
    assert [len(read(CODED, **option).observed) for option in ({"missing": ["-200"]}, {"real": [-200]})] == [49, 58]


def test_ids_that_look_like_numbers_are_kept_as_typed():
    assert read(RATINGS, layout="long").labels.rows.array.to_pylist() == ["7", "007", "7.0"]


def test_a_file_that_unpacks_past_the_limit():
    with pytest.raises(TooLarge, match="1,000"):
        read(gzip.compress(b"1,2\n" * 10_000), limits=SizeLimits(10**6, 10**6, 1000))


CELLS = st.sampled_from(["", "NA", "1", "-2.5", "3e1", '"4"', " 5 "]) | st.text('019,;."\r\t -ea\ufeff', max_size=2)
TABLES = st.lists(st.lists(CELLS, min_size=3, max_size=3).map(",".join), max_size=6).map("\n".join)


@settings(max_examples=300)
@given(TABLES | st.text(alphabet='0123456789,;."\n\r\t -eNAa\ufeff', max_size=60))
def test_any_text_is_read_or_refused_and_what_is_read_can_be_written(content):
    try:
        dataset = read(content)
        filled = written(dataset).decode()
    except InvalidInput:
        return
    decided = dataset.source.reading.model_dump(include={"header", "skip_lines", "skip_footer", "delimiter", "decimal"})
    before, after = numbers(dataset), numbers(read(filled, real=["*"], **decided))  # Fills may look like a code.
    assert np.array_equal(after[~np.isnan(before)], before[~np.isnan(before)])
    assert np.array_equal(np.isnan(after), np.broadcast_to(np.isnan(before).all(axis=0), before.shape))


@pytest.mark.parametrize("delimiter", [",", ";", "\t"])
def test_lines_longer_than_the_csv_modules_limit_on_a_cell(delimiter):
    values = np.random.default_rng(0).standard_normal((3, 8000))
    text = "\n".join(delimiter.join(map(repr, row)) for row in values.tolist())
    assert np.array_equal(numbers(read(text)), values)


@given(st.lists(st.text(max_size=4), min_size=1, max_size=30), st.lists(st.text(max_size=2), max_size=5), st.data())
def test_labels_are_found_as_in_a_list(names, strangers, data):
    asked = data.draw(st.lists(st.sampled_from(names), max_size=5)) + strangers
    if any(names.count(name) > 1 for name in asked):
        with pytest.raises(InvalidInput, match="stands twice"):
            Names.of(names).find(asked)
    else:
        assert Names.of(names).find(asked).tolist() == [names.index(name) if name in names else -1 for name in asked]


def test_the_hash_of_stored_labels_is_fnv_1a():
    assert Names.of(["a", "foobar"]).indexed().hashes.tolist() == [0x85944171F73967E8, 0xAF63DC4C8601EC8C]


def test_a_workbooks_errors_and_labels_are_as_excel_shows_them():
    rows = [["id", "a", "b"], [1001, 1, 2], [1002, 2, "#N/A"], [1003, 3, "#DIV/0!"]]
    assert read(workbook(rows[:3]), "xlsx").labels.rows.array.to_pylist() == ["1001", "1002"]
    with pytest.raises(InvalidInput, match=r"row 4 of sheet Sheet, column 3 \(b\) is not a number"):
        read(workbook(rows), "xlsx")


def test_a_stray_cell_in_a_sheets_far_corner_is_refused_and_a_stray_style_is_not():
    book = openpyxl.load_workbook(io.BytesIO(workbook([[1, 2], [2, 4.5]])))
    book.active["XFD1048576"].number_format = "0.00"
    book.save(styled := io.BytesIO())
    assert numbers(read(styled.getvalue(), "xlsx")).tolist() == [[1, 2], [2, 4.5]]
    book.active["XFD1048576"] = "note"
    book.save(filled := io.BytesIO())
    with pytest.raises(TooLarge, match="stray"):
        read(filled.getvalue(), "xlsx")


@pytest.mark.parametrize(
    ("content", "n_entries"),
    [
        ("tag,user\n" + "".join(f"#t{k % 5},u{k % 6}\n" for k in range(30)), 30),
        ("movie,user\n" + "".join(f"Star Wars: {k % 5},u{k % 6}\n" for k in range(30)), 30),
        ("name,a,b\n*1,1,2\n*2,2,4\n*3,,\n", 4),
        ("age,a\n" + "<30,1\n>=30,2\n" * 9, 18),
    ],
)
def test_rows_and_levels_that_look_like_marks_are_data(content, n_entries):
    dataset = read(content)
    assert (len(dataset.observed), dataset.source.reading.skip_footer) == (n_entries, 0)
    assert not any(column.n_censored for column in dataset.source.reading.columns)


@pytest.mark.parametrize(
    ("content", "words"),
    [
        ("v\ta\n900\t9\n1.2 bn\t12\n800\t8\n700\t7\n", '"1.2 bn"'),
        ("v,a\n£1.20,1\n80 p,2\n£2.50,3\n", '"80 p"'),
        ("v,a\n1,1\n2,2\n$3,3\n5,5\n", '"$3"'),
        ("v,a\n1.5,1\nND,1\ntrace,1\nn.d.,1\nbdl,1\n" + "".join(f"{k % 9}.5,1\n" for k in range(200)), "trace"),
        ("fund,5%,50%\nx,1.5%,2.5%\ny,2.2%,4%\n", "may be a header"),
        ("v,a\n" + "5%,1\n" * 1000 + "0.05,1\n" + "7%,2\n" * 1000, "line 1002"),
        (CLEAN + "New York\n", "Line 6 has 1 cells"),
        (",0,1\na,1.5,2\nb,2.5,x\nc,3.5,4\nd,4.5,5\n", "exclude=1"),
    ],
)
def test_what_only_looks_like_a_flag_a_unit_or_a_note_is_asked(content, words):
    with pytest.raises(InvalidInput, match=re.escape(words)):
        read(content)


def test_a_cell_that_holds_only_the_delimiter_keeps_the_fills_in_their_rows():
    typed = 'tok,a,b\nx,1,2\n",",,\ny,2,4\nz,3,\nw,4,8\nv,5,10\n'
    assert written(read(typed)).decode().splitlines()[3:6] == ["y,2,4", "z,3,6", "w,4,8"]


def test_a_marked_column_has_one_notation_in_another_format():
    typed = "a;b\n1,5%;3\n-2,5%;-5\n3,5%;7\n;-9\n"
    assert written(read(typed), "tsv").decode().split()[2::2] == ["1.5%", "-2.5%", "3.5%", "-4.5%"]
