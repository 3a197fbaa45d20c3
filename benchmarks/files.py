"""Files and batches."""

import json
import subprocess
import time

import numpy as np
import psutil

from benchmarks.bench import fastest, header, row, timed
from rankfill.data.dataset import Dataset
from rankfill.data.intake import UNLIMITED
from rankfill.data.reading import ReadOptions
from rankfill.export.outputs import OutputOptions, Outputs
from rankfill.formats.reader import read_dataset
from rankfill.kernels.threads import use_threads
from rankfill.loop.driver import Driver
from rankfill.pipelines.completion import complete
from rankfill.pipelines.options import Options
from tests.harness import RANKFILL, T
from tests.problems import as_observed, as_rows, drifting, low_rank


def csv_speed(bench):
    """Reading and writing 10 million cells with a fifth missing, against pandas' read_csv and to_csv"""
    import pandas as pd
    import pyarrow.csv

    use_threads(psutil.cpu_count())
    header("shape", "decimals", "read", "Arrow alone", "read_csv", "ratio", "write", "to_csv", "ratio")
    path, out = bench.folder / "in.csv", bench.folder / "out.csv"
    for shape, decimals in ((100_000, 100), 17), ((100_000, 100), 3), ((1_000_000, 10), 3), ((2000, 5000), 3):
        pd.DataFrame(low_rank(shape, 2, 0.8)[1].round(decimals)).add_prefix("c").to_csv(path, index=False)
        dataset, read = fastest(read_dataset, path, ReadOptions(format="csv"), UNLIMITED)
        their_read = fastest(pd.read_csv, path)[1]
        quick = Options.model_validate(
            {"solver": {"name": "als", "rank": 2, "penalty": 1.0, "max_iterations": 3}, "validation": False}
        )
        model = complete(dataset, quick, Driver(), 10)[0]
        with out.open("wb") as file:
            write = timed(
                file.writelines,
                Outputs(model, UNLIMITED, OutputOptions(format="csv")).downloads()["matrix"]().write("csv"),
            )[1]
        their_write = timed(pd.read_csv(out).to_csv, out, index=False)[1]
        row(
            "{} x {}".format(*shape),
            decimals,
            read,
            fastest(pyarrow.csv.read_csv, path, pyarrow.csv.ReadOptions(block_size=1 << 24))[1],
            their_read,
            their_read / read,
            write,
            their_write,
            their_write / write,
        )


def command_line(bench):
    """`rankfill complete` from start to finish, on noisy tables of 50 columns"""
    header("cells", "seconds", "peak MB")
    row("--help", fastest(subprocess.check_output, [RANKFILL, "--help"])[1], "")
    for n_rows in 200, 20_000, 200_000:
        np.savetxt(path := bench.folder / "in.csv", low_rank((n_rows, 50), 5, 0.8, noise=0.2)[1], "%.4f", ",")
        row(50 * n_rows, *_completing(path))


def large_tables(bench):
    """`rankfill complete` on a large mixed table and on long series, as Parquet"""
    import pandas as pd

    header("file", "seconds", "peak MB")
    path, random = bench.folder / "in.parquet", np.random.default_rng(bench.options.seeds[0])
    mixed = pd.DataFrame(low_rank((10**6, 30), 5, 0.8, noise=0.5)[1]).add_prefix("c")
    for name in mixed.columns[22:]:
        mixed[name] = pd.qcut(mixed[name], 4, ["ash", "elm", "fir", "oak"])
    mixed.to_parquet(path, index=False)
    row("a million rows of 22 numbers and 8 categories", *_completing(path))
    for n_minutes in 52_560, 525_600:
        readings = drifting((n_minutes, 20), 0.95)[1]
        for start in random.integers(n_minutes, size=n_minutes // 2000):
            readings[start : start + 600, random.integers(20)] = np.nan
        sensors = pd.DataFrame(readings).add_prefix("sensor")
        sensors.insert(0, "time", pd.date_range("2025", periods=n_minutes, freq="min"))
        sensors.to_parquet(path, index=False)
        row(f"{n_minutes:,} minutes of 20 sensors", *_completing(path))


def _completing(path):
    """The command's seconds, and its peak in MB."""
    started, peak = time.perf_counter(), 0
    process = psutil.Popen([RANKFILL, "complete", path, "-o", path.with_stem("out"), "--force", "-q"])
    while process.poll() is None:
        peak = max(peak, process.memory_info().rss)
        time.sleep(0.02)
    assert process.returncode == 0
    return time.perf_counter() - started, round(peak / 1e6)


def batch(bench):
    """1,000 matrices of 100 x 100, rank 5 and half observed, against a plain loop over the solver on one core"""
    api = bench.server.api
    matrices = [low_rank((100, 100), 5, 0.5, seed)[1] for seed in range(1000)]
    body = json.dumps(
        {"items": [{"custom_id": str(k), "request": {"matrix": as_rows(m)}} for k, m in enumerate(matrices)]}
    )
    use_threads(1)
    problems = [Dataset(as_observed(matrix)) for matrix in matrices]
    complete(problems[0], Options(), Driver(), 100)
    loop = timed(lambda: [complete(dataset, Options(), Driver(), 100) for dataset in problems])[1]
    started = time.perf_counter()
    reply, admission = timed(api.post, "/v1/batches", content=body)
    psutil.cpu_percent()
    lone = api.run(matrix=T)
    while not api.get(reply.headers["location"], headers={"Prefer": "wait=60"}).json()["done"]:
        pass
    seconds, busy = time.perf_counter() - started, psutil.cpu_percent()
    waited = np.subtract(*(np.datetime64(lone[name].removesuffix("Z")) for name in ("started_at", "created_at")))
    header("loop", "batch", "of which admission", "batch over loop", "cores busy, %", "a lone job's wait")
    row(loop, seconds, admission, seconds / loop, busy, float(waited / np.timedelta64(1, "s")))


SUITES = [csv_speed, command_line, large_tables, batch]
