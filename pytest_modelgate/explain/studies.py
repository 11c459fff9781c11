"""Studies over a gate file's sets."""

from contextlib import suppress
from itertools import pairwise

from ..data import Dataset
from ..errors import ModelgateError
from ..judge.measurement import Measurement, read_whole
from ..judge.plan import Plan
from ..record import studies as results
from ..record.analysis import Score
from ..spec import Measure, Placed, Study
from ..stats import joint_level
from ..text import TOLERANCE, listing, number, signed
from .learning import MeasuredCurve
from .overview import LEVEL, change, good_sign, score


def run_study(placed: Placed[Study], dataset: Dataset) -> results.Study:
    study = placed.keys
    first = (study.compare or ["predictions"])[0]
    head = placed.name, placed.file, _subject(dataset, study, first)
    if study.compare:
        return results.Comparison(*head, *_compare(dataset, study, study.compare))
    if study.ceiling:
        return results.Ceiling(*head, *_ceiling(dataset, study, study.ceiling))
    if study.robustness:
        return results.Robustness(*head, *_robustness(dataset, study, study.robustness))
    curve = MeasuredCurve(dataset, study)
    name, reading, more_data_helps = curve.diagnosis()
    return results.LearningCurve(*head, reading, curve.points, name, more_data_helps, curve.target)


def _subject(dataset: Dataset, keys: Measure, of: str) -> str:
    """Without the set's name, since it heads the values of every set."""
    plan = Plan(dataset, keys, of)
    return plan.subject(plan.targets[0]).replace(f" on {of}", "", 1)


def _is_noise(moved: Score) -> bool:
    assert moved.interval is not None
    return moved.interval[0] <= 0 <= moved.interval[1]


def _compare(dataset: Dataset, study: Study, names: list[str]) -> tuple[str, list[results.Contender]]:
    ranking = {name: read_whole(dataset, study, name) for name in names}
    order = sorted(names, key=lambda name: -good_sign(dataset, study) * ranking[name].value)
    models = [results.Contender(name, {}, []) for name in order]
    for keys in (study, *(study.also or ())):
        readings: dict[str, Measurement] = ranking if keys is study else _readings(dataset, keys, names)
        subject = _subject(dataset, keys, next(iter(readings)))
        best = max(good_sign(dataset, keys) * reading.value for reading in readings.values())
        for model in models:
            reading = readings.get(model.name)
            model.scores[subject] = score(reading) if reading else None
            if reading and good_sign(dataset, keys) * reading.value >= best - TOLERANCE * abs(best):
                model.best_at.append(subject)
    leader, *others = models
    level = joint_level(LEVEL, len(others))
    for model in others:
        model.gap = change(read_whole(dataset, study, model.name, leader.name), level)
        model.within_noise = _is_noise(model.gap)

    def called(name: str) -> str:
        file = dataset.outputs[name].source.table.name
        return f"{file} ({name})" if name in ("predictions", "baseline") and file != name else name

    close = [called(model.name) for model in others if model.within_noise]
    leads = f"its lead over {listing(close)} is within noise" if close else "its lead is beyond noise"
    return f"The best is {called(leader.name)}, at {number(ranking[leader.name].value)}; {leads}.", models


def _readings(dataset: Dataset, keys: Measure, names: list[str]) -> dict[str, Measurement]:
    """For the models that have this metric. It is an error if none has."""
    readings = {}
    for name in names:
        with suppress(ModelgateError):
            readings[name] = read_whole(dataset, keys, name)
    return readings or {names[0]: read_whole(dataset, keys, names[0])}


def _ceiling(dataset: Dataset, study: Study, names: list[str]) -> tuple[str, list[results.Stage], str | None]:
    stages = [results.Stage("predictions", score(read_whole(dataset, study)))]
    for before, name in pairwise(["predictions", *names]):
        reading = read_whole(dataset, study, name, before)
        stages.append(results.Stage(name, score(reading), change(reading)))
    gains = {stage.name: stage.gain for stage in stages if stage.gain}
    best = max(gains, key=lambda name: good_sign(dataset, study) * gains[name].value)
    if _is_noise(gains[best]) or good_sign(dataset, study) * gains[best].value <= 0:
        return "No stage gains more than noise from being made perfect.", stages, None
    return f"Work on {best}: making it perfect gains the most, {signed(gains[best].value)}.", stages, best


def _robustness(
    dataset: Dataset, study: Study, names: list[str]
) -> tuple[str, Score, list[results.Distortion]]:
    distortions = []
    for name in names:
        reading = read_whole(dataset, study, name, "predictions")
        distortions.append(distortion := results.Distortion(name, score(reading), change(reading)))
        if "flip_rate" in dataset.task.metrics:
            flips = Measure(
                metric="flip_rate", where=study.where, threshold=study.threshold, weighted=study.weighted
            )
            with suppress(ModelgateError):
                distortion.flip_rate = read_whole(dataset, flips, name, "predictions").value
    distortions.sort(key=lambda each: good_sign(dataset, study) * each.change.value)
    harmful = [
        each
        for each in distortions
        if not _is_noise(each.change) and good_sign(dataset, study) * each.change.value < 0
    ]
    said = "No distortion does more harm than noise could."
    if harmful:
        worst = harmful[0]
        flipped = "" if worst.flip_rate is None else f", and {worst.flip_rate:.1%} of labels flip"
        said = f"The most harmful is {worst.name}: {signed(worst.change.value)}{flipped}."
    return said, score(read_whole(dataset, study)), distortions
