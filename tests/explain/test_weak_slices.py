import os

import numpy as np
import polars as pl
import pytest

from tests.explain.frames import HTML, analysis_of, parquet, with_errors
from tests.tools import gates

ROWS = 4000
BASELINE = "{path: p.parquet, columns: {predicted: old}}"


def findings(run, table, features, **top):
    """The weak slices, after checking that each one's gate fails, on the rows that it speaks of."""
    document = gates("metric: rows, min: 1", predictions="p.parquet", features=features, **top)
    found = analysis_of(run(document, {"p.parquet": parquet(table)}, HTML)).get("weak_slices", [])
    if found:
        pasted = run(document + "".join(f"  {weak['gate']}\n" for weak in found)).checks[1:]
        assert [(check["status"], check["rows"]) for check in pasted] == [
            ("failed", weak["rows"]) for weak in found
        ]
    return found


def errors_in(is_weak, seed=0):
    return np.random.default_rng(seed).random(len(is_weak)) < np.where(is_weak, 0.45, 0.08)


def noise_features(random, rows):
    return {
        "region": random.choice(list("abcdef"), rows),
        "device": random.choice(["ios", "android", "web", "tv", "other"], rows),
        "age": random.integers(18, 90, rows),
        "amount": random.lognormal(3, 1, rows),
        "member": random.random(rows) < 0.5,
    }


@pytest.mark.parametrize("seed", range(3))
def test_a_planted_pair_comes_first(run, seed):
    features = noise_features(np.random.default_rng(seed + 100), 20_000)
    is_weak = (features["region"] == "c") & (features["device"] == "tv")
    found = findings(run, with_errors(errors_in(is_weak, seed), **features), list(features))
    assert [(weak["description"], weak["rows"]) for weak in found] == [
        ("region=c and device=tv", is_weak.sum())
    ]


PLACE = np.arange(ROWS) // 2
FRACTION = np.random.default_rng(1).random(ROWS)


@pytest.mark.parametrize(
    ("feature", "is_weak", "description"),
    [
        (FRACTION, FRACTION > 0.75, "x>=0.7"),
        (FRACTION.astype("f4"), FRACTION < 0.25, "x<=0.2"),
        (FRACTION * 1e-7, FRACTION > 0.75, "x>=7."),
        (PLACE % 10, PLACE % 10 == 3, "x=3"),
        (PLACE % 10, PLACE % 10 == 9, "x>=9"),
        (np.where(PLACE % 25, 0, PLACE % 7 + 1), PLACE % 25 == 0, "x>=1"),
        (PLACE % 5 == 0, PLACE % 5 == 0, "x=true"),
        (np.array(["no", "010", "a: b"])[PLACE % 3], PLACE % 3 == 1, "x=010"),
        (np.array(["north", "North", "south", "east"])[PLACE % 4], PLACE % 4 == 1, "x=North|north"),
        ([None if at % 5 else "a" for at in PLACE], PLACE % 5 > 0, "x=(blank)"),
        (pl.Series(np.where(PLACE % 9, FRACTION, np.nan)).fill_nan(None), PLACE % 9 == 0, "x=(blank)"),
        (np.datetime64("2030-01-01") + PLACE % 7, PLACE % 7 == 1, "x=2030-01-02"),
    ],
)
def test_every_kind_of_feature(run, feature, is_weak, description):
    first, *_ = findings(run, with_errors(errors_in(is_weak), x=feature), ["x"])
    assert first["description"].startswith(description)


def test_a_word_far_down_a_column_of_numbers_is_no_error(run):
    feature = [*(str(at % 5) for at in range(21_000)), "unknown"]
    (weak,) = findings(run, with_errors(errors_in(np.array(feature) == "4"), x=feature), ["x"])
    assert weak["description"] == "x=4"


def test_the_gate_fails_whatever_the_weights(run):
    is_wrong = errors_in(PLACE % 4 == 0)
    columns = with_errors(is_wrong, x=PLACE % 4, w=np.where(is_wrong, 0.01, 1))
    assert findings(run, columns, ["x"], columns="{weight: w}")


def test_new_errors_are_told_from_old_ones(run):
    shop = np.array(list("abcde"))[PLACE % 5]
    was_wrong = errors_in(shop == "a")
    columns = with_errors(was_wrong | ((shop == "b") & (FRACTION < 0.2)), shop=shop)
    found = findings(run, columns | {"old": columns["y_true"] ^ was_wrong}, ["shop"], baseline=BASELINE)
    assert {weak["description"]: weak["new_errors"] for weak in found} == {"shop=a": False, "shop=b": True}


def test_errors_that_only_moved_within_a_slice_are_not_new(run):
    is_weak = PLACE % 5 == 0
    columns = with_errors(is_weak & (FRACTION < 0.3), x=is_weak)
    old = columns["y_true"] ^ (is_weak & (FRACTION > 0.6))
    assert [
        weak["new_errors"] for weak in findings(run, columns | {"old": old}, ["x"], baseline=BASELINE)
    ] == [False]


@pytest.mark.parametrize("top", [{}, {"baseline": BASELINE}])
def test_regression(run, top):
    noise = np.random.default_rng(2).normal(size=ROWS)
    columns = {
        "y_true": PLACE * 1.0,
        "y_pred": PLACE + noise * np.where(FRACTION > 0.75, 3, 1),
        "old": PLACE + noise,
    }
    (weak,) = findings(run, columns | {"x": FRACTION}, ["x"], task="regression", **top)
    assert weak["description"].startswith("x>=0.7")
    assert weak["new_errors"] == bool(top)


def test_a_failure_names_the_weakest_slice(run):
    table = pl.DataFrame(with_errors(errors_in(PLACE % 5 == 0), shop=np.array(list("abcde"))[PLACE % 5]))
    outcome = run(gates("metric: accuracy, min: 0.9", features="[shop]"), {"p.csv": table.write_csv()})
    outcome.result.stdout.fnmatch_lines(
        ["  errors gather where shop=a: 4?% in 800 rows, against *% elsewhere"]
    )


def noise(random, kind, rows=2000):
    """With groups, features and errors belong to the group, and some groups are far larger than most."""
    group = np.arange(rows)
    if "groups" in kind:
        group = (200 * random.random(rows) ** (3 if kind == "uneven groups" else 1)).astype(int)
    features = {name: values[group] for name, values in noise_features(random, rows).items()}
    columns = with_errors((random.random(rows) < 0.15)[group], g=group, **features)
    top = {"features": list(features), "columns": {"group": "g"} if "groups" in kind else {}}
    if kind == "baseline":
        columns["old"], top["baseline"] = columns["y_true"] ^ (random.random(rows) < 0.15), BASELINE
    if kind == "regression":
        columns["y_pred"], top["task"] = random.standard_t(3, rows), "regression"
    return columns, top


def false_alarms(run, kind, runs):
    random, files = np.random.default_rng(0), {}
    for each in range(runs):
        columns, top = noise(random, kind)
        files[f"{each}/p.parquet"] = parquet(columns)
        limit = "metric: mae, max: 0" if kind == "regression" else "metric: accuracy, min: 1"
        files[f"{each}/modelgate.yaml"] = gates(limit, predictions="p.parquet", **top)
    outcome = run(None, files, "--tb=no")
    assert outcome.statuses == ["failed"] * runs
    return sum("gather where" in check["details"][-1] for check in outcome.checks)


@pytest.mark.parametrize("kind", ["plain", "baseline", "regression", "groups", "uneven groups"])
def test_noise_is_seldom_reported(run, kind):
    runs = int(os.environ.get("NOISE_RUNS", 20))
    alarms = false_alarms(run, kind, runs)
    print(f"{kind}: {alarms} false alarms in {runs} runs")
    assert alarms <= 0.05 * runs
