"""Keys, owners, hosts, and what the logs and the metrics give away."""

import json

import numpy as np
import pytest
from prometheus_client.parser import text_string_to_metric_families

from tests.harness import Api, Serve, T


@pytest.fixture(scope="module")
def keyed(tmp_path_factory):
    with Serve(tmp_path_factory.mktemp("keyed"), "ann-old", api_keys="ann:ann-old, ann:ann-new, bob:bob-key") as server:
        yield server


@pytest.mark.parametrize("key", [None, "wrong", "ann", "ann:", "bob:ann-old"])
def test_without_a_valid_key_only_the_public_routes_answer(keyed, key):
    api, public = Api(keyed.port, key), {"/healthz", "/readyz", "/"}
    for path, operations in api.get("/openapi.json").json()["paths"].items():
        for method in operations:
            assert api.request(method, path).status_code == (200 if path in public else 401), path


def test_an_owner_sees_only_its_own_with_any_of_its_keys(keyed):
    matrix_id = keyed.api.upload(np.array(T, dtype=float))
    job_id = keyed.api.run(matrix_id=matrix_id)["id"]
    batch_id = keyed.api.post("/v1/batches", json={"items": [{"custom_id": "a", "request": {"matrix": T}}]}).json()[
        "id"
    ]
    bob = Api(keyed.port, "bob-key")
    ids = {"job_id": job_id, "matrix_id": matrix_id, "batch_id": batch_id}
    for path, operations in bob.get("/openapi.json").json()["paths"].items():
        for method in operations if "_id}" in path else []:
            assert bob.request(method, path.format(**ids, name="u")).status_code == 404
    for request in {"matrix_id": matrix_id}, {"matrix": T, "solver": {"name": "als"}, "start_from": job_id}:
        assert bob.post("/v1/completions", json=request).status_code == 404
    assert bob.post("/v1/decompositions", json={"job_id": job_id}).status_code == 404
    own = bob.run(matrix=T)["id"]
    assert bob.get(f"/v1/jobs/{own}/report", params={"compare": job_id}).status_code == 404
    bob.delete(f"/v1/jobs/{own}")
    assert bob.get("/v1/jobs").json()["jobs"] == []
    for key in "ann-new", "ann:ann-new":
        assert Api(keyed.port, key).job(job_id)["status"] == "succeeded"


def test_idempotency_keys_are_each_owners_own(keyed):
    request = {"json": {"matrix": T}, "headers": {"Idempotency-Key": "k"}}
    ids = [
        Api(keyed.port, key).post("/v1/completions", **request).json()["id"]
        for key in ("ann-old", "ann-new", "bob-key")
    ]
    assert ids[0] == ids[1] != ids[2]


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"Host": "evil.example"}, 403),
        ({"Host": "localhost.evil.example:80"}, 403),
        ({"Origin": "https://evil.example"}, 403),
        ({"Origin": "http://localhost:1"}, 403),
        ({"Origin": "null"}, 403),
        ({"Host": "localhost:9", "Origin": "http://localhost:9"}, 200),
        ({"Host": "[::1]:9"}, 200),
    ],
)
def test_without_keys_only_local_callers_are_served(api, headers, status):
    assert api.get("/v1/jobs", headers=headers).status_code == status


def test_open_access_leaves_the_list_of_hosts_on(tmp_path):
    with Serve(tmp_path, allow_open_access=True, allowed_hosts="fill.example") as server:
        statuses = [
            server.api.get("/v1/jobs", headers={"Host": host}).status_code for host in ("fill.example", "other.example")
        ]
    assert statuses == [200, 403]


def test_logs_are_structured_and_hold_no_data_or_key(keyed):
    reply = keyed.api.post(
        "/v1/completions", json={"matrix": [[98765.4321]]}, headers={"X-Request-Id": "trace-7", "Prefer": "wait=9"}
    )
    assert "secret-word" not in keyed.api.post("/v1/completions", json={"matrix": [["secret-word"]]}).text
    lines = [json.loads(line) for line in keyed.log.splitlines() if not line.startswith("rankfill is")]
    events = {line["event"]: line for line in lines if line.get("job_id") == reply.json()["id"]}
    assert events["job accepted"]["request_id"] == reply.headers["x-request-id"] == "trace-7"
    assert "job running" in events
    assert not [word for word in ("98765.4321", "secret-word", "ann-old", "bob-key") if word in keyed.log]


def test_metrics_count_each_job(keyed):
    def read():
        families = text_string_to_metric_families(keyed.api.get("/metrics").text)
        return {
            (sample.name, *sample.labels.values()): sample.value for family in families for sample in family.samples
        }

    keyed.api.run(matrix=T)
    before = read()
    keyed.api.run(matrix=T)
    after = read()
    for key in (
        ("rankfill_jobs_total", "succeeded"),
        ("rankfill_job_wait_seconds_count",),
        ("rankfill_job_run_seconds_count",),
    ):
        assert after[key] == before[key] + 1
    assert (after["rankfill_queue_depth",], after["rankfill_worker_up",]) == (0, 1)


def test_a_models_name_is_each_owners_own(keyed):
    job_id, bob = keyed.api.run(matrix=T)["id"], Api(keyed.port, "bob-key")
    assert keyed.api.put("/v1/models/shop", json={"job_id": job_id}).status_code == 200
    assert bob.put("/v1/models/shop", json={"job_id": job_id}).status_code == 404
    assert [bob.get(route).status_code for route in ("/v1/models/shop", "/v1/jobs/shop")] == [404, 404]
    assert (bob.delete("/v1/models/shop").status_code, bob.get("/v1/models").json()) == (404, {"models": []})
