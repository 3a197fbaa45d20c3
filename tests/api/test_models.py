"""Names that stand for jobs."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.harness import T

OTHER = [[1, 2, 5], [2, 4, 10], [3, 6, 15], [8, 16, None]]


def put(api, name, job_id):
    return api.put(f"/v1/models/{name}", json={"job_id": job_id})


def test_a_name_moves_with_no_gap_and_keeps_its_job(api, client):
    first, second = api.run(matrix=T)["id"], api.run(matrix=OTHER)["id"]
    assert put(api, "shop.v1", first).json() == {"name": "shop.v1", "job_id": first}
    with ThreadPoolExecutor(2) as pool:
        moves = pool.submit(lambda: [put(api, "shop.v1", own).status_code for own in [first, second] * 20])
        answers = {round(api.ask("shop.v1", "predict", rows=[3], cols=[2])["values"][0]) for _ in range(60)}
    assert (answers <= {20, 40}, set(moves.result())) == (True, {200})
    assert [api.job(own)["expires_at"] is None for own in (first, second)] == [False, True]
    assert api.delete(f"/v1/jobs/{second}").status_code == 409
    assert {"name": "shop.v1", "job_id": second} in api.get("/v1/models").json()["models"]
    client.name("shop.v1", client.load("shop.v1").update([[None, None, None]] * 4 + [[5, 10, None]]))
    assert client.load("shop.v1").predict([4], [2]) == pytest.approx(25)
    client.name("shop.v1", None)
    assert [api.get(route).status_code for route in ("/v1/models/shop.v1", "/v1/jobs/shop.v1")] == [404, 404]
    assert api.delete(f"/v1/jobs/{second}").status_code == 204


def test_a_name_needs_a_finished_completion_and_must_not_look_like_an_id(api):
    job_id = api.run(matrix=T)["id"]
    assert [put(api, name, job_id).status_code for name in ("job_1", "a b")] == [422, 422]
    assert put(api, "shop", "job_none").status_code == 404
    assert put(api, "shop", api.run("decompositions", job_id=job_id)["id"]).status_code == 409


def test_entries_with_no_values_are_events(api):
    entries = {"n_rows": 3, "n_cols": 3, "rows": [0, 0, 1, 1, 2, 2], "cols": [0, 1, 0, 1, 0, 0]}
    [found] = api.ask(api.run(entries=entries)["id"], "recommend", rows=[2], n=1)["rows"]
    assert found["cols"] == [1]
