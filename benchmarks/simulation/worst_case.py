"""How often `worst_case` passes a model that it should not, and whether its advice on more rows holds."""

import re
from collections.abc import Callable, Iterator, Mapping

import numpy as np

from pytest_modelgate.explain.hints import Miss, rows_to_settle
from pytest_modelgate.stats import Sample

from . import scenarios, worlds
from .judging import judging
from .worlds import Draw

Random = np.random.Generator


def pass_rate(draw: Callable[[Random], list[Sample]], gate: Mapping[str, object], trials: int) -> float:
    random = np.random.default_rng(2)
    return (
        sum(judging(draw(random), {**gate, "judge": "worst_case"}).passes() for _ in range(trials)) / trials
    )


def passes_under_limit(limit: float, rows: int, trials: int) -> float:
    return pass_rate(
        lambda random: worlds.rates(random, np.full(rows, limit - 1e-4)),
        {"metric": "recall", "min": limit},
        trials,
    )


def _one_site_in_ten_collapses(random: Random) -> list[Sample]:
    group = np.arange(3_000) // 300
    return worlds.flipped(random, 0.03 + 0.5 * (random.random(10) < 0.1)[group], 0.03, group)


def wrong_passes(trials: int) -> Iterator[list[str]]:
    yield ["A model that just misses its limit", "Passed"]
    worst = max(
        passes_under_limit(limit, rows, trials)
        for limit in (0.8, 0.9, 0.99)
        for rows in (30, 50, 100, 400, 1_000)
    )
    yield ["Recall under 0.8, 0.9 or 0.99, on 30 to 1,000 rows: the worst of these", f"{worst:.1%}"]
    for title, draw, gate, cost in [
        (
            "Accuracy in 10 groups, where one group in ten collapses",
            _one_site_in_ten_collapses,
            {"metric": "accuracy", "max_regression": 0.049},
            1,
        ),
        (
            "Your own 95th percentile, 30 rows of normal errors",
            lambda random: worlds.with_errors(random.normal(size=30)),
            {"metric": scenarios.simulated_p95.__name__, "max": 1.959},
            2,
        ),
        (
            "The same with lognormal errors",
            lambda random: worlds.with_errors(random.lognormal(size=30)),
            {"metric": scenarios.simulated_p95.__name__, "max": 5.18},
            2,
        ),
        (
            "MSE, 200 rows of t(3) errors",
            lambda random: worlds.with_errors(random.standard_t(3, 200)),
            {"metric": "mse", "max": 2.999},
            1,
        ),
    ]:
        yield [title, f"{pass_rate(draw, gate, max(1, trials // cost)):.1%}"]


def settled(
    draw: Callable[[Random, int], list[Sample]], rows: int, gate: Mapping[str, object], trials: int
) -> tuple[float, float]:
    """How often as many rows as the hint asks for pass: drawn from the rows at hand, and from the world."""
    random, gate, passes = np.random.default_rng(3), {**gate, "judge": "worst_case"}, []
    while len(passes) < trials:
        models = draw(random, rows)
        first = judging(models, gate)
        (judged,) = first.checks()
        if judged.check.status == "failed" and (
            found := re.search(
                r"about ([\d,]+)", rows_to_settle(Miss(first, judged.check, judged.measurement, list))
            )
        ):
            needed = int(found[1].replace(",", ""))
            # Nobody follows advice to collect a hundred times the rows.
            if needed <= 100 * rows:
                again = random.integers(rows, size=needed)
                more = [model.take(again) for model in models], draw(random, needed)
                passes.append([judging(each, gate).passes() for each in more])
    alike, fresh = np.mean(passes, axis=0)
    return alike, fresh


UNSETTLED = [
    (
        "Recall of 0.94, `min: 0.9`, 100 rows",
        lambda random, rows: worlds.rates(random, np.full(rows, 0.94)),
        100,
        {"metric": "recall", "min": 0.9},
    ),
    (
        "Equal accuracy, `max_regression: 0.02`, 300 rows",
        lambda random, rows: worlds.flipped(random, np.full(rows, 0.03), 0.03),
        300,
        {"metric": "accuracy", "max_regression": 0.02},
    ),
    (
        "ROC AUC of 0.92, `min: 0.89`, 200 rows",
        lambda random, rows: worlds.binary(Draw(random, rows, "plain"))[:1],
        200,
        {"metric": "roc_auc", "min": 0.89},
    ),
    (
        "RMSE of 1.02, `max: 1.1`, 100 rows",
        lambda random, rows: worlds.regression(Draw(random, rows, "plain"))[:1],
        100,
        {"metric": "rmse", "max": 1.1},
    ),
]


def settling(trials: int) -> Iterator[list[str]]:
    yield ["Gate", "Passed on rows like those seen", "Passed on fresh rows"]
    for title, draw, rows, gate in UNSETTLED:
        yield [title, *(f"{rate:.0%}" for rate in settled(draw, rows, gate, max(1, trials // 2)))]
