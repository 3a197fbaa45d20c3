"""Redis as it is hosted: with failovers, users, TLS and a limit on memory."""

import re
import subprocess
from contextlib import ExitStack, closing
from pathlib import Path

import pytest

from rankfill_worker.jobs.suitability import COMMANDS
from tests.harness import RANKFILL, Redis, Serve, T, environment, eventually, free_port
from tests.networks import Relay, Watched, certificate, replicated_pair
from tests.problems import endless

pytestmark = pytest.mark.slow


def refusal(folder, url):
    """Well before the 30 s for which a server that may yet answer is awaited."""
    done = subprocess.run(
        [RANKFILL, "api"], cwd=folder, env=environment(redis_url=url), capture_output=True, text=True, timeout=20
    )
    assert (done.returncode, "Traceback" in done.stderr) == (2, False), done.stderr
    return done.stderr


def test_sentinel_finds_the_new_primary(tmp_path):
    with Watched(tmp_path) as redis, Serve(tmp_path, redis_url=redis.url, redis_replicas=1) as server:
        before = server.api.run(matrix=T)
        redis.fail_over()
        server.ready()
        assert (server.api.job(before["id"]), server.api.run(matrix=T)["result"]["rank"]) == (before, 1)
        redis.replica.kill()
        request = {"json": {"matrix": T}, "headers": {"Idempotency-Key": "k"}}
        assert [server.api.post("/v1/completions", **request).status_code for _ in range(2)] == [503, 503]


def test_an_address_that_moves_while_the_old_primary_answers_readonly(tmp_path):
    with ExitStack() as stack:
        old, new = replicated_pair(stack, tmp_path)
        relay = stack.enter_context(closing(Relay(old.port)))
        server = stack.enter_context(Serve(tmp_path, redis_url=relay.url))
        before = server.api.run(matrix=T)
        eventually(lambda: old.client.wait(1, 100))
        new.client.replicaof("no", "one")
        relay.target = new.port
        old.client.replicaof("127.0.0.1", new.port)
        after = eventually(lambda: server.api.post("/v1/completions", json={"matrix": T}).json().get("id"), 10)
        assert (server.api.wait(after)["status"], server.api.job(before["id"])) == ("succeeded", before)


def test_a_write_whose_reply_is_lost_counts_once(tmp_path):
    with Redis(tmp_path) as redis, closing(Relay(redis.port)) as relay, Serve(tmp_path, redis_url=relay.url) as server:
        relay.losing += [f'"status":"{status}"'.encode() for status in ("queued", "running", "succeeded")]
        job = server.api.run(matrix=T, seconds=6)
        assert (relay.losing, job["attempts"], len(server.api.get("/v1/jobs").json()["jobs"])) == ([], 1, 1)
        assert 'rankfill_jobs_total{status="succeeded"} 1.0' in server.api.get("/metrics").text


def test_a_user_needs_just_the_listed_commands_and_hears_which_it_lacks(tmp_path):
    with Redis(tmp_path) as redis:
        commands = (f"+{name}" for name in (*COMMANDS, "ping", "info", "multi", "exec", "discard"))
        redis.client.execute_command(
            "ACL", "SETUSER", "fill", "on", ">pw", "~rankfill:*", "~rq:*", "&rankfill:*", *commands
        )
        url = redis.url.replace("//", "//fill:pw@")
        with Serve(tmp_path, redis_url=url) as server:
            api, job_id = server.api, server.api.run(matrix=T)["id"]
            batch = api.post("/v1/batches", json={"items": [{"custom_id": "a", "request": {"matrix": T}}]})
            calls = [("PUT", "/v1/models/m"), ("DELETE", "/v1/models/m"), ("GET", "/v1/jobs"), ("GET", "/metrics")]
            for method, path in *calls, ("DELETE", batch.headers["location"]), ("DELETE", f"/v1/jobs/{job_id}"):
                assert api.request(method, path, json={"job_id": job_id}).is_success
        assert {own["object"].partition("|")[0] for own in redis.client.acl_log()} <= {"client", "config"}
        redis.client.execute_command("ACL", "SETUSER", "fill", "-blpop", "-eval")
        assert "may not run blpop, eval" in refusal(tmp_path, url)
        redis.client.execute_command("ACL", "SETUSER", "fill", "-ping")
        assert "ping" in refusal(tmp_path, url)


def test_the_permissions_in_the_manual_are_enough(tmp_path):
    manual = (Path(__file__).parents[2] / "docs/operations.md").read_text()
    rules = " ".join(re.findall(r"`([~&+][^`]+)`", manual)).split()
    with Redis(tmp_path) as redis:
        redis.client.execute_command("ACL", "SETUSER", "fill", "on", ">pw", *rules)
        with Serve(tmp_path, redis_url=redis.url.replace("//", "//fill:pw@")) as server:
            assert server.api.run(matrix=T)["status"] == "succeeded"


def test_cluster_mode_is_named(tmp_path):
    with Redis(tmp_path, (*Redis.DURABLE, "--cluster-enabled", "yes", "--cluster-port", str(free_port()))) as redis:
        assert "cluster mode" in refusal(tmp_path, redis.url)


def test_a_bad_certificate_is_named_and_a_private_one_can_be_trusted(tmp_path):
    (own, key), port = certificate(tmp_path), free_port()
    tls = "--tls-port", str(port), "--tls-cert-file", own, "--tls-key-file", key, "--tls-auth-clients", "no"
    with Redis(tmp_path, (*Redis.DURABLE, *tls)):
        url = f"rediss://127.0.0.1:{port}"
        assert "self-signed certificate" in refusal(tmp_path, url)
        with Serve(tmp_path, redis_url=f"{url}?ssl_ca_certs={own}") as server:
            assert server.api.run(matrix=T)["result"]["rank"] == 1


def test_a_full_redis_refuses_new_work_alone(tmp_path):
    with Redis(tmp_path) as redis, Serve(tmp_path, redis_url=redis.url, workers=1) as server:
        api = server.api
        done, running = api.run(matrix=T)["id"], api.running(api.submit(**endless()))["id"]
        behind = api.submit(matrix=T)
        redis.client.config_set("maxmemory", 1)
        refused = api.post("/v1/completions", json={"matrix": T})
        assert (refused.status_code, "Redis is full" in refused.text) == (507, True)
        assert [api.delete(f"/v1/jobs/{own}").status_code for own in (done, running)] == [204, 204]
        assert api.wait(behind)["status"] == "succeeded"
        assert not [name for name in server.arrays() if done in name]
        server.stop()
        server.start()
        server.ready()
        assert api.delete(f"/v1/jobs/{behind}").status_code == 204
