"""Many jobs in one call."""

import json

import pytest

from tests.harness import T, eventually
from tests.problems import endless


def post(api, requests, **headers):
    items = [{"custom_id": name, "request": request} for name, request in requests]
    return api.post("/v1/batches", content=json.dumps({"items": items}), headers=headers)


def test_a_bad_item_fails_alone_and_results_keep_their_order(api):
    good = [(f"g{k}", {"matrix": [[1, 2], [2, 4], [k, None]]}) for k in range(1, 30)]
    bad = [
        ("ragged", {"matrix": [[1], [1, 2]]}),
        ("infinite", {"matrix": [[float("inf")]]}),
        ("gone", {"matrix_id": "x"}),
        ("odd", 5),
    ]
    reply = post(api, good + bad, **{"Idempotency-Key": "batch"})
    assert (reply.status_code, post(api, good + bad, **{"Idempotency-Key": "batch"}).json()["id"]) == (
        202,
        reply.json()["id"],
    )
    batch = api.get(reply.headers["location"], headers={"Prefer": "wait=60"}).json()
    assert (batch["done"], batch["counts"]) == (
        True,
        {"queued": 0, "running": 0, "succeeded": 29, "failed": 4, "canceled": 0},
    )
    jobs = [json.loads(line) for line in api.get(f"/v1/batches/{batch['id']}/results").text.splitlines()]
    assert [job["custom_id"] for job in jobs] == [name for name, _ in good + bad]
    assert [job["result"]["matrix"][2][1] for job in jobs[:29]] == pytest.approx([2 * k for k in range(1, 30)])
    assert "matrix[1]" in jobs[29]["error"]["message"]


def test_a_repeated_custom_id_refuses_the_whole(api):
    reply = post(api, [("a", {"matrix": T}), ("b", {"matrix": T}), ("a", {"matrix": T})])
    assert (reply.status_code, "items[0] and items[2]" in reply.text) == (422, True)


def test_a_lone_job_passes_a_batch_which_can_be_canceled_and_deleted(server):
    slow = endless() | {"solver": endless()["solver"] | {"max_iterations": 300}}
    api = server.api
    path = post(server.api, [(str(k), slow) for k in range(100)]).headers["location"]
    api.run(matrix=T)
    assert api.get(path).json()["counts"]["queued"] > 50
    canceled = api.post(f"{path}/cancel").json()
    assert (canceled["done"], sum(canceled["counts"].values()), canceled["counts"]["canceled"] > 50) == (
        True,
        100,
        True,
    )
    ids = tuple(json.loads(line)["id"] for line in api.get(f"{path}/results").text.splitlines())
    assert (api.delete(path).status_code, api.get(path).status_code) == (204, 404)
    eventually(lambda: not [name for name in server.arrays() if name.startswith(ids)])
