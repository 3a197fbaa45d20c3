"""Each limit is refused with its figure, and old results go away."""

import gzip
import io
import json
import zipfile

import numpy as np
import pytest
import scipy.sparse as sp

from tests.harness import Serve, T, eventually, saved
from tests.problems import endless

pytestmark = pytest.mark.slow

LIMITS = {
    "max_json_bytes": 2_000_000,
    "max_upload_bytes": 3_000_000,
    "max_json_values": 100_000,
    "max_entries": 20_000,
    "max_side": 50_000,
    "max_rank": 30,
    "max_iterations": 1_000_000,
    "max_job_bytes": 30 << 20,
    "max_run_seconds": 3,
    "max_queued": 3,
    "max_batch_items": 5,
}


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with Serve(tmp_path_factory.mktemp("limits"), **LIMITS) as running:
        yield running


def npz_declaring(count):
    """A few hundred bytes whose header promises this many entries."""
    source = zipfile.ZipFile(io.BytesIO(saved(sp.csr_array(np.eye(2)))[1]))
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w") as archive:
        for name in set(source.namelist()) - {"data.npy"}:
            archive.writestr(name, source.read(name))
        with archive.open("data.npy", "w") as member:
            np.lib.format.write_array_header_1_0(member, {"descr": "<f8", "fortran_order": False, "shape": (count,)})
    return file.getvalue()


def one_entry(side):
    return {"entries": {"n_rows": side, "n_cols": side, "rows": [0], "cols": [0], "values": [1]}}


@pytest.mark.parametrize(
    ("path", "request_parts", "figure"),
    [
        ("completions", {"content": b" " * 2_000_001}, "2,000,000"),
        ("completions", {"content": iter([b" " * 900_000] * 3)}, "2,000,000"),
        (
            "completions",
            {"content": gzip.compress(bytes(50 << 20)), "headers": {"Content-Encoding": "gzip"}},
            "2,000,000",
        ),
        ("completions", {"content": b"[" * 100_000}, "limit is 16"),
        ("completions", {"json": {"matrix": [[0] * 100_001]}}, "100,000"),
        ("completions", {"json": {"matrix": [[0] * 20_001]}}, "20,000"),
        ("completions", {"json": one_entry(50_001)}, "50,000"),
        ("completions", {"json": one_entry(50_000)}, "30 MiB"),
        ("completions", {"json": {"matrix": T, "solver": {"name": "als", "rank": 31}}}, "limit is 30"),
        ("completions", {"json": {"matrix": T, "solver": {"name": "enm", "max_iterations": 10**7}}}, "1,000,000"),
        ("matrices?format=npy", {"content": iter([bytes(1 << 20)] * 4)}, "3,000,000"),
        ("matrices?format=npy", {"content": saved(np.ones((200, 200)))[1]}, "20,000"),
        ("matrices?format=npz", {"content": npz_declaring(10**12)}, "20,000"),
        ("matrices?format=npz", {"content": saved(sp.coo_array(([1], ([0], [0])), shape=(10**10, 2)))[1]}, "50,000"),
    ],
)
def test_past_a_limit(api, path, request_parts, figure):
    reply = api.post(f"/v1/{path}", **request_parts)
    assert (reply.status_code, figure in reply.json()["detail"]) == (413, True), reply.text


@pytest.mark.parametrize(("count", "status", "figure"), [(6, 413, "limit is 5"), (4, 429, "limit is 3")])
def test_a_batch_that_does_not_fit_is_refused_whole(api, count, status, figure):
    reply = api.post(
        "/v1/batches", json={"items": [{"custom_id": str(k), "request": {"matrix": T}} for k in range(count)]}
    )
    assert (reply.status_code, figure in reply.text, api.get("/v1/jobs").json()["jobs"]) == (status, True, [])


def test_brackets_in_a_string_are_not_nesting(api):
    assert api.post("/v1/completions", content=json.dumps({"matrix_id": '\\"' + "[" * 50})).status_code == 404


def test_a_full_queue_and_the_limit_on_run_time(api):
    first = api.submit(**endless())
    api.running(first)
    waiting = [api.submit(**endless()) for _ in range(3)]
    refused = api.post("/v1/completions", json={"matrix": T})
    assert (refused.status_code, "limit is 3" in refused.text, "retry-after" in refused.headers) == (429, True, True)
    for job_id in waiting:
        api.delete(f"/v1/jobs/{job_id}")
    result = api.wait(first)["result"]
    assert (result["converged"], result["stop_reason"]) == (False, "time_limit")


def test_expiry_frees_the_disk_and_spares_what_is_kept(tmp_path):
    with Serve(tmp_path, retention_seconds=2) as server:
        api = server.api
        matrix_id = server.api.upload(np.array(T, dtype=float))
        kept = api.run(matrix_id=matrix_id, keep=True)
        kept_later = api.run(matrix=T)
        expiring = api.run(matrix=T)
        batch = api.post("/v1/batches", json={"items": [{"custom_id": "a", "request": {"matrix": T}}]}).headers[
            "location"
        ]
        api.put(f"/v1/jobs/{kept_later['id']}/keep")
        assert (kept["expires_at"], expiring["expires_at"] > expiring["completed_at"]) == (None, True)
        eventually(lambda: {name.partition(".")[0] for name in server.arrays()} == {kept["id"], kept_later["id"]})
        assert [api.get(path).status_code for path in (f"/v1/jobs/{expiring['id']}", f"/v1/matrices/{matrix_id}")] == [
            404,
            404,
        ]
        assert api.array(kept["id"], "matrix")[3] == pytest.approx([4, 8, 20])
        for job in kept, kept_later:
            api.delete(f"/v1/jobs/{job['id']}/keep")
        eventually(lambda: server.arrays() == [] and api.get(batch).status_code == 404)
