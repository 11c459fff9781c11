"""Outputs that are saved as one column for each class or label."""

from collections.abc import Collection

import polars as pl

from ...data.spelling import as_labels
from ...data.tables import fold
from . import names
from .saved import Saved
from .truth import Truth

Family = dict[str, str]


def _families(free: list[str], truth: Truth) -> list[tuple[str, Family, Family]]:
    """Each affix with all its columns, and with those that are named after a true label."""
    spellings = {fold(label): spelling for label, spelling in truth.labels.items()}
    families = {"": {name: name for name in free}, **names.families(free)}
    rests = list({rest for family in families.values() for rest in family})
    known = {rest: spellings.get(fold(label)) for rest, label in zip(rests, as_labels(rests), strict=True)}
    return [
        (affix, {known[rest] or rest: column for rest, column in family.items()}, of_truth)
        for affix, family in families.items()
        if (of_truth := {label: column for rest, column in family.items() if (label := known[rest])})
    ]


def class_columns(file: Saved, free: list[str], truth: Truth) -> tuple[str | Family | None, str | None]:
    """Each class's score column or, with two classes, a lone one and the class that it is named after."""
    subject = truth.subject(file)
    # tidymodels' `.pred_class` has the prefix of the scores.
    free = [name for name in free if not names.is_output(name, subject) or file.has_fractions(name)]
    whole: list[Family] = []
    logits: list[Family] = []
    lone: Family = {}
    for affix, every, of_truth in _families(free, truth):
        is_named = names.is_output(affix, subject)
        if len(of_truth) == len(truth.labels):
            # A class may have a score and no true rows.
            options = [every, of_truth] if is_named else [of_truth]
            if family := next((each for each in options if _are_probabilities(file, each, is_named)), None):
                whole.append(family)
            elif is_named and len(every) > 1 and all(map(file.has_fractions, every.values())):
                logits.append(every)
        elif is_named and len(truth.labels) == 2 and file.has_fractions(*of_truth.values()):
            lone |= {column: label for label, column in of_truth.items()}
    if options := whole or logits:
        firsts = {next(iter(family.values())): family for family in options}
        first = file.only(firsts, "the first of the scores", "--score-column")
        return firsts[first or ""], None
    column = file.only(lone, "the scores", "--score-column")
    return column, lone.get(column or "")


def _are_probabilities(file: Saved, family: Family, is_named: bool) -> bool:
    """Without a telling name, columns of 0 and 1 are more likely the truth again, one-hot."""
    columns = list(family.values())
    file.fetch(dict.fromkeys(columns, "feature"))
    numbers = [file.numbers(name) for name in columns]
    if len(columns) < 2 or any(each.dtype.is_nested() for each in numbers):
        return False
    sums = pl.DataFrame(numbers).sum_horizontal()
    # A few bad rows are for the engine to refuse, by name.
    add_up = ((sums - 1).abs() < 0.02).sum() > 0.9 * len(sums)
    return add_up and (is_named or any(map(file.has_fractions, columns)))


def label_columns(file: Saved, free: list[str], truth: Truth) -> tuple[Family | None, Family | None, bool]:
    """A multilabel model's predicted labels and its scores, and whether the labels could be the truth's."""
    found: dict[str, dict[str, Family]] = {"predicted": {}, "score": {}}
    families = _families(free, truth) if truth.labels else _named_families(free)
    families = [each for each in families if len(each[2]) >= max(2, len(truth.labels))]
    named = [each for each in families if names.is_output(each[0])]
    for affix, _, family in named or [each for each in families if _is_as_truth(each[0], each[2], truth)]:
        file.fetch(dict.fromkeys(family.values(), "feature"))
        is_score = names.is_score(affix) or not all(map(file.is_flag, family.values()))
        found["score" if is_score else "predicted"][next(iter(family.values()))] = family
    predicted, score = (
        options.get(file.only(options, "the first label's output", f"--{role}-column") or "")
        for role, options in found.items()
    )
    return predicted, score, bool(predicted and not named)


def _named_families(free: Collection[str]) -> list[tuple[str, Family, Family]]:
    return [(affix, each, each) for affix, each in names.families(free).items() if names.is_output(affix)]


def _is_as_truth(affix: str, family: Family, truth: Truth) -> bool:
    return not affix or set(family.values()) == set(truth.columns)
