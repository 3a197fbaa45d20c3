"""Data that a release has stored opens, whole, in every later one.

Each zip holds the Redis commands and the arrays of one format, and the replies that its release gave. Never change
one. A new format gets a new zip, from `python -m tests.stored.record tests/stored/format-N.zip`.
"""

import json
import re
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

from tests.harness import Redis, Serve, environment


@pytest.mark.parametrize("path", sorted(Path(__file__).parent.glob("format-*.zip")), ids=lambda path: path.stem)
def test_stored_data_gives_the_same_replies(path, tmp_path):
    with zipfile.ZipFile(path) as archive, Redis(tmp_path) as redis:
        archive.extractall(tmp_path / "data", [name for name in archive.namelist() if name.startswith("arrays/")])
        for command in json.loads(archive.read("redis.json")):
            redis.client.execute_command(*command)
        with Serve(tmp_path, redis_url=redis.url) as server:
            for method, route, body, expected in json.loads(archive.read("replies.json")):
                reply = server.api.request(method, route, json=body)
                assert reply.status_code == 200, route
                if isinstance(expected, str):
                    assert_holds(pieces(reply.text), pieces(expected), rel=1e-14)
                elif route.endswith("/transform") and "times" in body:
                    # Smoothed anew by conjugate gradients that stop early, where BLAS's kernels differ by 1e-4.
                    assert_holds(reply.json(), expected, abs=5e-4)
                else:
                    assert_holds(reply.json(), expected)
            for job_id in archive.read("queued").decode().split():
                assert server.api.wait(job_id)["result"]["matrix"][3][2] == pytest.approx(20)
            if "running" in archive.namelist():
                job = server.api.wait(archive.read("running").decode())
                assert (job["status"], job["attempts"], job["result"]["iterations"]) == ("succeeded", 2, 2000)


def test_the_first_releases_client_works(api):
    script = """
import numpy as np, pandas as pd, rankfill_client
from rankfill_client.imputer import RankfillImputer
frame = pd.DataFrame({"name": list("xyz"), "a": [1, 2, 3], "b": [2, 4, np.nan]})
client = rankfill_client.Client()
fit = client.fit(frame[["a", "b"]])
assert ".zip" in rankfill_client.__file__
print(client.complete(frame).b[2], *fit.predict([2], [1]), *fit.top(1, [2])[0]["values"], fit.array("matrix")[2, 1])
print(fit.transform([[3, None]])[0, 1], RankfillImputer().fit_transform(frame[["a", "b"]])[2, 1])
"""
    env = environment(url=api.base_url) | {"PYTHONPATH": str(Path(__file__).with_name("client-0.1.0.zip"))}
    fills = subprocess.check_output([sys.executable, "-c", script], env=env).split()
    assert list(map(float, fills)) == pytest.approx([6] * 6, rel=1e-4)


def pieces(text):
    """A file's decimals as numbers, since their last digit depends on the processor, and the text between them."""
    return [float(piece) if i % 2 else piece for i, piece in enumerate(re.split(r"(\d+\.\d+)", text))]


def assert_holds(actual, expected, **tolerance):
    """A later release may add fields, and may round differently."""
    if isinstance(expected, dict):
        for key, value in expected.items():
            assert_holds(actual[key], value, **tolerance)
    elif isinstance(expected, list):
        for own, value in zip(actual, expected, strict=True):
            assert_holds(own, value, **tolerance)
    else:
        assert actual == (pytest.approx(expected, **tolerance) if isinstance(expected, float) else expected)
