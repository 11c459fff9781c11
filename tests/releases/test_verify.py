import json
import shutil
from datetime import date

import pytest

from pytest_modelgate.releases import approval
from tests.tools import gates

EASY = "metric: accuracy, min: 0.5"
ROWS = "id,y_true,y_pred\n1,0,0\n2,1,1\n3,1,0\n"
PROJECT = {
    "ml/modelgate.yaml": gates(
        EASY,
        predictions="parts",
        truth="../t.csv",
        baseline="b.csv",
        sets="{rival: 'r-*.csv'}",
        model="model",
    ),
    "ml/parts/1.csv": "id,y_pred\n1,0\n",
    "ml/parts/2.csv": "id,y_pred\n2,1\n3,0\n",
    "t.csv": "id,y_true\n1,0\n2,1\n3,1\n",
    "ml/b.csv": ROWS,
    "ml/r-1.csv": ROWS,
    "ml/model/weights": "1 2 3",
    "ml/model/deep/.config": "{}",
}


@pytest.fixture
def passed(run, pytester):
    assert run(None, PROJECT).record["verdict"] == "passed"
    return pytester.path


def test_an_untouched_run_is_verified(passed, cli):
    text = cli("verify").success
    assert "its 8 files" in text
    assert "gates from: ml/modelgate.yaml" in text
    assert "not covered" not in text


def test_a_change_to_any_file_is_refused(passed, cli, write):
    for name, content in PROJECT.items():
        write({name: content + "\n"})
        assert name in cli("verify").refusal
        (passed / name).unlink()
        assert cli("verify").refusal
        write({name: content})
        assert cli("verify").success


@pytest.mark.parametrize("name", ["ml/parts/3.csv", "ml/r-2.csv", "ml/model/.patch"])
def test_an_added_part_is_refused(passed, cli, write, name):
    write({name: ROWS})
    assert name in cli("verify").refusal


def test_a_moved_project_needs_root(passed, cli, tmp_path, monkeypatch):
    shutil.move(passed / "record.json", tmp_path)
    shutil.copytree(passed, tmp_path / "moved")
    monkeypatch.chdir(tmp_path)
    assert "--root" in cli("verify").refusal
    assert cli("verify", "--root=moved").success
    (tmp_path / "moved/t.csv").write_text("")
    assert cli("verify", "--root=moved").refusal


def test_a_model_folder_alone_is_verified_under_any_name(passed, cli, tmp_path, monkeypatch):
    shutil.copy(passed / "record.json", tmp_path)
    shutil.copytree(passed / "ml/model", tmp_path / "download")
    monkeypatch.chdir(tmp_path / "download/deep")
    assert cli("verify", "--model=..", record="../../record.json").success
    monkeypatch.chdir(tmp_path)
    assert cli("verify", "--model=download").success
    assert cli("verify", "--model=download/weights").refusal
    assert "missing" in cli("verify", "--model=nothing").refusal
    (tmp_path / "download/weights").rename(tmp_path / "download/renamed")
    assert cli("verify", "--model=download").refusal


def test_a_model_file_alone_still_needs_the_verdict(run, cli):
    files = {"p.csv": ROWS, "model.bin": "weights", "copy.bin": "weights"}
    run(gates(EASY, model="model.bin"), files)
    assert cli("verify", "--model=copy.bin").success
    run(gates("metric: accuracy, min: 1", model="model.bin"))
    assert "verdict is failed" in cli("verify", "--model=copy.bin").refusal


def test_a_missing_model_fails_the_run(run):
    assert "model.bin is missing" in run(gates(EASY, model="model.bin"), {"p.csv": ROWS}).refusal


def test_what_is_not_covered_is_said(run, cli):
    conftest = "import pytest\n@pytest.fixture\ndef scored(): return {'y_true': [0, 1], 'y_pred': [0, 1]}"
    run(gates(EASY, predictions="{fixture: scored}"), {"conftest.py": conftest})
    text = cli("verify").success
    assert "not covered: predictions (fixture scored)" in text
    assert "not covered: the model" in text
    assert "tied to no model" in cli("verify", "--model=conftest.py").refusal


def test_the_sources_of_python_tests_are_covered(run, cli, write):
    test = "def test_a(modelgate): modelgate.check(modelgate.load('p.csv'), metric='accuracy', min=0.5)"
    run(None, {"test_a.py": test, "p.csv": ROWS})
    assert cli("verify").success
    write({"p.csv": ROWS + "4,0,0\n"})
    assert "p.csv" in cli("verify").refusal


def test_a_baseline_that_has_appeared_since_is_refused(run, cli, write):
    run(gates(EASY, baseline="b.csv"), {"p.csv": ROWS}, "--modelgate-no-baseline")
    assert "its 2 files" in cli("verify").success
    write({"b.csv": ROWS})
    assert "b.csv (baseline) changed" in cli("verify").refusal


@pytest.mark.parametrize(
    ("limit", "day", "code"), [(1, date(2999, 1, 1), 0), (1, date(2999, 1, 2), 1), (0.5, date(2999, 1, 2), 0)]
)
def test_a_waiver_counts_until_its_day_if_the_run_relied_on_it(run, cli, monkeypatch, limit, day, code):
    waived = f"metric: accuracy, min: {limit}, waive: {{until: 2999-01-01, reason: new data}}"
    run(gates(waived, model="p.csv"), {"p.csv": ROWS})
    monkeypatch.setattr(approval, "today", lambda: day)
    assert [cli("verify").code, cli("verify", "--model=p.csv").code] == [code, code]


def test_an_incomplete_run_is_refused(run, cli):
    run(gates(EASY, "metric: recall, min: 0.1"), {"p.csv": ROWS}, "-k", "recall")
    assert "incomplete: 1 gate did not run" in cli("verify").refusal


@pytest.mark.parametrize(
    "text",
    ["", "[]", '{"verdict": "passed"}', '{"format": 2}', '{"format": 1, "verdict": "passed", "checks": []}'],
)
def test_what_is_no_record_is_refused(cli, write, text):
    write({"record.json": text})
    assert cli("verify").refusal


def test_a_verdict_that_contradicts_its_checks_is_refused(run, cli, write):
    record = run(gates("metric: accuracy, min: 1"), {"p.csv": ROWS}).record
    write({"record.json": json.dumps(record | {"verdict": "passed"})})
    assert "verdict is failed" in cli("verify").refusal


def test_nothing_is_hashed_without_a_record(run, pytester, monkeypatch):
    run(None, PROJECT)
    monkeypatch.delattr("pytest_modelgate.data.fingerprints.sha256")
    assert pytester.runpytest_inprocess("--modelgate-html=report.html").ret == 0


def test_every_model_given_is_checked(passed, cli, write):
    write({"other.pkl": "never gated"})
    assert "other.pkl is not" in cli("verify", "--model", "other.pkl", "--model", "ml/model").refusal
    shutil.copytree(passed / "ml/model", passed / "copy")
    assert "copy and ml/model" in cli("verify", "--model", "copy", "--model", "ml/model").success


def test_a_baseline_that_is_a_hard_link_to_the_predictions_is_refused(run, pytester, write):
    write({"p.csv": ROWS, "copy.csv": ROWS})
    (pytester.path / "link.csv").hardlink_to(pytester.path / "p.csv")
    gate = "metric: accuracy, max_regression: 0.1"
    assert "the same file" in run(gates(gate, baseline="link.csv")).refusal
    assert run(gates(gate, baseline="copy.csv")).statuses == ["passed"]


@pytest.mark.parametrize("same", [{}, {"predictions": "new.csv", "model": "m"}])
def test_a_new_gate_file_of_the_model_is_refused(run, cli, write, same):
    run(gates(EASY, model="m", baseline="b.csv"), {"p.csv": ROWS, "b.csv": ROWS, "m": "m"})
    write({"other.modelgate.yaml": gates(EASY, model="other")})
    assert cli("verify").success
    write({"strict.modelgate.yaml": gates(EASY, **same)})
    for command in ("verify", "promote"):
        assert "strict.modelgate.yaml gates the same model" in cli(command).refusal
    assert cli("verify", "--model=m").success


def test_a_folder_that_a_sub_project_keeps_out_does_not_count(run, cli):
    files = {
        "a/modelgate.yaml": gates(EASY),
        "a/p.csv": ROWS,
        "a/pytest.ini": "[pytest]\nnorecursedirs = old",
    }
    run(None, files | {"a/old/modelgate.yaml": gates(EASY, predictions="../p.csv")}, "a")
    assert cli("verify").success
