"""From sources, some of them Spark's, to a dataset that merges its rows anew when a measure needs it."""

from collections.abc import Collection, Mapping
from dataclasses import replace
from pathlib import Path

import msgspec

from ..data.columns import SourceColumns
from ..data.dataset import Dataset
from ..data.load import assemble, columns_named_by
from ..data.recent import Recent
from ..data.roles import find_column, no_such_column
from ..data.sources import open_sources
from ..data.splits import MOST_SPLITS, mixed_splits, texts_in
from ..errors import ModelgateError
from ..spec import Inputs, Measure
from ..stats import find_task
from ..text import listing
from . import is_spark_frame
from .bounds import MergedOnCluster, bounds
from .grouping_keys import GroupingKeys
from .joining import can_overlap, count_rows, rows_of
from .layout import HIGHEST, LOWEST
from .merging import merge
from .table import SparkTable


def load_on_cluster(
    inputs: Inputs,
    folder: Path,
    objects: Mapping[str, object],
    measures: Collection[Measure],
    may_lack_baseline: bool,
) -> Dataset:
    # Sources that are one frame stay one table, and so need no join.
    tables = {
        id(given): SparkTable(given, name)
        for name, given in reversed(list(objects.items()))
        if is_spark_frame(given)
    }
    wrapped = {name: tables.get(id(given), given) for name, given in objects.items()}
    extras = [*inputs.features, *columns_named_by(measures)]
    sources = open_sources(inputs, folder, wrapped, extras, may_lack_baseline)
    has_truth = any("truth" in source.roles for source in sources.values())
    if not has_truth or find_task(inputs.task).truth_shape == "other":
        raise ModelgateError(
            "Spark data frames need a truth of classes, labels or numbers: collect these rows, or save them"
        )
    for source in filter(_is_spark, sources.values()):
        # Gates that read it are refused.
        source.roles.pop("error", None)
    if inputs.test_set and _may_overlap(sources):
        return replace(_load_overlapping(sources, inputs, measures), folder=folder)
    return replace(Loader(sources, inputs).load(measures), folder=folder)


def _may_overlap(sources: Mapping[str, SourceColumns]) -> bool:
    paired = [source for source in sources.values() if source.spec.paired]
    if "baseline" not in sources or not all(map(_is_spark, paired)):
        return False
    return all(can_overlap(each, sources["baseline"]) for each in paired if each.name != "baseline")


def _load_overlapping(
    sources: dict[str, SourceColumns], inputs: Inputs, measures: Collection[Measure]
) -> Dataset:
    """All of today's rows without the baseline, and as its `shared` those that the baseline has too."""
    today, baseline, main = dict(sources), sources["baseline"], sources["predictions"]
    del today["baseline"]
    dataset = Loader(today, inputs).load(measures)
    both = {
        name: rows_of(each, baseline, "semi") if each.spec.paired else each for name, each in today.items()
    }
    both["baseline"], gone = rows_of(baseline, main, "semi"), rows_of(baseline, main, "anti")
    both["predictions"].known_classes = dataset.vocabulary.scored
    unshared = count_rows(rows_of(main, baseline, "anti")), count_rows(gone)
    if unshared[0] >= dataset.examples.rows.number():
        raise baseline.error(
            "it shares no id with the predictions: save the same ids in both, or set paired: false"
        )
    dataset.shared = Loader(both, inputs, unshared).load(measures)
    dataset.turnover = dataset.shared.turnover

    def removed() -> tuple[Dataset, slice]:
        if "truth" not in gone.roles:
            raise gone.error("it has no truth")
        alone = replace(gone, name="predictions", known_classes=dataset.vocabulary.scored)
        own = msgspec.structs.replace(inputs, predictions=gone.spec, threshold=None)
        return Loader({"predictions": alone}, own).load(()), slice(None)

    dataset.removed = removed
    return dataset


class Loader:
    def __init__(
        self, sources: dict[str, SourceColumns], inputs: Inputs, unshared: tuple[int, int] = (0, 0)
    ) -> None:
        """`unshared` are the numbers of added and of removed rows, which `sources` no longer have."""
        self._sources, self._unshared = sources, unshared
        describing = [sources[name] for name in ("truth", "predictions") if name in sources]
        paired = [
            *describing,
            *(each for each in sources.values() if each.spec.paired and each not in describing),
        ]
        if (local := [source.name for source in paired if not _is_spark(source)]) and len(local) < len(
            paired
        ):
            raise ModelgateError(
                f"Spark data frames cannot be paired with local data: read {listing(local)} with Spark too"
            )
        for source in sources.values():
            if source.spec.where and _is_spark(source):
                raise source.error("a Spark source takes no where: filter the data frame in its fixture")
        apart = [[source] for source in sources.values() if source not in paired]
        self._populations = [each for each in (paired, *apart) if _is_spark(each[0])]
        for feature in inputs.features:
            if not any(find_column(source.table, feature) for source in describing):
                raise no_such_column(feature, "features", [source.table for source in describing])
        self._mixed_splits = mixed_splits(describing, _texts_in)
        self._inputs = msgspec.structs.replace(inputs, features=[])
        self._regrouped: Recent[GroupingKeys, Dataset] = Recent()

    def load(self, measures: Collection[Measure]) -> Dataset:
        task = find_task(self._inputs.task)
        grouping_keys = GroupingKeys.of(measures, task)
        tables = [merge(sources, self._inputs, grouping_keys) for sources in self._populations]
        is_rounded = any(merged.is_rounded for merged in tables)

        def assembled(end: str = "") -> Dataset:
            # Reading uses a source up, so a local one is copied.
            sources = {name: replace(source) for name, source in self._sources.items()}
            for merged in tables:
                sources |= merged.sources(end)
            return assemble(sources, self._inputs, unshared=self._unshared)

        def regroup(measure: Measure) -> Dataset | None:
            if grouping_keys.suffice_for(measure, task, is_rounded):
                return None
            return self._regrouped.get(GroupingKeys.of([measure], task), lambda: self.load([measure]))

        dataset = assembled()
        ends = bounds(dataset, assembled(LOWEST), assembled(HIGHEST)) if is_rounded else ()
        return replace(dataset, merged=MergedOnCluster(regroup, ends), mixed_splits=self._mixed_splits)


def _is_spark(source: SourceColumns) -> bool:
    return isinstance(source.table, SparkTable)


def _texts_in(source: SourceColumns, name: str) -> list[str]:
    if isinstance(source.table, SparkTable):
        return source.table.texts_in(name, MOST_SPLITS + 1)
    return texts_in(source, name)
