"""Every feature through every interface, and what the machine allows."""

import io
import subprocess
import sys
import warnings
from collections import defaultdict
from pathlib import Path

import numpy as np
import psutil
import scipy.sparse as sp

import rankfill
from benchmarks.bench import fastest, header, row, timed
from benchmarks.generated import noisy, ratings
from rankfill.data import intake
from rankfill.data.intake import UNLIMITED
from rankfill.data.partitioned import in_parts
from rankfill.kernels.threads import in_order, use_threads
from rankfill.linalg import products
from rankfill.linalg.regression import Evidence, Moments, Posterior, Prior
from tests.harness import RANKFILL, Serve, T, environment, saved
from tests.problems import SOLVERS, as_rows, low_rank

_PATIENCE = 60


def sweep(bench):
    """Seconds for each feature, on noisy data with default parameters"""
    seed, figures = bench.options.seeds[0], defaultdict(dict)
    inputs = {
        "small": low_rank((300, 40), 4, 0.7, seed, noise=0.3)[1],
        "tall": low_rank((100_000, 30), 6, 0.7, seed, noise=0.3)[1],
        "wide": low_rank((80, 40_000), 8, 0.4, seed, noise=0.3)[1] + 10,
        "skewed": ratings(30_000, 4000, 1_500_000, seed).observed,
    }
    for name, data in inputs.items():
        for interface in (
            (_over_http, _by_command, _by_client, _by_library) if name in (bench.options.sets or inputs) else ()
        ):
            for feature, seconds in interface(bench, data):
                figures[feature][name] = seconds
                print(f"{name}, {feature}: {seconds}", file=sys.stderr)
    header("feature", *inputs)
    for feature, by_input in figures.items():
        row(feature, *(by_input.get(name, "") for name in inputs))


def _over_http(bench, data):
    api, random = bench.server.api, np.random.default_rng(0)
    for format_name, content in saved(data), ("parquet", _as_file(data, "parquet")), ("csv", _as_file(data, "csv")):
        reply, seconds = timed(api.post, "/v1/matrices", params={"format": format_name}, content=content)
        assert reply.is_success, reply.text
        yield f"upload {format_name.replace('npz', 'npy')}", seconds
    matrix_id = reply.json()["id"]
    for name in *SOLVERS, "glrm":
        job_id = api.submit(matrix_id=matrix_id, solver={"name": name})
        yield name, _seconds_to_end(api, job_id)
    job, seconds = timed(api.run, matrix_id=matrix_id, interval=0.9)
    yield "auto with an interval", seconds
    job_id = job["id"]
    labels = api.get(f"/v1/jobs/{job_id}/labels").json()
    m, n = job["result"]["n_rows"], job["result"]["n_cols"]
    rows, cols = random.integers(m, size=1000), random.integers(n, size=1000)
    yield "predict 1,000", fastest(api.predict, job_id, rows, cols)[1]
    by_label = {"row_labels": [labels["rows"][at] for at in rows], "cols": cols.tolist()}
    yield "the same by label", fastest(api.ask, job_id, "predict", **by_label)[1]
    new = as_rows(np.where(random.random((10, n)) < 0.2, 3.0, np.nan))
    yield "the first transform of 10 rows", timed(api.ask, job_id, "transform", matrix=new)[1]
    yield "a later one", fastest(api.ask, job_id, "transform", matrix=new)[1]
    yield "top 10 for 1,000 rows", timed(api.ask, job_id, "top", rows=np.unique(rows).tolist(), n=10)[1]
    for format_name in ("npy",) if sp.issparse(data) else ("npy", "csv", "parquet"):
        yield (
            f"download {format_name}",
            timed(_drained, api, f"/v1/jobs/{job_id}/arrays/matrix?format={format_name}")[1],
        )
    yield "a page of its table", timed(_drained, api, f"/v1/jobs/{job_id}/report/table?first_row=50")[1]
    yield "similar, for 10 columns", timed(api.ask, job_id, "similar", cols=list(range(10)), n=10)[1]
    yield "download the model", timed(_drained, api, f"/v1/jobs/{job_id}/model")[1]
    changed = {"n_rows": m, "n_cols": n, "rows": [0], "cols": [0], "values": [3]}
    yield "an update", _seconds_to_end(api, api.submit(f"jobs/{job_id}/updates", entries=changed))
    ranked, seconds = timed(api.run, matrix_id=matrix_id, recommend=True, draws=1)
    yield "auto with a ranking and draws", seconds
    yield "recommend for 1,000 rows", timed(api.ask, ranked["id"], "recommend", rows=np.unique(rows).tolist(), n=10)[1]
    yield "report", timed(_drained, api, f"/v1/jobs/{job_id}/report")[1]
    source = (
        {"matrix_id": matrix_id, "zero_gaps": True, "rank": 10, "truncated": True}
        if sp.issparse(data)
        else {"job_id": job_id}
    )
    yield "decomposition", _seconds_to_end(api, api.submit("decompositions", **source))


def _by_command(bench, data):
    for format_name in "csv", "parquet":
        (path := bench.folder / f"in.{format_name}").write_bytes(_as_file(data, format_name))
        command = [RANKFILL, "complete", path, "-o", bench.folder / f"out.{format_name}", "--force", "-q"]
        run, seconds = timed(subprocess.run, command + ["--top", "10"] * sp.issparse(data), capture_output=True)
        assert run.returncode in (0, 3), run.stderr
        yield f"`rankfill complete`, {format_name}", seconds
    yield "`rankfill inspect`", timed(subprocess.check_output, [RANKFILL, "inspect", bench.folder / "in.csv"])[1]


def _by_client(bench, data):
    sys.path.append(str(Path(__file__).parents[1] / "client"))
    from rankfill_client import Client

    with Client(str(bench.server.api.base_url)) as client, warnings.catch_warnings(action="ignore"):
        fit, seconds = timed(client.fit, data)
        yield "the client's `fit`", seconds
        yield "its `predict` of a million", timed(fit.predict, *(np.arange(10**6) % size for size in data.shape))[1]


def _by_library(bench, data):
    with warnings.catch_warnings(action="ignore"):
        fit, seconds = timed(rankfill.fit, data)
    yield "the library's `fit`", seconds
    yield "its `save` and `load`", timed(lambda: (fit.save(path := bench.folder / "model"), rankfill.load(path)))[1]


def _as_file(data, format_name):
    """Wide with a column of names, or long if the data is sparse."""
    import pandas as pd

    if sp.issparse(data):
        frame = pd.DataFrame({"user_id": data.row, "item_id": data.col, "rating": data.data})
    else:
        frame = pd.DataFrame(data.round(4)).add_prefix("c").rename(index="r{}".format).reset_index(names="name")
    getattr(frame, f"to_{format_name}")(file := io.BytesIO(), index=False)
    return file.getvalue()


def _seconds_to_end(api, job_id):
    try:
        job, seconds = timed(api.wait, job_id, _PATIENCE)
    except AssertionError:
        return f"over {_PATIENCE}"
    finally:
        api.delete(f"/v1/jobs/{job_id}")
    return seconds if job["status"] == "succeeded" else job["error"]["code"]


def _drained(api, path):
    with api.stream("GET", path) as reply:
        return sum(map(len, reply.raise_for_status().iter_raw()))


def start_up(bench):
    """Seconds from the command to its first answer, just after an install and on later starts"""
    header("", "`rankfill serve` is ready", "its first job", "`rankfill complete` on 12 cells")
    (bench.folder / "start").mkdir()
    np.save(path := bench.folder / "in.npy", np.array(T, dtype=float))
    for name in "the first time", "later":
        server, ready = timed(Serve, bench.folder / "start", env={"NUMBA_CACHE_DIR": str(bench.folder / "of-serve")})
        with server:
            first_job = timed(server.api.run, matrix=T)[1]
        env = environment() | {"NUMBA_CACHE_DIR": str(bench.folder / "of-complete")}
        row(name, ready, first_job, timed(subprocess.check_output, [RANKFILL, "complete", path, "-q"], env=env)[1])


def kernels(_bench):
    """The main kernels on 10 million entries and all cores, against BLAS on data in the cache, and against memory"""
    cores, random = psutil.cpu_count(), np.random.default_rng(0)
    use_threads(cores)

    def on_all_cores(task):
        return fastest(lambda: list(in_order(lambda _: task(), list(range(cores)))))[1] / cores

    square, long = random.random((600, 600)), random.random(50_000_000)
    peak_flops, peak_bytes = (
        2 * 600**3 / on_all_cores(lambda: square @ square),
        long.nbytes / on_all_cores(lambda: long @ long),
    )
    print(f"BLAS reaches {peak_flops / 1e9:.0f} GFLOP/s, and reading from memory {peak_bytes / 1e9:.0f} GB/s.\n")
    known = noisy((48_000, 5700), 10, 10**7, 0.5, seed=0).observed
    entries = in_parts(intake.from_entries(known.shape, known.row, known.col, known.data, UNLIMITED, "refuse"))
    header("kernel", "width", "ns an entry", "GFLOP/s", "share of BLAS", "GB/s of factors", "share of memory")
    for width in 12, 52:
        left, right = (random.random((size, width)) for size in entries.shape)
        for name, passes, reads, task in _kernels(entries, left, right):
            seconds = fastest(task)[1] / len(entries)
            flops, gathered = 2 * passes * width / seconds, 8 * reads * width / seconds
            row(name, width, seconds * 1e9, flops / 1e9, flops / peak_flops, gathered / 1e9, gathered / peak_bytes)


def _kernels(entries, left, right):
    """For an entry, each makes so many multiply-adds and reads so many numbers, in units of the width."""
    width = left.shape[1]
    yield (
        "values at the cells",
        1,
        1,
        lambda: entries.total(lambda part, rows: len(products.sample(part, left[rows], right))),
    )
    yield "sparse times dense", 1, 1, lambda: products.times(entries, right)
    yield "its transpose", 1, 2, lambda: products.transposed_times(entries, left)
    yield "ALS on the rows", 5, 1, lambda: products.refine_rows(entries, left, right, np.ones(width), 2)
    yield "ALS on the columns", 5, 1, lambda: products.refine_rows(entries.T, right, left, np.ones(width), 2)
    columns = Moments.certain(right)

    def posterior(part, _):
        prior = Prior(np.zeros((part.shape[0], width - 1)), np.eye(width - 1))
        return len(
            Posterior.of(Evidence.for_rows(part, columns, np.ones(len(right))), prior, np.ones(part.shape[0])).log_dets
        )

    if width < 20:
        yield "the rows' posteriors", (width + 3) / 2, (width + 3) / 2, lambda: entries.total(posterior)


SUITES = [sweep, start_up, kernels]
