"""The page's building blocks. Any `str` given to one is escaped; only `Markup` is trusted."""

from collections.abc import Iterable, Sequence
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markupsafe import Markup, escape

from ...record.analysis import Score
from ...text import counted, one_line, shorten
from ..cells import Limits, figure, span

NOTHING = Markup()
_TEMPLATES = Path(__file__).with_name("templates")
_LONGEST_TEXT = 1_500


def _text(value: object) -> Markup:
    return value if isinstance(value, Markup) else escape(one_line(shorten(str(value), _LONGEST_TEXT)))


_JINJA = Environment(
    loader=FileSystemLoader(_TEMPLATES),
    autoescape=True,
    finalize=_text,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    auto_reload=False,
    optimized=False,
)


def render(template: str, **values: object) -> Markup:
    return Markup(_JINJA.get_template(f"{template}.html").render(values))


def document(title: str, parts: Iterable[Markup]) -> str:
    style = Markup((_TEMPLATES / "style.css").read_text(encoding="utf-8"))
    return str(render("document", title=title, style=style, body=joined(parts)))


def joined(parts: Iterable[str]) -> Markup:
    return Markup("".join(map(_text, parts)))


def tag(name: str, *content: str, kind: str = "") -> Markup:
    """An element of the class `kind`, or nothing if it would be empty."""
    start = f'{name} class="{escape(kind)}"' if kind else name
    return Markup(f"<{start}>{joined(content)}</{name}>") if any(content) else NOTHING


def section(title: str, *content: str, lead: str = "", heading: str = "h2") -> Markup:
    if not any(content):
        return NOTHING
    return tag("section", tag(heading, title), tag("p", lead, kind="lead"), *content)


def columns(*content: str) -> Markup:
    return tag("div", *content, kind="columns")


def badge(status: str) -> Markup:
    return tag("span", status, kind=f"badge {status}")


def noted(text: str, note: str) -> Markup:
    """Text with small print, such as a value with its interval."""
    return joined([text, " " if note else "", tag("small", note)])


def score_text(score: Score | None, limits: Limits = (), *, signed: bool = False) -> Markup:
    if score is None:
        return NOTHING
    return noted(figure(score.value, limits, signed=signed), span(score.interval, limits, signed=signed))


def table(head: Sequence[str], rows: Sequence[Sequence[str]], kind: str = "numbers") -> Markup:
    """Columns that are empty in every row are left out."""
    used = [at for at in range(len(head)) if any(row[at] for row in rows)]
    head, *rows = ([row[at] for at in used] for row in (head, *rows))
    return render("table", head=head, rows=rows, kind=kind) if used else NOTHING


def left_out(count: int, noun: str, plural: str = "") -> Markup:
    amount = counted(count, f"more {noun}", plural and f"more {plural}")
    text = f"Not shown: {amount}. The JSON record has everything."
    return tag("p", text, kind="aside") if count else NOTHING
