"""Many small slices have few different tallies of their rows, and each tally need be measured only once."""

import numpy as np

from ..spec import Gate
from ..stats.arrays import combine, compact
from .plan import Plan

_MANY_SLICES = 50
_MOST_CELLS = 10_000_000


def first_twins(plan: Plan) -> list[int] | None:
    """For each slice, the first with the same tally, found in one pass. None where that would save nothing."""
    order, runs, metric = plan.partition.order, plan.partition.runs, plan.metric
    # Each slice has a decline of its own.
    has_history = isinstance(plan.keys, Gate) and plan.keys.max_decline is not None
    if order is None or len(runs) < _MANY_SLICES or has_history:
        return None
    if metric.needs != ("labels",) or metric.is_custom or not plan.is_paired:
        return None
    kind, kinds = np.zeros(len(order), np.int8), 1
    for name in {plan.rows_of, plan.against or plan.rows_of} - {"trivial"}:
        found = plan.dataset.whole(name, plan.view).row_kinds()
        if found is None or len(runs) * kinds * found[1] > _MOST_CELLS:
            return None
        present, kind = compact(combine(kind, kinds, found[0][order], found[1]), kinds * found[1])
        kinds = len(present)
    place = np.repeat(np.arange(len(runs)), [run.stop - run.start for run in runs])
    tallies = np.bincount(place * kinds + kind, minlength=len(runs) * kinds).reshape(len(runs), kinds)
    firsts: dict[bytes, int] = {}
    return [firsts.setdefault(tally.tobytes(), at) for at, tally in enumerate(tallies)]
