"""From `init` to `promote`, with what a failure and the report say."""

import json

import polars as pl
import pytest

from pytest_modelgate import register_metric
from pytest_modelgate.cli import main
from pytest_modelgate.stats import CUSTOM_METRICS
from tests.tasks.ranking.runs import (
    checks,
    in_order,
    lines,
    long_table,
    records,
    searches,
    trec_qrels,
    trec_run,
)
from tests.tools import gates

QRELS, RUN = searches(1, queries=40, skill=2)
_, WORSE = searches(1, queries=40, skill=0.2)


def questions(broken):
    return lines(
        {
            "id": f"q{n}",
            "text": "a private question",
            "shop": "ab"[n >= 50],
            "y_true": [f"d{n}"],
            "y_pred": ["x", "y"] if n in broken else [f"d{n}", "x"],
        }
        for n in range(200)
    )


def test_a_failure_names_the_queries_and_their_slice_but_no_text(run, pytester):
    text = gates(
        "metric: mrr, max_regression: 0.01, judge: best_case",
        "metric: hit_rate, k: 1, min: 0.9",
        task="ranking",
        predictions="p.jsonl",
        baseline="b.jsonl",
        features="[shop]",
        studies="[{metric: ndcg, k: 2, compare: [predictions, baseline]}]",
    )
    files = {"p.jsonl": questions(range(10, 40)), "b.jsonl": questions([10])}
    outcome = run(text, files, "--modelgate-html=report.html", "--modelgate-errors=errors.csv")
    assert outcome.statuses == ["failed", "failed"]
    assert "queries that fell most: ids q11, q12" in outcome.output
    assert "lowest queries: ids q10, q11" in outcome.output
    assert "gather where shop=a" in outcome.output
    assert "left out" not in outcome.output
    assert "baseline" in outcome.record["studies"][0]["reading"]
    section = outcome.record["analyses"][0]["sections"][0]
    assert section["title"] == "mrr against k"
    assert section["lines"]["series"] == {"predictions": [0.85, 0.85], "baseline": [0.995, 0.995]}
    for name in ("report.html", "record.json", "errors.csv"):
        assert "private" not in (pytester.path / name).read_text("utf-8")


def test_the_constant_model_lists_the_most_popular_items():
    rows = [{"y_true": [item], "y_pred": [item, "z"], "kind": item} for item in "aaabbc"]
    gate = {"metric": "mrr", "of": "trivial"}
    found = checks(gate, gate | {"by": "kind"}, sources={"predictions": rows})
    assert [check.value for check in found] == pytest.approx([4 / 6, 1, 0.5, 0])


def test_too_few_queries_cannot_pass_for_noise():
    rows = [{"y_true": ["a"], "y_pred": ["a"]}]
    gate = {"metric": "ndcg", "min": 0.5, "judge": "best_case"}
    assert [checks(gate, sources={"predictions": rows * times})[0].status for times in (1, 20)] == [
        "error",
        "passed",
    ]


def test_a_metric_of_ones_own_gets_lists_and_mappings(monkeypatch):
    monkeypatch.setitem(CUSTOM_METRICS, "top_grade", None)

    @register_metric(direction="higher")
    def top_grade(truth, predicted):
        return sum(grades.get(items[0], 0) for grades, items in zip(truth, predicted, strict=True)) / len(
            truth
        )

    rows = [{"y_true": {"a": 3}, "y_pred": ["a"]}, {"y_true": {"a": 1}, "y_pred": ["b", "a"]}]
    assert checks({"metric": "top_grade"}, sources={"predictions": rows})[0].value == 1.5


def as_lists(run):
    return pl.DataFrame({"id": list(run), "y_pred": [json.dumps(in_order(each)) for each in run.values()]})


@pytest.mark.parametrize(
    ("name", "content", "keys"),
    [
        ("b.txt", trec_run(WORSE), ", format: trec"),
        ("b.csv", as_lists(WORSE).write_csv(), ""),
        ("b.csv", long_table(WORSE, "y_score").write_csv(), ""),
        (
            "b.csv",
            long_table(WORSE, "s").rename({"item": "doc"}).write_csv(),
            ", columns: {item: doc, score: s}",
        ),
        ("b.jsonl", lines(records(QRELS, WORSE)), ""),
        ("b.parquet", None, ""),
    ],
    ids=["trec", "lists", "long", "named", "jsonl", "new"],
)
def test_a_promoted_baseline_is_the_same_model(run, cli, name, content, keys):
    text = gates(
        "metric: ndcg, max_regression: 0.01",
        task="ranking",
        predictions="p.trec",
        truth="t.qrels",
        baseline=f"{{path: {name}{keys}}}",
        invalid_predictions="wrong",
    )
    answered = {query: scores for query, scores in RUN.items() if query != "q7"} | {"unjudged": {"a": 1}}
    files = {"p.trec": trec_run(answered), "t.qrels": trec_qrels(QRELS)} | (
        {name: content} if content else {}
    )
    first = [] if content else ["--modelgate-no-baseline"]
    assert run(text.replace("0.01", "0.01, min: 0.1"), files, *first).record["verdict"] == "passed"
    assert "promoted" in cli("promote").success
    outcome = run()
    assert outcome.checks[0]["change"] == 0
    assert f"{name} scores 0" in outcome.output


def named(table, *names):
    return table.rename(dict(zip(table.columns, names, strict=True))).write_csv()


@pytest.mark.parametrize(
    ("files", "arguments"),
    [
        (
            {"run.txt": trec_run(RUN), "qrels": trec_qrels(QRELS), "old.run": trec_run(WORSE)},
            "run.txt --truth qrels --baseline old.run",
        ),
        (
            {
                "p.csv": named(long_table(RUN, "s"), "qid", "doc_id", "score"),
                "t.csv": named(long_table(QRELS, "g"), "query-id", "corpus-id", "score"),
            },
            "p.csv --truth t.csv",
        ),
        (
            {
                "p.jsonl": lines(
                    {"query": f"what is {q}", "relevant": QRELS[q], "retrieved": in_order(RUN[q])}
                    for q in RUN
                )
            },
            "p.jsonl",
        ),
        ({"p.jsonl": lines(records(QRELS, RUN))}, "p.jsonl --task ranking"),
        ({"p.json": json.dumps(RUN), "t.json": json.dumps(QRELS)}, "p.json --truth t.json --task ranking"),
    ],
    ids=["trec", "long", "lists", "named", "nested"],
)
def test_init_recognises_its_files(run, write, pytester, files, arguments):
    write(files)
    assert main(["init", *arguments.split()]) == 0
    assert "what is" not in (pytester.path / "modelgate.yaml").read_text()
    outcome = run()
    assert outcome.record["verdict"] == "passed"
    (expected,) = checks({"metric": "ndcg", "k": 10}, sources={"predictions": records(QRELS, RUN)})
    assert outcome.values[:2] == [40, pytest.approx(expected.value)]


def test_init_leaves_clicks_to_classification(write, pytester):
    rows = "".join(f"{n},{n % 7},{n % 2},{0.2 + n % 2 / 2}\n" for n in range(80))
    write({"p.csv": "user_id,item_id,y_true,y_score\n" + rows})
    assert main(["init", "p.csv"]) == 0
    assert "ranking" not in (pytester.path / "modelgate.yaml").read_text()


def test_the_fixture_gates_a_ranking(run):
    test = (
        "def test_search(modelgate):\n"
        "    search = modelgate.load('p.trec', truth='t.qrels', task='ranking')\n"
        "    modelgate.check(search, metric='map', min=0.1)\n"
    )
    files = {"p.trec": trec_run(RUN), "t.qrels": trec_qrels(QRELS), "test_search.py": test}
    (expected,) = checks({"metric": "map"}, sources={"predictions": records(QRELS, RUN)})
    assert run(None, files, "--modelgate-html=report.html").values == [pytest.approx(expected.value)]
