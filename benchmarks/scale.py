"""Large matrices."""

import threading
import time
from collections import defaultdict
from contextlib import contextmanager, suppress
from functools import partial

import numpy as np
import psutil
import scipy.sparse as sp

from benchmarks import peers
from benchmarks.bench import header, row, timed
from benchmarks.generated import noisy, ratings
from tests.harness import Serve, eventually
from tests.machines import Dask

_NOISE = 0.5
_SOLVERS = {"auto": {"name": "auto"}, "als": {"name": "als", "rank": 10, "penalty": 1, "tolerance": 1e-3}}


def hundred_million(bench):
    """Rank 10 with noise, from an npz of unsorted 64-bit values to predictions. Memory is that of all processes"""
    header("entries", "shape", "solver", "upload", "job", "error over the floor", "peak, GB", "ns an entry a sweep")
    api, path = bench.server.api, bench.folder / "matrix.npz"
    for shape, count in ((4800, 1800), 10**6), ((48_000, 5700), 10**7), ((480_000, 18_000), 10**8):
        case = noisy(shape, 10, count, _NOISE, seed=0)
        sp.save_npz(path, case.observed, compressed=False)
        case.observed = None
        for name, solver in _SOLVERS.items():
            with _memory_of(bench.server) as samples, path.open("rb") as file:
                reply, upload = timed(api.post, "/v1/matrices", params={"format": "npz"}, content=file)
                job, seconds = timed(api.run, matrix_id=reply.json()["id"], solver=solver, seconds=3600)
                error = case.error(np.array(api.predict(job["id"], case.rows, case.cols)["values"]))
            last = [step["seconds"] for step in job["result"]["history"] if step["rank"] == job["result"]["rank"]]
            sweep = float(np.diff(last).min()) / count * 1e9
            row(
                f"{count:,}",
                "{:,} x {:,}".format(*shape),
                name,
                upload,
                seconds,
                error / _NOISE,
                max(samples) / 1e9,
                sweep,
            )
            api.delete(f"/v1/jobs/{job['id']}")
            api.delete(f"/v1/matrices/{reply.json()['id']}")


def long_files(bench):
    """The same 100 million entries in long files, from the upload to predictions by label"""
    import pyarrow as pa
    import pyarrow.csv
    import pyarrow.parquet

    header("format", "GB", "upload", "job", "error over the floor", "peak, GB")
    api, path = bench.server.api, bench.folder / "ratings"
    case = noisy((480_000, 18_000), 10, 10**8, _NOISE, seed=0)
    table = pa.table(
        {"user_id": case.observed.row, "item_id": case.observed.col, "rating": case.observed.data.round(4)}
    )
    labels = {"row_labels": case.rows.astype(str).tolist(), "col_labels": case.cols.astype(str).tolist()}
    for name, write in ("parquet", pyarrow.parquet.write_table), ("csv", pyarrow.csv.write_csv):
        write(table, path)
        with _memory_of(bench.server) as samples, path.open("rb") as file:
            reply, upload = timed(api.post, "/v1/matrices", params={"format": name}, content=file, timeout=600)
            job, seconds = timed(api.run, matrix_id=reply.json()["id"], seconds=3600)
            error = case.error(np.array(api.ask(job["id"], "predict", **labels)["values"]))
        row(name, path.stat().st_size / 1e9, upload, seconds, error / _NOISE, max(samples) / 1e9)
        api.delete(f"/v1/jobs/{job['id']}")
        api.delete(f"/v1/matrices/{reply.json()['id']}")


def als_peers(bench):
    """10 million skewed ratings: each peer's settings, and the time that als takes to match their errors"""
    case = ratings(200_000, 20_000, 10_000_000, seed=bench.options.seeds[0])
    header("tool", "setting", "error", "seconds")

    def scored(tool, setting, guess, seconds):
        row(tool, setting, error := case.error(np.clip(guess, 1, 5)), seconds)
        return error, seconds

    runs = {"cmfrec": [], "LIBMF": []}
    for rank, penalty, sweeps in (10, 5.0, 10), (10, 5.0, 30), (10, 7.5, 30), (8, 5.0, 30), (12, 7.5, 30):
        run = timed(peers.cmfrec, case, k=rank, lambda_=penalty, niter=sweeps)
        runs["cmfrec"].append(scored("cmfrec", f"rank {rank}, penalty {penalty}, {sweeps} sweeps", *run))
    settings = (12, 20, 0.2, 0.045), (12, 20, 0.3, 0.045), (12, 40, 0.2, 0.06), (32, 20, 0.1, 0.06), (32, 40, 0.2, 0.07)
    for setting in settings if peers.has_r("recosystem") else ():
        words = "rank {}, {} passes, rate {}, penalty {}".format(*setting)
        runs["LIBMF"].append(scored("LIBMF", words, *peers.libmf(case, *setting)))
    ours = []
    for sweeps in 4, 5, 6, 8, 12, 16, 24, 32, 48:
        run = bench.solve(case, "als", {"validation": False}, rank=10, penalty=7, offsets=True, max_iterations=sweeps)
        ours.append(scored("als", f"rank 10, penalty 7, {sweeps} sweeps", run.predictions["values"], run.seconds))
    for name, parameters in ("als", {"rank": 10}), ("als", {}), ("auto", {}):
        run = bench.solve(case, name, **parameters)
        scored(name, f"{parameters or 'no parameters'}, with validation", run.predictions["values"], run.seconds)

    print()
    header("tool", "error", "seconds", "als's seconds to that error", "ratio")
    for tool, results in runs.items():
        for error, seconds in sorted(results):
            taken = min((time for own, time in ours if own <= error), default=np.inf)
            row(tool, error, seconds, taken, seconds / taken)


def cluster(bench):
    """10 million entries on three Dask workers, against one process. All share the same cores"""
    case = noisy((48_000, 5700), 10, 10**7, _NOISE, seed=0)
    header(
        "solver", "a worker is killed", "largest difference", "most entries on one worker", "seconds", "in one process"
    )
    (folder := bench.folder / "cluster").mkdir()
    with Dask(folder, 3) as dask, Serve(folder, dask_url=dask.url, dask_min_entries=1) as server:
        api = server.api
        for name, solver in _SOLVERS.items():
            alone = bench.solve(case, **solver)
            for is_killed in False, True:
                dask.client.wait_for_workers(3)
                api.running(job_id := api.submit(matrix_id=api.upload(case.observed), solver=solver))
                held = dask.entries_held()
                if is_killed:
                    dask.workers.pop(0).kill()
                    eventually(partial(_has_moved_on, api, job_id, api.job(job_id)["progress"]["seconds"]))
                    held += dask.entries_held()
                    dask.workers.append(dask.add_worker())
                seconds = api.wait(job_id)["result"]["solve_seconds"]
                values = api.predict(job_id, case.rows, case.cols)["values"]
                difference = float(np.abs(np.subtract(values, alone.predictions["values"])).max())
                row(name, is_killed, difference, max(held) / case.observed.nnz, seconds, alone.result["solve_seconds"])


def _has_moved_on(api, job_id, seconds):
    return api.job(job_id)["progress"]["seconds"] > seconds + 2


def predict_size(bench):
    """The median time to predict 1,000 cells, on models of 200 columns and 20 entries a row"""
    import pandas as pd

    api, random, jobs, times = bench.server.api, np.random.default_rng(0), {}, defaultdict(list)
    for n_rows in 1000, 1_000_000:
        known = sp.random_array((n_rows, 200), density=0.1, rng=0)
        content = pd.DataFrame({"user_id": known.row, "item_id": known.col, "rating": known.data}).to_parquet()
        matrix = api.post("/v1/matrices", params={"format": "parquet"}, content=content).json()
        solver = {"name": "als", "rank": 5, "penalty": 2, "max_iterations": 3}
        jobs[matrix["n_rows"]] = api.run(matrix_id=matrix["id"], solver=solver)["id"]
    for _ in range(200):
        for n_rows, job_id in jobs.items():
            rows, cols = (random.integers(size, size=1000).tolist() for size in (n_rows, 200))
            labels = {"row_labels": list(map(str, rows)), "col_labels": list(map(str, cols))}
            for way, cells in ("index", {"rows": rows, "cols": cols}), ("label", labels):
                times[way].append(timed(api.ask, job_id, "predict", **cells)[1])
    header("by", "1,000 rows, ms", "1,000,000 rows, ms", "ratio")
    for way, own in times.items():
        small, large = 1000 * np.median(np.reshape(own, (-1, 2)), axis=0)
        row(way, small, large, large / small)


@contextmanager
def _memory_of(server):
    """Proportional set sizes, which count mapped files, and shared pages once."""
    samples, done = [], threading.Event()

    def watch():
        while not done.is_set():
            with suppress(psutil.Error):
                samples.append(sum(process.memory_full_info().pss for process in server.family()))
            time.sleep(0.5)  # Reading these sizes holds the processes up.

    (thread := threading.Thread(target=watch)).start()
    try:
        yield samples
    finally:
        done.set()
        thread.join()


SUITES = [hundred_million, long_files, als_peers, cluster, predict_size]
