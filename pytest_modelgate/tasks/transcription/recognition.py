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
    """Sentences that seldom recur, unlike labels or lists of tags, and in the same words on both sides."""
    texts = [text for text in true if text]
    words, said_words = ([word for text in side for word in text.lower().split()] for side in (texts, said))
    are_sentences = (
        len(words) >= 2.5 * len(texts) > 0 and len(set(texts)) > 0.8 * len(texts) and len(texts) > 2
    )
    are_lists = sum(word[-1] in ",;|]" or word in "|" for word in words) > len(words) / 3
    vocabulary = set(words)
    return (
        are_sentences
        and not are_lists
        and len(vocabulary) >= min(len(words) / 2, 60)
        and len(said_words) > len(words) / 2
        and sum(word in vocabulary for word in said_words) > len(said_words) / 3
    )


def _is_key(table: Table, name: str) -> bool:
    column = table.read({name: "feature"}).to_series()
    return column.n_unique() == len(column)


def _has_several(table: Table, name: str) -> bool:
    column = table.read({name: "feature"}).to_series()
    return not column.has_nulls() and 1 < column.n_unique() < len(column)
