"""The report as a file."""

import html
import re
import subprocess

from tests.files.tables import CLEAN
from tests.harness import RANKFILL, T
from tests.problems import low_rank


def test_it_is_small_and_loads_nothing(api):
    report = api.get(
        f"/v1/jobs/{api.run(matrix_id=api.upload(low_rank((3000, 700), 3, 0.1, noise=0.1)[1]))['id']}/report"
    )
    assert (len(report.content) < 1_500_000, "default-src 'none'" in report.headers["content-security-policy"]) == (
        True,
        True,
    )
    assert {source[:5] for source in re.findall(r'(?:src|href)="([^"]*)', report.text)} == {"data:"}


def test_its_command_does_the_same(api):
    matrix_id = api.post("/v1/matrices?format=csv", content=CLEAN).json()["id"]
    job = api.run(matrix_id=matrix_id, solver={"name": "enm", "seed": 3})
    command = html.unescape(re.search(r"<pre>(.*)</pre>", api.get(f"/v1/jobs/{job['id']}/report").text)[1])
    again = subprocess.check_output(command, shell=True, text=True)
    assert str(job["result"]["matrix"]).replace(" ", "") in again


def test_every_kind_and_state_has_one(api):
    failed = api.wait(api.submit(matrix=[[1], [None]], fail_on=["empty_rows"]))
    recovery = api.run("recoveries", operator={"matrix": [[1, 0], [0, 1]]}, measurements=[1, 0])
    for job, words in (
        (failed, "Nothing is observed in row 1"),
        (recovery, "Recovery"),
        (api.run("decompositions", matrix=[[0]]), "Decomposition"),
        (api.run(matrix=T, solver={"name": "als", "penalty": 1e9}), "<dd>0</dd>"),
    ):
        assert words in api.get(f"/v1/jobs/{job['id']}/report").text


def test_the_command_line_writes_one(tmp_path):
    (tmp_path / "in.csv").write_text(CLEAN.replace("ann", "<script>"))
    subprocess.run(
        [RANKFILL, "complete", "in.csv", "--report", "in.html"], cwd=tmp_path, check=True, capture_output=True
    )
    report = (tmp_path / "in.html").read_text()
    assert ("<mark>22.5</mark>" in report, "&lt;script&gt;" in report, "<script" in report) == (True, True, False)
