"""--modelgate-base: a change that replaces what the model is compared with answers to the base's own files."""

import pytest

from tests.tools import csv, gates

BASE = "--modelgate-base=main"
ROWS, STEP = "metric: rows, min: 5", "name: step, metric: accuracy, max_regression: 0.02"
DECLINE = "name: slide, metric: accuracy, max_decline: 0.05"
LOGGED = {"baseline": "b.csv", "releases": "log.jsonl"}


def table(wrong=0, rows=100, blank=0, relabelled=()):
    lines = (
        f"r{i},{(i + (i in relabelled)) % 2},{(i + (i < wrong)) % 2},{'' if i < blank else 2}\n"
        for i in range(rows)
    )
    return "id,y_true,y_pred,seconds\n" + "".join(lines)


def blocking(outcome):
    return [check["gate"] for check in outcome.checks if check["status"] in ("failed", "error")]


def listed(outcome):
    return [each.get("key") for each in outcome.record.get("loosened", [])]


@pytest.mark.parametrize(
    ("keys", "gate", "file"),
    [
        ({"baseline": "old"}, STEP, "old/part-0.csv"),
        ({"baseline": "old/*.csv"}, STEP, "old/part-0.csv"),
        ({"baseline": "b.csv"}, "name: step, metric: flip_rate, max: 0.02", "b.csv"),
        ({"baseline": "old/**/*.csv"}, STEP, "old/part-0.csv"),
    ],
)
def test_any_baseline_is_compared_as_the_base_has_it(run, commit, keys, gate, file):
    commit({"modelgate.yaml": gates(ROWS, gate, **keys), "p.csv": table(), file: table()})
    assert not blocking(run(None, dict.fromkeys(("p.csv", file), table(1)), BASE))
    assert blocking(run(None, dict.fromkeys(("p.csv", file), table(20)), BASE)) == ["step-with-its-baseline"]


def test_a_baseline_beside_the_predictions_is_compared_too(run, commit):
    def both(new, old):
        rows = (f"{i % 2},{(i + (i < new)) % 2},{(i + (i < old)) % 2}\n" for i in range(100))
        return {"p.csv": "y_true,y_pred,old\n" + "".join(rows)}

    commit({"modelgate.yaml": gates(STEP, baseline="{path: p.csv, columns: {predicted: old}}")} | both(2, 3))
    better = run(None, both(1, 2), BASE)
    assert (better.statuses, listed(better)) == (["passed"], [])
    assert blocking(run(None, both(20, 20), BASE)) == ["step-with-its-baseline"]


@pytest.mark.parametrize(
    ("keys", "before", "alike", "worse"),
    [
        (
            {},
            csv("y_true,y_pred", {"1,1": 95, "1,0": 5, "0,0": 900}),
            csv("y_true,y_pred", {"0,0": 900, "1,1": 92, "1,0": 8}),
            csv("y_true,y_pred", {"0,0": 900, "1,1": 40, "1,0": 60}),
        ),
        (
            {"columns": "{count: n}"},
            *(f"y_true,y_pred,n\n1,1,{found}\n1,0,{100 - found}\n0,0,900\n" for found in (95, 92, 40)),
        ),
    ],
    ids=["shuffled", "tallied"],
)
def test_rows_that_cannot_be_paired_block_a_proven_drop(run, commit, keys, before, alike, worse):
    own = gates(STEP.replace("accuracy", "recall"), baseline="b.csv", **keys)
    commit({"modelgate.yaml": own, "p.csv": before, "b.csv": before})
    assert not blocking(run(None, dict.fromkeys(("p.csv", "b.csv"), alike), BASE))
    outcome = run(None, dict.fromkeys(("p.csv", "b.csv"), worse), BASE)
    assert (blocking(outcome), outcome.checks[-1]["reference"]) == (["step-with-its-baseline"], 0.95)


def test_corrected_labels_keep_the_rows_paired(run, commit):
    own = gates(STEP, "name: flips, metric: flip_rate, max: 0.05", baseline="b.csv")
    commit({"modelgate.yaml": own, "p.csv": table(), "b.csv": table()})
    corrected = range(85, 100)
    assert not blocking(run(None, dict.fromkeys(("p.csv", "b.csv"), table(relabelled=corrected)), BASE))
    worse = run(None, dict.fromkeys(("p.csv", "b.csv"), table(30, relabelled=corrected)), BASE)
    assert blocking(worse) == ["step-with-its-baseline", "flips-with-its-baseline"]


@pytest.mark.parametrize(("wrong", "blocked"), [(range(2), []), (range(2, 50), ["step-with-its-baseline"])])
def test_a_few_shared_rows_do_not_decide(run, commit, wrong, blocked):
    commit({"modelgate.yaml": gates(STEP, baseline="b.csv"), "p.csv": table(), "b.csv": table()})
    new = "id,y_true,y_pred\n" + "".join(f"r{98 + i},{i % 2},{(i + (i in wrong)) % 2}\n" for i in range(100))
    assert blocking(run(None, dict.fromkeys(("p.csv", "b.csv"), new), BASE)) == blocked


@pytest.mark.parametrize(("every", "blocked"), [(20, []), (4, ["step-with-its-baseline"])])
@pytest.mark.parametrize(
    ("baseline", "file"), [("b.csv", "b.csv"), ("old", "old/0.csv"), ("old/**/*.csv", "old/0.csv")]
)
def test_the_old_baseline_is_measured_against_the_old_truth(run, commit, every, blocked, baseline, file):
    def split(period, every):
        truth = [int(i % period == 0) for i in range(400)]
        answers = "id,y_pred\n" + "".join(f"{i},{y ^ (i % every == 1)}\n" for i, y in enumerate(truth))
        labels = "id,y_true\n" + "".join(f"{i},{y}\n" for i, y in enumerate(truth))
        return {"t.csv": labels, "p.csv": answers, file: answers}

    commit({"modelgate.yaml": gates(STEP, truth="t.csv", baseline=baseline)} | split(3, 20))
    outcome = run(None, split(2, every), BASE)
    assert blocking(outcome) == blocked
    assert ("on its own rows" in outcome.output) == bool(blocked)
    assert "where nothing but a proven drop fails" in outcome.output


def test_a_count_may_fall_under_test_set(run):
    own = gates(STEP, baseline="b.csv", columns="{count: n}", test_set="{max_removed: 0.5}")
    lines = "id,y_true,y_pred,n\na,1,1,{}\nb,1,1,10\nc,0,0,10\n"
    outcome = run(own, {"p.csv": lines.format(9), "b.csv": lines.format(10)})
    assert (outcome.statuses, "0 added, 1 removed" in outcome.output) == (["passed"], True)


@pytest.mark.parametrize(
    "tally",
    ["y_true,y_pred,n\n1,1,{}\n1,0,{}\n0,0,100\n", "id,y_true,y_pred,n\ntp,1,1,{}\nfn,1,0,{}\ntn,0,0,100\n"],
)
def test_the_counts_of_a_confusion_matrix_cannot_change_under_test_set(run, tally):
    own = gates(STEP, baseline="b.csv", columns="{count: n}", test_set="{max_added: 0.5, max_removed: 0.5}")
    assert (
        "the count differs" in run(own, {"p.csv": tally.format(60, 40), "b.csv": tally.format(95, 5)}).refusal
    )


def test_what_the_old_baseline_lacks_is_a_note(run, commit):
    own = gates(STEP + ", by: seconds", baseline="{path: b.csv, paired: false}")
    commit({"modelgate.yaml": own, "p.csv": table(), "b.csv": table()})
    outcome = run(None, dict.fromkeys(("p.csv", "b.csv"), table(blank=30)), BASE)
    assert not blocking(outcome)
    assert "was not compared with the baseline as it is at main in all of step" in outcome.output


def test_a_baseline_in_dvc_is_listed_but_cannot_be_compared(run, commit):
    files = {"p.csv": table(), "b.csv": table(), "b.csv.dvc": "md5: 1", ".gitignore": "b.csv"}
    commit({"modelgate.yaml": gates(STEP, baseline="b.csv")} | files)
    outcome = run(None, {"b.csv": table(1), "b.csv.dvc": "md5: 2"}, BASE)
    assert (blocking(outcome), listed(outcome)) == ([], ["baseline"])
    assert "since git has no copy" in outcome.output


def test_a_set_is_listed_only_if_it_limits_a_change(run, commit):
    stable = "metric: flip_rate, against: noisy, max: 0.02"
    own = gates(STEP + ", against: rival", stable, sets="{rival: r.csv, noisy: n.csv}")
    commit({"modelgate.yaml": own} | dict.fromkeys(("p.csv", "r.csv", "n.csv"), table(20)))
    outcome = run(None, dict.fromkeys(("p.csv", "r.csv", "n.csv"), table(5)), BASE)
    assert (blocking(outcome), listed(outcome)) == ([], ["rival"])


@pytest.mark.parametrize(("wrong", "blocked"), [(1, []), (20, ["step-with-its-baseline"])])
def test_a_link_to_a_folder_is_followed_as_the_base_has_it(run, commit, pytester, wrong, blocked):
    link = pytester.path / "current"
    link.symlink_to("v1")
    commit({"modelgate.yaml": gates(STEP, baseline="current/b.csv"), "p.csv": table(), "v1/b.csv": table()})
    assert listed(run(None, {}, BASE)) == []
    link.unlink()
    link.symlink_to("v2")
    outcome = run(None, dict.fromkeys(("p.csv", "v2/b.csv"), table(wrong)), BASE)
    assert (blocking(outcome), listed(outcome)) == (blocked, ["baseline"])


@pytest.mark.parametrize("edit", [{"rows": 101}, {"rows": 90}, {"relabelled": [99]}])
def test_a_changed_test_set_hides_no_replaced_baseline(run, commit, edit):
    commit({"modelgate.yaml": gates(STEP, baseline="b.csv"), "p.csv": table(), "b.csv": table()})
    alike = run(None, dict.fromkeys(("p.csv", "b.csv"), table(**edit)), BASE)
    assert not blocking(alike)
    assert ("only on the 100 rows that both have" in alike.output) == (edit == {"rows": 101})
    worse = run(None, dict.fromkeys(("p.csv", "b.csv"), table(20, **edit)), BASE)
    assert blocking(worse) == ["step-with-its-baseline"]


def test_a_failure_rate_still_counts_the_blanks_of_other_gates(run, commit):
    slow = "metric: mean, column: seconds, on_error: skip, max: 3"
    own = gates(slow, "name: step, metric: failure_rate, max_regression: 0.02", baseline="b.csv")
    commit({"modelgate.yaml": own, "p.csv": table(blank=5), "b.csv": table(blank=5)})
    assert not blocking(run(None, dict.fromkeys(("p.csv", "b.csv"), table()), BASE))
    assert blocking(run(None, dict.fromkeys(("p.csv", "b.csv"), table(blank=40)), BASE)) == [
        "step-with-its-baseline"
    ]


def test_a_decline_goes_on_from_the_log_of_the_base(run, commit, release):
    own = gates(ROWS, DECLINE, test_set="{max_added: 0.1}", **LOGGED)
    release({"modelgate.yaml": own, "p.csv": table()}, first=True)
    release({"p.csv": table(4)})
    commit()
    release(dict.fromkeys(("p.csv", "b.csv"), table(7, rows=104)))
    outcome = run(None, {}, BASE)
    assert (blocking(outcome), listed(outcome)) == (["slide-with-its-baseline"], ["baseline"])
    assert outcome.checks[-1]["decline"] == pytest.approx(0.07)


@pytest.mark.parametrize(("wrong", "blocked"), [(1, []), (9, ["step-with-its-baseline"])])
def test_a_baseline_that_promote_wrote_elsewhere_is_followed(run, commit, release, wrong, blocked):
    release({"modelgate.yaml": gates(ROWS, STEP, **LOGGED), "p.csv": table()}, first=True)
    commit()
    release({"modelgate.yaml": gates(ROWS, **LOGGED), "p.csv": table(wrong)}, "--to=v2.csv")
    outcome = run(gates(ROWS, STEP, **LOGGED | {"baseline": "v2.csv"}), {}, BASE)
    assert (blocking(outcome), listed(outcome)) == (blocked, [])


def test_another_models_baseline_in_a_shared_log_is_not_followed(run, commit, release):
    weak = gates(ROWS, predictions="q.csv", baseline="weak.csv", releases="log.jsonl")
    files = {"modelgate.yaml": gates(ROWS, STEP, **LOGGED), "weak.modelgate.yaml": weak}
    release(files | {"p.csv": table(), "q.csv": table(20), ".gitignore": "*.csv\nlog.jsonl"}, first=True)
    commit()
    outcome = run(gates(ROWS, STEP, **LOGGED | {"baseline": "weak.csv"}), {"p.csv": table(19)}, BASE)
    assert (blocking(outcome), listed(outcome)) == (["step"], ["baseline"])


def test_the_baseline_and_log_may_move_with_a_promotion(run, commit, release, pytester):
    release({"modelgate.yaml": gates(ROWS, DECLINE, **LOGGED), "p.csv": table(3)}, first=True)
    commit()
    (pytester.path / "live").mkdir()
    for name in LOGGED.values():
        (pytester.path / name).rename(pytester.path / "live" / name)
    moved = gates(ROWS, DECLINE, **{key: f"live/{name}" for key, name in LOGGED.items()})
    release({"modelgate.yaml": moved, "p.csv": table(2)})
    outcome = run(None, {}, BASE)
    assert (blocking(outcome), listed(outcome)) == ([], [])


def test_a_moved_log_records_no_loosening(release, pytester, cli):
    release({"modelgate.yaml": gates(ROWS, DECLINE, **LOGGED), "p.csv": table(3)}, first=True)
    (pytester.path / "live").mkdir()
    (pytester.path / "log.jsonl").rename(pytester.path / "live/log.jsonl")
    release({"modelgate.yaml": gates(ROWS, DECLINE, baseline="b.csv", releases="live/log.jsonl")})
    said = cli("history", record=".").success
    assert ("release 2" in said, "loosened" in said) == (True, False)


def test_a_merge_may_interleave_the_releases_of_two_models(run, commit, release, pytester):
    keys = {"for_each": "{c: [de, fr]}", "name": "$c", "baseline": "old-$c.csv", "releases": "log.jsonl"}
    own = gates(ROWS, DECLINE, predictions="$c.csv", **keys)
    release({"modelgate.yaml": own, "de.csv": table(3), "fr.csv": table(4)}, first=True)
    release({"fr.csv": table(2)}, "--only=fr")
    commit()
    release({"de.csv": table(1)}, "--only=de")
    *earlier, french, german = (pytester.path / "log.jsonl").read_text().splitlines(keepends=True)
    outcome = run(None, {"log.jsonl": "".join([*earlier, german, french])}, BASE)
    assert (blocking(outcome), listed(outcome)) == ([], [])


def test_a_release_under_a_wider_limit_is_held_to_the_narrower_one(run, commit, release):
    own = gates(ROWS, STEP.replace("0.02", "0.1"), DECLINE, **LOGGED)
    release({"modelgate.yaml": own, "p.csv": table()}, first=True)
    commit()
    wider = own.replace("0.05", "0.09")
    release({"modelgate.yaml": wider, "p.csv": table(3)})
    assert not blocking(run(own, {}, BASE))
    release({"modelgate.yaml": wider, "p.csv": table(8)})
    assert blocking(run(own, {}, BASE)) == ["slide", "slide-with-its-baseline"]


#: For each task a gate, the headers of truth and answers, and example i's lines when right and when wrong.
TASKS = {
    "regression": ("mae", "id,y_true", "id,y_pred", "{i},{i}", "{i},{i}.25", "{i},{i}9"),
    "multilabel": (
        "exact_match",
        "id,y_true",
        "id,y_pred",
        '{i},"[0, {k}]"',
        '{i},"[0, {k}]"',
        '{i},"[{k}]"',
    ),
    "transcription": ("wer", "id,y_true", "id,y_pred", "{i},say {k}", "{i},say {k}", "{i},pay {k}"),
    "ranking": ("mrr", "id,y_true", "id,y_pred", '{i},"[{k}]"', '{i},"[{k}, 9]"', '{i},"[9, {k}]"'),
}


@pytest.mark.parametrize("task", TASKS)
@pytest.mark.parametrize(("wrong", "blocked"), [(0, []), (30, ["step-with-its-baseline"])])
def test_every_task_is_compared_when_truth_and_baseline_grow(run, commit, task, wrong, blocked):
    metric, truth_header, header, truth, right, mistaken = TASKS[task]

    def files(rows, wrong):
        def lines(line_of):
            return "".join(line_of(i).format(i=i, k=1 + i % 3) + "\n" for i in range(rows))

        answers = f"{header}\n" + lines(lambda i: mistaken if i < wrong else right)
        return {"t.csv": f"{truth_header}\n" + lines(lambda _: truth), "p.csv": answers, "b.csv": answers}

    own = gates(STEP.replace("accuracy", metric), task=task, truth="t.csv", baseline="b.csv")
    commit({"modelgate.yaml": own} | files(60, 0))
    outcome = run(None, files(70, wrong), BASE)
    assert blocking(outcome) == blocked
    assert "was not compared" not in outcome.output
