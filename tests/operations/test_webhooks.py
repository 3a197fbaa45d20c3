"""Against a receiver of our own, on loopback."""

import base64
import hashlib
import hmac
import json
import ssl
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from tests.harness import Api, Serve, T, eventually
from tests.networks import certificate

pytestmark = pytest.mark.slow

SECRET = bytes(range(32))


class Receiver(BaseHTTPRequestHandler):
    """Answers each path with the statuses that it spells, one after another."""

    def do_POST(self):
        calls = self.server.calls.setdefault(self.path, [])
        calls.append((self.headers, self.rfile.read(int(self.headers["content-length"]))))
        self.send_response(int(self.path.strip("/").split("-")[len(calls) - 1]))
        self.send_header("Location", "/299")
        self.end_headers()

    def log_message(self, *_):
        pass


@pytest.fixture(scope="module")
def receiver():
    with ThreadingHTTPServer(("127.0.0.1", 0), Receiver) as server:
        server.calls, server.host = {}, f"127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture(scope="module")
def server(tmp_path_factory, receiver):
    secret = "whsec_" + base64.b64encode(SECRET).decode()
    with Serve(tmp_path_factory.mktemp("webhooks"), webhook_hosts=receiver.host, webhook_secret=secret) as running:
        yield running


def test_a_delivery_is_signed_retried_and_never_redirected(api, receiver):
    job_id = api.submit(matrix=T, webhook_url=f"http://{receiver.host}/500-307-204")
    eventually(lambda: api.job(job_id)["webhook_state"] == "delivered")
    calls = receiver.calls["/500-307-204"]
    assert (len(calls), len({headers["webhook-id"] for headers, _ in calls}), "/299" in receiver.calls) == (3, 1, False)
    for headers, body in calls:
        signed = f"{headers['webhook-id']}.{headers['webhook-timestamp']}.".encode() + body
        assert (
            headers["webhook-signature"]
            == "v1," + base64.b64encode(hmac.digest(SECRET, signed, hashlib.sha256)).decode()
        )
        assert (json.loads(body)["type"], json.loads(body)["data"]["id"]) == ("job.succeeded", job_id)


@pytest.mark.parametrize(
    "url", ["http://localhost:{port}/", "ftp://127.0.0.1:{port}/", "http://a@127.0.0.1:{port}/", "127.0.0.1", ""]
)
def test_only_listed_hosts_are_accepted(api, receiver, url):
    reply = api.post("/v1/completions", json={"matrix": T, "webhook_url": url.format(port=receiver.server_port)})
    assert (reply.status_code, "webhook_url" in reply.text) == (422, True)


def test_a_private_authority_and_a_secret_for_each_owner(tmp_path):
    context, (own, key) = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER), certificate(tmp_path)
    context.load_cert_chain(own, key)
    with ThreadingHTTPServer(("127.0.0.1", 0), Receiver) as receiver:
        receiver.socket, receiver.calls = context.wrap_socket(receiver.socket, server_side=True), {}
        threading.Thread(target=receiver.serve_forever, daemon=True).start()
        host, secrets = f"127.0.0.1:{receiver.server_port}", f"ann:whsec_{base64.b64encode(SECRET).decode()}"
        settings = {
            "webhook_hosts": host,
            "webhook_secrets": secrets,
            "webhook_ca_file": own,
            "api_keys": "ann:a,bob:b",
        }
        with Serve(tmp_path, "a", **settings) as server:
            request = {"matrix": T, "webhook_url": f"https://{host}/204"}
            assert "no signing secret" in Api(server.port, "b").post("/v1/completions", json=request).text
            server.api.submit(**request)
            [(headers, body)] = eventually(lambda: receiver.calls.get("/204"))
        receiver.shutdown()
    signed = f"{headers['webhook-id']}.{headers['webhook-timestamp']}.".encode() + body
    assert headers["webhook-signature"] == "v1," + base64.b64encode(hmac.digest(SECRET, signed, "sha256")).decode()
