"""What one owner notices of another."""

import threading
import time
from datetime import datetime

import numpy as np

from benchmarks.bench import header, row, timed
from tests.harness import Api, Serve, T
from tests.problems import as_rows, low_rank


def _latencies(api, job_id, count=400):
    matrix, seconds = low_rank((100, 20), 2, 0.8)[1], []
    for _ in range(count):
        seconds.append((timed(api.upload, matrix)[1], timed(api.predict, job_id, [3], [2])[1]))
        time.sleep(0.01)
    return 1000 * np.percentile(seconds, 99, axis=0)


def sharing(bench):
    """One owner's latencies, while another has 1,000 jobs queued and four heavy questions running"""
    (folder := bench.folder / "sharing").mkdir()
    with Serve(folder, "a", api_keys="ann:a,bob:b") as server:
        ann, bob, done = server.api, Api(server.port, "b"), threading.Event()
        own = bob.run(matrix=T)["id"]
        large = ann.run(matrix_id=ann.upload(low_rank((20_000, 3000), 10, 0.01, noise=0.1)[1]))["id"]
        idle = _latencies(bob, own)
        slow = {"matrix_id": ann.upload(low_rank((300, 200), 10, 0.3, noise=0.3)[1])}
        for _ in range(1000):
            ann.submit(**slow)

        def ask(api):
            while not done.is_set():
                api.ask(large, "top", n=1)

        threads = [threading.Thread(target=ask, args=(Api(server.port, "a"),)) for _ in range(4)]
        for thread in threads:
            thread.start()
        busy = _latencies(bob, own)
        jobs = [bob.run(matrix=as_rows(low_rank((20, 10), 2, 0.8, seed=seed)[1])) for seed in range(20)]
        anns = ann.get("/v1/jobs", params={"limit": 1000}).json()["jobs"]
        done.set()
        for thread in threads:
            thread.join()
    ends = [job["completed_at"] for job in anns if job["completed_at"]]
    freed = [min([end for end in ends if end > job["created_at"]] + [job["started_at"]]) for job in jobs]
    delays = [
        (datetime.fromisoformat(job["completed_at"]) - datetime.fromisoformat(at)).total_seconds()
        for job, at in zip(jobs, freed, strict=True)
    ]
    header("99th percentile", "idle, ms", "busy, ms", "ratio")
    for name, before, after in zip(("upload", "predict"), idle, busy, strict=True):
        row(name, before, after, after / before)
    queued = sum(job["status"] == "queued" for job in anns)
    print(f"\nA small job ends at most {max(delays):.2f} s after a worker comes free. {queued} were still queued.")


SUITES = [sharing]
