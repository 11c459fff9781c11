"""The scored task: trials, the files of harnesses, and all that it gets from the shared code."""

import gzip
import json
from itertools import combinations
from pathlib import Path

import numpy as np
import polars as pl
import pytest

import pytest_modelgate as modelgate
from pytest_modelgate.cli import main
from tests.tools import gates

LOGS = Path(__file__).parents[1] / "tables/inspect_logs"


def scored(*entries, **top):
    return gates(*entries, task="scored", **top)


def lines(rows):
    return "".join(json.dumps(row) + "\n" for row in rows)


@pytest.mark.parametrize("seed", range(6))
def test_trials_give_what_counting_every_draw_does(seed):
    random = np.random.default_rng(seed)
    trials = [random.random(random.integers(3, 7)) < random.random() for _ in range(12)]
    rows = [
        (f"t{n}", k, bool(ok), random.random()) for n, each in enumerate(trials) for k, ok in enumerate(each)
    ]
    frame = pl.DataFrame(rows, ["id", "repeat", "ok", "ms"], orient="row").sample(
        fraction=1, shuffle=True, seed=seed
    )
    k = 1 + seed % 3
    entries = [{"metric": name, "column": "ok", "k": k} for name in ("pass_at_k", "pass_all_k")]
    entries += [
        {"metric": "mean", "column": "ok"},
        {"metric": "quantile", "column": "ms", "at": 0.9},
        {"metric": "rows"},
    ]
    result = modelgate.run(
        {"task": "scored", "gates": [each | {"min": 0} for each in entries]}, predictions=frame
    )
    expected = [
        np.mean([np.mean([rule(draw) for draw in combinations(each, k)]) for each in trials])
        for rule in (any, all)
    ]
    expected += [np.mean([each.mean() for each in trials]), np.quantile(frame["ms"], 0.9), 12]
    assert [check.value for check in result.checks] == pytest.approx(expected)


def test_copies_of_a_trial_do_not_narrow_the_interval():
    def interval(copies):
        frame = pl.DataFrame(
            [(n, k, n % 3 > 0) for n in range(20) for k in range(copies)],
            ["id", "repeat", "ok"],
            orient="row",
        )
        gate = {"metric": "mean", "column": "ok", "min": 0}
        return modelgate.run({"task": "scored", "gates": [gate]}, predictions=frame).checks[0].interval

    assert interval(8) == pytest.approx(interval(1))


@pytest.mark.parametrize(
    ("rows", "entry", "words"),
    [
        ("id,repeat,ok\na,1,1\na,1,0\n", "metric: mean", "the same repeat twice"),
        ("repeat,ok\n1,1\n2,0\n", "metric: mean", "set columns: {id: NAME}"),
        ("id,repeat,ok\na,1,1\na,2,0\nb,1,1\n", "metric: pass_at_k, k: 2", "fewer than 2 trials of id b"),
        (
            "id,repeat,ok\na,1,1\na,2,\n",
            "metric: pass_all_k, k: 2, on_error: skip",
            "fewer than 2 trials of id a",
        ),
        ("id,ok\na,0.5\n", "metric: pass_at_k, k: 1", "must be 0 or 1"),
        ("id,repeat,ok,g\na,1,1,x\na,2,0,y\n", "metric: mean, by: g", "g differs between the rows of one id"),
    ],
)
def test_doubtful_trials_are_refused(run, rows, entry, words):
    assert words in run(scored(f"{entry}, column: ok, min: 0.1"), {"p.csv": rows}).refusal


def test_a_source_may_keep_some_trials(run):
    text = scored("metric: mean, column: ok, min: 0.1", predictions="{path: p.csv, where: {step: [1, 2]}}")
    assert run(text, {"p.csv": "id,repeat,step,ok\na,1,1,1\na,2,2,0\na,3,3,0\n"}).values == [0.5]


def agent(trials, broken=()):
    return lines(
        {
            "id": f"t{n}",
            "repeat": k,
            "topic": "abcd"[n % 4],
            "prompt": f"secret {n}",
            "ok": n not in broken and n + k > 2,
        }
        for n in range(80)
        for k in range(trials)
    )


AGENT = scored(
    "metric: mean, column: ok, better: higher, max_regression: 0.02, judge: best_case",
    predictions="p.jsonl",
    baseline="b.jsonl",
    features="[topic]",
    studies="[{metric: pass_all_k, column: ok, k: 2, compare: [predictions, baseline]}]",
)


def test_a_drop_is_explained_without_any_text(run, pytester):
    files = {"p.jsonl": agent(3, range(4, 80, 4)), "b.jsonl": agent(2)}
    for _ in range(2):
        outcome = run(AGENT, files, "--modelgate-html=r.html", "--modelgate-errors=wrong.csv")
    assert outcome.statuses == ["failed"]
    assert "got worse: ids t4, t8" in outcome.output
    assert "gather where topic=a" in outcome.output
    assert "left out" not in outcome.output
    (analysis,) = outcome.record["analyses"]
    assert analysis["broken"]["rows"][0] == ["t4", "0", "1", "a"]
    assert [section["title"] for section in analysis["sections"]] == [
        "Distribution of ok",
        "ok over k trials",
    ]
    assert "The best is b.jsonl (baseline)" in outcome.record["studies"][0]["reading"]
    assert not any(
        "secret" in (pytester.path / name).read_text("utf-8")
        for name in ("r.html", "wrong.csv", "record.json")
    )
    pasted = AGENT.split("gates:")[0] + "gates:\n" + analysis["weak_slices"][0]["gate"]
    assert run(pasted).statuses == ["failed"]
    assert "secret 4" in json.dumps(
        run(AGENT.replace("[topic]", "[prompt]"), None, "--modelgate-html=r.html").record
    )


def test_trials_are_promoted(run, cli):
    text = AGENT + "  - {metric: pass_all_k, column: ok, k: 2, max_regression: 0.01}\n"
    assert run(text, {"p.jsonl": agent(3), "b.jsonl": agent(2, [9])}).statuses == ["passed"] * 2
    assert "240 rows" in cli("promote").success
    assert [check["change"] for check in run().checks] == [0, 0]


def test_a_python_test_measures_columns(run):
    test = """
def test_it(modelgate):
    rows = modelgate.load("p.jsonl", task="scored")
    assert rows.metric("pass_at_k", column="ok", k=3) == 79 / 80
    modelgate.check(rows, "mean", column="ok", by="topic", min=0.5)
"""
    assert run(None, {"p.jsonl": agent(3), "test_it.py": test}).statuses == ["passed"] * 4


@pytest.mark.parametrize("name", ["whole.eval", "whole.json.gz"])
def test_a_log_of_inspect_is_read(run, name):
    entries = [
        "mean, column: graded",
        "mean, column: rubric.facts",
        "pass_all_k, k: 2, column: graded",
        "rows",
    ]
    entries.append("mean, column: rubric.style, by: metadata.topic")
    outcome = run(scored(*(f"metric: {each}, min: 0" for each in entries), predictions=LOGS / name))
    assert outcome.values == pytest.approx([2 / 3, 0.5, 1 / 3, 6, 0.4, 0.3])


def test_an_errored_sample_is_a_failed_row_and_stays_one_when_promoted(run, cli):
    log = {"log.eval": (LOGS / "errored.eval").read_bytes()}
    assert (
        "2 rows failed, at id 2"
        in run(scored("metric: mean, column: graded, min: 0", predictions="log.eval"), log).refusal
    )
    entries = "metric: mean, column: graded, on_error: 0, better: higher", "metric: failure_rate"
    text = scored(
        *(f"{each}, min: 0, max_regression: 0" for each in entries), predictions="log.eval", baseline="b.csv"
    )
    assert run(text, None, "--modelgate-no-baseline").values == pytest.approx([7 / 12, 1 / 6])
    assert cli("promote").success
    assert [check["reference"] for check in run().checks] == pytest.approx([7 / 12, 1 / 6])


def test_a_log_that_is_not_whole_is_refused(run):
    whole = json.loads(gzip.decompress((LOGS / "whole.json.gz").read_bytes()))
    files = {
        "cancelled.json": json.dumps(whole | {"status": "cancelled"}),
        "short.json": json.dumps(whole | {"samples": whole["samples"][1:]}),
        "cut.eval": (LOGS / "whole.eval").read_bytes()[:9000],
    }
    faults = {
        "cancelled.json": "status cancelled",
        "short.json": "11 of its 12",
        "cut.eval": "cannot be read",
        LOGS / "stopped.eval": "status error",
        LOGS / "unlogged.eval": "0 of its 12",
    }
    for path, words in faults.items():
        assert (
            words
            in run(
                scored("metric: mean, column: graded, on_error: 0, min: 0", predictions=path), files
            ).refusal
        )


def lm_eval(task="a"):
    return lines(
        {
            "doc_id": n,
            "target": "7",
            "filter": name,
            "metrics": ["exact_match"],
            "doc_hash": f"{task}{n}",
            "exact_match": float(n % every > 0),
        }
        for name, every in (("strict", 2), ("flexible", 10))
        for n in range(40)
    )


def test_the_filters_and_tasks_of_lm_eval_are_not_mixed(run):
    entry, files = (
        "metric: mean, column: exact_match, min: 0.1",
        {"p.jsonl": lm_eval(), "b.jsonl": lm_eval("b")},
    )
    assert "several filters" in run(scored(entry, predictions="p.jsonl"), files).refusal
    assert run(scored(f"{entry}, by: filter", predictions="p.jsonl")).values == [0.9, 0.5]
    first, second = (f"{{path: {name}, where: {{filter: strict}}}}" for name in files)
    assert run(scored(entry, predictions=first)).values == [0.5]
    assert (
        "doc_hash differs"
        in run(scored(entry, predictions=first, baseline=second, columns="{id: doc_id}")).refusal
    )


def promptfoo(prompts=1):
    """Twenty tests, twice each. Five fail an assertion, and one call breaks."""
    results = []
    for index in reversed(range(40)):
        test, reason = {"vars": {"q": f"secret {index // 2}"}}, 2 if index == 39 else int(index < 10)
        outcome = {
            "success": not reason,
            "score": float(not reason),
            "latencyMs": 0 if reason == 2 else 100 + index,
        }
        error = {"error": "Expected output to contain"} if reason else {}
        results += [
            {
                "testIdx": index,
                "promptIdx": each,
                "testCase": test,
                **test,
                **outcome,
                "failureReason": reason,
                **error,
            }
            for each in range(prompts)
        ]
    return json.dumps({"evalId": "eval-1", "results": {"version": 3, "results": results}})


def test_in_promptfoo_a_failed_assertion_is_no_failed_row(run):
    entry = "metric: mean, column: success, on_error: skip, min: 0.1"
    text = scored(entry, "metric: failure_rate, max: 0.1", "metric: rows, min: 1", predictions="p.json")
    assert run(text, {"p.json": promptfoo()}).values == [0.75, 0.025, 20]
    by_hand = "{path: p.json, records: results.results}"
    assert run(scored(entry, predictions=by_hand)).values == [29 / 40]
    assert "format: promptfoo" in run(scored(entry, predictions=by_hand, columns="{error: error}")).refusal
    assert "where: {promptIdx: VALUE}" in run(text, {"p.json": promptfoo(2)}).refusal


LOAD_TEST = json.dumps(
    [{"error_code": None if n else 429, "end_to_end_latency_s": n and 2 + n / 50} for n in range(99)]
)


@pytest.mark.parametrize(
    ("name", "content", "flags", "written"),
    [
        ("p.eval", (LOGS / "errored.eval").read_bytes(), [], "column: graded, better: higher, on_error: 0"),
        ("p.jsonl", lm_eval(), [], "filter: strict"),
        ("p.json", promptfoo(2), ["--where", "promptIdx=1"], "column: success"),
        ("p.json", LOAD_TEST, [], "metric: failure_rate"),
        ("p.jsonl", agent(2).replace('"ok"', '"reward"'), [], "features: [topic]"),
        ("p.jsonl", agent(2).replace('"ok"', '"fine"'), ["--measure", "fine=higher"], "column: fine"),
    ],
    ids=["inspect", "lm-eval", "promptfoo", "llmperf", "rewards", "told"],
)
def test_init_writes_gates_that_pass(run, write, pytester, name, content, flags, written):
    write({name: content, f"old-{name}": content})
    assert main(["init", name, "--baseline", f"old-{name}", *flags]) == 0
    text = (pytester.path / "modelgate.yaml").read_text()
    assert all(words in text for words in ("task: scored", "max_regression", written)), text
    assert set(run().statuses) == {"passed"}
    assert main(["report", name, f"old-{name}", *flags]) == 0


@pytest.mark.parametrize("ids", [False, True])
def test_init_pairs_only_runs_that_have_ids(run, write, pytester, ids):
    rows = [
        ({"id": n} if ids else {}) | {"end_to_end_latency_s": 1 + n / 50, "error": None} for n in range(50)
    ]
    rows[0]["error"] = {"message": "x", "code": 429}
    write(dict.fromkeys(["p.jsonl", "b.jsonl"], lines(rows)))
    assert main(["init", "p.jsonl", "--baseline", "b.jsonl"]) == 0
    text = (pytester.path / "modelgate.yaml").read_text()
    assert ("paired: false" in text, "error: error" in text) == (not ids, True)
    assert run(None, {"p.jsonl": lines(rows[: None if ids else -1])}).result.ret == 0


def test_init_tells_of_measure_where_there_is_no_truth(write, capsys):
    write({"p.jsonl": lines({"id": n, "latency": 1 + n / 50, "error": None} for n in range(50))})
    assert main(["init", "p.jsonl"]) != 0
    assert "--measure COLUMN=higher" in "".join(capsys.readouterr())
    assert main(["init", "p.jsonl", "--measure", "latency=lower"]) == 0


def test_failed_rows_that_have_answers_are_counted_in_a_note(run):
    files = {"p.csv": "y_true,y_pred,error\n1,1,\n0,0,boom\n0,0,boom\n"}
    outcome = run(gates("metric: accuracy, min: 0.5", columns="{error: error}"), files)
    assert "p.csv has 2 failed rows, whose answers are judged as saved. Nothing here limits" in outcome.output
