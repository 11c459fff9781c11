"""Users' own metrics: registering and finding them."""

import inspect
from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from typing import Any, TypeVar

from ..errors import ModelgateError
from ..text import listing
from .custom_calls import ANSWERS, CustomFunction
from .intervals import Interval
from .metric import UNBOUNDED, Direction, Metric, Need
from .task import Task, find_task, task_names

Function = TypeVar("Function", bound=Callable[..., object])
#: Users' own metrics, which serve every task.
CUSTOM_METRICS: dict[str, Metric[Any]] = {}
#: Built in only after users could register them, so their gates still mean a user's own metric of that name.
_YIELDING = frozenset({"mean", "quantile", "failure_rate", "model_bytes", "ks", "wape", "pinball"})
#: Those of them for which installed packages have been asked, which is slow.
_SEARCHED: set[str] = set()
#: A parameter with a default is not given these, since it may have had that name before they existed.
_ON_REQUEST = ("id", "group", "column")
_NEEDS: dict[str, Need] = {"predicted": "labels", "score": "scores"}


def register_metric(
    *,
    direction: Direction | None,
    range: Interval = UNBOUNDED,
    name: str | None = None,
    columns: Iterable[str] | Mapping[str, str] = (),
    per_example: bool = False,
) -> Callable[[Function], Function]:
    """Make a function a metric that gates can name.

    It is given whichever of `truth`, `predicted`, `score`, `weight`, `classes`, `id`, `group` and `column` it has as
    parameters, and the `columns` under their names (or those of a mapping from parameter to column). A gate's `params`
    set its other parameters. With `per_example` it returns a value for each example, and the metric is their mean.
    """
    if direction not in ("higher", "lower", None):
        raise ModelgateError(f'direction is "higher", "lower" or None, not {direction!r}')
    if not range[0] < range[1]:
        raise ModelgateError(f"range is (lowest, highest), not {range!r}")
    if isinstance(columns, str):
        raise ModelgateError(f"columns is a list, such as [{columns!r}]")
    named = dict(columns) if isinstance(columns, Mapping) else {column: column for column in columns}

    def decorate(function: Function) -> Function:
        compute = CustomFunction(
            function, *_sorted_parameters(function, named), named, range, per_example, direction
        )
        needs = tuple(_NEEDS[argument] for argument in compute.arguments if argument in _NEEDS)
        metric: Metric[Any] = Metric(
            name or function.__name__, compute, direction, range, needs, custom=compute
        )
        if "column" in compute.arguments:
            metric = replace(metric, reads="column", parameters=("column",), optional=("on_error",))
        _register(replace(metric, optional=metric.optional + ("params",) * bool(compute.settable)))
        return function

    return decorate


def _sorted_parameters(
    function: Callable[..., object], columns: dict[str, str]
) -> tuple[tuple[str, ...], dict[str, inspect.Parameter]]:
    """Those that are given arrays, and those that a gate may set."""
    known, parameters = (*ANSWERS, "weight", *_ON_REQUEST), inspect.signature(function).parameters
    if unfit := [name for name in columns if name in known or name not in parameters]:
        raise ModelgateError(
            f"each of columns needs a parameter of its own, and {listing(unfit)} has none; "
            'to give it another name, write columns={"PARAMETER": "COLUMN"}'
        )
    others = {
        name: each
        for name, each in parameters.items()
        if name not in columns
        and (name not in known or (name in _ON_REQUEST and each.default is not each.empty))
    }
    arguments = tuple(name for name in parameters if name not in others)
    unknown = [
        name for name, each in others.items() if each.default is each.empty and each.kind != each.KEYWORD_ONLY
    ]
    if unknown or not arguments:
        raise ModelgateError(
            f"a metric's parameters are among {listing(known)}, not {listing(unknown)}; list a column under "
            "columns, and put a parameter that gates set after a *"
        )
    if "column" in arguments and (answers := [name for name in arguments if name in ANSWERS]):
        raise ModelgateError(f"a metric reads either column or {listing(answers)}, not both")
    return arguments, others


def _has_legacy_gates(task: Task) -> bool:
    """Whether the task is as old as `register_metric`."""
    return task.truth_shape in ("class", "labels", "number")


def _register(metric: Metric[Any]) -> None:
    known = CUSTOM_METRICS.get(metric.name)
    tasks = filter(_has_legacy_gates, map(find_task, task_names()))
    is_reserved = metric.name not in _YIELDING and any(metric.name in task.metrics for task in tasks)
    # A module that is imported twice registers its function twice, which is harmless.
    if is_reserved or (known and str(known.compute) != str(metric.compute)):
        raise ModelgateError(f"a metric called {metric.name} already exists: give this one another name")
    CUSTOM_METRICS[metric.name] = metric


def find_metric(task: Task, name: str) -> Metric[Any] | None:
    """The task's own or a user's. Installed packages are asked only for a name that could be theirs."""
    if name in task.metrics and not (name in _YIELDING and _has_legacy_gates(task)):
        return task.metrics[name]
    if name not in CUSTOM_METRICS and name not in _SEARCHED:
        from importlib.metadata import entry_points

        for entry_point in entry_points(group="modelgate.metrics"):
            entry_point.load()
        _SEARCHED.update({name} & _YIELDING)
    return CUSTOM_METRICS.get(name) or task.metrics.get(name)
