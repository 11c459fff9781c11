"""Opening a location: which files it stands for, and the format of each."""

import re
from collections.abc import Collection
from dataclasses import replace
from importlib import import_module
from pathlib import Path, PurePath

from ..errors import ModelgateError
from ..redaction import is_url, shown
from ..text import listing
from .combined import CombinedTable
from .locations import File, delta_snapshot, find_files
from .lookalikes import not_arff
from .reading import open_bytes, reporting_failures
from .table import FileReader, Hints, Table, fold

#: For each format, the module that reads it (imported when needed) and its extensions.
FORMATS = {
    "csv": ("delimited", [".csv"]),
    "tsv": ("delimited", [".tsv", ".tab"]),
    "text": ("delimited", [".txt", ".dat"]),
    "lines": ("lines", []),
    "kaldi": ("lines", []),
    "parquet": ("columnar", [".parquet", ".pq", ".parq"]),
    "arrow": ("columnar", [".arrow", ".arrows", ".feather", ".ipc"]),
    "json": ("documents", [".json"]),
    "jsonl": ("documents", [".jsonl", ".ndjson"]),
    "npy": ("arrays", [".npy"]),
    "npz": ("arrays", [".npz"]),
    "xlsx": ("workbooks", [".xlsx", ".xlsm"]),
    "trec": ("trec", [".trec", ".qrels"]),
    "inspect": ("inspect_logs", [".eval"]),
    "promptfoo": ("promptfoo", []),
}
#: How the JSON documents begin that have a reader of their own.
_DOCUMENTS = {"inspect": rb'{\s*"version": ?\d+,\s*"status": ?"\w+",\s*"eval"', "promptfoo": rb'{\s*"evalId"'}
_SIGNATURES = {b"PAR1": "parquet", b"ARROW1": "arrow", b"\x93NUMPY": "npy", b'{"': "json", b"[{": "json"}


def open_table(
    path: str,
    folder: Path,
    *,
    format: str | None = None,
    encoding: str | None = None,
    expected: Collection[str] = (),
    labels: Collection[str] = (),
    header: bool | None = None,
    records: str | None = None,
    free_text: bool = False,
) -> Table:
    """Open a file, a folder of parts, a Delta table, a pattern or a URL.

    `expected` are likely column names, which help to find the header. `labels` are known labels, which are
    never taken for the header of a lone column. `free_text` is as in `Hints`.
    """
    name = shown(path)
    if format is not None and format not in FORMATS:
        raise ModelgateError(
            f"{name} has the unknown `format` {format}; there are {listing(FORMATS, 20)}", "format"
        )
    hints = Hints(format or "", encoding, {fold(column) for column in expected}, header, records, free_text)
    if snapshot := delta_snapshot(path, folder):
        _check_keys_apply(name, "parquet", hints)
        return snapshot.open(hints.expected, free_text)
    if is_url(path):
        from .remote import remote_files

        with reporting_failures(name, path):
            files = remote_files(path.strip(), lambda name: format or format_by_name(name))
    else:
        files = find_files(path, folder)
    table = CombinedTable(
        name, [(file, _open_reader(file, hints)) for file in files], hints.expected, free_text
    )
    table.check_first_line(labels)
    return table


def format_by_name(name: str) -> str | None:
    """The format that a file's extension stands for, if any."""
    suffix = PurePath(name.lower().removesuffix(".gz").removesuffix(".gzip")).suffix
    return next((format for format, (_, suffixes) in FORMATS.items() if suffix in suffixes), None)


def _open_reader(file: File, hints: Hints) -> FileReader:
    with reporting_failures(file.name, file.address):
        start = _first_bytes(file)
        format = hints.format or format_by_name(file.name) or _format_by_content(file, start)
        if format == "json" and not hints.format and hints.records is None:
            format = next(
                (name for name, begins in _DOCUMENTS.items() if re.match(begins, start or b"")), format
            )
        if format == "text" and hints.free_text and not hints.format and hints.header is None:
            from .lines import names_columns

            format = "text" if names_columns(file, hints) else "lines"
        _check_keys_apply(file.name, format, hints)
        module = import_module(f"{__package__}.{FORMATS[format][0]}")
        reader: FileReader = module.open_reader(file, replace(hints, format=format))
        return reader


def _check_keys_apply(name: str, format: str, hints: Hints) -> None:
    module = FORMATS[format][0]
    if hints.header is not None and module not in ("delimited", "workbooks"):
        raise ModelgateError(f"{name} is {format}, which has no header line; remove `header`")
    if hints.records is not None and module != "documents":
        raise ModelgateError(f"{name} is {format}, and `records` is for a JSON document; remove it")


def _first_bytes(file: File) -> bytes | None:
    """The start of a local file, which must be data and not a pipe or a pointer. None for a URL."""
    if not isinstance(file.address, Path):
        return None
    if file.address.exists() and not file.address.is_file():
        raise ModelgateError(f"{file.name} is a pipe or a device; save the predictions to a file")
    with open_bytes(file) as stream:
        start = stream.read(64)
    if start.startswith(b"version https://git-lfs"):
        raise ModelgateError(f"{file.name} is a Git LFS pointer, not the data; run `git lfs pull`")
    if file.name.endswith(".dvc") or start.replace(b"\r", b"").startswith(b"outs:\n- "):
        raise ModelgateError(f"{file.name} is a DVC pointer, not the data; run `dvc pull` and name the data")
    return start


def _format_by_content(file: File, start: bytes | None) -> str:
    if file.name.lower().removesuffix(".gz").endswith(".arff"):
        raise not_arff(file.name)
    if start == b"":
        return "text"
    for signature, format in _SIGNATURES.items():
        if start and start.startswith(signature):
            return format
    raise ModelgateError(
        f"{file.name} has no extension that tells its format; give the source a `format`, "
        f"one of {', '.join(FORMATS)}",
        "format",
    )
