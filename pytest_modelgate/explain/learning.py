"""Reading a learning curve."""

import math

from ..data import Dataset
from ..errors import ModelgateError
from ..judge.readings import read_whole
from ..metrics import METRICS
from ..record.studies import LearningPoint
from ..spec import Study
from ..text import number
from .overview import LEVEL, score

# Without a target, good enough is to leave this share of the constant model's error.
_ERROR_LEFT = 0.05
# One cause is named alone when it accounts for this many times the other.
_DOMINANCE = 2


def learning_curve(dataset: Dataset, study: Study) -> tuple[str, list[LearningPoint], str, bool, float]:
    """The reading, the points, the diagnosis, whether more data should help, and the target."""
    measured = [(read_whole(dataset, study, step.training), step) for step in study.learning_curve or ()]
    measured.sort(key=lambda pair: pair[0].part.sample.rows.number())
    points = [
        LearningPoint(
            training.part.sample.rows.number(),
            score(training),
            score(read_whole(dataset, study, step.validation)),
        )
        for training, step in measured
    ]
    last, step = points[-1], measured[-1][1]
    if points[0].size == last.size:
        raise ModelgateError("every training set of the learning curve has the same number of rows")
    sign = 1 if METRICS[study.metric].direction == "higher" else -1
    target = _default_target(dataset, study, step.validation, sign) if study.target is None else study.target
    bias = max(0.0, sign * (target - last.training.value))
    low, high = read_whole(dataset, study, step.training, step.validation).change_interval(LEVEL)
    variance = (
        sign * (last.training.value - last.validation.value) if min(sign * low, sign * high) > 0 else 0.0
    )
    still_rising = sign * (last.validation.value - points[(len(points) - 1) // 2].validation.value) > 0
    training, validation, goal = (
        number(value) for value in (last.training.value, last.validation.value, target)
    )
    if sign * (last.validation.value - target) >= 0:
        return (
            f"Good fit: validation is at {validation}, which meets the target {goal}.",
            points,
            "good_fit",
            False,
            target,
        )
    if bias > _DOMINANCE * variance:
        said = (
            f"High bias: even on its training rows the model is at {training}, short of the target {goal}. "
            "More data is unlikely to help; try a richer model or better features."
        )
        return said, points, "high_bias", False, target
    diagnosis = "high_variance" if variance >= _DOMINANCE * bias else "both"
    advice = "Validation is still improving, so more data is likely to help"
    if not still_rising:
        advice = "Validation has stopped improving, so try regularisation or fewer features before more data"
    title = "High variance" if diagnosis == "high_variance" else "High bias and high variance"
    said = f"{title}: {training} on the training rows but {validation} on validation, for a target of {goal}. {advice}."
    return said, points, diagnosis, still_rising, target


def _default_target(dataset: Dataset, study: Study, validation: str, sign: int) -> float:
    perfect = METRICS[study.metric].range[sign > 0]
    if math.isinf(perfect):
        raise ModelgateError(f"{study.metric} has no perfect value, so its learning curve needs a target")
    return perfect + _ERROR_LEFT * (read_whole(dataset, study, validation, "trivial").reference - perfect)
