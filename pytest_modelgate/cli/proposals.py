"""First gates for a model, from what it scores today, with room for a retrained one."""

import math
import statistics
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from typing import Any

import msgspec
import numpy as np

from .. import spec
from ..data import Dataset, View
from ..errors import ModelgateError
from ..explain.overview import LEVEL, good_sign
from ..judge.gates import Judging
from ..judge.measurement import Measurement, read, read_whole
from ..judge.plan import Plan
from ..stats import Undefined
from ..stats.quantiles import student_quantile
from ..text import TOLERANCE, listing, number

Keys = dict[str, Any]

_BEST_CASE = {"judge": "best_case"}
# With fewer, Student's quantile is so large that almost nothing is proof.
_FEWEST_GROUPS = 5
_FEWEST_FOR_BEST_CASE = 50
#: How many standard errors a limit leaves when no interval allows for noise.
_NOISE = 3
_ROWS_KEPT = 0.98
#: Beyond this many classes, measuring each apart is slow, and the worst is mostly noise.
_MANY_CLASSES = 30
#: The least room, as a part of the metric's scale. The luck of training does not shrink with more test rows.
_LEAST = 0.01
#: Seeds trade one class against another, and change how sure a model is, far more than its overall quality.
#: A latency's quantile moves with the load on the machine.
_LEAST_IF_UNSTEADY = {"recall": 0.03, "precision": 0.03, "log_loss": 0.1, "quantile": 0.2}
# From two or three seeds, Student's quantile would leave a limit that nothing misses.
_MOST_DEVIATIONS = 4.0


@dataclass
class Proposal:
    keys: Keys
    remark: str
    #: What the user must hear of, even if the gate passes.
    warning: str | None = None


class _LeftOut(Exception):
    """Why a gate that suits the task is not proposed."""


def propose(dataset: Dataset, awaits_baseline: bool = False) -> tuple[list[Proposal], list[str]]:
    """The gates, and a sentence for each reason why others are left out."""
    if not dataset.examples.rows.total:
        raise ModelgateError("every row has a weight or a count of 0, so nothing can be measured")
    rows = dataset.examples.rows.number()
    floor = Proposal(
        {"metric": "rows", "min": math.ceil(rows * _ROWS_KEPT)}, f"today {rows:,}; stops a cut-off file"
    )
    left_out: dict[str, list[str]] = {}
    measures, limited = [], []
    for keys in dataset.task.first_gates(dataset):
        with _noting(left_out, _title(keys)):
            _check_measurable(dataset, keys, "predictions")
            measures.append(keys)
            limited.append(_limit(dataset, keys))
    if not limited:
        raise ModelgateError(f"no metric gives a limit that a model could miss: {'; '.join(left_out)}")
    compared = _comparisons(dataset, measures, left_out) if "baseline" in dataset.outputs else []
    limited = _failing_a_constant(dataset, [_judged(dataset, each) for each in limited])
    compared = [_judged(dataset, each) for each in compared]
    if awaits_baseline:
        compared = _first_comparisons(dataset, measures)
    reasons = [f"No gate on {listing(titles)}, since {reason}." for reason, titles in left_out.items()]
    return [floor, *limited, *compared], reasons


@contextmanager
def _noting(left_out: dict[str, list[str]], title: str) -> Iterator[None]:
    try:
        yield
    except (_LeftOut, ModelgateError) as error:
        left_out.setdefault(str(error), []).append(title)


def _title(keys: Keys) -> str:
    if "column" in keys:
        return f"{keys['metric']} of {keys['column']}"
    return f"{keys['metric']} per class" if keys.get("per_class") else str(keys["metric"])


def _check_measurable(dataset: Dataset, keys: Keys, source: str) -> None:
    outputs = dataset.outputs[source]
    for need in dataset.metric(keys["metric"]).needs:
        if need != "labels" and outputs.score is None:
            raise _LeftOut(f"there are no scores in the {source}")
        if outputs.score_type == "raw" and not outputs.has(need):
            raise _LeftOut(f"raw scores give no {need}")
    if keys.get("per_class") or keys["metric"] == "roc_auc":
        classes = np.count_nonzero(dataset.whole("predictions", View([])).support)
        if classes > _MANY_CLASSES:
            raise _LeftOut(f"there are {classes:,} classes; name those that matter with `classes`")


def _sign(dataset: Dataset, keys: Keys) -> int:
    return good_sign(dataset, msgspec.convert(keys, spec.Gate))


def _is_unbounded(dataset: Dataset, keys: Keys) -> bool:
    return Plan(dataset, msgspec.convert(keys, spec.Gate)).metric.range[1] == math.inf


def _worst(dataset: Dataset, keys: Keys, of: str) -> Measurement:
    plan = Plan(dataset, msgspec.convert(keys, spec.Gate), of)
    return min(
        (read(plan, target) for target in plan.targets),
        key=lambda measurement: _sign(dataset, keys) * measurement.value,
    )


def _by_seed(dataset: Dataset, keys: Keys) -> list[float]:
    """The values of the model and of its retrained copies, which are the only sets. Higher is better."""
    return [
        _sign(dataset, keys) * _worst(dataset, keys, name).value
        for name in ("predictions", *dataset.inputs.sets)
    ]


def _limit(dataset: Dataset, keys: Keys, standard_errors: float = 1) -> Proposal:
    sign, measurement = _sign(dataset, keys), _worst(dataset, keys, "predictions")
    value, constant = measurement.value, None
    with suppress(Undefined):
        constant = _worst(dataset, keys, "trivial").value
    scale = (abs(value) or abs(constant or 1)) if _is_unbounded(dataset, keys) else 1
    room = room_below(
        keys["metric"], scale, standard_errors * _standard_error(measurement), _by_seed(dataset, keys)
    )
    remark = f"{'the lowest ' if keys.get('per_class') else ''}today {number(value)}"
    warning = None
    if constant is not None:
        lead = sign * (value - constant)
        if lead > TOLERANCE * scale:
            room = min(room, lead / 2)
            remark += f"; a constant model {number(constant)}"
        else:
            remark += f", NO BETTER than a constant model's {number(constant)}"
            warning = f"{_subject(measurement)} is {number(value)}, no better than a constant model's"
    # Rounding adds less than half of `room` again, so the constant model still misses.
    places = -math.floor(math.log10(room / 2))
    limit = round(sign * math.floor((sign * value - room) * 10**places) / 10**places, places)
    low, high = measurement.plan.metric.range
    if limit <= low if sign > 0 else high <= limit:
        raise _LeftOut(
            f"{_subject(measurement)} is {number(value)}, and no model could miss a limit below that"
        )
    return Proposal({**keys, "min" if sign > 0 else "max": limit}, remark, warning)


def _standard_error(measurement: Measurement) -> float:
    """Of the change if there is one, and else of the value. It is taken on the bad side, where errors have a tail."""
    try:
        low, high = measurement.change_interval(LEVEL) if measurement.other else measurement.interval(LEVEL)
    except Undefined:
        return 0
    centre = measurement.change if measurement.other else measurement.value
    return (centre - low if measurement.plan.metric.direction == "higher" else high - centre) / 2


def _judged(dataset: Dataset, proposal: Proposal, may_be_best_case: bool = True) -> Proposal:
    """best_case lets a retrained model through, but on few rows or groups it would let any model through."""
    groups = dataset.examples.rows.group
    if may_be_best_case and (groups is None or groups.max() + 1 >= _FEWEST_GROUPS):
        with suppress(ModelgateError):
            _passes(dataset, proposal.keys | _BEST_CASE)
            return replace(proposal, keys=proposal.keys | _BEST_CASE)
    # The value itself is then judged, so the limit must leave room for all its noise.
    keys = {
        key: value for key, value in proposal.keys.items() if key not in (*spec.LIMITS, "relative", "judge")
    }
    with suppress(_LeftOut):
        proposal = (_comparison if "max_regression" in proposal.keys else _limit)(dataset, keys, _NOISE)
    remark = f"{proposal.remark}; too few {'rows' if groups is None else 'groups'} for best_case"
    return replace(proposal, keys=proposal.keys | {"judge": "estimate"}, remark=remark)


def _failing_a_constant(dataset: Dataset, floors: list[Proposal]) -> list[Proposal]:
    """Where best_case would pass a constant model on every floor, those that could stop it judge the estimate."""
    if not all(_constant_passes(dataset, floor.keys) for floor in floors):
        return floors
    strict = [_judged(dataset, floor, may_be_best_case=False) for floor in floors]
    return [
        floor if _constant_passes(dataset, each.keys) else each
        for floor, each in zip(floors, strict, strict=True)
    ]


def _passes(dataset: Dataset, keys: Keys) -> bool:
    """Raises `ModelgateError` if there is nothing to judge."""
    return Judging(spec.Placed(msgspec.convert(keys, spec.Gate), "", "", 0), dataset, False).passes()


def _constant_passes(dataset: Dataset, keys: Keys) -> bool:
    try:
        return _passes(dataset, keys | {"of": "trivial"})
    except ModelgateError:
        return False


def _needs_scores(dataset: Dataset, keys: Keys) -> bool:
    needs = dataset.metric(keys["metric"]).needs
    return bool(needs) and "labels" not in needs


def _comparisons(dataset: Dataset, measures: list[Keys], left_out: dict[str, list[str]]) -> list[Proposal]:
    """The first two metrics of the labels, and the first of the scores, that both models have."""
    of_labels: list[Proposal] = []
    of_scores: list[Proposal] = []
    for keys in measures:
        chosen, most = (of_scores, 1) if _needs_scores(dataset, keys) else (of_labels, 2)
        if len(chosen) < most and not keys.get("per_class"):
            with _noting(left_out, f"the change in {_title(keys)}"):
                _check_measurable(dataset, keys, "baseline")
                chosen.append(_comparison(dataset, keys))
    if not (of_labels or of_scores):
        raise ModelgateError("the predictions and the baseline have no metric in common: save labels in both")
    return of_labels + of_scores


def _comparison(dataset: Dataset, keys: Keys, standard_errors: float = 0) -> Proposal:
    measurement = read_whole(dataset, msgspec.convert(keys, spec.Measure), against="baseline")
    scale = abs(measurement.reference) if _is_unbounded(dataset, keys) else 1
    allowed = allowed_regression(keys["metric"], scale, _by_seed(dataset, keys))
    allowed = min(max(allowed, standard_errors * _standard_error(measurement)), scale / 2)
    limits: Keys = {"max_regression": float(f"{allowed:.2g}")}
    if _is_unbounded(dataset, keys):
        limits = (
            {"max_regression": float(f"{allowed / scale:.2g}"), "relative": True}
            if scale
            else {"max_regression": 0}
        )
    is_worse = _sign(dataset, keys) * measurement.change < 0
    today, before = number(measurement.value), number(measurement.reference)
    if not is_worse:
        return Proposal(keys | limits, f"today {today}; the baseline {before}")
    worse = f"WORSE than the baseline's {before} by {number(abs(measurement.change))}"
    return Proposal(keys | limits, f"today {today}, {worse}", f"{_subject(measurement)} is {today}, {worse}")


def _first_comparisons(dataset: Dataset, measures: list[Keys]) -> list[Proposal]:
    """For a baseline that does not exist yet: limits on one release's change, and on that of many."""
    keys = next((each for each in measures if not each.get("per_class")), measures[0])
    scale, noise = _scale_and_noise(dataset, keys)
    allowed = allowed_regression(keys["metric"], scale, _by_seed(dataset, keys))

    def limited(key: str, amount: float) -> Keys:
        is_relative = bool(scale) and _is_unbounded(dataset, keys)
        return {key: float(f"{min(amount, scale / 2) / (scale or 1):.2g}")} | (
            {"relative": True} if is_relative else {}
        )

    step = keys | limited("max_regression", allowed) | _BEST_CASE
    groups = dataset.examples.rows.group
    if dataset.examples.rows.number() < _FEWEST_FOR_BEST_CASE or (
        groups is not None and groups.max() + 1 < _FEWEST_GROUPS
    ):
        step = keys | limited("max_regression", max(allowed, 2 * noise))
    return [
        Proposal(step, "against the model in production"),
        Proposal(
            {"name": "decline"} | keys | limited("max_decline", allowed_decline(allowed, noise)),
            "against the best of all releases",
        ),
    ]


def _scale_and_noise(dataset: Dataset, keys: Keys) -> tuple[float, float]:
    measurement = _worst(dataset, keys, "predictions")
    return abs(measurement.value) if _is_unbounded(dataset, keys) else 1, _standard_error(measurement)


def allowed_decline(regression: float, noise: float) -> float:
    """The best of many equal models was lucky, by up to about this many standard errors of the value."""
    return max(2 * regression, 2.5 * noise)


def _subject(measurement: Measurement) -> str:
    return measurement.plan.subject(measurement.target)


def room_below(metric: str, scale: float, noise: float, values: Sequence[float]) -> float:
    """Under the first of `values`, which are one recipe's under several seeds, signed so that higher is better."""
    # Today's value may have been lucky, by the rows as well as by the seed.
    room = max(noise, _least(metric) * scale)
    lowest = statistics.fmean(values) - _reach_of_seeds(values) * math.sqrt(1 + 1 / len(values))
    return max(room, values[0] - min(lowest, *values))


def allowed_regression(metric: str, scale: float, values: Sequence[float]) -> float:
    """Between two models that both have the luck of a seed."""
    return max(_least(metric) * scale, _reach_of_seeds(values) * math.sqrt(2))


def _least(metric: str) -> float:
    return _LEAST_IF_UNSTEADY.get(metric, _LEAST)


def _reach_of_seeds(values: Sequence[float]) -> float:
    """The half-width of a 95% prediction interval, before the noise of what it is measured from."""
    if len(values) < 2:
        return 0.0
    return min(student_quantile(0.95, len(values) - 1), _MOST_DEVIATIONS) * statistics.stdev(values)
