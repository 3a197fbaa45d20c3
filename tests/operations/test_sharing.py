"""One owner cannot hold up another, and one file cannot hold up the rest."""

import io
import json
import socket
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import scipy.sparse as sp

from rankfill_worker import machine
from tests.files.tables import workbook
from tests.harness import Api, Serve, T, eventually, is_running
from tests.problems import as_rows, endless, low_rank

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    settings = {"api_keys": "ann:a,bob:b,cy:c", "workers": 1, "max_queued": 60, "max_stored_bytes": 30 << 20}
    with Serve(tmp_path_factory.mktemp("shared"), "a", **settings) as running:
        yield running


@pytest.fixture
def bob(server):
    return Api(server.port, "b")


def batch_of(api, count):
    return api.post(
        "/v1/batches", json={"items": [{"custom_id": str(k), "request": {"matrix": T}} for k in range(count)]}
    )


def helpers_of(server):
    return [own for own in server.child("api").children(recursive=True) if own.nice() > server.process.nice()]


def test_owners_take_turns_in_every_lane_and_each_has_its_own_limit(server, api, bob):
    blocker = api.running(api.submit(**endless()))["id"]
    anns = [api.submit(matrix=T) for _ in range(60)]
    assert api.post("/v1/completions", json={"matrix": T}).status_code == 429
    bobs = [bob.submit(matrix=T), bob.submit(matrix=T, solver={"name": "auto", "max_iterations": 10**6})]
    batch = batch_of(bob, 1).headers["location"]
    api.post(f"/v1/jobs/{blocker}/cancel")
    starts = [(api.wait(own)["started_at"], "ann") for own in anns] + [
        (bob.wait(own)["started_at"], "bob") for own in bobs
    ]
    assert bob.get(batch, headers={"Prefer": "wait=30"}).json()["done"]
    starts.append((bob.get(f"{batch}/results").json()["started_at"], "bob"))
    assert [owner for _, owner in sorted(starts)[:6]] == ["bob", "ann"] * 3
    assert starts[:60] == sorted(starts[:60])


def test_each_owner_has_a_limit_on_stored_bytes(server, bob):
    cy, matrix = Api(server.port, "c"), np.random.default_rng(0).random((1500, 1000))
    first = cy.upload(matrix)
    refused = cy.post("/v1/completions", json={"matrix_id": first})
    assert (refused.status_code, f"{30 << 20:,}" in refused.text) == (507, True)
    bob.delete(f"/v1/matrices/{bob.upload(matrix)}")
    cy.delete(f"/v1/matrices/{first}")
    assert cy.upload(matrix)


def test_heavy_questions_hold_up_no_one_and_stop_when_their_caller_hangs_up(server, api, bob):
    own = api.run(matrix=as_rows(low_rank((300, 2000), 20, 0.5, noise=0.1)[1]), solver={"name": "als", "rank": 20})[
        "id"
    ]
    body = json.dumps({"matrix": [[1] * 1000 + [None] * 1000] * 4000}).encode()
    head = f"POST /v1/jobs/{own}/transform HTTP/1.1\r\nHost: x\r\nAuthorization: Bearer a\r\n"
    head += f"Content-Length: {len(body)}\r\n\r\n"
    eventually(lambda: not helpers_of(server))
    callers, frozen = [socket.create_connection(("127.0.0.1", server.port)) for _ in range(2)], set()
    for count, caller in enumerate(callers, 1):
        caller.sendall(head.encode() + body)
        [helper] = eventually(lambda: set(helpers_of(server)) - frozen)
        helper.suspend()  # So the question takes for ever.
        frozen.add(helper)
        assert len(frozen) == count
    assert api.predict(own, [0], [0])["values"]
    bobs = bob.run(matrix_id=bob.upload(np.array(T, float)))["id"]
    assert bob.get(f"/v1/jobs/{bobs}/report").is_success
    for caller in callers:
        caller.close()
    eventually(lambda: not any(map(is_running, frozen)), 5)
    api.delete(f"/v1/jobs/{own}")


def test_a_large_workbook_passes_through_no_process_whole(server, bob):
    rows = np.outer(np.arange(1, 20_001), np.arange(1, 11)).astype(object)
    rows[5::7, 3] = None
    content = workbook([list("abcdefghij"), *rows.tolist()])
    job_id = bob.run(matrix_id=bob.post("/v1/matrices?format=xlsx", content=content).json()["id"])["id"]

    def peak(process):
        return 1024 * int(Path(f"/proc/{process.pid}/status").read_text().partition("VmHWM:")[2].split()[0])

    eventually(lambda: not helpers_of(server))
    before = peak(server.child("api"))
    filled = bob.get(f"/v1/jobs/{job_id}/arrays/matrix?format=xlsx").content
    [helper] = helpers_of(server)
    assert max(peak(server.child("api")) - before, peak(helper) - peak(helper.parent())) < 30 * len(content)
    assert np.allclose(pd.read_excel(io.BytesIO(filled), engine="openpyxl").d, 4 * np.arange(1, 20_001))


def test_storage_grows_with_the_entries_and_deleting_frees_it(server, bob):
    matrix = sp.coo_array(([1.0, 2, 2, 4, 3], ([0, 0, 1, 1, 2], [0, 7, 0, 7, 0])), shape=(3, 2_000_000))
    job_id = bob.run(matrix_id=bob.upload(matrix))["id"]
    assert (
        sum((server.data_dir / "arrays" / name).stat().st_size for name in server.arrays() if job_id in name) < 100_000
    )
    assert bob.predict(job_id, [2], [7])["values"] == pytest.approx([6], rel=1e-3)
    small = bob.run(matrix=T)["id"]
    bob.ask(small, "transform", matrix=[[5, None, None]])

    def mapped():
        return [own.path for process in server.family() for own in process.memory_maps() if small in own.path]

    assert mapped()
    bob.delete(f"/v1/jobs/{small}")
    assert not mapped()


@pytest.mark.parametrize(
    "damage", [lambda own: own[: len(own) // 2], lambda own: b"", lambda own: own[:-1] + b"!", None]
)
def test_a_damaged_file_fails_its_own_job_alone(server, api, damage):
    def spoil(prefix):
        [path] = (server.data_dir / "arrays").glob(f"{prefix}*")
        path.write_bytes(damage(path.read_bytes())) if damage else path.unlink()

    blocker = api.running(api.submit(**endless()))["id"]
    batch = batch_of(api, 3).headers["location"]
    ids = [json.loads(line)["id"] for line in api.get(f"{batch}/results").iter_lines()]
    spoil(f"{ids[0]}.input")
    api.delete(f"/v1/jobs/{blocker}")
    assert api.get(batch, headers={"Prefer": "wait=30"}).json()["done"]
    spoil(f"{ids[1]}.result")
    jobs = [json.loads(line) for line in api.get(f"{batch}/results").iter_lines()]
    assert [job["error"] and job["error"]["code"] for job in jobs] == ["damaged", "damaged", None]
    assert api.get(f"/v1/jobs/{ids[1]}/arrays/matrix").status_code == (410 if damage else 404)
    assert api.delete(batch).status_code == 204


def test_a_file_that_cannot_be_deleted_holds_up_no_other(server, api):
    stuck, other = (api.run(matrix=T)["id"] for _ in range(2))
    (path := server.data_dir / "arrays" / f"{stuck}.input").unlink()
    path.mkdir()
    assert [api.delete(f"/v1/jobs/{own}").status_code for own in (stuck, other)] == [204, 204]
    assert [name for name in server.arrays() if stuck in name or other in name] == [path.name]


def test_every_prefer_header_counts(api):
    reply = api.post(
        "/v1/completions", json={"matrix": T}, headers=[("Prefer", "respond-async"), ("Prefer", "wait=30")]
    )
    assert reply.json()["status"] == "succeeded"


@pytest.mark.parametrize(
    "files",
    [
        {
            "proc/self/cgroup": "0::/a/b",
            "a/memory.max": "1000000",
            "a/b/memory.max": "max",
            "a/b/cpu.max": "50000 100000",
        },
        {
            "proc/self/cgroup": "4:memory:/docker/x\n1:cpu,cpuacct:/docker/x",
            "memory/memory.limit_in_bytes": "1000000",
            "cpu/cpu.cfs_quota_us": "100000",
            "cpu/cpu.cfs_period_us": "100000",
        },
    ],
)
def test_limits_come_from_the_cgroup(tmp_path, files):
    for name, text in files.items():
        path = tmp_path / ("" if name.startswith("proc") else "sys/fs/cgroup") / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(f"{text}\n")
    assert (machine.memory_limit(tmp_path), machine.core_limit(tmp_path)) == (1_000_000, 1)


def test_jobs_that_do_not_fit_together_run_in_turn(tmp_path):
    with Serve(tmp_path, workers=3, max_job_bytes=30 << 20) as server:
        api, request = server.api, endless(size=600)
        first = api.running(api.submit(**request))["id"]
        second = api.submit(**request)
        api.run(matrix=T)
        reached = api.job(first)["progress"]["iteration"]
        eventually(lambda: api.job(first)["progress"]["iteration"] > reached + 20)
        assert api.job(second)["status"] == "queued"
        api.delete(f"/v1/jobs/{first}")
        assert api.running(second)
