"""The ranking job: a TREC run of 1,000 items for each query, and a pytrec_eval script for the same values."""

from pathlib import Path

import numpy as np
import polars as pl

_DEPTH = 1_000
GATES: list[dict[str, object]] = [
    {"metric": "ndcg", "k": 10, "min": 0.01},
    {"metric": "map", "min": 0.01},
    {"metric": "mrr", "min": 0.01},
    {"metric": "recall", "k": 100, "min": 0.01},
]
SCRIPT = """\
import pytrec_eval

with open("t.qrels") as truth, open("p.trec") as predictions:
    qrels, run = pytrec_eval.parse_qrel(truth), pytrec_eval.parse_run(predictions)
measures = ["ndcg_cut_10", "map", "recip_rank", "recall_100"]
values = pytrec_eval.RelevanceEvaluator(qrels, measures).evaluate(run).values()
print([sum(each[name] for each in values) / len(values) for name in measures])
"""


def write_files(folder: Path, queries: int) -> None:
    """Scores have four decimals, so some tie. A query has about 20 judged items in the run, and 10 not."""
    random, rows = np.random.default_rng(0), queries * _DEPTH
    place = np.tile(np.arange(_DEPTH), queries)
    scores = -np.sort(-random.gamma(4, 2, (queries, _DEPTH)).round(4))
    run = pl.DataFrame(
        {
            "query": 100_000 + np.arange(queries).repeat(_DEPTH),
            "item": random.integers(8_000, size=rows) * _DEPTH + (place * 7 + 13) % _DEPTH,
            "rank": place + 1,
            "score": scores.ravel(),
        }
    ).with_columns(item=pl.format("D{}", "item"))
    retrieved = run.filter(random.random(rows) < 2.7 / (place + 1))
    missed = run.filter(place < 10).with_columns(item=pl.format("M{}", "item"))
    judged = pl.concat([retrieved, missed]).sort("query", maintain_order=True)
    tables = {
        "p.trec": run.select("query", pl.lit("Q0"), "item", "rank", "score", name=pl.lit("run")),
        "t.qrels": judged.select("query", 0, "item", grade=pl.Series(random.integers(4, size=judged.height))),
    }
    for name, table in tables.items():
        table.write_csv(folder / name, separator=" ", include_header=False)
