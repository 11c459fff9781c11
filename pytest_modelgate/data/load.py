"""From a gate file's sources to a dataset."""

from collections.abc import Collection, Iterable, Mapping
from pathlib import Path

import numpy as np

from ..spec import Gate, Inputs, Measure
from ..stats import Array, RowWeights, find_task
from ..stats.task import SHARED_ROLES
from ..tables import open_table
from ..text import number
from .columns import LARGEST, SourceColumns
from .dataset import Dataset
from .examples import Examples
from .outputs import Decoded
from .pairing import check_copies, check_same, pair_all
from .selection import select_rows
from .sources import Opener, open_sources, without_truth
from .splits import mixed_splits, split_columns

# Floats count exactly up to about here.
MOST_ROWS = 1e15


def load(
    inputs: Inputs,
    folder: Path,
    objects: Mapping[str, object] = {},
    measures: Collection[Measure] = (),
    may_lack_baseline: bool = False,
    opener: Opener = open_table,
) -> Dataset:
    """`objects` are the values of fixtures. The columns that `measures` name are read in the same pass."""
    extras = [*inputs.features, *columns_named_by(measures)]
    measured = measured_columns(measures)
    sources = open_sources(inputs, folder, objects, [*extras, *measured], may_lack_baseline, opener)
    if not any("truth" in source.roles for source in sources.values()):
        inputs = without_truth(inputs)
    dataset = assemble(sources, inputs, [*extras, *split_columns(sources.values())], measured)
    dataset.mixed_splits = mixed_splits(dataset.examples.sources)
    dataset.measures, dataset.folder = list(measures), folder
    return dataset


def assemble(
    sources: dict[str, SourceColumns],
    inputs: Inputs,
    extras: Collection[str] = (),
    measured: Collection[str] = (),
) -> Dataset:
    task = find_task(inputs.task)
    kinds = {**SHARED_ROLES, **task.roles}
    shared = [sources[name] for name in ("truth", "predictions") if name in sources]
    for source in sources.values():
        source.read(kinds, extras if source in shared or not source.spec.paired else (), measured)
    notes = select_rows(sources.values())
    for source in sources.values():
        task.form_examples(source)
    notes += task.align(sources, inputs)
    pair_all(sources)
    decoded = task.decode(list(sources.values()), inputs)
    examples = _examples(shared, decoded)
    for source in sources.values():
        if source.spec.paired and source is not shared[0]:
            _check_rows_agree(source, shared[0], examples, decoded)
    for feature in inputs.features:
        examples.column(feature, "features")
    outputs = {source.name: each for source, each in decoded.outputs.items()}
    examples_of = {
        source.name: examples if source.spec.paired else _examples([source], decoded)
        for source in decoded.outputs
    }
    return Dataset(inputs, decoded.vocabulary, outputs, examples_of, notes=notes, unmixed=decoded.unmixed)


def columns_named_by(measures: Iterable[Measure]) -> list[str]:
    names: list[str] = []
    for measure in measures:
        names.extend(measure.where or ())
        if isinstance(measure, Gate):
            names.extend(measure.slice_columns)
    return list(dict.fromkeys(names))


def measured_columns(measures: Iterable[Measure]) -> list[str]:
    return list(dict.fromkeys(measure.column for measure in measures if measure.column))


def _examples(sources: list[SourceColumns], decoded: Decoded) -> Examples:
    holders = {role: source for source in reversed(sources) for role in source.roles}
    for role in ("weight", "group"):
        if len(sources) > 1 and all(role in source.roles for source in sources):
            (name,), (its_name,) = (source.roles[role].columns for source in sources)
            choice = f"name the {role} under the columns of only the source that is meant"
            check_copies(sources[0], name, sources[1], its_name, choice)
    count, weight = (
        _amounts(holders[role], role) if role in holders else None for role in ("count", "weight")
    )
    group = None
    if holder := holders.get("group"):
        # Ranked as text, so that neither the order of the rows nor the format changes a group's number.
        keys = holder.identifiers(holder.roles["group"].columns[0], "group")
        distinct = keys.unique()
        group = keys.replace_strict(distinct, distinct.cast(str).rank("ordinal").cast(int) - 1).to_numpy()
    length = sources[0].length
    truth = decoded.truth[sources[0]] if decoded.truth else np.broadcast_to(np.int8(0), length)
    return Examples(truth, RowWeights(length, count, weight, group), sources)


def _amounts(source: SourceColumns, role: str) -> Array:
    (name,) = source.roles[role].columns
    amounts = source.one_number_each(name).astype(np.float64, copy=False)
    bad, wanted = amounts < 0, "0 or more"
    if role == "count":
        bad, wanted = bad | (amounts != amounts.round()), "a whole number, 0 or more"
    if bad.any():
        raise source.error(
            f"column {name} holds {number(amounts[bad][0])} at {source.where(bad)}, but a {role} is {wanted}"
        )
    source.check_size(name, amounts)
    if role == "count" and amounts.sum() > MOST_ROWS:
        raise source.error(f"column {name} counts more than the limit of {MOST_ROWS:g} rows; is it a weight?")
    if 0 < amounts.max() < 1 / LARGEST:
        raise source.error(f"every value of column {name} is below {1 / LARGEST:g}; scale them up")
    return amounts


def _check_rows_agree(
    source: SourceColumns, holder: SourceColumns, examples: Examples, decoded: Decoded
) -> None:
    if source in decoded.truth:
        own, shared = decoded.truth[source], examples.truth
        # True numbers may have been saved at different precisions.
        differs = ~np.isclose(own, shared, rtol=1e-6, atol=0) if own.dtype.kind == "f" else own != shared
        check_same("true label", differs, source, holder)
    if "count" in source.roles:
        counts = examples.rows.count
        check_same("count", _amounts(source, "count") != (1 if counts is None else counts), source, holder)
