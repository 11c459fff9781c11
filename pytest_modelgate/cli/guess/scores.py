"""What a model's scores mean: whose they are, in which order, and on which scale."""

from dataclasses import dataclass

from ...data.roles import column_names
from ...data.spelling import as_labels, encode
from ...data.vocabulary import in_order
from ...metrics import Task
from ...spec import flow
from ...text import listing
from . import names
from .flags import Flags
from .outputs import Output
from .truth import Truth

_NUMBERED = (["0", "1"], ["-1", "1"])
# Vertex AI lists the classes beside the scores, in each row.
_CLASS_LISTS = (("classes",), ("display", "names"))


@dataclass
class Meaning:
    score_type: str = "probability"
    positive: str | None = None
    classes: list[str] | None = None


def interpret(output: Output, truth: Truth, task: Task, flags: Flags, notes: list[str]) -> Meaning:
    """Takes a winner's score out of `output`."""
    meaning = Meaning(positive=flags.positive, classes=flags.classes)
    if task == "classification" and output.lone_score:
        _read_lone_score(output, output.lone_score, truth, flags, meaning, notes)
    elif isinstance(output.score, dict) and len(output.score) == 2 and task == "classification":
        label, column = next(iter(output.score.items()))
        if column.startswith(".pred_") and not flags.positive:
            meaning.positive = label
            notes.append(f"{flow(label)} is the positive class, as tidymodels takes the first level to be.")
    for named in (output.score, output.predicted):
        if isinstance(named, str) and output.file.is_vector(named) and not meaning.classes:
            is_label_list = task == "multilabel" and named == output.predicted and not truth.labels
            meaning.classes = None if is_label_list else _order(output, named, truth, notes)
    if output.score:
        meaning.score_type = flags.score_type or _score_type(output, notes)
    return meaning


def _read_lone_score(
    output: Output, name: str, truth: Truth, flags: Flags, meaning: Meaning, notes: list[str]
) -> None:
    file, labels = output.file, in_order(as_labels(flags.classes) if flags.classes else truth.labels)
    is_high = file.numbers(name, of_all_rows=True).is_between(0.5, 1).fill_null(False).all()
    scored = _class_above_cut_off(output, name) if len(labels) <= 2 else None
    if output.predicted and not flags.columns("score"):
        if len(labels) > 2 or is_high or (names.may_be_winners(name) and not scored):
            output.score = None
            notes.append(
                f"{flow(name)} is left out: it looks like the score of whichever class was predicted."
            )
            return
    elif is_high and not flags.columns("score"):
        doubt = f"{name} is never below 0.5, so it looks like the score of whichever class was predicted"
        remedy = "--truth FILE or --predicted-column NAME; if it is the positive class's, --score-column"
        raise file.question(doubt, f"{remedy} {name}")
    if len(labels) > 2:
        doubt = f"{name} is one number for each row, and there are {len(labels):,} classes"
        raise file.question(doubt, "--predicted-column NAME, or --score-column with a column for each class")
    scored = output.scored_class or (scored and truth.labels.get(scored, scored))
    if flags.positive:
        if scored and as_labels([scored]) != as_labels([flags.positive]):
            doubt = f"{name} is the score of class {scored}, and not of {flags.positive}"
            raise file.question(doubt, f"--positive {scored}, or another --score-column")
    elif scored or any(set(labels) <= set(pair) for pair in _NUMBERED):
        meaning.positive = scored or truth.labels.get("1", "1")
        notes.append(f"{flow(name)} is the score of class {flow(meaning.positive)}, the positive class.")
    else:
        raise file.question(f"{name} could be the score of {' or of '.join(labels)}", "--positive CLASS")


def _class_above_cut_off(output: Output, name: str) -> str | None:
    """The class that the saved labels give to high scores, if a cut-off gives those labels."""
    if not isinstance(output.predicted, str) or len(output.file.labels(output.predicted)) != 2:
        return None
    coded, scores = (
        encode(output.file.column(output.predicted)),
        output.file.numbers(name, of_all_rows=True).to_numpy(),
    )
    for label in filter(None, coded.labels):
        is_label = coded.rows_with([label])
        lowest, highest = scores[is_label].min(), scores[~is_label].max()
        # Rounded scores tie at the cut-off.
        if lowest >= highest and scores.min() < scores.max():
            return label
    return None


def _order(output: Output, name: str, truth: Truth, notes: list[str]) -> list[str] | None:
    """The classes behind the places of a vector. None if they are 0, 1, 2 and so on."""
    file = output.file
    for other in file.columns:
        if any(names.words(other)[-len(ending) :] == ending for ending in _CLASS_LISTS):
            if not (lists := file.column(other)).dtype.is_nested():
                continue
            if lists.n_unique() > 1:
                doubt = f"the order of {name} changes from row to row, as {other} shows"
                raise file.question(doubt, "--score-column none, or save the scores in one order")
            notes.append(
                f"{flow(name)} is in the order of {flow(other)}, which must stay the same in every row."
            )
            return [str(label) for label in lists[0]]
    width = len(file.numbers(name).drop_nulls()[0])
    if isinstance(truth.named, dict) and len(truth.named) == width:
        notes.append(f"The values in each row of {file.name} are in the order of the truth's columns.")
        return list(truth.named)
    if not set(truth.labels) <= set(map(str, range(width))):
        doubt = f"{name} has {width} values in each row, and does not name them"
        raise file.question(
            doubt, f"--classes with {listing(in_order(truth.labels))} in the order of those values"
        )
    notes.append(
        f"The values in each row of {file.name} are for the classes 0 to {width - 1}, in that order."
    )
    return None


def _score_type(output: Output, notes: list[str]) -> str:
    file, columns = output.file, column_names(output.score or [])
    if score_type := names.score_type(columns[0]):
        notes.append(
            f"{flow(columns[0])} holds {'logits' if score_type == 'logit' else 'raw scores'}, by its name."
        )
        return score_type
    for name in columns:
        numbers = file.numbers(name)
        if (
            not (numbers.explode() if numbers.dtype.is_nested() else numbers)
            .fill_nan(None)
            .is_between(0, 1)
            .all()
        ):
            doubt = f"{name} has values outside 0 to 1, so they are not probabilities"
            raise file.question(doubt, "--score-type logit or --score-type raw, or --task regression")
    return "probability"
