"""Stores one of everything with today's code, for test_formats.py."""

import json
import sys
import tempfile
import zipfile
from itertools import chain
from pathlib import Path

import numpy as np
from scipy.linalg import block_diag

from rankfill_worker.settings import DAY
from tests.harness import Redis, Serve, T, eventually
from tests.problems import as_rows, endless, low_rank, with_gaps
from tests.tables import amounts, cinema, members, regions

TABLE = "name;a;b;size\nann;1,5;3;s\nbob;2;4;s\ncy;8;;l\ndee;9;18;\n"
APART = np.where(block_diag(*[np.ones((20, 6))] * 2), 1, np.nan)
POINTS = np.random.default_rng(0).uniform(-1, 1, (200, 2))


def calls_after_storing(api):
    matrix_id = api.post("/v1/matrices", params={"format": "csv", "categories": "size"}, content=TABLE).json()["id"]
    waves = with_gaps(np.sin(np.arange(150)[:, None] / [3, 4, 5, 6]).round(2), 0.8)
    completions = [
        api.run(matrix_id=matrix_id),
        api.run(matrix=as_rows(waves), interval=0.8, draws=1, solver={"name": "auto", "max_iterations": 6}),
        api.run(matrix=[[2, None], [6, None], [None, 30], [None, 50]], solver={"name": "enm", "max_iterations": 3}),
        api.run(
            matrix=[[1, 0], [2, 0], [9, 1], [8, None]],
            solver={
                "name": "glrm",
                "loss": "huber",
                "max_iterations": 3,
                "columns": [{"column": 1, "loss": "logistic"}],
            },
        ),
        api.run(matrix=as_rows(block_diag(*[low_rank((20, 6), 2, 0.9, noise=0.1)[1]] * 2) * APART), interval=0.9),
        api.run(matrix=as_rows(with_gaps(np.sin(POINTS @ [[1, 2, 3, 1], [2, -1, 1, 3]]).round(2), 0.9)), interval=0.9),
        api.run(
            matrix=as_rows(with_gaps(np.corrcoef(POINTS[:12, [0, 1, 0]] + np.sin(POINTS[12:24, [0, 1, 1]])), 0.6)),
            interval=0.9,
        ),
        api.run(matrix=as_rows(np.where(np.arange(600).reshape(150, 4) == 9, 4000, waves).T), interval=0.9),
    ]
    for table in members(n=60), regions():
        upload = api.post("/v1/matrices", params={"format": "csv"}, content=table.given.round(2).to_csv(index=False))
        completions.append(api.run(matrix_id=upload.json()["id"], interval=0.9, draws=1))
    completions.append(api.run(matrix=as_rows(amounts(shape=(40, 30)).given.to_numpy().round(2)), interval=0.9))
    completions.append(api.run(matrix=as_rows(waves[::-1]), times=list(range(150, 0, -1))))
    assert [completions[at]["result"]["corrections"][-1] for at in (8, 9, 10, 11)] == [
        "trees",
        "order",
        "scale",
        "order",
    ]
    ratings, films = (
        api.post("/v1/matrices", params={"format": "csv"}, content=own.to_csv(index=False)).json()["id"]
        for own in cinema(n_users=60, n_films=24)
    )
    completions.append(api.run(matrix_id=ratings, recommend=True, col_features={"matrix_id": films}))
    api.put("/v1/models/films", json={"job_id": completions[12]["id"]}).raise_for_status()
    yield "POST", "/v1/jobs/films/recommend", {"history": {"f1": 4}, "n": 3}
    yield "POST", "/v1/jobs/films/similar", {"col_labels": ["f1"], "n": 3}
    assert completions[6]["result"]["structure"]["symmetric"]
    assert completions[7]["result"]["suspects"]["count"] == 1
    assert "order" in completions[1]["result"]["corrections"]
    assert "neighbors" in completions[5]["result"]["corrections"]
    huge = api.run(entries={"n_rows": 3, "n_cols": 300_000, "rows": [0, 0, 1], "cols": [0, 7, 0], "values": [1, 2, 2]})
    yield "POST", f"/v1/jobs/{huge['id']}/predict", {"rows": [1, 1], "cols": [7, 299_999]}
    lab = "id  a  b\n1  1  $2\n2  2  $4\n3  <0.5  $3\n4  3  $6\n5  4  ?\n"
    censored = api.run(matrix_id=api.post("/v1/matrices?format=csv", content=lab).json()["id"])
    yield "GET", f"/v1/jobs/{censored['id']}/arrays/matrix?format=csv", None
    decomposition = api.run("decompositions", job_id=completions[0]["id"], center=True)
    recovery = api.run("recoveries", operator={"matrix": [[1, 0, 1], [0, 1, 1]]}, measurements=[3, 3])
    batch = api.post("/v1/batches", json={"items": [{"custom_id": "a", "request": {"matrix": [[1]]}}]}).headers[
        "location"
    ]
    api.get(batch, headers={"Prefer": "wait=60"})
    yield from (("GET", route, None) for route in (f"/v1/matrices/{matrix_id}", batch, f"{batch}/results"))
    for job in *completions, decomposition, recovery:
        yield "GET", f"/v1/jobs/{job['id']}", None
    for job in completions:
        yield "POST", f"/v1/jobs/{job['id']}/predict", {"rows": [0, 1, 2, 3] * 2, "cols": [0] * 4 + [1] * 4}
        new_row = [1] + [None] * (job["result"]["n_cols"] - 1)
        yield "POST", f"/v1/jobs/{job['id']}/transform", {"matrix": [new_row]}
        yield "POST", f"/v1/jobs/{job['id']}/top", {"n": 2}
    yield "POST", f"/v1/jobs/{completions[0]['id']}/predict", {"row_labels": ["cy", "eve"], "col_labels": ["z", "b"]}
    yield (
        "POST",
        f"/v1/jobs/{completions[8]['id']}/transform",
        {"matrix": [[50, 30, *[None] * 4]], "text": {"plan": [None]}},
    )
    yield (
        "POST",
        f"/v1/jobs/{completions[9]['id']}/transform",
        {"matrix": [[2017, None, None]], "text": {"region": ["r3"]}},
    )
    yield "POST", f"/v1/jobs/{completions[11]['id']}/transform", {"matrix": [[None] * 4], "times": [151]}
    for job, name in (
        (completions[8], "matrix"),
        (completions[8], "filled_words"),
        (completions[0], "matrix"),
        (completions[1], "draw"),
        (completions[3], "right"),
        (completions[3], "suspects"),
        (completions[4], "upper"),
        (decomposition, "u"),
        (recovery, "vector"),
    ):
        yield "GET", f"/v1/jobs/{job['id']}/arrays/{name}?format=csv", None


def commands_of(client):
    """RQ's own keys are left out: a lost ticket is issued again. So is what would expire at once."""
    for key in sorted(
        set(client.keys("rankfill:*")).difference(
            *(client.keys(f"rankfill:{own}*") for own in ("worker", "lease", "commit"))
        )
    ):
        match client.type(key):
            case b"string":
                yield "SET", key, client.get(key)
            case b"set":
                yield "SADD", key, *client.smembers(key)
            case b"hash":
                yield "HSET", key, *chain(*client.hgetall(key).items())
            case b"zset":
                yield "ZADD", key, *chain(*map(reversed, client.zrange(key, 0, -1, withscores=True)))


def record(path, folder):
    settings = {"retention_seconds": 36_000 * DAY, "checkpoint_seconds": 0.1}
    with Redis(folder) as redis, Serve(folder, redis_url=redis.url, **settings) as server:
        calls = list(calls_after_storing(server.api))
        replies = [server.api.request(method, route, json=body) for method, route, body in calls]
        contents = [reply.text if "format=csv" in str(reply.url) else reply.json() for reply in replies]
        earlier = server.api.run(matrix=T)["id"]
        running = server.api.submit(**endless() | {"solver": endless()["solver"] | {"max_iterations": 2000}})
        eventually(lambda: f"{running}.checkpoint" in server.arrays())
        processes = server.child("worker").children()
        for process in processes:
            process.suspend()
        queued = server.api.submit(matrix=T)
        warm = server.api.submit(matrix=T, solver={"name": "als", "rank": 1, "penalty": 0}, start_from=earlier)
        assert server.api.job(running)["status"] == "running"
        with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
            archive.writestr(
                "replies.json", json.dumps([[*call, content] for call, content in zip(calls, contents, strict=True)])
            )
            archive.writestr("redis.json", json.dumps(list(commands_of(redis.client)), default=bytes.decode))
            archive.writestr("queued", f"{queued} {warm}")
            archive.writestr("running", running)
            for name in server.arrays():
                archive.write(server.data_dir / "arrays" / name, f"arrays/{name}")
        server.kill()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        record(sys.argv[1], Path(scratch))
