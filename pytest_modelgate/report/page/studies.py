"""Each study's reading, and the chart behind it."""

from collections.abc import Sequence

from markupsafe import Markup

from ...record.analysis import Score
from ...record.studies import Ceiling, Comparison, Contender, LearningCurve, Robustness, Study
from ...text import exact, shorten
from ..budget import Budget
from ..cells import figure, percent, span
from .charts import Reading, plot, readings
from .drawing import band, dots, line, series
from .elements import columns, joined, left_out, noted, score_text, section, table, tag
from .scales import LogScale, Scale

MOST_ROWS = 20
_MOST_METRICS = 8
_LOG_SCALE_FROM = 20


def studies(found: Sequence[Study], budget: Budget, most: int) -> Markup:
    shown = budget.take(map(_study, found), most)
    return section("Studies", *shown, left_out(len(found) - len(shown), "study", "studies"))


def _study(study: Study) -> Markup:
    match study:
        case Comparison():
            kind, content = "model comparison", _comparison(study)
        case LearningCurve():
            kind, content = "learning curve", _learning_curve(study)
        case Ceiling():
            kind, content = "ceiling analysis", _ceiling(study)
        case Robustness():
            kind, content = "robustness", _robustness(study)
    return section(
        noted(shorten(study.name), kind), tag("p", study.reading, kind="message"), content, heading="h3"
    )


def _comparison(study: Comparison) -> Markup:
    models = study.models[:MOST_ROWS]
    metrics = list(dict.fromkeys(metric for model in models for metric in model.scores))[:_MOST_METRICS]
    rows = [(shorten(model.name, 40), *(_standing(model, metric) for metric in metrics)) for model in models]
    values = [_reading(model.name, score) for model in models if (score := model.scores.get(study.metric))]
    gaps = [
        _reading(model.name, model.gap, "within noise" if model.within_noise else "", signed=True)
        for model in models
        if model.gap
    ]
    return joined(
        [
            columns(readings(shorten(study.metric), values), readings("Gap to the leader", gaps, zero=True)),
            table(("Model", *map(shorten, metrics)), rows),
            tag("p", "★ marks the best at each metric.", kind="aside"),
            left_out(len(study.models) - len(models), "model"),
        ]
    )


def _standing(model: Contender, metric: str) -> str:
    if (score := model.scores.get(metric)) is None:
        return "n/a"
    value = figure(score.value)
    return noted(tag("b", f"★ {value}") if metric in model.best_at else value, span(score.interval))


def _learning_curve(study: LearningCurve) -> Markup:
    sizes = [point.size for point in study.points]
    sides = {
        "validation": [point.validation for point in study.points],
        "training": [point.training for point in study.points],
    }
    is_wide = 0 < _LOG_SCALE_FROM * min(sizes, default=0) <= max(sizes, default=0)
    x = LogScale(sizes, "training rows") if is_wide else Scale(sizes, "training rows", 0.04)
    ends = [end for scores in sides.values() for score in scores for end in score.interval or [score.value]]
    y = Scale([*ends, study.target], shorten(study.metric, 30), 0.05)
    layers = []
    for index, (name, scores) in enumerate(sides.items()):
        pairs, style = list(zip(sizes, scores, strict=True)), series(index)
        points = [(size, score.value) for size, score in pairs]
        spread = [(size, *score.interval) for size, score in pairs if score.interval]
        layers += [band(spread, style), line(points, style, name), dots(points, f"{style} minor")]
    if study.target is not None:
        layers.append(
            line([(size, study.target) for size in sizes], "limit", f"target {exact(study.target)}")
        )
    rows = [
        (
            f"{point.size:,}",
            score_text(point.training, [study.target]),
            score_text(point.validation, [study.target]),
        )
        for point in study.points[-MOST_ROWS:]
    ]
    chart = plot("", x, y, layers, "Bands are intervals.")
    return columns(chart, table(("Training rows", "Training", "Validation"), rows))


def _ceiling(study: Ceiling) -> Markup:
    stages = study.stages[:MOST_ROWS]
    values = [_reading(stage.name, stage.score) for stage in stages]
    gains = [
        _reading(
            stage.name, stage.gain, "★ most to gain" if stage.name == study.best_stage else "", signed=True
        )
        for stage in stages
        if stage.gain
    ]
    title = f"{shorten(study.metric)}, as one stage after another is made perfect"
    charts = columns(readings(title, values), readings("Gain from each stage", gains, zero=True))
    return charts + left_out(len(study.stages) - len(stages), "stage")


def _robustness(study: Robustness) -> Markup:
    shown = study.distortions[:MOST_ROWS]
    values = [_reading("undistorted", study.clean)._replace(style="other")]
    values += [_reading(each.name, each.score) for each in shown]
    changes = [
        _reading(
            each.name,
            each.change,
            "" if each.flip_rate is None else f"{percent(each.flip_rate)} flipped",
            signed=True,
        )
        for each in shown
    ]
    charts = columns(readings(shorten(study.metric), values), readings("Change", changes, zero=True))
    return charts + left_out(len(study.distortions) - len(shown), "distortion")


def _reading(name: str, score: Score, note: str = "", *, signed: bool = False) -> Reading:
    return Reading(
        noted(shorten(name, 40), note), score_text(score, signed=signed), score.value, score.interval
    )
