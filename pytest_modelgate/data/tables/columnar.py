"""Parquet and Arrow IPC."""

from pathlib import Path

import polars as pl

from pytest_modelgate.data.tables.frames import Scan
from pytest_modelgate.data.tables.locations import File
from pytest_modelgate.data.tables.part import Hints, Part
from pytest_modelgate.data.tables.streams import is_gzipped, open_bytes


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
    scan = pl.scan_parquet if hints.format == "parquet" else pl.scan_ipc
    return Scan(file.name, scan(source, glob=False, hive_partitioning=False))
