"""Which columns of a file hold a model's output, and which task that makes it."""

from dataclasses import dataclass, field

import numpy as np

from ...data.roles import DEFAULTS, Named, column_names
from ...data.spelling import as_labels
from ...stats import Array, TruthShape
from ...text import listing, words
from . import names
from .class_columns import class_columns, label_columns
from .saved import Saved
from .truth import Truth, by_label


@dataclass
class Output:
    file: Saved
    predicted: Named | None = None
    score: Named | None = None
    #: Whether `predicted` has a name that could as well be the truth's.
    is_doubtful: bool = False
    #: The class that a lone score column is named after.
    scored_class: str | None = None
    #: The source's `labels`.
    renames: dict[str, str] | None = None
    #: The classes behind the scores, if that is only the most usual of several orders.
    assumed_order: list[str] = field(default_factory=list)
    rival_orders: list[list[str]] = field(default_factory=list)

    @property
    def columns(self) -> list[str]:
        return [*column_names(self.predicted or []), *column_names(self.score or [])]

    def assume(self, order: list[str], rivals: list[list[str]]) -> None:
        self.assumed_order, self.rival_orders = order, [rival for rival in rivals if rival != order]

    def sampled_scores(self) -> Array:
        """A row for each sampled row, and a column for each score. What is no number is NaN."""
        columns = [self.file.numbers(name).to_numpy() for name in column_names(self.score or [])]
        return np.column_stack(columns).astype(float)

    @property
    def lone_score(self) -> str | None:
        """The score column, if there is one number for each row."""
        return self.score if isinstance(self.score, str) and not self.file.is_vector(self.score) else None


def guess_output(file: Saved, truth: Truth, ids: list[str], shape: TruthShape) -> Output:
    """By the flags, and then by the names of the columns."""
    given = given_columns(file)
    if file.unnamed:
        name = file.columns[0]
        is_score = shape != "number" and (file.is_vector(name) or file.has_fractions(name))
        return Output(file, score=name) if is_score else Output(file, name)
    free = [
        name
        for name in free_columns(file, truth, ids)
        if not any(name in columns for columns in given.values())
    ]
    output = Output(file)
    if shape == "labels":
        output.predicted, output.score, output.is_doubtful = label_columns(file, free, truth)
    elif shape == "class" and "score" not in given and not file.has([DEFAULTS["score"]]):
        output.score, output.scored_class = class_columns(file, free, truth)
    _add_single_columns(
        output, [name for name in free if name not in output.columns], truth, shape, set(given)
    )
    for role, columns in given.items():
        setattr(output, role, _by_class(columns, file.flags.classes))
    if "predicted" in given:
        output.is_doubtful = False
    if output.predicted is None and output.score is None:
        doubt = f"no column is clearly the model's output, among {listing(file.columns, 20)}"
        raise file.question(
            doubt, f"{file.flag('predicted-column')} NAME or {file.flag('score-column')} NAME"
        )
    return output


def free_columns(file: Saved, truth: Truth, ids: list[str]) -> list[str]:
    taken = {*ids, file.table.index, *(truth.columns if truth.is_in(file) else ())}
    return [name for name in file.columns if name not in taken]


def given_columns(file: Saved) -> dict[str, list[str]]:
    """A common flag binds the first model's file, and any other that has those columns."""
    flags = file.flags
    return {
        role: file.find(columns, f"{role}-column")
        for role in ("predicted", "score")
        if (columns := flags.columns(role)) is not None
        if flags.source == "predictions" or f"{role}_column" in flags.own or file.has(columns)
    }


def _by_class(columns: list[str], classes: list[str] | None) -> Named | None:
    if len(columns) < 2:
        return columns[0] if columns else None
    if classes and len(classes) == len(columns):
        named = by_label(columns)
        is_self_named = set(as_labels(named)) == set(as_labels(classes))
        return named if is_self_named else dict(zip(classes, columns, strict=True))
    return by_label(columns)


def _add_single_columns(
    output: Output, free: list[str], truth: Truth, shape: TruthShape, given: set[str]
) -> None:
    file, subject = output.file, truth.subject(output.file)
    scores = [name for name in free if names.is_score(name, subject)]
    outputs = [name for name in free if names.is_predicted(name, subject) and name not in scores]
    if shape == "labels" and output.columns:
        # Beside a column for each label, only a list of labels can be another output.
        outputs, scores = list(filter(file.is_list, outputs)), []
    is_found = outputs or output.predicted or "predicted" in given or (shape == "labels" and output.score)
    doubtful = [] if is_found else _doubtful(file, free, truth, bool(scores or output.score))
    outputs += doubtful
    if shape == "number":
        # CatBoost's raw value is the prediction itself.
        outputs, scores = outputs or [name for name in scores if names.score_type(name)], []
    else:
        numeric = [name for name in outputs if _holds_scores(file, name, truth, shape)]
        outputs, scores = [name for name in outputs if name not in numeric], [*scores, *numeric]
    if "predicted" not in given and output.predicted is None:
        output.predicted = _best(file, outputs, "predicted", "the predictions")
        output.is_doubtful = output.predicted in doubtful
    if "score" not in given and output.score is None:
        scores = [name for name in scores if file.numbers(name).count()]
        vectors = list(filter(file.is_vector, scores))
        scores = vectors or scores
        output.score = _best(
            file, list(filter(names.is_probability, scores)) or scores, "score", "the scores"
        )


def _doubtful(file: Saved, free: list[str], truth: Truth, has_scores: bool) -> list[str]:
    """Hugging Face's `label`, mlr3's `response`, CatBoost's `Class` and a Kaggle submission's only column."""
    if "response" in free and file.has(["truth"]):
        return ["response"]
    if truth.is_in(file):
        return ["Class"] if "Class" in free and file.has(["SampleId"]) else []
    if file.is_numbered:
        return free if len(free) == 1 else []
    either = [name for name in free if names.is_either(name) and "instance" not in words(name)]
    same = [name for name in file.find_any(truth.columns[:1]) if name in free]
    if others := [name for name in either if name not in same]:
        return others
    if has_scores:
        return either if truth.is_apart else []
    return same or (free if len(free) == 1 else [])


def _holds_scores(file: Saved, name: str, truth: Truth, shape: TruthShape) -> bool:
    if shape == "labels":
        return file.has_fractions(name)
    if file.is_vector(name):
        return True
    return file.has_fractions(name) and not truth.file.has_fractions(truth.columns[0])


def _best(file: Saved, candidates: list[str], role: str, what: str) -> str | None:
    default = [name for name in file.find_any([DEFAULTS[role]]) if name in candidates]
    return file.only(default or candidates, what, file.flag(f"{role}-column"))
