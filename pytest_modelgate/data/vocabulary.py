"""The classes of a task, and the labels that are too ambiguous to be taken as classes unasked."""

import re
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from ..errors import ModelgateError
from ..spec import Inputs, flow
from ..text import listing, suggestion
from .spelling import as_labels, label_order

MOST_CLASSES = 50_000
_MISSING = re.compile(r"None|NONE|(?i:na|nan|null|<na>|#?n/a|#[a-z/0]+[!?])")
_DECORATION = re.compile(r"[\s_-]|\.$")
#: Tools pad predictions with these too, so they are doubtful even where a model gives them.
_MARKS = {"-100", "-999", "-9999", "?", "??", "???", "\\n", "unlabeled", "unlabelled"}
#: These may name a real class, but a real class is sometimes predicted.
_WORDS = {"-", "--", "unknown", "missing", "ignore", "pending", "tbd", "todo"}
#: In regression, below values that are otherwise never negative.
SENTINELS = (-100, -999, -9999, -99999)


@dataclass
class Vocabulary:
    labels: list[str] = field(default_factory=list)
    #: As the truth column spells them, where it has them.
    spellings: dict[str, str] = field(default_factory=dict)
    #: How many of the last labels are only ever predicted.
    predicted_only_classes: int = 0
    positive: int | None = None
    is_declared: bool = False

    @cached_property
    def places(self) -> dict[str, int]:
        return {label: place for place, label in enumerate(self.labels)}

    @property
    def scored(self) -> list[str]:
        return self.labels[: len(self.labels) - self.predicted_only_classes]

    def name(self, place: int) -> str:
        """One past the last class is a prediction that is no class at all."""
        if place == len(self.labels):
            return "(invalid)"
        return self.spellings.get(self.labels[place], self.labels[place])

    def listed(self) -> str:
        return listing([self.name(place) for place in range(len(self.labels))], 12)

    def find(self, names: Sequence[str]) -> list[int]:
        labels = as_labels(names)
        for name, label in zip(names, labels, strict=True):
            if label not in self.places:
                raise ModelgateError(
                    f"there is no class {name}{suggestion(name, self.labels)}; the classes are {self.listed()}"
                )
        return [self.places[label] for label in labels]


def distinct_labels(names: Sequence[str], what: str) -> list[str]:
    labels = as_labels(names)
    if len(set(labels)) < len(labels):
        twice = next(name for name, label in zip(names, labels, strict=True) if labels.count(label) > 1)
        raise ModelgateError(f"{what} has the class {twice} twice")
    return labels


def declared_classes(inputs: Inputs) -> list[str] | None:
    return distinct_labels(inputs.classes, "classes") if inputs.classes else None


def in_order(labels: Iterable[str]) -> list[str]:
    return sorted(set(labels), key=label_order)


def classes_of_array(width: int, declared: list[str] | None, seen: Collection[str], what: str) -> list[str]:
    """The classes behind the places of an array that does not name them."""
    if declared is None:
        numbered = [str(place) for place in range(width)]
        if set(seen) <= set(numbered):
            return numbered
        raise ModelgateError(
            f"{what} has {width} values in each row, and the labels are {listing(in_order(seen))}: "
            "list them under classes, in the order of those values",
            "classes",
        )
    if len(declared) != width:
        raise ModelgateError(f"{what} has {width} values in each row, but classes lists {len(declared)}")
    return declared


def missing_like(labels: Iterable[str]) -> list[str]:
    return [label for label in labels if _MISSING.fullmatch(label)]


def spelling_key(label: str, fractions_too: bool = False) -> str | float:
    """Equal for words that differ only in case, spaces, `_`, `-` or a final full stop; or as 0.5 and .50 do."""
    if fractions_too and is_fraction(label):
        return float(label)
    return _DECORATION.sub("", label.casefold()) if any(map(str.isalpha, label)) else label


def lookalikes(labels: Iterable[str], fractions_too: bool = False) -> list[str]:
    """The first two labels that may be spellings of one."""
    seen: dict[str | float, str] = {}
    for label in labels:
        if (first := seen.setdefault(spelling_key(label, fractions_too), label)) != label:
            return [first, label]
    return []


def is_fraction(label: str) -> bool:
    try:
        return not float(label).is_integer() and not label.isalpha()
    except ValueError:
        return False


def unknown_marks(true_labels: Collection[str], given_by_models: Collection[str]) -> list[str]:
    marks = [label for label in true_labels if label.casefold() in _MARKS] + missing_like(true_labels)
    if len(true_labels) > 2:
        doubtful = [label for label in true_labels if label.casefold() in _WORDS] + _odd_numbers(true_labels)
        marks += [label for label in doubtful if label not in given_by_models]
    return marks


def _odd_numbers(labels: Collection[str]) -> list[str]:
    """-1 as the only negative label, or the 255 of image masks far above the others."""
    negative = [label for label in labels if label.startswith("-")]
    high = [label for label in labels if label.isdecimal() and len(label) > 2]
    return [alone[0] for alone in (negative, high) if alone in (["-1"], ["-9"], ["-99"], ["255"])]


def how_to_leave_out(column: str, marks: Sequence[object]) -> str:
    kept = {column: {"not": marks[0] if len(marks) == 1 else list(marks)}}
    return f"to leave those rows out, give the source where: {flow(kept)}"
