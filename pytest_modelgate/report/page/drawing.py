"""Lines, dots and areas as SVG.

A drawing stretches to its box while strokes keep their width, and it holds no text: words are HTML
around it. So one chart is legible on a phone, a desk and paper.
"""

import math
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from markupsafe import Markup

from .elements import tag
from .scales import Scale, unit_scale

_SHADES = 6
Point = tuple[float, float]
_SERIES = 6
_SIDE = 1000
_SVG = Markup('<svg viewBox="0 0 {0} {0}" preserveAspectRatio="none" aria-hidden="true">{1}</svg>')
_UNIT = unit_scale("")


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
    return Layer(f"line {style}", [[(x, y) for x, y in points if y is not None]], name)


def dots(points: Iterable[Point | None], style: str, name: str = "") -> Layer:
    return Layer(f"dot {style}", [[point] for point in points if point], name)


def uprights(places: Iterable[float | None], y: Scale, style: str, name: str = "") -> Layer:
    return Layer(f"line {style}", [[(x, y.low), (x, y.high)] for x in places if x is not None], name)


def boxes(corners: Iterable[tuple[float, float, float, float]], style: str, name: str = "") -> Layer:
    """Rectangles, each given as left, right, bottom and top."""
    return Layer(f"area {style}", [[(a, c), (b, c), (b, d), (a, d)] for a, b, c, d in corners], name)


def band(spans: Sequence[tuple[float, float, float]], style: str, name: str = "") -> Layer:
    """The area between a low and a high value at each x."""
    outline = [(x, low) for x, low, _ in spans] + [(x, high) for x, _, high in reversed(spans)]
    return Layer(f"area {style}", [outline], name)


def drawing(layers: Iterable[Layer], x: Scale, y: Scale) -> Markup:
    paths = (
        f'<path class="{layer.style}" d="{"".join(_outline(run, x, y) for run in layer.runs if run)}"/>'
        for layer in layers
        if any(layer.runs)
    )
    return _SVG.format(_SIDE, Markup("".join(paths)))


def legend(layers: Iterable[Layer]) -> Markup:
    entries = [tag("span", _swatch(each.style), each.name) for each in layers if each.name and any(each.runs)]
    return tag("p", *entries, kind="legend")


def _swatch(style: str) -> Markup:
    samples: dict[str, list[Point]] = {
        "dot": [(0.5, 0.5)],
        "line": [(0, 0.5), (1, 0.5)],
        "area": [(0, 0), (1, 0), (1, 1), (0, 1)],
    }
    return drawing([Layer(style, [samples[style.split()[0]]])], _UNIT, _UNIT)


def _outline(run: Sequence[Point], x: Scale, y: Scale) -> str:
    places = " ".join(f"{_SIDE * x.share(a):.0f} {_SIDE * (1 - y.share(b)):.0f}" for a, b in run)
    # A stroke of next to no length shows only its caps, which stay round however the box is stretched.
    return f"M{places}h.01" if len(run) == 1 else f"M{places}"


def shade(share: float) -> int:
    """The root keeps a rare cell visible beside a full one."""
    return math.ceil(_SHADES * math.sqrt(share))
