"""The report in real browsers, from a local server."""

import json
import os
import queue
import runpy
import shutil
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from unittest import mock

import pytest

from pytest_modelgate.cli import main
from pytest_modelgate.record import read_record
from pytest_modelgate.report.html import render_html
from pytest_modelgate.stats.custom import CUSTOM_METRICS
from tests.report import records

EXAMPLES = Path(__file__).parents[2] / "examples"
LAYOUT_FAULTS = Path(__file__).with_name("layout.js").read_text(encoding="utf-8")
JENKINS = "sandbox; default-src 'none'; img-src 'self'; style-src 'self'"
#: Near the narrowest of each layout in the style sheet, and the widest page.
WIDTHS = [360, 580, 760, 897, 1057, 1400]
#: Between margins of 14 mm.
A4 = 688
PHONE, DESK = (360, 740), (1280, 720)
MADE = {
    "usual": records.usual,
    "policy": records.policy,
    "released": records.released,
    "200 classes": records.many_classes,
    "large numbers": records.large_numbers,
    "50 models": lambda: records.many_models(analysed=2),
}
EXAMPLE_NAMES = sorted({file.relative_to(EXAMPLES).parts[0] for file in EXAMPLES.rglob("*modelgate.yaml")})
#: What an example needs before its gates can run. Of those with releases, the report is of the second.
FIRST_RELEASE = [["check", "--no-baseline", "--json", "first.json"], ["promote", "first.json"]]
SETUP = {
    "deploy": [["train.py"], ["predict.py"], *FIRST_RELEASE],
    "dvc": [["predict.py", "0.01"], *FIRST_RELEASE, ["predict.py", "1"]],
    "custom_metric": [["conftest.py"]],
}
NAMES = [*MADE, *EXAMPLE_NAMES]


@pytest.fixture(scope="module")
def pages(tmp_path_factory):
    found = {name: make() for name, make in MADE.items()}
    path = tmp_path_factory.mktemp("examples") / "record.json"
    examples = shutil.copytree(EXAMPLES, path.with_name("examples"))
    for name in EXAMPLE_NAMES:
        with pytest.MonkeyPatch.context() as patch, mock.patch.dict(CUSTOM_METRICS):
            patch.chdir(examples / name)
            patch.syspath_prepend(examples / name)
            for step in SETUP.get(name, ()):
                if step[0].endswith(".py"):
                    patch.setattr(sys, "argv", step)
                    runpy.run_path(step[0], run_name="__main__")
                else:
                    assert main(step) == 0
            main(["check", "--json", str(path), "--html", str(path.with_name("r.html"))])
        found[name] = read_record(path)
        assert found[name].analyses
        assert "error" not in {check.status for check in found[name].checks}
    # The deploy example's own module.
    del sys.modules["rows"]
    return {name: render_html(record) for name, record in found.items()}


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        page, policy = self.server.pages.get(self.path, ("", None))
        self.send_response(200 if page else 404)
        self.send_header("Content-Type", "text/html; charset=utf-8")
        if policy:
            self.send_header("Content-Security-Policy", policy)
        self.end_headers()
        self.wfile.write(page.encode())

    def do_POST(self):
        if self.path == "/results":
            self.server.results.put(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
        self.send_response(204)
        self.end_headers()

    def log_message(self, *_):
        pass


class Server(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.pages, self.results = {}, queue.Queue()

    def url(self, page, policy=None):
        path = f"/{len(self.pages)}"
        self.pages[path] = page, policy
        return f"http://127.0.0.1:{self.server_port}{path}"


@pytest.fixture(scope="module")
def server():
    with Server() as server:
        threading.Thread(target=server.serve_forever, args=[0.05], daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture(scope="module")
def tab():
    chromium = shutil.which("chromium")
    if chromium is None:
        pytest.skip("there is no chromium on PATH")
    with pytest.importorskip("playwright.sync_api").sync_playwright() as playwright:
        browser = playwright.chromium.launch(
            executable_path=chromium, args=["--disable-background-networking"]
        )
        yield browser.new_page()
        browser.close()


@pytest.fixture
def show(tab, server):
    """Open a report, and fail if it asks for anything but itself."""
    opened, requests = set(), set()

    def note(request):
        requests.add(request.url)

    def show(page, size=DESK, policy=None):
        opened.add(url := server.url(page if isinstance(page, str) else render_html(page), policy))
        tab.set_viewport_size({"width": size[0], "height": size[1]})
        tab.emulate_media(media="screen", color_scheme="light")
        tab.goto(url)
        return tab

    tab.on("request", note)
    yield show
    tab.remove_listener("request", note)
    assert requests == opened


def faults(page, width):
    page.set_viewport_size({"width": width, "height": 800})
    return [
        f"at {width}, {fault}"
        for fault in page.evaluate(f"() => {{ {LAYOUT_FAULTS}; return layoutFaults(document) }}")
    ]


@pytest.mark.parametrize("name", NAMES)
def test_nothing_overflows_is_cut_or_overlaps_on_a_screen_or_on_a4(show, pages, name):
    page = show(pages[name])
    found = [fault for width in WIDTHS for fault in faults(page, width)]
    page.emulate_media(media="print")
    assert found + faults(page, A4) == []


@pytest.mark.parametrize("name", ["usual", "released", "policy", "regression"])
def test_under_jenkins_policy_the_charts_keep_their_size_and_strokes(show, pages, name):
    page = show(pages[name], policy=JENKINS)
    assert page.evaluate("getComputedStyle(document.body).maxWidth") == "none"
    assert faults(page, 1024) == []
    paints = page.evaluate(
        "[...document.querySelectorAll('path')].map(each => getComputedStyle(each)).map(it => [it.fill, it.stroke])"
    )
    assert paints
    assert all(paint.count("none") == 1 for paint in paints)


def test_the_layout_check_notices_faults(show, pages):
    spoiled = pages["usual"].replace(
        "</style>", "h1 { height: 0; white-space: pre; font-size: 3rem }</style>"
    )
    found = " ".join(faults(show(spoiled), 360))
    assert all(kind in found for kind in ("wide", "cut: ✕ Model gates", "overlap: "))


def test_nothing_overflows_is_cut_or_overlaps_in_firefox(server, pages, tmp_path):
    """Playwright cannot drive a stock Firefox, so a page measures the reports in a frame and posts what it found."""
    firefox = shutil.which("firefox-esr")
    if firefox is None:
        pytest.skip("there is no firefox-esr on PATH")
    urls = {name: server.url(page) for name, page in pages.items()}
    measuring = f"""<!doctype html><iframe height="800" style="border: 0"></iframe><script type="module">
        {LAYOUT_FAULTS}
        const frame = document.querySelector("iframe"), found = {{}};
        for (const [name, url] of Object.entries({json.dumps(urls)})) {{
          await new Promise(loaded => Object.assign(frame, {{onload: loaded, src: url}}));
          found[name] = [360, 1400].flatMap(width => {{
            frame.width = width;
            frame.offsetWidth;
            return layoutFaults(frame.contentDocument).map(fault => `at ${{width}}, ${{fault}}`);
          }});
        }}
        fetch("/results", {{method: "POST", body: JSON.stringify(found)}});
    </script>"""
    # Whatever Firefox would fetch for itself ends at the local server.
    proxy = {
        "type": 1,
        "http": "127.0.0.1",
        "ssl": "127.0.0.1",
        "failover_direct": False,
        "allow_bypass": False,
    }
    proxy |= {"http_port": server.server_port, "ssl_port": server.server_port}
    settings = {f"network.proxy.{key}": value for key, value in proxy.items()}
    settings |= {
        "network.connectivity-service.enabled": False,
        "network.captive-portal-service.enabled": False,
    }
    settings |= {"network.trr.mode": 5, "browser.region.update.enabled": False, "fission.autostart": False}
    (tmp_path / "user.js").write_text(
        "".join(f'user_pref("{k}", {json.dumps(v)});\n' for k, v in settings.items())
    )
    command = [firefox, "--headless", "--no-remote", "--profile", tmp_path, server.url(measuring)]
    with subprocess.Popen(
        command, env={**os.environ, "HOME": str(tmp_path)}, stderr=subprocess.DEVNULL
    ) as process:
        try:
            assert server.results.get(timeout=120) == {name: [] for name in pages}
        finally:
            process.terminate()


@pytest.mark.parametrize("size", [PHONE, DESK], ids=["phone", "desk"])
def test_the_first_screen_has_the_verdict_and_the_worst_gate_drawn(show, pages, size):
    page = show(pages["usual"], size)
    assert page.inner_text("h1") == "✕ Model gates failed"
    drawn = page.locator(".card svg").first.bounding_box()
    assert drawn["width"] > 120
    assert drawn["y"] + drawn["height"] < size[1]


def test_what_passed_is_folded_but_a_link_opens_it_and_paper_shows_it(show, pages):
    page = show(pages["digits"], PHONE)
    assert page.evaluate("document.documentElement.scrollHeight") < 3 * PHONE[1]
    chart, other = page.get_by_text("Gap to the leader"), page.get_by_text("Gain from each stage")
    assert not chart.is_visible()
    page.click("a:text('compare[accuracy]')")
    assert chart.is_visible()
    assert other.evaluate("each => each.checkVisibility()") is False
    page.emulate_media(media="print")
    assert other.evaluate("each => each.checkVisibility()") is True


def test_the_browsers_search_finds_a_check_inside_what_is_folded(show):
    """A text fragment in the address is looked for as the search box would."""
    page = show(records.record(*records.sliced(300)))
    check = page.get_by_text("shop=37")
    assert not check.is_visible()
    page.goto(f"{page.url}#:~:text=shop%3D37")
    check.wait_for(timeout=5_000)


def test_absurd_names_do_not_widen_a_phone(show):
    page = show(records.with_text("W" * 300, files=2), PHONE)
    assert not [fault for fault in faults(page, 360) if "wide" in fault]


def test_users_text_stays_text(show):
    page = show(records.with_text(records.AWKWARD, files=2))
    assert page.locator("script, img, a:not([href^='#'])").count() == 0
    assert page.text_content(".message").startswith("<script>alert(1)</script>")


def test_an_arrow_between_right_to_left_names_points_from_true_to_predicted(show):
    page = show(records.record(analyses=[records.analysis(3, lambda at: "דג" * (at + 1))]))
    page.get_by_role("link", name="Classes").click()
    truth, predicted = (
        each.bounding_box()["x"] for each in page.locator(".label:has-text('→') bdi").all()[:2]
    )
    assert truth < predicted


def test_the_page_is_dark_on_a_dark_screen_but_not_on_paper(show, pages):
    page = show(pages["policy"])

    def background(**media):
        page.emulate_media(**media)
        return page.evaluate("getComputedStyle(document.body).backgroundColor")

    assert background(color_scheme="light") == "rgb(255, 255, 255)"
    assert background(color_scheme="dark") == "rgb(18, 22, 28)"
    assert background(color_scheme="dark", media="print") == "rgb(255, 255, 255)"
