import shutil

import pytest

from pytest_modelgate.report.html import render_html
from tests.report import records

PHONE = {"width": 360, "height": 740}
DESK = {"width": 1280, "height": 720}


@pytest.fixture(scope="module")
def browser():
    chromium = shutil.which("chromium")
    if chromium is None:
        pytest.skip("there is no chromium on PATH")
    with pytest.importorskip("playwright.sync_api").sync_playwright() as playwright:
        launched = playwright.chromium.launch(
            executable_path=chromium, args=["--disable-background-networking"]
        )
        yield launched
        launched.close()


@pytest.fixture
def show(browser, tmp_path):
    """Open a record's report, and fail if it asks for anything but itself."""
    path = tmp_path / "report.html"
    page = browser.new_page()
    requests = []
    page.on("request", lambda request: requests.append(request.url))

    def show(record, viewport=DESK):
        path.write_text(render_html(record), encoding="utf-8")
        page.set_viewport_size(viewport)
        page.goto(path.as_uri())
        return page

    yield show
    page.close()
    assert set(requests) == {path.as_uri()}


@pytest.mark.parametrize("viewport", [PHONE, DESK], ids=["phone", "desk"])
def test_the_first_screen_has_the_verdict_and_the_worst_gate_drawn(show, viewport):
    page = show(records.usual(), viewport)
    assert page.inner_text("h1") == "Model gates failed"
    drawn = page.locator(".card svg").first.bounding_box()
    assert drawn["width"] > 120
    assert drawn["y"] + drawn["height"] < viewport["height"]


def test_a_phone_never_scrolls_sideways(show):
    tasks = [records.analysis(20, features=12), records.regression(), records.multilabel()]
    for record in records.usual(), records.record(analyses=tasks), records.with_text("W" * 300, files=2):
        assert show(record, PHONE).evaluate("document.documentElement.scrollWidth") == PHONE["width"]


def test_users_text_stays_text(show):
    page = show(records.with_text(records.AWKWARD, files=2))
    assert page.locator("script, img, a").count() == 0
    assert page.inner_text(".message").startswith("<script>alert(1)</script>")


def test_the_page_is_dark_on_a_dark_screen_but_not_on_paper(show):
    page = show(records.usual())

    def background(**media):
        page.emulate_media(**media)
        return page.evaluate("getComputedStyle(document.body).backgroundColor")

    assert background(color_scheme="light") == "rgb(255, 255, 255)"
    assert background(color_scheme="dark") == "rgb(18, 22, 28)"
    assert background(color_scheme="dark", media="print") == "rgb(255, 255, 255)"
