"""Submits jobs while processes die or freeze, Redis fails over and files break. Each has a known answer."""

import os
import random
import signal
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import numpy as np
import psutil

from tests.harness import FINAL, Serve, eventually, is_running
from tests.networks import Watched
from tests.problems import as_rows, low_rank, relative_error

TARGETS = ("job", "worker", "api", "redis", "group", "freeze", "damage", "job", "redis", "api")


def fault_run(folder, n_jobs, n_kills, seed=0, **settings):
    chance, ids, first_final = random.Random(seed), [], {}
    damaged = set()
    with Watched(folder) as redis, Serve(folder, redis_url=redis.url, redis_replicas=1, **settings) as server:
        for round_number, numbers in enumerate(np.array_split(np.arange(n_jobs), n_kills)):
            with ThreadPoolExecutor(1) as pool:
                target = TARGETS[round_number % len(TARGETS)]
                frozen = _frozen_workers(server) if target in ("job", "freeze", "damage") else []
                submitted = pool.map(lambda number: _submit(server, number), numbers.tolist())
                time.sleep(chance.uniform(0.05, 0.4))
                if target == "damage":
                    ids += submitted
                    (server.data_dir / "arrays" / f"{ids[-1]}.input").write_bytes(b"\0" * 99)
                    damaged.add(ids[-1])
                    for process in frozen:
                        with suppress(psutil.NoSuchProcess):
                            process.resume()
                elif frozen:
                    _stop_in_a_job(server, frozen, kills=target == "job")
                else:
                    redis.fail_over() if target == "redis" else _kill(server, target)
                ids += submitted
            server.ready()
            first_final = {job["id"]: job for job in _listed(server) if job["status"] in FINAL} | first_final
        with suppress(AssertionError):
            eventually(lambda: all(job["status"] in FINAL for job in _listed(server)), 120)
        jobs = [server.api.job(job_id) for job_id in ids]
        metrics = server.api.get("/metrics").text
        n_ended = sum(float(line.split()[1]) for line in metrics.splitlines() if line.startswith("rankfill_jobs_total"))
        changed = sum(
            first_final.get(job["id"], job)["completed_at"] != job["completed_at"] for job in jobs if "id" in job
        )
        return {
            "accepted": len(set(ids)),
            "kills": n_kills,
            "lost": sum("id" not in job for job in jobs),
            "stuck": sum(job["status"] in ("queued", "running") for job in jobs),
            "finished twice": changed + max(0, int(n_ended) - n_jobs),
            "wrong": sum(
                job["error"]["code"] != "damaged" if job["id"] in damaged else not _is_right(job, number)
                for number, job in enumerate(jobs)
            ),
            "rerun": sum(job.get("attempts", 0) > 1 for job in jobs),
        }


def _problem(number):
    return low_rank((70, 60), 4, 0.5, seed=number)


def _submit(server, number):
    """As a careful caller would: again and again, under one key."""
    request = {"json": {"matrix": as_rows(_problem(number)[1]), "solver": {"name": "reweighted"}}, "timeout": 10}

    def accepted():
        reply = server.api.post("/v1/completions", headers={"Idempotency-Key": str(number)}, **request)
        assert reply.status_code in (202, 503), reply.text
        return reply.json().get("id")

    return eventually(accepted, 120)


def _frozen_workers(server):
    processes = eventually(lambda: server.child("worker").children())
    for process in processes:
        process.suspend()
    return processes


def _stop_in_a_job(server, frozen, kills):
    """They run a few milliseconds at a time, so that no job can start and end unseen."""

    def is_in_a_job():
        for process in frozen:
            process.resume()
        time.sleep(0.003)
        for process in frozen:
            process.suspend()
        return any(job["status"] == "running" for job in _listed(server))

    eventually(is_in_a_job)
    for process in frozen:
        process.kill() if kills else eventually(lambda process=process: not is_running(process))


def _kill(server, target):
    if target == "group":
        os.killpg(server.process.pid, signal.SIGKILL)
        server.process.wait()
        server.start()
    else:
        server.child(target).kill()


def _listed(server):
    return eventually(lambda: server.api.get("/v1/jobs", params={"limit": 1000}).json().get("jobs"))


def _is_right(job, number):
    return (
        job["status"] == "succeeded" and relative_error(np.array(job["result"]["matrix"]), _problem(number)[0]) < 1e-3
    )
