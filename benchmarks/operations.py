"""The service under load and under faults."""

import asyncio
import gzip
import os
import resource
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import httpx
import numpy as np

from benchmarks.bench import header, row, timed
from benchmarks.generated import ratings
from tests.fault_run import fault_run
from tests.harness import Api, Process, Redis, T, eventually, free_port, saved
from tests.operations.test_limits import npz_declaring, one_entry
from tests.problems import as_rows, endless, low_rank

_QUICK = {"json": {"matrix": T, "solver": {"name": "enm", "max_iterations": 1}}, "headers": {"Prefer": "wait=60"}}


def round_trip(bench):
    """A small job's round trip less its solve, against an empty job through bare FastAPI and RQ, as durable"""

    def ours():
        reply, seconds = timed(bench.server.api.post, "/v1/completions", **_QUICK)
        return seconds - reply.json()["result"]["solve_seconds"]

    header("RQ worker", "bare ms", "rankfill ms", "ratio")
    for worker_class in "Worker", "SimpleWorker":
        tools, bare = Path(sys.executable).parent, Api(port := free_port())
        with Redis(bench.folder) as redis:
            env = os.environ | {"BARE_REDIS_URL": redis.url, "PYTHONPATH": str(Path(__file__).parents[1])}
            with (
                Process(
                    [tools / "uvicorn", "benchmarks.bare:app", "--port", str(port), "--no-access-log"],
                    bench.folder,
                    env,
                ),
                Process(
                    [tools / "rq", "worker", "-q", "-u", redis.url, "-w", f"rq.worker.{worker_class}"],
                    bench.folder,
                    env,
                ),
            ):
                eventually(lambda bare=bare: bare.post("/").is_success)
                pairs = [(timed(bare.post, "/")[1], ours()) for _ in range(300)]
        theirs, own = 1000 * np.median(pairs, axis=0)
        row(worker_class, theirs, own, own / theirs)


def faults(bench):
    """500 jobs under 50 faults: kills of each kind of process, failovers, frozen workers and damaged files"""
    (folder := bench.folder / "faults").mkdir()
    outcome = fault_run(folder, n_jobs=500, n_kills=50)
    header(*outcome)
    row(*outcome.values())


def reaction(bench):
    """Seconds until a job runs again after a SIGKILL, and until a canceled solver is idle"""
    server, api = bench.server, bench.server.api
    header("event", "seconds")
    for event, victims in (
        ("its process is killed", lambda job_id: [server.worker_of(job_id)]),
        (
            "the worker and its processes are killed",
            lambda _: [*server.child("worker").children(), server.child("worker")],
        ),
    ):
        api.running(job_id := api.submit(**endless()))
        for process in [victim for victim in victims(job_id) if victim.suspend() is None]:
            process.kill()
        row(event, timed(api.running, job_id, attempt=2)[1])
        api.delete(f"/v1/jobs/{job_id}")
    api.running(job_id := api.submit(**endless()))
    process, started = server.worker_of(job_id), time.perf_counter()
    api.post(f"/v1/jobs/{job_id}/cancel")
    eventually(lambda: process.cpu_percent(0.1) < 20)
    row("it is canceled", time.perf_counter() - started)


def refusals(bench):
    """Requests past the default limits, with each API process allowed 500 MB more than it starts with"""
    api_process = bench.server.child("api")
    time.sleep(3)
    for process in api_process, *api_process.children():
        most = process.memory_info().data + 500_000_000  # Which counts what an allocator has only reserved.
        process.rlimit(resource.RLIMIT_DATA, (most, most))
    megabyte = b" " * 2**20
    header("request", "status", "seconds")
    for name, path, parts in (
        (
            "300 MiB of JSON",
            "completions",
            {"content": iter([megabyte] * 300), "headers": {"Content-Length": str(300 << 20)}},
        ),
        ("the same, chunked", "completions", {"content": iter([megabyte] * 300)}),
        (
            "the same, gzipped",
            "completions",
            {"content": gzip.compress(megabyte * 300), "headers": {"Content-Encoding": "gzip"}},
        ),
        ("30 million values", "completions", {"content": b'{"matrix": [[' + b"0," * 30_000_000 + b"0]]}"}),
        ("nested a million deep", "completions", {"content": b"[" * 10**6}),
        ("a billion rows", "completions", {"json": one_entry(10**9)}),
        ("too much memory", "completions", {"json": one_entry(10**6) | {"solver": {"name": "als", "rank": 2000}}}),
        ("rank 5,000", "completions", {"json": {"matrix": T, "solver": {"name": "als", "rank": 5000}}}),
        (
            "a billion iterations",
            "completions",
            {"json": {"matrix": T, "solver": {"name": "enm", "max_iterations": 10**9}}},
        ),
        ("an npz that declares 8 TB", "matrices?format=npz", {"content": npz_declaring(10**12)}),
    ):
        reply, seconds = timed(bench.server.api.post, f"/v1/{path}", **parts)
        row(name, reply.status_code, seconds)


def load(bench):
    """200 clients at once, half waiting and half streaming, over 5,000 jobs; then other requests beside large ones"""
    server, api = bench.server, bench.server.api
    header("jobs", "errors", "API MB", "workers MB")
    for round_number in range(1, 6):
        errors = asyncio.run(_crowd(server.port, clients=200, jobs_each=5))
        memory = (
            sum(p.memory_info().rss for p in (child, *child.children()))
            for child in map(server.child, ("api", "worker"))
        )
        row(1000 * round_number, errors, *(round(size / 1e6) for size in memory))
    matrix = low_rank((3000, 3000), 3, 0.1)[1]
    job_id = api.run(matrix_id=api.upload(matrix))["id"]
    body = httpx.Request("POST", "/", json={"matrix": as_rows(matrix)}).content
    print()
    header("beside", "slowest /readyz, ms")
    for name, transfer in (
        ("60 MB of JSON", lambda: api.post("/v1/completions", content=body)),
        ("a 72 MB upload", lambda content=saved(matrix)[1]: api.post("/v1/matrices?format=npy", content=content)),  # noqa: B008
        ("a 170 MB CSV download", lambda: sum(map(len, _streamed(api, f"/v1/jobs/{job_id}/arrays/matrix?format=csv")))),
    ):
        with ThreadPoolExecutor(1) as pool, Api(server.port) as other:
            done, waits = pool.submit(transfer), []
            while not done.done():
                waits.append(timed(other.get, "/readyz")[1])
        row(name, round(1000 * max(waits)))


def large_job(bench):
    """10 million skewed ratings through auto, and the size of that job's report"""
    api, case = bench.server.api, ratings(200_000, 20_000, 10_000_000, 0)
    job, seconds = timed(api.run, matrix_id=api.upload(case.observed))
    error = case.error(np.array(api.predict(job["id"], case.rows, case.cols)["values"]))
    header("error", "seconds", "report, kB")
    row(error, seconds, len(api.get(f"/v1/jobs/{job['id']}/report").content) // 1000)


def _streamed(api, path):
    with api.stream("GET", path) as reply:
        yield from reply.iter_raw()


async def _crowd(port, clients, jobs_each):
    async def one_client(streams):
        failures = 0
        async with httpx.AsyncClient(
            base_url=f"http://127.0.0.1:{port}", timeout=120, trust_env=False, verify=False
        ) as client:
            for _ in range(jobs_each):
                reply = await client.post(
                    "/v1/completions", json={"matrix": T}, headers={} if streams else _QUICK["headers"]
                )
                if streams:
                    reply = await client.get(f"{reply.headers['location']}/events")
                failures += '"status":"succeeded"' not in reply.text
        return failures

    return sum(await asyncio.gather(*(one_client(number % 2) for number in range(clients))))


SUITES = [round_trip, faults, reaction, refusals, load, large_job]
