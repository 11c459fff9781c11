"""The two kinds of chart: a plot on two axes, and rows of values on a shared one."""

from collections.abc import Sequence
from typing import NamedTuple

from markupsafe import Markup

from ...record.checks import Interval
from .drawing import Layer, boxes, dots, drawing, legend, line, uprights
from .elements import NOTHING, joined, render, tag
from .scales import Scale, Tick, unit_scale

_HEIGHT = unit_scale("")


class Reading(NamedTuple):
    """A value to draw on a line, with `text` beside it."""

    label: str
    text: str
    value: float
    interval: Interval | None = None
    #: A status, or another of the style sheet's colours.
    style: str = "series-0"
    #: The least and the most that pass.
    bounds: tuple[float | None, float | None] = (None, None)
    #: The other model's value.
    reference: float | None = None


def plot(title: str, x: Scale, y: Scale, layers: Sequence[Layer], note: str = "") -> Markup:
    grid = Layer("line grid", [[(x.low, tick.value), (x.high, tick.value)] for tick in y.ticks()])
    picture = drawing([grid, *layers], x, y)
    axes = joined([_axis(y.ticks(), "y", "bottom"), _axis(x.ticks(), "x", "left")])
    chart = render("plot", x=x.title, y=y.title, picture=picture, axes=axes)
    return _figure(title, chart, legend(layers), tag("p", note, kind="aside"))


def readings(
    title: str, rows: Sequence[Reading], *, limit: str = "", zero: bool = False, key: Sequence[Layer] = ()
) -> Markup:
    """`limit` is written under the last row's bounds, and `key` is the legend."""
    if not rows:
        return NOTHING
    x = _scale(rows, zero)
    axes = [_axis(x.ticks(), "x", "left")]
    if limit and (bounds := [bound for bound in rows[-1].bounds if bound is not None]):
        axes.append(_axis([x.tick(sum(bounds) / len(bounds), f"limit {limit}")], "flag", "left"))
    return _figure(title, _rows(rows, x, zero, joined(axes)), legend(key))


def bars(title: str, amounts: Sequence[tuple[str, str, float]]) -> Markup:
    """Each amount is a label, the text beside its bar, and the bar's length."""
    rows = [Reading(label, text, length, (0, length), "bar") for label, text, length in amounts]
    x = Scale([0, max((row.value for row in rows), default=0) or 1])
    return _figure(title, _rows(rows, x, False, NOTHING)) if rows else NOTHING


def gauge(row: Reading, *, zero: bool = False) -> Markup:
    """One reading without words or axis, small enough for a table."""
    return tag("div", _track(row, _scale([row], zero), zero), kind="track")


def _scale(rows: Sequence[Reading], zero: bool) -> Scale:
    values = [each for row in rows for each in (row.value, row.reference, *row.bounds, *(row.interval or ()))]
    return Scale([*values, 0 if zero else None], margin=0.14)


def _rows(rows: Sequence[Reading], x: Scale, zero: bool, axes: Markup) -> Markup:
    return render("readings", tracks=[(row, _track(row, x, zero)) for row in rows], axes=axes)


def _track(row: Reading, x: Scale, zero: bool) -> Markup:
    least, most = row.bounds
    failing = (x.low, least), (most, x.high)
    layers = [
        boxes([(a, b, 0, 1) for a, b in failing if a is not None and b is not None], "failing"),
        line([(x.low, 0.5), (x.high, 0.5)], "grid"),
        uprights([0] if zero else [], _HEIGHT, "zero"),
        uprights(row.bounds, _HEIGHT, "limit"),
        line([(end, 0.5) for end in row.interval or ()], f"interval {row.style}"),
        dots([None if row.reference is None else (row.reference, 0.5)], "other"),
        dots([(row.value, 0.5)], row.style),
    ]
    return drawing(layers, x, _HEIGHT)


def _axis(ticks: Sequence[Tick], kind: str, side: str) -> Markup:
    label = Markup('<span style="{}:{:g}%">{}</span>')
    return tag("div", *(label.format(side, tick.percent, tick.label) for tick in ticks), kind=f"axis {kind}")


def _figure(title: str, *content: Markup) -> Markup:
    return tag("figure", tag("figcaption", title), *content)
