"""What the types alone cannot say: which keys go together, and which limits could ever fail."""

import codecs
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from typing import Any

from ..redaction import shown
from ..stats import CUSTOM_METRICS, Metric, Task, find_metric, find_task, task_for, task_names
from ..stats.task import SHARED_ROLES
from ..text import exact, listing, suggestion
from .keys import (
    CHANGE_LIMITS,
    DEFAULT_LEVEL,
    DISPARITY_LIMITS,
    Columns,
    Condition,
    Document,
    Gate,
    Inputs,
    Measure,
    Parameters,
    Source,
    Study,
    Threshold,
    Where,
)

#: The key to blame, and what is wrong.
Faults = Iterator[tuple[str, str]]

#: Nobody allows errors of twice the value itself.
_SURELY_PERCENT = 2
STUDY_KINDS = ("compare", "learning_curve", "ceiling", "robustness")
_RESERVED = ("predictions", "truth", "baseline", "trivial", "model", "gates")


def input_faults(inputs: Inputs, in_memory: Collection[str] = ()) -> Faults:
    """The sources named in `in_memory` have neither a path nor a fixture."""
    for name in inputs.sets:
        if name in _RESERVED:
            yield "sets", f"a set cannot be called {name}, which has a meaning of its own"
    if inputs.task not in task_names():
        yield (
            "task",
            f"task must be {' or '.join(task_names())}, not {inputs.task}{suggestion(inputs.task, task_names())}",
        )
        return
    given = {key: getattr(inputs, key) is not None for key in ("classes", "positive", "threshold")}
    given |= {
        "invalid_predictions": inputs.invalid_predictions == "wrong",
        "normalize": bool(inputs.normalize),
    }
    for key, is_given in given.items():
        if is_given and key not in find_task(inputs.task).settings:
            yield key, f"{key} does not apply to a {inputs.task} task"
    if inputs.test_set and not (inputs.sources.get("baseline") or Source()).paired:
        yield (
            "test_set",
            "test_set compares on the rows that both have, so remove paired: false from the baseline",
        )
    for name, source in inputs.sources.items():
        for fault in _source_faults(name, source, inputs, name in in_memory):
            yield name if name in _RESERVED else "sets", f"{name}: {fault}"
    yield from _threshold_faults(inputs.threshold, inputs, "predictions")


def _source_faults(name: str, source: Source, inputs: Inputs, is_in_memory: bool) -> Iterator[str]:
    if not is_in_memory and (source.path is None) == (source.fixture is None):
        yield "give either path or fixture"
    if source.fixture and shown(source.fixture) != source.fixture:
        yield "fixture takes the name of a pytest fixture; give a file or URL as path"
    if not source.paired and name in ("predictions", "truth"):
        yield "paired: false is for the baseline and sets"
    if name == "truth" and (source.threshold is not None or source.score_type or source.columns.score):
        yield "true labels have no score or threshold"
    if name == "predictions" and None not in (source.threshold, inputs.threshold):
        yield "threshold is given both here and at the top of the file"
    task = find_task(inputs.task)
    if name == "truth" and "truth" not in task.roles:
        yield f"a {task.name} task has no truth"
    for role in (role for role in Columns.__struct_fields__ if role not in (*task.roles, *SHARED_ROLES)):
        is_output = role == "score" and "predicted" in task.roles
        if not is_output and (getattr(source.columns, role) or getattr(inputs.columns, role)):
            yield f"a {task.name} task has no role {role}; its roles are {listing([*task.roles, *SHARED_ROLES])}"
    if "score" not in task.roles and (
        source.threshold is not None or source.columns.score or inputs.columns.score
    ):
        yield f"a {task.name} task has no score or threshold; name its output as predicted"
    if source.labels and "labels" not in task.settings:
        yield f"labels does not apply to a {task.name} task"
    if source.separator and "separator" not in task.settings:
        needed = task_for("labels").name
        yield f"separator parts the labels of a list, which needs task: {needed}; that of columns is found unaided"
    yield from _where_faults(source.where)
    yield from (fault for _, fault in _threshold_faults(source.threshold, inputs, name))
    try:
        codecs.lookup(source.encoding or "utf-8")
    except LookupError:
        yield f"{source.encoding} is not an encoding that Python knows"


def _threshold_faults(threshold: Threshold | None, inputs: Inputs, name: str) -> Faults:
    if isinstance(threshold, dict) and find_task(inputs.task).truth_shape != "labels":
        yield "threshold", f"threshold must be one number, except in a {task_for('labels').name} task"
    source = inputs.sources.get(name)
    score_type = (source and source.score_type) or inputs.score_type
    if threshold is None or score_type == "raw":
        return
    for value in threshold.values() if isinstance(threshold, dict) else [threshold]:
        if not 0 <= value <= 1:
            yield "threshold", f"threshold {exact(value)} is not a probability; is score_type: raw missing?"


def measure_faults(measure: Measure, inputs: Inputs) -> Faults:
    task = find_task(inputs.task)
    metric = find_metric(task, measure.metric)
    if metric is None:
        yield "metric", _no_such_metric(measure.metric, task)
        return
    yield from _custom_faults(measure, metric)
    per_class = isinstance(measure, Gate) and measure.per_class
    by_class = metric.by_class
    applies = {
        "class": (measure.class_, by_class),
        "average": (measure.average, by_class),
        "per_class": (per_class or None, by_class),
        "classes": (measure.classes, by_class),
        "zero_division": (measure.zero_division, metric.takes_zero_division),
        "weighted": (measure.weighted or None, metric.takes_weights),
        "threshold": (measure.threshold, "labels" in metric.needs and "threshold" in task.settings),
        **{
            key: (getattr(measure, key), key in metric.all_parameters) for key in Parameters.__struct_fields__
        },
    }
    for key, (value, does_apply) in applies.items():
        if value is not None and not does_apply:
            yield key, f"{key} does not apply to {metric.name}"
        if value is None and key in metric.parameters:
            yield "metric", f"{metric.name} needs the key {key}"
    if metric.reads == "model" and inputs.model is None:
        yield (
            "metric",
            f"{metric.name} needs model, the path of the model's file or folder, at the top of the file",
        )
    scopes = [key for key in ("class", "average", "per_class") if applies[key][0] is not None]
    if len(scopes) > 1:
        yield scopes[1], f"give one of class, average and per_class, not {listing(scopes)}"
    if by_class and not scopes and task.truth_shape == "labels":
        yield "metric", f"in a {task.name} task, {metric.name} needs class, average or per_class"
    if measure.classes and not (measure.average or per_class):
        yield "classes", "classes needs average or per_class; for one class, use class"
    if measure.costs and not (measure.costs.fp or measure.costs.fn):
        yield "costs", "both errors cost nothing, so the gate could not fail"
    yield from (("where", fault) for fault in _where_faults(measure.where))
    measured = measure.of if isinstance(measure, Gate) else "predictions"
    yield from _threshold_faults(measure.threshold, inputs, measured)


def _custom_faults(measure: Measure, metric: Metric[Any]) -> Faults:
    if metric.custom is None:
        if metric.name in CUSTOM_METRICS:
            yield (
                "metric",
                f"{metric.name} is both a metric of this task and one of your own: give yours another name",
            )
        return
    settable, given = metric.custom.settable, measure.params or {}
    for name in given.keys() - settable.keys():
        yield "params", f"{metric.name} has no parameter {name} for a gate to set{suggestion(name, settable)}"
    for name, parameter in settable.items():
        is_misplaced = (
            name in Parameters.__struct_fields__
            and name not in metric.all_parameters
            and getattr(measure, name) is not None
        )
        if is_misplaced or (parameter.default is parameter.empty and name not in given):
            yield "metric", f"{metric.name} takes its {name} as params: {{{name}: VALUE}}"


def _no_such_metric(name: str, task: Task) -> str:
    if owners := [other for other in task_names() if name in find_task(other).metrics]:
        return f"{name} is a metric of {listing(owners)}, and the task is {task.name}"
    known = [*task.metrics, *CUSTOM_METRICS]
    return f"unknown metric {name}{suggestion(name, known) or f'; the metrics are {listing(known, 60)}'}"


def _metric(measure: Measure, inputs: Inputs) -> Metric[Any]:
    """Faults are raised as they come, so by now an unknown one has been refused."""
    metric = find_metric(find_task(inputs.task), measure.metric)
    assert metric is not None
    return replace(metric, direction=measure.better) if measure.better else metric


def _where_faults(where: Where | None) -> Iterator[str]:
    for column, kept in (where or {}).items():
        if isinstance(kept, Condition):
            kinds_of_ends = {type(end) for end in (kept.min, kept.max) if end is not None}
            if not kept.is_range and kinds_of_ends:
                yield f"the condition on {column} takes either not, or min and max"
            if kept.is_range and len(kinds_of_ends) != 1:
                yield f"the range of {column} needs min, max or both, as numbers or as days"


def gate_faults(gate: Gate, inputs: Inputs, siblings: Sequence[Gate] = ()) -> Faults:
    """`siblings` are the gates of the same file."""
    yield from measure_faults(gate, inputs)
    metric = _metric(gate, inputs)
    if not gate.limits:
        yield (
            "metric",
            "this gate has no limit: add min, max, max_regression, min_improvement, max_gap or min_ratio",
        )
    yield from _basis_faults(gate, metric)
    yield from _limit_faults(gate, metric)
    yield from _harmless_limit_faults(gate, metric, siblings)
    for key in ("min_rows", *DISPARITY_LIMITS):
        if getattr(gate, key) is not None and not gate.by:
            yield key, f"{key} needs by"
    if gate.judge != "estimate" and not metric.has_interval:
        yield "judge", f"judge does not apply to {metric.name}, which is exact"
    if gate.max_decline is not None:
        if not (isinstance(inputs, Document) and inputs.releases and inputs.baseline):
            yield "max_decline", "max_decline needs baseline and releases at the top of a gate file"
        if (gate.of, gate.against or "baseline") != ("predictions", "baseline"):
            yield (
                "max_decline",
                "max_decline follows predictions against the baseline, so it takes no of or against",
            )
    if gate.relative and not gate.limits_change:
        yield "relative", "relative needs max_regression or min_improvement"
    if gate.against and not (gate.limits_change or metric.compares_sets):
        yield "against", "against needs max_regression or min_improvement; min and max limit the value itself"
    for key, name in (("of", gate.of), ("against", gate.against or "baseline")):
        if name != "trivial":
            yield from _set_faults(key, [name], inputs)
    if gate.of == (gate.against or "baseline") and (gate.limits_change or metric.compares_sets):
        yield "of", f"this compares {gate.of} with itself: set against to another set"


def _basis_faults(gate: Gate, metric: Metric[Any]) -> Faults:
    """Of metrics that read something other than a model's answers."""
    changes = [key for key in CHANGE_LIMITS if getattr(gate, key) is not None]
    if metric.reads == "model":
        others = [key for key in ("where", "by") if getattr(gate, key)] + ["of"] * (gate.of != "predictions")
        for key in (*changes, *others):
            yield key, f"{key} does not apply to {metric.name}, which is of the one file under model: use max"
    if changes and "better" in metric.optional and not gate.better:
        yield (
            changes[0],
            f"{changes[0]} needs better: higher or better: lower, to say which way {gate.column} improves",
        )
    for key in ("of", "against") if metric.reads_column else ():
        if getattr(gate, key) == "trivial":
            yield key, f"the constant model has no columns of its own, so it has no {metric.name}"


def _limit_faults(gate: Gate, metric: Metric[Any]) -> Faults:
    low, high = metric.range
    span = f"{metric.name}, which runs from {exact(low)} to {exact(high)}"
    for key, limit in gate.limits.items():
        if key == "min_ratio":
            yield from (("min_ratio", fault) for fault in _ratio_faults(limit, metric))
            continue
        of_change = key in CHANGE_LIMITS
        if of_change and (metric.direction is None or metric.compares_sets):
            why = "compares two sets already" if metric.compares_sets else "has no good direction"
            yield key, f"{key} does not apply to {metric.name}, which {why}: use min or max"
        if key in ("min", "max"):
            is_outside = not low <= limit <= high
        elif of_change and gate.relative:
            is_fall = (key != "min_improvement") == (metric.direction == "higher")
            is_outside = is_fall and low == 0 and (limit > 1 or (limit == 1 and key != "min_improvement"))
        else:
            is_outside = limit >= high - low
        if is_outside:
            fault = "takes up the whole range" if limit == high - low else "is outside the range"
            yield key, f"{key}: {exact(limit)} {fault} of {span}{_as_percent(limit)}"
    if gate.min is not None and gate.max is not None and gate.min > gate.max:
        yield "max", "max is below min, so nothing could pass"


def _ratio_faults(limit: float, metric: Metric[Any]) -> Iterator[str]:
    if not 0 < limit <= 1:
        yield f"min_ratio is the smallest value over the largest, so above 0 and at most 1{_as_percent(limit)}"
    if metric.range[0] < 0 and not (metric.is_custom or metric.reads_column):
        yield f"{metric.name} can be negative, so it has no ratio: use max_gap"


def _as_percent(limit: float) -> str:
    return f"; for {exact(limit)}%, write {exact(limit / 100)}" if 1 <= limit <= 100 else ""


def _harmless_limit_faults(gate: Gate, metric: Metric[Any], siblings: Sequence[Gate]) -> Faults:
    """Limits that would pass the worst model, and are more likely a slip than meant."""
    low, high = metric.range
    if gate.limits == {"max": high} and metric.direction != "higher":
        fault = f"{metric.name} is never above {exact(high)}, so this could not fail{_as_percent(high)}"
        yield "max", f"{fault}; to only show the value, add min: {exact(low)}"
    is_implausible = (gate.max or 0) >= _SURELY_PERCENT and (gate.max or 0) > metric.plausible_max
    if metric.is_fraction and set(gate.limits) == {"max"} and is_implausible:
        hint = _as_percent(gate.limits["max"])
        yield "max", f"{metric.name} is a fraction{hint}; if you do mean that much, add min: 0"
    is_share_of_something = metric.is_fraction or (high == 1 and not metric.is_custom)
    for key in ("max_regression", "max_decline"):
        allowed = getattr(gate, key) or 0
        if gate.relative and allowed >= _SURELY_PERCENT:
            yield key, f"a relative limit is a fraction{_as_percent(allowed)}"
        if is_share_of_something and not gate.relative and allowed >= 1:
            yield key, f"{metric.name} is a fraction{_as_percent(allowed)}"
    # A ceiling on the constant model says that the test set must not be too easy.
    if metric.direction is None or gate.of == "trivial":
        return
    blocking, harmless = ("min", "max") if metric.direction == "higher" else ("max", "min")
    if getattr(gate, harmless) is None:
        return
    same = [each for each in (gate, *siblings) if _measured(each) == _measured(gate)]
    if not any(getattr(each, blocking) is not None or each.limits_change for each in same):
        yield (
            harmless,
            f"a {metric.direction} {metric.name} is better, so {harmless} alone would pass the worst model: write "
            f"{blocking} instead or, to catch a value that is too good, add {blocking} as well",
        )


def _measured(gate: Gate) -> list[object]:
    return [getattr(gate, key) for key in (*Measure.__struct_fields__, "of", "per_class") if key != "better"]


def joint_confidence_faults(document: Document) -> Faults:
    if document.joint_confidence is None:
        return
    sharing = [gate for gate in document.gates if gate.judge == "best_case"]
    if any(gate.confidence != DEFAULT_LEVEL for gate in sharing):
        yield (
            "joint_confidence",
            "joint_confidence sets the level of every best_case gate: remove their confidence",
        )


def _set_faults(key: str, names: list[str], inputs: Inputs) -> Faults:
    known = ["predictions", "baseline", *inputs.sets]
    for name in names:
        if name not in known:
            hint = suggestion(name, known)
            yield key, f"there is no set called {name}{hint}; the sets are {listing(known)}"


def study_faults(study: Study, inputs: Inputs) -> Faults:
    kinds = [kind for kind in STUDY_KINDS if getattr(study, kind)]
    if len(kinds) != 1:
        yield "metric", f"a study has exactly one of the keys {listing(STUDY_KINDS)}"
    for key, kind in (("also", "compare"), ("target", "learning_curve")):
        if getattr(study, key) is not None and kind not in kinds:
            yield key, f"{key} goes with {kind}"
    for measure in [study, *(study.also or [])]:
        yield from measure_faults(measure, inputs)
        if _metric(measure, inputs).direction is None or _metric(measure, inputs).compares_sets:
            advice = " without better" * ("better" in _metric(measure, inputs).optional)
            yield (
                "metric",
                f"a study needs a metric of one model with a good direction, not {measure.metric}{advice}",
            )
        if _metric(measure, inputs).reads == "model":
            yield "metric", f"{measure.metric} is the same for every set, so it has no place in a study"
    yield from _set_faults(kinds[0], study.sets, inputs)
    if len(set(study.sets)) < len(study.sets):
        yield kinds[0], f"{kinds[0]} names a set twice"
