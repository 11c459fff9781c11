"""Coverage and power for error rates of transcripts, on the small sets that speech teams have."""

from collections.abc import Iterator
from functools import cache

import numpy as np

from pytest_modelgate.stats import Estimate, MetricArgs, find_task, measure
from pytest_modelgate.tasks.transcription.metrics import UNITS, Transcripts
from pytest_modelgate.tasks.transcription.texts import EditCounts

from .worlds import Draw

SIZES = (15, 20, 50, 500)
_POPULATION = 1_000_000
#: The metric, the design, the log odds of a wrong word, the spread of log lengths, and the share of lost utterances.
FAMILIES = {
    "wer near 0.13": ("wer", "plain", -2.3, 0.6, 0.0),
    "wer near 0.02": ("wer", "plain", -4.5, 0.6, 0.0),
    "wer, very uneven lengths": ("wer", "plain", -2.3, 1.3, 0.0),
    "wer, 3% of utterances lost": ("wer", "plain", -3.0, 0.6, 0.03),
    "wer, weights": ("wer", "weights", -2.3, 0.6, 0.0),
    "wer, 5 utterances a speaker": ("wer", "groups", -2.3, 0.6, 0.0),
    "cer": ("cer", "plain", -2.3, 0.6, 0.0),
    "exact_match": ("exact_match", "plain", -2.3, 0.6, 0.0),
}


def _estimates(family: str, random: np.random.Generator, utterances: int, worse: float) -> list[Estimate]:
    """Of a model that is worse by so much, and of its baseline. Edits are drawn, in place of texts."""
    name, design, odds, spread, lost = FAMILIES[family]
    draw = Draw(random, utterances, design)
    words = np.ceil(np.exp(2.2 + spread * draw.normal()))
    estimates = []
    for shift, difficulty in zip((worse, 0), draw.two_errors(), strict=True):
        wrong = random.binomial(words.astype(int), 1 / (1 + np.exp(-odds - shift - difficulty)))
        wrong = np.where(random.random(utterances) < lost, words, wrong)
        sample = Transcripts(draw.rows, np.zeros(utterances), wrong)
        sample.tallies[UNITS["wer"]] = EditCounts(wrong, words)
        sample.tallies[UNITS["cer"]] = EditCounts(wrong + random.poisson(1.5 * wrong), 5.5 * words)
        estimates.append(measure(find_task("transcription").metrics[name], sample, MetricArgs()))
    return estimates


@cache
def _true_values(family: str, worse: float, population: int) -> list[float]:
    return [each.value for each in _estimates(family, np.random.default_rng(0), population, worse)]


def figures(family: str, utterances: int, trials: int, population: int = _POPULATION) -> list[float]:
    """How often the intervals of the value and of the change hold the truth, and how often the latter excludes 0."""
    # The drop shrinks with the noise, so that power tells something at every size.
    worse, random = 5 / utterances**0.5, np.random.default_rng(1)
    true, before = _true_values(family, worse, population)
    runs = []
    for _ in range(trials):
        new, old = _estimates(family, random, utterances, worse)
        (below, above), (less, more) = (each.margins(0.95) for each in new.spreads(old, paired=True))
        change = new.value - old.value
        is_found = change - less > 0 if true > before else change + more < 0
        runs.append((-below <= true - new.value <= above, -less <= true - before - change <= more, is_found))
    return list(np.mean(runs, axis=0))


def section(trials: int) -> Iterator[list[str]]:
    """Each cell has the coverage of the value / of the change, and the power."""
    yield ["Measure", *(f"{size} utterances" for size in SIZES)]
    for family in FAMILIES:
        yield [family, *("{:.0%} / {:.0%}, {:.0%}".format(*figures(family, size, trials)) for size in SIZES)]
