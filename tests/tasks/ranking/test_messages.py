"""What is refused or noted of rankings, and what those messages may quote."""

import pytest

from tests.tasks.ranking.runs import checks, refusal, trec_qrels, trec_run, value
from tests.tools import gates

NO_WORSE = {"metric": "ndcg", "max_regression": 0}


def rows(truth, ranking):
    return [{"id": n, "y_true": truth(n), "y_pred": ranking(n)} for n in range(20)]


@pytest.mark.parametrize(("item", "is_shown"), [("secret passage {}", False), ("secret-{}", True)])
@pytest.mark.parametrize(
    "fault", [lambda item: [item, item], lambda item: [item.upper()], lambda item: [item + "x"]]
)
def test_an_item_that_is_prose_is_not_quoted(item, is_shown, fault):
    sources = {
        "predictions": rows(lambda n: [item.format(n)], lambda n: [item.format(n)]),
        "baseline": rows(lambda n: [item.format(n)], lambda n: fault(item.format(n))),
    }
    assert ("secret" in refusal(NO_WORSE, sources=sources)) == is_shown


def test_thousands_separators_in_a_baselines_items_are_refused():
    def sources(spelling):
        return {
            name: rows(lambda n: [str(1000 + n)], lambda n, each=each: [each.format(1000 + n)])
            for name, each in (("predictions", "{}"), ("baseline", spelling))
        }

    assert "1,000 where the truth has 1000" in refusal(NO_WORSE, sources=sources("{:,}"))
    assert checks(NO_WORSE, sources=sources("{}"))[0].status == "passed"


def test_a_set_in_memory_is_no_ranking_but_may_be_a_truth():
    assert "no order" in refusal(sources={"predictions": rows(lambda n: ["a"], lambda n: {"a", "b"})})
    assert value(sources={"predictions": rows(lambda n: {"a", "b"}, lambda n: ("a", "b"))}) == 1


@pytest.mark.parametrize(
    ("ranking", "keys", "status"),
    [
        ({"a": 0.9, "b": 0.2}, {"metric": "mrr"}, "error"),
        ({"a": 0.9, "b": 0.2}, {"metric": "recall", "k": 1}, "error"),
        ({"a": 0.9, "b": 0.2}, {"metric": "recall", "k": 2}, "passed"),
        (["a", "b"], {"metric": "mrr"}, "passed"),
    ],
)
def test_only_scores_can_be_backwards_and_only_where_order_counts(ranking, keys, status):
    sources = {name: rows(lambda n: ["b"], lambda n: ranking) for name in ("predictions", "baseline")}
    (check,) = checks(keys | {"max_regression": 0}, sources=sources)
    assert (check.status, "backwards" in check.message) == (status, status == "error")


@pytest.mark.parametrize("baseline", ["b.csv", "{path: b.trec, format: trec}"])
def test_a_promoted_baseline_is_believed_and_its_gaps_are_noted(run, cli, pytester, baseline):
    files = {
        "t.trec": trec_qrels({f"q{n}": {"b": 1} for n in range(20)}),
        "p.trec": trec_run({f"q{n}": {"a": 0.9, "b": 0.2} for n in range(14)}),
    }
    top = {"task": "ranking", "truth": "t.trec", "baseline": baseline, "invalid_predictions": "wrong"}
    run(
        gates("metric: mrr, min: 0.1, max_regression: 0", predictions="p.trec", **top),
        files,
        "--modelgate-no-baseline",
    )
    assert cli("promote").success
    outcome = run(None, None, "--modelgate-html=r.html", "--modelgate-markdown=r.md")
    assert outcome.statuses == ["passed"]
    for output in (
        outcome.output,
        *((pytester.path / name).read_text("utf-8") for name in ("r.html", "r.md")),
    ):
        assert output.count("no ranking for 6 queries") >= 2
        assert "That flatters" in output
