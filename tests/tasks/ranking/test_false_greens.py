"""Inputs that would flatter a ranking, each beside its honest neighbour."""

import polars as pl
import pytest

from tests.tasks.ranking.runs import (
    checks,
    in_order,
    lines,
    long_table,
    records,
    refusal,
    searches,
    trec_qrels,
    trec_run,
    value,
)
from tests.tools import gates

QRELS, RUN = searches(0, queries=40, skill=2)
FILES = {"predictions": "p.trec", "truth": "t.qrels"}
NO_WORSE = {"metric": "ndcg", "max_regression": 0.01}


@pytest.fixture(autouse=True)
def _files(write):
    write({"p.trec": trec_run(RUN), "t.qrels": trec_qrels(QRELS)})


def status(gate=NO_WORSE, **keys):
    (check,) = checks(gate, **keys)
    return check.status


def without(nested, *queries):
    return {query: each for query, each in nested.items() if query not in queries}


def ranks(column):
    ranked = {
        query: {item: rank for rank, item in enumerate(in_order(each), 1)} for query, each in RUN.items()
    }
    return long_table(ranked, column)


@pytest.mark.parametrize("column", ["rank", "y_score"])
def test_ranks_are_not_taken_for_scores(write, column):
    write({"b.csv": ranks(column).write_csv()})
    source = {"path": "b.csv", "columns": {"score": column}}
    assert f"{{predicted: {column}, score: []}}" in refusal(predictions=source, truth="t.qrels")
    as_ranks = {"path": "b.csv", "columns": {"predicted": column, "score": []}}
    assert value(predictions=as_ranks, truth="t.qrels") == value(**FILES)
    assert value(predictions=source | {"score_type": "raw"}, truth="t.qrels") < value(**FILES)


def test_scores_are_not_taken_for_ranks(write):
    write({"b.csv": long_table(RUN, "y_pred").write_csv()})
    assert "columns: {score: y_pred}" in refusal(predictions="b.csv", truth="t.qrels")
    assert value(predictions="b.csv", truth="t.qrels", columns={"score": "y_pred"}) == value(**FILES)


def changed(item=str, score=float):
    return {
        query: {item(name): score(each) for name, each in scores.items()} for query, scores in RUN.items()
    }


@pytest.mark.parametrize(
    ("baseline", "cause"),
    [
        (changed(score=lambda score: 100.5 - score), "better backwards"),
        (changed(item="doc{}".format), "finds no relevant item"),
        (changed(item=lambda name: name.zfill(2)), "spell them alike"),
        ({query.upper(): scores for query, scores in RUN.items()}, "none of its queries has a truth"),
        (without(RUN, *list(RUN)[20:]), "no ranking for 20 of 40"),
    ],
)
def test_a_misread_baseline_is_no_reference(write, baseline, cause):
    write({"b.trec": trec_run(baseline)})
    assert cause in refusal(NO_WORSE, **FILES, baseline="b.trec", invalid_predictions="wrong")


@pytest.mark.parametrize("seed", range(5))
def test_a_baseline_may_rank_at_random(write, seed):
    qrels, run = searches(seed, queries=40, skill=0)
    write({"t.qrels": trec_qrels(qrels), "b.trec": trec_run(run), "p.trec": trec_run(searches(seed, 40)[1])})
    assert status(**FILES, baseline="b.trec") == "passed"


@pytest.mark.parametrize(("item", "expected"), [("d9", "passed"), ("1", "error"), ("D1", "error")])
def test_a_baseline_may_miss_a_few_queries_if_its_ids_look_right(write, item, expected):
    write({"p.csv": "id,y_true,y_pred\nq,d1,d1\n", "b.csv": f"id,y_pred\nq,{item}\n"})
    assert status(predictions="p.csv", baseline="b.csv") == expected


def test_a_shuffled_baseline_without_ids_is_no_reference(write):
    rows = [{"y_true": [f"d{n}"], "y_pred": [f"d{n}", "d0"][: 1 + bool(n)]} for n in range(60)]
    rankings = [{"y_pred": row["y_pred"]} for row in rows]
    write(
        {
            "p.jsonl": lines(rows),
            "b.jsonl": lines(rankings),
            "moved.jsonl": lines(rankings[1:] + rankings[:1]),
        }
    )
    assert status(predictions="p.jsonl", baseline="b.jsonl") == "passed"
    assert status(predictions="p.jsonl", baseline="moved.jsonl") == "error"


def test_a_dropped_query_is_an_error_or_scores_0(write, run):
    write({"p.trec": trec_run(without(RUN, "q3")), "rest.qrels": trec_qrels(without(QRELS, "q3"))})
    assert "no ranking for 1 query with a truth: q3" in refusal(**FILES)
    outcome = run(gates("metric: ndcg, min: 0.1", task="ranking", invalid_predictions="wrong", **FILES))
    assert outcome.values == [pytest.approx(value(predictions="p.trec", truth="rest.qrels") * 39 / 40)]
    assert "scores 0 where it has no ranking" in outcome.output


def test_a_dropped_query_cannot_leave_its_slice(write):
    kind = pl.col("id").str.len_chars().alias("kind")
    write({"p.csv": long_table(without(RUN, "q3"), "y_score").with_columns(kind).write_csv()})
    write({"t.csv": long_table(QRELS, "y_true").with_columns(kind).write_csv()})
    gate, keys = (
        {"metric": "ndcg", "where": {"kind": 2}},
        {"predictions": "p.csv", "invalid_predictions": "wrong"},
    )
    assert "save it with the truth" in refusal(gate, truth="t.qrels", **keys)
    assert checks(gate, truth="t.csv", **keys)[0].rows == 10


@pytest.mark.parametrize("has_truth", [True, False])
def test_a_query_dropped_with_its_truth_still_shows_in_the_baseline(write, has_truth):
    rows = records(QRELS, RUN)
    baseline = rows if has_truth else [{"id": row["id"], "y_pred": row["y_pred"]} for row in rows]
    write({"p.jsonl": lines(rows[1:]), "b.jsonl": lines(baseline)})
    assert "q0" in refusal(NO_WORSE, predictions="p.jsonl", baseline="b.jsonl", invalid_predictions="wrong")


def test_queries_without_truth_are_left_out_and_those_with_nothing_relevant_are_not(run):
    truths = {"a": {"x": 1}, "b": None, "c": {}, "d": [], "e": {"x": 0}}
    rows = [{"id": query, "y_true": truth, "y_pred": ["x"]} for query, truth in truths.items()]
    files = {
        "p.jsonl": lines(rows),
        "b.jsonl": lines({"id": query, "y_pred": ["y", "x"]} for query in truths),
    }
    text = gates("metric: mrr, max_regression: 0", task="ranking", predictions="p.jsonl", baseline="b.jsonl")
    outcome = run(text, files)
    assert [(check["rows"], check["value"], check["reference"]) for check in outcome.checks] == [
        (4, 0.25, 0.125)
    ]
    assert "left out 1 query of p.jsonl without a truth: b" in outcome.output


def test_a_baseline_with_another_truth_is_refused(write):
    write({"b.jsonl": lines(records(QRELS | {"q5": {"new": 1}}, RUN))})
    assert "true label differs between t.qrels and b.jsonl at id q5" in refusal(
        NO_WORSE, **FILES, baseline="b.jsonl"
    )


def test_a_query_that_is_lacking_has_no_other_truth(write):
    write({"p.jsonl": lines(records(QRELS, without(RUN, "q3")))})
    assert value(predictions="p.jsonl", truth="t.qrels", invalid_predictions="wrong") < value(**FILES)


def test_a_model_that_finds_nothing_is_told_to_compare_ids(write, run):
    write({"p.trec": trec_run(changed(item="doc{}".format))})
    assert "have the ids of the truth" in run(gates("metric: map, min: 0.1", task="ranking", **FILES)).output


@pytest.mark.parametrize(("queries", "expected"), [(20, "failed"), (200, "passed")])
def test_worst_case_allows_for_an_unseen_query_that_breaks(queries, expected):
    rows = [{"id": n, "y_true": {"a": 9, "b": 1}, "y_pred": ["a", "b"][: 1 + n % 2]} for n in range(queries)]
    gate = {"metric": "ndcg", "max_regression": 0.05, "judge": "worst_case"}
    assert status(gate, sources={"predictions": rows, "baseline": list(rows)}) == expected


def with_grades(run):
    return long_table(run, "y_score").join(long_table(QRELS, "y_true"), ["id", "item"], "left")


def test_grades_that_were_joined_to_the_run_are_no_truth(write):
    write({"p.csv": with_grades(RUN).write_csv()})
    assert "set truth" in refusal(predictions="p.csv")
    assert value(predictions="p.csv", truth="t.qrels") == value(**FILES)


def test_a_model_does_not_choose_its_own_truth(write):
    top = {query: {item: each[item] for item in in_order(each)[:3]} for query, each in RUN.items()}
    write({name: with_grades(run).fill_null(0).write_csv() for name, run in (("p.csv", top), ("b.csv", RUN))})
    assert "could miss nothing" in refusal({"metric": "recall", "k": 3}, predictions="p.csv")
    for baseline in ("b.csv", "p.trec"):
        assert "choose its own truth" in refusal(NO_WORSE, predictions="p.csv", baseline=baseline)
        assert status(predictions="p.csv", baseline=baseline, truth="t.qrels") == "failed"


def test_two_rerankers_of_the_same_items_need_no_other_truth(write):
    write({"p.csv": with_grades(RUN).fill_null(0).with_columns(old=pl.col("y_score") // 2).write_csv()})
    assert status(predictions="p.csv", baseline={"path": "p.csv", "columns": {"score": "old"}}) == "passed"


def test_keeping_the_top_rows_of_a_run_leaves_the_truth_whole(write):
    write({"p.csv": "id,item,y_true,y_score\nq,a,1,0.9\nq,b,1,0.1\n"})
    top = {"path": "p.csv", "where": {"y_score": {"min": 0.5}}}
    assert value("recall", predictions=top, truth="p.csv") == 0.5


@pytest.mark.parametrize(
    ("run", "qrels", "cause"),
    [
        ("q Q0 a 1 2 x\nq Q0 a 2 1 x\n", "q 0 a 1\n", "lists a twice for query q"),
        ("q Q0 a 1 2 x\n", "q 0 a 1\nq 0 a 0\n", "lists a twice for query q"),
        ("q Q0 a 1 2 x\nq Q0 b 2 NaN x\n", "q 0 a 1\n", "finite number"),
        ("q Q0 a 1 2 x\n", "q 0 a 0.5\n", "no item relevant"),
    ],
)
def test_files_that_cannot_be_judged(write, run, qrels, cause):
    write({"p.trec": run, "t.qrels": qrels})
    assert cause in refusal(**FILES)


@pytest.mark.parametrize("baseline", ["b.trec", "b.jsonl"])
def test_new_and_rejudged_queries_are_compared_only_within_test_set(write, baseline):
    old = without(RUN, "q1", "q2")
    write({"b.trec": trec_run(old), "b.jsonl": lines(records(QRELS | {"q5": {"new": 1}}, old))})
    (check,) = checks(
        NO_WORSE, **FILES, baseline=baseline, test_set={"max_added": 0.1, "max_relabelled": 0.1}
    )
    assert (check.status, check.rows, check.shared_rows, check.change) == ("passed", 40, 38, 0)
    assert status(**FILES, baseline=baseline, test_set={"max_added": 0.01, "max_relabelled": 0.1}) == "error"
    only_added = status(**FILES, baseline=baseline, test_set={"max_added": 0.1})
    assert only_added == ("passed" if baseline == "b.trec" else "error")
