"""Every refusal is problem details that name the place, and queues nothing."""

import io
import json
import zipfile

import numpy as np
import pytest
import scipy.sparse as sp

from tests.harness import T, saved

NAN, INF = float("nan"), float("inf")


def entries(**changes):
    return {"entries": {"n_rows": 2, "n_cols": 2, "rows": [0, 1], "cols": [0, 1], "values": [1, 2]} | changes}


def assert_problem(reply, status, words):
    assert (reply.status_code, reply.headers["content-type"]) == (status, "application/problem+json"), reply.text
    assert reply.json()["status"] == status
    assert words in reply.json()["detail"]


@pytest.mark.parametrize(
    ("request_body", "words"),
    [
        ({"matrix": [[1, 2], [3]]}, "matrix[1]"),
        ({"matrix": [[1, "2"]]}, "matrix[0][1]"),
        ({"matrix": [[1, True]]}, "matrix[0][1]"),
        ({"matrix": [[1, 2], [INF, 4]]}, "row 1, column 0 is infinite"),
        ({"matrix": [[1, 1e200]]}, "row 0, column 1"),
        ({"matrix": [[None, NAN, 1]]}, "matrix[0][1] is NaN"),
        ({"matrix": []}, "no cells"),
        ({"matrix": [[]]}, "no cells"),
        ({"matrix": [[None, None], [None, None]]}, "Nothing is observed"),
        ({"matrix": [[1, 2]], "mask": [[1, 1], [1, 1]]}, "mask has 2 rows"),
        ({"matrix": [[1, 2]], "mask": [[1]]}, "mask[0]"),
        ({"matrix": [[1, 2]], "mask": [[1, 2]]}, "mask[0][1]"),
        ({"matrix": [[1, None]], "mask": [[1, 1]]}, "mask[0][1]"),
        ({"matrix": [[0, 2], [3, 0]], "mask": [[1, 0], [0, 1]]}, "inverted"),
        (entries() | {"mask": [[1]]}, "mask goes only with matrix"),
        (entries(rows=[0, 2]), "rows[1] is 2"),
        (entries(cols=[-1, 0]), "entries.cols[0]"),
        (entries(cols=[0, 10**30]), "entries.cols[1]"),
        (entries(values=[1]), "differ in length"),
        (entries(values=[1, NAN]), "row 1, column 1"),
        (entries(rows=[1, 1], cols=[0, 0]), "row 1, column 0 is given twice"),
        (entries(rows=[], cols=[], values=[]), "Nothing is observed"),
        ({}, "exactly one"),
        (entries() | {"matrix": T}, "exactly one"),
        ({"matrix": T, "sovler": {}}, "sovler"),
        ({"matrix": T, "solver": {"name": "magic"}}, "'enm'"),
        ({"matrix": T, "solver": {"name": "enm", "tau": 1}}, "tau"),
        ({"matrix": T, "solver": {"name": "svt", "tau": INF}}, "tau"),
        ({"matrix": T, "solver": {"name": "als", "penalty": 0}}, "give a rank"),
        ({"matrix": T, "interval": 90}, "interval"),
        ({"matrix": T, "fail_on": ["typo"]}, "fail_on[0]"),
        ({"matrix": T, "bounds": {"lower": 2, "upper": 1}}, "lower is above upper"),
        ({"matrix": T, "bounds": {"columns": [{"column": 3}]}}, "bounds.columns[0]"),
        ({"matrix": T, "start_from": "job_0"}, "only with the solver als"),
        ({"matrix": T, "webhook_url": "http://localhost/hook"}, "RANKFILL_WEBHOOK_HOSTS"),
    ],
)
def test_a_bad_completion(server, request_body, words):
    before = server.api.get("/v1/jobs", params={"limit": 1}).json()["jobs"]
    assert_problem(server.api.post("/v1/completions", content=json.dumps(request_body)), 422, words)
    after = server.api.get("/v1/jobs", params={"limit": 1}).json()["jobs"]
    assert [job["id"] for job in after] == [job["id"] for job in before]


@pytest.mark.parametrize("content", [b"", b"{", b"\xff\xfe", b'{"matrix": [[1,]]}'])
def test_a_body_that_is_not_json(api, content):
    assert_problem(api.post("/v1/completions", content=content), 400, "Invalid JSON")


def test_many_bad_cells_give_a_short_reply(api):
    reply = api.post("/v1/completions", json={"matrix": [["x"] * 300] * 300})
    assert (reply.status_code, len(reply.content) < 500) == (422, True)


def npz_with(**members):
    whole = dict(np.load(io.BytesIO(saved(sp.csr_array(np.eye(3)))[1])))
    file = io.BytesIO()
    np.savez(file, **whole | members)
    return "npz", file.getvalue()


def plain_zip():
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w") as archive:
        archive.writestr("x.npy", b"")
    return "npz", file.getvalue()


@pytest.mark.parametrize(
    ("upload", "words"),
    [
        (("npy", b"hello"), "not a valid npy"),
        (("npz", b""), "not a valid npz"),
        (("npy", saved(np.ones((90, 90)))[1][:999]), "header declares"),
        (saved(np.ones(3)), "2 dimensions"),
        (saved(np.ones((2, 2), dtype=complex)), "real numbers"),
        (saved(np.array([[None]])), "real numbers"),
        (saved(np.array([[1, -INF]])), "row 0, column 1 is infinite"),
        (saved(sp.bsr_array(np.eye(4), blocksize=(2, 2))), "filler zeros"),
        (saved(sp.dia_array(np.eye(4))), "filler zeros"),
        (saved(sp.coo_array(([1.0, 2.0], ([0, 0], [1, 1])))), "given twice"),
        (npz_with(indptr=np.array([0, 10**6, 2, 3])), "not a valid npz"),
        (npz_with(indices=np.array([0, 1, 99])), "not a valid npz"),
        (plain_zip(), "save_npz"),
        (("tiff", b"x"), "format"),
    ],
)
def test_a_bad_upload(server, upload, words):
    before = server.arrays()
    assert_problem(
        server.api.post("/v1/matrices", params={"format": upload[0], "duplicates": "refuse"}, content=upload[1]),
        422,
        words,
    )
    assert set(server.arrays()) <= set(before)


@pytest.mark.parametrize(
    ("question", "request_body", "words"),
    [
        ("predict", {"rows": [4], "cols": [0]}, "rows[0] is 4"),
        ("predict", {"rows": [0], "cols": []}, "differ in length"),
        ("transform", {"matrix": [[1, 2]]}, "has 2 columns"),
        ("top", {"rows": [9]}, "rows[0] is 9"),
    ],
)
def test_a_bad_question(api, question, request_body, words):
    assert_problem(api.post(f"/v1/jobs/{api.run(matrix=T)['id']}/{question}", json=request_body), 422, words)


def test_things_that_do_not_exist(api):
    matrix_id = api.upload(np.eye(2))
    assert_problem(api.get("/v1/jobs/job_0"), 404, "no such job")
    assert_problem(api.get(f"/v1/jobs/{matrix_id}"), 404, "no such job")
    assert_problem(api.post("/v1/completions", json={"matrix_id": "../../lock"}), 404, "no such matrix")
    assert_problem(api.get(f"/v1/jobs/{api.run(matrix=T)['id']}/arrays/lower"), 404, "It has matrix, fitted")
    assert_problem(api.get("/nowhere"), 404, "Not Found")
    assert_problem(api.put("/v1/completions"), 405, "Method Not Allowed")
