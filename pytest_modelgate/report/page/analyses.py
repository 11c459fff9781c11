"""What is known about each set of predictions beyond its gates."""

from collections.abc import Iterator, Sequence

from markupsafe import Markup

from ...record.analysis import Analysis
from ...record.order import value_bounds
from ...text import counted, listing, shorten
from ..budget import Budget
from ..cells import Limits, figure
from ..gates import MISSED, Gate
from .classes import by_class
from .elements import NOTHING, left_out, score_text, section, table, tag
from .mistakes import changed_rows, weak_slices, wrong_rows
from .regression import fit
from .scores import calibration, curves, cutoffs

MOST_ANALYSES = 20
_MOST_LIMITS = 100
_LEFT_OUT_BYTES = 300


def analyses(found: Sequence[Analysis], gates: Sequence[Gate], budget: Budget) -> Iterator[Markup]:
    """Each gets its overview before any gets more, and files with a missed gate are served first."""
    missed = {gate.file for gate in gates if gate.status in MISSED}
    chosen = sorted(found, key=lambda analysis: analysis.file not in missed)[:MOST_ANALYSES]
    bounds = {bound for gate in gates[:_MOST_LIMITS] for bound in value_bounds(gate.worst)}
    budget.left -= _LEFT_OUT_BYTES * len(chosen)
    openings = budget.take((_opening(analysis, bounds) for analysis in chosen), budget.left // 2)
    for analysis, opening in zip(chosen, openings, strict=False):
        shown, omitted = [], []
        for title, content in _parts(analysis, bounds).items():
            if taken := budget.take([section(title, content, heading="h3")]):
                shown += taken
            elif content:
                omitted.append(title.lower())
        cut = f"Left out to keep this file small: {listing(omitted, 10)}." if omitted else ""
        yield tag("section", opening, *shown, tag("p", cut, kind="aside"), kind="analysis")
    yield left_out(len(found) - len(openings), "analysis", "analyses")


def _parts(analysis: Analysis, limits: Limits) -> dict[str, Markup]:
    is_regression = analysis.task == "regression"
    return {
        "Weak slices": weak_slices(analysis),
        "Labels" if analysis.task == "multilabel" else "Classes": by_class(analysis, limits),
        "Ranking": curves(analysis, limits),
        "Cut-offs": cutoffs(analysis.cutoffs, limits) if analysis.cutoffs else NOTHING,
        "Scores": calibration(analysis),
        "Fit": fit(analysis.fit) if analysis.fit else NOTHING,
        "Largest errors" if is_regression else "Wrong rows": wrong_rows(analysis),
        "Rows that changed": changed_rows(analysis),
    }


def _opening(analysis: Analysis, limits: Limits) -> Markup:
    facts = [counted(analysis.rows, "row"), analysis.task]
    if analysis.positive is not None:
        facts.append(f"positive class {shorten(analysis.positive)}")
    if analysis.weighted:
        facts.append("weighted")
    if analysis.file != analysis.source:
        facts.append(f"named in {shorten(analysis.file, 120)}")
    rows = [
        (
            shorten(row.metric, 80),
            tag("b", score_text(row.model, limits)),
            figure(row.baseline, limits),
            score_text(row.change, signed=True),
            figure(row.constant, limits),
        )
        for row in analysis.overview
    ]
    return (
        tag("h2", shorten(analysis.source, 120))
        + tag("p", " · ".join(facts), kind="lead")
        + table(("Metric", "Model", "Baseline", "Change", "Constant model"), rows)
    )
