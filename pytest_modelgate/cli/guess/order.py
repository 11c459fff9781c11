"""Which class is behind each place of a vector, or each of several score columns."""

from shlex import quote

import numpy as np

from ...data import Dataset
from ...data.spelling import as_labels, rename
from ...data.vocabulary import in_order
from ...spec import flow
from ...stats import Array
from ...text import listing, words
from .flags import NONE, Question
from .outputs import Output
from .saved import sampled_rows
from .truth import Truth, describe

# Vertex AI lists the classes beside the scores, in each row.
_CLASS_LISTS = (("classes",), ("display", "names"))
#: Fewer rows of a class may differ from the top score for any reason.
_FEWEST_ROWS = 5
_MOST_LISTED = 30


def order_of_vector(output: Output, name: str, truth: Truth, notes: list[str]) -> list[str] | None:
    """The value of `classes`. None if they are 0, 1, 2 and so on."""
    file = output.file
    width = len(file.numbers(name).drop_nulls()[0])
    order = _given(output, truth, width) or _listed_beside(output, name, notes)
    if not order and isinstance(truth.named, dict) and len(truth.named) == width:
        notes.append(f"The values in each row of {file.name} are in the order of the truth's columns.")
        order = list(truth.named)
        if name == output.score:
            output.assume(order, [sorted(order)])
    order = order or _numbered(output, truth, width, notes) or _learned(output, truth, width, notes)
    _check_saved_labels(output, order, truth)
    return None if order == _numbers(width) and not file.flags.classes else order


def name_columns(output: Output, columns: dict[str, str], truth: Truth, notes: list[str]) -> dict[str, str]:
    """Score columns by class, where their names may be places, or another tool's words for the classes."""
    for labels in (rename(list(columns), output.renames), list(columns)):
        if is_named := set(truth.labels) <= set(as_labels(labels)) and len(set(labels)) == len(columns):
            columns = dict(zip(labels, columns.values(), strict=True))
            break
    width, is_numbered = len(columns), all(map(str.isdecimal, columns))
    # From 11 classes on, `predict_proba` has 10 before 2 if the labels were text.
    may_be_places = is_named and width > 10 and set(columns) == set(_numbers(width))
    is_settled = output.file.flags.classes and output.file.flags.columns("score") and not is_numbered
    if (may_be_places or not (is_named or is_settled)) and width >= len(truth.labels):
        places = [columns[label] for label in (in_order(columns) if is_numbered else columns)]
        output.score = dict(zip(_numbers(width), places, strict=True))
        order = _given(output, truth, width) or (may_be_places and _numbered(output, truth, width, notes))
        order = order or _learned(output, truth, width, notes)
        if len(order) != width:
            raise _ask(output, truth, f"there are {width} score columns, and --classes lists {len(order)}")
        columns = dict(zip(order, places, strict=True))
    output.score = columns
    _check_saved_labels(output, list(columns), truth)
    return columns


def _numbers(width: int, first: int = 0) -> list[str]:
    return [str(number) for number in range(first, first + width)]


def _given(output: Output, truth: Truth, width: int) -> list[str] | None:
    order = _by_flags(output, truth, width)
    if order and len(order) == width and output.score and output.file.flags.source != "predictions":
        # Said of the first model, it may be wrong for this one, which would then be easy to beat.
        output.assume(order, [sorted(order), in_order(order)])
    return order


def _by_flags(output: Output, truth: Truth, width: int) -> list[str] | None:
    flags = output.file.flags
    if flags.classes or not flags.class_order:
        return flags.classes
    labels = list(truth.labels.values())
    if len(labels) != width and set(truth.labels) <= set(_numbers(width)):
        labels = _numbers(width)
    if len(labels) != width:
        doubt = f"there are {width} scores in each row, and the truth has {len(labels)} classes"
        raise output.file.question(doubt, "--classes with every class, in the order of the scores")
    return sorted(labels) if flags.class_order == "text" else in_order(labels)


def _listed_beside(output: Output, name: str, notes: list[str]) -> list[str] | None:
    file = output.file
    for other in file.columns:
        is_list = any(words(other)[-len(ending) :] == ending for ending in _CLASS_LISTS)
        if is_list and (lists := file.column(other)).dtype.is_nested():
            if lists.n_unique() > 1:
                doubt = f"the order of {name} changes from row to row, as {other} shows"
                raise file.question(
                    doubt, f"{file.flag('score-column')} {NONE}, or save the scores in one order"
                )
            notes.append(
                f"{flow(name)} is in the order of {flow(other)}, which must stay the same in every row."
            )
            return [str(label) for label in lists[0]]
    return None


def _numbered(output: Output, truth: Truth, width: int, notes: list[str]) -> list[str] | None:
    order = _numbers(width)
    if not set(truth.labels) <= set(order):
        return None
    if truth.labels and not truth.has_label_sets:
        output.assume(order, [sorted(order), *([] if "0" in truth.labels else [_numbers(width, 1)])])
    notes.append(f"The scores of {output.file.name} are for the classes 0 to {width - 1}, in that order.")
    return order


def _learned(output: Output, truth: Truth, width: int, notes: list[str]) -> list[str]:
    if not (order := _shown_by_saved_labels(output, truth)):
        holder = describe(output.score or output.predicted or [])
        raise _ask(output, truth, f"nothing says which class each of the {width} values of {holder} is for")
    notes.append(f"The scores of {output.file.name} are for {listing(order)}, as its predicted labels show.")
    return order


def _ask(output: Output, truth: Truth, doubt: str) -> Exception:
    answers = f"--classes with {listing(in_order(truth.labels.values()))} in the order of those values"
    answers += ", or --class-order numeric or --class-order text if they are sorted"
    if output.predicted and output.score:
        answers += f", or {output.file.flag('score-column')} {NONE}"
    return output.file.question(doubt, answers)


def _rows_by_saved_label(output: Output, truth: Truth) -> dict[str, Array]:
    """The scores of the rows with each predicted label, less each row's mean, which a logit may have."""
    if not (isinstance(output.predicted, str) and output.score) or truth.has_label_sets:
        return {}
    scores, coded = output.sampled_scores(), output.file.sampled_labels(output.predicted, output.renames)
    known = np.isfinite(scores).all(axis=1)
    scores, codes = scores[known] - scores[known].mean(axis=1, keepdims=True), coded.codes[known]
    return {coded.labels[code]: scores[codes == code] for code in np.unique(codes) if coded.labels[code]}


def _shown_by_saved_labels(output: Output, truth: Truth) -> list[str] | None:
    """The order in which the saved label is nearly always that of the top score."""
    tops = {label: rows.argmax(axis=1) for label, rows in _rows_by_saved_label(output, truth).items()}
    by_place = {int(np.bincount(top).argmax()): label for label, top in tops.items()}
    if not tops or not len(tops) == len(by_place) == output.sampled_scores().shape[1]:
        return None
    agreeing = sum(np.count_nonzero(tops[label] == place) for place, label in by_place.items())
    if agreeing < 0.9 * sum(map(len, tops.values())) or not set(truth.labels) <= set(tops):
        return None
    return [truth.labels.get(label, label) for _, label in sorted(by_place.items())]


def _check_saved_labels(output: Output, order: list[str], truth: Truth) -> None:
    """A tuned cut-off keeps a label from the top score, but never raises another class's score more."""
    groups = _rows_by_saved_label(output, truth)
    if not groups or next(iter(groups.values())).shape[1] != len(order):
        return
    places = {label: place for place, label in enumerate(as_labels(order))}
    total = sum(map(len, groups.values()))
    usual = sum(rows.sum(axis=0) for rows in groups.values()) / total
    at_odds = {}
    for label in groups.keys() & places.keys():
        rows, place = groups[label], places[label]
        lift = rows.mean(axis=0) - usual
        if lift.max() > lift[place] + 1e-9 and np.mean(rows.argmax(axis=1) == place) < 0.5:
            at_odds[label] = len(rows)
    if max(at_odds.values(), default=0) < _FEWEST_ROWS and 2 * sum(at_odds.values()) <= total:
        return
    file, shown = output.file, _shown_by_saved_labels(output, truth)
    answers = [f"{file.flag(role + '-column')} {NONE}" for role in ("score", "predicted")]
    if shown and sorted(shown) == shown != order and len(shown) > 10:
        answers.insert(0, "--class-order text")
    elif isinstance(output.score, str):
        listed = shown if shown and len(shown) <= _MOST_LISTED else None
        answers.insert(
            0, f"--classes {' '.join(map(quote, listed)) if listed else 'in the order of the scores'}"
        )
    raise file.question(
        f"where {output.predicted} is {listing(in_order(at_odds), 4)}, the top score is another class's, "
        f"if {describe(output.score or [])} are for {listing(order, 4)}",
        ", or ".join(answers),
    )


def check_assumed_order(output: Output, truth: Truth, dataset: Dataset, source: str) -> None:
    """Of two usual orders, the first stands only if it gives the true classes clearly higher scores."""
    if not output.rival_orders or (output.predicted and not truth.has_label_sets):
        return
    file, answers, scores = output.file, dataset.examples.truth, dataset.outputs[source].score
    assert scores is not None
    rows, codes = sampled_rows(len(answers)), dataset.vocabulary.places
    order = as_labels(output.assumed_order)
    answers, scores = answers[rows], scores[rows][:, [codes[label] for label in order]]

    def of_true_classes(order: list[str]) -> Array:
        of_places = np.array([codes.get(label, -1) for label in as_labels(order)])
        is_true = answers[:, of_places] if truth.has_label_sets else answers[:, None] == of_places
        return np.asarray((scores * is_true).sum(axis=1))

    for rival in output.rival_orders:
        lead = of_true_classes(order) - of_true_classes(rival)
        wins, losses = np.count_nonzero(lead > 0), np.count_nonzero(lead < 0)
        is_given = file.flags.classes or file.flags.class_order
        if is_given and losses > 2 * wins + _FEWEST_ROWS:
            raise Question(
                f"{file.name}: its scores seem to be for {listing(rival, 4)}, and not in the order that was given; "
                "save every model's scores in one order"
            )
        if not is_given and wins <= 2 * losses:
            orders = f"{listing(output.assumed_order, 4)}, or for {listing(rival, 4)}"
            raise _ask(output, truth, f"its scores may be for {orders}")
