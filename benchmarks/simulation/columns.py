"""Coverage, power and width for measures of a column, on the small sets that evaluations have."""

from collections.abc import Callable, Iterator
from functools import cache, partial

import numpy as np

from pytest_modelgate.stats import Array, Estimate, MetricArgs, RowWeights, find_task, measure
from pytest_modelgate.stats.column_values import ColumnRequest, ColumnValues, Trials

SIZES = (20, 50, 500)
_POPULATION = 400_000
#: From a generator, each example's difficulty and how much worse the model is, to values by example and trial.
Scores = Callable[[np.random.Generator, Array, float], Array]


def _solved(trials: int, ease: float, random: np.random.Generator, hard: Array, worse: float) -> Array:
    return (ease - 1.5 * hard - 2 * worse + random.logistic(size=(len(hard), trials)) > 0).astype(float)


def _rating(random: np.random.Generator, hard: Array, worse: float) -> Array:
    return (5.3 - hard - worse + random.normal(0, 0.7, hard.shape)).round().clip(1, 5)


def _latency(trials: int, spread: float, random: np.random.Generator, hard: Array, worse: float) -> Array:
    return np.exp(spread * (0.8 * hard + worse + random.normal(0, 0.6, (len(hard), trials))))


def _stalling(random: np.random.Generator, hard: Array, worse: float) -> Array:
    """One request in twenty takes five times as long."""
    return _latency(1, 0.3, random, hard, worse) * np.where(random.random(hard.shape) < 0.05, 5, 1)


FAMILIES: dict[str, tuple[Scores, str, dict[str, float]]] = {
    "mean of 0 and 1": (partial(_solved, 1, 2), "mean", {}),
    "mean over 4 trials": (partial(_solved, 4, 1), "mean", {}),
    "pass@2 of 4": (partial(_solved, 4, 1), "pass_at_k", {"k": 2}),
    "pass^3 of 4": (partial(_solved, 4, 1), "pass_all_k", {"k": 3}),
    "mean rating, mostly 5 of 5": (_rating, "mean", {}),
    "mean latency, lognormal": (partial(_latency, 1, 1), "mean", {}),
    "mean latency, rare stalls": (_stalling, "mean", {}),
    "median latency": (partial(_latency, 1, 1), "quantile", {"at": 0.5}),
    "p95 latency": (partial(_latency, 1, 1), "quantile", {"at": 0.95}),
    "p95 latency over 4 trials": (partial(_latency, 4, 1), "quantile", {"at": 0.95}),
    "p99 latency, rare stalls": (_stalling, "quantile", {"at": 0.99}),
}


def _estimates(family: str, random: np.random.Generator, examples: int, worse: float) -> list[Estimate]:
    """Of a model that is worse by so much, and of its baseline."""
    scores, name, parameters = FAMILIES[family]
    hard, estimates = random.normal(size=(examples, 1)), []
    for values in (scores(random, hard, worse), scores(random, hard, 0)):
        starts, none_failed = np.arange(examples) * values.shape[1], np.zeros(values.size, bool)
        trials = Trials(values.ravel(), starts, ColumnRequest("x"), none_failed, str)
        sample = ColumnValues.of(trials, RowWeights(examples))
        estimates.append(
            measure(find_task("scored").metrics[name], sample, MetricArgs(parameters=parameters))
        )
    return estimates


@cache
def _true_values(family: str, worse: float) -> list[float]:
    return [each.value for each in _estimates(family, np.random.default_rng(0), _POPULATION, worse)]


def figures(family: str, examples: int, trials: int, is_cautious: bool = False) -> list[float]:
    """Coverage of the value and of the change; power; and the median width over that of the values' middle 95%."""
    # The drop shrinks with the noise, so that power tells something at every size.
    worse, random = 3 / examples**0.5, np.random.default_rng(1)
    true, before = _true_values(family, worse)
    runs = []
    for _ in range(trials):
        new, old = _estimates(family, random, examples, worse)
        (below, above), (less, more) = (each.margins(0.95) for each in new.spreads(old, True, is_cautious))
        change = new.value - old.value
        is_found = change - less > 0 if true > before else change + more < 0
        covered = -below <= true - new.value <= above, -less <= true - before - change <= more
        runs.append((*covered, is_found, below + above, new.value))
    *shares, widths, values = np.array(runs).T
    return [*np.mean(shares, axis=1), np.median(widths) / np.ptp(np.quantile(values, [0.025, 0.975]))]


def section(trials: int) -> Iterator[list[str]]:
    """Each cell has the coverage of the value (and under worst_case) / of the change, the power and the width."""
    yield ["Measure", *(f"{size} examples" for size in SIZES)]
    for family in FAMILIES:
        cells = []
        for size in SIZES:
            value, change, power, width = figures(family, size, trials)
            cautious = figures(family, size, trials, is_cautious=True)[0]
            cells.append(f"{value:.0%} ({cautious:.0%}) / {change:.0%}, {power:.0%}, {width:.1f}")
        yield [family, *cells]
