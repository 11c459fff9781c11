"""The release log, `max_decline`, and what else earlier releases ask of a run."""

import json
import os
import subprocess
import sys
import time

import pytest

import pytest_modelgate
from pytest_modelgate.files import locked
from tests.tools import gates

FIRST = "--modelgate-no-baseline"
LOGGED = {"baseline": "b.csv", "releases": "log.jsonl"}
DECLINE = "metric: recall, max_decline: 0.025"
ROWS = "metric: rows, min: 5"


def table(wrong=0, rows=range(100), regions="ns"):
    lines = (f"{i},1,{int(not 100 - wrong <= i < 100)},{regions[i % len(regions)]}\n" for i in rows)
    return "id,y_true,y_pred,region\n" + "".join(lines)


@pytest.fixture
def log(pytester):
    return lambda name="log.jsonl": [
        json.loads(line) for line in (pytester.path / name).read_text().splitlines()
    ]


def test_a_line_says_what_was_released_and_holds_no_rows(release, log, commit, monkeypatch):
    monkeypatch.setenv("GITHUB_ACTIONS", "true")
    monkeypatch.setenv("GITHUB_ACTOR", "release-bot")
    own = gates(ROWS, DECLINE, name="churn", model="m.bin", **LOGGED)
    commit({"modelgate.yaml": own, "m.bin": "1"})
    release({"p.csv": table().replace("\n99,", "\nsecret,")}, first=True)
    release(
        {
            "p.csv": table(2).replace("\n99,", "\nsecret,"),
            "m.bin": "2",
            "modelgate.yaml": own.replace("5}", "3}", 1),
        }
    )
    first, second = log()
    assert (second["format"], second["release"], second["model"], second["by"]) == (
        1,
        2,
        "churn",
        "release-bot",
    )
    assert (len(second["commit"]), second["test_set"]["rows"], second["test_set"]["classes"]) == (
        40,
        100,
        ["1"],
    )
    assert second["sha256"]["model"] != first["sha256"]["model"]
    assert second["gates"]["modelgate.yaml"]["gates"][1] == {"metric": "recall", "max_decline": 0.025}
    assert (second["checks"][1]["value"], second["checks"][1]["change"]) == pytest.approx((0.98, -0.02))
    assert [(each["gate"], each["old"], each["new"]) for each in second["loosened"]] == [("rows", "5", "3")]
    assert "secret" not in json.dumps(log())


@pytest.mark.parametrize(
    ("gate", "wrongs", "decline", "status"),
    [
        (DECLINE, [0, 1, 2], 0.02, "passed"),
        (DECLINE, [0, 1, 2, 3], 0.03, "failed"),
        (DECLINE, [5, 1, 2, 3], 0.02, "passed"),
        (DECLINE, [2, 0, 2, 1, 3], 0.03, "failed"),
        (DECLINE, [0, 2, 0], 0, "passed"),
        ("metric: fnr, max_decline: 0.02", [0, 1, 2], 0.02, "passed"),
        ("metric: fnr, max_decline: 0.02", [0, 1, 2, 3], 0.03, "failed"),
        ("metric: fnr, max_decline: 0.5, relative: true", [10, 13, 15], 0.05, "passed"),
        ("metric: fnr, max_decline: 0.5, relative: true", [10, 13, 16], 0.06, "failed"),
        (DECLINE + ", by: region", [0, 2, 4], 0.04, "failed"),
    ],
)
def test_a_decline_is_from_the_best_release(release, run, gate, wrongs, decline, status):
    for number, wrong in enumerate(wrongs[:-1]):
        release({"modelgate.yaml": gates(ROWS, gate, **LOGGED), "p.csv": table(wrong)}, first=not number)
    check = run(None, {"p.csv": table(wrongs[-1])}).checks[1]
    assert (check["status"], check["decline"]) == (status, pytest.approx(decline))


def test_a_waiver_starts_the_chain_anew_and_a_warning_does_not(release, run, cli):
    release({"modelgate.yaml": gates(ROWS, DECLINE, **LOGGED), "p.csv": table()}, first=True)
    release({"modelgate.yaml": gates(ROWS, DECLINE + ", severity: warn", **LOGGED), "p.csv": table(5)})
    assert "0.05 behind the best release" in run(gates(ROWS, DECLINE, **LOGGED)).checks[1]["message"]
    release(
        {"modelgate.yaml": gates(ROWS, DECLINE + ", waive: {until: 2999-01-01, reason: smaller}", **LOGGED)}
    )
    outcome = run(gates(ROWS, DECLINE, **LOGGED), {"p.csv": table(7)})
    assert outcome.statuses == ["passed", "passed"]
    assert [each.get("waived") for each in outcome.record["models"][0]["releases"]] == [
        None,
        None,
        ["recall"],
    ]
    said = cli("history", record=".").success
    assert "recall of class 1: 0.95 (0), waived until 2999-01-01: smaller" in said
    assert "loosened: recall: severity block -> warn" in said


def test_history_tells_two_gates_on_one_measure_apart(release, cli):
    both = gates(ROWS, "name: floor, metric: recall, min: 0.5", "name: slide, " + DECLINE, **LOGGED)
    release({"modelgate.yaml": both, "p.csv": table()}, first=True)
    lines = cli("history", record=".").success.splitlines()
    assert [line.partition("[")[2] for line in lines if ": " in line][-3:] == [
        "",
        "gate floor]",
        "gate slide]",
    ]


@pytest.mark.parametrize(
    "moved",
    [
        {"modelgate.yaml": gates(ROWS, DECLINE, name="renamed", **LOGGED)},
        {
            "ml/modelgate.yaml": gates(
                ROWS, DECLINE, predictions="../p.csv", baseline="../b.csv", releases="../log.jsonl"
            )
        },
        {
            "x.modelgate.yaml": gates(ROWS, DECLINE, baseline="copy.csv", releases="log.jsonl"),
            "copy.csv": table(2),
        },
    ],
)
def test_a_log_follows_its_model(release, run, pytester, moved):
    release({"modelgate.yaml": gates(ROWS, DECLINE, **LOGGED), "p.csv": table()}, first=True)
    release({"p.csv": table(2)})
    (pytester.path / "modelgate.yaml").unlink()
    assert run(None, {**moved, "p.csv": table(4)}, FIRST).checks[1]["missed"] == ["max_decline"]


def test_models_share_a_log_and_are_promoted_one_by_one(release, run, log, cli):
    def each(values):
        keys = {
            "for_each": f"{{c: [{values}]}}",
            "name": "$c",
            "baseline": "old-$c.csv",
            "releases": "log.jsonl",
        }
        return gates(ROWS, DECLINE, predictions="$c.csv", **keys)

    release({"modelgate.yaml": each("de, fr"), "de.csv": table(), "fr.csv": table(20)}, first=True)
    release({"de.csv": table(2), "fr.csv": table(20)}, "--only=de")
    assert cli("promote", "--only", "fr").success
    assert "promoted already" in cli("promote").refusal
    outcome = run(each("de, fr, it"), {"de.csv": table(4), "fr.csv": table(22), "it.csv": table()})
    assert outcome.statuses == ["passed", "failed", "passed", "passed", "error", "error"]
    assert "log.jsonl has no release of it" in outcome.output
    assert [(line["model"], line["release"]) for line in log()] == [
        ("de", 1),
        ("fr", 1),
        ("de", 2),
        ("fr", 2),
    ]


def test_a_log_needs_no_baseline(release, log):
    release({"modelgate.yaml": gates(ROWS, releases="log.jsonl"), "p.csv": table()}, first=True)
    release({"modelgate.yaml": gates(ROWS, DECLINE, **LOGGED)}, first=True)
    assert ["baseline" in line for line in log()] == [False, True]


@pytest.mark.parametrize(
    ("damage", "words"),
    [
        (lambda lines: [lines[0], lines[1][:50]], "log.jsonl:2: line 2 of the release log is damaged"),
        (lambda lines: [lines[0], b"<<<<<<< HEAD", lines[1]], "line 2 of the release log is damaged"),
        (lambda lines: [lines[0], b'{"format": 1}'], "line 2 of the release log is damaged"),
        (lambda lines: [lines[1]], "is release 2 of modelgate.yaml, where release 1 belongs"),
        (lambda lines: [b'{"format": 2}'], "log format 2, not 1: upgrade"),
        (lambda lines: [], "has no release"),
        (lambda lines: [b"\xef\xbb\xbf" + lines[0] + b"\r", b"", lines[1], lines[1]], None),
    ],
)
def test_a_damaged_line_is_named(release, run, pytester, damage, words):
    release({"modelgate.yaml": gates(ROWS, DECLINE, **LOGGED), "p.csv": table()}, first=True)
    release({"p.csv": table(1)})
    outcome = run(
        None, {"log.jsonl": b"\n".join(damage((pytester.path / "log.jsonl").read_bytes().splitlines()))}
    )
    assert words in outcome.refusal if words else outcome.checks[1]["decline"] == pytest.approx(0.01)


def test_a_first_run_happens_once(release, run, pytester):
    assert (
        "log.jsonl does not exist"
        in run(gates(ROWS, DECLINE, **LOGGED), {"p.csv": table(), "b.csv": table()}).refusal
    )
    release({}, first=True)
    assert "but log.jsonl does" in run(gates(ROWS, baseline="b.csv", releases="lgo.jsonl"), {}, FIRST).refusal
    (pytester.path / "b.csv").unlink()
    assert "this is no first run" in run(gates(ROWS, DECLINE, **LOGGED), {}, FIRST).refusal


def test_max_decline_needs_a_log(run):
    assert "needs baseline and releases" in run(gates(DECLINE, baseline="b.csv"), {"p.csv": table()}).refusal


@pytest.mark.parametrize(
    ("today", "test_set", "statuses", "words"),
    [
        (table(rows=range(99)), "{}", {"error"}, "has 99 rows, and had 100 at release 1"),
        (table(rows=range(90)), "{max_removed: 0.1}", {"passed"}, ""),
        (table(rows=range(89)), "{max_removed: 0.1}", {"error"}, "to allow a loss of 0.11"),
        (table(regions="s"), "{}", {"passed", "error"}, "in region=n has no rows, unlike at release 1"),
        (table(regions="s"), "{max_removed: 0.1}", {"passed", "warned"}, "in region=n has no rows"),
        (table(regions="nsw"), "{}", {"passed"}, ""),
    ],
)
def test_a_baseline_scored_anew_hides_no_loss(release, run, today, test_set, statuses, words):
    own = gates("metric: recall, by: region, min: 0.9, max_regression: 0", test_set=test_set, **LOGGED)
    release({"modelgate.yaml": own, "p.csv": table()}, first=True)
    outcome = run(None, {"p.csv": today, "b.csv": today + "\n"})
    assert set(outcome.statuses) == statuses
    assert words in " ".join(check["message"] for check in outcome.checks)


def test_a_vanished_class(release, run):
    rows = "id,y_true,y_pred\n1,a,a\n2,b,b\n3,c,c\n"
    release({"modelgate.yaml": gates("metric: accuracy, min: 0.9", **LOGGED), "p.csv": rows}, first=True)
    outcome = run(None, dict.fromkeys(("p.csv", "b.csv"), rows.replace(",c", ",b")))
    assert (outcome.result.ret, outcome.statuses) == (1, ["passed", "error"])
    assert "no row is of the class c" in outcome.output


def test_a_new_model_with_the_old_predictions(release, run, pytester):
    release(
        {
            "modelgate.yaml": gates(ROWS, model="m.bin", test_set="{max_removed: 0.1}", **LOGGED),
            "p.csv": table(1),
            "m.bin": "1",
        },
        first=True,
    )
    assert (
        "m.bin is a new model, but p.csv has"
        in run(None, {"m.bin": "2", "p.csv": table(1, range(3, 100))}).output
    )
    os.utime(pytester.path / "p.csv", (0, time.time() - 7200))
    assert "p.csv is stale: m.bin is a new model" in run().refusal
    assert run(None, {"m.bin": "1"}).statuses == ["passed"]


def test_an_older_baseline_is_not_taken_for_the_last(release, run, pytester):
    release({"modelgate.yaml": gates(ROWS, DECLINE, **LOGGED), "p.csv": table(9)}, first=True)
    old = (pytester.path / "b.csv").read_text()
    release({"p.csv": table()})
    release({"p.csv": table(1)})
    assert "the one that release 2 replaced" in run(None, {"b.csv": old}).refusal


def test_a_baseline_scored_anew_is_held_to_the_logged_value(release, run):
    release({"modelgate.yaml": gates(ROWS, DECLINE, **LOGGED), "p.csv": table(10)}, first=True)
    assert "was 0.9 for release 1" in run(None, {"p.csv": table(30), "b.csv": table(30)}).checks[1]["message"]
    release({"p.csv": table(12), "b.csv": table(12)})
    outcome = run(None, {"p.csv": table(13), "b.csv": table(13)})
    assert (outcome.statuses[1], outcome.checks[1]["decline"]) == ("failed", pytest.approx(0.03))
    assert "scored anew" in outcome.output


def test_a_waiver_forgives_no_wider_gate(release, run):
    own = gates(
        ROWS,
        DECLINE + ", waive: {until: 2999-01-01, reason: no}",
        "metric: recall, max_decline: 0.05",
        **LOGGED,
    )
    release({"modelgate.yaml": own, "p.csv": table()}, first=True)
    release({"p.csv": table(4)})
    assert run(None, {"p.csv": table(6)}).statuses == ["passed", "passed", "failed"]


def test_a_slice_that_shrinks_under_min_rows(release, run):
    own = gates("metric: recall, by: region, min: 0.9, min_rows: 30", **LOGGED)
    release({"modelgate.yaml": own, "p.csv": table()}, first=True)
    assert (
        "region=n has too few rows to be judged"
        in run(None, {"p.csv": table(regions="nssss")}).checks[-1]["message"]
    )


def test_a_new_model_does_not_inherit_a_retired_one(release, run, pytester):
    release({"a.modelgate.yaml": gates(ROWS, DECLINE, name="churn", **LOGGED), "p.csv": table()}, first=True)
    (pytester.path / "a.modelgate.yaml").unlink()
    own = gates(ROWS, DECLINE, name="fraud", baseline="old.csv", releases="log.jsonl")
    assert run(own, {"p.csv": table(rows=range(50))}, FIRST).statuses == ["passed", "skipped"]


def test_a_promotion_is_no_loosening_but_a_cut_log_is(release, run, commit, pytester):
    release({"modelgate.yaml": gates(ROWS, DECLINE, **LOGGED), "p.csv": table()}, first=True)
    first = {name: (pytester.path / name).read_text() for name in ("log.jsonl", "b.csv")}
    commit()
    release({"p.csv": table(2)})
    assert "loosened" not in run(None, {}, "--modelgate-base=main").record
    commit()
    listed = run(None, first | {"b.csv": table(30)}, "--modelgate-base=main").record["loosened"]
    assert [each["key"] for each in listed] == ["baseline", "releases"]


@pytest.mark.parametrize("step", range(5))
def test_a_crash_at_any_step_loses_nothing(release, run, cli, log, pytester, monkeypatch, step):
    keys = {"for_each": "{c: [de, fr]}", "name": "$c", "baseline": "old-$c.csv", "releases": "log.jsonl"}
    release(
        {
            "modelgate.yaml": gates(ROWS, DECLINE, predictions="$c.csv", **keys),
            "de.csv": table(),
            "fr.csv": table(),
        },
        first=True,
    )
    run(None, {"de.csv": table(1), "fr.csv": table(2)})
    rename, steps = os.replace, iter(range(step))
    with monkeypatch.context() as patch:
        patch.setattr(
            os, "replace", lambda *paths: rename(*paths) if next(steps, None) is not None else sys.exit(9)
        )
        with pytest.raises(SystemExit):
            cli("promote")
    between = pytest_modelgate.run(analyse=False)
    assert between.passed == (len(log()) == 2)
    assert between.passed or "was interrupted: to finish it, rename .next.old-" in repr(between)
    assert cli("promote").success
    assert [(line["model"], line["release"]) for line in log()[2:]] == [("de", 2), ("fr", 2)]
    assert [check.get("change") for check in run().checks] == [None, 0, None, 0]
    assert not list(pytester.path.glob(".next*"))


def test_of_two_promotions_at_once_one_wins(release, log, write, pytester):
    release({"modelgate.yaml": gates(ROWS, DECLINE, **LOGGED), "p.csv": table()}, first=True)
    write({"p.csv": table(1)})
    pytest_modelgate.run(analyse=False).write_json("record.json")
    command = [sys.executable, "-m", "pytest_modelgate.cli", "promote", "record.json"]
    with locked([pytester.path]):
        both = [
            subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) for _ in range(2)
        ]
        time.sleep(0.7)
        assert len(log()) == 1
    assert sorted(each.wait() for each in both) == [0, 1]
    assert len(log()) == 2


def test_init_starts_a_log(run, cli, write, log, pytester):
    rows = "id,y_true,y_pred\n" + "".join(f"{i},{i % 2},{(i + (i % 11 == 0)) % 2}\n" for i in range(400))
    write({"p.csv": rows, "production.csv": rows})
    assert "but production.csv does" in cli("init", "--baseline", "prodution.csv", record="p.csv").refusal
    assert "# releases: releases.jsonl" in cli("init", record="p.csv").success
    said = cli("init", "--baseline", "live.csv", "--force", record="p.csv").success
    assert all(each in said for each in ("\nreleases: releases.jsonl", "max_decline", "# test_set", FIRST))
    assert run(None, {}, FIRST).record["verdict"] == "passed"
    assert cli("promote").success
    assert (set(run().statuses), len(log("releases.jsonl"))) == ({"passed"}, 1)


@pytest.mark.parametrize("edit", ["zero_division: 0", "weighted: false"])
def test_an_edit_that_changes_no_value_keeps_the_decline(release, run, edit):
    edited = gates(ROWS, f"metric: recall, max_decline: 0.035, {edit}", **LOGGED)
    release({"modelgate.yaml": gates(ROWS, DECLINE, **LOGGED), "p.csv": table()}, first=True)
    release({"p.csv": table(2)})
    assert run(edited, {"p.csv": table(4)}).checks[1]["decline"] == pytest.approx(0.04)
    release({"p.csv": table(3)})
    assert run(edited, {"p.csv": table(4)}).statuses == ["passed", "failed"]


def test_a_key_that_comes_and_goes_keeps_the_decline(release, run):
    plain = gates(ROWS, "metric: recall, max_decline: 0.045", **LOGGED)
    release({"modelgate.yaml": plain, "p.csv": table()}, first=True)
    release({"p.csv": table(1)})
    release({"modelgate.yaml": plain.replace("0.045", "0.045, zero_division: 0"), "p.csv": table(4)})
    assert run(plain, {"p.csv": table(5)}).checks[1]["decline"] == pytest.approx(0.05)


@pytest.mark.parametrize(("before", "after"), [(", by: region", ", by: region"), ("", ", zero_division: 0")])
def test_a_copied_baseline_is_seen_in_slices_and_after_an_edit(release, run, before, after):
    release({"modelgate.yaml": gates(ROWS, DECLINE + before, **LOGGED), "p.csv": table()}, first=True)
    outcome = run(gates(ROWS, DECLINE + after, **LOGGED), dict.fromkeys(("p.csv", "b.csv"), table(40)))
    assert set(outcome.statuses[1:]) == {"error"}
    assert "so it seems to be another model" in outcome.output


def test_a_released_model_is_told_why_it_shows_no_improvement(release, run):
    own = gates(ROWS, "metric: recall, min_improvement: 0.01", **LOGGED)
    release({"modelgate.yaml": own, "p.csv": table(5)}, first=True)
    assert "released already" in run().output
    assert "released already" not in run(None, {"p.csv": table(6)}).output


def test_another_on_error_keeps_the_decline(release, run):
    def own(on_error):
        gate = f"metric: mean, column: y_pred, better: higher, max_decline: 0.03, on_error: {on_error}"
        return gates(ROWS, gate, task="scored", **LOGGED)

    release({"modelgate.yaml": own("skip"), "p.csv": table()}, first=True)
    release({"p.csv": table(2)})
    assert run(own(0), {"p.csv": table(4)}).statuses == ["passed", "failed"]


@pytest.mark.parametrize(
    ("gate", "meanwhile", "wrong", "verdict"),
    [
        (DECLINE, DECLINE, 2, "passed"),
        (DECLINE, DECLINE + ", waive: {until: 2999-01-01, reason: briefly}", 9, "failed"),
        ("metric: recall, max_regression: 0.02", "metric: recall, max_regression: 0.5", 2, "passed"),
        ("metric: recall, max_regression: 0.02", "metric: recall, max_regression: 0.5", 9, "failed"),
    ],
)
def test_a_promotion_within_a_change_answers_to_the_base(
    release, commit, run, cli, gate, meanwhile, wrong, verdict
):
    own = gates(ROWS, gate, **LOGGED)
    release({"modelgate.yaml": own, "p.csv": table()}, first=True)
    commit({})
    release({"modelgate.yaml": gates(ROWS, meanwhile, **LOGGED), "p.csv": table(wrong)})
    assert run(own, {}, "--modelgate-base=main").record["verdict"] == verdict
    assert (cli("verify").code == 0) == (verdict == "passed")
    assert run(own, {}, "--modelgate-base=main", "--modelgate-allow-loosening").record["verdict"] == "passed"


def test_a_change_cannot_empty_the_log(release, commit, run):
    release({"modelgate.yaml": gates(ROWS, DECLINE, **LOGGED), "p.csv": table()}, first=True)
    release({"p.csv": table(2)})
    commit({})
    outcome = run(None, {"p.csv": table(4), "log.jsonl": ""}, "--modelgate-base=main", FIRST)
    assert outcome.record["verdict"] == "failed"
    assert "has lost releases" in outcome.output
