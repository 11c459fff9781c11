"""Labels and scores of a task in which a row has any number of labels."""

import re
from dataclasses import dataclass

import numpy as np
import polars as pl

from ...data.columns import SourceColumns
from ...data.outputs import Decoded, having, models, truth_holder
from ...data.spelling import Coded, encode, rename
from ...data.vocabulary import (
    Vocabulary,
    classes_of_array,
    declared_classes,
    distinct_labels,
    in_order,
    lookalikes,
    spelling_key,
    unknown_marks,
)
from ...errors import ModelgateError
from ...spec import Inputs
from ...stats import Array
from ...tables import to_numbers
from ...text import listing, shorten
from ..classification.misspellings import FEWEST_ROWS, RENAME, misspelled, renamed_to
from ..classification.outputs import outdated_scores, scores_in_order
from .predictions import MultilabelOutputs

MOST_LABELS = 10_000
#: Lists become a matrix of rows by labels, which beyond a few labels is far larger than the file.
MOST_CELLS, _FEW_LABELS = 60_000_000, 200
_ITEM = re.compile(r"""'([^']*)'|"([^"]*)"|([^\s,]+)""")
_SET = re.compile(r"(?:frozen)?set\((.*)\)", re.DOTALL)
_NO_LABEL = {"none", "nolabel", "nolabels", "notag", "notags", "-", "--"}
# Since NumPy 2, a list of its scalars prints as `[np.int64(3)]`.
_NUMPY_SCALAR = re.compile(r"""np\.\w+\(('[^']*'|"[^"]*"|[^()]*)\)""")


@dataclass
class _Flags:
    """Which labels each row has. `labels` is None for an array that does not name them."""

    matrix: Array
    labels: list[str] | None
    #: Lists of labels leave out those that no row has; columns and arrays must have every one.
    from_lists: bool = False
    #: Whether it is text in which no cell shows how several labels are parted.
    is_unparted: bool = False


def decode(sources: list[SourceColumns], inputs: Inputs) -> Decoded:
    truths = {source: _flags(source, "truth") for source in having("truth", sources)}
    saved = {source: _flags(source, "predicted") for source in having("predicted", sources)}
    scores = {source: source.matrix(source.roles["score"]) for source in having("score", sources)}
    outdated = outdated_scores(sources, scores, ()) if inputs.test_set else {}
    scores = {source: score for source, score in scores.items() if source not in outdated}
    for source, flags in (*truths.items(), *saved.items()) if inputs.test_set else ():
        # A baseline from before a label was added has no column for it.
        flags.from_lists |= source.name == "baseline" and flags.labels is not None
    named_scores = {
        source: distinct_labels(classes, "score")
        for source in scores
        if (classes := source.roles["score"].classes)
    }
    every, declared = [*truths.values(), *saved.values()], declared_classes(inputs)
    seen = set().union(
        *(flags.labels or () for flags in every), *named_scores.values(), sources[0].known_classes or ()
    )

    def of_array(source: SourceColumns, role: str, matrix: Array) -> list[str]:
        width = matrix.shape[1] if matrix.ndim == 2 else 1
        return classes_of_array(
            width, declared, seen, f"{source.table.name}: column {source.roles[role].columns[0]}"
        )

    for role, columns in (("truth", truths), ("predicted", saved)):
        for source, flags in columns.items():
            if flags.labels is None:
                flags.labels = of_array(source, role, flags.matrix)
    scored = {
        source: named_scores.get(source) or of_array(source, "score", score)
        for source, score in scores.items()
    }
    complete = [*(flags.labels or [] for flags in every if not flags.from_lists), *scored.values()]
    vocabulary = Vocabulary(
        declared or (complete[0] if complete else in_order(seen)), is_declared=bool(declared or complete)
    )
    _check_separators({"truth": truths, "predicted": saved}, vocabulary)
    if not declared:
        _check_undeclared(vocabulary.labels, every)
        true_labels = {label for flags in truths.values() for label in flags.labels or ()}
        for source, flags in saved.items():
            if true_labels and flags.labels and true_labels.isdisjoint(flags.labels):
                raise source.error(
                    f"the predicted labels are {listing(flags.labels)}, but the true ones are "
                    f"{listing(in_order(true_labels))}; {RENAME}, or list classes",
                    "classes",
                    "labels",
                )
    true_flags = {source: _in_order(source, "truth", flags, vocabulary) for source, flags in truths.items()}
    saved_flags = {
        source: _in_order(source, "predicted", flags, vocabulary) for source, flags in saved.items()
    }
    for source, matrix in {} if vocabulary.is_declared else saved_flags.items():
        check_labels(source, vocabulary.labels, true_flags[truth_holder(source, sources)], matrix)
    for source, score in scores.items():
        ordered = scores_in_order(source, score.reshape(len(score), -1), scored[source], vocabulary)
        scores[source] = np.asfortranarray(ordered)
    outputs = {
        source: MultilabelOutputs.of(source, inputs, vocabulary, saved_flags.get(source), scores.get(source))
        for source in models(sources)
    }
    for source, why in outdated.items():
        outputs[source].why_no_scores = why
    return Decoded(true_flags, outputs, vocabulary)


def _check_separators(columns: dict[str, dict[SourceColumns, _Flags]], vocabulary: Vocabulary) -> None:
    """`clear road` may be one label or two."""
    every = [flags for by_source in columns.values() for flags in by_source.values()]
    certain = {label for flags in every if not flags.is_unparted for label in flags.labels or ()}
    certain.update(vocabulary.labels if vocabulary.is_declared else ())
    marks = {
        source.spec.separator
        for by_source in columns.values()
        for source in by_source
        if source.spec.separator
    }
    for role, by_source in columns.items():
        for source, flags in by_source.items():
            unsure = [label for label in flags.labels or () if label not in certain]
            for mark in {" ", *marks}.difference([source.spec.separator]):
                if parted := [
                    label for label in unsure if (label.split() if mark == " " else label.split(mark))[1:]
                ]:
                    raise source.error(
                        f"column {source.roles[role].columns[0]} holds {shorten(parted[0])}, which may be one label "
                        f"or several; if several, give {source.name} separator: {mark!r}, and if one, separator: ';'",
                        "separator",
                    )


def _check_undeclared(labels: list[str], every: list[_Flags]) -> None:
    if not labels:
        raise ModelgateError("no row has any label; list the labels under classes", "classes")
    listed = [label for flags in every if flags.from_lists for label in flags.labels or ()]
    if marks := [label for label in listed if spelling_key(label) in _NO_LABEL]:
        raise ModelgateError(
            f"{marks[0]} may mean that a row has no label: write [] for that or, if it is a label, list them all "
            "under classes",
            "classes",
        )
    if doubtful := lookalikes(labels) or unknown_marks(set(listed), given_by_models=listed):
        raise ModelgateError(
            f"the labels {listing(doubtful)} are ambiguous; if they are meant, list them under classes",
            "classes",
        )


def _in_order(source: SourceColumns, role: str, flags: _Flags, vocabulary: Vocabulary) -> Array:
    own = flags.labels or []
    lacking = [] if flags.from_lists else in_order(set(vocabulary.labels) - set(own))
    extra = in_order(set(own) - set(vocabulary.labels))
    if extra or lacking:
        fault = f"has {listing(extra)}" if extra else f"lacks {listing(lacking)}"
        raise source.error(
            f"{role} {fault}, but the labels are {vocabulary.listed()}; a mapping gives each label its column"
        )
    matrix = np.zeros((len(vocabulary.labels), len(flags.matrix)), bool)
    matrix[[vocabulary.places[label] for label in own]] = flags.matrix.T
    return matrix.T


def _flags(source: SourceColumns, role: str) -> _Flags:
    binding = source.roles[role]
    if binding.classes:
        columns = [_zero_or_one(source, name, role) for name in binding.columns]
        return _Flags(
            np.stack(columns).T, distinct_labels(rename(binding.classes, source.renames(role)), role)
        )
    (name,) = binding.columns
    column = source.column(name)
    vectors = to_numbers(column.cast(pl.String) if column.dtype == pl.Categorical else column)
    if vectors.dtype.is_nested() and not vectors.has_nulls():
        matrix = vectors.to_numpy()
        if matrix.shape[1] > 1 and ((matrix == 0) | (matrix == 1)).all():
            return _Flags(matrix == 1, None)
        if isinstance(column.dtype, pl.Array):
            source.numbers(name)
            raise source.error(f"column {name} ({role}) is an array that holds more than 0 and 1")
    return _from_lists(source, name, role, column)


def _zero_or_one(source: SourceColumns, name: str, role: str) -> Array:
    coded = source.labels(name, "labels")
    if others := [label for label in coded.labels if label not in ("0", "1")]:
        where = source.where(coded.rows_with(others))
        raise source.error(
            f"column {name} ({role}) must be 0 or 1, and holds {listing(others, 3)} at {where}"
        )
    return coded.places_in({"0": 0}, 1).view(bool)


def _from_lists(source: SourceColumns, name: str, role: str, column: pl.Series) -> _Flags:
    places, separator, is_unparted = None, source.spec.separator, False
    if not isinstance(column.dtype, pl.List):
        cells = source.labels(name, "labels")
        lists = [_split(cell, separator) for cell in cells.labels]
        is_unparted = not separator and all(
            each in ([], [cell]) for each, cell in zip(lists, cells.labels, strict=True)
        )
        column = pl.Series(lists, dtype=pl.List(pl.String))
        places = cells.codes
    lengths = column.list.len()
    if lengths.has_nulls():
        raise source.error(
            f"column {name} is blank at {source.where(lengths.is_null().to_numpy())}; write [] for no labels"
        )
    items = column.filter(lengths > 0).explode(empty_as_null=False)
    coded = encode(items).renamed(source.renames(role)) if len(items) else Coded([], [], np.zeros(0, int))
    if "" in coded.labels:
        raise source.error(f"column {name} has a blank label in its lists")
    if len(coded.labels) > MOST_LABELS:
        raise source.error(f"column {name} has more than the limit of {MOST_LABELS:,} labels in its lists")
    if len(coded.labels) > _FEW_LABELS and len(coded.labels) * source.length > MOST_CELLS:
        raise source.error(
            f"column {name} has {len(coded.labels):,} labels in {source.length:,} rows, over the limit of "
            f"{MOST_CELLS:,} for their product; save fewer rows, or only the labels that matter"
        )
    matrix = np.zeros((len(coded.labels), len(column)), bool)
    matrix[coded.codes, np.repeat(np.arange(len(column)), lengths.to_numpy())] = True
    flags = _Flags(matrix.T, coded.labels, from_lists=True, is_unparted=is_unparted)
    if set(coded.labels) <= {"0", "1", "..."}:
        # These may be the places of an array, and not the names of labels.
        if lengths.n_unique() == 1 and lengths[0] > 1 and "..." not in coded.labels:
            flags = _Flags(coded.rows_with(["1"]).reshape(len(column), -1), None)
        elif np.count_nonzero(matrix) < len(items):
            raise source.error(
                f"column {name} holds arrays of 0 and 1 that are shortened or of different lengths"
            )
    if places is not None:
        flags.matrix = flags.matrix.T.take(places, axis=1).T
    return flags


def _split(cell: str, separator: str | None) -> list[str]:
    """A list of labels as Python, NumPy or a person writes it: `['a', 'b']`, `[1 2]`, `a;b`."""
    if called := _SET.fullmatch(cell):
        cell = called[1] or "[]"
    if cell[0] + cell[-1] not in ("[]", "()", "{}"):
        if separator is None:
            return re.split(r"[,;|]", cell)
        return cell.split() if separator == " " else cell.split(separator)
    inside = _NUMPY_SCALAR.sub(r"\1", cell[1:-1]).strip().removesuffix(",")
    if inside.startswith(("'", '"')) or inside.endswith(("'", '"')):
        return ["".join(forms) for forms in _ITEM.findall(inside)]
    if separator and separator.strip() and separator in inside:
        return inside.split(separator)
    return inside.split(",") if "," in inside else inside.split()


def check_labels(source: SourceColumns, labels: list[str], truth: Array, predicted: Array) -> None:
    """Refuse a label that a model spells its own way. The matrices have a column for each of `labels`."""
    support, is_predicted = np.count_nonzero(truth, axis=0), predicted.any(axis=0)
    never_true = np.flatnonzero(is_predicted & (support == 0) & ~np.isin(labels, renamed_to(source)))
    for k in np.flatnonzero(~is_predicted & (support >= FEWEST_ROWS)) if len(never_true) else ():
        together = np.count_nonzero(predicted[np.ix_(truth[:, k], never_true)], axis=0)
        if together.max() >= FEWEST_ROWS and 2 * together.max() > support[k]:
            raise misspelled(source, {labels[never_true[together.argmax()]]: labels[k]})
