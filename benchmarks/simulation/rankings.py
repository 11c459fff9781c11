"""Coverage, power and width for the ranking metrics, on the few queries that teams have judged."""

from collections.abc import Iterator
from functools import cache

import numpy as np
import polars as pl
from scipy import stats

from pytest_modelgate.stats import Array, MetricArgs, RowWeights, find_task, measure
from pytest_modelgate.tasks.ranking.measures import JudgedRun, Judgements
from pytest_modelgate.tasks.ranking.metrics import RankedQueries

SIZES = (20, 50, 500)
_QUERIES, _ITEMS, _JUDGED = 50_000, 40, 4
_MEASURES = [("ndcg", 10), ("map", None), ("mrr", None), ("precision", 5), ("recall", 10), ("hit_rate", 5)]
#: The baseline's skill, whether the new model breaks some queries outright or does a little worse on all, and how much.
WORLDS = {
    "all a little worse": (1.2, False, 1.4),
    "near the ceiling": (3.0, False, 1.4),
    "some break": (2.0, True, 1.4),
    "rare breaks near the ceiling": (5.0, True, 0.3),
}


def _lists(items: Array) -> pl.Series:
    return pl.Series(items).arr.to_list().cast(pl.List(pl.String))


@cache
def _population(world: str, worse: float) -> list[RankedQueries]:
    """A model that is worse by so much, and its baseline."""
    (skill, breaks, _), random = WORLDS[world], np.random.default_rng(0)
    grades = np.zeros((_QUERIES, _ITEMS))
    grades[:, :_JUDGED] = random.integers([1, -1, -1, -1], 3, (_QUERIES, _JUDGED)).clip(0)
    signal = skill * np.sqrt(grades) * random.lognormal(0, 0.4, (_QUERIES, 1))
    noise = random.normal(size=grades.shape)
    if breaks:
        new = np.where(random.random((_QUERIES, 1)) < worse, -signal, signal) + noise
    else:
        new = (1 - worse) * signal + 0.85 * noise + 0.527 * random.normal(size=grades.shape)
    judged = pl.DataFrame(
        {"item": np.tile(np.arange(_JUDGED), _QUERIES), "grade": grades[:, :_JUDGED].ravel()}
    )
    lists = judged.cast({"item": pl.String}).to_struct().reshape((_QUERIES, _JUDGED)).arr.to_list()
    places, judgements = np.arange(_QUERIES), Judgements(lists)
    runs = (JudgedRun(_lists(np.argsort(-scores)[:, :20]), judgements) for scores in (new, signal + noise))
    return [RankedQueries(RowWeights(_QUERIES), places, ~places, run=run) for run in runs]


def figures(world: str, name: str, k: int | None, queries: int, trials: int) -> list[float]:
    """Coverage of the value and of the change (also cautious); power (also the t-test's); and the width over its."""
    # The drop shrinks with the noise, so that power tells something at every size.
    models, random = _population(world, WORLDS[world][2] / queries**0.5), np.random.default_rng(1)
    metric, args = find_task("ranking").metrics[name], MetricArgs(parameters={"k": k} if k else {})
    true, before = (measure(metric, model, args).value for model in models)
    quantile, runs = stats.t.ppf(0.975, queries - 1), []
    for _ in range(trials):
        drawn = random.integers(_QUERIES, size=queries)
        samples = [model.take(drawn) for model in models]
        new, old = (measure(metric, sample, args) for sample in samples)
        (below, above), (less, more) = (each.margins(0.95) for each in new.spreads(old, paired=True))
        change = new.value - old.value
        changes = np.subtract(*(sample.values(name, **args.parameters) for sample in samples), dtype=float)
        student = quantile * changes.std(ddof=1) / queries**0.5
        least, most = new.spreads(old, paired=True, is_cautious=True)[1].margins(0.95)
        error = true - before - change
        covered = -below <= true - new.value <= above, -less <= error <= more, -least <= error <= most
        runs.append((*covered, change + more < 0, change + student < 0, less + more, 2 * student))
    *shares, width, students = np.mean(runs, axis=0)
    return [*shares, width / students]


def section(trials: int) -> Iterator[list[str]]:
    """Each cell has the `figures`."""
    yield ["Metric", "Queries", *(f"{size} queries" for size in SIZES)]
    for world in WORLDS:
        for name, k in _MEASURES:
            found = (figures(world, name, k, size, trials) for size in SIZES)
            cells = ["{:.0%} / {:.0%} ({:.0%}), {:.0%} ({:.0%}), {:.1f}".format(*each) for each in found]
            yield [f"{name}@{k}" if k else name, world, *cells]
