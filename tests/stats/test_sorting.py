import numpy as np
import pytest

from pytest_modelgate.stats.sorting import largest, sort_with_rows

ROWS = 150_000
KINDS = {
    "signed": lambda random: random.normal(size=ROWS) * 10.0 ** random.integers(-300, 300, ROWS),
    "tied": lambda random: random.choice([-1.5, -0.0, 0.0, 0.25, 1.0], ROWS),
    "nearly tied": lambda random: (
        random.choice([-1, 1], ROWS) * (1 + random.integers(500, size=ROWS) * 2.0**-52)
    ),
    "float32": lambda random: random.random(ROWS, np.float32),
    "hashes": lambda random: (
        random.integers(2**64, size=ROWS, dtype=np.uint64) >> random.integers(64, size=ROWS, dtype=np.uint64)
    ),
}


@pytest.mark.parametrize("kind", KINDS)
def test_it_sorts_as_numpy_does(kind):
    values = KINDS[kind](np.random.default_rng(0))
    ordered, rows = sort_with_rows(values)
    assert np.array_equal(ordered, np.sort(values))
    assert np.array_equal(values[rows], ordered)
    assert np.array_equal(np.sort(rows), np.arange(ROWS))


@pytest.mark.parametrize("length", [0, 3, ROWS])
@pytest.mark.parametrize("kind", ["signed", "tied"])
def test_the_largest(kind, length):
    values = KINDS[kind](np.random.default_rng(1))[:length]
    assert np.array_equal(largest(values, 10), np.argsort(-values, kind="stable")[:10])
