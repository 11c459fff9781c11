"""Searching features, singly and in pairs, for slices where errors gather, each with a gate that it fails."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import combinations, combinations_with_replacement
from typing import NamedTuple

import msgspec
import numpy as np
import polars as pl

from ..data import Dataset, Examples
from ..data.vocabulary import lookalikes, missing_like
from ..record.analysis import WeakSlice
from ..spec import Condition, Where, describe_where, flow
from ..stats import Array, RowWeights, Sample
from ..stats.arrays import combine, recode, totals
from ..tables import to_numbers
from .mistakes import Mistakes

_NUMBER_BINS = 16
_MOST_CATEGORIES = 40
# A column with more values than this in its first rows is free text or an id.
_SAMPLE, _MOST_DISTINCT = 20_000, 5_000
_LONGEST_BOUND = 10
_MOST_FINDINGS = 3
_MOST_PAIRED_FEATURES = 12
# Each half of a pair must matter: the pair must stand out from either half alone by this evidence.
_EVIDENCE_FOR_A_HALF = 5.0
#: The last axis of a tally.
_ERRORS, _ROWS = range(2)
_FALSE_ALARMS = 0.05
_MOST_SHOWN = 5
# A graded error counts if it is among this share of the largest.
_LARGE_ERRORS = 0.1
# A gate's limit lies this far from the other rows' value towards the slice's.
_SLACK = 0.1


@dataclass
class Feature:
    name: str
    #: Each row's bin.
    bins: Array
    #: For each condition, the bins that meet it.
    members: Array
    conditions: list[str | Condition]

    def meets(self, condition: int) -> Array:
        """Whether each row does."""
        return recode(self.members[condition].astype(bool), self.bins)


def features_of(dataset: Dataset) -> list[Feature]:
    """Those that can tell some rows from others."""
    features = (_binned(dataset.examples, name) for name in dict.fromkeys(dataset.inputs.features))
    return [feature for feature in features if feature and feature.conditions]


def _binned(examples: Examples, name: str) -> Feature | None:
    column = examples.column(name, "features")
    head = column.head(_SAMPLE)
    if head.n_unique() > 2 and _as_numbers(head) is not None and (numbers := _as_numbers(column)) is not None:
        return _of_numbers(name, numbers.to_numpy(), has_blanks=column.has_nulls())
    return _of_categories(name, examples) if head.n_unique() <= _MOST_DISTINCT else None


def _as_numbers(column: pl.Series) -> pl.Series | None:
    """None unless every cell is a number or is missing."""
    numbers = to_numbers(column)
    if not numbers.dtype.is_float():
        return None
    if numbers.null_count() == column.null_count():
        return numbers
    unread = set(column.filter(numbers.is_null()).drop_nulls().cast(str).unique()) - {""}
    return numbers if len(missing_like(unread)) == len(unread) else None


def _of_categories(name: str, examples: Examples) -> Feature:
    """The last bin is for the rare values, and is no condition."""
    coded = examples.coded(name, "features")
    sizes = totals(coded.codes, len(coded.labels))
    by_size = sorted(range(len(sizes)), key=lambda code: (-sizes[code], coded.labels[code]))
    commonest = by_size[:_MOST_CATEGORIES]
    bin_of = np.full(len(sizes), len(commonest), np.int8)
    bin_of[commonest] = np.arange(len(commonest))
    members = np.eye(len(commonest), len(commonest) + 1)
    return Feature(name, recode(bin_of, coded.codes), members, [coded.spellings[code] for code in commonest])


def _of_numbers(name: str, values: Array, has_blanks: bool) -> Feature | None:
    """Bin 0 is for what is missing. Every run of the other bins, short of all, is a condition."""
    ordered = np.sort(values)
    ordered = ordered[np.searchsorted(ordered, -np.inf, side="right") : np.searchsorted(ordered, np.inf)]
    if not len(ordered):
        return None
    edges = _edges(ordered)
    bins = (values >= -np.inf).view(np.int8)
    for edge in edges:
        bins += values >= edge
    lows, highs = [None, *edges], [*(_last_before(ordered, edge) for edge in edges), None]
    runs = [run for run in combinations_with_replacement(range(len(lows)), 2) if run != (0, len(edges))]
    conditions = [_condition(lows[first], highs[last]) for first, last in runs]
    if has_blanks:
        runs.append((-1, -1))
        conditions.append("")
    members = np.zeros((len(runs), len(lows) + 1))
    for member, (first, last) in zip(members, runs, strict=True):
        member[first + 1 : last + 2] = 1
    return Feature(name, bins, members, conditions)


def _edges(ordered: Array) -> list[float]:
    """Where each bin but the first begins."""
    quantiles = ordered[np.linspace(0, len(ordered) - 1, _NUMBER_BINS + 1).astype(int)]
    distinct, shares = np.unique(quantiles, return_counts=True)
    # A value that fills a bin, such as the zero of a count, shares it with no other.
    after_common = ordered.take(np.searchsorted(ordered, distinct[shares > 1], side="right"), mode="clip")
    starts = np.union1d(distinct[:-1], [*after_common, *distinct[-1:][shares[-1:] > 1]]).astype(float)
    # Each edge has just the digits that keep it apart from the one before.
    gaps = np.diff(starts, prepend=starts[0]).tolist()
    rounded = {
        round(start, 1 - math.floor(math.log10(gap)))
        for start, gap in zip(starts.tolist(), gaps, strict=True)
        if gap
    }
    return sorted(edge for edge in rounded if ordered[0] < edge <= ordered[-1])


def _last_before(ordered: Array, edge: float) -> float:
    """A range includes its end, so for whole or short numbers that must be the last value before the edge."""
    place = np.searchsorted(ordered, ordered.dtype.type(edge))
    last = str(ordered[place - 1])
    return float(last) if len(last) <= _LONGEST_BOUND or ordered[place] == edge else edge


def _condition(low: float | None, high: float | None) -> str | Condition:
    return (
        str(int(low))
        if low is not None and low == high and low.is_integer()
        else Condition(min=low, max=high)
    )


class _Candidate(NamedTuple):
    excess: float
    evidence: float
    #: Features, each with the place of its condition.
    conditions: list[tuple[Feature, int]]


class SliceSearch:
    """Takes the significant slice with the most excess errors, sets its rows aside, and looks again."""

    def __init__(
        self, features: list[Feature], is_error: Array, rows: RowWeights, false_alarms: float
    ) -> None:
        self.features, self.is_error, self.rows = features, is_error.view(np.int8), rows
        sizes = [len(feature.conditions) for feature in features]
        tests = sum(sizes) + sum(first * second for first, second in combinations(sizes, 2))
        self.bonferroni = math.log(tests / false_alarms)
        self.overcount = _overcount(rows)
        self.needed = self.bonferroni * self.overcount
        self.singles = [self._tally([feature], slice(None)) for feature in features]
        strengths = [_evidence(half, self._whole()).max() for half in self._halves()]
        strongest = np.argsort(strengths, kind="stable")[::-1][:_MOST_PAIRED_FEATURES]
        self.pairs = {
            (a, b): self._tally([features[a], features[b]], slice(None))
            for a, b in combinations(sorted(strongest.tolist()), 2)
        }

    def findings(self) -> Iterator[Where]:
        remaining = np.ones(len(self.is_error), bool)
        for _ in range(_MOST_FINDINGS):
            best = max(self._candidates(), key=lambda candidate: candidate.excess, default=None)
            if best is None:
                return
            inside = np.logical_and.reduce([feature.meets(place) for feature, place in best.conditions])
            rows = np.flatnonzero(inside & remaining)
            # A slice whose errors were mostly reported already only repeats that finding.
            is_new = 2 * np.count_nonzero(self.is_error[rows]) > np.count_nonzero(self.is_error[inside])
            # Its own groups may be larger than most.
            if is_new and best.evidence > self.bonferroni * _overcount(self.rows.take(rows)):
                yield {feature.name: feature.conditions[place] for feature, place in best.conditions}
            remaining[rows] = False
            self._set_aside(rows)

    def _tally(self, features: list[Feature], rows: Array | slice) -> Array:
        """By bin of each feature, the errors and the rows."""
        key, shape = self.is_error[rows], [2]
        for feature in reversed(features):
            key = combine(feature.bins[rows], feature.members.shape[1], key, math.prod(shape))
            shape.insert(0, feature.members.shape[1])
        count = None if self.rows.count is None else self.rows.count[rows]
        cells = totals(key, math.prod(shape), count).reshape(shape)
        return np.stack([cells[..., 1], cells.sum(axis=-1)], axis=-1)

    def _set_aside(self, rows: Array) -> None:
        for feature, tally in zip(self.features, self.singles, strict=True):
            tally -= self._tally([feature], rows)
        for (a, b), tally in self.pairs.items():
            tally -= self._tally([self.features[a], self.features[b]], rows)

    def _whole(self) -> Array:
        return np.asarray(self.singles[0].sum(axis=0))

    def _halves(self) -> list[Array]:
        """For each feature, the tally of each of its conditions."""
        return [feature.members @ tally for feature, tally in zip(self.features, self.singles, strict=True)]

    def _candidates(self) -> Iterator[_Candidate]:
        """The best of each feature, and of each pair."""
        whole, halves = self._whole(), self._halves()
        for feature, tally in zip(self.features, halves, strict=True):
            if found := self._best(tally, whole, True):
                place, excess, evidence = found
                yield _Candidate(excess, evidence, [(feature, place)])
        for (a, b), cells in self.pairs.items():
            first, second = self.features[a], self.features[b]
            errors, rows = (first.members @ cells[..., side] @ second.members.T for side in (_ERRORS, _ROWS))
            i, j = np.nonzero(self._may_stand_out(errors, rows, whole))
            tally = np.stack([errors[i, j], rows[i, j]], axis=-1)
            beyond_halves = np.minimum(_evidence(tally, halves[a][i]), _evidence(tally, halves[b][j]))
            if found := self._best(tally, whole, beyond_halves > _EVIDENCE_FOR_A_HALF * self.overcount):
                place, excess, evidence = found
                yield _Candidate(excess, evidence, [(first, int(i[place])), (second, int(j[place]))])

    def _best(self, tally: Array, whole: Array, is_eligible: Array | bool) -> tuple[int, float, float] | None:
        """The place, excess and evidence of the significant slice with the most excess errors."""
        evidence = _evidence(tally, whole)
        excess = tally[:, _ERRORS] - _rate(whole) * tally[:, _ROWS]
        significant = np.flatnonzero((evidence > self.needed) & is_eligible)
        if not len(significant):
            return None
        place = int(significant[excess[significant].argmax()])
        return place, excess[place], evidence[place]

    def _may_stand_out(self, errors: Array, rows: Array, whole: Array) -> Array:
        """A cheap, lax test, since the logarithms of every pair would take longer than the counting."""
        rate, share = _rate(whole), rows / max(whole[_ROWS], 1)
        variance = rate * (1 - rate) * rows * (1 - share).clip(0)
        return np.asarray(errors - rate * rows > np.sqrt(self.needed / 2 * variance))


def _overcount(rows: RowWeights) -> float:
    """Rows of one group may all be wrong together, so they are no more evidence than one row."""
    return 1.0 if rows.group is None or not rows.total else rows.total * float((rows.group_shares**2).sum())


def _rate(tally: Array) -> Array:
    return np.asarray(tally[..., _ERRORS] / np.maximum(tally[..., _ROWS], 1))


def _evidence(part: Array, whole: Array) -> Array:
    """The log likelihood ratio of a higher rate in the part. Chance gives x less often than exp(-x)."""
    ratio = _log_likelihood(part) + _log_likelihood(whole - part) - _log_likelihood(whole)
    return np.where(_rate(part) > _rate(whole), ratio, 0.0)


def _log_likelihood(tally: Array) -> Array:
    errors, rows, rate = tally[..., _ERRORS], tally[..., _ROWS], _rate(tally).clip(1e-300, 1 - 1e-16)
    return np.asarray(errors * np.log(rate) + (rows - errors) * np.log1p(-rate))


class _Finding(NamedTuple):
    weak: WeakSlice
    rows: Array


def weak_slices(mistakes: Mistakes) -> list[WeakSlice]:
    features = features_of(mistakes.dataset)
    if not features:
        return []
    searches = 1 if mistakes.before is None else 2
    found = list(_findings(mistakes, features, False, _FALSE_ALARMS / searches))
    if mistakes.before is not None:
        # Where new errors explain a weak slice, that is the more useful thing to say of it.
        new = list(_findings(mistakes, features, True, _FALSE_ALARMS / searches))
        found = [old for old in found if not any(_are_alike(old.rows, each.rows) for each in new)] + new
    return sorted((finding.weak for finding in found), key=lambda weak: -weak.excess)[:_MOST_SHOWN]


def _are_alike(first: Array, second: Array) -> bool:
    shared = np.count_nonzero(np.isin(first, second, kind="table"))
    return bool(2 * shared > len(first) + len(second) - shared)


def _findings(mistakes: Mistakes, features: list[Feature], is_new: bool, level: float) -> Iterator[_Finding]:
    """Measured through `where`, so that the figures are those of the gate to paste."""
    examples, everything = mistakes.dataset.examples, mistakes.sample.rows
    amounts = np.maximum(mistakes.rise, 0) if is_new else mistakes.losses
    least = np.quantile(amounts, 1 - _LARGE_ERRORS) if amounts.dtype.kind == "f" else 0
    # Where errors have a ceiling, the largest may all be equal.
    is_error = amounts >= least if 0 < least == amounts.max() else amounts > least
    for found in SliceSearch(features, is_error, everything, level).findings():
        where: Where = {name: _every_spelling(examples, name, kept) for name, kept in found.items()}
        rows = examples.partition(where, []).order
        assert rows is not None
        inside, elsewhere = _means(mistakes.sample, rows, amounts)
        limit = _limit(mistakes, rows, inside, elsewhere, is_new)
        if limit and inside > elsewhere:
            size = everything.take(rows).number()
            excess = size * (inside - elsewhere) * (1 - size / everything.total)
            description, gate = " and ".join(describe_where(where)), _gate(mistakes, where, limit)
            yield _Finding(WeakSlice(description, size, inside, elsewhere, excess, is_new, gate), rows)


def _every_spelling(
    examples: Examples, name: str, kept: str | list[str] | Condition
) -> str | list[str] | Condition:
    """`where` refuses `north` alone from a column that also has `North`."""
    if not isinstance(kept, str) or not any(map(str.isalpha, kept)):
        return kept
    others = [text for text in examples.coded(name, "features").spellings if lookalikes([kept, text])]
    return [kept, *others] if others else kept


def _means(sample: Sample, rows: Array, amounts: Array) -> tuple[float, float]:
    """In these rows, and in the others."""
    (inside, size), (total, whole) = (sample.loss_totals(amounts, index) for index in (rows, slice(None)))
    return inside / size if size else 0.0, (total - inside) / max(whole - size, 1)


def _limit(
    mistakes: Mistakes, rows: Array, inside: float, elsewhere: float, is_new: bool
) -> dict[str, str | float] | None:
    """A metric, and a limit that the other rows meet and these miss. None if as much was fixed as broken."""
    if is_new:
        net_inside, net_elsewhere = _means(mistakes.sample, rows, mistakes.rise)
        allowed = max(net_elsewhere, 0)
        if net_inside <= allowed:
            return None
        limit = {"max_regression": _just_past(allowed, net_inside)}
    else:
        key = "min" if mistakes.metric.direction == "higher" else "max"
        limit = {key: _just_past(mistakes.as_value(elsewhere), mistakes.as_value(inside))}
    return {**mistakes.loss, **limit}


def _just_past(good: float, bad: float) -> float:
    """A short number between the two, near the good one."""
    slack = _SLACK * (bad - good)
    return round(good + slack, -math.floor(math.log10(abs(slack)))) if slack else good


def _gate(mistakes: Mistakes, where: Where, limit: dict[str, str | float]) -> str:
    conditions = {name: _as_written(kept) for name, kept in where.items()}
    gate = {"metric": limit["metric"], "where": conditions, **limit}
    if mistakes.dataset.is_weighted("predictions"):
        gate["weighted"] = False
    return f"- {flow(gate)}"


def _as_written(kept: str | list[str] | Condition) -> object:
    if not isinstance(kept, Condition):
        return kept
    ends = msgspec.structs.asdict(kept).items()
    return {key: int(end) if end.is_integer() else end for key, end in ends if end is not None}
