"""Labels and scores of a task with one class for each row."""

import re
from collections.abc import Collection

import numpy as np

from ...data.columns import TOTALS, SourceColumns
from ...data.outputs import ENOUGH_ROWS, Decoded, having, models, single_column, truth_holder
from ...data.spelling import Coded, as_labels
from ...data.vocabulary import (
    MOST_CLASSES,
    Vocabulary,
    classes_of_array,
    declared_classes,
    distinct_labels,
    how_to_leave_out,
    in_order,
    is_fraction,
    lookalikes,
    missing_like,
    unknown_marks,
)
from ...errors import ModelgateError, Remedy
from ...spec import Inputs
from ...stats import Array, task_for
from ...text import listing
from .misspellings import RENAME, check_classes, check_invalid_labels
from .outputs import ClassOutputs, outdated_scores, scores_in_order

_SIGNED_PAIRS = (["0", "1"], ["-1", "1"])
_MOST_FRACTIONS = 100
_FAILURE = re.compile(
    r"(?i)^\W*(?:err|failed|invalid|timeout|timed out|refused|\w*(?:error|exception))\W*(?:$|:)"
)
_AS_INVALID = "to count it as a miss, set invalid_predictions: wrong and gate invalid_rate"
_IF_A_CLASS = "if it is a class, list every class under classes"


def decode(sources: list[SourceColumns], inputs: Inputs) -> Decoded:
    lenient = inputs.invalid_predictions == "wrong"
    truths = _truths(sources)
    saved = {source: _labels(source, "predicted", lenient) for source in having("predicted", sources)}
    scores = {source: source.matrix(source.roles["score"]) for source in having("score", sources)}
    for source in scores:
        source.release("score")
    declared = declared_classes(inputs)
    true_labels = {label for coded in truths.values() for label in coded.labels}
    true_labels.update(sources[0].known_classes or ())
    given = {label for coded in saved.values() for label in coded.labels}
    given.update(*(as_labels(source.roles["score"].classes or ()) for source in scores))
    for source, coded in truths.items():
        if declared is None:
            _check_truth(source, coded, given)
        else:
            _check_declared(source, "truth", coded, declared)
    for source, coded in saved.items():
        if declared is None:
            _check_predicted(source, coded, true_labels, lenient)
            if not _are_signs({*true_labels, *coded.labels}):
                holder = truth_holder(source, sources)
                check_classes(source, truths[holder], coded, _counts(holder, sources))
            if not lenient:
                _check_answered(source, coded, true_labels, inputs.positive is not None)
        elif not lenient:
            _check_declared(source, "predicted", coded, declared)
        else:
            check_invalid_labels(source, coded, declared)
    outdated = outdated_scores(sources, scores, declared or true_labels) if inputs.test_set else {}
    scores = {source: score for source, score in scores.items() if source not in outdated}
    scored = {
        source: _score_classes(source, score, declared, true_labels)
        for source, score in scores.items()
        if score.ndim == 2
    }
    if declared:
        vocabulary = Vocabulary(declared, is_declared=True)
    else:
        predicted = {source: set(coded.labels) for source, coded in saved.items()}
        vocabulary = _found_vocabulary(true_labels.union(*scored.values()), predicted, inputs)
        _check_lookalikes(vocabulary, {"truth": truths, "predicted": saved})
    vocabulary.spellings = dict(zip(declared or [], inputs.classes or [], strict=True))
    for coded in reversed(truths.values()):
        vocabulary.spellings.update(zip(coded.labels, coded.spellings, strict=True))
    vocabulary.positive = _positive(vocabulary, inputs, saved.get(sources[0]))
    for source, classes in scored.items():
        scores[source] = scores_in_order(source, scores[source], classes, vocabulary)

    def codes(columns: dict[SourceColumns, Coded]) -> dict[SourceColumns, Array]:
        return {
            source: coded.places_in(vocabulary.places, len(vocabulary.labels))
            for source, coded in columns.items()
        }

    labels, true_codes = codes(saved), codes(truths)
    for source in scored:
        _check_not_the_truth(source, scores[source], true_codes[truth_holder(source, sources)])
    outputs = {
        source: ClassOutputs.of(source, inputs, vocabulary, labels.get(source), scores.get(source))
        for source in models(sources)
    }
    for source, why in outdated.items():
        outputs[source].why_no_scores = why
    return Decoded(true_codes, outputs, vocabulary)


def _truths(sources: list[SourceColumns]) -> dict[SourceColumns, Coded]:
    truths = {source: _labels(source, "truth", lenient=False) for source in having("truth", sources)}
    for source, coded in truths.items():
        holder = truth_holder(source, sources)
        if source is not holder:
            # A second copy of the truth is only compared, in whichever words it was saved.
            names = (holder.renames("truth") or {}) | (source.spec.labels or {})
            if not set(coded.labels) <= set(truths[holder].labels):
                truths[source] = coded.renamed(names)
    return truths


def _counts(holder: SourceColumns, sources: list[SourceColumns]) -> Array | None:
    counting = [source for source in having("count", sources) if truth_holder(source, sources) is holder]
    return counting[0].one_number_each(counting[0].roles["count"].columns[0]) if counting else None


def _are_signs(labels: set[str]) -> bool:
    return any(labels <= set(pair) for pair in _SIGNED_PAIRS)


def _labels(source: SourceColumns, role: str, lenient: bool) -> Coded:
    name = single_column(source, role)
    column = source.scalars(name, role)
    # The first rows are enough to refuse a column of scores, before each of its values is cleaned.
    if not lenient and column.head(2 * MOST_CLASSES).n_unique() > MOST_CLASSES:
        raise _too_many(source, name)
    coded = source.labels(name, role, blanks_allowed=lenient).renamed(source.renames(role))
    if len(coded.labels) > MOST_CLASSES and not lenient:
        raise _too_many(source, name)
    source.release(role)
    return coded


def _too_many(source: SourceColumns, name: str) -> ModelgateError:
    return source.error(
        f"column {name} has more than the limit of {MOST_CLASSES:,} classes; if it holds scores, name it with "
        f"columns: {{score: NAME}}, and for predicted numbers set task: {task_for('number').name}",
        "task",
        "score",
    )


def _refuse(
    source: SourceColumns, role: str, coded: Coded, labels: Collection[str], why: str, *remedies: Remedy
) -> None:
    if labels:
        raise source.error(
            f"column {source.roles[role].columns[0]} holds {listing(in_order(labels), 4)} at "
            f"{source.where(coded.rows_with(labels))}, {why}",
            *remedies,
        )


def _check_declared(source: SourceColumns, role: str, coded: Coded, declared: list[str]) -> None:
    others = in_order(set(coded.labels) - set(declared))
    why = f"but classes lists {listing(declared)}"
    if others and role == "truth":
        leave_out = how_to_leave_out(source.roles[role].columns[0], others[:4])
        _refuse(source, role, coded, others, f"{why}; {leave_out}", "where: not")
    _refuse(
        source, role, coded, others, f"{why}; {RENAME} or, {_AS_INVALID}", "labels", "invalid_predictions"
    )


def _check_truth(source: SourceColumns, coded: Coded, given_by_models: set[str]) -> None:
    if marks := in_order(unknown_marks(coded.labels, given_by_models)):
        leave_out = how_to_leave_out(source.roles["truth"].columns[0], marks)
        why = f"which may mean that a value is missing; {leave_out} or, {_IF_A_CLASS}"
        _refuse(source, "truth", coded, marks, why, "where: not", "classes")
    fractions = [label for label in coded.labels if is_fraction(label)]
    if len(fractions) > _MOST_FRACTIONS:
        _refuse(
            source,
            "truth",
            coded,
            fractions,
            f"which look like measurements: set task: {task_for('number').name}",
            "task",
        )
    why = f"which looks like a footer: remove that row or, {_IF_A_CLASS}"
    _refuse(source, "truth", coded, _footer(coded), why, "classes")


def _check_predicted(source: SourceColumns, coded: Coded, true_labels: set[str], lenient: bool) -> None:
    if not lenient:
        why = f"which may mean that a value is missing; {_IF_A_CLASS}"
        _refuse(source, "predicted", coded, missing_like(coded.labels), why, "classes")
        strange = set(filter(is_fraction, coded.labels)) - true_labels
        why = "which is no true label; for scores, use columns: {score: NAME}"
        _refuse(source, "predicted", coded, strange, why, "score")
    if true_labels.isdisjoint(coded.labels) and not _are_signs({*true_labels, *coded.labels}):
        why = f"but the true labels are {listing(in_order(true_labels))}; {RENAME}, or list classes"
        _refuse(source, "predicted", coded, coded.labels, why, "labels", "classes")


def _check_answered(source: SourceColumns, coded: Coded, true_labels: set[str], has_positive: bool) -> None:
    """As a class of its own, a failed answer would count for precision and specificity as a correct no."""
    never_true = set(coded.labels) - true_labels
    is_two_class = has_positive and len(true_labels) == 2
    failed = [label for label in never_true if is_two_class or _FAILURE.search(label)]
    why = f"which is never true; {_AS_INVALID} or, {_IF_A_CLASS}"
    _refuse(source, "predicted", coded, failed, why, "invalid_predictions", "classes")


def _footer(coded: Coded) -> list[str]:
    """A last row, such as `Total`, whose label is the only word in a column of numbers or names a total."""
    last = coded.labels[coded.codes[-1]]
    words = [label for label in coded.labels if any(map(str.isalpha, label))]
    is_odd = (words == [last] and len(coded.labels) > 2) or last.casefold() in TOTALS
    return [last] if is_odd and np.count_nonzero(coded.codes == coded.codes[-1]) == 1 else []


def _check_lookalikes(vocabulary: Vocabulary, columns: dict[str, dict[SourceColumns, Coded]]) -> None:
    if alike := lookalikes(vocabulary.labels):
        holders = {
            f"column {source.roles[role].columns[0]} of {source.table.name}"
            for role, coded_by_source in columns.items()
            for source, coded in coded_by_source.items()
            if set(alike) & set(coded.labels)
        }
        raise ModelgateError(
            f"the labels {listing(alike)} may be the same class, in {listing(sorted(holders))}; spell them "
            "alike or, if they differ, list every class under classes",
            "classes",
        )


def _score_classes(
    source: SourceColumns, score: Array, declared: list[str] | None, seen: set[str]
) -> list[str]:
    binding = source.roles["score"]
    if binding.classes:
        return distinct_labels(binding.classes, "score")
    return classes_of_array(
        score.shape[1], declared, seen, f"{source.table.name}: column {binding.columns[0]}"
    )


def _check_not_the_truth(source: SourceColumns, scores: Array, truth: Array) -> None:
    """A score stacked beside the true labels has the shape of two classes' scores, and would never be wrong."""
    if scores.shape[1] == 2 and len(truth) >= ENOUGH_ROWS:
        # The first rows are enough to clear nearly every file.
        for rows in (slice(100), slice(None)):
            if not (scores[rows] == truth[rows, None]).all(axis=0).any():
                return
        if not np.allclose(scores.sum(axis=1), 1):
            raise source.error(
                "one of its two scores is the true label in every row, so they are not the scores of two classes: "
                "save the model's output alone"
            )


def _found_vocabulary(
    known: set[str], predicted: dict[SourceColumns, set[str]], inputs: Inputs
) -> Vocabulary:
    others = set() if inputs.invalid_predictions == "wrong" else set().union(*predicted.values()) - known
    if len(known) == 1:
        # A two-class task keeps its second class when that has no true rows.
        pair = next((pair for pair in _SIGNED_PAIRS if known | others <= set(pair)), None)
        if pair or len(others) == 1:
            known, others = known | set(pair or others), set()
        elif not others and inputs.positive and as_labels([inputs.positive])[0] in known:
            known = known | {f"not {inputs.positive}"}
    return Vocabulary([*in_order(known), *in_order(others)], predicted_only_classes=len(others))


def _positive(vocabulary: Vocabulary, inputs: Inputs, saved: Coded | None) -> int | None:
    if inputs.positive is not None:
        try:
            return vocabulary.find([inputs.positive])[0]
        except ModelgateError as error:
            raise ModelgateError(f"positive: {error}") from None
    labels = set(vocabulary.scored) | (set(saved.labels if saved else ()) & set(vocabulary.labels))
    return vocabulary.places["1"] if in_order(labels) in _SIGNED_PAIRS else None
