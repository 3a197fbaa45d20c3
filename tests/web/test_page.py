"""Whole paths through the page, in a real browser."""

import io

import numpy as np
import openpyxl
import pandas as pd
import pytest
from playwright.sync_api import expect

from tests.files.tables import CLEAN, workbook
from tests.harness import Serve, free_port
from tests.networks import Nginx
from tests.problems import endless
from tests.tables import cinema, members, meters, regions
from tests.web.steps import assert_accessible, choose, download, press, run

pytestmark = pytest.mark.slow


def test_a_mixed_table_on_a_phone(page):
    page.set_viewport_size({"width": 360, "height": 740})
    given = members().given
    given.loc[given.fee.first_valid_index(), "fee"] = 99_000
    choose(page, given.assign(fee=given.fee.astype(object).fillna("lost")).to_csv(index=False), "club.csv")
    expect(page.locator("#causes")).to_contain_text('is not a number: "lost"')
    assert_accessible(page)
    press(page, "If that marks a gap")
    expect(page.get_by_label("Read plan as")).to_have_value("category")
    expect(page.locator("#preview")).to_contain_text(f"{given.plan.isna().sum()} gaps")
    page.get_by_label("Read visits as").select_option("pass through")
    expect(page.locator("#preview")).to_contain_text(f"{given.visits.isna().sum()} gaps, not filled")
    assert_accessible(page)
    run(page)
    expect(page.locator(".verdict")).to_contain_text("typing errors")
    expect(page.locator("td.suspect")).to_contain_text("99000")
    expect(page.locator("td.filled small").first).to_contain_text(" to ")
    assert_accessible(page)
    page.locator("#column-choice select").select_option(label="plan")
    expect(page.locator("#column-view")).to_contain_text("for the commonest word")
    press(page, "Next rows")
    expect(page.locator("#table-page")).to_contain_text("Rows 26 to 50 of 400")
    filled = pd.read_csv(io.BytesIO(download(page)[1]))
    assert (filled.plan.notna().all(), filled.visits.isna().sum()) == (True, given.visits.isna().sum())
    page.get_by_role("link", name="Jobs").click()
    expect(page.get_by_role("link", name="club.csv")).to_be_visible()
    assert_accessible(page)


def test_a_series(page):
    choose(page, meters().given.to_csv(index=False))
    expect(page.get_by_label("Read date as")).to_have_value("time")
    run(page)
    expect(page.get_by_alt_text("Plot: Over time")).to_be_visible()
    press(page, "Later")
    expect(page.locator("#column-view")).to_have_attribute("data-first-step", "500")
    assert pd.read_csv(io.BytesIO(download(page)[1])).notna().all(axis=None)


def test_a_panel_has_a_plot_for_each_entity(page):
    choose(page, regions().given.to_csv(index=False))
    expect(page.get_by_label("Read region as")).to_have_value("entity")
    run(page)
    first = page.get_by_alt_text("Plot: Over time").get_attribute("src")
    page.get_by_label("Entity").select_option(index=3)
    expect(page.get_by_alt_text("Plot: Over time")).not_to_have_attribute("src", first)


def test_a_workbook_with_a_key_under_a_path_behind_tls(page, tmp_path):
    site = f"https://127.0.0.1:{(port := free_port())}/fill"
    with Serve(tmp_path, api_keys="me:secret", public_url=site) as server, Nginx(tmp_path, port, server.port):
        page.goto(f"{site}/")
        page.get_by_label("API key").fill("secret")
        page.keyboard.press("Enter")
        choose(page, workbook([["a", "b"], [1, 2], [2, 4], [3, None]], [["=1+1"]]), "Q1 plan.xlsx")
        run(page)
        expect(page.locator("#view pre")).to_contain_text(f'Bearer $RANKFILL_API_KEY" {site}/v1/jobs')
        name, content = download(page)
        page.goto(f"{site}/docs")
        expect(page.get_by_text("/v1/completions").first).to_be_visible()
    book = openpyxl.load_workbook(io.BytesIO(content))
    assert (name, book.active["B4"].value, book["s1"]["A1"].value) == ("Q1 plan-filled.xlsx", 6, "=1+1")


def test_ratings(page, api):
    ratings = cinema()[0]
    choose(page, ratings.to_csv(index=False), "ratings.csv")
    expect(page.locator("#read-as")).to_contain_text("a list of entries")
    run(page)
    user = ratings.iloc[-1, 0]
    page.get_by_label("For the row named").fill(user)
    press(page, "Recommend")
    [expected] = api.ask(page.url.partition("#")[2], "recommend", row_labels=[user], n=10)["rows"]
    expect(page.locator("#view li")).to_have_text(expected["col_labels"])
    name, content = download(page)
    assert (name, len(content.splitlines())) == ("ratings-recommended.csv", 1 + 10 * ratings.iloc[:, 0].nunique())


@pytest.mark.parametrize("example", ["A table", "A series", "An image", "Ratings"])
def test_an_example_by_keyboard_alone(page, example):
    def reach_and_press(name):
        button = page.get_by_role("button", name=name, exact=True)
        expect(button).to_be_visible()
        for _ in range(200):
            if button.evaluate("node => node === document.activeElement"):
                return page.keyboard.press("Enter")
            page.keyboard.press("Tab")
        pytest.fail(f"{name} cannot be reached")

    reach_and_press(example)
    reach_and_press("Fill the gaps")
    expect(page.locator(".verdict")).to_contain_text("The fills are")
    assert page.locator("#view .warning").count() == 0
    with page.expect_download():
        reach_and_press("Download")


def test_markup_stays_text_everywhere(page):
    mark = "<img src=x onerror=alert(1)><b>"
    rows = "".join(f"{mark}{k},{k},{2 * k if k != 3 else mark},{mark}{k % 2 if k else ''}\n" for k in range(24))
    choose(page, f"name,{mark}a,b,c\n{rows}".replace(f"{mark}\n", "\n"), f"{mark}.csv")

    def assert_shown_as_text(*places):
        for place in places:
            expect(page.locator(place).first).to_contain_text(mark)
        assert page.locator("b, img[src=x]").count() == 0

    assert_shown_as_text("#file-name", "#causes")
    page.locator("#read-options [name=missing]").evaluate("(node, text) => node.value = text", mark)
    press(page, "Fill the gaps")
    assert_shown_as_text(
        "#preview th:nth-child(2)", "#preview tbody", "#view h1", "#view thead", "#view tbody th", "mark >> nth=0"
    )
    press(page, "Principal components")
    expect(page.locator("#view h1")).to_contain_text("Decomposition")
    assert_shown_as_text("#view h1", "#view tbody")
    page.get_by_role("link", name="Jobs").click()
    assert_shown_as_text("#job-rows a")


def test_a_job_is_watched_canceled_and_run_again(page, api):
    job_id = api.submit(**endless())
    page.goto(f"{api.base_url}/#{job_id}")
    expect(page.locator("#status")).to_contain_text("iteration")
    expect(page.locator("#live")).to_be_visible()
    press(page, "Cancel")
    expect(page.locator("#view")).to_contain_text("The job was canceled")
    page.locator("#view").get_by_label("Solver").select_option("auto")
    press(page, "Run again")
    expect(page.locator("#view mark").first).to_be_visible()
    assert api.job(job_id)["status"] == "canceled"


def test_a_million_rows(page, api, tmp_path):
    random = np.random.default_rng(0)
    table = np.outer(random.integers(1, 1000, 1_000_000), [1, 2, 3.0])
    table[np.arange(1_000_000), random.integers(3, size=1_000_000)] *= np.where(
        random.random(1_000_000) < 0.1, np.nan, 1
    )
    pd.DataFrame(table, columns=list("abc")).to_csv(path := tmp_path / "large.csv", index=False)
    page.locator("#file").set_input_files(path)
    expect(page.locator("#read-as")).to_contain_text("1,000,000 rows")
    press(page, "Fill the gaps")
    expect(page.locator("#view .verdict")).to_be_visible(timeout=200_000)
    page.get_by_label("Go to row").fill("999990")
    press(page, "Go")
    expect(page.locator("#table-page")).to_contain_text("Rows 999,990 to 1,000,000")
    job_id = page.url.partition("#")[2]
    assert (page.locator("*").count() < 3000, len(api.get(f"/v1/jobs/{job_id}/report").content) < 2_000_000) == (
        True,
        True,
    )
    api.delete(f"/v1/jobs/{job_id}")


def test_a_small_file_goes_in_and_comes_out(page):
    choose(page, CLEAN)
    expect(page.locator("#read-as")).to_contain_text("Read as 4 rows and 4 columns, with 2 gaps")
    run(page)
    expect(page.locator("#view mark")).to_have_text(["7", "22.5"])
