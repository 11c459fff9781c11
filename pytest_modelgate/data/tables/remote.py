"""Files behind URLs."""

import base64
import glob
import shutil
import tempfile
import weakref
from collections.abc import Callable
from pathlib import Path, PurePosixPath
from urllib.error import HTTPError
from urllib.parse import unquote, urlsplit
from urllib.request import Request, urlopen

import polars as pl

from ...errors import ModelgateError
from .locations import (
    File,
    MissingSource,
    check_not_delta,
    fixed_part,
    is_skipped,
    shown,
)

_TIMEOUT_SECONDS = 60


class _Scratch:
    """A temporary folder that lasts as long as this object."""

    def __init__(self) -> None:
        self.path = Path(tempfile.mkdtemp(prefix="modelgate-"))
        weakref.finalize(self, shutil.rmtree, self.path, ignore_errors=True)


def remote_files(url: str, format_of: Callable[[str], str | None]) -> list[File]:
    """Download the files. Parquet and Arrow in a cloud store stay there: Polars fetches what it needs."""
    scratch = _Scratch()
    if url.lower().startswith(("http:", "https:")):
        return [File(shown(url), _download(url, scratch.path / "0"), scratch=scratch)]
    files = []
    for number, (address, within) in enumerate(_objects(url)):
        name = shown(address)
        format = format_of(name)
        if format in ("npy", "npz", "xlsx"):
            raise ModelgateError(
                f"{name} is {format}, which is not read from a cloud store; download it first"
            )
        if format in ("parquet", "arrow", None):
            files.append(File(name, address, within))
        else:
            copy = scratch.path / str(number)
            lines = pl.scan_lines(address, glob=False)
            lines.sink_csv(copy, include_header=False, quote_style="never")
            files.append(File(name, copy, within, scratch))
    return files


def _download(url: str, copy: Path) -> Path:
    parts = urlsplit(url)
    credentials, _, host = parts.netloc.rpartition("@")
    request = Request(parts._replace(netloc=host).geturl().replace(" ", "%20"))
    if credentials:
        token = base64.b64encode(unquote(credentials).encode()).decode()
        request.add_unredirected_header("Authorization", f"Basic {token}")
    try:
        with urlopen(request, timeout=_TIMEOUT_SECONDS) as response, copy.open("wb") as file:
            shutil.copyfileobj(response, file)
            # A connection that drops ends the copy as quietly as the end of the file does.
            if response.length:
                raise ConnectionError(f"the download stopped {response.length:,} bytes short")
    except HTTPError as error:
        error.close()
        if error.code == 404:
            raise _missing(url) from None
        raise
    return copy


def _objects(url: str) -> list[tuple[str, PurePosixPath]]:
    """The URL of each object that `url` stands for, and its path below the folder that they share."""
    if not url.endswith("/"):
        try:
            pl.scan_lines(url, glob=False, include_file_paths="path").select("path").head(1).collect()
            return [(url, PurePosixPath())]
        except FileNotFoundError:
            pass
    scheme, _, path = url.partition("://")
    pattern = PurePosixPath(path) if glob.has_magic(path) else PurePosixPath(path, "**", "*")
    root = fixed_part(pattern).as_posix()
    # Polars offers no listing, but it tells which file each line is from.
    lines = pl.scan_lines(f"{scheme}://{pattern}", include_file_paths="path")
    addresses = lines.select("path").unique().collect()["path"]
    found = {PurePosixPath(address.partition("://")[2]).relative_to(root): address for address in addresses}
    if not found:
        raise _missing(url)
    check_not_delta(shown(url), {part for within in found for part in within.parts})
    return [(found[within], within) for within in sorted(found) if not is_skipped(within, pattern)]


def _missing(url: str) -> MissingSource:
    return MissingSource(f"{shown(url)} does not exist; save the predictions there or correct the URL")
