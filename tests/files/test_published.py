"""Files as they are published, through the command line and through an upload."""

import io
import re
import shlex
import subprocess
import uuid
from dataclasses import dataclass
from functools import partial

import numpy as np
import openpyxl
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pyreadstat
import pytest
import scipy.sparse as sp

import rankfill
from tests.files.office import converted, strict
from tests.files.tables import read, workbook
from tests.harness import RANKFILL, saved

DOUBLES = [["name", "a", "b"], ["w", 1, 2], ["x", 2, 4], ["y", 3, 6], ["z", 4, None]]
FILLED = "name,a,b\nw,1.0,2.0\nx,2.0,4.0\ny,3.0,6.0\nz,4.0,8.0\n"
MARKET = "%%MatrixMarket matrix coordinate "
PASSED = {
    "codes": ("ref,a,b\n1001,1,2\n1002,2,4\nB 17,3,6\n1004,4,{}\nC/2 9,5,10\nK-3,7,14\n", "", "8", "through: ref"),
    "aligned": ('  1.5    3.0   "red one"\n 12.0   24.0   "blue"\n  7.0      {}   "green two"\n', "?", "14", "spaces"),
    "flags": ("geo\t2020 \t2021 \nAT\t10 \t20 b\nBE\t45 \t90 p\nCZ\t30 \t{}\n", ": ", "60", "flagged numbers"),
    "dot": ("day,a,b\n2026-01-05,1,2\n2026-01-06,{},4\n2026-01-07,3,6\n", ".", "2", "filled 1 cell"),
    "star": ("shop,a,b\nA,1,2\nB,2,4\nC,3,6\n*New shop,4,{}\n", "", "8", "filled 1 cell"),
    "censored": (
        "id,a,b\n1,1,2\n2,2,4\n3,<0.5,3\n4,3,6\n5,4,{}\n",
        "",
        "8",
        "stay as typed and are not modelled: a (1)",
    ),
    "percent": ("a;b\n1;2,5 %\n2;5 %\n-3;{}\n", "", "-7,5 %", "filled 1 cell"),
    "empty": ("a,b,c\n1,2,\n2,4,\n3,{},\n", "", "6", "has no number: c (3)"),
    "ratings": ("user,item,rating\n1,10,1\n1,11,2\n2,10,2\n2,11,4\n3,10,3\n3,11,{}\n", "", "6", "long layout"),
    "movielens": (
        "1::10::1::900000001\n1::11::2::900000002\n2::10::2::900000003\n2::11::4::900000004\n"
        "3::10::3::900000005\n3::11::{}::900000006\n",
        "",
        "6",
        "long layout (column 1 by column 2: column 3)",
    ),
}


@dataclass
class Outcome:
    content: bytes | None
    told: str


@pytest.fixture(params=["command line", "upload"])
def fill(request, tmp_path):
    """Fills a file, with options as the command line or HTTP spells them."""

    def by_command(content, format_name, wanted, options):
        (path := tmp_path / f"in.{format_name}").write_bytes(content)
        out = tmp_path / f"{uuid.uuid4()}.{wanted}"
        done = subprocess.run(
            [RANKFILL, "complete", path, "-o", out, *shlex.split(options)], capture_output=True, text=True
        )
        assert done.returncode in (0, 2, 3), done.stderr
        return Outcome(out.read_bytes() if out.exists() else None, done.stderr)

    def by_upload(content, format_name, wanted, options):
        api = request.getfixturevalue("api")
        reply = api.post(f"/v1/matrices?format={format_name}&{options}", content=content)
        if reply.is_success:
            job = api.run(matrix_id=reply.json()["id"])
            download = api.get(f"/v1/jobs/{job['id']}/arrays/matrix", params={"format": wanted})
            if download.is_success:
                return Outcome(download.content, reply.text)
            reply = download
        assert reply.status_code == 422
        return Outcome(None, reply.json()["detail"])

    def run(content, format_name="csv", wanted="csv", options=""):
        way = by_command if request.param == "command line" else by_upload
        return way(content.encode() if isinstance(content, str) else content, format_name, wanted, options)

    run.is_command = request.param == "command line"
    return run


@pytest.mark.parametrize("kind", PASSED)
def test_an_ordinary_file_needs_no_option(fill, kind):
    text, gap, value, words = PASSED[kind]
    outcome = fill(text.format(gap))
    assert outcome.content.decode() == text.format(value)
    assert words in outcome.told or not fill.is_command


@pytest.mark.parametrize(
    "text",
    [
        "1::10::4::900000001\n1::11::2::900000002\n2::10::5::900000003\n",
        "user,item,rating\n1,10,4\n1,11,2\n2,10,5\n3,11,1\n3,12,\n",
        "1\t10\t4\t900000001\n1\t11\t2\t900000002\n2\t10\t5\t900000003\n",
    ],
)
def test_numeric_ids_make_a_long_file(api, text):
    reading = api.post("/v1/matrices?format=csv", content=text).json()["reading"]
    assert [column["role"] for column in reading["columns"]][:3] == ["row_id", "col_id", "number"]


def test_a_censored_cell_stays_in_its_range_everywhere(tool, tmp_path):
    (path := tmp_path / "lab.csv").write_text(PASSED["censored"][0].format(""))
    fit = tool.fit(path, interval=0.9)
    assert (fit.array()[2, 0], fit.array("upper")[2, 0], *fit.predict([2], [0])) == (0.5, 0.5, 0.5)
    assert fit.frame().a.tolist() == ["1", "2", "<0.5", "3", "4"]
    assert fit.frame("filled").column.tolist() == ["b"]
    fit.save(tmp_path / "model")
    assert rankfill.load(tmp_path / "model").predict([2], [0]) == 0.5


def test_one_refusal_names_every_cause_and_its_options_can_be_pasted(fill):
    truth = np.outer(np.arange(1, 21) * 100, np.arange(1, 10))
    rows, words = truth.astype(str).astype(object), ["n.d.", "-", "broken & lost", "it's", "x", "?!", "tbd", "-999"]
    for col, word in enumerate(words):
        rows[2 * col + 1, col] = word
    text = pd.DataFrame(rows, columns=[f"my col {name}" for name in "abcdefghi"]).to_csv(index=False)
    refusal = fill(text)
    assert refusal.content is None
    assert all(f'"{word}"' in refusal.told for word in words[:-1])
    assert "-999 stands in 1 cell" in refusal.told
    filled = fill(text, options=refusal.told.rpartition("first choice of each: ")[2].strip())
    assert np.allclose(pd.read_csv(io.BytesIO(filled.content)), truth)


def test_a_program_can_act_on_the_causes(tool, tmp_path):
    (path := tmp_path / "in.csv").write_text("a,b\n1,2\n2,4\n3,oops\n4,8\n")
    with pytest.raises(Exception, match="oops") as refusal:
        tool.complete(path)
    [cause] = (own if isinstance(own, dict) else own.model_dump() for own in refusal.value.causes)
    assert (cause["column"], cause["cells"]) == ("b", ["oops"])
    options = {own["name"]: own["value"] for own in cause["choices"][0]["options"]}
    assert tool.complete(path, **options)[2, 1] == pytest.approx(6)


def test_a_code_may_hold_for_one_column(fill):
    text = "a,b\n0,\n1,2\n2,4\n3,6\n4,0\n"
    outcome = fill(text, options="--missing=b:0" if fill.is_command else "missing=b:0")
    assert np.allclose(pd.read_csv(io.BytesIO(outcome.content)), np.outer(range(5), [1, 2]), atol=1e-6)


def test_new_rows_have_their_columns_codes(tool):
    fit = tool.fit(pd.DataFrame({"a": [1.0, 2, 3, 4], "b": [2.0, 4, 6, 5]}), missing="b:5")
    assert fit.transform([[5, 5]]).tolist() == [pytest.approx([5, 10], rel=1e-4)]


def test_a_file_with_no_header_counts_its_columns_from_one(tool, tmp_path):
    (path := tmp_path / "in.csv").write_text("w,1.5,,3\nx,2,,4\ny,3,,\n")
    with pytest.warns(UserWarning, match="observed in column 3"):
        tool.fit(path)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("real general\n2 2 4\n1 1 1.0D+02\n1 2 +2.0\n2 1 5d1\n2 2 1\n", [[100, 2], [50, 1]]),
        ("unsigned-integer general\n2 2 4\n1 1 1\n1 2 2\n2 1 2\n2 2 4\n", [[1, 2], [2, 4]]),
        ("integer skew-symmetric\n2 2 1\n2 1 3\n", [[0, -3], [3, 0]]),
    ],
)
def test_matrix_market(fill, text, expected):
    assert np.allclose(np.load(io.BytesIO(fill(MARKET + text, "mtx", "npy").content)), expected)


@pytest.mark.parametrize("number", ["3,5", "1.0+02", "1.0-02", "2x"])
def test_a_number_that_scipy_would_cut_short_is_refused(api, number):
    reply = api.post("/v1/matrices?format=mtx", content=f"{MARKET}real general\n1 1 1\n1 1 {number}\n")
    assert (reply.status_code, number[-2:] in reply.text) == (422, True)


def test_a_cell_stored_twice_is_summed_as_scipy_does(fill):
    matrix = sp.coo_array(([1.0, 1, 1, 2, 3, 1], ([0, 0, 0, 1, 1, 1], [0, 1, 1, 0, 1, 1])))
    assert np.array_equal(np.load(io.BytesIO(fill(saved(matrix)[1], "npz", "npy").content)), matrix.toarray())


@pytest.mark.parametrize("wanted", ["parquet", "csv", "xlsx"])
def test_uuids_pass_through(fill, wanted):
    keys = [uuid.UUID(int=number) for number in range(3)]
    table = pa.table({"key": pa.array([key.bytes for key in keys], pa.uuid()), "a": [1.0, 2, 3], "b": [2, 4, None]})
    pq.write_table(table, file := io.BytesIO())
    content = io.BytesIO(fill(file.getvalue(), "parquet", wanted).content)
    opened = {
        "csv": pd.read_csv,
        "xlsx": partial(pd.read_excel, engine="openpyxl"),
        "parquet": lambda own: pq.read_table(own).to_pydict(),
    }[wanted]
    assert [(str(key), b) for key, b in zip(*map(opened(content).get, ["key", "b"]), strict=True)] == [
        (str(key), 2 * at + 2) for at, key in enumerate(keys)
    ]


def test_formulas_show_the_fills_when_the_workbook_is_opened(fill, tmp_path):
    others = [["=Sheet!C5*10", "=A2+1", "=SUM(Sheet!B:B)"], ["=SUM(Sheet!C2:C5)"]]
    saved_by_office = converted(workbook(DOUBLES, others), "xlsx", "xlsx", tmp_path)
    filled = fill(saved_by_office, "xlsx", "xlsx").content
    untouched = openpyxl.load_workbook(io.BytesIO(filled), data_only=True)["s1"]
    assert [cell.value for cell in untouched[1]] == [None, None, 10]
    opened = openpyxl.load_workbook(io.BytesIO(converted(filled, "xlsx", "xlsx", tmp_path)), data_only=True)
    assert list(opened["s1"].values) == [(80, 21, 10), (20, None, None)]


def test_a_gap_that_holds_a_formula_keeps_it_and_is_told_at_once(fill):
    content = workbook([*DOUBLES, ["v", 5, "=NA()"]])
    outcome = fill(content, "xlsx", "xlsx")
    sheet = openpyxl.load_workbook(io.BytesIO(outcome.content)).active
    assert (sheet["C5"].value, sheet["C6"].value) == (8, "=NA()")
    assert re.search(r'"n_formulas":1|stays in the workbook: b \(1\)\n(.*\n)*.*filled 1 cell;', outcome.told)
    assert fill(content, "xlsx").content.decode() == FILLED + "v,5.0,10.0\n"


@pytest.fixture(scope="module")
def merged_workbooks(tmp_path_factory):
    book = openpyxl.load_workbook(io.BytesIO(workbook([["A title"], *DOUBLES[:4], ["y2", None, 6], DOUBLES[4]])))
    book.active.merge_cells("A1:C1")
    book.active.merge_cells("B5:B6")
    book.save(file := io.BytesIO())
    folder = tmp_path_factory.mktemp("office")
    others = {name: converted(file.getvalue(), "xlsx", name, folder) for name in ("xls", "ods", "xlsm")}
    return others | {"xlsx": file.getvalue(), "strict": strict(file.getvalue())}


@pytest.mark.parametrize("kind", ["xlsx", "strict", "xlsm", "xls", "ods"])
def test_every_workbook_with_its_merged_cells(fill, merged_workbooks, kind):
    content, format_name = merged_workbooks[kind], kind.replace("strict", "xlsx")
    assert read(content, format_name).observed.col_counts.tolist() == [5, 4]
    own = fill(content, format_name, format_name)
    if kind in ("xls", "ods"):
        assert "Ask for xlsx" in own.told
        own = fill(content, format_name, "xlsx")
    table = pd.read_excel(io.BytesIO(own.content), engine="calamine", header=None)
    assert table.iloc[-1].tolist() == ["z", 4, 8]


@pytest.mark.parametrize("format_name", ["dta", "sav", "xpt"])
def test_statistical_files_have_their_own_codes_and_labels(fill, format_name, tmp_path):
    sex, a = np.tile([1.0, 2], 20), np.arange(1.0, 41)
    frame = pd.DataFrame({"sex": sex, "a": a, "b": 2 * a, "tall": 160.0 + 20 * sex})
    labels = {"variable_value_labels": {"sex": {1: "woman", 2: "man", 9: "refused"}, "a": {1: "least"}}}
    path = tmp_path / "survey"
    if format_name == "sav":
        frame.loc[3, "sex"], frame.loc[6, "b"] = 9, 97
        pyreadstat.write_sav(frame, path, missing_ranges={"sex": [9], "b": [{"lo": 97, "hi": 99}]}, **labels)
    elif format_name == "dta":
        frame = frame.astype({"b": object})
        frame.loc[3, "sex"], frame.loc[6, "b"] = np.nan, "a"
        pyreadstat.write_dta(frame, path, missing_user_values={"b": ["a"]}, **labels)
    else:
        frame.loc[6, "b"] = np.nan
        pyreadstat.write_xport(frame, path)
    filled = pd.read_csv(io.BytesIO(fill(path.read_bytes(), format_name).content))
    assert np.allclose(filled.b, 2 * a, atol=0.5)
    assert filled.sex.tolist() == (sex.tolist() if format_name == "xpt" else ["woman", "man"] * 20)
    assert "Ask for csv or parquet" in fill(path.read_bytes(), format_name, format_name).told


@pytest.mark.parametrize("format_name", ["xls", "ods", "xlsm", "dta", "sav", "sas7bdat", "xpt"])
def test_a_damaged_file_is_named(api, format_name):
    reply = api.post("/v1/matrices", params={"format": format_name}, content=b"a,b\n1,2\n" * 200)
    assert (reply.status_code, "not a valid" in reply.text) == (422, True)
