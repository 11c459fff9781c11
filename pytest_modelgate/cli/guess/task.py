"""Which task the truth and the first model's output make."""

import re
from shlex import quote

import polars as pl

from ...data.vocabulary import in_order, unknown_marks
from ...stats import Task, TruthShape, find_task, task_for
from ...text import listing
from . import names
from .flags import task_flag
from .outputs import guess_output
from .saved import Saved
from .truth import Truth

# With more whole numbers than this, the truth may as well be an amount.
_FEW_CLASSES = 20
_ENTITY_TAG = re.compile(r"[BIESLU][-_].+|[BIO]")
_SEPARATORS = (";", "|", ",", " ")


def guess_task(truth: Truth, model: Saved, ids: list[str]) -> Task:
    """The one that was named, or else the first whose truth has the shape of this one."""
    named = model.flags.task and find_task(model.flags.task)
    shape = _guess_shape(truth, model, ids, named.truth_shape if named else None)
    return named or task_for(shape)


def _guess_shape(truth: Truth, model: Saved, ids: list[str], given: TruthShape | None) -> TruthShape:
    flags = model.flags
    if given in (None, "class") and not flags.classes:
        _check_no_marks(truth, model)
    if given:
        return given
    _check_no_entity_tags(truth)
    if truth.has_label_sets or flags.separator:
        return "labels"
    file, (name,) = truth.file, truth.columns
    numbers = file.numbers(name)
    if flags.classes or flags.positive:
        return "class"
    _check_no_lists(truth)
    if flags.labels or flags.class_order or numbers.null_count() * 2 > len(numbers):
        return "class"
    if file.has_fractions(name) or not truth.labels:
        return "number"
    if len(truth.labels) <= 2:
        return "class"
    output = guess_output(model, truth, ids, "class")
    if output.score and not output.lone_score:
        return "class"
    if output.predicted is None:
        values = model.numbers(str(output.score))
        if values.is_between(0, 1).all():
            doubt = f"the truth has {len(truth.labels)} values, and {output.score} lies between 0 and 1"
            raise model.question(
                doubt, f"{task_flag('number')}, or --predicted-column NAME for predicted classes"
            )
        return "number"
    are_numbered = set(truth.labels) <= set(map(str, range(len(truth.labels) + 1)))
    if len(truth.labels) > _FEW_CLASSES and not are_numbered:
        doubt = f"the truth has {len(truth.labels):,} whole numbers, which may be classes or amounts"
        raise file.question(doubt, f"{task_flag('class')} or {task_flag('number')}")
    return "class"


def _check_no_marks(truth: Truth, model: Saved) -> None:
    """Counted as a class, a mark of an unknown truth would mislead every other guess."""
    if truth.has_label_sets or not unknown_marks(truth.labels, ()):
        return
    (name,) = truth.columns
    named = {*model.find_any([name, *(model.flags.columns("predicted") or ())])}
    outputs = [
        each for each in model.at_hand if model.unnamed or each in named or names.may_be_predicted(each)
    ]
    outputs = [each for each in outputs if not (truth.is_in(model) and each == name)]
    given = {label for each in outputs if not model.has_fractions(each) for label in model.labels(each)}
    given.update(label for label in truth.labels for each in model.columns if each.endswith(label))
    marks = in_order(unknown_marks(truth.labels, given))
    if truth.file.has_fractions(name):
        marks = [mark for mark in marks if not mark[-1].isdigit()]
    if marks:
        is_amount = len(truth.labels) > _FEW_CLASSES and all(mark[-1].isdigit() for mark in marks)
        conditions = " ".join(quote(f"{name}!={truth.labels[mark]}") for mark in marks)
        raise truth.file.question(
            f"{name} holds {listing(marks)}, which may mean that the truth is not known",
            f"--where {conditions} to leave those rows out or, if they are meant, --classes with every class"
            + f" or {task_flag('number')}" * is_amount,
        )


def _check_no_entity_tags(truth: Truth) -> None:
    """Most tokens are outside any entity, so a tagger that gets no whole entity right still looks good."""
    if isinstance(truth.named, dict) or (cells := truth.file.sample(truth.named)).dtype.is_numeric():
        return
    while isinstance(cells.dtype, pl.List | pl.Array):
        cells = cells.explode(empty_as_null=False)
    if cells.dtype.is_nested() or cells.dtype in (pl.Binary, pl.Object):
        return
    texts = cells.drop_nulls().unique().cast(pl.String)
    tags = {tag for text in texts for tag in re.findall(r"[^\s,'\"\[\]]+", text)} - {"-100", "PAD", "X"}
    kinds = {tag[0] for tag in tags}
    is_scheme = {"B", "I"} <= kinds or ("O" in kinds and any(len(tag) > 2 for tag in tags))
    if is_scheme and all(map(_ENTITY_TAG.fullmatch, tags)):
        is_by_token = not truth.has_label_sets and set(texts.str.strip_chars()) >= tags
        raise truth.file.question(
            f"{listing(sorted(tags), 4)} look like entity tags, and single tokens score far better than "
            "whole entities",
            f"{task_flag('class')} to judge each token all the same"
            if is_by_token
            else f"a file with one row for each token and {task_flag('class')}, to judge tokens all the same",
        )


def _check_no_lists(truth: Truth) -> None:
    """Cells such as `clear road`, where other rows have `clear` and `road`."""
    for separator in _SEPARATORS:
        lists = [
            [each.strip() for each in label.split(separator)] for label in truth.labels if separator in label
        ]
        parts = {part for each in lists for part in each}
        of_known_parts = sum(truth.labels.keys() >= set(each) for each in lists)
        if truth.file.has_fractions(truth.columns[0]) or not lists:
            continue
        if 2 * of_known_parts > len(lists) or len(lists) >= max(8, 2 * len(parts)):
            raise truth.file.question(
                f"{truth.columns[0]} has cells such as {separator.join(lists[0])}, which may be several labels",
                f"--separator {quote(separator)} if they are, or {task_flag('class')}",
            )
