"""A file's bytes and text, gzipped or not."""

import gzip
import io
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, cast

from pytest_modelgate.data.tables.locations import File
from pytest_modelgate.errors import ModelgateError

#: Text is parsed this many characters at a time, so that a large file is never held whole.
BLOCK_SIZE = 1 << 22


def is_gzipped(path: Path) -> bool:
    with path.open("rb") as stream:
        return stream.read(2) == b"\x1f\x8b"


def open_bytes(file: File) -> IO[bytes]:
    path = Path(file.address)
    return cast(IO[bytes], gzip.open(path)) if is_gzipped(path) else path.open("rb")


@contextmanager
def open_text(file: File, encoding: str | None) -> Iterator[IO[str]]:
    """Every line ends in `\\n`, and there is no byte-order mark."""
    with open_bytes(file) as stream:
        try:
            text = io.TextIOWrapper(stream, encoding or "utf-8")
        except LookupError:
            raise ModelgateError(
                f"{file.name} has the unknown `encoding` {encoding}; use a name such as cp1252 or utf-16"
            ) from None
        if text.read(1) != "\ufeff":
            text.seek(0)
        yield text


def read_block(text: IO[str]) -> str:
    """The next whole lines, or nothing at the end."""
    block = text.read(BLOCK_SIZE) + text.readline()
    return block if not block or block.endswith("\n") else block + "\n"
