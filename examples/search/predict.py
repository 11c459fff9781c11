"""Synthetic: 50 queries over 300 help articles, with what two versions of a search engine retrieve."""

from pathlib import Path

import numpy as np
import polars as pl

HERE = Path(__file__).parent
random = np.random.default_rng(0)
queries, runs = [], {"predictions": [], "production": []}

for number in range(50):
    query, kind = f"q{number:02}", "error code" if number % 3 == 0 else "question"
    grades = np.zeros(300, int)
    grades[random.choice(300, 3, replace=False)] = [2, 1, 1]
    relevant = {f"kb{article}": int(grades[article]) for article in np.flatnonzero(grades)}
    queries.append({"id": query, "kind": kind, "y_true": str(relevant)})
    shared_noise = random.normal(size=300)
    # The new engine understands questions better, but no longer matches error codes exactly.
    for name, skill in (("predictions", 1.0 if kind == "error code" else 2.3), ("production", 1.7)):
        scores = skill * grades + shared_noise + random.normal(0, 0.3, 300)
        runs[name].append(
            {"id": query, "y_pred": str([f"kb{article}" for article in np.argsort(-scores)[:10]])}
        )

for name, rows in {"queries": queries, **runs}.items():
    pl.DataFrame(rows).write_csv(HERE / f"{name}.csv")
