"""A model's transcripts of some utterances, and their error rates."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Self

import numpy as np

from ...stats import Array, Estimate, Metric, MetricArgs, RowWeights, Sample, Undefined
from ...stats.estimate import of_losses, ratio_of_totals, share
from ...stats.metric import FROM_ZERO
from .texts import EditCounts, Unit, count_edits

UNITS: dict[str, Unit] = {"wer": "word", "cer": "character"}
# The worst model that is tried makes this many edits for each word or character.
_FAR = 1e6


@dataclass(eq=False)
class Transcripts(Sample):
    """`truth` and `predicted` hold the texts as they are compared."""

    def __post_init__(self) -> None:
        self.tallies: dict[Unit, EditCounts] = {}
        #: The sample that these rows were taken from, whose edits are counted once for all its slices.
        self._origin: tuple[Transcripts, Array | slice] | None = None

    def tally(self, unit: Unit) -> EditCounts:
        if unit not in self.tallies:
            if self._origin:
                whole, index = self._origin
                self.tallies[unit] = EditCounts(*(each[index] for each in whole.tally(unit)))
            else:
                self.tallies[unit] = count_edits(self.truth, self.labels, unit)
        return self.tallies[unit]

    def take(self, index: Array | slice, rows: RowWeights | None = None) -> Self:
        taken = super().take(index, rows)
        taken._origin = self, index
        return taken

    @cached_property
    def losses(self) -> Array:
        """Each utterance's word error rate. For silence, the number of words that were made up."""
        edits, words = self.tally("word")
        return np.asarray(edits / np.maximum(words, 1))

    def loss_totals(self, amounts: Array, index: Array | slice) -> tuple[float, float]:
        rows, words = self.rows.take(index), self.tally("word").lengths[index]
        return rows.sum(amounts[index] * np.maximum(words, 1)), rows.sum(words)

    def constant_like(self, whole: Self, with_scores: bool) -> Self:
        silent = replace(self, predicted=np.full(self.rows.length, "", object))
        silent.tallies = {unit: EditCounts(lengths, lengths) for unit, (_, lengths) in self.tallies.items()}
        return silent

    def extreme_models(self, args: MetricArgs) -> Iterator[Self]:
        # No tidy text is a lone space, so this matches none. Insertions have no limit.
        worst = replace(self, predicted=np.full(self.rows.length, " ", object))
        for unit in UNITS.values():
            lengths = self.tally(unit).lengths
            worst.tallies[unit] = EditCounts(_FAR * np.maximum(lengths, 1), lengths)
        return iter([worst, replace(self, predicted=self.truth)])


def as_transcripts(sample: Sample) -> Transcripts:
    assert isinstance(sample, Transcripts)
    return sample


def _error_rate(unit: Unit, sample: Transcripts, _: MetricArgs) -> Estimate:
    edits, lengths = sample.tally(unit)
    if not sample.rows.sum(lengths):
        raise Undefined(
            f"every true text is empty, so there is no {unit} to count edits against; use exact_match"
        )
    # An utterance that the sample missed may be lost entirely.
    return of_losses(
        edits,
        lambda each: ratio_of_totals(sample.rows, each, lengths, lambda rate: (0.0, max(1.0, 2 * rate))),
    )


def _exact_match(sample: Transcripts, _: MetricArgs) -> Estimate:
    is_equal = np.asarray(sample.truth == sample.labels, bool)
    return replace(share(sample.rows, is_equal), harms=~is_equal)


METRICS = [
    *(
        # Insertions can take a rate past 1, so a limit of 2 may be meant as it stands.
        Metric(name, partial(_error_rate, unit), "lower", FROM_ZERO, is_fraction=True, plausible_max=2)
        for name, unit in UNITS.items()
    ),
    Metric("exact_match", _exact_match, "higher"),
]
