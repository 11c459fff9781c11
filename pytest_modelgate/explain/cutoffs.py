"""A two-class model against its threshold."""

from collections.abc import Iterable

import numpy as np

from ..data import Dataset, View
from ..judge.gates import Judging
from ..metrics import METRICS, Array, Interval, Query
from ..metrics.ranking import Ranking
from ..metrics.ratios import F1, PRECISION, RECALL, cost_ratio
from ..record import BLOCKING, Check
from ..record.analysis import Cutoffs
from .sweep import candidates, depends_on_cutoff, spaced, surviving

_DRAWN = 100
#: A gate's checks, and how it was judged unless it broke.
Verdicts = Iterable[tuple[Judging | None, list[Check]]]


def cutoffs(dataset: Dataset, verdicts: Verdicts) -> Cutoffs | None:
    outputs = dataset.outputs["predictions"]
    sample = dataset.whole("predictions", View(("scores",))).without_logits
    if sample.positive not in (0, 1) or sample.scored_classes != 2 or sample.task != "classification":
        return None
    ranking = sample.ranking(sample.positive)
    if not (ranking.positives.total and ranking.negatives.total):
        return None
    verdicts, tried = list(verdicts), candidates(ranking)
    low, high = (tried[0], tried[-1]) if outputs.score_type == "raw" else (0.0, 1.0)
    drawn = np.unique(np.append(np.linspace(low, high, _DRAWN + 1), spaced(tried, _DRAWN // 2)))
    ratios = {"precision": PRECISION, "recall": RECALL, "f1": F1}
    priced = next(
        (judging for judging, _ in verdicts if judging and judging.plan.metric is METRICS["cost"]), None
    )
    if priced and (query := priced.plan.parts[0].query).class_ == sample.positive:
        ratios["cost"] = cost_ratio(Query(costs=query.costs))
    counts = ranking.counts_at(drawn)
    current = outputs.cut_off(None) if outputs.has("labels") else None
    return Cutoffs(
        drawn.tolist(),
        {name: _rounded(ratio.of(counts)) for name, ratio in ratios.items()},
        _extreme(ranking, ranking.over_levels(F1.of), 1),
        _extreme(ranking, ranking.over_levels(ratios["cost"].of), -1) if "cost" in ratios else None,
        current if isinstance(current, float) else None,
        _passing(verdicts, np.unique(np.append(tried, drawn.astype(tried.dtype)))),
    )


def _rounded(values: Array) -> list[float | None]:
    return [None if np.isnan(value) else value for value in values.round(5).tolist()]


def _extreme(ranking: Ranking, values: Array, sign: int) -> tuple[float, float]:
    level = int(values.argmax() if sign > 0 else values.argmin())
    return float(ranking.levels[level]), float(values[level])


def _passing(verdicts: Verdicts, tried: Array) -> list[Interval] | None:
    """Ranges of cut-offs at which no gate blocks. None if the cut-off matters to no gate."""
    swept, is_lost = [], False
    for judging, checks in verdicts:
        if judging and depends_on_cutoff(judging.plan) and not judging.has_nothing_to_judge:
            if judging.can_block:
                swept.append((judging, checks))
        else:
            is_lost |= any(check.status in BLOCKING for check in checks)
    if not swept or is_lost:
        return [] if swept else None
    alive, failed = tried, [tried[:0]]
    # Those without a formula go last, when few cut-offs are left to try.
    for judging, checks in sorted(swept, key=lambda pair: pair[0].plan.metric.formula is None):
        if len(alive):
            alive, passes = surviving(judging, checks, alive)
            failed.append(alive[~passes])
            alive = alive[passes]
    run = np.searchsorted(np.sort(np.concatenate(failed)), alive)
    return [(float(alive[run == each][0]), float(alive[run == each][-1])) for each in np.unique(run)]
