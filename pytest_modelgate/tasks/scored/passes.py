"""pass@k and pass^k, by the unbiased formulas of Chen et al. (2021) and Yao et al. (2024)."""

from functools import partial

import numpy as np

from ...stats import Array, Estimate, Metric, MetricArgs, Undefined
from ...stats.column_metrics import share_of
from ...stats.column_values import ColumnValues


def chance_of_only(chosen: Array, trials: Array, k: int) -> Array:
    """That k of the trials, drawn without replacement, are all among the chosen: C(chosen, k) / C(trials, k)."""
    chance = np.ones(len(trials))
    for drawn in range(k):
        chance *= np.maximum(chosen - drawn, 0) / np.maximum(trials - drawn, 1)
    return chance


def passes(needs_all: bool, sample: ColumnValues, args: MetricArgs) -> Estimate:
    rows, k, trials = sample.measured_rows, args.parameters["k"], sample.sizes.astype(float)
    if not sample.trials.is_binary:
        raise Undefined(
            f"{sample.trials.request.name} must be 0 or 1 in every row, and so must a number for on_error"
        )
    # An example is skipped whole only where one trial would have done, or the other model lacks it.
    is_short = (sample.trials.sizes[sample.truth] < k) & (k > 1)
    if is_short.any():
        advice = (
            "lower k"
            if len(sample.trials.values) > len(sample.trials.starts)
            else "set columns: {repeat: NAME}"
        )
        raise Undefined(f"there are fewer than {k} trials of {sample.names(is_short)}: run more, or {advice}")
    passed = (sample.labels * trials).round()
    if needs_all:
        return share_of(rows, chance_of_only(passed, trials, k))
    return share_of(rows, 1 - chance_of_only(trials - passed, trials, k))


PASSES = [
    Metric(
        name,
        partial(passes, needs_all),
        "higher",
        needs=(),
        parameters=("column", "k"),
        optional=("on_error",),
        reads="column",
    )
    for name, needs_all in (("pass_at_k", False), ("pass_all_k", True))
]
