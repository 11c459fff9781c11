"""Drawings as SVG.

Sizes, strokes and plain colours are attributes, so a chart still reads where a content policy blocks the style
sheet, as Jenkins' does. The style sheet stretches the charts and gives them the page's colours.
"""

from collections.abc import Mapping, Sequence
from functools import cache

from markupsafe import Markup, escape

from .drawing import SIDE, Drawing, Tick

_PLOT_WIDTH, _TRACK_WIDTH = 280, 200
_LETTER_WIDTH = 7
# A longer limit is centred, since on a phone it is as wide as its axis.
_LONGEST_PLACED_FLAG = 12
_COLOURS = {
    "firebrick": "failed error failing",
    "darkgoldenrod": "warned waived loosened",
    "seagreen": "passed passing",
    "gray": "skipped other guide zero",
    "gainsboro": "grid",
    "black": "ink limit",
    "chocolate": "series-1",
    "teal": "series-2",
    "purple": "series-3",
    "hotpink": "series-4",
    "olive": "series-5",
}
#: By shape and style. Later words of a style override earlier ones.
_WIDTHS: dict[str, dict[str, float]] = {
    "line": {
        "line": 2,
        "other": 1.5,
        "grid": 1,
        "guide": 1,
        "zero": 1,
        "limit": 1.5,
        "interval": 4,
        "bar": 12,
    },
    "dot": {"dot": 11, "other": 8, "ink": 9, "minor": 6, "bar": 0},
}
_DASHES = {
    "series-1": "8 3",
    "series-2": "2 3",
    "series-3": "10 3 2 3",
    "series-4": "4 5",
    "series-5": "14 4",
    "other": "5 3",
    "guide": "2 3",
    "zero": "3 2",
    "loosened": "5 3",
}
_OPACITIES = {"area": 0.13, "failing": 0.08, "passing": 0.18, "interval": 0.5, "bar": 0.7}
_OPACITIES |= {f"s{depth}": round(0.15 * depth, 2) for depth in range(1, 7)}


@cache
def _attributes(style: str) -> str:
    shape, *_ = words = style.split()
    colour = next(
        (colour for colour, styles in _COLOURS.items() if set(styles.split()) & set(words)), "royalblue"
    )
    tables: dict[str, Mapping[str, object]] = {"opacity": _OPACITIES}
    if shape == "area":
        text = f'fill="{colour}"'
    else:
        text = f'stroke="{colour}" vector-effect="non-scaling-stroke"'
        tables["stroke-width"] = _WIDTHS[shape]
    if shape == "dot":
        text += f' stroke-linecap="{"square" if "other" in words else "round"}"'
    elif shape == "line":
        tables["stroke-dasharray"] = _DASHES
    for name, table in tables.items():
        if values := [table[word] for word in words if word in table]:
            text += f' {name}="{values[-1]}"'
    return f'class="{escape(style)}" {text}'


def _paths(drawing: Drawing, size: str) -> str:
    paths = "".join(f'<path {_attributes(style)} d="{outline}"/>' for style, outline in drawing)
    view = f'viewBox="0 0 {SIDE} {SIDE}" preserveAspectRatio="none"'
    return f'<svg {size} {view} overflow="visible" fill="none" aria-hidden="true">{paths}</svg>'


def _box(kind: str, width: int, height: int, content: str, anchor: str = "middle") -> Markup:
    text = f'font-size="12" fill="gray" text-anchor="{anchor}"'
    size = f'width="{width}" height="{height}" overflow="visible"'
    return Markup(f'<svg class="{kind}" {size} {text} aria-hidden="true">{content}</svg>')


def _across(ticks: Sequence[Tick], y: int) -> str:
    return "".join(f'<text x="{tick.percent:g}%" y="{y}">{escape(tick.label)}</text>' for tick in ticks)


def track(drawing: Drawing, width: int = _TRACK_WIDTH) -> Markup:
    """One row of a chart, or with a small `width` a gauge or a legend's swatch."""
    return Markup(_paths(drawing, f'width="{width}" height="{26 if width == _TRACK_WIDTH else 14}"'))


def axis(ticks: Sequence[Tick], flag: Tick | None) -> Markup:
    """The ticks under some tracks, and under them the limit, which near an end is written inwards."""
    content = _across(ticks, 14)
    if flag:
        percent = flag.percent if len(flag.label) <= _LONGEST_PLACED_FLAG else 50
        anchor = "start" if percent < 30 else "end" if percent > 70 else "middle"
        place = f'x="{percent:g}%" y="31" text-anchor="{anchor}"'
        content += f'<text class="flag" {place}>limit {escape(flag.label)}</text>'
    return _box("axis", _TRACK_WIDTH, 36 if flag else 20, content)


def plot(drawing: Drawing, x: Sequence[Tick], y: Sequence[Tick], height: int) -> Markup:
    """The labels of the vertical axis and, beside them, the drawing with those of the horizontal one."""
    top, below = 10, 22
    margin = _LETTER_WIDTH * max((len(tick.label) for tick in y), default=0) + 12
    labels = "".join(
        f'<text x="{margin - 8}" y="{top + 4 + height * (1 - tick.percent / 100):.0f}">{escape(tick.label)}</text>'
        for tick in y
    )
    canvas = _paths(drawing, f'y="{top}" height="{height}"') + _across(x, top + height + below - 4)
    whole = top + height + below
    return _box("axis", margin, whole, labels, "end") + _box("canvas", _PLOT_WIDTH, whole, canvas)
