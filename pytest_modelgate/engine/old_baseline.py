"""A change that replaces the baseline, even by `promote`, must not be compared with itself alone."""

import math
import tempfile
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np
from msgspec import structs

from .. import spec
from ..data.dataset import Dataset, Step
from ..data.saving import as_baseline, write_table
from ..errors import ModelgateError
from ..stats import find_metric, find_task
from ..text import counted
from .gate_files import WITH_OLD_BASELINE, Gates
from .loading import load_dataset
from .versions import versions_of

_ANY_ROWS = spec.AllowedTurnover(max_added=math.inf, max_removed=1, max_relabelled=1)
# Fewer of today's rows than this share say too little of the model.
_ENOUGH_SHARED = 0.25


class OldBaseline(NamedTuple):
    """The base's gates that compare with the baseline, on today's predictions and the base's own file."""

    #: Each gate is judged in the first of these that can compare the two models.
    attempts: list[Gates]
    #: What the base's releases add to each decline.
    steps: Mapping[str, Sequence[Step]]


def old_baselines(
    old: Gates,
    keys: spec.Document,
    today: Gates,
    copies: Mapping[str, Path],
    scratch: Path,
    steps: Mapping[str, Sequence[Step]],
) -> list[OldBaseline]:
    """One for each selection of rows. `keys` are those of `old`, with paths from today's folder.

    `copies` are the base's baseline and, if that was rewritten too, its truth. The test set may have changed, so the
    rows that are still there will do. Failing those, each model is measured on its own, and only a proven drop fails.
    """
    gates = [_comparison(gate, keys) for gate in old.parsed.gates if _uses_baseline(gate.keys, keys)]
    if not gates:
        return []
    source = structs.replace(keys.sources["baseline"], path=str(copies["baseline"]))
    if "truth" in copies:
        source = _with_own_truth(source, keys, copies["truth"], scratch)
    keys = structs.replace(keys, baseline=source, releases=None)
    ways = [(keys, gates)]
    if source.paired:
        apart = structs.replace(keys, baseline=structs.replace(source, paired=False), test_set=None)
        proving = [replace(gate, keys=structs.replace(gate.keys, judge="best_case")) for gate in gates]
        ways = [(structs.replace(keys, test_set=_ANY_ROWS), gates), (apart, proving)]
    versions = (
        versions_of(
            replace(old, parsed=spec.GateFile(document, placed, [])), document, today, is_narrowed=False
        )
        for document, placed in ways
    )
    return [OldBaseline([each.gates for each in attempts], steps) for attempts in zip(*versions, strict=True)]


def _with_own_truth(source: spec.Source, keys: spec.Document, truth: Path, scratch: Path) -> spec.Source:
    """The old baseline as `promote` would have saved it, lest it be measured against today's truth."""
    alone = structs.replace(
        keys,
        predictions=structs.replace(source, paired=True),
        truth=structs.replace(keys.sources["truth"], path=str(truth)),
        baseline=None,
        sets={},
        threshold=None,
        model=None,
        features=[],
    )
    with suppress(ModelgateError, OSError):
        copy, folder = Path(str(source.path)), Path(tempfile.mkdtemp(dir=scratch))
        whole = structs.replace(source, where=None, records=None)
        if not copy.is_file():
            # The parts of a folder or pattern become one file.
            copy, whole = (
                Path("parts.parquet"),
                structs.replace(whole, format=None, encoding=None, header=None),
            )
        saved = folder / copy.name
        whole = structs.replace(whole, path=str(saved))
        dataset = load_dataset(alone, Path(), measures=keys.gates)
        write_table(as_baseline(dataset, structs.replace(whole, paired=False), keys.gates), saved, whole)
        return whole
    return source


def is_soundly_paired(dataset: Dataset) -> bool:
    """Whether enough rows are shared, and their truth agrees far better than that of unrelated rows would."""
    if (turnover := dataset.turnover) is None:
        return True
    truth = dataset.compared.examples.truth
    differs = truth != np.random.default_rng(0).permutation(truth)
    by_chance = differs.reshape(len(truth), -1).any(axis=1).mean()
    is_enough = turnover.shared >= _ENOUGH_SHARED * (turnover.shared + turnover.added)
    return bool(is_enough and turnover.relabelled <= turnover.shared * by_chance / 2)


def weaker_comparison(dataset: Dataset, is_fallback: bool) -> str | None:
    """How the comparison falls short of one on all of today's rows, if it does."""
    if is_fallback:
        return "only on each model's own rows, where nothing but a proven drop fails"
    if dataset.turnover and dataset.turnover.added:
        return f"only on the {counted(dataset.turnover.shared, *dataset.example_nouns)} that both have"
    return None


def _compares_sets(gate: spec.Gate, keys: spec.Document) -> bool:
    metric = find_metric(find_task(keys.task), gate.metric)
    return metric is not None and metric.compares_sets


def _uses_baseline(gate: spec.Gate, keys: spec.Document) -> bool:
    return gate.against in (None, "baseline") and (gate.limits_change or _compares_sets(gate, keys))


def _comparison(gate: spec.Placed[spec.Gate], keys: spec.Document) -> spec.Placed[spec.Gate]:
    """Without the limits that the baseline has no part in."""
    others = () if _compares_sets(gate.keys, keys) else set(spec.LIMITS).difference(spec.CHANGE_LIMITS)
    return replace(
        gate, name=gate.name + WITH_OLD_BASELINE, keys=structs.replace(gate.keys, **dict.fromkeys(others))
    )
