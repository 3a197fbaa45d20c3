"""The page, in a real browser."""

import shutil

import numpy as np
import pytest
from playwright.sync_api import expect, sync_playwright

from tests.files.tables import CLEAN
from tests.harness import Serve
from tests.problems import endless

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")
pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(not CHROMIUM, reason="no Chromium on PATH, so the browser tests are skipped"),
]
expect.set_options(timeout=60_000)


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM)


@pytest.fixture
def page(browser, api):
    with browser.new_context() as context:
        page, faults = context.new_page(), []
        page.on("pageerror", lambda error: faults.append(error))
        page.on("console", lambda message: "Content Security Policy" in message.text and faults.append(message.text))
        page.goto(str(api.base_url))
        expect(page.get_by_role("button", name="A table")).to_be_visible()
        yield page
        assert faults == []


def choose(page, content, name="in.csv"):
    page.locator("#file").set_input_files({"name": name, "mimeType": "text/csv", "buffer": content.encode()})


def test_a_file_goes_in_and_comes_out_and_its_labels_stay_text(page):
    content = CLEAN.replace("name,a,", "name,<b>x</b>,")
    choose(page, content, "<i>in</i>.csv")
    expect(page.locator("#read-as")).to_contain_text("Read as 4 \N{MULTIPLICATION SIGN} 3, with 2 gaps")
    expect(page.locator("#file-name")).to_have_text("<i>in</i>.csv")
    page.get_by_role("button", name="Fill the gaps").click()
    expect(page.locator("#view mark")).to_have_text(["7", "22.5"])
    expect(page.get_by_role("columnheader").first).to_have_text("<b>x</b>")
    assert page.locator("main b, main i").count() == 0
    with page.expect_download() as download:
        page.get_by_role("button", name="Download").click()
    assert download.value.path().read_text() == content.replace(",,", ",7,").replace("9,\n", "9,22.5\n")
    page.get_by_role("button", name="Principal components").click()
    expect(page.get_by_role("heading", name="Decomposition")).to_be_visible()


def test_a_bad_file_says_why_and_can_be_put_right(page):
    choose(page, CLEAN.replace("12.5", "oops"))
    expect(page.get_by_role("alert")).to_contain_text("line 3, column 4 (c) is not a number")
    page.get_by_label("missing", exact=True).fill("oops")
    page.keyboard.press("Enter")
    expect(page.locator("#read-as")).to_contain_text("3 gaps")


def test_a_job_is_watched_and_canceled(page, api):
    job_id = api.submit(**endless())
    page.goto(f"{api.base_url}/#{job_id}")
    expect(page.locator("#status")).to_contain_text("iteration")
    expect(page.locator("#live")).to_be_visible()
    page.get_by_role("button", name="Cancel").click()
    expect(page.locator("#view")).to_contain_text("The job was canceled")
    assert api.job(job_id)["status"] == "canceled"


@pytest.mark.parametrize("example", ["A table", "An image", "Ratings"])
def test_an_example_by_keyboard_alone(page, example):
    for name in example, "Fill the gaps":
        button = page.get_by_role("button", name=name)
        expect(button).to_be_visible()
        for _ in range(20):
            if not button.evaluate("node => node === document.activeElement"):
                page.keyboard.press("Tab")
        page.keyboard.press("Enter")
    expect(page.locator("#view figure")).to_have_count(5)
    assert page.locator("#view .warning").count() == 0


def test_runs_are_compared(page, api):
    matrix_id = api.upload(np.array([[1, 2], [2, 4], [3, np.nan]]))
    for name in "enm", "auto":
        api.run(matrix_id=matrix_id, solver={"name": name})
    page.reload()
    for index in 0, 1:
        page.get_by_role("checkbox").nth(index).check()
    page.get_by_role("button", name="Compare").click()
    expect(page.get_by_role("rowheader")).to_contain_text(["auto", "enm"])


def test_it_works_with_keys(page, tmp_path):
    with Serve(tmp_path, api_keys="me:secret") as keyed:
        page.goto(str(keyed.api.base_url))
        page.get_by_label("API key").fill("secret")
        page.keyboard.press("Enter")
        choose(page, CLEAN)
        page.get_by_role("button", name="Fill the gaps").click()
        expect(page.locator("#view pre")).to_contain_text("Bearer $RANKFILL_API_KEY")
