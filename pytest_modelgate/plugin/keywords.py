"""The gate file's keys as typed keyword arguments."""

from collections.abc import Mapping, Sequence
from os import PathLike
from typing import Literal, TypedDict

Label = str | int | float | bool
Threshold = float | Mapping[str, float]


class LoadKeys(TypedDict, total=False):
    """The top-level keys that `load` takes."""

    columns: Mapping[str, str | Sequence[str] | Mapping[Label, str]]
    task: str
    classes: Sequence[Label]
    invalid_predictions: Literal["error", "wrong"]
    positive: Label
    score_type: Literal["probability", "logit", "raw"]
    threshold: Threshold
    normalize: Sequence[Literal["case", "punctuation"]]
    features: Sequence[str]
    model: str | PathLike[str]
    test_set: Mapping[str, float]


class MeasureKeys(TypedDict, total=False):
    """The keys that say what to measure."""

    class_: Label
    average: Literal["micro", "macro", "weighted"]
    classes: Sequence[Label]
    zero_division: Literal[0]
    weighted: bool
    threshold: Threshold
    beta: float
    k: int
    at: float
    costs: Mapping[str, float]
    gain: Literal["linear", "exponential"]
    weights: Literal["linear", "quadratic"]
    column: str
    better: Literal["higher", "lower"]
    on_error: Literal["skip"] | float
    params: Mapping[str, object]
    where: Mapping[str, object]


class GateKeys(MeasureKeys, total=False):
    """The keys of a gate."""

    name: str
    per_class: bool
    min: float
    max: float
    max_regression: float
    min_improvement: float
    max_decline: float
    relative: bool
    of: str
    against: str
    by: str | Sequence[str]
    min_rows: int
    max_gap: float
    min_ratio: float
    judge: Literal["estimate", "worst_case", "best_case"]
    confidence: float
    severity: Literal["block", "warn"]
    waive: Mapping[str, object]
