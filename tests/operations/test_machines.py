"""Machines that share only Redis and an S3 store, and one matrix on a Dask cluster."""

import shutil
import subprocess
from contextlib import ExitStack

import numpy as np
import pytest

from tests.harness import RANKFILL, Api, Process, Redis, T, environment, eventually, free_port
from tests.machines import S3, Dask
from tests.problems import as_sparse, low_rank

pytestmark = [pytest.mark.slow, pytest.mark.skipif(not shutil.which("weed"), reason="SeaweedFS is not installed")]

SPREAD_FROM = 100_000


class Site(ExitStack):
    """The API and the worker each have a data folder of their own."""

    def __init__(self, folder):
        super().__init__()
        self.folder, port = folder, free_port()
        self.s3, redis = self.enter_context(S3(folder)), self.enter_context(Redis(folder))
        self.dask = self.enter_context(Dask(folder, 3, self.s3.env))
        shared = {
            "redis_url": redis.url,
            "store_url": "s3://rankfill/some/prefix",
            "port": port,
            "checkpoint_seconds": 1,
        }
        self.env = environment(**shared, dask_url=self.dask.url, dask_min_entries=SPREAD_FROM) | self.s3.env
        self.parts = {
            part: self.enter_context(Process([RANKFILL, part, "--data-dir", folder / part], folder, self.env))
            for part in ("api", "worker")
        }
        self.api = Api(port)
        eventually(lambda: self.api.get("/readyz").is_success, 120)


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    with Site(tmp_path_factory.mktemp("site")) as running:
        yield running


def assert_same_completion(site, job_id, api, request):
    """The other server has one process and a folder."""
    job, other = site.api.wait(job_id), api.run(**request)
    assert job["status"] == "succeeded", job["error"]
    for field in "rank", "iterations", "warnings":
        assert job["result"][field] == other["result"][field]
    # After an exact fit, intervals rest on ratios of errors that are themselves little more than rounding.
    for name, rounding in ("matrix", 1e-11), ("upper", 1e-6):
        assert np.allclose(site.api.array(job_id, name), api.array(other["id"], name), rtol=0, atol=rounding)
    return other["id"]


def test_every_answer_from_the_bucket_is_the_one_from_a_folder(site, api):
    matrix = np.round(8 * low_rank((9000, 20), 3, 0.5, noise=0.3)[1]) / 8
    request = {"solver": {"name": "auto", "corrections": False}, "interval": 0.9}
    matrix_id = site.api.upload(matrix)
    job_id = site.api.submit(matrix_id=matrix_id, **request)
    site.api.delete(f"/v1/matrices/{matrix_id}")
    other_id = assert_same_completion(site, job_id, api, {"matrix_id": api.upload(matrix), **request})
    for question, body in (
        ("predict", {"rows": list(range(0, 9000, 450)), "cols": list(range(20))}),
        ("transform", {"matrix": [[1, 2, 3] + [None] * 17]}),
        ("top", {"rows": [8999], "n": 3}),
    ):
        assert site.api.ask(job_id, question, **body) == api.ask(other_id, question, **body)
    assert site.api.get(f"/v1/jobs/{job_id}/report").status_code == 200
    assert site.api.run("decompositions", job_id=job_id)["result"]["rank"] == 20
    assert not list(site.folder.glob("*/arrays/*"))

    site.api.delete(f"/v1/jobs/{job_id}")
    eventually(lambda: not any(job_id in key or matrix_id in key for key in site.s3.keys()))  # noqa: SIM118
    assert all(key.startswith("some/prefix/") for key in site.s3.keys())  # noqa: SIM118


def test_a_table_and_an_operator_come_back_from_the_bucket(site):
    lines = [f"r{row},{row % 7},{2 * (row % 7) if row else ''},{3 * (row % 7)}" for row in range(20_000)]
    upload = site.api.post("/v1/matrices", params={"format": "csv"}, content="\n".join(["name,a,b,c", *lines]))
    job_id = site.api.run(matrix_id=upload.json()["id"])["id"]
    filled = site.api.get(f"/v1/jobs/{job_id}/arrays/matrix", params={"format": "csv", "whole_numbers": True})
    assert filled.text.splitlines()[1:] == ["r0,0,0,0", *lines[1:]]

    operator = np.random.default_rng(0).standard_normal((100, 300))
    job = site.api.run(
        "recoveries", operator={"matrix_id": site.api.upload(operator)}, measurements=operator[:, 5].tolist()
    )
    assert np.allclose(job["result"]["vector"], np.eye(300)[5], atol=1e-4)


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ({"RANKFILL_STORE_URL": "s3://rankfill/another"}, "is not the one that the API"),
        ({"RANKFILL_STORE_URL": ""}, "is not the one that the API"),
        ({"RANKFILL_STORE_URL": "s3://nowhere"}, "NoSuchBucket"),
        ({"AWS_SECRET_ACCESS_KEY": "hunter2"}, "SignatureDoesNotMatch"),
    ],
)
def test_a_worker_that_cannot_use_the_apis_store_says_why(site, tmp_path, settings, words):
    run = subprocess.run(
        [RANKFILL, "worker"], cwd=tmp_path, env=site.env | settings, capture_output=True, text=True, timeout=60
    )
    assert (run.returncode, words in run.stderr, "hunter2" in run.stderr) == (2, True, False), run.stderr


@pytest.mark.parametrize(
    ("solver", "noise"),
    [
        ({"name": "auto", "corrections": False}, 0.3),
        ({"name": "auto"}, 0),
        ({"name": "als", "rank": 4, "penalty": 5}, 0.3),
    ],
)
def test_a_cluster_gives_one_processs_result_though_a_worker_is_killed(site, api, solver, noise):
    full = low_rank((700, 3000), 4, 0.06, noise=noise)[1]
    full[3], full[:, 7] = np.nan, np.nan
    matrix, request = as_sparse(full), {"solver": solver, "interval": 0.9}
    assert matrix.nnz > SPREAD_FROM
    site.dask.client.wait_for_workers(3, timeout=60)
    job_id, held = site.api.submit(matrix_id=site.api.upload(matrix), **request), []

    def has_reached(iteration):
        held.extend(site.dask.entries_held())
        job = site.api.job(job_id)
        return job["completed_at"] or (job["progress"] or {}).get("iteration", 0) >= iteration

    eventually(lambda: has_reached(3), 120)
    losses = site.parts["worker"].log.count("Dask worker was lost")
    site.dask.workers.pop(0).kill()
    eventually(lambda: has_reached(np.inf), 240)
    site.dask.workers.append(site.dask.add_worker())

    assert_same_completion(site, job_id, api, {"matrix_id": api.upload(matrix), **request})
    assert (site.parts["worker"].log.count("Dask worker was lost"), site.api.job(job_id)["attempts"]) == (losses + 1, 1)
    assert 0.3 * matrix.nnz < max(held) < 0.9 * matrix.nnz
    eventually(lambda: not any(site.dask.entries_held()))


def test_a_job_outlasts_the_whole_cluster(site):
    matrix_id = site.api.upload(as_sparse(low_rank((700, 3000), 4, 0.06, noise=0.3)[1]))
    job_id = site.api.submit(matrix_id=matrix_id, solver={"name": "auto"})
    site.api.running(job_id)
    for process in *site.dask.workers, site.dask.scheduler:
        process.kill()
    eventually(lambda: "job put back" in site.parts["worker"].log)
    site.dask.scheduler.start()
    site.dask.add_worker()
    job = site.api.wait(job_id)
    assert (job["result"]["rank"], job["attempts"]) == (4, 1)


def test_callers_get_503_while_the_store_is_down_and_nothing_is_lost(site):
    done = site.api.run(matrix=T)
    site.s3.kill()
    assert site.api.post("/v1/completions", json={"matrix": T}).status_code == 503
    assert site.api.get(f"/v1/jobs/{done['id']}").status_code == 503
    site.s3.start()
    assert eventually(lambda: site.api.job(done["id"]) == done)
    assert site.api.run(matrix=T)["result"]["rank"] == 1
