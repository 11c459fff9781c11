"""What the report shows of transcripts: the commonest wrong words, and how errors spread over utterances."""

import re
from collections import Counter
from collections.abc import Iterator

import numpy as np

from ...data import UNWEIGHTED_LABELS, Dataset
from ...data.columns import holders_of
from ...record.analysis import Histogram, RowList, Section
from ...stats import Array
from ...stats.arrays import totals
from ...text import shorten
from .metrics import Transcripts, as_transcripts
from .texts import as_column

_LISTED = 15
# Words are aligned in Python, so of a large set only about this many are.
_WORDS_ALIGNED = 100_000
# A word in fewer different texts than this may be a name or another private detail.
_COMMON = 5
_RARE, _NOTHING = "(a rare word)", "(nothing)"
_BINS = 10


def _models(dataset: Dataset) -> dict[str, Transcripts]:
    names = [
        name for name in ("predictions", "baseline") if dataset.examples_of.get(name) is dataset.examples
    ]
    return {name: as_transcripts(dataset.whole(name, UNWEIGHTED_LABELS)) for name in names}


def error_rates(dataset: Dataset) -> Section:
    shares = {}
    for name, sample in _models(dataset).items():
        bins = (sample.losses * _BINS).clip(max=_BINS - 1).astype(int)
        shares[name] = (totals(bins, _BINS, sample.rows.count) / sample.rows.total).round(5).tolist()
    return Section(
        "Word error rate of each utterance",
        "The last bar holds all higher rates too.",
        histogram=Histogram(np.linspace(0, 1, _BINS + 1).tolist(), shares),
        unit="word error rate",
    )


def wrong_words(dataset: Dataset) -> Iterator[Section]:
    models = _models(dataset)
    sample = models["predictions"]
    length = sample.rows.length
    rows = np.sort(
        sample.shuffle[: 1 + int(length * _WORDS_ALIGNED / max(sample.tally("word").lengths.sum(), 1))]
    )
    shown = (
        None
        if _asks_for_texts(dataset)
        else _common_words(sample.truth[rows]) | _common_words(sample.labels[rows])
    )
    own, *others = tallies = [_mix_ups(each, rows, shown) for each in models.values()]
    if not own:
        return
    commonest = sorted(own, key=lambda pair: (-own[pair], pair))[:_LISTED]
    cells = [[*map(shorten, pair), *(f"{each[pair]:,}" for each in tallies)] for pair in commonest]
    notes = [f"Counted in {len(rows):,} of the {length:,} utterances."] * (len(rows) < length)
    if any(_RARE in pair for pair in commonest):
        notes.append("Rare words may be private: to see them, list the truth's column under features.")
    columns = ["true word", "written as", "times", *["baseline"] * len(others)]
    yield Section("Commonest wrong words", " ".join(notes), RowList(len(own), columns, cells))


def _asks_for_texts(dataset: Dataset) -> bool:
    holders = (
        each for name in dataset.inputs.features for each in holders_of(name, dataset.examples.sources)
    )
    return any("truth" in source.roles and name in source.roles["truth"].columns for source, name in holders)


def _common_words(texts: Array) -> set[str]:
    uses = Counter(word for text in as_column(texts).unique() for word in set(text.split()))
    return {word for word, times in uses.items() if times >= _COMMON and not re.search(r"[\d@]", word)}


def _mix_ups(sample: Transcripts, rows: Array, shown: set[str] | None) -> Counter[tuple[str, str]]:
    """How often each true word was written as each other one. Words that are not `shown` count as one."""
    from rapidfuzz.distance import Levenshtein

    def name(word: str) -> str:
        return word if shown is None or word in shown else _RARE

    found: Counter[tuple[str, str]] = Counter()
    for row in rows[sample.losses[rows] > 0].tolist():
        true, said = sample.truth[row].split(), sample.labels[row].split()
        for edit in Levenshtein.editops(true, said):
            lost = _NOTHING if edit.tag == "insert" else name(true[edit.src_pos])
            written = _NOTHING if edit.tag == "delete" else name(said[edit.dest_pos])
            found[lost, written] += 1 if sample.rows.count is None else int(sample.rows.count[row])
    return +found
