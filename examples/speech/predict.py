"""Make up voice commands, and what two recognisers heard. The new one is worse over the phone."""

import random
from pathlib import Path

import polars as pl

OPENINGS = ["please", "could you", "i want to", "now"]
ACTIONS = ["turn on the lights", "turn off the heating", "set a timer for two minutes", "play the news"]
PLACES = ["in the kitchen", "in the hall", "upstairs", "in their room", "right now"]
SOUNDS_LIKE = {
    "two": "to",
    "for": "four",
    "their": "there",
    "off": "of",
    "hall": "whole",
    "the": "a",
    "in": "",
}

chance = random.Random(0)


def heard(text: str, error_rate: float) -> str:
    words = (SOUNDS_LIKE.get(word, word) if chance.random() < error_rate else word for word in text.split())
    return " ".join(filter(None, words)).capitalize() + "."


rows = []
for number in range(200):
    said, speaker = " ".join(map(chance.choice, (OPENINGS, ACTIONS, PLACES))), number // 5
    channel = "phone" if speaker % 4 == 0 else "room"
    new, old = heard(said, 0.45 if channel == "phone" else 0.05), heard(said, 0.2)
    rows.append((f"u{number}", f"s{speaker}", channel, said, new, old))
table = pl.DataFrame(rows, ["id", "speaker", "channel", "y_true", "y_pred", "old"], orient="row")
table.drop("old").write_csv(Path(__file__).with_name("candidate.csv"))
table.select("id", y_pred="old").write_csv(Path(__file__).with_name("production.csv"))
