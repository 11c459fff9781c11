"""extends and for_each, and a verdict for each model."""

import jsonschema
import pytest
import yaml

from pytest_modelgate.spec.schema import json_schema
from tests.tools import csv, gates

GOOD, BAD = csv("y_true,y_pred", {"1,1": 5, "0,0": 5}), csv("y_true,y_pred", {"1,0": 5, "0,0": 5})
FLOOR = "name: floor, metric: accuracy, min: 0.9"
POLICY = f"gates:\n  - {{{FLOOR}}}\n  - {{metric: rows, min: 5}}\n"
EACH = """extends: policy.yaml
for_each: {c: [de, fr]}
name: m-$c
predictions: $c.csv
model: $c.bin
baseline: old/$c.csv
"""
COUNTRIES = {
    "policy.yaml": POLICY,
    "de.csv": GOOD,
    "fr.csv": BAD,
    "de.bin": "de",
    "fr.bin": "fr",
    "old/de.csv": BAD,
    "old/fr.csv": BAD,
}


def verdicts(outcome):
    return {model["name"]: model.get("verdict", "incomplete") for model in outcome.record["models"]}


def test_inherited_gates_come_first_and_a_name_replaces_one(run):
    files = {
        "shared/root.yaml": "predictions: ../data/p.csv\n" + POLICY,
        "shared/a.yaml": "extends: root.yaml\ngates: [{name: floor, metric: recall, min: 0.5}]",
        "shared/b.yaml": "extends: root.yaml\nbaseline: {path: b.csv}\ndescription: Shared",
        "ml/modelgate.yaml": "extends: [../shared/a.yaml, ../shared/b.yaml]\ngates: [{metric: f1, max_regression: 0}]",
        "data/p.csv": GOOD,
        "shared/b.csv": BAD,
    }
    outcome = run(None, files)
    assert [(check["metric"], check["file"], check["line"], check["status"]) for check in outcome.checks] == [
        ("recall", "shared/a.yaml", 2, "passed"),
        ("rows", "shared/root.yaml", 4, "passed"),
        ("f1", "ml/modelgate.yaml", 2, "passed"),
    ]
    assert outcome.record["models"] == [
        {
            "name": "ml/modelgate.yaml",
            "verdict": "passed",
            "files": ["ml/modelgate.yaml"],
            "description": "Shared",
        }
    ]
    hashed = {each["path"] for each in outcome.record["inputs"][0]["fingerprints"] if each["role"] == "gates"}
    assert hashed == {name for name in files if name.endswith(".yaml")}


@pytest.mark.parametrize(
    ("own", "policy", "words"),
    [
        ("", "gates:\n  - {metric: acuracy, min: 1}", "policy.yaml:2: unknown metric acuracy"),
        ("", "\n\ngatez: []", "policy.yaml:3: unknown key gatez"),
        ("", "a: [", "policy.yaml:2: this is not valid YAML"),
        ("", "# nothing", "modelgate.yaml:1: policy.yaml, which this extends, is empty"),
        (
            "",
            "extends: modelgate.yaml",
            "policy.yaml:1: files extend each other: modelgate.yaml extends policy.yaml",
        ),
        ("", "extends: gone.yaml", "policy.yaml:1: gone.yaml, which this extends, cannot be read"),
        (
            "",
            "extends: https://me:secret@example.invalid/a.yaml",
            "takes a local file, not https://example.invalid",
        ),
        ("for_each: {c: [de, de]}", POLICY, "modelgate.yaml:3: c has a value twice"),
        ("for_each: {c: []}", POLICY, "c needs at least 1"),
        ("for_each: {c: [de, fr]}", POLICY, "every c would be judged on the same predictions"),
        (
            "for_each: {c: [x, y]}\nname: $c\nmodel: $c.bin",
            POLICY,
            "every c would be judged on the same predictions",
        ),
        ("for_each: {c: [de, fr]}\nname: $c", POLICY, "every c would be judged on the same rows of de.csv"),
        (
            "for_each: {country: [de, fr]}\ntruth: $contry.csv",
            POLICY,
            "modelgate.yaml:4: for_each has no contry",
        ),
        ("for_each: {c: [de, fr]}\ntruth: $c_test.csv", POLICY, "write ${c}_test"),
        ("for_each: {a: [1, 11], b: [1, 11]}\nname: $a$b", POLICY, "two of these models get the same name"),
        (
            f"for_each: {{a: {[*range(40)]}, b: {[*range(40)]}}}",
            POLICY,
            "1,600 models, over the limit of 1,000",
        ),
    ],
)
def test_a_fault_names_its_file_and_line(run, own, policy, words):
    assert (
        words
        in run(
            f"extends: policy.yaml\npredictions: de.csv\n{own}", {"policy.yaml": policy, "de.csv": GOOD}
        ).refusal
    )


def test_every_combination_is_a_model(run):
    rows = csv(
        "y_true,y_pred,country,price", {"1,1,de,$$": 9, "1,0,de,$$": 1, "1,0,fr,$$": 5, "1,1,fr,$$": 5}
    )
    own = gates(
        'metric: recall, where: {price: "$$"}, min: $floor',
        predictions="{path: p.csv, where: {country: $country}}",
        for_each="{country: [de, fr], floor: [0.4, 0.8]}",
        name="m-${country}",
    )
    outcome = run(own, {"p.csv": rows}, "-v")
    assert verdicts(outcome) == {
        "m-de[0.4]": "passed",
        "m-de[0.8]": "passed",
        "m-fr[0.4]": "passed",
        "m-fr[0.8]": "failed",
    }
    assert "::recall-where-price=$$[fr-0.8] FAILED" in outcome.output
    jsonschema.validate(yaml.safe_load(own), json_schema())


@pytest.mark.parametrize("arguments", [(), ("-n2",)])
def test_one_model_is_verified_and_promoted_while_another_fails(run, cli, pytester, arguments):
    assert verdicts(run(EACH, COUNTRIES, *arguments, subprocess=bool(arguments))) == {
        "m-de": "passed",
        "m-fr": "failed",
    }
    assert "m-fr: accuracy is 0.5" in cli("verify").refusal
    assert "m-fr: accuracy is 0.5" in cli("verify", "--only", "modelgate.yaml").refusal
    assert "m-fr: accuracy is 0.5" in cli("promote", "--only", "m-de", "--only", "m-fr").refusal
    assert "no model or gate file m-it" in cli("verify", "--only", "m-it").refusal
    assert cli("verify", "--only", "m-de", "--model", "de.bin").success
    assert "fr.bin is not the model" in cli("verify", "--only", "m-de", "--model", "fr.bin").refusal
    (pytester.path / "fr.csv").write_text(GOOD)
    assert cli("promote", "--only", "m-de").success
    assert [(pytester.path / f"old/{each}.csv").read_text() for each in ("de", "fr")] == [GOOD, BAD]


@pytest.mark.parametrize(
    ("files", "arguments", "is_verified"),
    [
        ({}, ["-k", "de]"], True),
        ({}, ["-k", "floor"], False),
        ({}, ["-x"], False),
        ({"other/modelgate.yaml": "broken"}, [], True),
        ({"near.modelgate.yaml": "broken"}, [], False),
        ({"other/modelgate.yaml": gates("metric: nonesuch, min: 1", predictions="../de.csv")}, [], False),
        ({"other/modelgate.yaml": gates(FLOOR, predictions="../fr.csv", model="../de.bin")}, [], False),
        (
            {"other/modelgate.yaml": gates(FLOOR, predictions="../fr.csv", model="../de.bin")},
            ["modelgate.yaml"],
            False,
        ),
        (
            {"other/modelgate.yaml": gates(FLOOR, predictions="../fr.csv", model="../de.bin", name="stage")},
            [],
            True,
        ),
        ({"other/modelgate.yaml": gates(FLOOR, predictions="../fr.csv", name="m-de")}, [], False),
        ({"other/modelgate.yaml": gates(FLOOR, predictions="../fr.csv")}, ["modelgate.yaml"], True),
        ({"test_a.py": "def test_a(): assert False"}, [], False),
        (
            {
                "test_a.py": "def test_a(modelgate): modelgate.check(modelgate.load('fr.csv'), 'recall', min=1)"
            },
            [],
            True,
        ),
        (
            {"test_a.py": "def test_a(modelgate): modelgate.check(modelgate.load('de.csv'), 'rows', min=99)"},
            [],
            False,
        ),
        (
            {
                "test_a.py": "def test_a(modelgate): "
                "modelgate.check(modelgate.load(truth=[1], predicted=[0]), 'recall', min=1)"
            },
            [],
            False,
        ),
        ({"test_a.py": "def test_a(modelgate): modelgate.load('gone.csv', nonesuch=1)"}, [], False),
    ],
)
def test_what_counts_against_one_model(run, cli, files, arguments, is_verified):
    run(EACH, COUNTRIES | files, *arguments)
    answer = cli("verify", "--only", "m-de")
    assert (answer.code == 0) == is_verified, answer.text


def test_an_edited_policy_is_not_verified(run, cli, write):
    run(EACH, COUNTRIES | {"fr.csv": GOOD})
    assert cli("verify").success
    write({"policy.yaml": POLICY + "# edited"})
    assert "policy.yaml (gates) changed" in cli("verify", "--only", "m-de").refusal


def test_two_stages_share_a_baseline(run, cli, pytester):
    files = {
        "staging.modelgate.yaml": gates(FLOOR, name="staging", baseline="b.csv"),
        "production.modelgate.yaml": "extends: staging.modelgate.yaml\nname: production\n"
        "gates: [{metric: f1, max_regression: 0}]",
    }
    assert verdicts(run(None, files | {"p.csv": GOOD, "b.csv": BAD})) == {
        "production": "passed",
        "staging": "passed",
    }
    assert cli("promote", "--only", "production").success
    assert (pytester.path / "b.csv").read_text() == GOOD


@pytest.mark.parametrize(
    ("excuse", "words", "is_strict_enough"),
    [
        (
            "waive: {until: 2999-01-01, reason: relabelling}",
            "waived until 2999-01-01 (relabelling): accuracy",
            False,
        ),
        ("severity: warn", "warned: accuracy is 0.9", False),
        ("judge: best_case, severity: warn", "warned: accuracy is 0.9", True),
    ],
)
def test_verify_lists_excused_misses(run, cli, excuse, words, is_strict_enough):
    run(
        gates(f"metric: accuracy, min: 0.91, {excuse}"),
        {"p.csv": csv("y_true,y_pred", {"1,1": 45, "0,1": 5})},
    )
    assert words in cli("verify").success
    assert (cli("verify", "--strict").code == 0) == is_strict_enough
