"""A job's life, and its result, through HTTP."""

import gzip
import io
import json
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import scipy.sparse as sp

from tests.harness import T, eventually, saved
from tests.problems import SOLVERS, as_rows, as_sparse, endless, low_rank, relative_error, with_gaps


@pytest.mark.parametrize("name", SOLVERS)
def test_each_solver_runs(api, name):
    truth, matrix = low_rank((50, 40), 2, 0.6)
    result = api.run(matrix=as_rows(matrix), solver={"name": name})["result"]
    assert relative_error(np.array(result["matrix"]), truth) < 1e-3
    assert (result["rank"], result["solver"]["name"], len(result["history"])) == (2, name, result["iterations"])
    assert api.run(matrix=as_rows(matrix), solver=result["solver"])["result"]["rank"] == 2


def test_every_way_to_send_a_matrix_gives_the_same_bits(api):
    matrix = low_rank((30, 20), 2, 0.6, noise=0.1)[1]
    matrix[0, 0] = 0.0
    sparse = as_sparse(matrix)
    order = np.random.default_rng(0).permutation(np.isfinite(matrix).sum())
    parts = {
        "rows": sparse.row[order].tolist(),
        "cols": sparse.col[order].tolist(),
        "values": sparse.data[order].tolist(),
    }
    expected = api.run(matrix=as_rows(matrix))["result"]["matrix"]
    for request in (
        {"matrix": np.nan_to_num(matrix, nan=999).tolist(), "mask": np.isfinite(matrix).astype(int).tolist()},
        {"entries": {"n_rows": 30, "n_cols": 20, **parts}},
        *({"matrix_id": api.upload(file)} for file in (matrix, np.asfortranarray(matrix), matrix.astype(">f8"))),
        *({"matrix_id": api.upload(layout(sparse))} for layout in (sp.coo_array, sp.csr_matrix, sp.csc_array)),
    ):
        assert api.run(**request)["result"]["matrix"] == expected
    assert np.array_equal(np.array(expected)[~np.isnan(matrix)], matrix[~np.isnan(matrix)])


def test_a_mask_hides_whatever_a_cell_holds(api):
    body = '{"matrix": [[1, 2], [2, NaN], [Infinity, 6], [4, 8]], "mask": [[1, 1], [1, 0], [0, 1], [1, 1]]}'
    result = api.post("/v1/completions", content=body, headers={"Prefer": "wait=30"}).json()["result"]
    assert np.allclose(result["matrix"], [[1, 2], [2, 4], [3, 6], [4, 8]])


def test_waiting(api):
    done = api.post("/v1/completions", json={"matrix": T}, headers={"Prefer": "respond-async, wait=30"})
    assert (done.status_code, done.json()["status"]) == (200, "succeeded")
    assert (
        done.json()["created_at"] < done.json()["started_at"] < done.json()["completed_at"] < done.json()["expires_at"]
    )
    pending = api.post("/v1/completions", json=endless(), headers={"Prefer": "wait=1"})
    assert (pending.status_code, pending.json()["result"]) == (202, None)
    assert api.delete(pending.headers["location"]).status_code == 204


def test_a_large_gzipped_body_and_a_result_too_large_to_inline(api):
    truth, matrix = low_rank((600, 500), 3, 0.3)
    body = gzip.compress(json.dumps({"matrix": as_rows(matrix)}).encode(), 1)
    job = api.wait(api.post("/v1/completions", content=body, headers={"Content-Encoding": "gzip"}).json()["id"])
    assert job["result"]["matrix"] is None
    assert relative_error(api.array(job["id"], "matrix"), truth) < 1e-6


def test_arrays_and_predictions_agree(api):
    matrix = (low_rank((60, 12), 2, 0.8, noise=0.1)[1] + 3) * np.geomspace(1, 1e4, 12)
    job = api.run(matrix=as_rows(matrix), interval=0.9, draws=2, solver={"name": "apgl", "offsets": True})
    names = (
        "matrix",
        "fitted",
        "lower",
        "upper",
        "u",
        "s",
        "vt",
        "row_offsets",
        "col_offsets",
        "row_scales",
        "col_scales",
    )
    a = {name: api.array(job["id"], name) for name in names}
    offsets = np.outer(a["row_offsets"], a["col_scales"]) + np.outer(a["row_scales"], a["col_offsets"])
    assert np.allclose((a["u"] * a["s"]) @ a["vt"] + offsets, a["fitted"])
    assert np.allclose(a["u"].T @ a["u"], np.eye(job["result"]["rank"]))
    for name in "matrix", "lower", "upper":
        assert a[name].tolist() == job["result"][name]
    rows, cols = np.indices(matrix.shape).reshape(2, -1)
    expected = {"values": a["matrix"], "lower": a["lower"], "upper": a["upper"]}
    listed = {name: array.ravel().tolist() for name, array in expected.items()}
    assert api.predict(job["id"], rows, cols) == {**listed, "unknown": None}
    assert api.predict(job["id"], rows, cols, fitted=True)["values"] == a["fitted"].ravel().tolist()
    csv = api.get(f"/v1/jobs/{job['id']}/arrays/matrix", params={"format": "csv"}).text
    assert np.array_equal(np.loadtxt(io.StringIO(csv), delimiter=","), a["matrix"])
    assert not np.array_equal(api.array(job["id"], "draw", index=0), api.array(job["id"], "draw", index=1))
    assert api.get(f"/v1/jobs/{job['id']}/arrays/draw", params={"index": 2}).status_code == 422


def test_transform(api):
    filled = api.ask(api.run(matrix=T)["id"], "transform", matrix=[[5, None, None], [None, None, None]])["matrix"]
    assert np.allclose(filled, [[5, 10, 25], [2.5, 5, 12.5]], rtol=1e-4)


def test_als_goes_on_from_an_earlier_job(api):
    request = {
        "matrix_id": api.upload(low_rank((80, 60), 4, 0.4, noise=0.1)[1]),
        "solver": {"name": "als", "rank": 4, "penalty": 1},
    }
    cold = api.run(**request)
    warm = api.run(**request, start_from=cold["id"])["result"]
    assert warm["iterations"] <= 2 < cold["result"]["iterations"]
    assert np.allclose(warm["matrix"], cold["result"]["matrix"], atol=1e-3)
    assert (
        api.post("/v1/completions", json={"matrix": T, "solver": {"name": "als"}, "start_from": cold["id"]}).status_code
        == 422
    )


def test_fail_on(api):
    matrix = with_gaps(np.ones((4, 3)), 1)
    matrix[2] = np.nan
    job = api.wait(api.submit(matrix=as_rows(matrix), fail_on=["empty_rows"]))
    assert (job["status"], job["error"]["code"], job["result"]) == ("failed", "empty_rows", None)
    assert api.get(f"/v1/jobs/{job['id']}/arrays/matrix").status_code == 409


def test_events_follow_a_job_to_its_end(api):
    job_id, events = api.submit(**endless()), []
    with api.stream("GET", f"/v1/jobs/{job_id}/events") as stream:
        assert stream.headers["content-type"].startswith("text/event-stream")
        for line in stream.iter_lines():
            if line.startswith("data: "):
                events.append(json.loads(line[6:]))
                if len(events) == 5:
                    api.post(f"/v1/jobs/{job_id}/cancel")
    iterations = [event["progress"]["iteration"] for event in events if event["progress"]]
    assert iterations[0] < iterations[-1]
    assert events[-1]["status"] == "canceled"


def test_cancel_frees_the_worker_and_empties_the_queue(api):
    running, waiting = api.submit(**endless()), api.submit(**endless())
    api.running(running)
    for job_id in waiting, running, running:
        assert api.post(f"/v1/jobs/{job_id}/cancel").json()["status"] == "canceled"
    done = api.run(matrix=T, solver={"name": "auto", "max_iterations": 1_000_000})
    assert api.post(f"/v1/jobs/{done['id']}/cancel").status_code == 409
    assert api.job(running)["status"] == "canceled"


def test_a_long_job_does_not_hold_up_small_ones(api):
    long_jobs = [api.submit(**endless()) for _ in range(3)]
    api.running(long_jobs[0])
    assert api.run(matrix=T)["result"]["rank"] == 1
    for job_id in long_jobs:
        assert api.delete(f"/v1/jobs/{job_id}").status_code == 204


def test_deleting_frees_the_disk_but_not_an_input_in_use(server):
    api = server.api
    matrix_id = server.api.upload(np.array(T, dtype=float))
    assert api.get(f"/v1/matrices/{matrix_id}").json()["n_observed"] == 11
    job_id = api.submit(matrix_id=matrix_id)
    assert api.delete(f"/v1/matrices/{matrix_id}").status_code == 204
    assert api.array(api.wait(job_id)["id"], "matrix")[3] == pytest.approx([4, 8, 20])
    assert api.delete(f"/v1/jobs/{job_id}").status_code == 204
    assert [api.get(path).status_code for path in (f"/v1/jobs/{job_id}", f"/v1/matrices/{matrix_id}")] == [404, 404]
    eventually(lambda: not [name for name in server.arrays() if name.startswith((job_id, matrix_id))])


def test_the_list_pages_from_the_newest(api):
    ids = [api.submit(matrix=T) for _ in range(5)]
    first = api.get("/v1/jobs", params={"limit": 3}).json()
    second = api.get("/v1/jobs", params={"limit": 2, "cursor": first["next_cursor"]}).json()
    assert [job["id"] for job in first["jobs"] + second["jobs"]] == ids[::-1]
    assert "result" not in first["jobs"][0]


def test_an_idempotency_key_gives_one_job(server):
    def post(matrix=T):
        return server.api.post("/v1/completions", json={"matrix": matrix}, headers={"Idempotency-Key": "once"})

    before = set(server.arrays())
    with ThreadPoolExecutor(12) as pool:
        [job_id] = {reply.json()["id"] for reply in pool.map(lambda _: post(), range(12))}
    assert [name for name in set(server.arrays()) - before if name.endswith(".input")] == [f"{job_id}.input"]
    assert (post([[1]]).status_code, post().json()["id"]) == (422, job_id)
    server.api.delete(f"/v1/jobs/{job_id}")
    assert post([[1]]).status_code == 202


def test_an_idempotency_key_gives_one_upload(api):
    request = {"params": {"format": "npy"}, "content": saved(np.eye(2))[1], "headers": {"Idempotency-Key": "upload"}}
    assert api.post("/v1/matrices", **request).json()["id"] == api.post("/v1/matrices", **request).json()["id"]


def test_many_clients_wait_at_once(api):
    job_id = api.submit(**endless())
    with ThreadPoolExecutor(60) as pool:
        waits = [pool.submit(api.get, f"/v1/jobs/{job_id}", headers={"Prefer": "wait=60"}) for _ in range(60)]
        api.running(job_id)
        assert api.run(matrix=T)["result"]["rank"] == 1
        api.post(f"/v1/jobs/{job_id}/cancel")
        assert {wait.result().json()["status"] for wait in waits} == {"canceled"}
