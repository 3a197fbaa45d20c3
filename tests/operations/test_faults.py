"""An accepted job reaches exactly one final state, whatever dies."""

import os
import signal
import subprocess
import time

import numpy as np
import pytest
import redis

from rankfill_worker.jobs.database import Database
from rankfill_worker.jobs.manager import Jobs
from rankfill_worker.jobs.record import JobError, Lane, Record
from rankfill_worker.reconciler import Reconciler
from rankfill_worker.settings import Settings
from rankfill_worker.store.choice import open_store
from tests.fault_run import fault_run
from tests.harness import Redis, Serve, T, eventually, is_running
from tests.problems import endless

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with Serve(tmp_path_factory.mktemp("faults"), lease_seconds=3, max_attempts=3, shutdown_seconds=0.5) as running:
        yield running


@pytest.fixture
def job_id(server):
    server.ready()
    job_id = server.api.submit(**endless())
    server.api.running(job_id)
    yield job_id
    eventually(lambda: server.api.delete(f"/v1/jobs/{job_id}").status_code in (204, 404))


def test_a_job_that_keeps_killing_its_worker_fails_and_the_queue_moves_on(server, job_id):
    behind = server.api.submit(matrix=T, solver={"name": "auto", "max_iterations": 1_000_000})
    for attempt in 1, 2, 3:
        server.api.running(job_id, attempt)
        server.worker_of(job_id).kill()
    error = server.api.wait(job_id)["error"]
    assert (error["code"], "SIGKILL" in error["message"]) == ("worker_died", True)
    assert server.api.wait(behind)["status"] == "succeeded"


def test_a_job_goes_on_from_its_checkpoint_and_leaves_none(tmp_path):
    with Serve(tmp_path, checkpoint_seconds=0.2, lease_seconds=2) as server:
        job_id = server.api.submit(**endless(size=300))
        reached = eventually(lambda: (seen := server.api.running(job_id)["progress"])["seconds"] > 4 and seen)
        server.worker_of(job_id).kill()
        resumed = server.api.running(job_id, attempt=2)["progress"]
        assert (resumed["iteration"] > reached["iteration"] / 2, "job resumed" in server.log) == (True, True)
        server.api.post(f"/v1/jobs/{job_id}/cancel")
        eventually(lambda: server.arrays() == [f"{job_id}.input"])


def test_a_jobs_process_does_not_outlive_its_pool(server, job_id):
    process = server.worker_of(job_id)
    server.child("worker").kill()
    eventually(lambda: not is_running(process))
    eventually(lambda: server.worker_of(job_id).pid != process.pid)


def test_a_frozen_attempt_is_replaced_and_then_stands_down(server, job_id):
    frozen = server.worker_of(job_id)
    frozen.suspend()
    eventually(lambda: server.api.job(job_id)["status"] == "queued")
    frozen.resume()
    server.api.running(job_id, attempt=2)
    # Only the second attempt reports: the first, which is further on, would make the count jump back and forth.
    counts = [time.sleep(0.1) or server.api.job(job_id)["progress"]["iteration"] for _ in range(15)]
    assert (counts == sorted(counts), counts[0] < counts[-1], server.api.job(job_id)["attempts"]) == (True, True, 2)


@pytest.mark.parametrize("role", ["job", "worker", "api"])
def test_a_frozen_process_is_replaced(server, job_id, role):
    frozen = server.worker_of(job_id) if role == "job" else server.child(role)
    frozen.suspend()
    eventually(lambda: not is_running(frozen))
    server.ready()
    assert server.api.running(job_id, attempt=2 if role == "job" else 1)


def test_sigterm_uses_up_no_attempt(server, job_id):
    first_start = server.api.job(job_id)["started_at"]
    assert server.stop() == 0
    server.start()
    server.ready()
    assert server.api.running(job_id, attempt=1)["started_at"] > first_start


def test_everything_killed_at_once(server, job_id):
    done, family = server.api.run(matrix=T), server.family()
    os.killpg(server.process.pid, signal.SIGKILL)
    server.process.wait()
    eventually(lambda: not any(map(is_running, family)))
    server.start()
    server.ready()
    assert server.api.running(job_id, attempt=2)
    assert server.api.job(done["id"]) == done


def test_with_redis_hung_callers_get_503_and_then_service_resumes(server):
    process = server.child("redis")
    process.suspend()
    try:
        reply = server.api.post("/v1/completions", json={"matrix": T})
        assert (reply.status_code, reply.headers["retry-after"]) == (503, "1")
        assert [server.api.get(path).status_code for path in ("/readyz", "/healthz")] == [503, 200]
    finally:
        process.kill()
    server.ready()
    assert server.api.run(matrix=T)["result"]["rank"] == 1


def test_an_emptied_redis_costs_no_arrays(server):
    server.api.run(matrix=T)
    before = [name for name in server.arrays() if name.endswith(".input")]
    redis.Redis.from_url(server.child("api").environ()["RANKFILL_REDIS_URL"]).flushall()
    time.sleep(2.5)
    server.ready()
    server.api.run(matrix=T)
    assert set(before) <= set(server.arrays())


@pytest.fixture
def small_disk(tmp_path):
    (data := tmp_path / "data").mkdir()
    if subprocess.run(["mount", "-t", "tmpfs", "-o", "size=24m", "tmpfs", data], capture_output=True).returncode:
        pytest.skip("mounting a small file system needs root")
    yield data
    subprocess.run(["umount", "--lazy", data], check=True)


def test_a_full_disk_gives_507_and_loses_no_result(tmp_path, small_disk):
    with Serve(tmp_path, min_free_bytes=8 << 20, workers=1) as server:
        blocker = server.api.submit(**endless())
        job_id = server.api.submit(matrix=T, solver={"name": "auto", "max_iterations": 10**6})
        (small_disk / "ballast").write_bytes(bytes(18 << 20))
        assert server.api.post("/v1/completions", json={"matrix": T}).status_code == 507
        assert server.api.post("/v1/matrices?format=npy", content=bytes(5 << 20)).status_code == 507
        server.api.post(f"/v1/jobs/{blocker}/cancel")
        eventually(lambda: "waiting for disk space" in server.log)
        (small_disk / "ballast").unlink()
        assert server.api.wait(job_id)["result"]["matrix"][3][2] == pytest.approx(20)
        assert server.api.run(matrix=T)["attempts"] == 1


@pytest.fixture
def jobs(tmp_path):
    with Redis(tmp_path) as server:
        yield Jobs(Database(Settings(redis_url=server.url, data_dir=tmp_path)))


def queued(jobs):
    return jobs.submit(Record(id=Record.new_id(), owner="", kind="completion", options={}, lane=Lane.SMALL))


def test_a_stale_attempt_cannot_publish(jobs):
    job_id = queued(jobs).id
    stale = jobs.claim(job_id, "first")
    assert jobs.claim(job_id, "second") is None
    jobs.recover(stale, "it went quiet")
    current = jobs.claim(job_id, "second")
    assert not jobs.report(stale, None)
    jobs.finish(stale, None, JobError(code="internal", message="late"))
    jobs.finish(current, None, None)
    jobs.finish(stale, None, None)
    final = jobs.get("", job_id)
    assert (final.status, final.result_name, final.error) == ("succeeded", current.result_name, None)
    assert current.result_name != stale.result_name


def test_a_ticket_lost_with_its_worker_is_issued_again(jobs):
    job_id = queued(jobs).id
    queue = jobs.tickets.queues[Lane.SMALL]
    reconciler = Reconciler(jobs)
    assert queue.pop_job_id() == job_id
    for _ in range(4):
        reconciler.recover()
    assert queue.get_job_ids() == [job_id]


def test_the_store_keeps_every_bit(tmp_path):
    store = open_store(Settings(data_dir=tmp_path))
    arrays = {"none": np.zeros((3, 0)), "flags": np.eye(3) > 0, "f": np.eye(2, 3).T / 3}
    store.write("bundle", arrays)
    assert all(np.array_equal(store.read("bundle")[name], array) for name, array in arrays.items())


def test_a_short_fault_run(tmp_path):
    outcome = fault_run(tmp_path, n_jobs=60, n_kills=10, lease_seconds=3)
    assert outcome.pop("rerun") >= 2, "each kill of a job's process costs a job an attempt"
    assert outcome == {"accepted": 60, "kills": 10, "lost": 0, "stuck": 0, "finished twice": 0, "wrong": 0}
