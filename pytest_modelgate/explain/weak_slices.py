"""Searching features, singly and in pairs, for the rows where errors gather."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import combinations

import msgspec
import numpy as np

from ..metrics import Array, Rows
from ..metrics.arrays import combine, totals
from ..record.analysis import WeakSlice
from ..spec import Range, Where, describe_where, flow
from .features import Feature, binned
from .mistakes import Mistakes

_FALSE_ALARMS = 0.05
_MOST_FINDINGS = 3
_MOST_PAIRED_FEATURES = 12
# Each half of a pair must matter: the pair must stand out from either half alone by this evidence.
_EVIDENCE_FOR_A_HALF = 5.0
# In regression, an error counts if it is among this share of the largest.
_LARGE_ERRORS = 0.1


def weak_slices(mistakes: Mistakes) -> list[WeakSlice]:
    dataset = mistakes.dataset
    features = [each for name in dataset.inputs.features if (each := binned(dataset.population, name))]
    features = [feature for feature in features if feature.conditions]
    if not features:
        return []
    amounts = {False: mistakes.losses}
    if mistakes.before is not None:
        amounts[True] = np.maximum(mistakes.rise, 0)
    found: dict[str, WeakSlice] = {}
    for is_new, amount in amounts.items():
        is_error = amount > (np.quantile(amount, 1 - _LARGE_ERRORS) if amount.dtype.kind == "f" else 0)
        search = _Search(features, is_error, mistakes.sample.rows, _FALSE_ALARMS / len(amounts))
        for where in search.findings():
            finding = _describe(mistakes, where, amount, is_new)
            # Where new errors explain a weak slice, that is the more useful thing to say of it.
            found[finding.description] = finding
    return sorted(found.values(), key=lambda finding: -finding.excess)[:5]


def _evidence(errors: Array, rows: Array, all_errors: Array | float, all_rows: Array | float) -> Array:
    """The log likelihood ratio of a higher rate in these rows. Chance gives x less often than exp(-x)."""

    def fit(hits: Array | float, tries: Array | float) -> Array:
        rate = np.clip(hits / np.maximum(tries, 1), 1e-300, 1 - 1e-16)
        return np.asarray(hits * np.log(rate) + (tries - hits) * np.log1p(-rate))

    ratio = fit(errors, rows) + fit(all_errors - errors, all_rows - rows) - fit(all_errors, all_rows)
    return np.where(errors * all_rows > all_errors * rows, ratio, 0.0)


@dataclass
class _Candidate:
    excess: float
    #: Features, each with the place of its condition.
    conditions: list[tuple[Feature, int]]


class _Search:
    """Takes the significant slice with the most excess errors, sets its rows aside, and looks again."""

    def __init__(self, features: list[Feature], is_error: Array, rows: Rows, level: float) -> None:
        self.features, self.is_error, self.count = features, is_error.view(np.int8), rows.count
        sizes = [len(feature.conditions) for feature in features]
        tests = sum(sizes) + sum(first * second for first, second in combinations(sizes, 2))
        # Rows of one group may all be wrong together, so they are no more evidence than one row.
        self.overcount = rows.total / rows.effective() if rows.group is not None else 1.0
        self.needed = math.log(tests / level) * self.overcount
        self.singles = [self._tally([feature], slice(None)) for feature in features]
        strengths = [
            _evidence(*(feature.members @ tally).T, *tally.sum(axis=0)).max()
            for feature, tally in zip(features, self.singles, strict=True)
        ]
        strongest = np.argsort(strengths, kind="stable")[::-1]
        paired = sorted(strongest[:_MOST_PAIRED_FEATURES].tolist())
        self.pairs = {
            (a, b): self._tally([features[a], features[b]], slice(None)) for a, b in combinations(paired, 2)
        }

    def _tally(self, features: list[Feature], rows: Array | slice) -> Array:
        """By bin of each feature, the errors and the rows, on the last axis."""
        key, shape = self.is_error[rows], [2]
        for feature in reversed(features):
            key = combine(feature.bins[rows], feature.members.shape[1], key, math.prod(shape))
            shape.insert(0, feature.members.shape[1])
        cells = totals(key, math.prod(shape), None if self.count is None else self.count[rows]).reshape(shape)
        return np.stack([cells[..., 1], cells.sum(axis=-1)], axis=-1)

    def findings(self) -> Iterator[Where]:
        remaining = np.ones(len(self.is_error), bool)
        for _ in range(_MOST_FINDINGS):
            best = max(self._candidates(), key=lambda candidate: candidate.excess, default=None)
            if best is None:
                return
            inside = np.logical_and.reduce(
                [feature.members[place].astype(bool)[feature.bins] for feature, place in best.conditions]
            )
            rows = np.flatnonzero(inside & remaining)
            # A slice whose errors were mostly reported already only repeats that finding.
            if 2 * np.count_nonzero(self.is_error[rows]) > np.count_nonzero(self.is_error[inside]):
                yield {feature.name: feature.conditions[place] for feature, place in best.conditions}
            remaining[rows] = False
            for feature, tally in zip(self.features, self.singles, strict=True):
                tally -= self._tally([feature], rows)
            for (a, b), tally in self.pairs.items():
                tally -= self._tally([self.features[a], self.features[b]], rows)

    def _candidates(self) -> Iterator[_Candidate]:
        all_errors, all_rows = self.singles[0].sum(axis=0)
        rate = all_errors / max(all_rows, 1)
        halves = [feature.members @ tally for feature, tally in zip(self.features, self.singles, strict=True)]
        for feature, (errors, rows) in zip(self.features, (half.T for half in halves), strict=True):
            excess = np.where(
                _evidence(errors, rows, all_errors, all_rows) > self.needed, errors - rate * rows, 0
            )
            if excess.any():
                yield _Candidate(excess.max(), [(feature, int(excess.argmax()))])
        for (a, b), tally in self.pairs.items():
            first, second = self.features[a], self.features[b]
            errors, rows = (first.members @ tally[..., side] @ second.members.T for side in (0, 1))
            excess = errors - rate * rows
            # A cheap test first, since the logarithms of every pair would take longer than the counting.
            i, j = np.nonzero(
                excess
                > np.sqrt(self.needed / 2 * rate * (1 - rate) * rows * (1 - rows / max(all_rows, 1)).clip(0))
            )
            errors, rows = errors[i, j], rows[i, j]
            stands = _evidence(errors, rows, all_errors, all_rows) > self.needed
            for half in (halves[a][i], halves[b][j]):
                stands &= (
                    _evidence(errors, rows, half[:, 0], half[:, 1]) > _EVIDENCE_FOR_A_HALF * self.overcount
                )
            if stands.any():
                best = np.where(stands, excess[i, j], 0).argmax()
                yield _Candidate(excess[i[best], j[best]], [(first, int(i[best])), (second, int(j[best]))])


def _describe(mistakes: Mistakes, where: Where, amount: Array, is_new: bool) -> WeakSlice:
    """Measured through `where`, so that the figures are those of the gate to paste."""
    everything, task = mistakes.sample.rows, mistakes.sample.task
    order = mistakes.dataset.population.partition(where, []).order
    assert order is not None
    inside = everything.take(order)
    errors, all_errors = inside.sum(amount[order]), everything.sum(amount)
    elsewhere = (all_errors - errors) / max(everything.total - inside.total, 1)
    # The gate allows a little more than the other rows have, and always less than these.
    allowance = float(f"{elsewhere + (errors / inside.total - elsewhere) / 10:.3g}")
    limit = {"max": allowance} if task == "regression" else {"min": round(max(1 - allowance, 0), 6)}
    gate = {
        "metric": {"classification": "accuracy", "multilabel": "exact_match", "regression": "mae"}[task],
        "where": {name: _plain(kept) for name, kept in where.items()},
        **({"max_regression": allowance} if is_new else limit),
    }
    excess = errors - inside.total * all_errors / everything.total
    description = " and ".join(describe_where(where))
    return WeakSlice(
        description, inside.number(), errors / inside.total, elsewhere, excess, is_new, f"- {flow(gate)}"
    )


def _plain(kept: str | list[str] | Range) -> object:
    if not isinstance(kept, Range):
        return kept
    ends = msgspec.structs.asdict(kept).items()
    return {key: int(end) if end.is_integer() else end for key, end in ends if end is not None}
