"""Training rows that are saved among the held-out ones, which would flatter any model."""

import re
from collections.abc import Callable, Iterable

import polars as pl

from ..text import words
from .columns import SourceColumns, holders_of

#: The last word in the name of a column that says which split a row is in.
SPLIT_NAMES = {"split", "set", "subset", "dataset", "partition", "phase", "stage"}
TRAINING = {"train", "training"}
_TRAINING_FLAGS = (["is", "train"], ["is", "training"])
#: A column with more distinct values than this is not one of splits.
MOST_SPLITS = 50


def split_columns(sources: Iterable[SourceColumns]) -> list[str]:
    """Those whose name says that they may be one."""
    names = (name for source in sources for name in source.table.columns)
    return list(
        dict.fromkeys(name for name in names if _is_flag(name) or SPLIT_NAMES.intersection(_words(name)[-1:]))
    )


def texts_in(source: SourceColumns, name: str) -> list[str]:
    """The distinct texts of a column, up to one more than `MOST_SPLITS`."""
    column = source.column(name)
    if not (column.dtype in (pl.String, pl.Categorical, pl.Enum, pl.Boolean) or column.dtype.is_integer()):
        return []
    return column.unique().head(MOST_SPLITS + 1).cast(pl.String).fill_null("").to_list()


def mixed_splits(
    sources: list[SourceColumns], read: Callable[[SourceColumns, str], list[str]] = texts_in
) -> list[str]:
    """The columns that mark only some rows as training rows, unless a source has chosen rows by them."""
    mixed = []
    for name in split_columns(sources):
        holders = holders_of(name, sources)
        if not any(found in source.where_by_column or source.has_role(found) for source, found in holders):
            mixed += [found for source, found in holders if _is_mixed(found, read(source, found))]
    return mixed


def _is_mixed(name: str, texts: list[str]) -> bool:
    return len(texts) <= MOST_SPLITS and (len(texts) > 1 if _is_flag(name) else only_some_say_train(texts))


def only_some_say_train(texts: Iterable[str]) -> bool:
    return len({TRAINING.isdisjoint(_words(text)) for text in texts}) > 1


def _is_flag(name: str) -> bool:
    return _words(name) in _TRAINING_FLAGS


def _words(text: str) -> list[str]:
    """Without numbers, so that `split_2` and `train1` count too."""
    return re.findall("[a-z]+", " ".join(words(text)))
