"""The report's charts of each gated column, before and after."""

from collections.abc import Iterator
from contextlib import suppress

import msgspec
import numpy as np

from ...data import Dataset
from ...errors import ModelgateError
from ...record.analysis import Histogram, Lines, Section
from ...spec import Measure
from ...stats import MetricArgs
from ...stats.column_values import ColumnValues
from .measures import gated_means
from .passes import passes

_BINS = 20
_MOST_TRIALS = 20


def sections(dataset: Dataset) -> Iterator[Section]:
    for keys in gated_means(dataset):
        view, samples = dataset.view(msgspec.convert(keys, Measure)), {}
        for name in ("predictions", "baseline"):
            # A column that cannot be measured is an error of its gate.
            with suppress(ModelgateError):
                sample = dataset.whole(name, view)
                if isinstance(sample, ColumnValues) and sample.measured_rows.total:
                    samples[name] = sample
        if "predictions" in samples:
            yield _distribution(keys["column"], samples)
            if keys["better"] == "higher":
                yield from _against_k(keys["column"], samples)


def _distribution(column: str, samples: dict[str, ColumnValues]) -> Section:
    trials = {name: sample.each_trial() for name, sample in samples.items()}
    low = min(values.min() for values, _ in trials.values())
    high = max(values.max() for values, _ in trials.values())
    edges = np.linspace(low, high if high - low > 1e-9 * abs(high) else low + (abs(low) or 1), _BINS + 1)
    if high - low < _BINS and all((values == values.round()).all() for values, _ in trials.values()):
        # One bin for each grade.
        edges = np.arange(low, high + 2) - 0.5
    shares = {}
    for name, (values, examples) in trials.items():
        counts, _ = np.histogram(values, edges, weights=samples[name].rows.take(examples).mass)
        shares[name] = (counts / counts.sum()).round(5).tolist()
    note = (
        "The share of rows with each value"
        + ", before and after." * (len(samples) > 1)
        + "." * (len(samples) < 2)
    )
    return Section(
        f"Distribution of {column}", note, histogram=Histogram(edges.tolist(), shares), unit=column
    )


def _against_k(column: str, samples: dict[str, ColumnValues]) -> Iterator[Section]:
    most = {name: int(each.sizes.min()) for name, each in samples.items() if each.trials.is_binary}
    ks = range(1, min(most.get("predictions", 0), _MOST_TRIALS) + 1)
    if len(ks) < 2:
        return
    series: dict[str, list[float | None]] = {
        f"{title}{'' if name == 'predictions' else f' of {name}'}": [
            passes(needs_all, samples[name], MetricArgs(parameters={"k": k})).value if k <= trials else None
            for k in ks
        ]
        for name, trials in most.items()
        for title, needs_all in (("pass@k", False), ("pass^k", True))
    }
    note = "pass@k is the chance that one of k trials passes, and pass^k that all of them do."
    yield Section(f"{column} over k trials", note, lines=Lines("k", "share of prompts", list(ks), series))
