"""The HTML report: one file that needs no script and no network. Its layout and words are in templates/."""

import re
from contextlib import suppress
from pathlib import Path

from jinja2 import Environment, FileSystemBytecodeCache, FunctionLoader, StrictUndefined
from markupsafe import Markup

from .. import text
from ..record import Record
from . import cells, charts, elements, gates, models, svg
from .page import Page

MOST_BYTES = 1_000_000
# The style sheet, the verdict and the seal.
_FRAME_BYTES = 30_000
_TEMPLATES = Path(__file__).with_name("templates")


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


_JINJA = Environment(
    loader=FunctionLoader(_template),
    autoescape=True,
    finalize=elements.as_html,
    undefined=StrictUndefined,
    optimized=False,
)
# Compiling the templates takes several times as long as drawing them. Jinja keeps the result in a temporary folder
# that is private to the user, and raises if it cannot have one. A template is read only if the page needs it.
with suppress(OSError, RuntimeError):
    _JINJA.bytecode_cache = FileSystemBytecodeCache()
_JINJA.filters |= {"shorten": text.shorten, "whole": cells.whole, "thousands": "{:,}".format}
_JINJA.globals |= {each.__name__.rpartition(".")[2]: each for each in (cells, charts, gates, models, svg)}
_JINJA.globals |= {each.__name__: each for each in (text.counted, text.listing, gates.tally, map)}
_JINJA.globals |= {name: getattr(elements, name) for name in elements.__all__}
