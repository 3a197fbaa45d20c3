"""The few calls that the examples need."""

import io
import os
import sys

import httpx
import numpy as np

_key = os.environ.get("RANKFILL_API_KEY")
_http = httpx.Client(
    base_url=os.environ.get("RANKFILL_URL", "http://127.0.0.1:8000"),
    headers={"Prefer": "wait=60"} | ({"Authorization": f"Bearer {_key}"} if _key else {}),
    timeout=120,
)


def _call(method, path, **parts):
    reply = _http.request(method, f"/v1/{path}", **parts)
    if reply.is_error:
        sys.exit(reply.json()["detail"])
    return reply


def upload(matrix):
    np.save(file := io.BytesIO(), matrix)
    return _call("POST", "matrices", params={"format": "npy"}, content=file.getvalue()).json()["id"]


def run(route, **request):
    job = _call("POST", route, json=request).json()
    while not job["completed_at"]:
        job = _call("GET", f"jobs/{job['id']}").json()
    return job if job["result"] else sys.exit(str(job["error"]))


def array(job, name):
    return np.load(io.BytesIO(_call("GET", f"jobs/{job['id']}/arrays/{name}").content))


def with_gaps(matrix, known_share, random):
    return np.where(random.permutation(matrix.size).reshape(matrix.shape) < known_share * matrix.size, matrix, np.nan)


def completion_error(truth, matrix, solver, **request):
    job = run("completions", matrix_id=upload(matrix), solver=solver, validation=False, **request)
    return relative_error(array(job, "fitted"), truth)


def relative_error(guess, truth):
    return float(np.linalg.norm(guess - truth) / np.linalg.norm(truth))


def print_table(header, rows):
    for cells in header, ["---"] * len(header):
        print("|", " | ".join(cells), "|")
    for cells in rows:
        print(
            "|", " | ".join(f"{cell:.3g}" if isinstance(cell, float) else str(cell) for cell in cells), "|", flush=True
        )
