"""Whether the outputs tell a reader which model, rows, names and limits they are about."""

import re
from html import unescape
from pathlib import Path

import pytest
from msgspec.structs import replace

from pytest_modelgate.cli import main
from pytest_modelgate.record import read_record
from pytest_modelgate.record.analysis import Analysis, OverviewRow, Score
from pytest_modelgate.record.models import PastRelease
from pytest_modelgate.report import charts
from pytest_modelgate.report.cells import percent
from pytest_modelgate.report.gates import GateChecks
from pytest_modelgate.report.html import render_html
from pytest_modelgate.report.markdown import render_markdown
from tests.report import records
from tests.tools import csv, gates

AGENT = Path(__file__).parents[2] / "examples" / "agent"
HTML = "--modelgate-html=report.html"
HALF_RIGHT = csv("y_true,y_pred", {"1,1": 5, "1,0": 5})
EASY, HARD = "metric: recall, min: 0.4", "metric: recall, min: 0.9"


def words(html):
    return " ".join(
        unescape(re.sub("<[^>]*>", " ", html.partition("<body>")[2].replace("<wbr>", ""))).split()
    )


@pytest.fixture
def page(pytester):
    return lambda: words((pytester.path / "report.html").read_text(encoding="utf-8"))


def test_a_file_that_passed_is_held_back_by_another_of_the_same_model(run, page, pytester):
    outcome = run(gates(EASY), {"b.modelgate.yaml": gates(HARD), "p.csv": HALF_RIGHT}, HTML)
    why = "b.modelgate.yaml failed, and gates the same model"
    assert f"model modelgate.yaml: held back (1 gate: 1 passed); {why}" in outcome.output
    assert "1 model with 2 sets of gates: 1 failed, 1 held back" in page()
    assert f"held back modelgate.yaml 1 gate: 1 passed {why}" in page()
    assert "held back | `modelgate.yaml`" in render_markdown(read_record(pytester.path / "record.json"))
    assert [model["verdict"] for model in outcome.record["models"]] == ["failed", "failed"]


def test_gates_that_did_not_run_are_counted_by_file(run):
    files = {"b.modelgate.yaml": gates(EASY), "p.csv": HALF_RIGHT}
    outcome = run(gates("metric: rows, min: 1", EASY), files, "-k", "rows")
    assert outcome.record["models"][0]["reasons"] == [
        "1 gate did not run: recall",
        "1 gate of b.modelgate.yaml did not run: recall",
    ]


def test_long_names_that_differ_in_the_middle_stay_distinct(run, page):
    one, other = ("L" * 150 + letter + "L" * 150 for letter in "ab")
    rows = csv("y_true,y_pred", {f"{one},{one}": 5, f"{other},{other}": 5, f"{one},{other}": 2})
    outcome = run(gates("metric: accuracy, min: 0.9"), {"p.csv": rows}, HTML)
    _, truth, predicted = outcome.record["analyses"][0]["wrong"]["rows"][0]
    assert truth != predicted
    assert f"{truth} {predicted}" in page()


def test_checks_in_a_loop_say_which_predictions_they_are_of(run, page):
    test = """
def test_all(modelgate):
    for file in "p.csv", "q.csv", "q.csv":
        modelgate.check(modelgate.load(file), "recall", min=0.4)
"""
    outcome = run(None, {"test_a.py": test, "p.csv": HALF_RIGHT, "q.csv": HALF_RIGHT + "1,1\n"}, HTML)
    for name in "p.csv", "q.csv", "q.csv (load 2)":
        assert f"test_all:recall on {name}" in outcome.output
        assert f"Overview of {name}" in page()


def test_a_sliced_gate_says_for_each_slice_which_rows_were_compared():
    checks = [replace(records.compared(), slice={"shop": str(at)}, rows=120 + at) for at in range(30)]
    for at, check in enumerate(checks):
        check.shared_rows = 120 if at else check.rows
    text = words(render_html(records.record(*checks)))
    assert "shop=7 127 rows, 120 compared" in text
    assert (
        "checks are compared only on the rows with results from both, so baseline plus change may not" in text
    )
    assert "the 120 rows" not in text


def test_a_gate_and_the_overview_agree_and_the_largest_errors_name_their_measure(run):
    files = {
        name: (AGENT / name).read_text() for name in ("modelgate.yaml", "candidate.csv", "production.csv")
    }
    outcome = run(None, files, HTML)
    (analysis,) = outcome.record["analyses"]
    intervals = {row["metric"]: row["model"]["interval"] for row in analysis["overview"]}
    gated = [check for check in outcome.checks if check["metric"] == "quantile"]
    assert [intervals[check["subject"]] for check in gated] == [gated[0]["interval"]]
    assert analysis["wrong"]["columns"][:2] == ["id", "solved"]


def test_the_chart_of_releases_draws_the_limit_of_max_decline():
    check = records.compared(change=-0.02, limits={"max_decline": 0.035}, change_limit=-0.005, decline=0.05)
    check.key, check.value = "k", 0.88
    chart = charts.history(
        GateChecks([check]), [PastRelease(1, records.record().created, values={"k": 0.93})], []
    )
    assert "limit now ≥ 0.895" in [name for name, _ in chart.legend]


@pytest.mark.parametrize(("change", "is_said"), [(0.1, False), (0.05, True)])
def test_an_overview_that_does_not_add_up_says_why(change, is_said):
    analysis = Analysis(
        "a", "p.csv", "scored", 9, overview=[OverviewRow("mean", Score(0.8), 0.7, Score(change))]
    )
    assert ("with results from both models" in render_html(records.record(analyses=[analysis]))) == is_said


def test_a_tiny_share_has_no_exponent_unless_a_limit_needs_it():
    assert [percent(1e-7), percent(0), percent(2e-5), percent(2e-7, [5e-7])] == [
        "<0.001%",
        "0%",
        "0.002%",
        "0.00002%",
    ]


def test_punctuation_stays_outside_code_spans():
    text = render_markdown(records.record(notes=["see a_b, then (max_decline 0.03) and f(x_1); or c.csv)."]))
    assert "see `a_b`, then (`max_decline` 0.03) and `f(x_1)`; or `c.csv`)." in text


def test_a_missing_source_is_reported_in_the_gate_file_and_not_in_its_policy(run, pytester):
    files = {"policy.yaml": f"gates:\n  - {{{EASY}}}\n"}
    outcome = run("extends: policy.yaml\nname: a\npredictions: no.csv\n", files)
    assert "modelgate.yaml:3: a: no.csv does not exist" in outcome.output
    main(["check", "--json=record.json"])
    (check,) = read_record(pytester.path / "record.json").checks
    assert (check.file, check.line) == ("modelgate.yaml", 3)
