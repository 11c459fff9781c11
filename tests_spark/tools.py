from pathlib import Path

import numpy as np
import polars as pl

from pytest_modelgate import spec
from pytest_modelgate.engine.loading import load_dataset
from pytest_modelgate.judge.gates import Judging


def dataset(frames, gates=(), sources={}, **keys):  # noqa: B006
    """Each frame as the source of its name, with any keys of its own from `sources`."""
    named = {name: {"fixture": name, **sources.get(name, {})} for name in frames}
    main = {name: named.pop(name) for name in ("predictions", "truth", "baseline") if name in named}
    inputs = spec.parse_inputs({**main, "sets": named, **keys})
    return load_dataset(inputs, Path(), frames, [spec.parse_gate(gate, inputs) for gate in gates])


def checks(data, gate):
    placed = spec.Placed(spec.parse_gate(gate, data.inputs), "gate", "modelgate.yaml", 1)
    return [judged.check for judged in Judging(placed, data, False).checks()]


def assert_agree(merged, exact, gates):
    """Values are the same, or within the recorded rounding. Gives the largest rounding of each metric."""
    roundings = {}
    for gate in gates:
        for found, wanted in zip(checks(merged, gate), checks(exact, gate), strict=True):
            assert (found.slice, found.class_, found.rows) == (wanted.slice, wanted.class_, wanted.rows)
            assert wanted.value is not None, wanted.message
            rounding = found.rounding or 0
            # The mean of float32 scores is itself a float32.
            noise = 1e-7 if gate["metric"] == "ece" else 1e-9
            assert abs(found.value - wanted.value) <= rounding + noise, gate
            assert abs((found.change or 0) - (wanted.change or 0)) <= rounding + noise, gate
            roundings[gate["metric"]] = max(rounding, roundings.get(gate["metric"], 0))
    return roundings


def binary(seed, rows=4000):
    """With scores that are tied, certain, and on the edges that matter."""
    random = np.random.default_rng(seed)
    truth = random.random(rows) < 0.3

    def scores():
        score = 1 / (1 + np.exp(-random.normal(2 * truth - 1.0, 1.5)))
        special = random.choice([0, 0.2, 0.3, 1 / 3, 0.5, 0.62, 0.7, 1], rows)
        return np.where(random.random(rows) < 0.1, special, score)

    return pl.DataFrame(
        {
            "id": np.arange(rows),
            "y_true": truth.astype(int),
            "y_score": scores(),
            "old_score": scores(),
            "region": random.choice(["north", "south"], rows),
            "age": random.uniform(0, 100, rows).round(1),
            "w": random.uniform(1, 1.2, rows) * (random.random(rows) < 0.95),
            "n": random.integers(0, 4, rows),
        }
    )


def multiclass(seed, classes, rows=4000):
    random = np.random.default_rng(seed)
    truth = random.integers(0, classes, rows)
    powers = np.exp(random.normal(1.5 * np.eye(classes)[truth]))
    powers[:40] = 1
    scores = pl.Series(powers / powers.sum(axis=1, keepdims=True)).arr.to_list()
    return pl.DataFrame({"y_true": truth, "y_score": scores})
