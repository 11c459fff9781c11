"""The HTML report: one file that needs no script and no network. Its layout and words are in templates/."""

import re
from contextlib import suppress
from pathlib import Path

from jinja2 import Environment, FileSystemBytecodeCache, FunctionLoader, StrictUndefined
from markupsafe import Markup, escape

from .. import text
from ..record import Record
from . import cells, charts, drawing, gates, models, svg
from .page import Page

MOST_BYTES = 1_000_000
# The style sheet, the verdict and the seal.
_FRAME_BYTES = 30_000
_LONGEST_TEXT = 1_500
_TEMPLATES = Path(__file__).with_name("templates")
_RIGHT_TO_LEFT = re.compile("[\u0590-\u08ff\ufb1d-\ufdff\ufe70-\ufefc]+(?: [\u0590-\u08ff]+)*")
# Without the style sheet, a browser does not break a word. A SHA-256 is left whole.
_LONG_WORD = re.compile(r"[!-~]{65,}")
_WORD_PIECE = re.compile(r".{7,31}?[/_.]|.{1,32}")


def render_html(record: Record) -> str:
    """The whole page, in at most `MOST_BYTES`."""
    style = Markup((_TEMPLATES / "style.css").read_text(encoding="utf-8"))
    room = MOST_BYTES - _FRAME_BYTES
    while True:
        html = Page(record, _JINJA, room).render(style)
        # Headings, links and the lines that say what was left out are only known once the rest is chosen.
        if (excess := len(html.encode(errors="backslashreplace")) - (MOST_BYTES - 100)) <= 0:
            return html
        room -= excess + _FRAME_BYTES


def _template(name: str) -> tuple[str, str, None]:
    """For Jinja's loader. The line breaks and indentation between tags would count against the page's size."""
    path = _TEMPLATES / name
    return re.sub(r"(?<=[>}])\n\s*(?=[<{])", "", path.read_text(encoding="utf-8")), str(path), None


def _as_text(value: object) -> Markup:
    """Whatever a template prints is escaped and made printable, unless it is another template's output."""
    if isinstance(value, Markup):
        return value
    plain = text.one_line(text.shorten(str(value), _LONGEST_TEXT))
    if len(plain) > 64 and _LONG_WORD.search(plain):
        # No control character is left in the text, so one can mark the places.
        plain = _LONG_WORD.sub(lambda word: "\0".join(_WORD_PIECE.findall(word[0])), plain)
    html = str(escape(plain)).replace("\0", "<wbr>")
    # Isolated, a right-to-left name cannot turn round the arrow or the numbers beside it.
    return Markup(html if html.isascii() else _RIGHT_TO_LEFT.sub(r"<bdi>\g<0></bdi>", html))


_JINJA = Environment(
    loader=FunctionLoader(_template),
    autoescape=True,
    finalize=_as_text,
    undefined=StrictUndefined,
    optimized=False,
)
# Compiling the templates takes several times as long as drawing them. Jinja keeps the result in a temporary folder
# that is private to the user, and raises if it cannot have one.
with suppress(OSError, RuntimeError):
    _JINJA.bytecode_cache = FileSystemBytecodeCache()
_JINJA.filters |= {"shorten": text.shorten, "whole": cells.whole, "thousands": "{:,}".format}
_JINJA.globals |= {
    "cells": cells,
    "charts": charts,
    "drawing": drawing,
    "svg": svg,
    "gates": gates,
    "models": models,
}
_JINJA.globals |= {each.__name__: each for each in (text.counted, text.listing, gates.tally, map, zip)}
