"""From the parts of a record to charts. The templates give them their titles and places."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import pairwise
from string import ascii_uppercase

from ..record import Check, Loosening
from ..record.analysis import (
    Classes,
    Curve,
    Cutoffs,
    Fit,
    Histogram,
    Lines,
    Matrix,
    Reliability,
    Score,
    WeakSlice,
)
from ..record.checks import change_bounds, value_bounds
from ..record.models import PastRelease
from ..record.studies import Contender, Distortion, LearningCurve, Stage
from ..text import exact, limit_text, number
from .cells import (
    Limits,
    cells,
    decline_limit,
    figure,
    is_compared_in_part,
    other_model,
    own_model,
    percent,
    span,
    whole,
)
from .drawing import (
    Layer,
    LogScale,
    Plot,
    Reading,
    ReleaseScale,
    Scale,
    Tracks,
    band,
    bars,
    boxes,
    compact,
    dots,
    line,
    series,
    shade,
    tracks,
    unit_scale,
    uprights,
)
from .gates import GateChecks

_DIAGONAL = [(0, 0), (1, 1)]
_RESIDUAL = "predicted minus true"
_LOG_SCALE_FROM = 20
_MOST_DOTTED = 20
_MOST_HEADING_LETTERS = 30


def value(check: Check, with_other_model: bool = False) -> Tracks:
    """One check's value against its limit."""
    row, rows = cells(check), [_value(check)]
    if with_other_model and check.reference is not None:
        other = Reading(other_model(check), check.reference, None, row.reference, "", "other", rows[0].bounds)
        note = f"on the {check.shared_rows:,} compared" if is_compared_in_part(check) else ""
        rows = [_value(check, own_model(check)), other._replace(note=note)]
    return tracks(rows, limit=row.limit)


def change(check: Check) -> Tracks:
    """One check's change against its limit."""
    rows = [] if check.change is None else [_change(check, "change")]
    return tracks(rows, limit=cells(check).change_limit, zero=True)


def values(gate: GateChecks, checks: Sequence[Check]) -> Tracks:
    """The values of some of a gate's checks, which share their limits."""
    first = checks[0]
    rows = [_value(each, *_label(gate, each))._replace(reference=each.reference) for each in checks]
    models = {first.status: own_model(first), "other": other_model(first)} if first.change is not None else {}
    key = [dots([(0, 0)], style, name) for style, name in models.items()]
    return tracks(rows, limit=cells(first).limit, key=key)


def changes(gate: GateChecks, checks: Sequence[Check]) -> Tracks:
    """The changes of some of a gate's checks, which share their limits."""
    rows = [_change(each, *_label(gate, each)) for each in checks if each.change is not None]
    return tracks(rows, limit=cells(checks[0]).change_limit, zero=True)


def _label(gate: GateChecks, check: Check) -> tuple[str, str]:
    return gate.label(check), gate.size(check)


def _value(check: Check, label: str = "", note: str = "") -> Reading:
    row, bounds = cells(check), value_bounds(check)
    return Reading(
        label, check.value or 0, check.interval, row.value, row.interval, check.status, bounds, note=note
    )


def _change(check: Check, label: str, note: str = "") -> Reading:
    row, bounds = cells(check), change_bounds(check)
    texts = row.change, row.change_interval
    return Reading(label, check.change or 0, check.change_interval, *texts, check.status, bounds, note=note)


def contenders(models: Sequence[Contender], metric: str, source: str, limits: Limits) -> Tracks:
    """Each model's value of the metric. `source` is the file of the one called `predictions`."""
    scores = ((model.name, model.scores.get(metric)) for model in models)
    return tracks(
        [_score(name, score, limits, source * (name == "predictions")) for name, score in scores if score]
    )


def gaps(models: Sequence[Contender]) -> Tracks:
    """How far each model lies behind the leader."""
    return _differences((each.name, each.gap, "within noise" * each.within_noise) for each in models)


def stages(found: Sequence[Stage], source: str, limits: Limits) -> Tracks:
    """The value as one stage after another is made perfect."""
    return tracks(
        [_score(stage.name, stage.score, limits, source * (stage.name == "predictions")) for stage in found]
    )


def gains(found: Sequence[Stage], best: str | None) -> Tracks:
    """What making each stage perfect gains."""
    return _differences((stage.name, stage.gain, "★ most to gain" * (stage.name == best)) for stage in found)


def distortions(clean: Score, found: Sequence[Distortion], limits: Limits) -> Tracks:
    """The value without a distortion, and under each."""
    undistorted = _score("undistorted", clean, limits)._replace(style="other")
    return tracks([undistorted, *(_score(each.name, each.score, limits) for each in found)])


def harms(found: Sequence[Distortion]) -> Tracks:
    """The change under each distortion."""
    return _differences(
        (each.name, each.change, "" if each.flip_rate is None else f"{percent(each.flip_rate)} flipped")
        for each in found
    )


def _differences(found: Iterable[tuple[str, Score | None, str]]) -> Tracks:
    rows = [_score(name, score, (), note, signed=True) for name, score, note in found if score]
    return tracks(rows, zero=True)


def _score(name: str, score: Score, limits: Limits, note: str = "", *, signed: bool = False) -> Reading:
    texts = figure(score.value, limits, signed=signed), span(score.interval, limits, signed=signed)
    return Reading(whole(name), score.value, score.interval, *texts, note=whole(note))


def history(gate: GateChecks, releases: Sequence[PastRelease], loosened: Sequence[Loosening]) -> Plot:
    """The value of the gate's worst check at each release and today, and when it was loosened."""
    check, today = gate.worst, releases[-1].number + 1
    logged = [
        (each, (each.number, each.values[check.key]))
        for each in releases
        if check.key and check.key in each.values
    ]
    past = [point for _, point in logged]
    now = [] if check.value is None else [(today, check.value)]
    limits = {cells(check).limit: [bound for bound in value_bounds(check) if bound is not None]}
    if lowest := decline_limit(check):
        limits[lowest[1]] = [lowest[0]]
    bounds = [bound for each in limits.values() for bound in each]
    x, y = (
        ReleaseScale(releases[0].number, today),
        Scale([*(value for _, value in past + now), *bounds], margin=0.15),
    )
    by_release = {each.number: each.loosened for each in releases} | {today: loosened}
    loosenings = [
        at for at, found in by_release.items() if any(each.gate in (None, check.gate) for each in found)
    ]
    layers = [
        Layer(
            "line limit",
            [[(x.low, at), (x.high, at)] for at in bounds],
            "limit now " + " and ".join(filter(None, limits)),
        ),
        uprights(loosenings, y, "loosened", "loosened"),
        line(past + now, "series-0"),
        dots(past, "series-0 minor"),
        dots((point for each, point in logged if check.gate in each.waived), "waived", "waived"),
        dots(now, check.status, f"now {cells(check).value}, {check.status}"),
    ]
    return Plot(x, y, layers)


def lines(found: Lines) -> Plot:
    """Each series against the same x."""
    y = Scale([value for values in found.series.values() for value in values], found.y_title, 0.05)
    layers = []
    for index, (name, values) in enumerate(found.series.items()):
        drawn = line(zip(found.x, values, strict=True), series(index), whole(name))
        layers += [
            drawn,
            dots(drawn.runs[0] if len(values) <= _MOST_DOTTED else (), f"{series(index)} minor"),
        ]
    return Plot(Scale(found.x, found.x_title), y, layers)


class ConfusionGrid:
    """A confusion matrix as text. Where the names are too long to head the columns, letters stand for them."""

    def __init__(self, matrix: Matrix, limits: Limits) -> None:
        names = matrix.predicted
        is_lettered = max(map(len, names)) > max(3, _MOST_HEADING_LETTERS // len(names))
        letters = dict(zip(names, ascii_uppercase, strict=False)) if is_lettered else {}
        self.columns = [letters.get(name, name) for name in names]
        is_small, is_large = len(names) <= 4, len(names) > (6 if is_lettered else 10)
        self.size = f"{'small' * is_small}{'large' * is_large}{' lettered' * is_lettered}"
        never_true = [
            f"{letter} is {whole(name)}." for name, letter in letters.items() if name not in matrix.truth
        ]
        self.key = " ".join(never_true)
        #: Each row's label, and for each cell its style, its amount and its share of the row.
        self.rows = []
        amounts_by_class: Sequence[Sequence[float]] = matrix.weights or matrix.cells
        for truth, amounts in zip(matrix.truth, amounts_by_class, strict=True):
            total = sum(amounts) or 1
            row = [
                (
                    f"{'hit' if name == truth else 'miss'} s{shade(amount / total)}",
                    number(amount) if is_small or amount < 10_000 else compact(amount, 2),
                    percent(amount / total, limits) if is_small else "",
                )
                for name, amount in zip(names, amounts, strict=True)
            ]
            self.rows.append((f"{letters[truth]}. {whole(truth)}" if truth in letters else whole(truth), row))


def learning_curve(study: LearningCurve) -> Plot:
    """The training and validation values against the training size."""
    sizes = [point.size for point in study.points]
    sides = {
        "validation": [point.validation for point in study.points],
        "training": [point.training for point in study.points],
    }
    is_wide = 0 < _LOG_SCALE_FROM * min(sizes, default=0) <= max(sizes, default=0)
    x = LogScale(sizes, "training rows") if is_wide else Scale(sizes, "training rows", 0.04)
    ends = [end for side in sides.values() for score in side for end in score.interval or [score.value]]
    y = Scale([*ends, study.target], whole(study.metric), 0.05)
    layers = []
    for index, (name, side) in enumerate(sides.items()):
        pairs, style = list(zip(sizes, side, strict=True)), series(index)
        points = [(size, score.value) for size, score in pairs]
        spread = [(size, *score.interval) for size, score in pairs if score.interval]
        layers += [band(spread, style), line(points, style, name), dots(points, f"{style} minor")]
    if study.target is not None:
        layers.append(
            line([(size, study.target) for size in sizes], "limit", f"target {limit_text(study.target)}")
        )
    return Plot(x, y, layers)


def weak_slice(weak: WeakSlice, has_graded_errors: bool) -> Tracks:
    """The mean error, or the share of wrong rows, in the slice and elsewhere."""
    show = number if has_graded_errors else percent
    rates = {"in this slice": weak.rate, "elsewhere": weak.rate_elsewhere}
    return bars((label, show(rate), rate) for label, rate in rates.items())


def confusions(classes: Classes) -> Tracks:
    """How many rows each of the commonest confusions has."""
    return bars(
        (f"{whole(each.truth)} → {whole(each.predicted)}", f"{each.rows:,}", each.rows)
        for each in classes.confusions
    )


def balance(classes: Classes, rows: int) -> Tracks:
    """Each class's share of the rows."""
    shares = [(row.name, row.support / max(1, rows)) for row in classes.rows]
    return bars((whole(name), percent(share), share) for name, share in shares)


def roc(curves: Sequence[Curve], class_noun: str, limits: Limits) -> Plot:
    """Recall against the false positive rate."""
    layers = [*_curves(curves, class_noun, "AUC", limits), line(_DIAGONAL, "guide", "chance")]
    return Plot(unit_scale("false positive rate"), unit_scale("recall"), layers)


def precision_recall(curves: Sequence[Curve], class_noun: str, limits: Limits) -> Plot:
    """Precision against recall."""
    layers = _curves(curves, class_noun, "AP", limits)
    if len(chances := {curve.chance for curve in curves} - {None}) == 1:
        layers.append(line([(x, chance) for chance in chances for x in (0, 1)], "guide", "chance"))
    return Plot(unit_scale("recall"), unit_scale("precision"), layers)


def _curves(curves: Sequence[Curve], class_noun: str, area: str, limits: Limits) -> list[Layer]:
    layers = []
    for index, curve in enumerate(sorted(curves, key=lambda curve: curve.of_baseline)):
        name = "baseline" if curve.of_baseline else f"{class_noun} {whole(curve.name)}"
        style = "other" if curve.of_baseline else series(index)
        points = zip(curve.x, curve.y, strict=True)
        layers.append(line(points, style, f"{name}: {area} {figure(curve.area, limits)}"))
    return [
        *layers,
        dots((curve.point for curve in curves if curve.of_baseline), "other"),
        dots((curve.point for curve in curves if not curve.of_baseline), "ink", "operating point"),
    ]


def ratios_by_cutoff(found: Cutoffs) -> Plot:
    """Precision, recall and F1 against the cut-off."""
    names = [name for name in found.values if name != "cost"]
    return _by_cutoff(found, names, unit_scale(""), dots([found.best_f1], "ink", "best F1"))


def cost_by_cutoff(found: Cutoffs) -> Plot:
    """The cost per row against the cut-off."""
    y = Scale([0, *found.values["cost"]])
    return _by_cutoff(found, ["cost"], y, dots([found.least_cost], "ink", "least cost"))


def _by_cutoff(found: Cutoffs, names: list[str], y: Scale, best: Layer) -> Plot:
    lines = [
        line(zip(found.thresholds, found.values[name], strict=True), series(index), name)
        for index, name in enumerate(names)
    ]
    passing = boxes([(*ends, y.low, y.high) for ends in found.passing or ()], "passing", "no gate blocks")
    in_use = uprights([found.current], y, "limit", f"in use: {exact(found.current or 0)}")
    return Plot(Scale([*found.thresholds, found.current], "cut-off"), y, [passing, *lines, in_use, best])


def reliability(found: Reliability) -> Plot:
    """How often each probability came true."""
    bins = list(zip(found.probability, found.observed, strict=True))
    few = max(10, sum(found.rows) // 100)
    sparse = [point for point, rows in zip(bins, found.rows, strict=True) if rows < few]
    layers = [
        line(_DIAGONAL, "guide", "perfectly calibrated"),
        line(bins, "series-0"),
        dots((point for point in bins if point not in sparse), "series-0", "a bin of rows"),
        dots(sparse, "series-0 minor", f"under {few:,} rows"),
    ]
    return Plot(unit_scale("predicted probability"), unit_scale("came true"), layers)


def histogram(found: Histogram, measure: str, share_of: str, mark: float | None = None) -> Plot:
    """Each series' share in each bin of `measure`, with a vertical line at `mark`."""
    x = Scale([*found.edges, mark], measure)
    y = Scale([0, *(1.05 * share for shares in found.shares.values() for share in shares)], share_of)
    layers = [uprights([mark], y, "zero")]
    for index, (name, shares) in enumerate(found.shares.items()):
        steps = [
            (edge, share) for ends, share in zip(pairwise(found.edges), shares, strict=True) for edge in ends
        ]
        outline = [(found.edges[0], 0), *steps, (found.edges[-1], 0)]
        layers.append(Layer(f"area {series(index)}", [outline]))
        layers.append(line(outline, series(index), whole(name) if len(found.shares) > 1 else ""))
    return Plot(x, y, layers)


def density(fit: Fit) -> Plot:
    """Predicted against true values, in bins that are shaded by their rows."""
    fullest = max((count for counts in fit.cells for count in counts), default=0)
    bins = list(pairwise(fit.edges))
    by_shade = defaultdict(list)
    for truth, counts in zip(bins, fit.cells, strict=True):
        for predicted, count in zip(bins, counts, strict=True):
            if count:
                by_shade[shade(count / fullest)].append((*truth, *predicted))
    x, y = Scale(fit.edges, "true"), Scale(fit.edges, "predicted")
    layers = [boxes(corners, f"density s{depth}") for depth, corners in by_shade.items()]
    return Plot(x, y, [*layers, line([(x.low, y.low), (x.high, y.high)], "limit", "exactly right")])


def residual_trend(fit: Fit) -> Plot:
    """The mean and spread of the residuals against the true value."""
    spread = [(truth, mean - deviation, mean + deviation) for truth, mean, deviation in fit.trend]
    x = Scale(fit.edges, "true")
    y = Scale([0, *(end for _, *ends in spread for end in ends)], _RESIDUAL, 0.05)
    layers = [
        line([(x.low, 0), (x.high, 0)], "zero"),
        line([(truth, mean) for truth, mean, _ in fit.trend], "series-0", "mean"),
        band(spread, "series-0", "one standard deviation"),
    ]
    return Plot(x, y, layers)


def residuals(fit: Fit) -> Plot:
    """The distribution of the residuals."""
    return histogram(fit.residuals, _RESIDUAL, "share of rows", 0)
