"""What the report tells a reader to do, done."""

import re
from html import unescape

import pytest

from pytest_modelgate.cli import main
from tests.tools import csv, gates

HTML = "--modelgate-html=report.html"
HALF_RIGHT = csv("y_true,y_pred", {"1,1": 5, "1,0": 5})
ALL_RIGHT = csv("y_true,y_pred", {"1,1": 10})


@pytest.fixture
def advice(pytester):
    """The one group of a pattern, wherever the report matches it."""

    def advice(pattern):
        page = (pytester.path / "report.html").read_text(encoding="utf-8").partition("<body>")[2]
        found = re.findall(pattern, " ".join(unescape(re.sub("<[^>]*>", " ", page)).split()))
        assert found
        return found

    return advice


def test_both_ends_of_the_advised_cut_offs_pass_and_the_gates_passed_over_are_named(run, advice):
    scores = {"p.csv": csv("y_true,y_score", {"1,0.9": 6, "1,0.4": 3, "1,0.1": 1, "0,0.3": 2, "0,0.2": 8})}
    limits = "metric: recall, min: 0.9", "metric: precision, min: 0.8", "metric: fnr, max: 0, severity: warn"
    assert run(gates(*limits, threshold=0.5), scores, HTML).record["verdict"] == "failed"
    assert advice(r"may still miss there: (\S+)\.") == ["fnr"]
    (ends,) = advice(r"blocks with a cut-off of ([\d.]+) to ([\d.]+)\.")
    for end in ends:
        assert run(gates(*limits, threshold=end)).statuses == ["passed", "passed", "warned"]


def test_the_gate_to_paste_guards_the_weak_slice(run, advice):
    rows = {"1,1,north": 100, "0,0,north": 100, "1,1,south": 60, "1,0,south": 60}
    start = gates("metric: accuracy, min: 0.5", features="[region]")
    run(start, {"p.csv": csv("y_true,y_pred,region", rows)}, HTML)
    (line,) = advice(r"add under gates: (- \{.*?\}, \w+: [\d.]+\})")
    assert run(f"{start}  {line}\n").statuses == ["passed", "failed"]


def test_either_flag_allows_the_loosening(run, commit, advice):
    commit({"modelgate.yaml": gates("metric: recall, min: 0.9"), "p.csv": HALF_RIGHT})
    assert run(gates("metric: recall, min: 0.4"), {}, "--modelgate-base=main", HTML).result.ret == 1
    ((of_pytest, of_check),) = advice(r"\(pytest (\S+), modelgate check (\S+),")
    assert run(None, {}, "--modelgate-base=main", of_pytest).record["verdict"] == "passed"
    assert main(["check", "--base=main", of_check]) == 0


def test_a_model_that_passed_verifies_by_itself(run, advice):
    each = gates("metric: recall, min: 0.9", predictions="$at.csv", name="$at", for_each="{at: [de, fr]}")
    run(each, {"de.csv": ALL_RIGHT, "fr.csv": HALF_RIGHT}, HTML)
    (command,) = advice(r"can ship by itself: modelgate (.*? NAME)")
    command = command.replace("RECORD", "record.json")
    assert [main(command.replace("NAME", name).split()) for name in ("de", "fr")] == [0, 1]


def test_a_mistyped_path_is_no_calm_report_and_the_advised_names_are_found(run, pytester, advice):
    files = {"gates.yaml": gates("metric: recall, min: 0.9"), "p.csv": ALL_RIGHT}
    assert run(None, files, "modelgat.yaml", HTML).record["verdict"] != "passed"
    assert advice("Not cleared to ship")
    (names,) = advice(r"is called (\S+) or (\S+)\.")
    for name in names:
        (pytester.path / name).write_text(files["gates.yaml"])
    assert run(None).statuses == ["passed", "passed"]


def test_a_partial_run_names_the_gates_that_did_not_run(run, advice):
    run(
        gates("metric: recall, min: 0.9", "name: size, metric: rows, min: 5"),
        {"p.csv": ALL_RIGHT},
        "-k",
        "recall",
        HTML,
    )
    assert advice(r"Not run 1 gate (\w+)") == ["size"]


def test_a_run_with_the_record_hashes_its_files(run, pytester, advice):
    run(gates("metric: recall, min: 0.9"), {"p.csv": ALL_RIGHT}, HTML)
    assert len(advice("SHA-256 ([0-9a-f]{64})")) == 2
    pytester.runpytest_inprocess(HTML)
    assert advice("Files are hashed only in a run that writes the JSON record")


SCORES = csv("y_true,y_score", {"1,0.9": 6, "1,0.45": 2, "1,0.25": 1, "1,0.1": 1, "0,0.3": 4, "0,0.05": 6})


@pytest.mark.parametrize(
    ("other", "said"),
    [
        (
            "metric: precision, min: 0.9",
            "a cut-off of 0.45 would pass, at precision 1; it holds for b.modelgate.yaml too",
        ),
        (
            "metric: fnr, max: 0.1",
            "a cut-off of 0.25 would pass, at precision 0.69; it holds for b.modelgate.yaml too",
        ),
        (
            "metric: selection_rate, max: 0.3",
            "that passes this would fail selection_rate in b.modelgate.yaml",
        ),
        (
            "metric: selection_rate, max: 0.3, severity: warn",
            "miss selection_rate in b.modelgate.yaml, without blocking",
        ),
    ],
)
def test_advice_on_a_cut_off_holds_in_every_file(run, advice, other, said):
    def files(threshold):
        own = {"a": "metric: recall, min: 0.8", "b": other}
        return {f"{name}.modelgate.yaml": gates(gate, threshold=threshold) for name, gate in own.items()}

    outcome = run(None, files(0.5) | {"p.csv": SCORES}, HTML)
    assert said in outcome.checks[0]["details"][-1]
    first, second = (each["cutoffs"].get("passing") for each in outcome.record["analyses"])
    assert first == second
    assert bool(first) == ("would fail" not in said)
    for cutoff in (
        *re.findall(r"cut-off of ([\d.]+)", outcome.checks[0]["details"][-1]),
        *(end for ends in first for end in ends),
    ):
        assert run(None, files(cutoff)).record["verdict"] == "passed"
