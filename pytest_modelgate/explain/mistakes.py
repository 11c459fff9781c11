"""The rows that a model gets wrong, and those that it broke or fixed against the baseline."""

from functools import cached_property

import msgspec
import numpy as np
import polars as pl

from ..data import Dataset
from ..judge.limits import Values
from ..record.analysis import RowList
from ..spec import Measure
from ..stats import Array, MetricChoice, RowWeights, Sample
from ..stats.sorting import largest
from ..text import LONGEST_NAME, number, short_name

_LISTED = 10
_LISTED_FEATURES = 10


def rows_with(is_meant: Array, rows: RowWeights) -> Array:
    """Their places. A line with a count of zero stands for no row."""
    return np.flatnonzero(is_meant if rows.count is None else is_meant & (rows.count > 0))


class Mistakes:
    def __init__(self, dataset: Dataset, loss: MetricChoice) -> None:
        """`loss` is the task's `loss_measure`."""
        keys = msgspec.convert(loss | {"weighted": False}, Measure)
        self.loss, self.metric, view = loss, dataset.metric_of(keys), dataset.view(keys)
        self.dataset, self.outputs = dataset, dataset.outputs["predictions"]
        self.sample = dataset.whole("predictions", view)
        is_paired = dataset.examples_of.get("baseline") is dataset.examples
        has_baseline = is_paired and dataset.can_show("baseline", view)
        self.before = dataset.whole("baseline", view) if has_baseline else None

    @classmethod
    def of(cls, dataset: Dataset) -> "Mistakes | None":
        """None where there is nothing to be wrong about, or no rows to name."""
        loss = None if dataset.is_merged else dataset.task.loss_measure(dataset)
        if loss and dataset.can_show("predictions", dataset.view(msgspec.convert(loss, Measure))):
            return cls(dataset, loss)
        return None

    def as_value(self, loss: Values, sample: Sample | None = None) -> Values:
        """A loss in the units of the metric."""
        best = (sample or self.sample).best_value(self.metric)
        return best - loss if self.metric.direction == "higher" else best + loss

    @cached_property
    def losses(self) -> Array:
        return self.sample.losses

    @cached_property
    def rise(self) -> Array:
        """Each row's loss minus the baseline's."""
        assert self.before is not None
        return self.sample.rise_over(self.before)

    def _gravity(self, rows: Array) -> Array:
        """How sure the model was of each mistake or, failing that, how large it is."""
        gravity = self.outputs.gravity(rows, self.sample.truth[rows])
        return np.asarray(self.losses[rows], float) if gravity is None else gravity

    def wrong(self) -> RowList | None:
        is_wrong, weights = self.losses > 0, self.sample.rows
        if self.dataset.task.has_graded_errors and weights.count is None:
            # Nearly every row is wrong by some amount, so they are not all picked out first.
            rows = largest(np.asarray(self.losses, float), _LISTED)
            rows = rows[is_wrong[rows]]
        else:
            rows = rows_with(is_wrong, weights)
        return self._listed(rows, self._gravity(rows), weights.number(is_wrong))

    def changed(self, sign: int) -> RowList | None:
        """With 1 the rows that got worse, and with -1 those that got better."""
        if self.before is None:
            return None
        rows = rows_with(sign * self.rise > 0, self.sample.rows)
        is_graded = self.dataset.task.has_graded_errors
        return self._listed(
            rows,
            sign * (self.rise[rows] if is_graded else self._gravity(rows)),
            self.sample.rows.take(rows).number(),
        )

    def _listed(self, rows: Array, gravity: Array, total: int) -> RowList | None:
        if not len(rows):
            return None
        table = self._table(rows[largest(gravity, _LISTED)], self.dataset.inputs.features[:_LISTED_FEATURES])
        cells = [[_as_text(value) for value in row] for row in table.iter_rows()]
        titles = table.columns
        if not self.outputs.shows_answers:
            titles[titles.index("measured")] = str(self.loss.get("column") or self.metric.name)
        return RowList(total, titles, cells)

    def everything_wrong(self) -> pl.DataFrame:
        """Gravest first."""
        rows = rows_with(self.losses > 0, self.sample.rows)
        rows = rows[np.argsort(-self._gravity(rows), kind="stable")]
        table = self._table(rows, self.dataset.inputs.features)
        return table if self.before is None else table.with_columns(newly_wrong=self.rise[rows] > 0)

    def _answers(self, sample: Sample, rows: Array) -> pl.Series:
        if self.outputs.shows_answers:
            return self.outputs.to_show(sample.labels[rows])
        return pl.Series(self.as_value(np.asarray(sample.losses[rows], float), sample))

    def _table(self, rows: Array, features: list[str]) -> pl.DataFrame:
        """Holds no column but the roles' and the features."""
        examples, sample = self.dataset.examples, self.sample
        namer = examples.namer
        columns = {"row" if namer.ids is None else "id": pl.Series(namer.row_names(rows), dtype=pl.String)}
        if self.outputs.shows_answers:
            columns["true"] = self.outputs.to_show(sample.truth[rows])
        columns["predicted" if self.outputs.shows_answers else "measured"] = self._answers(sample, rows)
        columns |= self.outputs.scores_to_show(rows)
        if self.before is not None:
            columns["baseline"] = self._answers(self.before, rows)
        if sample.rows.count is not None:
            columns["count"] = pl.Series(sample.rows.count[rows]).cast(pl.Int64)
        for name in dict.fromkeys(features):
            title = f"{name} (feature)" if name in (*columns, "newly_wrong") else name
            columns[title] = examples.column(name, "features").gather(rows)
        return pl.DataFrame(columns)


def _as_text(value: object) -> str:
    if isinstance(value, float):
        return number(value, digits=4)
    return "" if value is None else short_name(str(value), LONGEST_NAME)
