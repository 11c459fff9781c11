import json
from xml.etree import ElementTree

import pytest

from tests.plugin.project import EASY, GREEN, HARD, PREDICTIONS, verdict
from tests.tools import gates

OUTPUTS = {"json": "record.json", "html": "report.html", "markdown": "summary.md"}
OPTIONS = [f"--modelgate-{kind}={name}" for kind, name in OUTPUTS.items()]


def test_junit_counts_and_names_gates_and_gives_the_numbers(run, pytester):
    twice = ["metric: recall, min: 0.1", "metric: recall, min: 0.2"]
    skipped = "metric: accuracy, max_regression: 0"
    file = gates(*twice, HARD, skipped, baseline="none.csv")
    run(file, {"p.csv": PREDICTIONS}, "--junitxml=junit.xml", "--modelgate-no-baseline")
    suite = ElementTree.parse(pytester.path / "junit.xml").find("testsuite")
    assert [suite.get(key) for key in ("tests", "failures", "errors", "skipped")] == ["4", "1", "0", "1"]
    assert len({case.get("name") for case in suite.iter("testcase")}) == 4
    assert "accuracy is 0.9, below the minimum 0.99" in suite.find("testcase/failure").text


@pytest.mark.parametrize(
    ("conftest", "arguments"),
    [
        ("raise ImportError", []),
        ("", ["--no-such-option"]),
        ("def pytest_configure(): raise RuntimeError", []),
    ],
)
def test_a_run_that_cannot_start_leaves_no_earlier_output(run, pytester, conftest, arguments):
    run(None, GREEN, *OPTIONS)
    pytester.makeconftest(conftest)
    assert pytester.runpytest_inprocess(*OPTIONS, *arguments).ret != 0
    assert not any((pytester.path / name).exists() for name in OUTPUTS.values())


@pytest.mark.parametrize("is_autoloaded", [True, False])
def test_a_killed_run_leaves_no_earlier_output(run, pytester, monkeypatch, is_autoloaded):
    run(None, GREEN, *OPTIONS)
    conftest = "import os\ndef pytest_runtest_call(): os._exit(9)\n"
    if not is_autoloaded:
        monkeypatch.setenv("PYTEST_DISABLE_PLUGIN_AUTOLOAD", "1")
        conftest += "pytest_plugins = ['pytest_modelgate.plugin']"
    pytester.makeconftest(conftest)
    assert pytester.runpytest_subprocess(*OPTIONS).ret == 9
    assert not any((pytester.path / name).exists() for name in OUTPUTS.values())


def test_an_interrupted_run_is_incomplete(run):
    run(None, GREEN)
    outcome = run(None, {"test_z.py": "def test_slow(): raise KeyboardInterrupt"}, subprocess=True)
    assert outcome.statuses == ["passed", "passed"]
    assert verdict(outcome) == ("incomplete", 2)


@pytest.mark.parametrize("option", ["html=p.csv/r.html", "markdown=p.csv/s.md", "errors=p.csv/e.csv"])
def test_an_output_that_cannot_be_written_fails_the_record(run, option):
    outcome = run(None, GREEN, f"--modelgate-{option}")
    assert verdict(outcome) == ("failed", 1)
    assert "could not be written" in outcome.output


def test_a_record_that_cannot_be_written_fails_the_run_and_its_report(run, pytester):
    run(None, GREEN)
    result = pytester.runpytest_inprocess("--modelgate-json=p.csv/record.json", "--modelgate-markdown=s.md")
    assert result.ret == 1
    assert "could not be written" in result.stdout.str()
    assert "Model gates: failed" in (pytester.path / "s.md").read_text(encoding="utf-8")


def test_outputs_under_any_name_replace_their_earlier_selves(run):
    options = ["--modelgate-html=new/page", "--modelgate-markdown=new/summary.txt"]
    run(None, GREEN, *options)
    assert verdict(run(None, {}, *options)) == ("passed", 0)


@pytest.mark.parametrize(
    ("kind", "name", "content"),
    [
        ("json", "p.csv", PREDICTIONS),
        ("json", "modelgate.yaml", gates(EASY)),
        ("json", "p.json", json.dumps([{"verdict": "guilty", "y_pred": 1}])),
        ("json", "model", "weights"),
        ("html", "model", "weights"),
        ("markdown", "labels.txt", "1\n0\n"),
    ],
    ids=lambda value: value[:14],
)
def test_an_output_never_replaces_an_input(pytester, write, kind, name, content):
    write({name: content})
    result = pytester.runpytest_inprocess(f"--modelgate-{kind}={name}")
    assert result.ret == pytest.ExitCode.USAGE_ERROR
    assert (pytester.path / name).read_text() == content


@pytest.mark.parametrize("arguments", [[], ["-n1"]], ids=["plain", "xdist"])
def test_wrong_rows_never_replace_a_source(run, pytester, arguments):
    files = {"other.modelgate.yaml": gates(EASY, predictions="q.csv"), "q.csv": PREDICTIONS}
    outcome = run(None, GREEN | files, "--modelgate-errors=p.csv", *arguments)
    assert (pytester.path / "p.csv").read_text() == PREDICTIONS
    assert verdict(outcome) == ("failed", 1)
    assert "wrong rows: p.csv" not in outcome.output
