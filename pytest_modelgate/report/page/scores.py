"""What a classifier's scores show: curves, cut-offs, reliability and distributions."""

from collections.abc import Sequence
from decimal import ROUND_CEILING, ROUND_FLOOR, Context, Decimal
from itertools import pairwise

from markupsafe import Markup

from ...record.analysis import Analysis, Curve, Cutoffs, Histogram, Reliability
from ...record.checks import Interval
from ...text import exact, listing, shorten
from ..cells import Limits, figure
from .charts import plot
from .drawing import Layer, boxes, dots, line, series, uprights
from .elements import NOTHING, columns, tag
from .scales import Scale, unit_scale

_DIAGONAL = [(0, 0), (1, 1)]
_FLATTERY = "A cut-off picked on test rows flatters them: choose it on other rows, then test it on these."


def curves(analysis: Analysis, limits: Limits) -> Markup:
    noun = "label" if analysis.task == "multilabel" else "class"
    roc = precision_recall = NOTHING
    if analysis.roc:
        layers = [*_curves(analysis.roc, noun, "AUC", limits), line(_DIAGONAL, "guide", "chance")]
        roc = plot("ROC curve", unit_scale("false positive rate"), unit_scale("recall"), layers)
    if drawn := analysis.precision_recall:
        layers = _curves(drawn, noun, "AP", limits)
        if len(chances := {curve.chance for curve in drawn} - {None}) == 1:
            layers.append(line([(x, chance) for chance in chances for x in (0, 1)], "guide", "chance"))
        precision_recall = plot("Precision and recall", unit_scale("recall"), unit_scale("precision"), layers)
    drawn_classes = len({curve.name for curve in analysis.roc})
    total = analysis.classes.total if analysis.classes else drawn_classes
    worst = f"The {drawn_classes} worst of {total:,} by F1, each against the rest."
    return tag("p", worst if 1 < drawn_classes < total else "", kind="lead") + columns(roc, precision_recall)


def cutoffs(found: Cutoffs, limits: Limits) -> Markup:
    x = Scale([*found.thresholds, found.current], "cut-off")
    ratios = [name for name in found.values if name != "cost"]
    y = unit_scale("")
    layers = [*_against_cutoff(found, ratios, y), dots([found.best_f1], "ink", "best F1")]
    charts = [plot("Precision, recall and F1", x, y, layers)]
    if "cost" in found.values:
        y = Scale([0, *found.values["cost"]])
        layers = [*_against_cutoff(found, ["cost"], y), dots([found.least_cost], "ink", "least cost")]
        charts.append(plot("Cost per row", x, y, layers))
    optima = {"The best F1": found.best_f1, "The least cost": found.least_cost}
    said = [
        f"{name} is {figure(point[1], limits)}, at a cut-off of {_rounded_down(point[0])}."
        for name, point in optima.items()
        if point
    ]
    passing = tag("p", _passing(found.passing), kind="message")
    return passing + tag("p", " ".join([*said, _FLATTERY]), kind="lead") + columns(*charts)


def calibration(analysis: Analysis) -> Markup:
    is_binary = analysis.task == "classification" and len({curve.name for curve in analysis.roc}) < 2
    measure = "score" if is_binary else "score on its own true rows"
    return columns(
        _reliability(analysis.reliability) if analysis.reliability else NOTHING,
        histogram("Score distributions", analysis.scores, measure) if analysis.scores else NOTHING,
    )


def histogram(title: str, found: Histogram, measure: str, mark: float | None = None) -> Markup:
    x = Scale([*found.edges, mark], measure)
    y = Scale([0, *(1.05 * share for shares in found.shares.values() for share in shares)], "share of rows")
    layers = [uprights([mark], y, "zero")]
    for index, (name, shares) in enumerate(found.shares.items()):
        steps = [
            (edge, share) for ends, share in zip(pairwise(found.edges), shares, strict=True) for edge in ends
        ]
        outline = [(found.edges[0], 0), *steps, (found.edges[-1], 0)]
        layers.append(Layer(f"area {series(index)}", [outline]))
        layers.append(line(outline, series(index), shorten(name, 40) if len(found.shares) > 1 else ""))
    return plot(title, x, y, layers)


def _curves(found: Sequence[Curve], noun: str, area: str, limits: Limits) -> list[Layer]:
    layers = []
    for index, curve in enumerate(sorted(found, key=lambda curve: curve.of_baseline)):
        name = "baseline" if curve.of_baseline else f"{noun} {shorten(curve.name, 30)}"
        style = "other" if curve.of_baseline else series(index)
        points = zip(curve.x, curve.y, strict=True)
        layers.append(line(points, style, f"{name}: {area} {figure(curve.area, limits)}"))
    return [
        *layers,
        dots((curve.point for curve in found if curve.of_baseline), "other"),
        dots((curve.point for curve in found if not curve.of_baseline), "ink", "operating point"),
    ]


def _against_cutoff(found: Cutoffs, names: list[str], y: Scale) -> list[Layer]:
    lines = [
        line(zip(found.thresholds, found.values[name], strict=True), series(index), name)
        for index, name in enumerate(names)
    ]
    passing = [(low, high, y.low, y.high) for low, high in found.passing or ()]
    in_use = uprights([found.current], y, "limit", f"in use: {exact(found.current or 0)}")
    return [boxes(passing, "passing", "every gate passes"), *lines, in_use]


def _passing(ranges: list[Interval] | None) -> str:
    if not ranges:
        return "" if ranges is None else "No cut-off passes every gate."
    return f"Every gate passes with a cut-off of {listing([_inside(*ends) for ends in ranges], 4)}."


def _rounded_down(cutoff: float) -> str:
    """Rounding up would lose the rows that score exactly this."""
    return exact(float(Context(prec=4, rounding=ROUND_FLOOR).create_decimal(repr(cutoff))))


def _inside(low: float, high: float) -> str:
    """A range rounded inwards, so that the cut-offs shown do pass."""
    for places in range(3, 13):
        unit = Decimal(10) ** -places
        start, end = (
            float((Decimal(repr(edge)) / unit).to_integral_value(rounding) * unit)
            for edge, rounding in ((low, ROUND_CEILING), (high, ROUND_FLOOR))
        )
        if start < end:
            return f"{exact(start)} to {exact(end)}"
    return repr(high)


def _reliability(found: Reliability) -> Markup:
    bins = list(zip(found.probability, found.observed, strict=True))
    few = max(10, sum(found.rows) // 100)
    sparse = [point for point, rows in zip(bins, found.rows, strict=True) if rows < few]
    layers = [
        line(_DIAGONAL, "guide", "perfectly calibrated"),
        line(bins, "series-0"),
        dots((point for point in bins if point not in sparse), "series-0", "a bin of rows"),
        dots(sparse, "series-0 minor", f"under {few:,} rows"),
    ]
    note = "Below the diagonal, the probabilities are too high; above it, too low."
    return plot("Reliability", unit_scale("predicted probability"), unit_scale("came true"), layers, note)
