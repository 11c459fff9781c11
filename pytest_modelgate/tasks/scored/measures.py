"""Which columns matter. Only the gates say so."""

import msgspec

from ...data import Dataset
from ...spec import Measure
from ...stats import MetricChoice

_MOST = 8


def gated_measures(dataset: Dataset) -> list[MetricChoice]:
    """The mean of each column, and then every other measure of the gates, over all rows."""
    others = [
        as_choice(dataset, keys) for keys in dataset.measures if dataset.metric(keys.metric).reads_column
    ]
    return _distinct([*gated_means(dataset), *others])


def gated_means(dataset: Dataset) -> list[MetricChoice]:
    """Of the columns that have a good direction, scores before costs."""
    means = [
        as_choice(dataset, Measure(metric="mean", column=keys.column, better=better, on_error=keys.on_error))
        for keys in dataset.measures
        if (metric := dataset.metric_of(keys)).reads == "column" and (better := metric.direction)
    ]
    return _distinct(sorted(means, key=lambda keys: keys["better"] == "lower"))


def as_choice(dataset: Dataset, keys: Measure) -> MetricChoice:
    metric = dataset.metric_of(keys)
    given = {key: getattr(keys, key) for key in metric.all_parameters}
    if "better" in given:
        given["better"] = metric.direction
    return {"metric": keys.metric} | {key: value for key, value in given.items() if value is not None}


def _distinct(choices: list[MetricChoice]) -> list[MetricChoice]:
    return list({msgspec.json.encode(keys): keys for keys in choices}.values())[:_MOST]
