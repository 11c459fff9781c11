"""From a gate file's sources to a dataset."""

from collections.abc import Collection, Iterable, Mapping
from pathlib import Path

import numpy as np
import polars as pl

from ..record.models import Turnover
from ..spec import Gate, Inputs, Measure
from ..stats import Array, RowWeights, find_task
from ..stats.arrays import compact
from ..stats.task import SHARED_ROLES
from ..tables import open_table
from ..text import number
from .columns import LARGEST, SourceColumns
from .dataset import Dataset
from .examples import Examples
from .outputs import Decoded
from .pairing import check_copies, check_same, different_rows, is_among, pair_all
from .selection import select_rows
from .sources import Opener, open_sources, without_truth
from .splits import mixed_splits, split_columns
from .turnover import check_turnover

# Floats count exactly up to about here.
MOST_ROWS = 1e15
_UNSHARED = "the predictions and the baseline hold different rows"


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
    task = inputs.task
    if not any("truth" in source.roles for source in sources.values()):
        inputs = without_truth(inputs)
    dataset = assemble(sources, inputs, [*extras, *split_columns(sources.values())], measured)
    mixed = mixed_splits(dataset.examples.sources)
    for each in (dataset, dataset.compared):
        each.mixed_splits, each.measures, each.folder = mixed, list(measures), folder
        each.lacks_truth = inputs.task != task
    return dataset


def assemble(
    sources: dict[str, SourceColumns],
    inputs: Inputs,
    extras: Collection[str] = (),
    measured: Collection[str] = (),
    unshared: tuple[int, int] = (0, 0),
) -> Dataset:
    """`unshared` are the numbers of added and of removed rows, if a cluster has taken those out already."""
    task = find_task(inputs.task)
    kinds = {**SHARED_ROLES, **task.roles}
    shared = [sources[name] for name in ("truth", "predictions") if name in sources]
    for source in sources.values():
        source.read(kinds, extras if source in shared or not source.spec.paired else (), measured)
    notes = select_rows(sources.values())
    for source in sources.values():
        task.form_examples(source)
    notes += task.align(sources, inputs)
    if (order := pair_all(sources)) is None:
        dataset, relabelled = _decode(sources, inputs)
        signs = [_UNSHARED] * any(unshared)
    else:
        signs = [
            different_rows(
                sources["baseline"], next(each for each in reversed(shared) if each.ids is not None), order
            )
        ]
        dataset, relabelled, unshared = _decode_overlapping(sources, inputs, order)
    dataset.notes = notes
    if "baseline" in sources and sources["baseline"].spec.paired:
        rows, baseline = dataset.compared.examples.rows, dataset.compared.outputs["baseline"].source
        grown, shrunk = _recounted(baseline, rows) if _may_recount(baseline, inputs) else (0, 0)
        signs += ["the counts differ from the baseline's"] * bool(grown or shrunk)
        corrected = 0 if relabelled is None else rows.number(relabelled)
        found = Turnover(rows.number() - grown, unshared[0] + grown, unshared[1] + shrunk, corrected)
        if relabelled is not None:
            signs.append(
                f"the true label differs between {shared[0].table.name} and {baseline.table.name} "
                f"at {baseline.where(relabelled)}"
            )
        if signs:
            check_turnover(found, inputs.test_set, signs)
        dataset.turnover = found if inputs.test_set else None
    return dataset


def _may_recount(source: SourceColumns, inputs: Inputs) -> bool:
    """Not where a line may be a cell of a confusion matrix, whose count is the model's doing."""
    roles = source.roles
    if not (source.name == "baseline" and inputs.test_set and {"id", "count"} <= roles.keys()):
        return False
    if (
        find_task(inputs.task).truth_shape != "class"
        or not {"truth", "predicted"} <= roles.keys()
        or "score" in roles
    ):
        return True
    cells = pl.DataFrame(
        [source.column(roles[role].columns[0]).alias(role) for role in ("truth", "predicted")]
    )
    return bool(cells.is_duplicated().any() or cells["truth"].is_unique().all())


def _recounted(baseline: SourceColumns, rows: RowWeights) -> tuple[int, int]:
    """How many rows the counts of the shared lines have gained, and lost."""
    if "count" not in baseline.roles:
        return 0, 0
    gain = (1 if rows.count is None else rows.count) - _amounts(baseline, "count")
    return round(gain.clip(min=0).sum()), round(-gain.clip(max=0).sum())


def _decode_overlapping(
    sources: dict[str, SourceColumns], inputs: Inputs, order: Array
) -> tuple[Dataset, Array | None, tuple[int, int]]:
    """All of today's rows without the baseline, and as its `shared` those that the baseline has too."""
    baseline, kept = sources["baseline"], np.flatnonzero(order >= 0)
    parts = {
        name: source.part(order[kept] if source is baseline else kept if source.spec.paired else None)
        for name, source in sources.items()
    }
    dataset, _ = _decode({name: each for name, each in sources.items() if each is not baseline}, inputs)
    parts["predictions"].known_classes = dataset.vocabulary.scored
    dataset.shared, relabelled = _decode(parts, inputs)
    removed = np.flatnonzero(~is_among(order, baseline.length))
    counts = _amounts(baseline, "count")[removed] if "count" in baseline.roles else None
    if len(removed):
        dataset.removed = lambda: (baseline_alone(baseline, inputs), removed)
    added = dataset.examples.rows.number() - dataset.shared.examples.rows.number()
    return dataset, relabelled, (added, RowWeights(len(removed), counts).number())


def baseline_alone(baseline: SourceColumns, inputs: Inputs) -> Dataset:
    """On its own rows, under the truth that it was saved with."""
    if "truth" in find_task(inputs.task).roles and "truth" not in baseline.roles:
        raise baseline.error("it has no truth")
    return _decode({"predictions": baseline.part()}, inputs)[0]


def _decode(sources: dict[str, SourceColumns], inputs: Inputs) -> tuple[Dataset, Array | None]:
    """Of sources that are paired. Also whether each row has another truth in the baseline, if any has."""
    describing = [sources[name] for name in ("truth", "predictions") if name in sources]
    decoded = find_task(inputs.task).decode(list(sources.values()), inputs)
    examples, relabelled = _examples(describing, decoded), None
    for source in sources.values():
        if source.spec.paired and source is not describing[0]:
            differs = _other_truth(source, examples, decoded)
            if source.name == "baseline":
                relabelled = differs if differs.any() else None
            else:
                check_same("true label", differs, source, describing[0])
            if not _may_recount(source, inputs):
                _check_counts_agree(source, describing[0], examples)
    for feature in inputs.features if describing[-1].name == "predictions" else ():
        examples.column(feature, "features")
    outputs = {name: decoded.outputs[source] for name, source in sources.items() if source in decoded.outputs}
    examples_of = {
        name: examples if sources[name].spec.paired else _examples([sources[name]], decoded)
        for name in outputs
    }
    return Dataset(inputs, decoded.vocabulary, outputs, examples_of, unmixed=decoded.unmixed), relabelled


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
        group = _ranks(holder.identifiers(holder.roles["group"].columns[0], "group"))
    length = sources[0].length
    truth = decoded.truth[sources[0]] if decoded.truth else np.broadcast_to(np.int8(0), length)
    return Examples(truth, RowWeights(length, count, weight, group), sources)


def _ranks(keys: pl.Series) -> Array:
    """From 0 and without gaps. Neither the order of the rows nor the format changes a key's rank."""
    numbers = keys.cast(pl.Int64, strict=False) if keys.dtype == pl.String else keys
    if keys.dtype == pl.String and not numbers.cast(pl.String).equals(keys):
        numbers = keys
    low, high = numbers.min(), numbers.max()
    if (
        isinstance(low, int)
        and isinstance(high, int)
        and max(-low, high) < 2**63
        and 64 < high - low < 4 * len(keys)
    ):
        return compact((numbers.cast(pl.Int64) - low).cast(pl.UInt32).to_numpy(), high - low + 1)[1]
    distinct = numbers.unique().sort()
    return numbers.replace_strict(
        distinct, pl.int_range(len(distinct), dtype=pl.Int32, eager=True)
    ).to_numpy()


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


def _other_truth(source: SourceColumns, examples: Examples, decoded: Decoded) -> Array:
    """Whether each row's truth differs in this source's copy."""
    if source not in decoded.truth:
        return np.zeros(0, bool)
    own, shared = decoded.truth[source], examples.truth
    # True numbers may have been saved at different precisions.
    differs = ~np.isclose(own, shared, rtol=1e-6, atol=0) if own.dtype.kind == "f" else own != shared
    return np.asarray(differs if differs.ndim == 1 else differs.any(axis=1))


def _check_counts_agree(source: SourceColumns, holder: SourceColumns, examples: Examples) -> None:
    if "count" in source.roles:
        counts = examples.rows.count
        check_same("count", _amounts(source, "count") != (1 if counts is None else counts), source, holder)
