"""How often the intervals of every family of metrics cover the truth, with weights and groups too."""

from collections.abc import Iterator
from functools import cache

import numpy as np

from pytest_modelgate import register_metric
from pytest_modelgate.stats import Array, MetricArgs, Undefined, measure

from .worlds import Draw, World, binary, metric_called, multiclass, multilabel, regression

DESIGNS = [("plain", 100), ("plain", 1_000), ("weights", 500), ("groups", 500)]
_POPULATION = 2_000_000
_ONE, _MACRO = (
    MetricArgs(class_=1, parameters={"costs": {"fp": 1, "fn": 20}, "beta": 2}),
    MetricArgs(average="macro"),
)


@register_metric(direction="higher", range=(0, 1))
def simulated_hit_rate(truth: Array, predicted: Array, weight: Array) -> float:
    return float(weight @ (truth == predicted) / weight.sum())


@register_metric(direction="lower", range=(0, np.inf), per_example=True)
def simulated_shortfall(truth: Array, predicted: Array) -> Array:
    return np.maximum(truth - predicted, 0)


def _each(names: str, args: MetricArgs) -> list[tuple[str, MetricArgs]]:
    return [(name, args) for name in names.split()]


FAMILIES: dict[str, tuple[World, list[tuple[str, MetricArgs]]]] = {
    "proportions": (binary, [*_each("recall precision specificity npv", _ONE), ("accuracy", MetricArgs())]),
    "other label metrics": (
        binary,
        [*_each("f1 fbeta jaccard cost", _ONE), *_each("mcc kappa", MetricArgs())],
    ),
    "averages over classes": (
        multiclass,
        [
            *_each("f1 precision roc_auc", _MACRO),
            ("f1", MetricArgs(average="weighted")),
            *_each("balanced_accuracy mcc", MetricArgs()),
        ],
    ),
    "areas": (binary, _each("roc_auc average_precision", _ONE)),
    "best cut-offs": (
        binary,
        [
            ("best_f1", _ONE),
            *_each("recall_at_precision precision_at_recall", MetricArgs(class_=1, parameters={"at": 0.8})),
            ("recall_at_fpr", MetricArgs(class_=1, parameters={"at": 0.1})),
        ],
    ),
    "probabilities": (binary, _each("log_loss brier ece", MetricArgs())),
    "multilabel": (
        multilabel,
        [
            ("f1", _MACRO),
            *_each("f1 roc_auc", MetricArgs(average="micro")),
            *_each("exact_match hamming_loss", MetricArgs()),
        ],
    ),
    "regression": (regression, _each("mae mse rmse r2 mape median_ae bias", MetricArgs())),
    "weighted kappa": (
        multiclass,
        [("kappa", MetricArgs(parameters={"weights": each})) for each in ("linear", "quadratic")],
    ),
    "ks": (binary, [("ks", _ONE)]),
    "wape and pinball": (
        regression,
        [("wape", MetricArgs()), *(("pinball", MetricArgs(parameters={"at": at})) for at in (0.5, 0.9))],
    ),
    "own metric": (binary, [("simulated_hit_rate", MetricArgs())]),
    "own metric, per example": (regression, [("simulated_shortfall", MetricArgs())]),
}


@cache
def _true_values(family: str, examples: int) -> list[list[float]]:
    world, measures = FAMILIES[family]
    models = world(Draw(np.random.default_rng(0), examples, "plain"))
    return [[measure(metric_called(name), model, args).value for model in models] for name, args in measures]


def coverage(family: str, design: str, rows: int, trials: int, examples: int = _POPULATION) -> Array:
    """For each metric of the family, how often the 95% intervals of the value and of the change hold the truth."""
    (world, measures), random = FAMILIES[family], np.random.default_rng(1)
    covered = np.full((trials, len(measures), 2), np.nan)
    for trial in range(trials):
        models = world(Draw(random, rows, design))
        for place, ((name, args), true) in enumerate(
            zip(measures, _true_values(family, examples), strict=True)
        ):
            try:
                new, old = (measure(metric_called(name), model, args) for model in models)
            except Undefined:
                continue
            errors = true[0] - new.value, true[0] - true[1] - (new.value - old.value)
            margins = (spread.margins(0.95) for spread in new.spreads(old, paired=True))
            covered[trial, place] = [
                -below <= error <= above for error, (below, above) in zip(errors, margins, strict=True)
            ]
    return np.asarray(np.nanmean(covered, axis=0))


def section(trials: int) -> Iterator[list[str]]:
    """The lowest coverage among each family's metrics, of the value / of the change."""
    yield ["Family", *(f"{design}, {rows:,} rows" for design, rows in DESIGNS)]
    for family in FAMILIES:
        runs = max(1, trials // 4) if family == "own metric" else trials
        lowest = (coverage(family, design, rows, runs).min(axis=0) for design, rows in DESIGNS)
        yield [family, *(f"{value:.1%} / {change:.1%}" for value, change in lowest)]
