"""Rows that are not one example each: splits, stacked models, resamples and plain duplicates."""

import re
from collections.abc import Collection
from shlex import quote

import polars as pl

from ...data.splits import TRAINING, only_some_say_train
from ...spec import flow
from ...text import listing, words
from . import names
from .flags import NONE
from .row_roles import counts_up, is_key
from .saved import Saved
from .truth import Truth

_MOST_BLOCKS = 200
_TEST = {"test", "testing", "holdout"}
_SPLITS = TRAINING | _TEST | {"val", "valid", "validation", "dev", "eval", "calibration"}
# How caret and tidymodels name resamples that overlap: `Fold1.Rep2`, `Resample07`, `Bootstrap07`.
_OVERLAPPING = re.compile(r"(?i)(?:^|\.)(?:rep|repeat|resample|bootstrap)\d+$")


def check_one_split(file: Saved, truth: Truth) -> None:
    for name in file.at_hand:
        is_truth = name in file.find_any(truth.columns)
        if (
            not (is_truth or names.may_be_predicted(name))
            and _is_grouping(file, name)
            and _is_split(file, name)
        ):
            doubt = f"{name} has {_values(file, name)}, so the file holds several splits"
            raise file.question(doubt, f"{_keep_one(file, [name])} to keep one, or list each that is meant")


def check_one_row_each(
    file: Saved, ids: list[str], truth: Truth, taken: Collection[str], may_pool: bool, notes: list[str]
) -> None:
    """`taken` are the columns of the truth and of the model's output.

    `may_pool` is false if another file has fewer rows, so that these could not all be paired.
    """
    if file.flags.names_ids:
        return
    free = [name for name in file.at_hand if name not in taken and file.is_plain(name)]
    groupings = [name for name in free if _is_grouping(file, name)]
    is_plain = truth.is_in(file) and not truth.has_label_sets
    answers = file.column(truth.columns[0]) if is_plain else None
    group = file.flags.columns("group")
    has_id = bool(ids) and not (names.may_be_counter(ids[0]) and counts_up(file.column(ids[0])))
    repeated = [
        name for name in free if names.may_identify(name) and name not in ids and _repeats(file, name, ids)
    ]
    for name in sorted(repeated, key=lambda name: -file.column(name).n_unique()):
        if not _is_doubtful(file, name, answers, has_id, free):
            if group is None and not names.may_be_counter(name):
                notes.append(f"{flow(name)} repeats; if rows that share it are related, pass --group-column.")
        elif not (may_pool and _is_explained(file, name, group)):
            raise _ask_about_id(file, name, [each for each in groupings if each != name], free, may_pool)
    for name in groupings:
        is_resample = names.is_resample(name) or _has_resamples(file, name)
        if group and may_pool and (is_resample or name in file.find_any(group)):
            continue
        if _is_stack(file, name, answers, has_id):
            raise file.question(
                f"{name} has {_values(file, name)}, and each may hold the same examples again",
                f"{_keep_one(file, [name])} to keep one"
                + f", or {_no_id(file, 'no example comes twice')}" * may_pool,
            )
        if is_resample:
            notes.append(f"The rows of every {flow(name)} are pooled, as if no example came twice.")


def _is_grouping(file: Saved, name: str) -> bool:
    """Whether it has a few values, among which no `where` has chosen."""
    sample = file.sample(name)
    is_free = name not in file.where and file.is_plain(name)
    return is_free and 1 < sample.n_unique() <= min(_MOST_BLOCKS, len(sample) / 2)


def _values(file: Saved, name: str) -> str:
    return listing(file.labels(name).values(), 4)


def _is_split(file: Saved, name: str) -> bool:
    own = set(words(name))
    if own & _SPLITS and own <= _SPLITS | {"is", "in"}:
        return file.is_flag(name)
    if file.sample(name).dtype.is_numeric():
        return False
    if names.is_split(name) and only_some_say_train(filter(None, file.labels(name))):
        return True
    found = [splits for label in file.labels(name) if (splits := _SPLITS.intersection(words(label)))]
    return len(set().union(*found)) > 1 and (names.is_split(name) or any(TRAINING & each for each in found))


def _has_resamples(file: Saved, name: str) -> bool:
    return not file.sample(name).dtype.is_numeric() and any(map(_OVERLAPPING.search, file.labels(name)))


def _keep_one(file: Saved, columns: list[str]) -> str:
    """With the test split, or else the last value, as of the last epoch. A baseline gets the first."""
    conditions = []
    for name in columns:
        values = file.column(name).drop_nulls().unique(maintain_order=True).cast(pl.String).to_list()
        values += [label for label in file.labels(name) if _TEST.intersection(words(label))]
        if set(words(name)) & _SPLITS and file.is_flag(name):
            values.append("0" if TRAINING.intersection(words(name)) else "1")
        if file.flags.source == "baseline" and not _is_split(file, name):
            values.reverse()
        conditions.append(quote(f"{name}={values[-1]}"))
    return f"{file.flag('where')} {' '.join(conditions)}"


def _no_id(file: Saved, condition: str) -> str:
    if file.flags.is_alone:
        return f"--id-column {NONE} if {condition}"
    return f"--id-column {NONE} if {condition} and the files have their rows in the same order"


def _repeats(file: Saved, name: str, ids: list[str]) -> bool:
    """With few values, as `store_id` may have, a column is a category and not an id."""
    column = file.column(name).drop_nulls()
    distinct = column.n_unique()
    is_id = distinct**2 > len(column) or (words(name) == ("id",) and not ids)
    return distinct < len(column) and is_id and not file.has_fractions(name)


def _is_doubtful(file: Saved, name: str, answers: pl.Series | None, has_id: bool, free: list[str]) -> bool:
    """Whether rows that share this id may be one example."""
    if words(name) == ("id",):
        return True
    if has_id:
        return False
    column = file.column(name)
    if answers is not None and pl.DataFrame([column, answers]).n_unique() == column.n_unique():
        return True
    keys = (each for each in free if is_key(file, each) and not counts_up(file.column(each)))
    return not names.may_be_counter(name) and not any(keys)


def _is_explained(file: Saved, name: str, group: list[str] | None) -> bool:
    if not group:
        return group is not None
    columns = file.find_any(group)
    return name in columns or _identify_rows(file, [name, *columns])


def _distinct(file: Saved, columns: list[str]) -> int:
    return pl.DataFrame([file.column(name) for name in columns]).n_unique()


def _identify_rows(file: Saved, columns: list[str]) -> bool:
    return _distinct(file, columns) == file.length


def _telling_apart(file: Saved, name: str, others: list[str]) -> list[str]:
    """The fewest of `others` that a greedy search finds to identify a row together with `name`, if any do."""
    chosen = [name]
    if not _identify_rows(file, [name, *others]):
        return []
    while not _identify_rows(file, chosen):
        left = [each for each in others if each not in chosen]
        chosen.append(max(left, key=lambda each: (_distinct(file, [*chosen, each]), names.is_stack(each))))
    return chosen[1:]


def _ask_about_id(file: Saved, name: str, groupings: list[str], free: list[str], may_pool: bool) -> Exception:
    other_ids = [each for each in free if names.is_id(each) and each not in (name, *groupings)]
    apart = _telling_apart(file, name, groupings)
    key = apart or _telling_apart(file, name, [each for each in other_ids if not is_key(file, each)])
    to_pick = [each for each in apart if not (names.is_resample(each) or _has_resamples(file, each))]
    answers = [
        f"{_keep_one(file, to_pick)} to keep one model or split" if to_pick else "",
        f"--group-column {quote(name)} if rows that share it belong together",
        f"{file.flag('id-column')} {' '.join(map(quote, [name, *key]))} if each row is another example"
        if key
        else _no_id(file, "each row is another example"),
    ]
    if not may_pool:
        answers = [
            f"{_keep_one(file, apart)} to keep one" if apart else f"a file with one row for each {name}"
        ]
    column = file.column(name).drop_nulls()
    doubt = f"{name} repeats ({column.n_unique():,} values in {len(column):,} rows)"
    doubt += f", once for each {listing(apart)}" if apart else ", so an example may be counted twice"
    return file.question(doubt, ", or ".join(filter(None, answers)))


def _is_stack(file: Saved, name: str, answers: pl.Series | None, has_id: bool) -> bool:
    """Whether the blocks of rows with one value of `name` look like the same examples over again."""
    if not has_id and _has_resamples(file, name):
        return True
    column = file.column(name)
    if not names.is_stack(name) and (answers is None or len(column) % file.sample(name).n_unique()):
        return False
    sizes = column.unique_counts().to_numpy()
    # One model may have failed on a few rows.
    is_model = names.is_of_training(name) or (names.is_model(name) and sizes.max() <= 1.05 * sizes.min())
    if is_model and not has_id:
        return True
    if sizes.min() < sizes.max() or (has_id and (answers is None or not names.is_model(name))):
        return False
    if answers is None:
        return True
    first, *others = (block.to_series(1) for block in pl.DataFrame([column, answers]).partition_by(name))
    if names.is_stack(name):
        return all(first.sort().equals(each.sort()) for each in others)
    return all(map(first.equals, others)) and _is_irregular(first)


def _is_irregular(answers: pl.Series) -> bool:
    """Sorted or alternating labels are the same in every block of a balanced design too."""
    runs = answers.rle().struct.field("len")
    return answers.n_unique() > 20 or (len(runs) > 2 * answers.n_unique() + 6 and runs.n_unique() > 3)
