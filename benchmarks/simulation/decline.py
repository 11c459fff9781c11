"""Many releases under the gates that `init` writes for a baseline that does not exist yet."""

from collections.abc import Iterator
from pathlib import Path
from statistics import NormalDist

import msgspec
import numpy as np

from pytest_modelgate import spec
from pytest_modelgate.cli.proposals import propose
from pytest_modelgate.data import Dataset, load
from pytest_modelgate.data.dataset import Released, Step
from pytest_modelgate.engine.evaluation import Evaluation
from pytest_modelgate.judge.keys import set_keys
from pytest_modelgate.record import BLOCKING
from pytest_modelgate.stats import Array

_ACCURACY, _STEP = 0.89, 0.007
#: The correlation of two models' latent errors on a row, at which they disagree on about 6% of the rows.
_ALIKE = 0.92


def _dataset(new: dict[str, Array], old: dict[str, Array] | None) -> Dataset:
    tables = {"predictions": new} | ({"baseline": old} if old else {})
    keys = {name: {"fixture": name} for name in tables} | {"test_set": {"max_added": 1, "max_removed": 0.99}}
    return load(spec.parse_inputs(keys), Path(), tables)


def blocked_releases(rows: int, rolled: float, step: float, releases: int, seed: int) -> Iterator[bool]:
    """Whether a limit on the change blocks each later candidate. `rolled` of the rows are new each time."""
    random, shift = np.random.default_rng(seed), round(rows * rolled)
    everything = rows + shift * releases
    truth, hardness = random.integers(2, size=everything), random.normal(size=everything)

    def model(number: int, start: int) -> dict[str, Array]:
        ids = np.arange(start, start + rows)
        error = _ALIKE**0.5 * hardness[ids] + (1 - _ALIKE) ** 0.5 * random.normal(size=rows)
        is_wrong = error > NormalDist().inv_cdf(_ACCURACY - step * number)
        return {"id": ids, "y_true": truth[ids], "y_pred": truth[ids] ^ is_wrong}

    released, changes = model(0, 0), dict[str, list[Step]]()
    proposed = (msgspec.convert(each.keys, spec.Gate) for each in propose(_dataset(released, None), True)[0])
    gates = [spec.Placed(gate, "", "", 0) for gate in proposed if gate.limits_change]
    for number in range(1, releases + 1):
        # The rows roll on with each release, so that a candidate always shares most with its baseline.
        candidate = model(number, int(released["id"][0]) + shift)
        dataset = _dataset(candidate, released)
        dataset.follow(Released(changes))
        evaluation = Evaluation(dataset)
        checks = [check for gate in gates for check in evaluation.checks(gate)]
        yield (is_blocked := any(check.status in BLOCKING for check in checks))
        if not is_blocked:
            set_keys(checks[-1:], gates[-1].keys)
            changes.setdefault(checks[-1].key or "", []).append(Step(checks[-1].change or 0))
            released = candidate


def outcomes(rows: int, rolled: float, trials: int) -> tuple[float, float, float]:
    """The shares of declines stopped before 3 points are lost, of equal releases passed, and of 20 that all passed."""
    # The fifth candidate is the first that has lost 3 points.
    stopped = [any(blocked_releases(rows, rolled, _STEP, 5, seed)) for seed in range(trials)]
    equal = np.array([list(blocked_releases(rows, rolled, 0, 20, seed)) for seed in range(trials)])
    return float(np.mean(stopped)), 1 - equal.mean(), 1 - equal.any(axis=1).mean()


def section(trials: int) -> Iterator[list[str]]:
    yield [
        "Rows",
        "New each release",
        "Decline stopped in time",
        "Equal releases passed",
        "All twenty passed",
    ]
    for rows in (500, 2_000, 10_000):
        for rolled in (0, 0.1):
            shares = outcomes(rows, rolled, max(1, trials // 10))
            yield [f"{rows:,}", f"{rolled:.0%}", *(f"{share:.1%}" for share in shares)]
