"""Which columns of a file hold a model's output, and which task that makes it."""

from dataclasses import dataclass

from ...data.roles import DEFAULTS, Named, column_names, find_column
from ...data.spelling import as_labels
from ...metrics import Task
from ...text import listing
from . import names
from .class_columns import class_columns, label_columns
from .flags import Flags
from .saved import Saved
from .truth import Truth, by_label

# With more whole numbers than this, the truth may as well be an amount.
_FEW_CLASSES = 20


@dataclass
class Output:
    file: Saved
    predicted: Named | None = None
    score: Named | None = None
    #: Whether `predicted` has a name that could as well be the truth's.
    is_doubtful: bool = False
    #: The class that a lone score column is named after.
    scored_class: str | None = None

    @property
    def lone_score(self) -> str | None:
        """The score column, if there is one number for each row."""
        return self.score if isinstance(self.score, str) and not self.file.is_vector(self.score) else None


def guess_task(truth: Truth, model: Saved, ids: list[str], flags: Flags) -> Task:
    if flags.task or truth.is_multilabel:
        return flags.task or "multilabel"
    file, (name,) = truth.file, truth.columns
    numbers = file.numbers(name)
    if flags.classes or flags.positive or numbers.null_count() * 2 > len(numbers):
        return "classification"
    if file.has_fractions(name) or not truth.labels:
        return "regression"
    if len(truth.labels) <= 2:
        return "classification"
    output = guess_output(model, truth, ids, "classification", flags, True)
    if output.score and not output.lone_score:
        return "classification"
    if output.predicted is None:
        values = model.numbers(str(output.score))
        if values.is_between(0, 1).all():
            doubt = f"the truth has {len(truth.labels)} values, and {output.score} lies between 0 and 1"
            raise model.question(doubt, "--task regression, or --predicted-column NAME for predicted classes")
        return "regression"
    are_numbered = set(truth.labels) <= set(map(str, range(len(truth.labels) + 1)))
    if len(truth.labels) > _FEW_CLASSES and not are_numbered:
        doubt = f"the truth has {len(truth.labels):,} whole numbers, which may be classes or amounts"
        raise file.question(doubt, "--task classification or --task regression")
    return "classification"


def guess_output(
    file: Saved, truth: Truth, ids: list[str], task: Task, flags: Flags, is_first: bool
) -> Output:
    """A column flag binds the first model's file, and any other that has those columns."""
    if file.unnamed:
        (name,) = file.columns
        is_score = task != "regression" and (file.is_vector(name) or file.has_fractions(name))
        return Output(file, score=name) if is_score else Output(file, name)
    given = {
        role: file.find(columns, role)
        for role in ("predicted", "score")
        if (columns := flags.columns(role)) is not None and (is_first or file.has(columns))
    }
    taken = {
        *ids,
        *(truth.columns if truth.file is file else ()),
        *(name for each in given.values() for name in each),
    }
    free = [name for name in file.columns if name not in taken]
    output = Output(file)
    if task == "multilabel":
        output.predicted, output.score, output.is_doubtful = label_columns(file, free, truth)
    elif task == "classification" and "score" not in given and not file.has([DEFAULTS["score"]]):
        output.score, output.scored_class = class_columns(file, free, truth)
        free = [name for name in free if name not in column_names(output.score or [])]
    if not (task == "multilabel" and (output.predicted or output.score)):
        _add_single_columns(output, free, truth, task, set(given))
    for role, columns in given.items():
        setattr(output, role, _by_class(columns, flags))
    if "predicted" in given:
        output.is_doubtful = False
    if output.predicted is None and output.score is None:
        doubt = f"no column is clearly the model's output, among {listing(file.columns, 20)}"
        raise file.question(doubt, "--predicted-column NAME or --score-column NAME")
    return output


def _by_class(columns: list[str], flags: Flags) -> Named | None:
    if len(columns) < 2:
        return columns[0] if columns else None
    if flags.classes and len(flags.classes) == len(columns):
        named = by_label(columns)
        is_self_named = set(as_labels(named)) == set(as_labels(flags.classes))
        return named if is_self_named else dict(zip(flags.classes, columns, strict=True))
    return by_label(columns)


def _add_single_columns(output: Output, free: list[str], truth: Truth, task: Task, given: set[str]) -> None:
    file, subject = output.file, truth.subject(output.file)
    scores = [name for name in free if names.is_score(name, subject)]
    outputs = [name for name in free if names.is_predicted(name, subject) and name not in scores]
    doubtful = (
        [] if outputs or "predicted" in given else _doubtful(file, free, truth, bool(scores or output.score))
    )
    outputs += doubtful
    if task == "regression":
        # CatBoost's raw value is the prediction itself.
        outputs, scores = outputs or [name for name in scores if names.score_type(name)], []
    else:
        numeric = [name for name in outputs if _holds_scores(file, name, truth, task)]
        outputs, scores = [name for name in outputs if name not in numeric], [*scores, *numeric]
    if "predicted" not in given:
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
    """Hugging Face's `label`, CatBoost's `Class` and a Kaggle submission's only column."""
    if truth.file is file:
        return ["Class"] if "Class" in free and file.has(["SampleId"]) else []
    either = [name for name in free if names.is_either(name) and "instance" not in names.words(name)]
    same = [name for name in free if name == find_column(file, truth.columns[0])]
    if others := [name for name in either if name not in same]:
        return others
    if has_scores:
        return either if truth.is_apart else []
    return same or (free if len(free) == 1 else [])


def _holds_scores(file: Saved, name: str, truth: Truth, task: Task) -> bool:
    if task == "multilabel":
        return file.has_fractions(name)
    if file.is_vector(name):
        return True
    return file.has_fractions(name) and not truth.file.has_fractions(truth.columns[0])


def _best(file: Saved, candidates: list[str], role: str, what: str) -> str | None:
    default = find_column(file, DEFAULTS[role])
    return default if default in candidates else file.only(candidates, what, f"--{role}-column")
