"""Where a model is wrong: slices and rows."""

from markupsafe import Markup

from ...record.analysis import Analysis, RowList, WeakSlice
from ...text import counted, number, shorten
from ..cells import percent
from .charts import bars
from .elements import NOTHING, joined, table, tag


def weak_slices(analysis: Analysis) -> Markup:
    return joined(_weak_slice(each, analysis.task == "regression") for each in analysis.weak_slices)


def wrong_rows(analysis: Analysis) -> Markup:
    has_scores = analysis.task != "regression" and analysis.scores is not None
    return _rows(analysis.wrong, "The most confident mistakes first" if has_scores else "")


def changed_rows(analysis: Analysis) -> Markup:
    if analysis.task == "regression":
        broken, fixed = "Further from the truth than the baseline", "Nearer to the truth than the baseline"
    else:
        broken, fixed = "Broken: right in the baseline, wrong now", "Fixed: wrong in the baseline, right now"
    return tag("div", _rows(analysis.broken, broken), _rows(analysis.fixed, fixed), kind="pair")


def _weak_slice(weak: WeakSlice, is_regression: bool) -> Markup:
    show = number if is_regression else percent
    new = "new " if weak.new_errors else ""
    size = counted(weak.rows, "row")
    if not is_regression:
        size += f", with about {counted(round(weak.excess), f'more {new}error')} than at the overall rate"
    rates = {"in this slice": weak.rate, "elsewhere": weak.rate_elsewhere}
    amounts = [(label, show(rate), rate) for label, rate in rates.items()]
    words = tag("div", tag("p", shorten(weak.description, 200), kind="message"), tag("p", size, kind="aside"))
    chart = bars(f"Mean {new}error" if is_regression else f"Share of rows with {new}errors", amounts)
    paste = tag(
        "div", tag("p", "To guard it, add under gates:", kind="aside"), tag("pre", weak.gate), kind="paste"
    )
    return tag("article", words, chart, paste, kind="card")


def _rows(listed: RowList | None, title: str) -> Markup:
    if listed is None or not listed.rows:
        return NOTHING
    count = counted(listed.total, "row")
    if listed.total > len(listed.rows):
        count = f"{len(listed.rows)} of {count}"
    head, *rows = ([shorten(cell) for cell in row] for row in (listed.columns, *listed.rows))
    caption = tag("p", f"{title} ({count})" if title else count, kind="caption")
    return tag("figure", caption, table(head, rows, "rows"))
