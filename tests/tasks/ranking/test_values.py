"""The metrics agree with trec_eval, whatever the layout and the format."""

import json

import numpy as np
import pandas as pd
import polars as pl
import pytest
import pytrec_eval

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

pytestmark = pytest.mark.usefixtures("pytester")
# pandas registers its Arrow types when first asked, and could not again after pytester has unloaded it.
pd.DataFrame().to_parquet()

MEASURES = {
    "ndcg": {"metric": "ndcg"},
    "map": {"metric": "map"},
    "recip_rank": {"metric": "mrr"},
    "set_recall": {"metric": "recall"},
    **{
        f"{theirs}_{k}": {"metric": ours, "k": k}
        for theirs, ours in {
            "ndcg_cut": "ndcg",
            "map_cut": "map",
            "P": "precision",
            "recall": "recall",
            "success": "hit_rate",
        }.items()
        for k in (1, 5, 50)
    },
}


def oracle(qrels, run, measure="ndcg", weights=None):
    by_query = pytrec_eval.RelevanceEvaluator(qrels, {measure}).evaluate(run)
    return pytest.approx(np.average([by_query[query][measure] for query in qrels], weights=weights), abs=1e-9)


def as_frames(qrels, run):
    shuffled = long_table(run, "y_score").sample(fraction=1, shuffle=True, seed=0)
    return {"predictions": shuffled, "truth": long_table(qrels, "y_true")}


def with_something_judged(qrels):
    """pytrec_eval reads outside its arrays for a query with only negative grades."""
    return {query: {**grades, "other": 0} for query, grades in qrels.items()}


@pytest.mark.parametrize("seed", range(12))
def test_every_measure_is_trec_evals(seed):
    qrels, run = searches(seed)
    found = checks(*MEASURES.values(), sources=as_frames(qrels, run))
    assert [check.value for check in found] == [
        oracle(with_something_judged(qrels), run, each) for each in MEASURES
    ]


@pytest.mark.parametrize("seed", range(3))
def test_exponential_gain_and_the_depth_of_mrr(seed):
    qrels, run = searches(seed)
    gates = {"metric": "ndcg", "k": 5, "gain": "exponential"}, {"metric": "mrr", "k": 3}
    raised = {
        query: {item: 2 ** max(grade, 0) - 1 for item, grade in each.items()} for query, each in qrels.items()
    }
    cut = {query: {item: scores[item] for item in in_order(scores)[:3]} for query, scores in run.items()}
    assert [check.value for check in checks(*gates, sources=as_frames(qrels, run))] == [
        oracle(raised, run, "ndcg_cut_5"),
        oracle(raised, cut, "recip_rank"),
    ]


QRELS, RUN = searches(20)
QRELS = with_something_judged(QRELS)
ROWS = records(QRELS, RUN)


def with_rankings(convert):
    return pd.DataFrame([row | {"y_pred": convert(row["y_pred"])} for row in ROWS])


def numbers(items):
    return np.array(items, int)


def saved_by_polars(path):
    pairs = [[{"key": item, "value": grade} for item, grade in row["y_true"].items()] for row in ROWS]
    pl.DataFrame({"y_true": pairs, "y_pred": [row["y_pred"] for row in ROWS]}).write_parquet(path)


@pytest.mark.parametrize(
    ("name", "save"),
    [
        ("p.jsonl", lambda path: path.write_text(lines(ROWS))),
        ("p.json", lambda path: path.write_text(json.dumps(ROWS))),
        ("p.json", lambda path: path.write_text(json.dumps({row["id"]: row for row in ROWS}))),
        ("p.json", pd.DataFrame(ROWS).to_json),
        ("p.csv", pd.DataFrame(ROWS).to_csv),
        ("p.csv", with_rankings(np.array).to_csv),
        ("p.csv", with_rankings(numbers).to_csv),
        ("p.csv", with_rankings(tuple).to_csv),
        ("p.csv", with_rankings(lambda items: np.array(items, float)).to_csv),
        ("p.csv", with_rankings(lambda items: list(numbers(items))).to_csv),
        ("p.csv", with_rankings(lambda items: repr(numbers(items))).to_csv),
        ("p.parquet", with_rankings(numbers).to_parquet),
        ("p.parquet", saved_by_polars),
    ],
)
def test_lists_and_mappings_in_any_file(pytester, name, save):
    save(pytester.path / name)
    assert value(predictions=name) == oracle(QRELS, RUN)


@pytest.mark.parametrize("data", [ROWS, with_rankings(numbers), pl.from_pandas(pd.DataFrame(ROWS))], ids=type)
def test_data_in_memory(data):
    assert value(sources={"predictions": data}) == oracle(QRELS, RUN)


def test_mappings_by_query_as_pytrec_eval_takes_them():
    qrels = {
        query: {np.int64(item): grade for item, grade in each.items() if item != "other"}
        for query, each in QRELS.items()
    }
    assert value(sources={"predictions": RUN, "truth": qrels}) == oracle(QRELS, RUN)


def test_an_item_may_look_like_a_list():
    assert value("mrr", sources={"predictions": [{"y_true": ["b"], "y_pred": ["[a]", "b"]}]}) == 0.5


RUNS = {
    "p.trec": trec_run(RUN),
    "p.csv": long_table(RUN, "y_score").cast({"item": float}).write_csv(),
    "p.json": json.dumps(RUN),
    "lists.json": json.dumps({query: list(map(int, in_order(scores))) for query, scores in RUN.items()}),
    "p.jsonl": lines({"id": query, "y_pred": in_order(RUN[query])} for query in reversed(RUN)),
}
TRUTHS = {
    "t.qrels": trec_qrels(QRELS),
    "t.csv": long_table(QRELS, "y_true").write_csv(),
    "t.json": json.dumps(QRELS),
    "t.jsonl": lines({"id": query, "y_true": grades} for query, grades in QRELS.items()),
}


@pytest.mark.parametrize("run", RUNS)
@pytest.mark.parametrize("truth", TRUTHS)
def test_any_two_layouts_go_together(write, run, truth):
    write(RUNS | TRUTHS)
    assert value(predictions=run, truth=truth) == oracle(QRELS, RUN)


@pytest.mark.parametrize(
    "change",
    [
        lambda text: text.replace(" ", "\t"),
        lambda text: text.replace(" ", " \t  ").replace("\n", " \r\n  "),
        lambda text: "# a comment\n\n" + text.replace("\n", " more junk\n\n"),
        lambda text: "\ufeff" + text.rstrip(),
    ],
)
def test_trec_files_take_any_white_space(write, change):
    write({"p.trec": change(trec_run(RUN)), "t.qrels": change(trec_qrels(QRELS))})
    assert value(predictions="p.trec", truth="t.qrels") == oracle(QRELS, RUN)


@pytest.mark.parametrize("line", ["q1 Q0 b 2", "q1 Q0 b 2 high name"])
def test_a_broken_trec_line_is_named(write, line):
    write({"p.trec": f'q1 Q0 "a#1 1 0.5 name\n\n{line}\n', "t.qrels": 'q1 0 "a#1 1\n'})
    assert "no number as its score at line 3" in refusal(predictions="p.trec", truth="t.qrels")


def test_a_run_is_no_truth(write):
    write({"p.trec": trec_run(RUN), "t.trec": trec_run(RUN)})
    assert "must come from another file" in refusal(predictions="p.trec", truth="t.trec")


def test_weights_and_slices_are_of_queries():
    frames, weights = as_frames(QRELS, RUN), range(1, len(QRELS) + 1)
    frames["truth"] = frames["truth"].with_columns(
        w=pl.col("id").replace_strict(dict(zip(QRELS, weights, strict=True))),
        long=pl.col("id").str.len_chars() > 2,
    )
    gates = {"metric": "map"}, {"metric": "map", "by": "long", "weighted": False}
    whole, _, long = checks(*gates, sources=frames, columns={"weight": "w"})
    assert whole.value == oracle(QRELS, RUN, "map", weights)
    assert (long.rows, long.value) == (
        2,
        oracle({query: QRELS[query] for query in ("q10", "q11")}, RUN, "map"),
    )


@pytest.mark.parametrize(
    ("truth", "predicted", "keys"),
    [
        ("b", "\"['a', 'b']\"", {}),
        ("\"{'b'}\"", '"[a, b]"', {}),
        ("b c", "a|b c", {"separator": "|"}),
        ("b", "a b", {"separator": " "}),
        ('"[""it\'s, b""]"', "\"['a' 'it\\'s, b']\"", {}),
        ("1.0", "[01 +1]", {}),
    ],
)
def test_cells_as_people_write_them(write, truth, predicted, keys):
    write({"p.csv": f"id,y_true,y_pred\nq1,{truth},{predicted}\n"})
    assert value("mrr", predictions={"path": "p.csv", **keys}) == 0.5


@pytest.mark.parametrize(
    ("predicted", "advice"),
    [
        ("a b", "separator: ' '"),
        ("\"{'a', 'b'}\"", "no order"),
        ("[1 2 ... 8 9]", "tolist"),
        ("\"['a', 'b\"", "cut off"),
        ("\"[('a', 0.9)]\"", "only the id"),
        ("\"['a', None]\"", "blank item"),
        ("\"[1, '1', 2]\"", "lists 1 twice for query q1"),
        ("\"{'a': nan}\"", "no number"),
    ],
)
def test_cells_that_are_no_ranking(write, predicted, advice):
    write({"p.csv": f"id,y_true,y_pred\nq1,b,{predicted}\n"})
    assert advice in refusal(predictions="p.csv")


def test_records_in_a_list_are_refused(write):
    write({"p.jsonl": lines([{"y_true": ["a"], "y_pred": [{"id": "a", "score": 1}]}])})
    assert "only the id" in refusal(predictions="p.jsonl")


def test_each_row_of_a_truth_may_be_a_relevant_item(write):
    write({"p.csv": "id,item,y_score\n1,a,0.9\n1.0,b,0.8\n", "t.csv": "id,film\n1,b\n1,c\n"})
    truth = {"path": "t.csv", "columns": {"item": "film", "truth": "film"}}
    assert value("map", predictions="p.csv", truth=truth) == 0.25
    assert "item: ITEM" in refusal(predictions="p.csv", truth={"path": "t.csv", "columns": {"truth": "film"}})
