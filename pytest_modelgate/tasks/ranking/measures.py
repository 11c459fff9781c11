"""Each query's value of trec_eval's measures, from the places at which a ranking has judged items."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Self

import numpy as np
import polars as pl

from ...stats import Array, Undefined
from .lists import as_lists, flat, lengths, positions

RELEVANT = 1
_LARGEST_EXPONENT = 500


@dataclass
class Hits:
    """The ranked items whose grade is above 0, in order of query and then of rank, which starts from 1."""

    query: Array
    rank: Array
    grade: Array
    queries: int

    @classmethod
    def of(cls, frame: pl.DataFrame, queries: int) -> Self:
        frame = frame.sort("query", "rank")
        query, rank, grade = (frame[name].to_numpy() for name in ("query", "rank", "grade"))
        return cls(query, rank.astype(np.int64), grade, queries)

    def within(self, k: float, least_grade: float = RELEVANT) -> "Hits":
        kept = (self.rank <= k) & (self.grade >= least_grade)
        return Hits(self.query[kept], self.rank[kept], self.grade[kept], self.queries)

    def total(self, terms: Array | None = None) -> Array:
        """For each query the sum of its terms, or the number of its hits."""
        return np.bincount(self.query, terms, self.queries).astype(float)

    def dcg(self, k: float, is_exponential: bool) -> Array:
        hits = self.within(k, least_grade=0)
        if is_exponential and hits.grade.max(initial=0) > _LARGEST_EXPONENT:
            raise Undefined(f"gain: exponential takes grades up to {_LARGEST_EXPONENT}")
        return hits.total(
            (np.exp2(hits.grade) - 1 if is_exponential else hits.grade) / np.log2(hits.rank + 1)
        )


@dataclass(eq=False)
class Judgements:
    #: For each query, its items with their grades.
    lists: pl.Series
    #: Whether they cover only the items that the model ranked.
    are_models_own: bool = False

    @cached_property
    def graded(self) -> pl.DataFrame:
        """The query, item and grade of each judgement above 0. To trec_eval, a negative grade is as none."""
        return flat(self.lists).filter(pl.col("grade") > 0)

    @cached_property
    def best_order(self) -> pl.DataFrame:
        frame = self.graded.sort("query", "grade", descending=[False, True])
        return frame.with_columns(rank=positions(frame["query"].to_numpy()) + 1)

    @cached_property
    def ideal(self) -> Hits:
        return Hits.of(self.best_order, len(self.lists))

    @cached_property
    def relevant(self) -> Array:
        return self.ideal.within(math.inf).total()

    @cached_property
    def worst_and_best(self) -> "list[JudgedRun]":
        best = as_lists(self.best_order["query"].to_numpy(), self.best_order["item"], len(self.lists))
        return [JudgedRun(rankings, self) for rankings in (pl.Series([[]], dtype=best.dtype), best)]

    def hits_of(self, rankings: pl.Series) -> Hits:
        """`rankings` has a list for each query, or one for all."""
        sizes = lengths(rankings)
        ranked = flat(rankings).lazy().with_row_index("row")
        # Few ranked items are judged for any query, so the join is left with little to do.
        ranked = ranked.filter(pl.col("item").is_in(self.graded["item"].implode()))
        rank = pl.col("row") + 1 - pl.lit(pl.Series(np.cumsum(sizes) - sizes)).gather("query")
        keys = ["query", "item"] if len(rankings) == len(self.lists) else ["item"]
        found = ranked.collect().select(*keys, rank=rank).join(self.graded, on=keys)
        return Hits.of(found, len(self.lists))


@dataclass(eq=False)
class JudgedRun:
    """One model's rankings, with the judgements of the same queries."""

    rankings: pl.Series
    judgements: Judgements
    _values: dict[object, Array] = field(default_factory=dict)

    @cached_property
    def hits(self) -> Hits:
        return self.judgements.hits_of(self.rankings)

    @cached_property
    def depth(self) -> int:
        return int(lengths(self.rankings).max())

    def values(self, measure: str, k: float = math.inf, gain: str = "linear") -> Array:
        if (key := (measure, k, gain)) not in self._values:
            self._values[key] = _ndcg(self, k, True) if gain == "exponential" else MEASURES[measure](self, k)
        return self._values[key]

    def share_of(self, part: Array, whole: Array) -> Array:
        """A query with nothing relevant scores 0."""
        return np.asarray(np.divide(part, whole, out=np.zeros(len(part)), where=self.judgements.relevant > 0))


def _ndcg(run: JudgedRun, k: float, is_exponential: bool = False) -> Array:
    found, best = (hits.dcg(k, is_exponential) for hits in (run.hits, run.judgements.ideal))
    return run.share_of(found, best).clip(max=1)


def _average_precision(run: JudgedRun, k: float) -> Array:
    hits = run.hits.within(k)
    return run.share_of(hits.total((positions(hits.query) + 1) / hits.rank), run.judgements.relevant)


def _reciprocal_rank(run: JudgedRun, k: float) -> Array:
    hits = run.hits.within(k)
    return hits.total((positions(hits.query) == 0) / hits.rank)


def _precision(run: JudgedRun, k: float) -> Array:
    return run.hits.within(k).total() / k


def _recall(run: JudgedRun, k: float) -> Array:
    return run.share_of(run.hits.within(k).total(), run.judgements.relevant)


def _hit(run: JudgedRun, k: float) -> Array:
    return run.hits.within(k).total() > 0


MEASURES: dict[str, Callable[[JudgedRun, float], Array]] = {
    "ndcg": _ndcg,
    "map": _average_precision,
    "mrr": _reciprocal_rank,
    "precision": _precision,
    "recall": _recall,
    "hit_rate": _hit,
}
