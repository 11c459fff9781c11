"""Seeded synthetic transcripts."""

import numpy as np
import polars as pl

_VOCABULARY = 20_000


def transcripts(utterances: int) -> pl.DataFrame:
    """Of 3 to 27 words, drawn by Zipf's law. About one word in ten is wrong or left out."""
    random = np.random.default_rng(0)
    letters = random.choice(list("abcdefghijklmnopqrstuvwxyzé"), (_VOCABULARY, 8))
    vocabulary = pl.Series(["".join(word[: random.integers(2, 9)]) for word in letters])
    owner = np.arange(utterances).repeat(random.integers(3, 28, utterances))
    true, luck = random.zipf(1.2, len(owner)) % _VOCABULARY, random.random(len(owner))
    said = np.where(luck < 0.08, random.integers(_VOCABULARY, size=len(owner)), true)
    words = {
        "y_true": vocabulary.gather(true),
        "y_pred": vocabulary.gather(said).set(pl.Series(luck > 0.98), None),
    }
    return (
        pl.DataFrame({"id": owner, **words}).group_by("id", maintain_order=True).agg(pl.all().str.join(" "))
    )
