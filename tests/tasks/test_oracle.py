"""Every metric of the registry against scikit-learn, and the invariants that all of them keep."""

import warnings
from dataclasses import replace
from itertools import product

import numpy as np
import pytest
from scipy import stats
from sklearn import metrics as sk

from pytest_modelgate.stats import Undefined, find_task
from tests.tasks.cases import PARAMETERS, Case, expected, random_case, read

KINDS = ["binary", "multiclass", "multilabel", "regression"]


def measures(task):
    for metric in (each for each in find_task(task).metrics.values() if each.reads == "answers"):
        keys = {"metric": metric.name, **{key: PARAMETERS[key] for key in metric.parameters}}
        scopes = [
            {"class": 0},
            {"class": 1},
            *({"average": each} for each in ("micro", "macro", "weighted")),
        ]
        yield from ({**keys, **scope} for scope in (scopes if metric.by_class else [{}]))
        if "weights" in metric.optional:
            scope = {"class": 1} if metric.by_class else {}
            yield from ({**keys, **scope, "weights": each} for each in ("linear", "quadratic"))


def figures(dataset, keys):
    """The value with its interval and, where it has one, those of the change."""
    try:
        reading = read(dataset, keys, against="baseline")
    except Undefined:
        return []
    if not reading.plan.metric.has_interval:
        return [reading.value]
    change = [reading.change, *reading.change_interval(0.95)] if reading.other else []
    return [reading.value, *reading.interval(0.95), *change]


@pytest.mark.parametrize("seed", range(6))
@pytest.mark.parametrize("kind", KINDS)
def test_values_are_those_of_scikit_learn(kind, seed):
    case = random_case(kind, seed)
    dataset, compared = case.dataset(), 0
    for keys in measures(case.task):
        with warnings.catch_warnings(action="error"):
            try:
                wanted = expected(case, keys)
            except Warning:
                continue
        assert read(dataset, keys).value == pytest.approx(wanted, abs=1e-9), keys
        compared += 1
    assert compared > 0.9 * len(list(measures(case.task)))


@pytest.mark.parametrize("average", ["micro", "macro", "weighted"])
def test_averages_are_those_of_scikit_learn(average):
    case = random_case("multiclass", 1)
    dataset = case.dataset()
    f1 = sk.f1_score(case.truth, case.predicted, average=average, sample_weight=case.weight)
    area = sk.roc_auc_score(
        case.truth, case.score, average=average, multi_class="ovr", sample_weight=case.weight
    )
    assert read(dataset, {"metric": "f1", "average": average}).value == pytest.approx(f1, abs=1e-9)
    assert read(dataset, {"metric": "roc_auc", "average": average}).value == pytest.approx(area, abs=1e-9)


def test_top_k_without_ties_is_that_of_scikit_learn():
    random = np.random.default_rng(0)
    truth, score = random.integers(5, size=200), random.dirichlet(np.ones(5), 200)
    dataset = Case("classification", truth, truth, truth, score).dataset()
    wanted = sk.top_k_accuracy_score(truth, score, k=3)
    assert read(dataset, {"metric": "top_k_accuracy", "k": 3}).value == pytest.approx(wanted)


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("kind", KINDS)
def test_row_order_changes_no_value_or_interval(kind, seed):
    case, random = random_case(kind, seed), np.random.default_rng(seed)
    if seed in (0, 3):
        case.group = random.integers(15, size=len(case.truth))
    first, second = case.dataset(), case.take(random.permutation(len(case.truth))).dataset()
    for keys in measures(case.task):
        assert figures(second, keys) == pytest.approx(figures(first, keys), abs=1e-9), keys


@pytest.mark.parametrize("seed", [2, 3])
@pytest.mark.parametrize("kind", KINDS)
def test_a_count_is_the_same_as_repeating_the_row(kind, seed):
    case = random_case(kind, seed)
    counted, repeated = case.dataset(), case.expanded().dataset()
    for keys in measures(case.task):
        assert figures(counted, keys) == pytest.approx(figures(repeated, keys), abs=1e-9), keys


@pytest.mark.parametrize("seed", range(3))
def test_class_order_changes_no_value(seed):
    case, order = random_case("multiclass", seed), [2, 0, 3, 1]
    first, second = case.dataset(), replace(case, classes=order, score=case.score[:, order]).dataset()
    for keys in (each for each in measures(case.task) if "weights" not in each):
        assert figures(second, keys)[:3] == pytest.approx(figures(first, keys)[:3], abs=1e-9), keys


@pytest.mark.parametrize("is_perfect", [False, True])
@pytest.mark.parametrize("kind", KINDS)
def test_intervals_hold_their_value_stay_in_range_and_have_width(kind, is_perfect):
    case = random_case(kind, 4)
    if is_perfect:
        score = np.eye(4)[case.truth] if kind == "multiclass" else case.truth.astype(float)
        case = replace(
            case, predicted=case.truth, before=case.truth, score=None if case.score is None else score
        )
    dataset = case.dataset()
    for keys in measures(case.task):
        found, (least, most) = figures(dataset, keys), dataset.metric(keys["metric"]).range
        if len(found) > 1:
            assert least <= found[1] <= found[2] <= most, keys
            for value, low, high in np.reshape(found, (-1, 3)):
                assert low - 1e-12 <= value <= high + 1e-12, keys
                assert high - low > 1e-6, keys


@pytest.mark.parametrize("kind", KINDS)
def test_each_row_has_the_influence_that_a_little_more_of_its_weight_shows(kind):
    case = random_case(kind, 1)
    case.weight += 0.1
    base = case.dataset()
    nudged = [
        replace(case, weight=case.weight + 1e-6 * (np.arange(len(case.truth)) == row)).dataset()
        for row in range(6)
    ]
    # These are not smooth in the weights, or are totals, whose influence is taken at a fixed number of rows.
    exempt = ("_at_", "median_ae", "max_error", "rows", "support")
    for keys in measures(case.task):
        name = keys["metric"]
        # Averages over classes take the jackknife in its place.
        is_derivative = keys.get("average") in (None, "micro") and name != "balanced_accuracy"
        if (
            is_derivative
            and name not in ("tp", "fp", "fn", "tn")
            and not any(word in name for word in exempt)
        ):
            reading = read(base, keys)
            slopes = [(read(dataset, keys).value - reading.value) / 1e-6 for dataset in nudged]
            influence = reading.estimate.noise().influence.per_row()[:6]
            # Negative rows between two positive scores share their mean influence on ROC AUC.
            assert influence == pytest.approx(slopes, abs=2e-3 if name == "roc_auc" else 1e-6), keys


@pytest.mark.parametrize("average", ["macro", "weighted"])
@pytest.mark.parametrize(
    ("kind", "name"), [*product(["multiclass"], ["f1", "precision", "recall"]), ("multilabel", "f1")]
)
def test_in_an_average_each_row_has_the_influence_that_leaving_it_out_shows(kind, name, average):
    case, keys = random_case(kind, 0), {"metric": name, "average": average, "zero_division": 0}
    case = case.take(np.arange(30))
    # The first row is the only true one of its class.
    if kind == "multiclass":
        case.truth[0] = 3
    else:
        case.truth[:, 2] = np.arange(30) == 0
    reading = read(case.dataset(), keys)
    moves = [
        reading.value - read(case.take(np.delete(np.arange(30), row)).dataset(), keys).value
        for row in range(30)
    ]
    noise = reading.estimate.noise()
    # What a row does to several classes at once is added up, which is close.
    assert noise.influence.per_row() == pytest.approx(
        moves, rel=0.03, abs=0.01 if kind == "multilabel" else 2e-3
    )
    assert sum(noise.biases) == pytest.approx(-sum(moves), abs=0.01)


@pytest.mark.parametrize(("found", "positives"), [(50, 58), (0, 7), (10, 10), (1, 400), (880, 1000)])
@pytest.mark.parametrize("level", [0.8, 0.95, 0.999])
def test_a_proportion_has_the_wilson_interval(found, positives, level):
    truth = np.r_[np.ones(positives, int), np.zeros(20, int)]
    predicted = (np.arange(len(truth)) < found).astype(int)
    reading = read(Case("classification", truth, predicted, predicted, None).dataset(), {"metric": "recall"})
    assert reading.interval(level) == pytest.approx(
        stats.binomtest(found, positives).proportion_ci(level, "wilson")
    )


def test_roc_auc_has_the_variance_of_delong():
    random = np.random.default_rng(0)
    truth = random.integers(2, size=600)
    score = 0.2 * truth + 0.8 * random.random(600)
    wins = score[truth == 1, None] > score[truth == 0]
    variance = wins.mean(axis=1).var() / wins.shape[0] + wins.mean(axis=0).var() / wins.shape[1]
    reading = read(Case("classification", truth, truth, truth, score).dataset(), {"metric": "roc_auc"})
    assert reading.estimate.spread().moments.second == pytest.approx(variance)


def test_a_constant_quantile_is_no_better_than_the_constant_model():
    truth = np.arange(95.0)
    guess = np.full(95, 85.0)
    dataset = Case("regression", truth, guess, guess, None).dataset()
    assert read(dataset, {"metric": "pinball", "at": 0.9}, against="trivial").change == 0
