"""Decompositions, recoveries and generalised models through HTTP."""

import numpy as np
import pytest
import scipy.sparse as sp

from tests.harness import T
from tests.problems import as_rows, low_rank


def test_a_completed_matrix_is_decomposed_by_naming_its_job(api):
    completion = api.run(matrix=T)["id"]
    job_id = api.submit("decompositions", job_id=completion)
    api.delete(f"/v1/jobs/{completion}")
    result = api.wait(job_id)["result"]
    assert (result["singular_values"][0], result["explained"][0]) == pytest.approx((30, 1))
    assert api.array(job_id, "scores")[:, 0] == pytest.approx(np.sqrt(30) * np.arange(1, 5))
    assert api.post(f"/v1/jobs/{job_id}/predict", json={"rows": [0], "cols": [0]}).status_code == 409


def test_a_stored_matrix_and_its_arrays(api):
    a = np.array([[1.0, 2, 3], [2, 4, 7]])
    job = api.run("decompositions", matrix_id=api.upload(a))
    assert job["result"]["condition_number"] == pytest.approx(np.linalg.cond(a))
    assert np.allclose(api.array(job["id"], "pseudoinverse"), np.linalg.pinv(a))
    assert np.allclose(a @ api.array(job["id"], "nullspace"), [[0], [0]])


def test_recoveries(api):
    operator = sp.random_array((110, 144), density=0.3, rng=0, data_sampler=np.random.default_rng(0).standard_normal)
    truth = low_rank((12, 12), 1, 1)[0]
    source = {"matrix_id": api.upload(operator)}
    job = api.run("recoveries", operator=source, measurements=(operator @ truth.ravel()).tolist(), shape=[12, 12])
    assert np.allclose(job["result"]["matrix"], truth, atol=1e-4)
    assert np.allclose(api.array(job["id"], "matrix"), truth, atol=1e-4)
    job = api.run("recoveries", operator=source, measurements=(operator @ (3 * np.eye(144)[7])).tolist())
    assert np.allclose([job["result"]["vector"], api.array(job["id"], "vector")], 3 * np.eye(144)[7], atol=1e-4)


def test_a_weight_of_zero_hides_an_entry_and_a_robust_fit_lists_it(api):
    truth, matrix = low_rank((40, 30), 2, 0.8)
    matrix[3, 4] = 1000
    weights = {"entries": {"n_rows": 40, "n_cols": 30, "rows": [3], "cols": [4], "values": [0]}}
    for request in (
        {"solver": {"name": "glrm", "rank": 2}, "weights": weights},
        {"solver": {"name": "glrm", "rank": 2, "loss": "huber"}},
    ):
        job = api.run(matrix=as_rows(matrix), **request)
        assert api.predict(job["id"], [3], [4], fitted=True)["values"] == pytest.approx([truth[3, 4]], abs=0.02)
    assert (
        api.get(f"/v1/jobs/{job['id']}/arrays/suspects", params={"format": "csv"}).text
        == "row,column,value\n3,4,1000.0\n"
    )
    assert api.ask(job["id"], "transform", matrix=as_rows(matrix[:1]))["matrix"][0] == pytest.approx(truth[0], abs=0.02)


def test_a_text_column_is_filled_only_as_a_category(api):
    lines = [
        f"{x},{2 * x if x != 5 else ''},{'' if x in (3, 37) else 'small' if x < 20 else 'big'}" for x in range(1, 41)
    ]
    content = "\n".join(["a,b,size", *lines]).replace("big", '"big, very"')
    for options, words in ({"exclude": "size"}, ["", ""]), ({}, ["small", '"big, very"']):
        matrix_id = api.post("/v1/matrices", params={"format": "csv", **options}, content=content).json()["id"]
        filled = api.get(
            f"/v1/jobs/{api.run(matrix_id=matrix_id)['id']}/arrays/matrix", params={"format": "csv"}
        ).text.splitlines()
        assert [filled[3], filled[37]] == [f"3,6,{words[0]}", f"37,74,{words[1]}"]
        assert float(filled[5].split(",")[1]) == pytest.approx(10)


@pytest.mark.parametrize(
    ("route", "request_body", "words"),
    [
        ("decompositions", {"matrix": T}, "job_id"),
        ("decompositions", {"matrix": [[1]], "rank": 1, "variance": 0.5}, "not both"),
        ("recoveries", {"operator": {"matrix": [[1, 2]]}, "measurements": [1, 2]}, "1 rows"),
        ("recoveries", {"operator": {"matrix": [[1, 2]]}, "measurements": [1], "shape": [2, 2]}, "4 cells"),
        ("completions", {"matrix": T, "solver": {"name": "glrm", "loss": "logistic"}}, "Column 0 has 4 different"),
        ("completions", {"matrix": [[-1]], "solver": {"name": "glrm", "loss": "poisson"}}, "negative"),
        ("completions", {"matrix": T, "solver": {"name": "glrm"}, "weights": {"matrix": [[1]]}}, "1 x 1"),
        ("completions", {"matrix": [[1]], "solver": {"name": "glrm"}, "weights": {"matrix": [[-1]]}}, "negative"),
    ],
)
def test_refusals(api, route, request_body, words):
    reply = api.post(f"/v1/{route}", json=request_body)
    assert (reply.status_code, words in reply.json()["detail"]) == (422, True), reply.text
