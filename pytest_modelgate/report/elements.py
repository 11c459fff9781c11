"""Small pieces of HTML that every template uses, and the frames of charts.

Tables, attributes and `<br>` lay them out, so that the page reads without its style sheet too.
"""

import re
from collections.abc import Iterable, Sized

from markupsafe import Markup, escape

from ..record.analysis import Score
from ..text import counted, one_line, shorten
from . import svg
from .cells import SIGNS, Limits, figure, span
from .drawing import Legend, Plot, Tracks

__all__ = [
    "aside",
    "badge",
    "beside",
    "framed",
    "left_out",
    "more",
    "noted",
    "plot",
    "score",
    "table",
    "tracks",
]

_LONGEST_TEXT = 1_500
_RIGHT_TO_LEFT = "[\u0590-\u08ff\ufb1d-\ufdff\ufe70-\ufefc]+(?: [\u0590-\u08ff]+)*"
# Without the style sheet, a browser does not break a word. A SHA-256 is left whole.
_LONGEST_WORD = 64
_WORD_PIECE = r".{7,31}?[/_.]|.{1,32}"


def as_html(value: object) -> Markup:
    """Whatever the page prints is escaped and made printable, unless it is HTML already."""
    if isinstance(value, Markup):
        return value
    text = one_line(shorten(str(value), _LONGEST_TEXT))
    if len(text) > _LONGEST_WORD:
        # No control character is left in the text, so one can mark the places.
        text = re.sub(
            rf"[!-~]{{{_LONGEST_WORD + 1},}}", lambda word: "\0".join(re.findall(_WORD_PIECE, word[0])), text
        )
    elif text.isascii():
        return escape(text)
    html = str(escape(text)).replace("\0", "<wbr>")
    # Isolated, a right-to-left name cannot turn round the arrow or the numbers beside it.
    return Markup(html if html.isascii() else re.sub(_RIGHT_TO_LEFT, r"<bdi>\g<0></bdi>", html))


def _filled(html: str, *values: object) -> Markup:
    return Markup(html.format(*map(as_html, values)))


def _each(html: str, rows: Iterable[Iterable[object]]) -> Markup:
    return Markup("".join(_filled(html, *row) for row in rows))


def _if(html: str, value: object) -> Markup:
    return _filled(html, value) if value else Markup()


def noted(text: object, note: object) -> Markup:
    """With small print under it."""
    return _filled("{} <br><small>{}</small>", text, note) if note else as_html(text)


def beside(text: object, note: object) -> Markup:
    """With small print after it."""
    return as_html(text) + _if(" <small>{}</small>", note)


def badge(status: str, word: str = "") -> Markup:
    tag = "b" if status in ("passed", "skipped") else "mark"
    return Markup(f'<{tag} class="{status}">{SIGNS[status]} {word or status}</{tag}>')


def score(found: Score | None, limits: Limits = (), signed: bool = False) -> Markup:
    if found is None:
        return Markup()
    return noted(figure(found.value, limits, signed=signed), span(found.interval, limits, signed=signed))


def aside(text: object) -> Markup:
    return _if('<p class="aside">{}</p>', text)


def left_out(what: object) -> Markup:
    return _if('<p class="aside">Not shown: {}. The JSON record has everything.</p>', what)


def more(items: Sized, noun: str) -> Markup:
    return left_out(items and counted(len(items), f"more {noun}"))


def table(kind: str, titles: Iterable[object], rows: Markup) -> Markup:
    """A title that is no text, such as False, stands for a column that is left out."""
    head = _each("<th>{}</th>", ([title] for title in titles if isinstance(title, str)))
    start = '<div class="scroll"><table class="{}" cellpadding="4" rules="rows">'
    return _filled(
        start + "{}{}</table></div>", kind, _if('<thead align="left"><tr>{}</tr></thead>', head), rows
    )


def framed(title: object, content: Markup, note: object = "", kind: str = "") -> Markup:
    """A chart or a table, with its title above and its note below."""
    return _filled(
        '<div class="figure {}">{}{}{}</div>', kind, _if("<h5>{}</h5>", title), content, aside(note)
    )


def _legend(entries: Legend) -> Markup:
    keys = _each("<span>{} {} </span>", ((svg.track(swatch, 24), name) for name, swatch in entries))
    return _if('<p class="legend">{}</p>', keys)


def plot(title: object, chart: Plot, note: str = "", height: int = 220) -> Markup:
    html = '<div>{}</div><div class="plot">{}</div><div class="title">{}</div>{}'
    drawn = svg.plot(chart.drawing, chart.x_ticks, chart.y_ticks, height)
    y_title, x_title = beside("", chart.y.title), beside("", chart.x.title)
    return framed(title, _filled(html, y_title, drawn, x_title, _legend(chart.legend)), note)


def tracks(title: object, chart: Tracks, marked: bool = False) -> Markup:
    """`marked` puts the sign of its status before each label."""
    if not chart.rows:
        return Markup()
    rows = _each(
        '<tr><td class="label">{}{}</td><td class="track">{}</td><td class="number">{}</td></tr>',
        (
            (
                _filled('<b class="{}">{}</b> ', row.style, SIGNS[row.style]) if marked else "",
                noted(row.label, row.note),
                svg.track(drawing),
                noted(row.value_text, row.interval_text),
            )
            for row, drawing in chart.rows
        ),
    )
    axis = _if(
        '<tr class="ticks"><td></td><td>{}</td></tr>', chart.ticks and svg.axis(chart.ticks, chart.flag)
    )
    html = '<table class="readings" cellspacing="0" cellpadding="3">{}{}</table>{}'
    return framed(title, _filled(html, rows, axis, _legend(chart.legend)))
