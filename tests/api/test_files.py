"""Tables by upload, and their labels."""

import pytest

from tests.files.tables import CLEAN, RATINGS


def completed(api, content, request=None, **options):
    stored = api.post("/v1/matrices", params={"format": "csv", **options}, content=content).json()
    return stored, api.run(matrix_id=stored["id"], **request or {})["id"]


def test_a_file_goes_up_and_comes_back_filled(api):
    content = "Title\n" + CLEAN.replace(",", ";").replace(";;", ";-200;")
    stored, job_id = completed(api, content, missing="-200")
    reading = stored["reading"]
    assert (stored["n_rows"], stored["n_cols"], reading["delimiter"], reading["skip_lines"]) == (4, 3, ";", 1)
    assert [column["role"] for column in reading["columns"]] == ["text", "number", "number", "number"]
    assert api.get(f"/v1/matrices/{stored['id']}").json()["reading"] == reading
    filled = api.get(f"/v1/jobs/{job_id}/arrays/matrix", params={"format": "csv"}).text
    assert filled == content.replace("-200", "7").replace("9;\n", "9;22.5\n")


def test_labels_follow_the_data(api):
    job_id = completed(api, CLEAN, {"interval": 0.9})[1]
    assert api.get(f"/v1/jobs/{job_id}/labels").json() == {
        "rows": ["ann", "bob", "cy", "dee"],
        "cols": ["a", "b", "c"],
        "text": [],
    }
    answer = api.ask(job_id, "predict", row_labels=["dee", "eve", "ann"], col_labels=["c", "b", "z"])
    assert (answer["values"], answer["unknown"]) == (pytest.approx([22.5, 6, 4]), [False, True, True])
    assert answer["upper"][1] - answer["lower"][1] > 1
    new_rows = api.ask(job_id, "transform", matrix=[[None, 2]], col_labels=["c", "a"])["matrix"]
    assert new_rows == [pytest.approx([10, 2], rel=1e-4)]
    [top] = api.ask(job_id, "top", row_labels=["cy"])["rows"]
    assert (top["row_label"], top["col_labels"]) == ("cy", ["b"])
    assert api.post(f"/v1/jobs/{job_id}/transform", json={"matrix": [[1]], "col_labels": ["z"]}).status_code == 422


def test_a_long_file_with_nothing_blank(api):
    job_id = completed(api, RATINGS.removesuffix("7.0,y,\n"), layout="long")[1]
    refusal = api.get(f"/v1/jobs/{job_id}/arrays/matrix", params={"format": "csv"})
    assert (refusal.status_code, "Choose what to get" in refusal.text) == (422, True)
    pairs = api.post(f"/v1/jobs/{job_id}/pairs", params={"format": "csv"}, content="user,item\n7.0,y\n")
    assert pairs.text == "user,item,rating,unknown\n7.0,y,6.0,False\n"


def test_warnings_name_columns_by_their_labels(api):
    job_id = completed(api, "a,b,height\n1,2,\n2,4,\n3,,\n")[1]
    assert "column height" in api.job(job_id)["result"]["warnings"][0]["message"]


def test_jobs_take_their_files_name_and_can_be_searched_and_run_again(api):
    stored, job_id = completed(api, CLEAN, name="Quarterly Ünits.csv")
    api.delete(f"/v1/matrices/{stored['id']}")
    again = api.run(f"jobs/{job_id}/reruns", options={"solver": {"name": "enm"}})
    assert (again["name"], again["solver"], again["result"]["matrix"][2][1]) == (
        stored["name"],
        "enm",
        pytest.approx(7, 1e-3),
    )
    first = api.get("/v1/jobs", params={"search": "ünits QUART", "limit": 1}).json()
    second = api.get("/v1/jobs", params={"search": "ünits QUART", "limit": 1, "cursor": first["next_cursor"]}).json()
    assert [job["id"] for job in first["jobs"] + second["jobs"]] == [again["id"], job_id]
    assert api.post(f"/v1/jobs/{job_id}/reruns", json={"options": {"rank": 1}}).status_code == 422
