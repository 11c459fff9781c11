"""Columns that are worth slicing by, and safe to show in a report."""

from collections.abc import Collection

import polars as pl

from ...tables import fold
from ...text import words
from . import names
from .saved import Saved
from .truth import Truth

_MOST = 12
_MOST_CATEGORIES = 50
_LONGEST_CATEGORY = 40


def guess_features(files: list[Saved], truth: Truth, taken: Collection[str]) -> list[str]:
    seen = {*map(fold, taken), *map(fold, truth.labels)}
    subject = names.without_truth(truth.columns[0])
    features = []
    for file in files:
        for name in () if file.unnamed or file.is_numbered else file.at_hand:
            is_about_truth = bool(subject) and subject <= set(words(name))
            is_ruled_out = fold(name) in seen or is_about_truth or names.is_unfit_to_show(name)
            if (
                not is_ruled_out
                and _is_measure_or_category(file, name)
                and not _gives_away(truth, file, name)
            ):
                features.append(name)
            seen.add(fold(name))
    return features[:_MOST]


def _is_measure_or_category(file: Saved, name: str) -> bool:
    sample = file.sample(name).drop_nulls()
    if not file.is_plain(name) or file.is_vector(name):
        return False
    if (distinct := sample.n_unique()) < 2:
        return False
    if file.numbers(name).count() >= 0.9 * len(sample):
        # Whole numbers that never repeat are an id, whatever their name.
        return distinct < len(sample) or file.has_fractions(name)
    is_short = (sample.cast(pl.String).str.len_chars() <= _LONGEST_CATEGORY).all()
    return is_short and distinct <= min(_MOST_CATEGORIES, len(sample) / 4)


def _gives_away(truth: Truth, file: Saved, name: str) -> bool:
    """Whether it is the truth in other words."""
    return truth.is_in(file) and not truth.has_label_sets and file.is_recoding(name, truth.columns[0])
