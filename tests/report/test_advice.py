"""What the report tells a reader to do, done."""

import json
import re
from html import unescape

import pytest

import pytest_modelgate
from pytest_modelgate.cli import main
from pytest_modelgate.engine import same_predictions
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


RECALL, FEW_FLAGGED = "metric: recall, min: 0.8", "metric: selection_rate, max: 0.3"
#: The same scores in two regions.
REGIONS = "y_true,y_score,at\n" + "".join(
    f"{row},{at}\n" for row in SCORES.split()[1:] for at in ("de", "fr")
)


def hint(outcome):
    return outcome.checks[0]["details"][-1]


def passing(record):
    return record["analyses"][0]["cutoffs"]["passing"]


@pytest.mark.parametrize("door", ["pytest", "xdist", "check", "run"])
def test_a_cut_off_holds_for_the_gates_of_the_base(run, commit, write, pytester, door):
    commit({"modelgate.yaml": gates(RECALL, "metric: fnr, max: 0.1", threshold=0.5), "p.csv": SCORES})
    write({"modelgate.yaml": gates(RECALL, threshold=0.5)})
    if door == "check":
        main(["check", "--base=main", "--json=record.json", "--html=report.html"])
    elif door == "run":
        pytest_modelgate.run("modelgate.yaml", base="main").write_json("record.json")
    else:
        run(None, {}, "--modelgate-base=main", HTML, *["-n2"] * (door == "xdist"))
    record = json.loads((pytester.path / "record.json").read_text())
    said = next(check for check in record["checks"] if "revision" not in check)["details"][-1]
    assert (
        said == "a cut-off of 0.25 would pass, at precision 0.69; it holds for modelgate.yaml as of main too"
    )
    for cutoff in passing(record)[0]:
        assert run(gates(RECALL, threshold=cutoff), {}, "--modelgate-base=main").record["verdict"] == "passed"


@pytest.mark.parametrize("then", ["p.csv", "{path: p.csv, where: {at: de}}"])
def test_a_cut_off_minds_the_base_of_another_file_unless_loosening_is_allowed(run, commit, then):
    files = {"a.modelgate.yaml": gates(RECALL), "p.csv": REGIONS}
    commit(files | {"b.modelgate.yaml": gates(FEW_FLAGGED, predictions=then)})
    outcome = run(None, {"b.modelgate.yaml": gates("metric: rows, min: 1")}, "--modelgate-base=main", HTML)
    assert "would fail selection_rate in b.modelgate.yaml as of main" in hint(outcome)
    assert passing(outcome.record) == []
    assert passing(run(None, {}, "--modelgate-base=main", "--modelgate-allow-loosening", HTML).record)


@pytest.mark.parametrize(
    ("own", "other", "counts"),
    [
        (None, "{at: de}", True),
        ("{at: [de, fr]}", "{AT: de}", True),
        ("{at: de}", "{at: {not: fr}}", True),
        ("{at: de}", "{y_score: {min: 0.2}}", True),
        ("{at: de}", "{at: fr}", False),
        ("{at: de}", "{at: {not: de}}", False),
        ("{y_score: {min: 0.2}}", "{y_score: {max: 0.15}}", False),
    ],
)
def test_a_cut_off_minds_a_file_whose_rows_overlap(run, own, other, counts):
    def source(where):
        return f"{{path: p.csv, where: {where}}}" if where else "p.csv"

    files = {
        "a.modelgate.yaml": gates(RECALL, predictions=source(own)),
        "b.modelgate.yaml": gates("metric: selection_rate, max: 0.31", predictions=source(other)),
    }
    outcome = run(None, files | {"p.csv": REGIONS}, HTML)
    assert ("b.modelgate.yaml" in hint(outcome)) == counts
    assert bool(passing(outcome.record)) != counts


def test_a_cut_off_does_not_mind_another_saved_model(run):
    files = {
        "a.modelgate.yaml": gates(RECALL, model="a.bin"),
        "b.modelgate.yaml": gates(FEW_FLAGGED, model="b.bin"),
    }
    assert hint(run(None, files | {"p.csv": SCORES, "a.bin": "a", "b.bin": "b"})).endswith("at precision 1")


def test_the_models_of_a_stacked_file_are_not_compared_in_pairs(run, monkeypatch):
    compared, names = [], [f"m{number}" for number in range(12)]
    monkeypatch.setattr(same_predictions._Reader, "may_share_rows", lambda *pair: not compared.append(pair))
    rows = "y_true,y_score,m\n" + "".join(f"{row},{name}\n" for row in SCORES.split()[1:] for name in names)
    run(gates(RECALL, predictions="{path: p.csv, where: {m: $m}}", for_each={"m": names}), {"p.csv": rows})
    assert len(compared) == len(names)


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("b.modelgate.yaml", "gates: ["),
        ("far/modelgate.yaml", gates("metric: acuracy, min: 0.5", predictions="../p.csv")),
        ("b.modelgate.yaml", gates(RECALL, truth="missing.csv")),
        (
            "test_x.py",
            "def test_p(modelgate):\n    modelgate.check(modelgate.load('p.csv'), 'precision', min=0.9)",
        ),
    ],
)
def test_the_advice_names_what_it_was_not_tried_on(run, advice, name, text):
    run(None, {"a.modelgate.yaml": gates(RECALL), name: text, "p.csv": SCORES}, HTML)
    assert advice(r"No gate of (.*?) blocks") == ["a.modelgate.yaml"]
    assert advice(r"It was not tried on the gates of (\S+)\.") == [name]


def test_a_waived_gate_that_did_not_run_is_named_as_one_that_may_miss(run, advice):
    waived = "metric: fnr, max: 0, waive: {until: 2999-01-01, reason: x}"
    run(gates(RECALL, waived), {"p.csv": SCORES}, HTML, "-k", "recall")
    assert advice(r"may still miss there: (\S+)\.") == ["fnr"]


def test_a_cut_off_does_not_hold_for_a_file_that_blocks_at_any(run):
    other = gates("metric: precision, min: 0.5", "metric: roc_auc, min: 0.99")
    outcome = run(None, {"a.modelgate.yaml": gates(RECALL), "b.modelgate.yaml": other, "p.csv": SCORES})
    assert hint(outcome).endswith("at precision 1; roc_auc in b.modelgate.yaml would still block")
