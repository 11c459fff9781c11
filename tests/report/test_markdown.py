import re

import pytest

from pytest_modelgate.report.markdown import render_markdown
from tests.report.records import AWKWARD, usual, with_text
from tests.tools import gates


def outside_code(markdown):
    without_blocks = re.sub(r"(?ms)^(`{3,})text$.*?^\1$", "", markdown)
    return re.sub(r"(?<!`)(`+)(?!`).*?(?<!`)\1(?!`)", "", without_blocks)


def test_the_verdict_comes_first_then_misses_changes_and_the_rest():
    text = render_markdown(usual())
    expected = [
        "Model gates: failed",
        "  50 of 58 found",
        "severity: warn",
        "waived until 2027-03-01: new labels arrive in February",
        "| 0.88 | 0.93 `baseline` | -0.05 (-0.078 to -0.024) | change ≥ -0.01 |",
        "| `accuracy` | 0.934 (0.824 to 0.999) | ≥ 0.9 | weighted |",
        "a constant model would pass",
        "A shift costs the most.",
    ]
    places = [text.index(part) for part in expected]
    assert places == sorted(places)
    assert "Left out" not in text


def test_a_weighted_miss_says_so_once(run, pytester):
    rows = "y_true,y_pred,w\n0,0,1\n1,0,3\n"
    run(
        gates("metric: accuracy, min: 0.9", columns="{weight: w}"),
        {"p.csv": rows},
        "--modelgate-markdown=s.md",
    )
    assert (pytester.path / "s.md").read_text().count("weighted") == 1


@pytest.mark.parametrize("text", [AWKWARD, "``` www.a.org GH-12 deadbeef1 *x* _x_ ~x~ &amp; a@b.c"])
def test_users_text_is_never_markup(text):
    plain = outside_code(render_markdown(with_text(text)))
    assert not re.search(r"[<@$\[`~&\x1b]|#12|:smile:|www|GH-12|deadbeef|[*_]x", plain)


def test_users_text_cannot_break_a_table():
    tables = re.findall(r"(?m)(?:^\|.*\n)+", render_markdown(with_text(AWKWARD)))
    assert len(tables) == 3
    for table in tables:
        assert "\\\\|" not in table
        assert len({len(re.split(r"(?<!\\)\|", row)) for row in table.splitlines()}) == 1


@pytest.mark.parametrize("limit", [600, 5_000, 60_000])
def test_the_size_is_kept_and_the_cut_is_named(limit):
    text = render_markdown(with_text("é" * 300, gates=300), limit)
    assert len(text.encode()) <= limit
    assert text.startswith("## ❌ Model gates: failed")
    assert re.search(r"Left out.* missed gates.*\._\n$", text)
    assert text.count("```") % 2 == 0
