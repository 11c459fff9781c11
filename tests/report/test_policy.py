"""Loosened gates, several models and changing test sets, in every text output."""

import pytest

from pytest_modelgate.record import Loosening
from pytest_modelgate.report.annotations import annotations
from pytest_modelgate.report.cells import cells, loosening_text
from pytest_modelgate.report.markdown import render_markdown
from pytest_modelgate.report.terminal import failure_text, summary_lines
from tests.report.records import check, compared, error, policy, record


def summary(found):
    return [" ".join(text.split()) for text, _ in summary_lines(found, 100)]


@pytest.mark.parametrize(
    ("fields", "text"),
    [
        (("recall[1]", "min", "0.9", "0.4"), "recall[1]: min 0.9 -> 0.4"),
        (("recall[1]", "severity", None, "warn"), "recall[1]: severity (not set) -> warn"),
        (("rows", None, "min: 5"), "rows: gate removed (was min: 5)"),
        ((None, "truth", "a.csv", "b.csv"), "truth changed: a.csv -> b.csv"),
        ((), "model removed"),
    ],
)
def test_a_loosening_has_the_old_value_beside_the_new(fields, text):
    assert loosening_text(Loosening("churn", "modelgate.yaml", *fields)) == text


def test_what_was_loosened_heads_the_outputs_of_a_pass():
    found = policy(allows_loosening=True)
    assert summary(found)[:3] == [
        "LOOSENED since main, with permission: only today's gates count",
        "churn-de, churn-fr and churn-it: recall[1]: min 0.9 -> 0.4",
        "churn-de: rows: gate removed (was min: 500)",
    ]
    first_section = render_markdown(found).split("###")[1]
    assert "Loosened since main, with permission" in first_section
    assert "min 0.9 -> 0.4" in first_section
    assert [line.split(",title")[0] for line in annotations(found, str)] == [
        "::warning file=modelgate.yaml,line=7",
        "::warning file=modelgate.yaml",
    ]


def test_loosenings_that_do_not_fit_are_counted():
    found = record(check(), loosened=[Loosening("m", "f", f"g{at}", "min", "1", "0") for at in range(3000)])
    assert "and 2,940 more loosened" in summary(found)
    text = render_markdown(found)
    assert f"{3000 - text.count('min 1 -> 0'):,} loosenings" in text
    assert annotations(found, str)[-1].endswith("2,990 of them loosened.")


def test_each_line_names_its_model_and_each_model_has_a_verdict():
    lines = summary(policy())
    assert [line.split(" 0.")[0] for line in lines[5:]] == [
        "passed churn-de: recall[1]",
        "passed churn-fr: recall[1]",
        "FAILED churn-fr: recall[1] as of main",
        "not run churn-it: recall[1]",
        "model churn-fr: failed (2 gates: 1 failed, 1 passed; 1 loosened)",
        "model churn-it: incomplete (no gates; 1 not run; 1 loosened)",
        "model churn-de: passed (1 gate: 1 passed; 2 loosened)",
        "verdict: failed (3 gates: 1 failed, 2 passed)",
    ]
    text = render_markdown(policy())
    assert "| ✅ passed | `churn-de` | 1 gate" in text
    assert all("churn-" in line for line in text.splitlines() if "recall" in line)


def test_the_same_error_of_two_models_is_shown_for_each():
    lines = summary(record(error(model="de"), error(model="fr")))
    assert [line.split(": ")[1] for line in lines if "no such file" in line] == ["de", "fr"]


def test_the_bases_gate_says_so_and_points_at_no_line_of_today():
    found = policy()
    text = failure_text(found.checks)
    assert text.startswith("main:modelgate.yaml:3: churn-fr: recall of class 1 is 0.862")
    command = annotations(found, str)[0]
    assert command.startswith("::error file=modelgate.yaml,title=churn-fr%3A recall[1] as of main (failed)::")
    assert all("--modelgate-allow-loosening" in each for each in (text, command, render_markdown(found)))


def test_a_change_says_its_rows_and_its_distance_from_the_best_release():
    limits = {"max_regression": 0.01, "max_decline": 0.03}
    declined = compared(change=-0.008, limits=limits, change_limit=-0.004, decline=0.034, shared_rows=1800)
    assert cells(declined).change_limit == "≥ -0.004 (max_decline 0.03)"
    for text in " ".join(summary(record(declined))), render_markdown(record(declined)):
        assert "on the 1,800 rows with results from both, so baseline plus change may not be" in text
        assert "0.034 worse than the best release" in text
