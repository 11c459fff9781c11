"""Seeded runs and judgements, as pytrec_eval takes them and in each layout."""

import json

import numpy as np
import polars as pl

import pytest_modelgate


def searches(seed, queries=12, skill=1.0):
    """Judgements that depend on the seed alone, and a run with ties, of any length, with unjudged items."""
    random = np.random.default_rng(seed)
    qrels, run = {}, {}
    for query in (f"q{number}" for number in range(queries)):
        judged = random.choice(40, random.integers(1, 12), replace=False)
        qrels[query] = {str(item): int(random.integers(-1, 4)) for item in judged}
        ranked = map(str, random.choice(40, random.integers(1, 36), replace=False))
        run[query] = {
            item: round(4 * (random.normal() + skill * qrels[query].get(item, 0))) / 4 for item in ranked
        }
    return qrels, run


def in_order(scores):
    return sorted(scores, key=lambda item: (scores[item], item), reverse=True)


def long_table(nested, column):
    rows = [(query, item, value) for query, values in nested.items() for item, value in values.items()]
    return pl.DataFrame(rows, ["id", "item", column], orient="row")


def trec_run(run):
    return "".join(
        f"{query} Q0 {item} 0 {score} name\n" for query, item, score in long_table(run, "s").rows()
    )


def trec_qrels(qrels):
    return "".join(f"{query} 0 {item} {grade}\n" for query, item, grade in long_table(qrels, "g").rows())


def records(qrels, run):
    return [{"id": query, "y_true": qrels[query], "y_pred": in_order(run[query])} for query in run]


def lines(rows):
    return "".join(json.dumps(row) + "\n" for row in rows)


def checks(*gates, sources=None, **keys):
    """Of a run from Python. A gate without a limit only shows its value."""
    gates = [each if {"min", "max_regression"} & set(each) else each | {"min": 0} for each in gates]
    return pytest_modelgate.run({"task": "ranking", "gates": gates, **keys}, **(sources or {})).checks


def value(metric="ndcg", **keys):
    (check,) = checks({"metric": metric}, **keys)
    assert check.status == "passed", check.message
    return check.value


def refusal(gate=None, **keys):
    (check,) = checks(gate or {"metric": "ndcg"}, **keys)
    assert check.status == "error", check
    return check.message
