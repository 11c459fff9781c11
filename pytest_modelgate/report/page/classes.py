"""Class by class: the confusion matrix, the classification report and the balance."""

from markupsafe import Markup

from ...record.analysis import Analysis, Classes, ClassRow, Matrix
from ...text import shorten
from ..cells import Limits, figure, percent
from .charts import bars
from .drawing import shade
from .elements import NOTHING, columns, joined, noted, render, table, tag

_FEW_CLASSES = 5


def by_class(analysis: Analysis, limits: Limits) -> Markup:
    classes = analysis.classes
    if classes is None:
        return NOTHING
    noun, plural = ("Label", "labels") if analysis.task == "multilabel" else ("Class", "classes")
    rows = [_row(row, shorten(row.name, 40), limits) for row in classes.rows]
    rows += [_row(row, tag("b", row.name), limits) for row in classes.averages]
    is_whole = classes.total == len(classes.rows)
    title = (
        f"Report by {noun.lower()}"
        if is_whole
        else f"The {len(classes.rows)} worst of {classes.total:,} {plural}, by F1"
    )
    report = table((noun, "Precision", "Recall", "F1", "Baseline F1", "Support"), rows)
    return columns(
        _heat_map(classes.matrix, limits) if classes.matrix else NOTHING,
        tag("figure", tag("figcaption", title), report),
        _confusions(classes),
        _balance(analysis, classes, noun, limits) if is_whole else NOTHING,
    )


def _confusions(classes: Classes) -> Markup:
    amounts = [
        (f"{shorten(each.truth, 30)} → {shorten(each.predicted, 30)}", f"{each.rows:,}", each.rows)
        for each in classes.confusions
    ]
    # With two classes the matrix already shows both confusions at a glance.
    return bars("Commonest confusions (true → predicted)", amounts) if classes.total > 2 else NOTHING


def _row(row: ClassRow, name: str, limits: Limits) -> tuple[str, ...]:
    ratios = (
        "n/a" if ratio is None else _ratio(ratio, limits) for ratio in (row.precision, row.recall, row.f1)
    )
    return (
        name,
        *ratios,
        "" if row.baseline_f1 is None else _ratio(row.baseline_f1, limits),
        f"{row.support:,}",
    )


def _ratio(value: float, limits: Limits) -> str:
    """Padded with zeros, so that a column lines up."""
    text = figure(value, limits)
    return f"{value:.3f}" if len(text) < len("0.000") else text


def _balance(analysis: Analysis, classes: Classes, noun: str, limits: Limits) -> Markup:
    shares = [(row.name, row.support / max(1, analysis.rows)) for row in classes.rows]
    amounts = [(shorten(name, 40), percent(share), share) for name, share in shares]
    # A constant model's zero says nothing about the balance.
    row = next((row for row in analysis.overview if row.constant), None)
    constant = ""
    if row:
        constant = (
            f"Always giving the commonest answer scores {figure(row.constant, limits)} for "
            f"{shorten(row.metric)}; this model scores {figure(row.model.value, limits)}."
        )
    return tag("div", bars(f"{noun} balance (share of rows)", amounts), tag("p", constant, kind="aside"))


def _heat_map(matrix: Matrix, limits: Limits) -> Markup:
    is_small = len(matrix.predicted) <= _FEW_CLASSES
    rows = []
    for truth, counts in zip(matrix.truth, matrix.cells, strict=True):
        total = sum(counts) or 1
        cells = [
            _cell(
                count, count / total, predicted == truth, percent(count / total, limits) if is_small else ""
            )
            for predicted, count in zip(matrix.predicted, counts, strict=True)
        ]
        rows.append((shorten(truth, 24), joined(cells)))
    head = [shorten(label, 24) for label in matrix.predicted]
    kinds = ["small" if is_small else "large" if len(head) > 12 else ""]
    if max(map(len, head), default=0) > (9 if is_small else 3):
        kinds.append("upright")
    return render("matrix", head=head, rows=rows, kind=" ".join(kinds))


def _cell(count: int, share: float, is_right: bool, note: str) -> Markup:
    text = noted(f"{count:,}", note)
    return tag("td", text, kind=f"{'hit' if is_right else 'miss'} s{shade(share)}")
