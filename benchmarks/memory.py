"""Each job's peak memory against the estimate that admits it."""

import multiprocessing
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np
import psutil
import scipy.sparse as sp

from benchmarks.bench import header, row
from rankfill.export.results import render_completion
from rankfill.library.inputs import dataset_of
from rankfill.loop.driver import Driver
from rankfill.model.storage import model_bundle
from rankfill.pipelines.completion import complete
from rankfill.pipelines.options import Options
from rankfill.pipelines.warmup import load_kernels
from rankfill_worker.settings import MIB, Settings
from rankfill_worker.tasks import costs

SOLVERS = ("auto", "enm", "svt", "alm", "apgl", "reweighted", "als", "glrm")


def entries(shape, count, skew=0.0, seed=0):
    random = np.random.default_rng(seed)
    rows, cols = ((size * random.random(count) ** (1 + skew)).astype(int) for size in shape)
    left, right = (random.normal(size=(size, 3)) for size in shape)
    values = (left[rows] * right[cols]).sum(axis=1) + 0.5 * random.normal(size=count)
    return dataset_of(sp.coo_array((values, (rows, cols)), shape), {"duplicates": "last"})


def table(m, n, kind):
    import pandas as pd

    random = np.random.default_rng(0)
    x = random.normal(size=(m, 3))
    x = x.cumsum(axis=0) / 30 + np.sin(np.arange(m) / 24 * 2 * np.pi)[:, None] if kind == "series" else x
    values = np.sin(x @ random.normal(size=(3, n))) + 0.1 * random.normal(size=(m, n))
    frame = pd.DataFrame(np.where(random.random((m, n)) < 0.2, np.nan, values)).add_prefix("c")
    if kind == "series":
        frame["date"] = pd.date_range("2020", periods=m, freq="h")
    if kind == "words":
        frame["word"] = pd.Series(np.clip(x[:, 0] * 8, -20, 20).astype(int)).map("w{}".format).mask(x[:, 1] > 1)
    return dataset_of(frame, {})


def cases():
    shapes = {"tall": ((100_000, 40), 1_000_000), "wide": ((40, 100_000), 1_000_000)}
    shapes |= {"skewed": ((30_000, 8000), 1_000_000, 2), "huge shape": ((3, 2_000_000), 2000)}
    for name, arguments in shapes.items():
        for solver in SOLVERS:
            steps = {} if solver == "auto" else {"max_iterations": 12}
            yield f"{solver}, {name}", entries, arguments, {"solver": {"name": solver, **steps}}
    yield "recommend, skewed", entries, shapes["skewed"], {"recommend": True}
    yield "recommend, small", entries, ((3000, 3000), 50_000, 1), {"recommend": True}
    for kind, m, n in (
        *(("trees", 100_000, 12), ("trees", 5000, 60), ("words", 50_000, 10), ("trees", 60, 5000)),
        *(("words", 8000, 40), ("trees", 30_000, 90), ("series", 500_000, 3), ("series", 600, 900)),
        *(("series", 100_000, 1), ("series", 20_000, 20), ("series", 3000, 300)),
    ):
        yield f"{kind}, {m} x {n}", table, (m, n, kind), {"interval": 0.9, "draws": 2}


def measure(make, arguments, request):
    """In a process that has the data and has done nothing else. The estimate is for the highest rank reached."""
    dataset, options = make(*arguments), Options.model_validate(request, strict=False)
    footprint = costs.footprint(options, dataset, Settings())
    load_kernels()
    Path("/proc/self/clear_refs").write_text("5")  # Resets the peak.
    before, ranks = psutil.Process().memory_info().rss, [0]
    model, report = complete(dataset, options, Driver(lambda _, step: ranks.append(step.rank)), 2000)
    model_bundle(model, render_completion(model, report))
    peak = 1024 * int(Path("/proc/self/status").read_text().partition("VmHWM:")[2].split()[0])
    return peak - before, footprint.at(max(*ranks, costs.USUAL_RANK)), max(ranks), report.corrections


def memory(bench):
    """Each job's peak memory, over the estimate that admits it"""
    header("job", "peak, MiB", "estimate, MiB", "ratio", "highest rank", "predictors")
    for name, *case in cases():
        if any(part in name for part in bench.options.sets or [""]):
            with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
                peak, estimate, rank, used = pool.submit(measure, *case).result()
            row(name, peak // MIB, estimate // MIB, peak / estimate, rank, " ".join(used))


SUITES = [memory]
