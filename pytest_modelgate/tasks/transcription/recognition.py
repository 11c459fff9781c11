"""For `init`: telling files of transcripts, and their columns."""

import re
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

import polars as pl

from ...data.recognition import Recognised, SavedFile
from ...data.roles import DEFAULTS
from ...errors import ModelgateError
from ...tables import Table
from ...tables.formats import format_by_name
from ...text import listing
from .reading import LEADING_ID, holds_ids

# Those that say which role they have come first.
_EITHER = ("transcript", "transcription", "text", "sentence")
_NAMES = {
    "truth": (
        "y_true",
        "reference",
        "references",
        "ref",
        "ground_truth",
        "truth",
        "gt",
        "target",
        *_EITHER[::-1],
    ),
    "predicted": (
        *(
            "y_pred",
            "hypothesis",
            "hypotheses",
            "hyp",
            "pred_text",
            "prediction",
            "predictions",
            "predicted",
            "pred",
        ),
        *_EITHER,
    ),
    "id": ("id", "utt_id", "utterance_id", "audio_filepath", "audio_path", "file_name"),
    "group": ("speaker", "speaker_id", "client_id"),
}
_ROWS_LOOKED_AT = 200


def recognise(files: Mapping[str, SavedFile], is_named: bool) -> Recognised | None:
    holder = "truth" if "truth" in files else "predictions"
    if not (is_named or _may_hold_sentences(files[holder].start)):
        return None
    found, tables = Recognised(), {}
    for name, file in files.items():
        roles = [*["truth"] * (name == holder), *["predicted"] * (name != "truth")]
        try:
            found.sources[name], tables[name] = _reading(file, roles)
        except ModelgateError:
            return None
    columns = {name: keys["columns"] for name, keys in found.sources.items()}
    with suppress(KeyError):
        true, said = (
            _some(tables[name], "value" if tables[name].unnamed else columns[name][role])
            for name, role in ((holder, "truth"), ("predictions", "predicted"))
        )
        is_named = is_named or _are_transcripts(true, said)
        if len(true) and len(said) and (normalize := list(dict.fromkeys(_one_sided(true, said)))):
            found.settings["normalize"] = normalize
            found.notes.append(
                f"The truth and the predictions differ in {listing(normalize)} throughout, so that is ignored."
            )
    if not is_named:
        return None
    ids = {name: file.find(*_NAMES["id"]) for name, file in files.items() if not tables[name].unnamed}
    if len(ids) == len(files) and all(id and _is_key(tables[name], id) for name, id in ids.items()):
        for name, id in ids.items():
            columns[name]["id"] = id
    speaker = None if tables[holder].unnamed else files[holder].find(*_NAMES["group"])
    if speaker and _has_several(tables[holder], speaker):
        columns[holder]["group"] = speaker
        found.notes.append(f"Utterances with the same {speaker} are taken as one group.")
    for name, own in columns.items():
        found.sources[name]["columns"] = {
            role: each for role, each in own.items() if each != DEFAULTS.get(role)
        }
        found.notes += [
            f"The {role} texts of {files[name].path} are in column {own[role]}."
            for role in ("truth", "predicted")
            if role in found.sources[name]["columns"]
        ]
    return found


def _may_hold_sentences(start: bytes) -> bool:
    """Spares a text file of labels and numbers a pass over its rows."""
    return not start or b"\0" in start or len(re.findall(rb"[^\s,:;] \S", start)) > len(start) / 1000


def _reading(file: SavedFile, roles: list[str]) -> tuple[dict[str, Any], Table]:
    """The keys of the file's source, and the table that they give."""
    columns = {role: name for role, name in file.given.get("columns", {}).items() if isinstance(name, str)}
    if "format" not in file.given and format_by_name(file.path) in ("text", None) and b"\0" not in file.start:
        lines = pl.Series(file.start.decode(errors="replace").splitlines(), dtype=pl.String)
        is_table = len(roles) > 1 or "header" in file.given or any(role in columns for role in roles)
        if len(lines) and not is_table and not _starts_with_names(lines[0]):
            format = "kaldi" if holds_ids(lines.head(-1) if len(lines) > 10 else lines, LEADING_ID) else None
            keys = {"format": format or "lines"} if format or not format_by_name(file.path) else {}
            return keys | {"columns": {}}, file.open(format=format or "lines")
    table = file.table or file.open()
    for role in roles:
        if name := file.find(
            *(name for name in _NAMES[role] if name not in map(str.lower, columns.values()))
        ):
            columns.setdefault(role, name)
    return {"columns": {role: columns[role] for role in roles if role in columns}}, table


def _starts_with_names(line: str) -> bool:
    cells = line.lower().replace(",", "\t").split("\t")
    return cells[0].startswith("y_") or (
        len(cells) > 1 and any(cell in _NAMES["truth"] + _NAMES["predicted"] for cell in cells)
    )


def _some(table: Table, name: str) -> pl.Series:
    column = table.read({name: "feature"}).to_series() if name in table.columns else pl.Series()
    return (
        column.head(_ROWS_LOOKED_AT).fill_null("")
        if column.dtype == pl.String
        else pl.Series(dtype=pl.String)
    )


def _are_transcripts(true: pl.Series, said: pl.Series) -> bool:
    """Whether these are sentences, in the same words on both sides, and neither labels nor lists of tags."""
    texts, heard = ([text.lower().split() for text in side if text] for side in (true, said))
    words, said_words = ([word for text in side for word in text] for side in (texts, heard))
    if len(texts) < 3 or len(words) < 2.5 * len(texts) or len(said_words) < len(words) / 2:
        return False
    vocabulary, distinct = set(words), true.n_unique()
    # Labels recur, and a classifier says few things that are never true.
    are_labels = distinct < 0.8 * len(texts) and len(set(said) - set(true)) < max(10, distinct / 2)
    are_separated = sum(word[-1] in ",;|]" for word in words) > len(words) / 3
    # Tags are few, and none stands twice in a row's list.
    are_tags = len(vocabulary) < min(len(words) / 2, 60) and all(
        len(set(text)) == len(text) for text in texts
    )
    is_same_language = sum(word in vocabulary for word in said_words) > len(said_words) / 3
    return is_same_language and not (are_labels or are_separated or are_tags)


def _one_sided(true: pl.Series, said: pl.Series) -> list[str]:
    """What most texts have on one side, and none on the other. An apostrophe or a hyphen may be part of a word."""
    marks = {"case": (r"\p{Lu}", r"\p{Ll}"), "punctuation": (r"[\p{P}--['\-]]",)}
    return [
        name
        for name, patterns in marks.items()
        for pattern in patterns
        for one, other in ((true, said), (said, true))
        if one.str.contains(pattern).sum() > len(one) / 2 and not other.str.contains(pattern).any()
    ]


def _is_key(table: Table, name: str) -> bool:
    column = table.read({name: "feature"}).to_series()
    return column.n_unique() == len(column)


def _has_several(table: Table, name: str) -> bool:
    column = table.read({name: "feature"}).to_series()
    return not column.has_nulls() and 1 < column.n_unique() < len(column)
