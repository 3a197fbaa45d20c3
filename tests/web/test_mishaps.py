"""What an analyst does by chance or in haste, in a real browser."""

import io
import json
import re
import subprocess

import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import expect

from tests.files.tables import CLEAN
from tests.harness import Serve, T, eventually
from tests.problems import as_rows, endless, low_rank
from tests.tables import members
from tests.web.steps import choose, download, field, press, run

pytestmark = pytest.mark.slow

FILLED = CLEAN.replace(",,", ",7,").replace("9,\n", "9,22.5\n").encode()


def test_a_code_with_a_decimal_comma_is_one_value_and_what_is_on_screen_runs(page):
    text = "a;b\n0;0\n1,5;3\n2,5;5\n3,5;7\n4,5;{}\n"
    choose(page, text.format("-7,0"))
    expect(page.locator("#read-as")).to_contain_text("0 gaps")
    field(page, "missing").fill("-7,0")
    run(page)
    expect(page.locator("#view mark")).to_have_count(1)
    assert download(page)[1].decode() == text.format("9")


def test_the_last_file_chosen_wins(page, tmp_path):
    held = []
    page.route("**/v1/matrices?name=slow*", lambda route: held.append(route))
    choose(page, "old,b\n1,2\n2,4\n3,\n", "slow.csv")
    eventually(lambda: page.wait_for_timeout(20) or held)
    for text in CLEAN.replace("name", "draft"), CLEAN:
        (path := tmp_path / "sales.csv").write_text(text)
        page.locator("#file").set_input_files(path)
        expect(page.locator("#preview th").first).to_have_text(text.partition(",")[0])
    held[0].continue_()
    run(page)
    assert download(page) == ("sales-filled.csv", FILLED)


def test_a_double_click_starts_one_job_and_another_format_can_be_chosen(page, api):
    choose(page, CLEAN, "twice.v2.txt")
    expect(page.locator("#preview")).to_be_visible()
    page.get_by_role("button", name="Fill the gaps").dblclick()
    assert download(page) == ("twice.v2-filled.txt", FILLED)
    assert len(api.get("/v1/jobs?search=twice").json()["jobs"]) == 1
    page.locator("#view").get_by_label("Format").select_option("parquet")
    name, content = download(page)
    assert (name, pd.read_parquet(io.BytesIO(content)).c[3]) == ("twice.v2-filled.parquet", 22.5)


@pytest.mark.parametrize(
    ("name", "text", "words"),
    [
        ("tolerance", "-1", "must be greater than"),
        ("tolerance", "abc", "must be a number"),
        ("interval", "90", "less than 1"),
    ],
)
def test_a_bad_parameter_is_named_beside_its_field(page, name, text, words):
    page.set_viewport_size({"width": 800, "height": 400})
    choose(page, CLEAN)
    (control := field(page, name)).fill(text)
    press(page, "Fill the gaps")
    expect(control).to_have_accessible_description(re.compile(words))
    expect(control).to_be_focused()
    expect(control).to_be_in_viewport()


def test_a_failed_job_says_why_and_offers_its_settings(page, api):
    page.goto(f"{api.base_url}/#{api.submit(matrix=[[1], [None]], fail_on=['empty_rows'])}")
    expect(page.locator("#view .warning")).to_contain_text("Nothing is observed in row 1")
    expect(page.get_by_role("button", name="Run again")).to_be_visible()


def test_jobs_are_compared_in_the_same_units_or_not_at_all(page, api):
    full = low_rank((300, 12), 2, 0.8, noise=0.05)[1] * np.arange(1, 13)
    matrix_id = api.post(
        "/v1/matrices?format=csv&name=units", content=pd.DataFrame(full).add_prefix("c").to_csv(index=False)
    ).json()["id"]
    # The better has the larger figure: its errors are in the data's units, and the others' in standard deviations.
    solvers = [
        {"rank": 2, "scaling": "none", "penalty": 0.1},
        *[{"rank": 1, "scaling": "columns", "penalty": 0.1}] * 11,
    ]
    best, *others = (api.run(matrix_id=matrix_id, solver={"name": "als", **own}) for own in solvers)
    page.goto(f"{api.base_url}/#jobs?search=units")
    expect(page.locator("#job-rows tr")).to_have_count(12)
    for box in page.get_by_role("checkbox", name="Compare").all():
        box.check()
    press(page, "Compare ticked jobs")
    expect(page.locator(".verdict")).to_contain_text(f"{best['id'][-6:]}) has the lowest error")
    expect(page.locator("#view").get_by_role("rowheader")).to_have_count(12)
    page.goto(f"{api.base_url}/#{others[0]['id']},{api.run(matrix=as_rows(full[1:]))['id']}")
    expect(page.locator(".verdict")).to_contain_text("cannot be compared")


def test_the_report_agrees_with_the_download(page):
    given = members(n=25).given.assign(nothing=np.nan)
    choose(page, given.to_csv(index=False))
    run(page)
    filled = pd.read_csv(io.BytesIO(download(page)[1]))
    is_new = (given.isna() & filled.notna()).to_numpy()
    assert (is_new[:, list(given).index("plan")].any(), filled.nothing.isna().all()) == (True, True)
    expect(page.locator("#view dl").first).to_contain_text(f"Filled{is_new.sum()} cells")
    shown = page.locator("#table-page mark").all_inner_texts()
    for text, value in zip(shown, filled.to_numpy()[is_new], strict=True):
        assert text == value if isinstance(value, str) else float(text) == pytest.approx(value, rel=1e-4)
    expect(page.locator("td.open")).to_have_count(int(filled.isna().sum(axis=None)))


def test_every_job_can_be_reached_kept_and_deleted(page, api):
    first = api.run(matrix=T, name="many first")["id"]
    for _ in range(14):
        api.run(matrix=T, name="many")
    running = api.running(api.submit(**endless(), name="many last"))["id"]
    page.get_by_role("link", name="Jobs").click()
    page.get_by_role("searchbox").fill("MANY")
    page.keyboard.press("Enter")
    expect(page).to_have_url(re.compile("search=MANY"))
    expect(top := page.locator("#job-rows tr").first).to_contain_text(re.compile(r"many last.*20\d\d.*running"))
    api.post(f"/v1/jobs/{running}/cancel")
    expect(top).to_contain_text("canceled")
    page.get_by_role("link", name="Older").click()
    page.get_by_role("link", name="many first").click()
    page.reload()
    expect(page.locator("#view h1")).to_have_text("many first")
    page.go_back()
    page.get_by_label("Keep many first").check()
    eventually(lambda: api.job(first)["expires_at"] is None)
    page.on("dialog", lambda dialog: dialog.accept())
    press(page, "Delete many first")
    expect(page.locator("#job-rows tr")).to_have_count(0)
    assert api.get(f"/v1/jobs/{first}").status_code == 404


def test_a_key_may_have_any_letter_and_one_can_sign_out(page, tmp_path):
    with Serve(tmp_path, api_keys="me:ключ") as keyed:
        page.goto(str(keyed.api.base_url))
        for key in "鍵", "ключ":
            page.get_by_label("API key").fill(key)
            page.keyboard.press("Enter")
            expect(page.locator("#problem")).to_have_text("" if key == "ключ" else re.compile("does not know that key"))
        press(page, "Sign out")
        expect(page.get_by_label("API key")).to_be_visible()
        assert page.evaluate("sessionStorage.length") == 0


def test_principal_components_of_columns_in_different_units(page):
    random, name = np.random.default_rng(0), "Gross domestic product per head, in constant international dollars"
    table = pd.DataFrame(random.normal(size=(80, 4)) * [1e6, 1, 1, 1], columns=[name, *"bcd"])
    choose(page, table.to_csv(index=False))
    run(page)
    press(page, "Principal components")
    share = np.linalg.eigvalsh(table.corr())[-1] / 4
    expect(page.locator(".verdict")).to_contain_text(f"The first component explains {100 * share:.3g}%")
    expect(page.get_by_role("rowheader", name=name)).to_be_visible()


def test_the_shell_line_runs_for_every_kind_of_job(page, api):
    matrix_id = api.post("/v1/matrices?format=csv", content=CLEAN).json()["id"]
    jobs = [
        api.run(matrix_id=matrix_id, solver={"name": "enm", "seed": 3}),
        api.run(matrix=T, solver={"name": "glrm", "rank": 1}, weights={"matrix": [[1, 2, 1]] * 4}),
        api.run("recoveries", operator={"matrix": [[1, 0, 1], [0, 1, 1]]}, measurements=[3, 3]),
    ]
    jobs += [api.run("decompositions", job_id=jobs[0]["id"]), api.run(f"jobs/{jobs[0]['id']}/updates", matrix=[[1.5]])]
    api.delete(f"/v1/matrices/{matrix_id}")
    for job in jobs:
        page.goto(f"{api.base_url}/#{job['id']}")
        expect(page.locator("#view pre")).to_contain_text(job["id"])
        again = subprocess.check_output(page.locator("#view pre").inner_text(), shell=True, text=True)
        assert json.loads(again)["result"]["singular_values"] == job["result"]["singular_values"]


def test_running_again_keeps_the_settings_that_are_not_changed(page, api):
    job_id = api.run(matrix=T, solver={"name": "als", "rank": 1, "penalty": 0.25}, interval=0.8)["id"]
    page.goto(f"{api.base_url}/#{job_id}")
    expect(field(page, "penalty", "#view")).to_have_value("0.25")
    field(page, "interval", "#view").fill("")
    press(page, "Run again")
    expect(page).not_to_have_url(re.compile(job_id))
    result = api.wait(page.url.partition("#")[2])["result"]
    assert (result["solver"]["penalty"], result["lower"]) == (0.25, None)
