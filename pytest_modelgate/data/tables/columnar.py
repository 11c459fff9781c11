"""Parquet and Arrow IPC."""

import json
from pathlib import Path

import polars as pl

from .frames import Scan
from .locations import File
from .part import Hints, Part
from .streams import is_gzipped, open_bytes


def open_part(file: File, hints: Hints) -> Part:
    source: Path | str | bytes = file.address
    if isinstance(source, Path):
        with open_bytes(file) as stream:
            start = stream.read(6)
            if hints.format == "arrow" and start != b"ARROW1":
                # The streaming variant, which Hugging Face datasets are saved in.
                return Scan(file.name, pl.read_ipc_stream(start + stream.read()).lazy())
            if is_gzipped(source):
                source = start + stream.read()
    if hints.format == "arrow":
        return Scan(file.name, pl.scan_ipc(source, glob=False, hive_partitioning=False))
    frame = pl.scan_parquet(source, glob=False, hive_partitioning=False)
    return Scan(file.name, _with_range_index(frame, source))


def _with_range_index(frame: pl.LazyFrame, source: Path | str | bytes) -> pl.LazyFrame:
    """pandas saves an index of evenly spaced ids as a note in the metadata, not as a column."""
    notes = json.loads(pl.read_parquet_metadata(source).get("pandas", "{}"))
    for index in notes.get("index_columns", []):
        if isinstance(index, dict) and index["name"] and str(index["name"]) not in frame.collect_schema():
            name, ids = str(index["name"]), range(index["start"], index["stop"], index["step"])
            if len(ids) == frame.select(pl.len()).collect().item():
                numbered = frame.with_row_index(name)
                return numbered.with_columns(pl.first().cast(pl.Int64) * ids.step + ids.start)
    return frame
