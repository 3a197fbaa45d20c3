"""Data that a release has stored opens, whole, in every later one.

Each zip holds the Redis commands and the arrays of one format, and the replies that its release gave. Never change
one. A new format gets a new zip, from `python -m tests.stored.record tests/stored/format-N.zip`.
"""

import json
import zipfile
from pathlib import Path

import pytest

from tests.harness import Redis, Serve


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
                assert_holds(reply.text if isinstance(expected, str) else reply.json(), expected)
            assert server.api.wait(archive.read("queued").decode())["result"]["matrix"][3][2] == pytest.approx(20)


def assert_holds(actual, expected):
    """A later release may add fields, and may round differently."""
    if isinstance(expected, dict):
        for key, value in expected.items():
            assert_holds(actual[key], value)
    elif isinstance(expected, list):
        for own, value in zip(actual, expected, strict=True):
            assert_holds(own, value)
    else:
        assert actual == (pytest.approx(expected) if isinstance(expected, float) else expected)
