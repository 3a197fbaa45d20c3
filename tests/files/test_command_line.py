"""`rankfill complete`"""

import gzip
import json
import os
import pty
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

from tests.files.tables import CLEAN, RATINGS
from tests.harness import RANKFILL
from tests.tables import members, meters

FILLED = CLEAN.replace(",,", ",7,").replace("9,\n", "9,22.5\n")


@pytest.fixture
def run(tmp_path):
    (tmp_path / "in.csv").write_text(CLEAN)

    def complete(*arguments):
        done = subprocess.run([RANKFILL, "complete", *arguments], cwd=tmp_path, capture_output=True, text=True)
        assert "Traceback" not in done.stderr
        return done

    return complete


def test_csv_goes_to_standard_output_and_the_summary_to_standard_error(run):
    done = run("in.csv")
    assert (done.returncode, done.stdout) == (0, FILLED)
    assert "read 4 x 3" in done.stderr
    assert "filled 2 cells; rank 1" in done.stderr


def test_no_file_is_replaced_unasked(run, tmp_path):
    assert (run("in.csv", "-o", "in.csv").returncode, (tmp_path / "in.csv").read_text()) == (2, CLEAN)
    assert (run("in.csv", "-o", "in.csv", "--force").returncode, (tmp_path / "in.csv").read_text()) == (0, FILLED)
    assert [path.name for path in tmp_path.iterdir()] == ["in.csv"]


def test_many_files_and_one_that_is_bad(run, tmp_path):
    (tmp_path / "bad.csv").write_text(CLEAN.replace("12.5", "x"))
    (tmp_path / "packed.csv.gz").write_bytes(gzip.compress(CLEAN.encode()))
    np.save(tmp_path / "array.npy", [[1, 2], [2, 4], [3, np.nan]])
    done = run("bad.csv", "in.csv", "packed.csv.gz", "array.npy", "-o", "out")
    assert (done.returncode, "bad.csv: The cell at line 3" in done.stderr, "--missing" in done.stderr) == (
        2,
        True,
        True,
    )
    assert sorted(path.name for path in (tmp_path / "out").iterdir()) == ["array.npy", "in.csv", "packed.csv.gz"]
    assert gzip.decompress((tmp_path / "out/packed.csv.gz").read_bytes()).decode() == FILLED
    assert np.load(tmp_path / "out/array.npy")[2, 1] == pytest.approx(6)


def test_a_doubtful_result_is_written_with_its_own_status(run):
    done = run("in.csv", "--solver", "enm", "--set", "max_iterations=1")
    assert (done.returncode, "not_converged" in done.stderr, len(done.stdout.splitlines())) == (3, True, 5)


def test_a_long_file(run, tmp_path):
    (tmp_path / "long.csv").write_text(RATINGS.removesuffix("7.0,y,\n"))
    (tmp_path / "asked.csv").write_text("user,item\n7.0,y\n")
    assert "--top" in run("long.csv", "--layout", "long").stderr
    assert run("long.csv", "--layout", "long", "--top", "3").stdout == "user,item,rating\n7.0,y,6.0\n"
    assert run("long.csv", "--layout", "long", "--pairs", "asked.csv").stdout.endswith("7.0,y,6.0,False\n")


@pytest.mark.parametrize(
    "arguments",
    [["nothing.csv"], ["in.csv", "--solver", "x"], ["in.csv", "--set", "tau=1"], ["in.csv", "-o", "no/x.csv"]],
)
def test_a_bad_call_is_refused(run, arguments):
    done = run(*arguments)
    assert (done.returncode, done.stdout, len(done.stderr.splitlines())) == (2, "", 1)


def test_progress_shows_on_a_terminal(run, tmp_path):
    screen, terminal = pty.openpty()
    options = {"cwd": tmp_path, "stderr": terminal, "env": os.environ | {"TERM": "xterm"}, "check": True}
    subprocess.run([RANKFILL, "complete", "in.csv", "-o", "out.csv"], **options)
    assert b"iteration" in os.read(screen, 1 << 16)


def test_help_loads_no_numerics():
    code = "import sys, rankfill_service.cli.commands; print({'numpy', 'numba', 'pydantic'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"


def test_types_and_time_are_told_and_draws_and_bounds_are_written_beside(run, tmp_path):
    table = members().given.assign(remark=["late", "", "moved", ""] * 100)
    table.to_csv(tmp_path / "club.csv", index=False)
    done = run(
        "club.csv",
        "-o",
        "out.csv.gz",
        "--draws",
        "2",
        "--interval",
        "0.9",
        "--types",
        "visits:number",
        "--filled",
        "new.csv",
    )
    assert done.returncode == 0
    for words in "free text: remark (200)", "number: age, visits", "category: retired, zone, plan", "words right":
        assert words in done.stderr
    out, lower, upper, first, second = (
        pd.read_csv(tmp_path / f"out{mark}.csv.gz") for mark in ("", ".lower", ".upper", ".draw-1", ".draw-2")
    )
    assert (out.fee.between(lower.fee, upper.fee) & first.plan.notna() & (first.name == table.name)).all()
    assert ((first.fee != second.fee) == table.fee.isna()).mean() > 0.98
    listed = pd.read_csv(tmp_path / "new.csv")
    assert listed.value[listed.column == "plan"].tolist() == out.plan[table.plan.isna()].tolist()
    assert f"filled {len(listed):,} cells" in done.stderr
    meters().given.to_csv(tmp_path / "meters.csv", index=False)
    assert "time: date; cycles, in steps: 24, 168" in run("meters.csv").stderr
    assert "give -o" in run("meters.csv", "--draws", "2").stderr
    assert "give -o" in run("meters.csv", "--set", "interval=0.9").stderr


def test_inspect_tells_how_a_file_would_be_read(tmp_path, tool):
    meters().given.assign(note=lambda own: [f"n{at}" if at % 2 else "" for at in range(len(own))]).to_csv(
        path := tmp_path / "meters.csv", index=False
    )
    lines = [line.split() for line in subprocess.check_output([RANKFILL, "inspect", path], text=True).splitlines()]
    given = pd.read_csv(path)
    assert lines[2][1:3] == ["date", "time,"]
    assert [int(line[-1].replace(",", "")) for line in lines[2 : 2 + given.shape[1]]] == given.isna().sum().tolist()
    assert tool.inspect(path) == json.loads(subprocess.check_output([RANKFILL, "inspect", path, "--json"]))


def test_a_bound_names_its_column(run, api):
    assert run("in.csv", "--bounds", "C::20").stdout == FILLED.replace("22.5", "20")
    assert "named d" in run("in.csv", "--bounds", "d:0:").stderr
    stored = api.post("/v1/matrices?format=csv", content=CLEAN).json()
    job = api.run(matrix_id=stored["id"], bounds={"columns": [{"label": "c", "upper": 20}]})
    assert job["result"]["matrix"][3][2] == 20


def test_a_toy_file_waits_for_no_compiler(tmp_path):
    (path := tmp_path / "toy.csv").write_text("1,2,5\n2,4,10\n3,6,15\n4,8,\n")
    command = [sys.executable, "-X", "importtime", "-m", "rankfill_service.cli", "complete", path, "-q"]
    run = subprocess.run(command, capture_output=True, text=True, check=True)
    assert (run.stdout.splitlines()[-1], "llvmlite" in run.stderr) == ("4,8,20", False)
