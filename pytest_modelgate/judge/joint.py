"""`joint_confidence`: one level for all the best_case checks of a file."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

import msgspec

from ..data import Dataset
from ..errors import ModelgateError
from ..spec import Gate, Placed
from .shared_rows import judgings


def sharing_confidence(
    gates: Sequence[Placed[Gate]], confidence: float | None, dataset: Dataset, may_lack_baseline: bool
) -> list[Placed[Gate]]:
    """The gates, each with its checks' share of the false alarms that the file allows (Bonferroni's rule)."""
    checks: dict[str, int] = {}
    for placed in gates if confidence else ():
        if placed.keys.judge == "best_case":
            # A broken gate reports its error when it is judged.
            with suppress(ModelgateError):
                checks[placed.name] = max(
                    each.selection.number_of_tests for each in judgings(placed, dataset, may_lack_baseline)
                )

    # A gate that only warns raises no alarm, so it must not widen the intervals of those that block.
    total = sum(checks.get(placed.name, 0) for placed in gates if placed.keys.severity == "block")

    def with_share(placed: Placed[Gate]) -> Placed[Gate]:
        if confidence is None or not (total and checks.get(placed.name)):
            return placed
        level = 1 - (1 - confidence) * checks[placed.name] / total
        return replace(placed, keys=msgspec.structs.replace(placed.keys, confidence=level))

    return list(map(with_share, gates))
