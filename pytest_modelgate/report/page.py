"""What the HTML report has room for. Every model's checks come before any model's charts."""

from collections.abc import Callable, Hashable, Sequence
from functools import cache, partial
from typing import NamedTuple, TypeVar

from jinja2 import Environment
from markupsafe import Markup

from ..record import Record
from ..record.checks import value_bounds
from .budget import Budget
from .gates import by_gate, by_status
from .models import ModelResults, by_model

Item = TypeVar("Item")

_MOST_LIMITS = 100
# A larger run needs its room for the checks themselves.
_MOST_CHECKS_WITH_CHARTS = 500
# For what stands around a list: its heading, and the line that says how much was left out.
_LIST_FRAME_BYTES = 700


class _Step(NamedTuple):
    """A macro that adds parts to a model's section."""

    template: str
    macro: str
    #: The field of `ModelResults` without which it has nothing to add.
    needs: str
    #: Where its parts stand in the section.
    position: int
    #: The most that it may take, for all models together, of the bytes that are left.
    share: float


_MOST_NEEDED_FIRST = (
    _Step("missed.html", "missed", "misses", 0, 0.2),
    _Step("gates.html", "listed", "all_gates", 1, 0.9),
    _Step("checks.html", "missed_checks", "split_gates", 2, 0.95),
    _Step("checks.html", "passed_checks", "split_gates", 3, 0.95),
    _Step("card.html", "facts", "has_facts", 7, 0.7),
    _Step("studies.html", "studies", "studies", 5, 0.5),
    _Step("releases.html", "releases", "releases", 4, 0.5),
    _Step("analyses.html", "overviews", "analyses", 6, 0.5),
    _Step("analyses.html", "details", "analyses", 6, 1),
)


class PagePart(NamedTuple):
    """A titled part of a model's section."""

    anchor: str
    title: str
    #: What it holds or finds, in a few words, to be read while it is folded.
    teaser: str
    is_folded: bool
    html: Markup
    order: tuple[int, int]
    #: Whether the section's contents list it.
    is_listed: bool


class ModelSection(NamedTuple):
    model: ModelResults
    parts: list[PagePart]
    #: The titles of the parts for which there was no room.
    left_out: list[str]
    #: The titles of the parts that the page has already, by the model that has them.
    shown_under: dict[ModelResults, list[str]]


class Page:
    """A record's report, whose lists and parts take at most `room` bytes."""

    def __init__(self, record: Record, jinja: Environment, room: int) -> None:
        self.record, self._jinja, self._budget = record, jinja, Budget(room)
        self.gates = by_status(by_gate(record.checks))
        self.models = by_model(record, self.gates)
        bounds = dict.fromkeys(bound for gate in self.gates for bound in value_bounds(gate.worst))
        #: No figure of an analysis or a study may be rounded across one of these.
        self.limits = list(bounds)[:_MOST_LIMITS]
        #: Whether gates that passed are drawn too.
        self.has_charts = len(record.checks) <= _MOST_CHECKS_WITH_CHARTS
        self._anchors: dict[Hashable, str] = {}
        self._owners: dict[Hashable, ModelResults] = {}

    def render(self, style: Markup) -> str:
        return self._jinja.get_template("document.html").render(self._context(), style=style)

    def _context(self) -> dict[str, object]:
        return {"page": self, "record": self.record, "limits": self.limits}

    def anchor(self, thing: Hashable) -> str:
        """An id that holds none of the user's text."""
        return self._anchors.setdefault(thing, f"p{len(self._anchors)}")

    def fit(
        self, draw: Callable[[Item], Markup], items: Sequence[Item], beside: str = ""
    ) -> tuple[Markup, Sequence[Item]]:
        """Within a part: as many `items` as there is room for `beside` its other content, drawn, and the others."""
        drawn = Budget(self._budget.left - _LIST_FRAME_BYTES - len(beside.encode())).take(map(draw, items))
        return Markup().join(drawn), items[len(drawn) :]

    def take(
        self, draw: Callable[[Item], Markup], items: Sequence[Item], share: float
    ) -> tuple[list[Markup], Sequence[Item]]:
        """Outside any part: the first `items`, drawn in a `share` of the bytes that are left, and the others."""
        drawn = self._budget.take(map(draw, items), int(share * self._budget.left))
        return drawn, items[len(drawn) :]

    def sections(self, models: Sequence[ModelResults]) -> list[ModelSection]:
        sections = [ModelSection(model, [], [], {}) for model in models]
        macros = cache(lambda name: self._jinja.get_template(name).make_module(self._context()))
        for step in _MOST_NEEDED_FIRST:
            kept = int((1 - step.share) * self._budget.left)
            self._budget.left -= kept
            is_full = False
            for section in sections:
                if getattr(section.model, step.needs):
                    add = partial(self._add, section, step.position, is_full)
                    before = len(section.left_out)
                    getattr(macros(step.template), step.macro)(section.model, add)
                    is_full |= len(section.left_out) > before
            self._budget.left += kept
        for section in sections:
            section.parts.sort(key=lambda part: part.order)
        return sections

    def _add(
        self,
        section: ModelSection,
        position: int,
        is_full: bool,
        title: str,
        teaser: str = "",
        *,
        caller: Callable[[], Markup],
        folded: bool = True,
        listed: bool = True,
        key: Hashable = None,
        group: int = 0,
        about: str | None = None,
    ) -> str:
        """For a template's `call` block, whose content is drawn only while there is room.

        Links find the part by `key`. Parts `about` the same predictions are shown once if they are the same.
        """
        html = None if is_full else caller()
        if about and html and (owner := self._owners.get((about, html))):
            section.shown_under.setdefault(owner, []).append(title)
        elif html is not None and self._budget.take([html + title + teaser]):
            self._owners[about, html] = section.model
            anchor = self.anchor(key or object())
            section.parts.append(PagePart(anchor, title, teaser, folded, html, (position, group), listed))
        else:
            section.left_out.append(title)
        return ""
