"""A change that replaces the baseline, even by `promote`, must not be compared with itself alone."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from msgspec import structs

from .. import spec
from ..data.dataset import Step
from ..stats import find_metric, find_task
from .gate_files import WITH_OLD_BASELINE, Gates
from .versions import versions_of

# With more of the truth changed than this share, the files may no longer be paired row for row.
_FEW_RELABELLED = 0.01


class OldBaseline(NamedTuple):
    """The base's gates that compare with the baseline, on today's predictions and the base's own file."""

    #: Each gate is judged in the first of these that can compare the two models.
    attempts: list[Gates]
    #: What the base's releases add to each decline.
    steps: Mapping[str, Sequence[Step]]


def old_baselines(
    old: Gates, keys: spec.Document, today: Gates, copy: Path, steps: Mapping[str, Sequence[Step]]
) -> list[OldBaseline]:
    """One for each selection of rows. `keys` are those of `old`, with paths from today's folder.

    The test set may have changed too, so any rows that are still there will do. If none can be paired, each model is
    measured on its own rows, and only a proven drop fails.
    """
    source = structs.replace(keys.sources["baseline"], path=str(copy))
    keys = structs.replace(keys, baseline=source, releases=None)
    gates = [_comparison(gate, keys) for gate in old.parsed.gates if _uses_baseline(gate.keys, keys)]
    ways = [(keys, gates)]
    if source.paired:
        relabelled = max(_FEW_RELABELLED, keys.test_set.max_relabelled if keys.test_set else 0)
        any_rows = spec.AllowedTurnover(max_added=math.inf, max_removed=1, max_relabelled=relabelled)
        apart = structs.replace(keys, baseline=structs.replace(source, paired=False), test_set=None)
        proving = [replace(gate, keys=structs.replace(gate.keys, judge="best_case")) for gate in gates]
        ways = [(structs.replace(keys, test_set=any_rows), gates), (apart, proving)]
    versions = (
        versions_of(
            replace(old, parsed=spec.GateFile(document, placed, [])), document, today, is_narrowed=False
        )
        for document, placed in ways
    )
    return [
        OldBaseline([each.gates for each in attempts], steps)
        for attempts in zip(*versions, strict=True)
        if gates
    ]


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
