import json

import numpy as np
import pytest

from tests.explain.frames import HTML, parquet, with_errors

ROWS = 2000
LUCK = np.random.default_rng(0).random(ROWS)


def erring(rate, rows=ROWS):
    """A higher rate adds to the errors of a lower one."""
    return with_errors(LUCK[:rows] < rate)


def studied(run, study, sets, **top):
    sources = {name: {"path": f"{name}.parquet", "paired": "training" not in name} for name in sets}
    document = {"predictions": sources.pop("predictions"), "sets": sources, **top}
    document |= {"gates": [{"metric": "rows", "min": 1}], "studies": [{"metric": "accuracy", **study}]}
    outcome = run(
        json.dumps(document), {f"{name}.parquet": parquet(each) for name, each in sets.items()}, HTML
    )
    (result,) = outcome.record["studies"]
    assert result["reading"] in outcome.output
    return result


@pytest.mark.parametrize("metric", ["accuracy", "error_rate"])
def test_comparison(run, metric):
    sets = {"predictions": with_errors(np.roll(LUCK < 0.105, 1)), "best": erring(0.1), "poor": erring(0.2)}
    study = {"compare": list(sets), "metric": metric, "also": [{"metric": "recall"}]}
    models = studied(run, study, sets)["models"]
    assert [(model["name"], model.get("within_noise")) for model in models] == [
        ("best", None),
        ("predictions", True),
        ("poor", None),
    ]
    assert metric in models[0]["best_at"]
    assert list(models[2]["scores"]) == [metric, "recall of class 1"]


@pytest.mark.parametrize("metric", ["accuracy", "error_rate"])
@pytest.mark.parametrize(
    ("training", "validation", "diagnosis", "helps"),
    [
        ((0.2, 0.24, 0.25), (0.3, 0.26, 0.25), "high_bias", False),
        ((0, 0, 0.005), (0.4, 0.25, 0.15), "high_variance", True),
        ((0, 0, 0), (0.2, 0.151, 0.15), "high_variance", False),
        ((0.1, 0.12, 0.15), (0.45, 0.35, 0.28), "both", True),
        ((0, 0, 0.005), (0.1, 0.03, 0.01), "good_fit", False),
    ],
)
def test_learning_curve(run, metric, training, validation, diagnosis, helps):
    sets, steps = {"predictions": erring(0.5)}, []
    for size, own, held_out in zip((100, 500, 2000), training, validation, strict=True):
        sets |= {f"training-{size}": erring(own, size), f"validation-{size}": erring(held_out)}
        steps.insert(0, {"training": f"training-{size}", "validation": f"validation-{size}"})
    curve = studied(run, {"learning_curve": steps, "metric": metric}, sets)
    assert (curve["diagnosis"], curve["more_data_helps"]) == (diagnosis, helps)
    assert [point["size"] for point in curve["points"]] == [100, 500, 2000]


def test_a_target_missed_by_less_than_noise_is_no_fault(run):
    sets = {
        "predictions": erring(0.1),
        "early": erring(0.3),
        "training": erring(0.1),
        "training-0": erring(0, 50),
    }
    steps = [
        {"training": "training-0", "validation": "early"},
        {"training": "training", "validation": "predictions"},
    ]
    curve = studied(run, {"learning_curve": steps, "target": 1.002 - (LUCK < 0.1).mean()}, sets)
    assert curve["reading"].startswith("No clear fault")


@pytest.mark.parametrize(
    ("rates", "best"), [((0.28, 0.05, 0), "parse"), ((0.1, 0.08, 0), "detect"), ((0.3, 0.3, 0.3), None)]
)
def test_ceiling(run, rates, best):
    stages = dict(zip(("detect", "parse", "classify"), map(erring, rates), strict=True))
    assert (
        studied(run, {"ceiling": list(stages)}, {"predictions": erring(0.3), **stages}).get("best_stage")
        == best
    )


def test_robustness(run):
    sets = {"predictions": erring(0.1), "blur": erring(0.12), "noise": erring(0.3)}
    result = studied(run, {"robustness": ["blur", "noise"]}, sets)
    worst, flipped = result["distortions"][0], ((LUCK >= 0.1) & (LUCK < 0.3)).mean()
    assert result["reading"].startswith("The most harmful is noise")
    assert (worst["flip_rate"], worst["change"]["value"]) == pytest.approx((flipped, -flipped))


def test_a_harmless_distortion_of_a_regression(run):
    sets = {
        name: {"y_true": LUCK, "y_pred": np.roll(LUCK, by)} for name, by in (("predictions", 1), ("blur", 2))
    }
    result = studied(run, {"robustness": ["blur"], "metric": "mae"}, sets, task="regression")
    assert result["reading"].startswith("No distortion")
