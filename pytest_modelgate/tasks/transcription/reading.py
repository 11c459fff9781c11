"""From columns to texts, and the signs that a file holds more than its texts."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from typing import ClassVar

import numpy as np
import polars as pl

from ...data import Decoded, Outputs, SourceColumns
from ...data.outputs import ENOUGH_ROWS, NO_REFERENCE, having, models, single_column, truth_holder
from ...spec import Inputs, Threshold
from ...stats import Array, Need, RowWeights, Sample
from ...tables.dtypes import is_text
from ...text import counted, number
from .metrics import Transcripts, as_transcripts
from .texts import LONGEST, as_column, count_edits, folded, require_rapidfuzz, tidied

# Enough lines to tell an id from a word.
_LINES_LOOKED_AT = 200
#: Where an id may stand on a line of text.
LEADING_ID, _TRAILING_ID = r"^([^\s,;|]+)", r"\(([^\s()]+)\)$"


@dataclass(eq=False)
class TextOutputs(Outputs):
    """`predicted` holds the texts before `normalize`, which is how a baseline keeps them."""

    normalize: Sequence[str] = ()
    shows_answers: ClassVar[bool] = False

    def __post_init__(self) -> None:
        self._whole: tuple[Array, Transcripts] | None = None

    def sample(
        self, truth: Array, rows: RowWeights, needs: Sequence[Need], threshold: Threshold | None
    ) -> Sample:
        if self._whole is None or self._whole[0] is not truth:
            true, said = (folded(each, self.normalize) for each in (truth, self.labels(None)))
            self._whole = truth, Transcripts(rows, true, said)
        sample = self._whole[1].take(slice(None), rows)
        return sample if needs else replace(sample, predicted=None)

    def check_as_reference(self, sample: Sample) -> None:
        """A baseline that writes in capitals, where the truth does not, would be beaten by any model."""
        if sample.predicted is None or sample.rows.length < ENOUGH_ROWS:
            return
        edits, lengths = as_transcripts(sample).tally("character")
        if edits.sum() <= lengths.sum() / 2 or not lengths.any():
            return
        true, said = (folded(each, ["case"]) for each in (sample.truth, sample.labels))
        if count_edits(true, said, "character").edits.sum() < edits.sum() / 2:
            raise self.source.error(
                f"{self.source.name} has a cer of {number(edits.sum() / lengths.sum())}, mostly from letter case: "
                f"set normalize: [case]. {NO_REFERENCE}"
            )

    def to_save(self, values: Array, labels: object) -> pl.Series:
        return as_column(values)


def decode(sources: list[SourceColumns], inputs: Inputs) -> Decoded:
    require_rapidfuzz()
    truth = {source: _texts(source, "truth") for source in having("truth", sources)}
    said = {source: _texts(source, "predicted") for source in models(sources)}
    for source, texts in said.items():
        holder = truth_holder(source, sources)
        for each in (holder, source):
            if each.table.unnamed and each.ids is None and each.spec.format != "lines":
                _check_no_ids(each, truth[holder], texts)
    return Decoded(
        {source: texts.to_numpy() for source, texts in truth.items()},
        {
            source: TextOutputs(source, texts.to_numpy(), normalize=inputs.normalize)
            for source, texts in said.items()
        },
    )


def _texts(source: SourceColumns, role: str) -> pl.Series:
    name = single_column(source, role)
    column = source.column(name)
    filled = column.fill_nan(None) if column.dtype.is_float() else column
    if not (is_text(column.dtype) or column.dtype.is_integer() or filled.null_count() == len(column)):
        raise source.error(
            f"column {name} ({role}) must hold one text in each row, not {column.dtype}: save it as text"
        )
    texts = tidied(filled.cast(pl.String).fill_null(""))
    if (is_long := texts.str.len_chars() > LONGEST).any():
        raise source.error(
            f"column {name} is beyond the limit of {LONGEST:,} characters at {source.where(is_long.to_numpy())}; "
            "split it into shorter parts"
        )
    return texts


def drop_empty_rows(source: SourceColumns) -> None:
    """A row of blanks is silence, unless rows have ids and it has none."""
    if "id" in source.roles and source.column(source.roles["id"].columns[0]).has_nulls():
        columns = [source.column(name) for binding in source.roles.values() for name in binding.columns]
        source.take(np.flatnonzero(np.any([column.is_not_null().to_numpy() for column in columns], axis=0)))


def drop_surplus_lines(sources: Collection[SourceColumns]) -> list[str]:
    """Blank lines at the end of a file are silence only as far as the other files go. Gives notes."""
    by_position = [source for source in sources if source.spec.paired and "id" not in source.roles]
    length, notes = min((source.length for source in by_position), default=0), []
    for source in by_position:
        if source.table.unnamed and source.length > length:
            surplus = source.column(source.table.columns[0])[length:]
            if is_text(surplus.dtype) and (tidied(surplus.cast(pl.String).fill_null("")) == "").all():
                notes.append(
                    f"{counted(len(surplus), 'blank line')} at the end of {source.table.name} left out"
                )
                source.take(np.arange(length))
    return notes


def holds_ids(lines: pl.Series, pattern: str) -> bool:
    """Whether each line has a word of its own in this place, which is no ordinary word."""
    lines = lines.head(_LINES_LOOKED_AT).str.strip_chars()
    lines = lines.filter(lines != "")
    words = lines.str.extract(pattern)
    if len(lines) < 2 or words.has_nulls() or words.is_duplicated().any() or (words == lines).all():
        return False
    # The first line may be a header.
    return (
        pattern == _TRAILING_ID
        or bool(words[1:].str.contains(r"[\d_/]").all())
        or len(lines) >= 2 * ENOUGH_ROWS
    )


def _check_no_ids(source: SourceColumns, truth: pl.Series, predicted: pl.Series) -> None:
    """Ids that are read as words are always right, and would lower the error rate."""
    for pattern, place in ((LEADING_ID, "start"), (_TRAILING_ID, "end")):
        if holds_ids(truth, pattern) and holds_ids(predicted, pattern):
            true_ids, ids = (texts.str.extract(pattern).drop_nulls().sort() for texts in (truth, predicted))
            if true_ids.equals(ids):
                raise source.error(
                    f"every line seems to {place} with an id, which would count as a right word. Save lines of an "
                    "id, a space and the text, and give each source format: kaldi or, if these are words, "
                    "format: lines",
                    "format",
                )
