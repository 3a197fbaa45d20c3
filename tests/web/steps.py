"""What a user does on the page."""

from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect


def choose(page, content, name="in.csv"):
    content = content.encode() if isinstance(content, str) else content
    page.locator("#file").set_input_files({"name": name, "mimeType": "text/csv", "buffer": content})


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def run(page):
    press(page, "Fill the gaps")
    expect(page.locator("#view .verdict")).to_be_visible()


def download(page):
    """Its name, and its content."""
    with page.expect_download() as started:
        press(page, "Download")
    return started.value.suggested_filename, started.value.path().read_bytes()


def field(page, name, within="#start"):
    control = page.locator(f"{within} [name={name}]")
    control.evaluate("node => node.closest('details').open = true")
    return control


def assert_accessible(page):
    """By axe, and with nothing that sticks out at the side."""
    violations = Axe().run(page).response["violations"]
    assert [
        (own["id"], own["nodes"][0]["html"]) for own in violations if own["impact"] in ("serious", "critical")
    ] == []
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")
