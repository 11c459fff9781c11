"""--modelgate-base: a change answers to the gates of the revision that it started from."""

import json
import random
from collections import Counter

import pytest
import yaml

import pytest_modelgate
from tests.tools import csv, gates, git

BASE = "--modelgate-base=main"
ALLOW = "--modelgate-allow-loosening"
GOOD = csv("y_true,y_pred,region", {"1,1,north": 10, "1,1,south": 10, "0,0,north": 5, "0,0,south": 5})
HURT = csv(
    "y_true,y_pred,region", {"1,1,north": 5, "1,0,north": 5, "1,1,south": 10, "0,0,north": 5, "0,0,south": 5}
)
FLOOR, ROWS = "name: floor, metric: recall, by: region, min: 0.9", "metric: rows, min: 5"
STRICT = gates(FLOOR, ROWS)


def loosened(outcome):
    return [
        tuple(each.get(key) for key in ("gate", "key", "old", "new"))
        for each in outcome.record.get("loosened", [])
    ]


def verdict(outcome):
    assert (outcome.result.ret == 0) == (outcome.record["verdict"] != "failed"), outcome.output
    return outcome.record["verdict"]


@pytest.fixture
def released(commit):
    commit({"modelgate.yaml": STRICT, "p.csv": GOOD})


@pytest.mark.usefixtures("released")
@pytest.mark.parametrize(
    ("edited", "listed"),
    [
        (gates(FLOOR.replace("0.9", "0.4"), ROWS), ("floor", "min", "0.9", "0.4")),
        (gates(ROWS), ("floor", None, "min 0.9", None)),
        (gates(FLOOR + ", severity: warn", ROWS), ("floor", "severity", "block", "warn")),
        (
            gates(FLOOR + ", waive: {until: 2999-01-01, reason: later}", ROWS),
            ("floor", "waive", None, "{until: 2999-01-01, reason: later}"),
        ),
        (gates(FLOOR + ", where: {region: south}", ROWS), ("floor", "where", None, "{region: south}")),
        (gates(FLOOR + ", class: 0", ROWS), ("floor", "class", None, "0")),
        (
            gates(FLOOR, ROWS, predictions="{path: p.csv, where: {region: south}}"),
            (None, "predictions.where", None, "{region: south}"),
        ),
        (gates(FLOOR, ROWS, positive=0), (None, "positive", None, "0")),
    ],
)
def test_a_loosening_is_listed_and_hides_no_miss(run, edited, listed):
    assert verdict(run(edited, {"p.csv": HURT})) == "passed"
    blocked = run(edited, {}, BASE)
    assert (verdict(blocked), loosened(blocked)) == ("failed", [listed])
    (miss,) = (check for check in blocked.checks if check["status"] == "failed")
    assert (miss["revision"], miss["slice"], miss["value"]) == ("main", {"region": "north"}, 0.5)
    for harmless in (run(edited, {}, BASE, ALLOW), run(edited, {"p.csv": GOOD}, BASE)):
        assert (verdict(harmless), loosened(harmless)) == ("passed", [listed])


@pytest.mark.usefixtures("released")
@pytest.mark.parametrize(
    "edited",
    [
        STRICT + "# A comment\n",
        gates(ROWS, FLOOR),
        gates(
            FLOOR.replace("floor", "renamed"),
            ROWS,
            name="churn",
            description="Who leaves",
            features="[region]",
        ),
        gates(FLOOR.replace("0.9", "0.95"), ROWS, "metric: accuracy, min: 0.5"),
        gates(FLOOR.replace("region", "[region], class: 1, max: 1"), ROWS, positive=1, classes="[0, 1]"),
        gates(FLOOR, ROWS, baseline="old.csv", model="old.csv"),
        gates(FLOOR, ROWS, predictions="{path: new.tsv, columns: {score: p}, threshold: 0.2}"),
        gates(FLOOR, ROWS, predictions="new.tsv", columns="{score: p}", threshold=0.2),
        "extends: policy.yaml\npredictions: p.csv",
    ],
)
def test_an_honest_edit_raises_no_alarm(run, edited):
    scores = GOOD.replace("y_pred", "p").replace("1,1", "1,0.3").replace(",", "\t")
    files = {"new.tsv": scores, "old.csv": GOOD, "policy.yaml": STRICT.replace("predictions: p.csv\n", "")}
    outcome = run(edited, files, BASE)
    assert (verdict(outcome), loosened(outcome)) == ("passed", [])


@pytest.mark.parametrize(
    ("before", "after", "listed"),
    [
        ("at: 0.5, on_error: skip", "at: 0.5", []),
        ("at: 0.5, on_error: 5", "at: 0.9, on_error: 9", []),
        ("at: 0.5", "at: 0.5, better: lower", []),
        ("at: 0.5", "at: 0.5, on_error: 0", [("slow", "on_error", None, "0")]),
        ("at: 0.5, on_error: 9", "at: 0.5, on_error: 5", [("slow", "on_error", "9", "5")]),
        ("at: 0.9", "at: 0.5", [("slow", "at", "0.9", "0.5")]),
    ],
)
def test_a_stricter_measure_of_a_column_is_no_loosening(run, commit, before, after, listed):
    slow = "name: slow, metric: quantile, column: seconds, max: 3, "
    commit({"modelgate.yaml": gates(slow + before), "p.csv": "y_true,y_pred,seconds\n1,1,2\n0,0,2.5\n"})
    outcome = run(gates(slow + after), {}, BASE)
    assert (verdict(outcome), loosened(outcome)) == ("passed", listed)


@pytest.mark.usefixtures("released")
def test_an_unchanged_file_gets_no_further_test(run):
    outcome = run(None, {}, BASE)
    outcome.result.assert_outcomes(passed=2)
    assert outcome.record["base"]["revision"] == "main"


@pytest.mark.parametrize(
    "edit", [{}, {"columns": "{weight: w}"}, {"predictions": "{path: p.csv, where: {w: 1}}"}]
)
def test_no_source_is_read_twice(run, commit, monkeypatch, edit):
    from pytest_modelgate.tables import reuse

    rows = "y_true,y_pred,region,w,v\n1,1,north,1,1\n1,1,south,1,2\n0,0,south,2,1\n"
    commit({"modelgate.yaml": gates(FLOOR, **({"columns": "{weight: v}"} if edit else {})), "p.csv": rows})
    passes, open_table = Counter(), reuse.open_table

    def counting(path, *arguments, **hints):
        table = open_table(path, *arguments, **hints)
        read = table.read
        table.read = lambda wanted: passes.update([path]) or read(wanted)
        return table

    monkeypatch.setattr(reuse, "open_table", counting)
    outcome = run(gates("metric: accuracy, min: 0.5", **edit), {}, BASE)
    assert verdict(outcome) == "passed"
    assert any("revision" in check for check in outcome.checks)
    assert passes == {"p.csv": 1}


@pytest.mark.parametrize("arguments", [(), ("-n2",)])
def test_a_moved_folder_is_followed(run, commit, pytester, arguments):
    truth = "y_true\n" + "1\n" * 5 + "0\n" * 5
    own = gates("metric: recall, min: 0.9", truth="t.csv")
    commit({"a/modelgate.yaml": own, "a/t.csv": truth, "a/p.csv": truth.replace("true", "pred")})
    (pytester.path / "ml").mkdir()
    (pytester.path / "a").rename(pytester.path / "ml/b")
    moved = run(None, {}, BASE)
    assert (verdict(moved), loosened(moved)) == ("passed", [])
    files = {"ml/b/modelgate.yaml": own.replace("0.9", "0.1"), "ml/b/p.csv": "y_pred\n1\n" + "0\n" * 9}
    hurt = run(None, files, BASE, *arguments, subprocess=bool(arguments))
    assert (verdict(hurt), loosened(hurt)) == ("failed", [("recall", "min", "0.9", "0.1")])


def test_many_files_become_one_policy(run, commit, pytester):
    own = {f"{each}.modelgate.yaml": gates(FLOOR, predictions=f"{each}.csv") for each in ("de", "fr")}
    commit({**own, "de.csv": GOOD, "fr.csv": GOOD})
    for name in own:
        (pytester.path / name).unlink()
    both = run(gates(FLOOR, predictions="$c.csv", for_each="{c: [de, fr]}"), {}, BASE)
    assert (verdict(both), loosened(both)) == ("passed", [])
    one = run(gates(FLOOR, predictions="$c.csv", for_each="{c: [de]}"), {}, BASE)
    assert verdict(one) == "failed"
    assert "fr.modelgate.yaml has gates at main, and is gone" in one.output


def test_a_value_of_for_each_cannot_be_dropped(run, commit):
    def each(values):
        return gates(FLOOR, predictions="$c.csv", for_each=f"{{c: [{values}]}}", name="m-$c")

    commit({"modelgate.yaml": each("de, fr"), "de.csv": GOOD, "fr.csv": HURT, "it.csv": GOOD})
    assert "m-fr has gates at main, and is gone" in run(each("de, it"), {}, BASE).output
    allowed = run(None, {}, BASE, ALLOW)
    assert (verdict(allowed), [each["model"] for each in allowed.record["loosened"]]) == ("passed", ["m-fr"])


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ({"b/modelgate.yaml": STRICT}, {"pytest.ini": "[pytest]\nnorecursedirs = b"}),
        ({"b/modelgate.yaml": STRICT}, {"conftest.py": "collect_ignore = ['b']"}),
        ({"b/modelgate.yaml": STRICT}, {"b/pyvenv.cfg": "", "b/bin/activate": ""}),
        ({"b/g.yaml": STRICT, "tox.ini": "[pytest]\nmodelgate_files = b/g.yaml"}, {"tox.ini": "[pytest]"}),
        ({"b/g.yaml": STRICT, "tox.ini": "[pytest]\naddopts = --modelgate=b/g.yaml"}, {"pytest.ini": ""}),
        ({".b/modelgate.yaml": STRICT, "pytest.ini": "[pytest]\ntestpaths = . .b"}, {"pytest.ini": ""}),
    ],
)
def test_a_gate_file_cannot_be_hidden(run, commit, before, after):
    commit({"modelgate.yaml": STRICT, "p.csv": GOOD, "b/p.csv": HURT, ".b/p.csv": HURT, **before})
    outcome = run(None, after, BASE)
    assert verdict(outcome) == "failed"
    assert "has gates at main, and is no longer collected" in outcome.output


@pytest.mark.parametrize(
    "options", ["-k rows", "--deselect modelgate.yaml::floor", "-k rows -n2", "--collect-only"]
)
def test_a_change_cannot_deselect_a_gate(run, commit, options):
    commit({"modelgate.yaml": STRICT, "p.csv": HURT})
    unrelated = {"pytest.ini": "[pytest]\naddopts = -ra --strict-markers --color=no"}
    assert verdict(run(None, unrelated, BASE, "-k", "rows")) == "incomplete"
    edited = {"pytest.ini": f"[pytest]\naddopts = -ra {options}"}
    outcome = run(None, edited, BASE, subprocess="-n2" in options)
    assert verdict(outcome) == "failed"
    assert "addopts select other tests than at main" in outcome.record["reasons"][0]
    assert verdict(run(None, {"p.csv": GOOD, "pytest.ini": "[pytest]\naddopts = -v"}, BASE)) == "passed"


def test_what_the_base_did_not_run_is_not_missed(run, commit, pytester):
    files = {"b/modelgate.yaml": STRICT, "kept-out/modelgate.yaml": "broken", "a/modelgate.yaml": STRICT}
    commit({**files, "a/p.csv": GOOD, "b/p.csv": GOOD, "pytest.ini": "[pytest]\nnorecursedirs = kept-out"})
    assert verdict(run(None, {}, BASE)) == "passed"
    (pytester.path / "b/modelgate.yaml").unlink()
    assert verdict(run(None, {}, BASE, "a")) == "passed"
    assert verdict(run(None, {}, BASE)) == "failed"


def test_a_second_gate_file_of_the_model_cannot_be_deleted_but_can_be_merged(run, commit, pytester):
    commit({"modelgate.yaml": gates(ROWS), "more.modelgate.yaml": gates(FLOOR), "p.csv": GOOD})
    (pytester.path / "more.modelgate.yaml").unlink()
    assert verdict(run(None, {}, BASE, "modelgate.yaml")) == "failed"
    merged = run(STRICT, {}, BASE)
    assert (verdict(merged), loosened(merged)) == ("passed", [])


@pytest.mark.usefixtures("released")
def test_a_file_can_be_split(run):
    outcome = run(gates(ROWS), {"more.modelgate.yaml": gates(FLOOR)}, BASE)
    assert (verdict(outcome), loosened(outcome)) == ("passed", [])


@pytest.mark.parametrize("link", [False, True])
def test_an_inherited_file_counts_also_behind_a_link(run, commit, pytester, link):
    if link:
        (pytester.path / "policy.yaml").symlink_to("real.yaml")
    real = "real.yaml" if link else "policy.yaml"
    commit({"modelgate.yaml": "extends: policy.yaml", real: STRICT, "p.csv": GOOD})
    assert verdict(run(None, {real: gates(ROWS), "p.csv": HURT}, BASE)) == "failed"


def test_a_policy_in_a_submodule(run, commit, pytester, tmp_path):
    (tmp_path / "policy.yaml").write_text(f"gates: [{{{FLOOR}}}]")
    for step in (("init", "-q"), ("add", "."), ("commit", "-qm", "Policy")):
        git(tmp_path, *step)
    commit()
    git(pytester.path, "submodule", "add", str(tmp_path), "shared")
    commit({"modelgate.yaml": "extends: shared/policy.yaml\npredictions: p.csv", "p.csv": HURT})
    outcome = run(None, {"shared/policy.yaml": f"gates: [{{{ROWS}}}]"}, BASE)
    assert (verdict(outcome), loosened(outcome)) == ("failed", [("floor", None, "min 0.9", None)])


def test_the_baseline_and_truth_are_read_as_the_base_says(run, commit):
    compared = "metric: recall, max_regression: 0.01"
    commit(
        {
            "modelgate.yaml": gates(compared, baseline="b.csv", model="m.bin"),
            "p.csv": HURT,
            "b.csv": GOOD,
            "m.bin": "1",
        }
    )
    outcome = run(gates(compared, baseline="easy.csv"), {"easy.csv": HURT}, BASE)
    assert verdict(outcome) == "failed"
    assert loosened(outcome) == [(None, "model", "m.bin", None), (None, "baseline", "b.csv", "easy.csv")]


def test_a_rewritten_baseline_is_listed_and_a_removed_one_is_no_first_run(run, commit, pytester):
    commit(
        {
            "modelgate.yaml": gates(ROWS, "metric: recall, max_regression: 0", baseline="b.csv"),
            "p.csv": HURT,
            "b.csv": GOOD,
        }
    )
    rewritten = run(None, {"b.csv": HURT}, BASE)
    assert loosened(rewritten) == [(None, "baseline", "b.csv at main", "rewritten")]
    assert [check["change"] for check in rewritten.checks if check["status"] == "failed"] == [-0.25]
    assert verdict(run(None, {}, BASE, ALLOW)) == "passed"
    other_rows = run(None, dict.fromkeys(("p.csv", "b.csv"), GOOD + "1,1,north\n"), BASE)
    assert verdict(other_rows) == "passed"
    (pytester.path / "b.csv").unlink()
    assert verdict(run(None, {}, BASE, "--modelgate-no-baseline")) == "failed"


@pytest.mark.usefixtures("released")
def test_the_base_is_where_the_branch_began(run, commit, pytester):
    git(pytester.path, "branch", "change")
    commit({"modelgate.yaml": gates(FLOOR.replace("0.9", "1"), ROWS)})
    git(pytester.path, "checkout", "-q", "change")
    assert loosened(run(None, {}, BASE)) == []


@pytest.mark.usefixtures("released")
def test_a_revision_that_cannot_be_read(run, commit, pytester, tmp_path, monkeypatch):
    for name, words in (
        ("nope", "nope is no revision"),
        ("", "the base is empty"),
        ("--all", "is no revision"),
    ):
        outcome = run(None, {}, f"--modelgate-base={name}", ALLOW)
        assert verdict(outcome) == "failed"
        assert words in outcome.output
    git(pytester.path, "checkout", "-qb", "change")
    commit()
    git(tmp_path, "clone", "-q", "--depth=1", f"file://{pytester.path}", ".")
    monkeypatch.chdir(tmp_path)
    (fault,) = (check for check in pytest_modelgate.run(base="origin/main").checks if check.status == "error")
    git(tmp_path, *fault.message.split("`")[1].split()[1:])
    assert pytest_modelgate.run(base="origin/main").passed


@pytest.mark.usefixtures("released")
def test_a_change_cannot_allow_itself(pytester, write):
    write({"pytest.ini": f"[pytest]\naddopts = {ALLOW}"})
    assert pytester.runpytest_inprocess(BASE).ret == pytest.ExitCode.USAGE_ERROR


def test_a_base_that_is_broken_needs_permission(run, commit):
    commit({"modelgate.yaml": gates("metric: nonesuch, min: 1"), "p.csv": GOOD})
    assert "the gates of main cannot be judged: modelgate.yaml:3" in run(STRICT, {}, BASE).output
    assert verdict(run(None, {}, BASE, ALLOW)) == "passed"


def test_every_door_agrees_from_a_folder_below(run, commit, pytester, monkeypatch, cli):
    commit({"ml/modelgate.yaml": STRICT, "ml/p.csv": HURT})
    (pytester.path / "ml/modelgate.yaml").write_text(gates(ROWS))
    monkeypatch.chdir(pytester.path / "ml")
    assert pytester.runpytest_inprocess(BASE, "--modelgate-json=a.json").ret == 1
    assert "floor: gate removed" in cli("check", "--base", "main", "--json", "b.json", record=".").refusal
    pytest_modelgate.run(".", base="main", analyse=False).write_json("c.json")
    first, *others = (
        json.loads((pytester.path / f"ml/{each}.json").read_text()) | {"created": 0} for each in "abc"
    )
    assert others == [first, first]


def _edit(document, draw):
    """One of the ways in which a gate file can be made easier."""
    gate = draw.choice(document["gates"])
    source = document["predictions"]
    draw.choice(
        [
            lambda: document["gates"].remove(gate) or document["gates"].append({"metric": "rows", "min": 1}),
            lambda: gate.update({key: draw.choice([0.01, 0.3]) for key in gate.keys() & {"min"}}),
            lambda: gate.update(dict.fromkeys(gate.keys() & {"max", "max_regression", "max_gap"}, 0.9)),
            lambda: gate.update(
                draw.choice([{"severity": "warn"}, {"waive": {"until": "2999-01-01", "reason": "no"}}])
            ),
            lambda: gate.update(
                draw.choice([{"judge": "best_case", "confidence": 0.9999}, {"class": 0}, {"threshold": 0.01}])
            ),
            lambda: gate.update(
                draw.choice(
                    [{"where": {"region": "south"}}, {"by": "region", "min_rows": 61}, {"of": "baseline"}]
                )
            ),
            lambda: gate.update(
                draw.choice([{"against": "trivial"}, {"metric": "precision"}, {"name": "base-gates"}])
            ),
            lambda: gate.pop("by", None),
            lambda: source.update(
                draw.choice([{"where": {"region": "south"}}, {"columns": {"weight": "easy"}}])
            ),
            lambda: source.update(
                draw.choice([{"columns": {"count": "easy"}}, {"columns": {"truth": "copy"}}])
            ),
            lambda: source.update(draw.choice([{"path": "b.csv"}, {"columns": {"predicted": "y_true"}}])),
            lambda: document.update(
                draw.choice([{"columns": {"weight": "easy"}}, {"columns": {"truth": "copy"}}])
            ),
            lambda: document.update(
                draw.choice([{"baseline": "weak.csv"}, {"baseline": "none.csv"}, {"positive": 0}])
            ),
            lambda: document.update(
                draw.choice([{"truth": "weak.csv"}, {"for_each": {"x": ["a"]}, "name": "$x"}])
            ),
            lambda: document.update(
                draw.choice([{"name": "other"}, {"joint_confidence": 0.9999}, {"task": "regression"}])
            ),
        ]
    )()


def test_no_edit_passes_a_model_that_the_base_blocks(commit, write, pytester):
    def table(wrong):
        rows = [(i, i % 2, "north" if i < 60 else "south") for i in range(200)]
        said = [truth and not (region == "north" and i < wrong) for i, truth, region in rows]
        return "id,y_true,y_pred,copy,easy,region\n" + "".join(
            f"{i},{truth},{own:d},{own:d},{own == truth:d},{region}\n"
            for (i, truth, region), own in zip(rows, said, strict=True)
        )

    strict = [
        {"metric": "recall", "by": "region", "min": 0.8},
        {"metric": "accuracy", "max_regression": 0.02},
        {"metric": "fnr", "max": 0.1, "judge": "best_case"},
        {"metric": "recall", "by": "region", "max_gap": 0.2},
    ]
    passed_alone = 0
    for seed, gate in enumerate(strict):
        original = yaml.safe_dump(
            {
                "predictions": {"path": "p.csv"},
                "baseline": "b.csv",
                "gates": [gate, {"metric": "rows", "min": 9}],
            }
        )
        commit({"modelgate.yaml": original, "p.csv": table(50), "weak.csv": table(50), "b.csv": table(0)})
        assert not pytest_modelgate.run(analyse=False).passed
        draw = random.Random(seed)
        for _ in range(25):
            document = yaml.safe_load(original)
            for _ in range(draw.randint(1, 4)):
                _edit(document, draw)
            name = draw.choice(["modelgate.yaml", "modelgate.yaml", "moved.modelgate.yaml"])
            for file in pytester.path.glob("*modelgate.yaml"):
                file.unlink()
            write({name: yaml.safe_dump(document)})
            if pytest_modelgate.run(name, no_baseline=True, analyse=False).passed:
                passed_alone += 1
                is_better = document["predictions"]["path"] == "b.csv"
                assert (
                    is_better
                    or not pytest_modelgate.run(name, no_baseline=True, analyse=False, base="main").passed
                ), document
        (pytester.path / name).unlink()
    assert passed_alone > 15


@pytest.mark.parametrize("values", ["de", "de, it"])
def test_a_test_set_of_the_same_model_cannot_be_dropped(run, commit, values):
    def each(values):
        return gates(FLOOR, predictions="$c.csv", for_each=f"{{c: [{values}]}}", model="m.bin")

    commit({"modelgate.yaml": each("de, es"), "de.csv": GOOD, "it.csv": GOOD, "es.csv": HURT, "m.bin": "1"})
    assert "modelgate.yaml[es] has gates at main, and is gone" in run(each(values), {}, BASE).output


@pytest.mark.parametrize(
    ("before", "after", "expected"),
    [
        ("", "a", "failed"),
        ("a b", "a", "failed"),
        ("-v --cov b", "a/modelgate.yaml", "failed"),
        ("a", "a -v", "passed"),
    ],
)
def test_a_path_in_addopts_narrows_nothing(run, commit, before, after, expected):
    files = {"a/modelgate.yaml": STRICT, "b/modelgate.yaml": STRICT, "a/p.csv": GOOD, "b/p.csv": HURT}
    commit({**files, "pytest.ini": f"[pytest]\naddopts = {before}"})
    assert verdict(run(None, {"pytest.ini": f"[pytest]\naddopts = {after}"}, BASE)) == expected


def test_predictions_cannot_be_narrowed_to_some_of_their_files(run, commit):
    commit({"modelgate.yaml": gates(FLOOR, predictions="p/*.csv"), "p/de.csv": GOOD, "p/es.csv": HURT})
    outcome = run(gates(FLOOR, predictions="p/de.csv"), {}, BASE)
    assert (verdict(outcome), loosened(outcome)) == ("failed", [(None, "predictions", "p/*.csv", "p/de.csv")])


def test_another_models_predictions_are_listed(run, commit):
    own = gates(FLOOR, model="m.bin")
    commit(
        {
            "a/modelgate.yaml": own,
            "b/modelgate.yaml": own,
            "a/p.csv": HURT,
            "b/p.csv": GOOD,
            "a/m.bin": "a",
            "b/m.bin": "b",
        }
    )
    outcome = run(None, {"a/modelgate.yaml": own.replace("p.csv", "../b/p.csv")}, BASE)
    assert loosened(outcome) == [(None, "predictions", "p.csv", "../b/p.csv")]


def test_a_name_keeps_its_gates(run, commit):
    def stages(weak, strict):
        return {
            "a.modelgate.yaml": gates(ROWS, name=weak),
            "b.modelgate.yaml": gates(FLOOR, ROWS, name=strict),
        }

    commit({**stages("staging", "churn"), "p.csv": GOOD})
    assert loosened(run(None, stages("churn", "other"), BASE)) == [("floor", None, "min 0.9", None)]


def test_a_model_is_renamed_with_its_folder_and_split_across_folders(run, commit, pytester):
    commit({"a/modelgate.yaml": gates(FLOOR, ROWS, name="a"), "a/p.csv": GOOD})
    (pytester.path / "a").rename(pytester.path / "b")
    files = {"b/modelgate.yaml": gates(FLOOR, ROWS, name="b")}
    assert verdict(run(None, files, BASE)) == "passed"
    commit()
    outcome = run(
        None,
        {
            "b/modelgate.yaml": gates(ROWS, name="b"),
            "c/modelgate.yaml": gates(FLOOR, predictions="../b/p.csv"),
        },
        BASE,
    )
    assert (verdict(outcome), loosened(outcome)) == ("passed", [])


def test_removing_a_column_s_only_gate_does_not_hide_its_failures(run, commit):
    kept = "metric: mean, column: ok, min: 0.5", "metric: failure_rate, max: 0.05"
    removed = "metric: mean, column: seconds, on_error: skip, max: 3"
    files = {"p.csv": csv("ok,seconds", {"1,1.5": 50, "1,": 50})}
    commit({"modelgate.yaml": gates(*kept, removed, task="scored"), **files})
    edited = gates(*kept, task="scored")
    assert verdict(run(edited, files)) == "passed"
    blocked = run(edited, files, BASE)
    assert [check["value"] for check in blocked.checks if check["status"] == "failed"] == [0.5]
