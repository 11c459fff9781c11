"""Texts in the form in which they are compared, and the edits between them."""

from collections.abc import Collection, Sequence
from itertools import pairwise
from typing import Literal, NamedTuple

import numpy as np
import polars as pl

from ...errors import ModelgateError
from ...stats import Array

Unit = Literal["word", "character"]
#: In characters. The time that a distance takes grows with the square of this.
LONGEST = 500_000
# Each distinct word of a block stands as one character, of which Unicode has 1.1 million. A block holds at most
# this many words, and those of one more pair of texts.
_BLOCK_WORDS = 500_000
# Threads take longer to start than fewer pairs take to compare.
_PAIRS_FOR_THREADS = 2_000


class EditCounts(NamedTuple):
    """For each utterance, the fewest insertions, deletions and substitutions, and the length of its true text."""

    edits: Array
    lengths: Array


def tidied(texts: pl.Series) -> pl.Series:
    """In NFC, with one space between words and none around them."""
    if texts.str.contains(r"[^\S ]|  |^ | $").any():
        texts = texts.str.replace_all(r"\s+", " ").str.strip_chars(" ")
    # Below the combining marks, every character is in NFC as it is.
    return texts.str.normalize("NFC") if texts.str.contains(r"[^\x00-\u02ff]").any() else texts


def folded(texts: Array, normalize: Collection[str]) -> Array:
    """Without the differences that `normalize` lists."""
    if not normalize:
        return texts
    column = as_column(texts)
    if "case" in normalize:
        column = column.str.to_lowercase()
    if "punctuation" in normalize:
        column = column.str.replace_all(r"\p{P}", "")
    return tidied(column).to_numpy()


def as_column(texts: Array) -> pl.Series:
    return pl.Series(texts.tolist(), dtype=pl.String)


def require_rapidfuzz() -> None:
    try:
        from rapidfuzz.process import cpdist  # noqa: F401
    except ImportError:
        raise ModelgateError(
            "task: transcription needs the extra transcription; run `pip install 'rapidfuzz>=3.9.7'`"
        ) from None


def count_edits(truth: Array, predicted: Array, unit: Unit) -> EditCounts:
    true, said = as_column(truth), as_column(predicted)
    lengths, said_lengths = _lengths(true, unit), _lengths(said, unit)
    # Against an empty text, everything is an insertion or a deletion.
    edits = np.abs(lengths - said_lengths)
    rows = np.flatnonzero((true != said).to_numpy() & (lengths > 0) & (said_lengths > 0))
    if unit == "character":
        edits[rows] = _distances(truth[rows].tolist(), predicted[rows].tolist())
    elif len(rows):
        blocks = np.cumsum(lengths[rows] + said_lengths[rows]) // _BLOCK_WORDS
        for block in np.split(rows, np.flatnonzero(np.diff(blocks)) + 1):
            spelled = _words_as_characters(pl.concat([true.gather(block), said.gather(block)]))
            edits[block] = _distances(spelled[: len(block)], spelled[len(block) :])
    return EditCounts(edits, lengths)


def _lengths(texts: pl.Series, unit: Unit) -> Array:
    if unit == "character":
        return texts.str.len_chars().to_numpy().astype(float)
    return np.asarray(texts.str.count_matches(" ", literal=True).to_numpy() + (texts != "").to_numpy(), float)


def _words_as_characters(texts: pl.Series) -> list[str]:
    """Comparing such strings is several times as fast as comparing lists of words."""
    words = texts.str.split(" ")
    codes = words.explode(empty_as_null=False).cast(pl.Categorical(pl.Categories.random())).to_physical()
    joined = codes.to_numpy().astype("<u4").tobytes().decode("utf-32-le", "surrogatepass")
    return [joined[start:end] for start, end in pairwise([0, *words.list.len().cum_sum().to_list()])]


def _distances(first: Sequence[str], second: Sequence[str]) -> Array:
    from rapidfuzz.distance import Levenshtein
    from rapidfuzz.process import cpdist

    workers = -1 if len(first) >= _PAIRS_FOR_THREADS else 1
    return np.asarray(cpdist(first, second, scorer=Levenshtein.distance, workers=workers))
