"""Against a stand-in for Google's S3 interface, which cannot run here. It differs from Amazon's as its docs say."""

import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import unquote

import numpy as np
import pytest

from tests.harness import Serve, T, eventually
from tests.problems import endless

pytestmark = pytest.mark.slow


class Objects(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def answer(self):
        objects, key = self.server.objects, self.path.partition("?")[0].lstrip("/")
        body = self.rfile.read(int(self.headers.get("content-length", 0)))
        source = unquote(self.headers.get("x-amz-copy-source", "")).lstrip("/")
        if any("checksum" in name.lower() for name in self.headers) or (source and "partNumber" in self.path):
            return self.refuse(400, "InvalidArgument")
        if any(part in key for part in self.server.locked):
            return self.refuse(403, "AccessDenied")
        if self.command == "PUT":
            objects[key] = objects[source] if source else body
            return self.send(200, b"<CopyObjectResult/>" if source else b"")
        if key not in objects:
            return self.refuse(404, "NoSuchKey")
        if self.command == "DELETE":
            return self.send(204, objects.pop(key)[:0])
        first, last = map(int, self.headers.get("range", f"=0-{len(objects[key])}").partition("=")[2].split("-"))
        content = objects[key][first : last + 1]
        return self.send(200, content, f"bytes {first}-{first + len(content) - 1}/{len(objects[key])}")

    do_GET = do_HEAD = do_PUT = do_DELETE = answer

    def refuse(self, status, code):
        self.send(status, f"<Error><Code>{code}</Code></Error>".encode())

    def send(self, status, content, part=""):
        self.send_response(status)
        for name, value in ("Content-Length", len(content)), ("ETag", '"1"'), ("Content-Range", part):
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(b"" if self.command == "HEAD" else content)

    def log_message(self, *_):
        pass


@pytest.fixture(scope="module")
def store():
    with ThreadingHTTPServer(("127.0.0.1", 0), Objects) as server:
        server.objects, server.locked = {}, set()
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture(scope="module")
def server(tmp_path_factory, store):
    env = dict.fromkeys(("AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY", "AWS_DEFAULT_REGION"), "auto")
    env["AWS_ENDPOINT_URL"] = f"http://127.0.0.1:{store.server_port}"
    with Serve(tmp_path_factory.mktemp("bucket"), env=env, store_url="s3://bucket/fill", workers=1) as running:
        yield running


def test_a_job_runs_and_leaves_nothing(api, store):
    matrix_id = api.upload(np.array(T, float))
    job = api.run(matrix_id=matrix_id)
    assert job["result"]["matrix"][3][2] == pytest.approx(20)
    assert [api.delete(path).status_code for path in (f"/v1/jobs/{job['id']}", f"/v1/matrices/{matrix_id}")] == [
        204,
        204,
    ]
    eventually(lambda: list(store.objects) == ["bucket/fill/.identity"])


def test_an_object_that_cannot_be_read_fails_its_own_job_alone(api, store):
    blocker = api.running(api.submit(**endless()))["id"]
    items = [{"custom_id": str(k), "request": {"matrix": T}} for k in range(4)]
    batch = api.post("/v1/batches", json={"items": items}).headers["location"]
    ids = [json.loads(line)["id"] for line in api.get(f"{batch}/results").iter_lines()]
    store.locked.add(ids[0])
    store.objects[key] = store.objects[key := f"bucket/fill/{ids[1]}.input"][:-9]
    api.delete(f"/v1/jobs/{blocker}")
    assert api.get(batch, headers={"Prefer": "wait=30"}).json()["done"]
    store.locked.add(ids[2])
    jobs = [json.loads(line) for line in api.get(f"{batch}/results").iter_lines()]
    assert [job["error"] and job["error"]["code"] for job in jobs] == ["damaged"] * 3 + [None]
    assert (api.delete(batch).status_code, [key for key in store.objects if ids[3] in key and "result" in key]) == (
        204,
        [],
    )
