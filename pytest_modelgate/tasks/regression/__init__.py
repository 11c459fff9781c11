"""Models that predict a number."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from ...data import UNWEIGHTED_LABELS, Dataset, Outputs
from ...data.columns import SourceColumns
from ...data.outputs import ENOUGH_ROWS, NO_REFERENCE, Decoded, having, models, single_column, truth_holder
from ...data.vocabulary import SENTINELS, how_to_leave_out
from ...explain.guard import optional
from ...record.analysis import Analysis
from ...spec import Inputs, Threshold, flow
from ...stats import Array, Metric, MetricChoice, Need, RowWeights, Sample, Task, TruthShape
from ...stats.task import by_name
from ...tables import Kind
from .fit import fit
from .metrics import ERRORS, NumericPredictions


class NumericOutputs(Outputs):
    def sample(
        self, truth: Array, rows: RowWeights, needs: Sequence[Need], threshold: Threshold | None
    ) -> Sample:
        return NumericPredictions(rows, truth, self.predicted if needs else None)

    def check_as_reference(self, sample: Sample) -> None:
        if sample.predicted is not None:
            _check_scale(self.source, sample)


class Regression(Task):
    name = "regression"
    truth_shape: TruthShape = "number"
    roles: Mapping[str, Kind] = {"truth": "number", "predicted": "number"}
    metrics: Mapping[str, Metric[Any]] = by_name(*ERRORS)
    loss_metric = "mae"
    has_graded_errors = True

    def decode(self, sources: list[SourceColumns], inputs: Inputs) -> Decoded:
        truth = {source: _values(source, "truth") for source in having("truth", sources)}
        outputs = {source: NumericOutputs(source, _values(source, "predicted")) for source in models(sources)}
        for source, values in truth.items():
            if source is truth_holder(source, sources):
                _check_no_sentinel(source, values)
        return Decoded(truth, outputs)

    def usual_metrics(self, dataset: Dataset) -> list[MetricChoice]:
        return [{"metric": name} for name in ("mae", "rmse", "r2")]

    def analyse(self, analysis: Analysis, dataset: Dataset, gates: object) -> None:
        sample = dataset.whole("predictions", UNWEIGHTED_LABELS)
        assert isinstance(sample, NumericPredictions)
        with optional("the fit"):
            analysis.fit = fit(sample)


TASK = Regression()


def _values(source: SourceColumns, role: str) -> Array:
    name = single_column(source, role)
    values = source.one_number_each(name).astype(np.float64, copy=False)
    source.check_size(name, values)
    return values


def _check_no_sentinel(source: SourceColumns, values: Array) -> None:
    (name,) = source.roles["truth"].columns
    lowest = values.min()
    if (
        lowest in SENTINELS
        and name not in source.where_by_column
        and np.all((values == lowest) | (values >= 0))
    ):
        raise source.error(
            f"column {name} holds {lowest:.0f} at {source.where(values == lowest)} and no other negative value, so "
            f"that may mean that a value is missing; {how_to_leave_out(name, [int(lowest)])} or, if it is a "
            f"value, where: {flow({name: {'min': int(lowest)}})}",
            "where: min",
        )


def _check_scale(source: SourceColumns, sample: Sample) -> None:
    """On another scale, such as logarithms, a model is worse than a constant and varies unlike the truth."""
    truth, predicted = sample.truth, sample.labels
    own, true = (_interquartile_range(values) for values in (predicted, truth))
    is_other_scale = own and true and not 0.2 < own / true < 5
    is_useless = np.median(sample.losses) > 1.5 * np.median(np.abs(truth - np.median(truth)))
    if sample.rows.length >= 2 * ENOUGH_ROWS and is_other_scale and is_useless:
        raise source.error(
            f"{source.name} says about {np.median(predicted):.3g} for a truth of about {np.median(truth):.3g}, "
            f"so it seems to be on another scale: save it in the truth's units. {NO_REFERENCE}"
        )


def _interquartile_range(values: Array) -> float:
    return float(np.ptp(np.quantile(values, [0.25, 0.75])))
