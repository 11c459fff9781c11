"""The geometry of charts: axes, plots on two of them, and rows of values on a shared one."""

import math
from collections.abc import Collection, Iterable, Sequence
from typing import NamedTuple

from ..record.checks import Interval
from ..text import number

_SUFFIXES = ((1e9, "B"), (1e6, "M"), (1e3, "k"))
# What fits along an axis on a phone.
_MOST_LETTERS = 20
#: The width and height of a drawing, in its own units.
SIDE = 1000
_SHADES = 6
_SERIES = 6
Point = tuple[float, float]
_SWATCHES: dict[str, list[Point]] = {
    "dot": [(0.5, 0.5)],
    "line": [(0, 0.5), (1, 0.5)],
    "area": [(0, 0), (1, 0), (1, 1), (0, 1)],
}
#: SVG paths: the style and the path data of each.
Drawing = list[tuple[str, str]]
#: The name and the swatch of each entry.
Legend = list[tuple[str, Drawing]]


class Tick(NamedTuple):
    """A named value, `percent` of the way along its axis."""

    value: float
    percent: float
    label: str


class Scale:
    """A linear axis that holds `values`, with a `margin` at each end as a share of their span."""

    def __init__(self, values: Iterable[float | None], title: str = "", margin: float = 0) -> None:
        known = [value for value in values if value is not None and abs(value) < 1e300]
        low, high = min(known, default=0), max(known, default=1)
        room = margin * (high - low)
        if math.isclose(low, high, rel_tol=1e-12, abs_tol=1e-12):
            room = abs(low) / 20 if abs(low) > 1e-12 else 0.05
        self.low, self.high, self.title = low - room, high + room, title

    def share(self, value: float) -> float:
        """From 0 at the low end to 1 at the high end."""
        share = (value - self.low) / (self.high - self.low)
        return 1 if share > 1 else share if share > 0 else 0

    def ticks(self, most: int = 5, letters: float = _MOST_LETTERS) -> list[Tick]:
        """Round values, with at most `most` steps between them and so many `letters` in all."""
        least_step = (self.high - self.low) / most
        unit = 10 ** math.floor(math.log10(least_step))
        step = next(unit * times for times in (1, 2, 5, 10) if unit * times >= least_step * 0.999)
        steps = range(math.ceil(self.low / step - 1e-6), math.floor(self.high / step + 1e-6) + 1)
        ticks = [self.tick(index * step) for index in steps]
        is_crowded = len(ticks) > 2 and sum(len(tick.label) for tick in ticks) > letters
        return self.ticks(most - 1, letters) if is_crowded else ticks

    def tick(self, value: float, label: str = "") -> Tick:
        return Tick(value, round(100 * self.share(value), 1), label or compact(value))


class LogScale(Scale):
    """An axis for sizes that multiply."""

    def __init__(self, values: Collection[float], title: str) -> None:
        super().__init__([min(values) / 1.15, max(values) * 1.15], f"{title} (log scale)")

    def share(self, value: float) -> float:
        return math.log(value / self.low, self.high / self.low)

    def ticks(self, most: int = 5, letters: float = _MOST_LETTERS) -> list[Tick]:
        multiples = (1, 3) if math.log10(self.high / self.low) < most / 2 else (1,)
        values = (
            times * 10**power for power in range(math.ceil(math.log10(self.high))) for times in multiples
        )
        return [self.tick(value) for value in values if self.low <= value <= self.high]


class ReleaseScale(Scale):
    """An axis of releases by their numbers, which ends with today's run."""

    def __init__(self, first: int, today: int) -> None:
        super().__init__([first, today], "release", 0.04)
        self._numbers = range(first, today + 1)

    def ticks(self, most: int = 5, letters: float = _MOST_LETTERS) -> list[Tick]:
        step = math.ceil(len(self._numbers) / most)
        today, *earlier = self._numbers[::-step]
        return [*map(self.tick, reversed(earlier)), self.tick(today, "now")]


def unit_scale(title: str) -> Scale:
    """From 0 to 1."""
    return Scale([0, 1], title)


_UNIT = unit_scale("")


def compact(value: float, digits: int = 8) -> str:
    """Such as `12k`."""
    if value and not 1e-4 <= abs(value) < 1e12:
        return f"{value:.6g}"
    size, suffix = next((pair for pair in _SUFFIXES if abs(value) >= pair[0]), (1, ""))
    return number(value / size, digits=digits) + suffix


class Layer(NamedTuple):
    """Runs of points in one style. The first word of `style` is the shape, and a run of one is a dot."""

    style: str
    runs: Sequence[Sequence[Point]]
    #: What the legend calls it, if anything.
    name: str = ""


def series(index: int) -> str:
    """The style of one of several series, each with a colour and a dash of its own."""
    return f"series-{index % _SERIES}"


def line(points: Iterable[tuple[float, float | None]], style: str, name: str = "") -> Layer:
    """A line through the points that have a value."""
    return Layer(f"line {style}", [[(x, y) for x, y in points if y is not None]], name)


def dots(points: Iterable[Point | None], style: str, name: str = "") -> Layer:
    return Layer(f"dot {style}", [[point] for point in points if point], name)


def uprights(places: Iterable[float | None], y: Scale, style: str, name: str = "") -> Layer:
    """A vertical line of full height at each place."""
    return Layer(f"line {style}", [[(x, y.low), (x, y.high)] for x in places if x is not None], name)


def boxes(corners: Iterable[tuple[float, float, float, float]], style: str, name: str = "") -> Layer:
    """Rectangles, each given as left, right, bottom and top."""
    return Layer(f"area {style}", [[(a, c), (b, c), (b, d), (a, d)] for a, b, c, d in corners], name)


def band(spans: Sequence[tuple[float, float, float]], style: str, name: str = "") -> Layer:
    """The area between a low and a high value at each x."""
    outline = [(x, low) for x, low, _ in spans] + [(x, high) for x, _, high in reversed(spans)]
    return Layer(f"area {style}", [outline], name)


def shade(share: float) -> int:
    """The depth of a cell's colour. The square root keeps a rare cell visible beside a full one."""
    return math.ceil(_SHADES * math.sqrt(share))


class Plot:
    """Layers on two axes, over a grid."""

    def __init__(self, x: Scale, y: Scale, layers: Sequence[Layer]) -> None:
        self.x_ticks, self.y_ticks = x.ticks(), y.ticks(letters=math.inf)
        floor = line([(x.low, y.low), (x.high, y.low)], "grid")
        grid = Layer("line grid", [[(x.low, tick.value), (x.high, tick.value)] for tick in self.y_ticks])
        self.x, self.y = x, y
        self.drawing, self.legend = _drawing([floor, grid, *layers], x, y), _legend(layers)


class Reading(NamedTuple):
    """A value to draw on a line, with its label before it and its figures after it."""

    label: str
    value: float
    interval: Interval | None
    value_text: str
    interval_text: str = ""
    #: A status, or another of the style sheet's colours.
    style: str = "series-0"
    #: The least and the most that pass.
    bounds: tuple[float | None, float | None] = (None, None)
    #: The other model's value.
    reference: float | None = None
    #: Small print for the label.
    note: str = ""


class Tracks(NamedTuple):
    """Readings on one axis, each with its drawing."""

    rows: list[tuple[Reading, Drawing]]
    ticks: Sequence[Tick] = ()
    #: Where the limit is written, and what it says.
    flag: Tick | None = None
    legend: Legend = []


def tracks(
    rows: Sequence[Reading], *, limit: str = "", zero: bool = False, key: Sequence[Layer] = ()
) -> Tracks:
    """`limit` is written under the last row's bounds, `zero` marks 0, and `key` is the legend."""
    values = [each for row in rows for each in (row.value, row.reference, *row.bounds, *(row.interval or ()))]
    x = Scale([*values, 0 if zero else None], margin=0.14)
    bounds = [bound for row in rows[-1:] for bound in row.bounds if bound is not None]
    flag = x.tick(sum(bounds) / len(bounds), limit) if limit and bounds else None
    return Tracks([(row, _track(row, x, zero)) for row in rows], x.ticks(), flag, _legend(key))


def bars(amounts: Iterable[tuple[str, str, float]]) -> Tracks:
    """Each amount is a label, the text beside its bar, and the bar's length."""
    rows = [Reading(label, length, (0, length), text, style="bar") for label, text, length in amounts]
    x = Scale([0, max((row.value for row in rows), default=0) or 1])
    return Tracks([(row, _track(row, x, False)) for row in rows])


def _track(row: Reading, x: Scale, zero: bool) -> Drawing:
    least, most = row.bounds
    failing = (x.low, least), (most, x.high)
    layers = [
        boxes([(a, b, 0, 1) for a, b in failing if a is not None and b is not None], "failing"),
        line([(x.low, 0.5), (x.high, 0.5)], "grid"),
        uprights([0] if zero else [], _UNIT, "zero"),
        uprights(row.bounds, _UNIT, "limit"),
        line([(end, 0.5) for end in row.interval or ()], f"interval {row.style}"),
        dots([None if row.reference is None else (row.reference, 0.5)], "other"),
        dots([(row.value, 0.5)], row.style),
    ]
    return _drawing(layers, x, _UNIT)


def _legend(layers: Iterable[Layer]) -> Legend:
    return [
        (name, _drawing([Layer(style, [_SWATCHES[style.split()[0]]])], _UNIT, _UNIT))
        for style, runs, name in layers
        if name and any(runs)
    ]


def _drawing(layers: Iterable[Layer], x: Scale, y: Scale) -> Drawing:
    return [
        (style, "".join(_outline(run, x, y) for run in runs if run)) for style, runs, _ in layers if any(runs)
    ]


def _outline(run: Sequence[Point], x: Scale, y: Scale) -> str:
    places = " ".join([f"{round(SIDE * x.share(a))} {round(SIDE * (1 - y.share(b)))}" for a, b in run])
    # A stroke of next to no length shows only its caps, which stay round however the box is stretched.
    return f"M{places}h.01" if len(run) == 1 else f"M{places}"
