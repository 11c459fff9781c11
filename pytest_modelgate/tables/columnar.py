"""Parquet and Arrow IPC."""

import io
import json
import re
from functools import partial
from pathlib import Path
from typing import Any

import polars as pl

from .locations import File
from .readers import ScanReader
from .reading import is_gzipped, open_bytes
from .series import from_range
from .table import FileReader, Hints

_RANGE_NOTE = re.compile(rb'"index_columns": ?\[(\{"kind": ?"range".*?"step": ?-?\d+\})\]')


def open_reader(file: File, hints: Hints) -> FileReader:
    source: Path | str | bytes = file.address
    if isinstance(source, Path):
        with open_bytes(file) as stream:
            start = stream.read(6)
            if hints.format == "arrow" and start != b"ARROW1":
                # The streaming variant, which Hugging Face datasets are saved in.
                content = start + stream.read()
                return _with_range_index(file.name, pl.read_ipc_stream(content).lazy(), _range_note(content))
            if is_gzipped(source):
                source = start + stream.read()
    if hints.format == "arrow":
        frame = pl.scan_ipc(source, glob=False, hive_partitioning=False)
        return _with_range_index(file.name, frame, _range_note(_footer(source)))
    frame = pl.scan_parquet(source, glob=False, hive_partitioning=False)
    notes = pl.read_parquet_metadata(source).get("pandas", "")
    return _with_range_index(file.name, frame, _range_note(notes.encode()))


def _footer(source: Path | str | bytes) -> bytes:
    """The schema of an Arrow file, whose metadata Polars does not give. In a cloud store it is out of reach."""
    if isinstance(source, str):
        return b""
    with source.open("rb") if isinstance(source, Path) else io.BytesIO(source) as stream:
        # The file ends with the footer, its length in 4 bytes, and the 6 of `ARROW1`.
        end = stream.seek(-10, io.SEEK_END)
        stream.seek(max(0, end - int.from_bytes(stream.read(4), "little")))
        return stream.read()


def _range_note(metadata: bytes) -> dict[str, Any] | None:
    """pandas saves an index of evenly spaced ids as a note in the metadata, not as a column."""
    note = _RANGE_NOTE.search(metadata)
    return json.loads(note[1]) if note else None


def _with_range_index(name: str, frame: pl.LazyFrame, note: dict[str, Any] | None) -> FileReader:
    if note is None:
        return ScanReader(name, frame)
    ids, index = range(note["start"], note["stop"], note["step"]), note["name"]
    # Tools that filter or split a table keep the note, which then fits no more.
    if len(ids) != frame.select(pl.len()).collect().item():
        return ScanReader(name, frame)
    if index is None:
        return ScanReader(name, frame).with_index(partial(from_range, ids))
    if str(index) not in frame.collect_schema():
        frame = frame.with_row_index(str(index)).with_columns(
            pl.first().cast(pl.Int64) * ids.step + ids.start
        )
    return ScanReader(name, frame)
