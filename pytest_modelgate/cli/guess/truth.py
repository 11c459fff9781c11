"""Where the truth is."""

from collections.abc import Collection
from dataclasses import dataclass
from functools import cached_property

from ...data.roles import DEFAULTS, Named, column_names
from ...spec import flow
from ...text import listing, words
from . import names
from .flags import Flags, Question
from .saved import Saved


@dataclass
class Truth:
    file: Saved
    #: One column or, in a multilabel task, each label's.
    named: str | dict[str, str]
    #: Whether the file is the truth's alone, and not that of the predictions.
    is_apart: bool

    @property
    def columns(self) -> list[str]:
        return column_names(self.named)

    @property
    def has_label_sets(self) -> bool:
        return (
            isinstance(self.named, dict) or bool(self.file.flags.separator) or self.file.is_list(self.named)
        )

    @property
    def renames(self) -> dict[str, str]:
        return dict(self.file.flags.own.get("labels", ())) if self.is_apart else {}

    def is_in(self, file: Saved) -> bool:
        return file.table is self.file.table

    @cached_property
    def labels(self) -> dict[str, str]:
        """Each label with its spelling."""
        if isinstance(self.named, dict):
            return {label: label for label in self.named}
        return {} if self.has_label_sets else self.file.labels(self.named, self.renames)

    def subject(self, model: Saved) -> set[str]:
        """The words that an output's name may share with the truth's. Ludwig has them in `<f>_predictions`."""
        own = self.columns if isinstance(self.named, str) else []
        ludwig = [name for name in model.columns if name.endswith("_predictions")]
        return {word for name in (*own, *ludwig) for word in words(name)}


def guess_truth(file: Saved, model: Saved, ids: Collection[str], flags: Flags, notes: list[str]) -> Truth:
    """`file` is `model` unless the truth is saved apart."""
    if given := flags.columns("truth"):
        columns = file.find(given, "truth-column")
        return Truth(file, columns[0] if len(columns) == 1 else by_label(columns), file is not model)
    if file.unnamed:
        name, by_place = file.columns[0], file.how_to_name("truth-column")
        if file is model:
            raise file.question("it has no named column, so none is the truth", f"--truth FILE{by_place}")
        if by_place and not file.numbers(name).explode(empty_as_null=False).is_in([0.0, 1.0]).all():
            raise Question(f"{file.name} has several numbers in each row, and no header{by_place}")
        return Truth(file, name, True)
    free = [name for name in file.columns if name not in (*ids, file.table.index)]
    named = _by_name(file, model, free) or (_in_own_file(file, model, free) if file is not model else None)
    named = named or _by_weaker_signs(file, model, free)
    if not named:
        doubt = f"no column is clearly the truth, among {listing(file.columns, 20)}"
        others = ", or --truth FILE, or for scores and costs without a truth --measure COLUMN=higher or COLUMN=lower"
        raise file.question(doubt, "--truth-column NAME" + others * (file is model))
    notes.append(f"The truth is in {describe(named)} of {file.name}.")
    return Truth(file, named, file is not model)


def describe(named: Named) -> str:
    return listing([flow(name) for name in column_names(named)], 4)


def by_label(columns: list[str]) -> dict[str, str]:
    """Columns by what is left of their names without the prefix or suffix that all share."""
    whole = [each for each in names.families(columns).values() if len(each) == len(columns)]
    return min(whole, key=lambda family: len(next(iter(family))), default={name: name for name in columns})


def _by_name(file: Saved, model: Saved, free: list[str]) -> str | dict[str, str] | None:
    if default := file.find_any([DEFAULTS["truth"]]):
        return default[0]
    if name := file.only(list(filter(names.is_truth, free)), "the truth", "--truth-column"):
        return name
    for affix, family in sorted(names.families(free).items(), key=lambda entry: -len(entry[0])):
        is_named = names.is_truth(affix) or words(affix) == ("label",)
        if is_named and len(family) > 1 and _are_flags(file, family.values()):
            return family
    subjects = [names.subject_of(name) for name in model.columns]
    predicted = [
        name
        for name in free
        if not names.subject_of(name) and not names.is_output(name) and not names.is_either(name)
        if (subject := names.without_truth(name)) and subject in subjects
    ]
    if len(predicted) > 1 and _are_flags(file, predicted):
        return {name: name for name in predicted}
    return file.only(predicted, "the truth", "--truth-column")


def _are_flags(file: Saved, columns: Collection[str]) -> bool:
    # One look is enough to spare most wide files a second pass.
    if not file.is_flag(next(iter(columns))):
        return False
    file.fetch(columns)
    return all(map(file.is_flag, columns))


def _in_own_file(file: Saved, model: Saved, free: list[str]) -> str | dict[str, str] | None:
    free = [name for name in free if not names.is_id(name) and "unnamed" not in words(name)]
    outputs = [name for name in model.columns if not names.is_id(name)]
    shared = [name for name in free if model.has([name])]
    if len(free) == 1:
        return free[0]
    if file.is_numbered:
        return None
    # As on Kaggle, a submission has nothing but its id and the truth's own columns.
    is_submission = shared and not any(map(names.hints_at_role, set(outputs) - set(shared)))
    if is_submission and len(shared) == 1:
        return shared[0]
    labels = shared if is_submission else free
    if labels and not any(map(names.is_either, labels)) and _are_flags(file, labels):
        return {name: name for name in labels}
    return None


def _by_weaker_signs(file: Saved, model: Saved, free: list[str]) -> str | None:
    if file is model and "prediction_label" in free[1:]:
        # PyCaret puts the target just before its own columns.
        before = free[free.index("prediction_label") - 1]
        if file.labels(before) and file.labels(before).keys() == file.labels("prediction_label").keys():
            return before
    either = list(filter(names.is_either, free))
    if file.has(["SampleId"]):
        # In CatBoost's output, `Class` is the prediction.
        either = [name for name in either if name != "Class"]
    return file.only(either, "the truth", "--truth-column")
