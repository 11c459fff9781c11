"""mean, quantile, failure_rate and model_bytes, which every task has."""

import json

import numpy as np
import polars as pl
import pytest

import pytest_modelgate as modelgate
from tests.tools import csv, gates


def checks(frame, *entries, baseline=None, **top):
    sources = {"predictions": pl.DataFrame(frame)} | (
        {"baseline": pl.DataFrame(baseline)} if baseline else {}
    )
    return modelgate.run({"task": "scored", "gates": list(entries), **top}, **sources).checks


@pytest.mark.parametrize("seed", range(8))
def test_values_are_those_of_numpy(seed):
    random = np.random.default_rng(seed)
    rows = random.integers(1, 40)
    x, at = random.lognormal(size=rows).round(seed % 3), [0, 1, *random.random(3).tolist()]
    count, weight = random.integers(1, 5, rows), random.random(rows)
    entries = [{"metric": "quantile", "column": "x", "at": each, "max": 1e3} for each in at]
    entries.append({"metric": "mean", "column": "x", "max": 1e3})
    frame = {"x": x, "n": count, "w": weight, "same": np.full(rows, 0.3)}
    for columns, values in (({}, x), ({"count": "n"}, x.repeat(count)), ({"weight": "same"}, x)):
        found = checks(frame, *entries, columns=columns)
        assert [each.value for each in found] == pytest.approx([*np.quantile(values, at), values.mean()])
        assert all(each.interval[0] <= each.value <= each.interval[1] for each in found)
    assert checks(frame, entries[-1], columns={"weight": "w"})[0].value == pytest.approx(
        np.average(x, weights=weight)
    )


def test_a_weight_moves_a_quantile():
    entry = {"metric": "quantile", "column": "x", "at": 0.5, "max": 9}
    assert checks({"x": [1, 2, 3, 4, 5], "w": [1, 1, 1, 1, 20]}, entry, columns={"weight": "w"})[0].value == 5


@pytest.mark.parametrize("blank", ["null", "NaN", '"NaN"', '""', '"None"'])
def test_a_blank_of_any_spelling_is_a_failed_row(run, blank):
    rows = "".join(f'{{"id": {n}, "x": {x}}}\n' for n, x in enumerate([1, blank, 3]))
    entries = [
        f"metric: mean, column: x, min: 0{more}" for more in ("", ", on_error: skip", ", on_error: -1")
    ]
    outcome = run(
        gates(*entries, "metric: failure_rate, column: x, max: 0.1", predictions="p.jsonl"), {"p.jsonl": rows}
    )
    assert outcome.statuses == ["error", "passed", "passed", "failed"]
    assert outcome.values[1:] == pytest.approx([2, 1, 1 / 3])
    assert "1 row failed, at id 1. Set on_error" in outcome.checks[0]["message"]
    assert outcome.checks[1]["details"] == ["1 failed row skipped: id 1"]


@pytest.mark.parametrize("cell", ["timeout", "inf", "A private answer of some length"])
def test_what_is_no_number_is_never_skipped(run, cell):
    outcome = run(
        gates("metric: mean, column: x, on_error: skip, max: 5"), {"p.csv": f"id,x\n1,2\n2,{cell}\n"}
    )
    assert "line 3" in outcome.refusal
    assert "private" not in outcome.output


@pytest.mark.parametrize(
    ("errors", "rate"),
    [
        ([None, "boom"], 0.5),
        ([False, True], 0.5),
        ([0, 429], 0.5),
        ([None, 0], 0.5),
        (["None", ""], 0),
        ([500, 500], 1),
    ],
)
def test_what_marks_a_failure(errors, rate):
    entry = {"metric": "failure_rate", "max": 0.1}
    assert checks({"id": [1, 2], "e": errors}, entry, columns={"error": "e"})[0].value == rate


def test_failures_with_no_latency_need_their_role(run):
    files = {"p.csv": csv("ms,error_code", {"900,": 2, "0,429": 8})}
    limit = "metric: mean, column: ms, max: 500"
    assert "columns: {error: error_code}" in run(gates(limit), files).refusal
    assert (
        "its blank rows would count as failed"
        in run(gates("metric: failure_rate, column: error_code, max: 0.5")).refusal
    )
    assert "nothing says which rows failed" in run(gates("metric: failure_rate, max: 0.5")).refusal
    assert run(gates(f"{limit}, on_error: skip", columns="{error: error_code}")).values == [900]
    assert run(gates(limit, columns="{error: []}")).values == [180]


@pytest.mark.parametrize("rows", [{"10,0.5": 2, "1,0.7": 2}, {"10,": 2, "9,wrong unit": 2}])
def test_a_harmless_column_called_error_is_not_refused(run, rows):
    assert run(gates("metric: mean, column: ms, max: 50"), {"p.csv": csv("ms,error", rows)}).statuses == [
        "passed"
    ]


def test_a_row_of_only_blanks_is_not_dropped_unseen(run):
    files = {"p.csv": "x,y\n1,2\n,\n3,4\n", "p.json": '[{"x": 1, "y": 2}, {"x": null, "y": null}]'}
    for name in files:
        assert (
            "may have failed"
            in run(gates("metric: mean, column: x, min: 0", predictions=name), files).refusal
        )
    assert run(gates("metric: mean, column: x, min: 0"), {"p.csv": "x,y\n1,2\n\n3,4\n\n"}).values == [2]


def test_only_the_baseline_may_lack_the_column_of_errors(run):
    text = gates("metric: failure_rate, max_regression: 0.1", baseline="b.csv", columns="{error: e}")
    marked, plain = "id,e\n1,\n2,boom\n", "id,why\n1,\n2,\n"
    assert "no column e" in run(text, {"p.csv": plain, "b.csv": marked}).refusal
    assert run(text, {"p.csv": marked, "b.csv": plain}).statuses == ["failed"]


def test_a_column_may_have_a_ratio_between_slices():
    entry = {"metric": "mean", "column": "x", "by": "g", "min_ratio": 0.8}
    assert checks({"g": list("ab"), "x": [2, 4]}, entry)[-1].value == 0.5


def test_skipping_the_hard_rows_is_no_improvement():
    entry = {"metric": "mean", "column": "x", "on_error": "skip", "better": "higher", "max_regression": 0.5}
    (check,) = checks(
        {"id": [1, 2, 3, 4], "x": [8, 8, None, None]}, entry, baseline={"id": [4, 3, 2, 1], "x": [1, 1, 9, 9]}
    )
    assert (check.status, check.reference, check.change, check.rows, check.shared_rows) == (
        "failed",
        9,
        -1,
        4,
        2,
    )
    assert "got worse: ids 1 and 2" in check.details


def test_a_slice_that_failed_wholly_does_not_shrink_out_of_its_check():
    entry = {"metric": "mean", "column": "x", "on_error": "skip", "min": 0, "by": "g", "min_rows": 2}
    found = checks({"g": list("aabb"), "x": [1, 1, None, None]}, entry)
    assert [check.status for check in found] == ["passed", "error"]


def test_one_wild_latency_does_not_excuse_a_slower_model():
    old = np.linspace(100, 110, 30)
    entry = {"metric": "mean", "column": "x", "better": "lower", "max_regression": 1, "judge": "best_case"}
    assert checks({"x": np.append(old[:-1] + 50, 1e5)}, entry, baseline={"x": old})[0].status == "failed"


def test_few_rows_prove_nothing_of_the_tail_and_many_do():
    entry = {"metric": "quantile", "column": "x", "at": 0.99, "max": 1.2, "judge": "worst_case"}
    assert [checks({"x": np.linspace(0, 1, rows)}, entry)[0].status for rows in (15, 2000)] == [
        "failed",
        "passed",
    ]


def test_a_best_case_that_no_scores_could_fail_is_an_error():
    entry = {"metric": "mean", "column": "x", "min": 0.4, "judge": "best_case"}
    assert [checks({"x": [1] * rows}, entry)[0].status for rows in (3, 30)] == ["error", "passed"]


@pytest.mark.parametrize(
    ("entry", "words"),
    [
        ("metric: mean, column: x, better: lower, min: 0", "min alone would pass the worst model"),
        ("metric: mean, column: x, max_regression: 0.1", "needs better"),
        ("metric: mean, column: x, better: higher, max_regression: 2", "for 2%, write 0.02"),
        ("metric: mean, column: x, better: higher, min_improvement: 0, against: trivial", "constant model"),
        ("metric: mean, min: 0", "needs the key column"),
        ("metric: mean, column: z, min: 0", "there is no column z"),
        ("metric: model_bytes, max: 5", "needs model"),
    ],
)
def test_a_gate_that_checks_nothing_is_refused(run, entry, words):
    files = dict.fromkeys(["p.csv", "b.csv"], "id,x\n1,0.5\n2,1\n")
    assert words in run(gates(entry, baseline="b.csv"), files).refusal


def test_two_models_in_one_file_do_not_share_a_column(run):
    text = gates(
        "metric: mean, column: ms, better: lower, max_regression: 1",
        baseline="{path: p.csv, columns: {predicted: old}}",
    )
    assert (
        "same columns of the same file"
        in run(text, {"p.csv": "y_true,y_pred,old,ms\n1,1,1,5\n0,0,1,7\n"}).refusal
    )


def test_a_gate_on_answers_still_needs_the_truth(run):
    text = gates("metric: mean, column: ms, max: 9", "metric: accuracy, min: 0.5")
    assert "no column y_true" in run(text, {"p.csv": "y_pred,ms\n1,5\n"}).refusal


def test_the_size_of_a_folder_is_that_of_its_files(run):
    files = {"p.csv": "y_true,y_pred\n1,1\n", "m/a": "123", "m/deep/b": "45"}
    outcome = run(gates("metric: model_bytes, max: 4", model="m"), files, "--modelgate-html=r.html")
    assert (outcome.statuses, outcome.values) == (["failed"], [5])
    assert "left out" not in outcome.output


@pytest.mark.parametrize("baseline", ["b.csv", "b.json", "b.parquet"])
@pytest.mark.parametrize("answers", [{}, {"y_true": 1, "y_pred": 1, "y_score": 0.9}])
def test_a_promoted_baseline_has_the_columns_and_failures(run, cli, pytester, baseline, answers):
    rows = [{"id": n, **answers, "ms": 10 * n, "e": "secret" if n == 0 else None} for n in range(4)]
    text = gates(
        "metric: quantile, column: ms, at: 0.5, on_error: skip, better: lower, max_regression: 1",
        "metric: failure_rate, max: 0.5, max_regression: 0.1",
        predictions="{path: p.json, columns: {error: e}}",
        baseline=baseline,
    )
    first = run(text, {"p.json": json.dumps(rows)}, "--modelgate-no-baseline", "--modelgate-html=r.html")
    assert "left out" not in first.output
    assert cli("promote").success
    assert b"secret" not in (pytester.path / baseline).read_bytes()
    assert [(check["reference"], check["change"]) for check in run().checks] == [(20, 0), (0.25, 0)]
    assert cli("promote").success


def test_a_failure_rate_counts_the_blanks_of_every_measured_column():
    frame = {"id": [1, 2, 3, 4], "a": [1, None, 1, 1], "b": [1, 1, None, 1], "e": [None, None, None, "x"]}
    a, b = ({"metric": "mean", "column": name, "on_error": "skip", "min": 0} for name in "ab")
    rate = {"metric": "failure_rate", "max": 0.1}
    found = [checks(frame, rate, *more, columns={"error": "e"})[0] for more in ([], [a], [a, b], [b, a])]
    assert [check.value for check in found] == [0.25, 0.5, 0.75, 0.75]
    assert len({check.key for check in found}) == 3
    assert checks(frame, rate, a)[0].value == 0.25
    assert checks(frame, rate | {"column": "a"}, b)[0].value == 0.25


def test_failed_rows_show_in_every_output_of_a_check_that_passes(run, pytester):
    text = gates(
        "metric: mean, column: x, better: higher, on_error: skip, max_regression: 0.1", baseline="b.csv"
    )
    files = {"p.csv": "id,x\n1,\n2,\n3,1\n4,1\n", "b.csv": "id,x\n1,1\n2,1\n3,\n4,1\n"}
    outcome = run(text, files, "--modelgate-html=r.html", "--modelgate-markdown=r.md")
    assert outcome.statuses == ["passed"]
    for output in (
        outcome.output,
        *((pytester.path / name).read_text("utf-8") for name in ("r.html", "r.md")),
    ):
        assert "2 failed rows skipped: ids 1 and 2. Nothing here limits" in output
        assert "1 failed row skipped: id 3. A paired" in output
        assert "test sets" not in output
    assert "failed row" not in run(text, dict.fromkeys(files, "id,x\n1,1\n2,0\n")).output


@pytest.mark.parametrize(
    "errors",
    [
        ["429"] * 4,
        [429, 500, 429, 503],
        [0, 429, 429, 429],
        [0, 4, 14, 8],
        [None, *[{"message": "x", "code": 7}] * 3],
    ],
)
def test_no_kind_of_error_column_is_overlooked(run, errors):
    rows = [{"id": n, "ms": 0 if error else 900, "error": error} for n, error in enumerate(errors)]
    text = gates("metric: mean, column: ms, max: 500", predictions="p.json")
    assert "columns: {error: error}" in run(text, {"p.json": json.dumps(rows)}).refusal


@pytest.mark.parametrize("errors", [[3, 1, 2], [0, 2, 5], [0, 0, 0], [{"abs": 0.5}] * 3])
def test_sizes_of_errors_are_no_failures(errors):
    (check,) = checks({"ms": [5, 6, 7], "error": errors}, {"metric": "mean", "column": "ms", "max": 9})
    assert check.status == "passed"


@pytest.mark.parametrize("name", ["error", "error.message"])
@pytest.mark.parametrize("failures", [0, 3])
def test_an_error_may_be_an_object(run, cli, name, failures):
    rows = [{"id": n, "error": {"message": "x", "code": 429} if n < failures else None} for n in range(4)]
    text = gates(
        "metric: failure_rate, max_regression: 0.1, max: 0.8",
        predictions="p.json",
        baseline="b.csv",
        columns=f"{{error: {name}}}",
    )
    assert run(text, {"p.json": json.dumps(rows)}, "--modelgate-no-baseline").values == [failures / 4]
    assert cli("promote").success
    assert run().checks[0]["reference"] == failures / 4


@pytest.mark.parametrize("end", ['""\n""\n', "\n\n"])
def test_failed_rows_at_the_end_of_one_column_are_not_dropped(run, end):
    text = gates("metric: mean, column: x, min: 0.9", predictions="{path: p.csv, header: true}")
    assert "may have failed" in run(text, {"p.csv": "x\n1\n1\n" + end}).refusal
    assert run(text, {"p.csv": "x\n1\n1\n"}).values == [1]


def test_only_a_scored_task_speaks_of_prompts(run):
    entry, files = "metric: mean, column: ms, max: 3", {"p.csv": "y_pred,ms\n1,5\n0,6\n"}
    assert "2 rows" in run(gates(entry), files).output
    assert "2 prompts" in run(gates(entry, task="scored")).output


def test_a_python_test_has_the_failed_rows_of_its_checks_so_far(run):
    test = """
def test_it(modelgate):
    rows = modelgate.load({"id": [1, 2], "a": [1, 1], "b": [1, None]}, task="scored")
    for column in "ab":
        modelgate.check(rows, "mean", column=column, on_error="skip", min=0.5)
    modelgate.check(rows, "failure_rate", max=0.6)
"""
    outcome = run(None, {"test_it.py": test})
    assert outcome.values == [1, 1, 0.5]
    assert outcome.output.count("1 failed row skipped: id 2.") == 1
