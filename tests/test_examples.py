"""The examples tell the stories that their README says they do."""

import runpy
import shutil
from pathlib import Path

import polars as pl
import pytest
from polars.testing import assert_frame_equal

EXAMPLES = Path(__file__).parent.parent / "examples"


@pytest.fixture
def example(run, pytester):
    shutil.copytree(EXAMPLES, pytester.path / "examples", ignore=shutil.ignore_patterns("__pycache__"))
    pytester.makeini("[pytest]\nnorecursedirs = examples")

    def example(path, **options):
        outcome = run(None, None, f"examples/{path}", "--modelgate-html=report.html", **options)
        assert "modelgate left out" not in outcome.output
        assert all("failed rows" in note for note in outcome.record.get("notes", []))
        return outcome

    return example


@pytest.mark.parametrize(
    "name", ["agent", "breast_cancer", "digits", "fraud", "multilabel", "regression", "search", "speech"]
)
def test_the_script_saves_what_is_committed(tmp_path, name):
    runpy.run_path(str(shutil.copy(EXAMPLES / name / "predict.py", tmp_path)))
    files = sorted(path.relative_to(tmp_path) for path in tmp_path.rglob("*.csv"))
    assert files == sorted(path.relative_to(EXAMPLES / name) for path in (EXAMPLES / name).rglob("*.csv"))
    for file in files:
        assert_frame_equal(pl.read_csv(tmp_path / file), pl.read_csv(EXAMPLES / name / file), abs_tol=2e-3)


def test_breast_cancer_passes(example):
    outcome = example("breast_cancer/modelgate.yaml")
    overfitting = outcome.checks[-1]
    assert outcome.record["verdict"] == "passed"
    assert (round(overfitting["reference"], 4), round(overfitting["value"], 4)) == (0.9505, 0.9341)
    assert overfitting["rows"] == 91


def test_accuracy_hides_missed_tumours(example):
    outcome = example("breast_cancer/malignant.modelgate.yaml")
    assert outcome.statuses == ["passed", "failed"]
    assert "recall of class 0 is 0.879" in outcome.output


def test_a_better_fraud_model_is_blocked_for_one_region(example):
    outcome = example("fraud")
    assert [check.get("slice") for check in outcome.checks if check["status"] != "passed"] == [
        {"region": "north"}
    ]
    assert "new errors gather where region=north" in outcome.output


def test_a_search_engine_is_blocked_for_one_kind_of_query(example):
    failed = [check for check in example("search").checks if check["status"] == "failed"]
    assert [check["slice"] for check in failed] == [{"kind": "error code"}]


def test_a_better_recogniser_is_blocked_for_the_phone(example):
    outcome = example("speech")
    assert outcome.checks[0]["change"] < 0
    assert [each["slice"] for each in outcome.checks if each["status"] != "passed"] == [{"channel": "phone"}]


def test_the_studies_of_digits(example):
    outcome = example("digits")
    studies = {study["name"]: study for study in outcome.record["studies"]}
    assert outcome.record["verdict"] == "passed"
    assert "its lead over neighbours is within noise" in studies["compare[accuracy]"]["reading"]
    assert studies["narrow-kernel"]["diagnosis"] == "high_variance"
    assert studies["shallow-tree"]["diagnosis"] == "high_bias"
    assert studies["ceiling[accuracy]"]["best_stage"] == "centring"
    assert studies["robustness[accuracy]"]["distortions"][0]["name"] == "shifted"


@pytest.mark.parametrize("name", ["agent", "multilabel", "regression"])
def test_other_tasks_pass(example, name):
    assert example(name).record["verdict"] == "passed"


def test_a_metric_of_ones_own(example):
    # In its own process, since the metric stays registered.
    assert example("custom_metric", subprocess=True).statuses == ["passed", "passed"]
