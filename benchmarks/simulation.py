"""How often intervals cover the truth, and how often each `judge` decides wrongly.

python -m benchmarks.simulation [TRIALS]
"""

import sys
from collections.abc import Callable, Iterator
from functools import cache
from pathlib import Path

import numpy as np

from pytest_modelgate import register_metric, spec
from pytest_modelgate.data import load
from pytest_modelgate.judge.gates import Judging
from pytest_modelgate.metrics import METRICS, Array, Query, Undefined, measure

from .worlds import Draw, World, binary, multiclass, multilabel, regression

DESIGNS = [("plain", 100), ("plain", 1_000), ("weights", 500), ("groups", 500)]
_POPULATION = 2_000_000
_ONE, _MACRO = Query(class_=1, costs={"fp": 1, "fn": 20}, beta=2), Query(average="macro")


@register_metric(direction="higher", range=(0, 1))
def simulated_hit_rate(truth: Array, predicted: Array, weight: Array) -> float:
    return float(weight @ (truth == predicted) / weight.sum())


def _each(names: str, query: Query) -> list[tuple[str, Query]]:
    return [(name, query) for name in names.split()]


FAMILIES: dict[str, tuple[World, list[tuple[str, Query]]]] = {
    "proportions": (binary, [*_each("recall precision specificity npv", _ONE), ("accuracy", Query())]),
    "other label metrics": (binary, [*_each("f1 fbeta jaccard cost", _ONE), *_each("mcc kappa", Query())]),
    "averages over classes": (
        multiclass,
        [
            *_each("f1 precision roc_auc", _MACRO),
            ("f1", Query(average="weighted")),
            *_each("balanced_accuracy mcc", Query()),
        ],
    ),
    "areas": (binary, _each("roc_auc average_precision", _ONE)),
    "best cut-offs": (
        binary,
        [
            ("best_f1", _ONE),
            *_each("recall_at_precision precision_at_recall", Query(class_=1, at=0.8)),
            ("recall_at_fpr", Query(class_=1, at=0.1)),
        ],
    ),
    "probabilities": (binary, _each("log_loss brier ece", Query())),
    "multilabel": (
        multilabel,
        [
            ("f1", _MACRO),
            *_each("f1 roc_auc", Query(average="micro")),
            *_each("exact_match hamming_loss", Query()),
        ],
    ),
    "regression": (regression, _each("mae mse rmse r2 mape median_ae bias", Query())),
    "own metric": (binary, [("simulated_hit_rate", Query())]),
}


@cache
def _true_values(family: str, population: int) -> list[list[float]]:
    world, measures = FAMILIES[family]
    models = world(Draw(np.random.default_rng(0), population, "plain"))
    return [[measure(METRICS[name], model, query).value for model in models] for name, query in measures]


def coverage(family: str, design: str, rows: int, trials: int, population: int = _POPULATION) -> Array:
    """For each metric of the family, how often the 95% intervals of the value and of the change hold the truth."""
    (world, measures), random = FAMILIES[family], np.random.default_rng(1)
    covered = np.full((trials, len(measures), 2), np.nan)
    for trial in range(trials):
        models = world(Draw(random, rows, design))
        for place, ((name, query), true) in enumerate(
            zip(measures, _true_values(family, population), strict=True)
        ):
            try:
                new, old = (measure(METRICS[name], model, query) for model in models)
            except Undefined:
                continue
            errors = true[0] - new.value, true[0] - true[1] - (new.value - old.value)
            margins = (spread.margins(0.95) for spread in new.spreads(old, paired=True))
            covered[trial, place] = [
                -below <= error <= above for error, (below, above) in zip(errors, margins, strict=True)
            ]
    return np.asarray(np.nanmean(covered, axis=0))


def pass_rate(draw: Callable[[np.random.Generator], dict[str, Array]], trials: int, **keys: object) -> float:
    """How often the real judge passes a gate. A column `old` is the baseline's prediction."""
    random, passes = np.random.default_rng(2), 0
    for _ in range(trials):
        table = draw(random)
        baseline = {"fixture": "table", "columns": {"predicted": "old"}} if "old" in table else None
        inputs = spec.parse_inputs({"predictions": {"fixture": "table"}, "baseline": baseline})
        gate = spec.Placed(spec.parse_gate(keys, inputs), "gate", "file", 1)
        passes += Judging(gate, load(inputs, Path(), {"table": table}), False).passes()
    return passes / trials


def two_models(broken: Array, fixed: float) -> Callable[[np.random.Generator], dict[str, Array]]:
    """Each row is broken by the new model with its chance in `broken`, or fixed; 10% of rows both get wrong."""

    def draw(random: np.random.Generator) -> dict[str, Array]:
        truth, luck = random.integers(2, size=len(broken)), random.random(len(broken))
        both = luck > 0.9
        new, old = both | (luck < broken), both | ((luck >= broken) & (luck < broken + fixed))
        return {
            "y_true": truth,
            "y_pred": truth ^ new,
            "old": truth ^ old,
            "slice": np.arange(len(broken)) // 200,
        }

    return draw


def passes_under_limit(limit: float, rows: int, trials: int) -> float:
    def draw(random: np.random.Generator) -> dict[str, Array]:
        return {"y_true": np.ones(rows, int), "y_pred": (random.random(rows) < limit - 1e-4).astype(int)}

    return pass_rate(draw, trials, metric="recall", min=limit, judge="worst_case")


def decisions(trials: int) -> Iterator[tuple[str, float]]:
    equal = np.full(4_000, 0.03)
    one_worse = np.where(np.arange(4_000) < 200, 0.13, 0.03)
    for allowed in (0, 0.01):
        gate = {"metric": "accuracy", "max_regression": allowed, "judge": "best_case", "by": "slice"}
        yield (
            f"best_case, max_regression {allowed}: equal models blocked",
            1 - pass_rate(two_models(equal, 0.03), trials, **gate),
        )
        yield (
            f"best_case, max_regression {allowed}: one worse slice caught",
            1 - pass_rate(two_models(one_worse, 0.03), trials, **gate),
        )
    slightly_worse = two_models(np.full(2_000, 0.035), 0.02)
    yield (
        "best_case: 3.5% broken and 2% fixed caught",
        1 - pass_rate(slightly_worse, trials, metric="accuracy", max_regression=0, judge="best_case"),
    )
    for limit in (0.8, 0.9, 0.99):
        worst = max(passes_under_limit(limit, rows, trials) for rows in (30, 50, 100, 400, 1_000))
        yield f"worst_case: recall just under {limit} passed, worst of 30 to 1,000 rows", worst


def main(trials: int = 2_000) -> None:
    print("| Decision | Rate |\n|---|---|")
    for title, rate in decisions(trials):
        print(f"| {title} | {rate:.1%} |")
    print("\nLowest coverage among each family's metrics, of the value / of the change:\n")
    print("| Family |", *(f"{design}, {rows:,} rows |" for design, rows in DESIGNS))
    print("|---" * (len(DESIGNS) + 1) + "|")
    for family in FAMILIES:
        lowest = (coverage(family, design, rows, trials).min(axis=0) for design, rows in DESIGNS)
        print(f"| {family} |", *(f"{value:.1%} / {change:.1%} |" for value, change in lowest))


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
