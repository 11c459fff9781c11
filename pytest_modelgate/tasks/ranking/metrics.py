"""One model's rankings of some queries, and the metrics: each the mean of a measure over those queries."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from typing import Any, Self

import numpy as np
import polars as pl

from ...stats import Array, Estimate, Metric, MetricArgs, Sample, Undefined
from ...stats.estimate import Noise, share
from .measures import MEASURES, RELEVANT, JudgedRun, Judgements

#: A query's loss is one minus its nDCG at this depth.
LOSS_DEPTH = 10


@dataclass(eq=False)
class RankedQueries(Sample):
    """`truth` holds each query's place in the run's judgements, and `predicted` that of its ranking as `~place`.

    The sign tells the two apart where the shared code passes either.
    """

    run: JudgedRun = field(kw_only=True)

    def values(self, measure: str, **parameters: Any) -> Array:
        return np.asarray(self.run.values(measure, **parameters)[self.truth])

    @property
    def losses(self) -> Array:
        return 1 - self.values("ndcg", k=LOSS_DEPTH)

    def _answered_by(self, run: JudgedRun) -> Self:
        places = self.truth if len(run.rankings) > 1 else np.zeros_like(self.truth)
        return replace(self, predicted=~places, run=run)

    @cached_property
    def _by_popularity(self) -> JudgedRun:
        """The items that are most often relevant, in a list as long as the model's longest."""
        judgements = self.run.judgements
        mass = np.bincount(self.truth, self.rows.mass, len(judgements.lists))
        # To list an item that only one query wants is to know the test set by heart.
        relevant = judgements.graded.filter(pl.col("grade") >= RELEVANT).filter(
            pl.col("item").is_duplicated()
        )
        shares = relevant.with_columns(mass=mass[relevant["query"].to_numpy()])
        # Rounded, so that the order of a sum decides no tie.
        totals = shares.group_by("item").agg(pl.sum("mass").cast(float).round_sig_figs(9))
        popular = totals.sort("mass", "item", descending=True)["item"].head(self.run.depth)
        return JudgedRun(popular.implode(), judgements)

    def constant_like(self, whole: Self, with_scores: bool) -> Self:
        return self._answered_by(whole._by_popularity)

    def extreme_models(self, args: MetricArgs) -> Iterator[Self]:
        return map(self._answered_by, self.run.judgements.worst_and_best)

    def alone(self, rankings: pl.Series | None = None) -> JudgedRun:
        """The run of only these queries, or of other rankings for them."""
        rankings = self.run.rankings.gather(~self.labels) if rankings is None else rankings
        return JudgedRun(rankings, Judgements(self.run.judgements.lists.gather(self.truth)))

    def leads_over(self, rival: Array) -> Array:
        swapped = self.alone(self.run.rankings.gather(~self.labels[rival]))
        return np.asarray(self.values("ndcg") - swapped.values("ndcg"))

    def for_custom_metric(self) -> Callable[[Array], Any]:
        """A list of items for each ranking, and a mapping of item to grade for each truth."""
        rankings, grades = self.run.rankings.to_list(), as_mappings(self.run.judgements.lists)
        return lambda places: [
            list(rankings[~place] or ()) if place < 0 else dict(grades[place]) for place in places.tolist()
        ]


def as_mappings(judgements: pl.Series) -> list[dict[str, float]]:
    return [{each["item"]: each["grade"] for each in query} for query in judgements.to_list()]


def _mean(measure: str, sample: RankedQueries, args: MetricArgs) -> Estimate:
    run, k = sample.run, args.parameters.get("k", math.inf)
    if measure == "recall" and run.judgements.are_models_own and k >= run.depth > 0:
        raise Undefined(
            "the grades are in the model's own rows and every row counts, so it could miss nothing: "
            f"set truth to a file of all judgements, or k below {run.depth}"
        )
    estimate = share(sample.rows, sample.values(measure, **args.parameters))

    def noise() -> Noise:
        # However steady the queries at hand are, a change can break an unseen one outright.
        usual = estimate.noise()
        return replace(usual, cautious=replace(usual, discrete=True))

    return Estimate(estimate.value, noise)


def _metric(measure: str) -> Metric[RankedQueries]:
    needed = ("k",) if measure in ("precision", "hit_rate") else ()
    optional = () if needed else ("k", "gain") if measure == "ndcg" else ("k",)
    return Metric(measure, partial(_mean, measure), "higher", parameters=needed, optional=optional)


METRICS = [_metric(measure) for measure in MEASURES]
