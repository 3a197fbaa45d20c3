"""Small inputs of the kinds that break other imputation tools."""

import numpy as np
import pytest

from tests.harness import T
from tests.problems import as_rows, low_rank

_ = None


def codes(job):
    return {warning["code"]: warning["message"] for warning in job["result"]["warnings"]}


def filled(job):
    return np.array(job["result"]["matrix"])


def test_the_first_thing_anyone_tries(api):
    job = api.run(matrix=T)
    assert filled(job)[3, 2] == pytest.approx(20, rel=1e-9)
    assert (job["result"]["rank"], job["result"]["converged"], codes(job)) == (1, True, {})


def test_nothing_is_missing(api):
    job = api.run(matrix=[[1, 2], [3, 4]])
    assert (job["result"]["matrix"], codes(job)) == ([[1, 2], [3, 4]], {})


@pytest.mark.parametrize(("matrix", "code"), [([[4], [_], [8]], "empty_rows"), ([[4, _, 8]], "empty_columns")])
def test_one_column_or_one_row(api, matrix, code):
    job = api.run(matrix=matrix)
    assert filled(job).ravel() == pytest.approx([4, 6, 8])
    assert code in codes(job)


def test_one_cell(api):
    assert api.run(matrix=[[5]])["result"]["matrix"] == [[5]]


def test_an_empty_column(api):
    job = api.run(matrix=[[1, _, 2], [2, _, 4], [3, _, _]])
    assert filled(job) == pytest.approx(np.array([[1, 1.5, 2], [2, 3, 4], [3, 4.5, 6]]))
    assert "column 1" in codes(job)["empty_columns"]


def test_an_empty_row(api):
    job = api.run(matrix=[[50, 60], [52, 63], [_, _]])
    assert filled(job)[2] == pytest.approx([51, 61.5], abs=0.1)
    assert "row 2" in codes(job)["empty_rows"]


@pytest.mark.parametrize("name", ["auto", "enm"])
def test_blocks_that_share_nothing(api, name):
    job = api.run(matrix=[[2, _], [6, _], [_, 30], [_, 50]], solver={"name": name})
    assert job["result"]["matrix"] == [[2, 40], [6, 40], [4, 30], [4, 50]]
    assert "disconnected" in codes(job)


def test_columns_in_different_units(api):
    job = api.run(matrix=as_rows(np.array(T, dtype=float) * [1e-6, 1, 1e9]))
    assert filled(job)[3, 2] == pytest.approx(2e10, rel=1e-9)


@pytest.mark.parametrize(
    ("matrix", "expected"),
    [([[7, 1, 2], [7, 2, 4], [_, 3, 6], [7, 4, 8]], 7), ([[7, 7], [7, 7], [_, 7]], 7), ([[0, 0], [0, 0], [_, 0]], 0)],
)
def test_a_constant_column_or_matrix(api, matrix, expected):
    assert filled(api.run(matrix=matrix))[2, 0] == pytest.approx(expected, abs=1e-9)


def test_zero_is_a_value(api):
    entries = {"n_rows": 3, "n_cols": 2, "rows": [0, 0, 1, 1, 2], "cols": [0, 1, 0, 1, 0], "values": [0, 0, 4, 2, 2]}
    job = api.run(entries=entries)
    assert job["result"]["n_observed"] == 5
    assert filled(job) == pytest.approx(np.array([[0, 0], [4, 2], [2, 1]]))


@pytest.mark.parametrize(
    ("bounds", "expected"),
    [(None, 120), ({"columns": [{"column": 1, "lower": 0, "upper": 100}]}, 100), ({"upper": 50}, 50)],
)
def test_a_fill_outside_the_possible_range(api, bounds, expected):
    job = api.run(matrix=[[1, 30], [2, 60], [3, 90], [4, _]], bounds=bounds)
    assert filled(job)[:, 1] == pytest.approx([30, 60, 90, expected])


@pytest.mark.parametrize(
    ("values", "rule", "expected"), [([3, 1, 3], "refuse", 3), ([3, 1, 5], "mean", 4), ([5, 1, 3], "last", 3)]
)
def test_one_cell_given_twice(api, values, rule, expected):
    job = api.run(
        entries={"n_rows": 1, "n_cols": 2, "rows": [0, 0, 0], "cols": [1, 0, 1], "values": values}, duplicates=rule
    )
    assert (job["result"]["n_observed"], job["result"]["matrix"]) == (2, [[1, expected]])


def test_a_rank_above_the_shape(api):
    job = api.run(matrix=[[1, 2], [2, 5], [3, _]], solver={"name": "als", "rank": 10, "penalty": 0.1})
    assert job["result"]["solver"]["rank"] == 2
    assert "from 10 to 2" in codes(job)["rank_capped"]


@pytest.mark.parametrize("name", ["als", "apgl", "enm", "reweighted"])
def test_a_penalty_that_leaves_nothing(api, name):
    job = api.run(matrix=T, solver={"name": name, "penalty": 1e12})
    assert (job["result"]["rank"], job["result"]["converged"]) == (0, True)
    assert [api.array(job["id"], part).shape for part in ("u", "s", "vt")] == [(4, 0), (0,), (0, 3)]


def test_out_of_iterations(api):
    job = api.run(matrix=T, solver={"name": "auto", "max_iterations": 1})
    assert (job["result"]["converged"], job["result"]["stop_reason"]) == (False, "max_iterations")
    assert "max_iterations" in codes(job)["not_converged"]


def test_a_huge_nearly_empty_shape(api):
    entries = {"n_rows": 200_000, "n_cols": 200_000, "rows": [0, 0, 199_999], "cols": [0, 5, 5], "values": [1, 2, 3]}
    job = api.run(entries=entries)
    assert job["result"]["matrix"] is None
    assert api.predict(job["id"], [199_999], [5])["values"] == [3]
    refusal = api.get(f"/v1/jobs/{job['id']}/arrays/matrix")
    assert (refusal.status_code, "40,000,000,000 cells" in refusal.text) == (413, True)


def test_top_at_the_edge(api):
    top = api.ask(api.run(matrix=T)["id"], "top", rows=[3, 0], n=5)["rows"]
    assert [(row["row"], row["cols"], row["values"]) for row in top] == [(3, [2], [pytest.approx(20)]), (0, [], [])]


def test_the_same_request_under_load(api):
    matrix_id = api.upload(low_rank((500, 400), 6, 0.5, noise=0.2)[1])
    alone = filled(api.run(matrix_id=matrix_id))
    for job_id in [api.submit(matrix_id=matrix_id) for _ in range(3)]:
        assert np.array_equal(filled(api.wait(job_id)), alone)
