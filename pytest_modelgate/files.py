"""Writing and fingerprinting files."""

import hashlib
import os
import re
import stat
import sys
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path


@contextmanager
def replacing(path: Path, is_durable: bool = False, waiting_as: Path | None = None) -> Iterator[Path]:
    """Yield a scratch path that takes the place and permissions of `path` only once it is written whole.

    A link at `path` is itself replaced. To write to what it points to, pass `path.resolve()`.
    With `waiting_as`, the file gets that name instead, for the caller to move. A durable one is on disk first.
    """
    path.parent.mkdir(parents=True, exist_ok=True)
    _remove_abandoned_scratch(path)
    scratch = path.with_name(f".modelgate-{os.getpid()}.{path.name}")
    old = path.stat() if path.exists() else None
    try:
        scratch.touch(0o600 if old else 0o666, exist_ok=False)
        yield scratch
        if is_durable:
            with scratch.open("rb+") as file:
                os.fsync(file.fileno())
        if old:
            _copy_permissions(old, scratch)
        scratch.replace(waiting_as or path)
    finally:
        scratch.unlink(missing_ok=True)


def _remove_abandoned_scratch(path: Path) -> None:
    """A process that is killed cannot remove its own."""
    for file in path.parent.glob(".modelgate-*"):
        match = re.fullmatch(rf"\.modelgate-(\d{{1,9}})\.{re.escape(path.name)}", file.name)
        if match and not _is_other_process(int(match[1])):
            file.unlink(missing_ok=True)


def _is_other_process(pid: int) -> bool:
    # Signal 0 only asks whether the process exists, except on Windows.
    if os.name != "posix" or pid == os.getpid():
        return False
    try:
        os.kill(pid, 0)
    except OSError as error:
        return isinstance(error, PermissionError)
    return True


def _copy_permissions(old: os.stat_result, scratch: Path) -> None:
    if os.name == "posix":
        with suppress(OSError):
            os.chown(scratch, -1, old.st_gid)
            os.chown(scratch, old.st_uid, -1)
    mode = stat.S_IMODE(old.st_mode)
    if scratch.stat().st_gid != old.st_gid:
        # Another group gets no more than everyone had.
        mode &= ~stat.S_IRWXG | (mode & stat.S_IRWXO) << 3
    scratch.chmod(mode)


@contextmanager
def locked(folders: Iterable[Path]) -> Iterator[None]:
    """Wait until no other process holds any of these folders. The system frees them if this one dies."""
    with ExitStack() as held:
        if sys.platform != "win32":
            import fcntl

            for folder in sorted({each.resolve() for each in folders}):
                descriptor = os.open(folder, os.O_RDONLY)
                held.callback(os.close, descriptor)
                fcntl.flock(descriptor, fcntl.LOCK_EX)
        yield


def write_text(path: Path, text: str) -> None:
    """As UTF-8, atomically, and through any link at `path`."""
    with replacing(path.resolve()) as scratch:
        scratch.write_text(text, encoding="utf-8")


def identity(path: Path) -> object:
    """Equal for every name of one file, hard links included."""
    status = path.stat()
    # Some network drives give every file the inode 0.
    return (status.st_dev, status.st_ino) if status.st_ino else path.resolve()


def stamp(path: Path) -> tuple[int, ...]:
    """Changes whenever the file is written or replaced."""
    status = path.stat()
    return status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns


def sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def relative(path: Path, start: Path) -> str:
    """The path as records and messages give it."""
    if path.anchor != start.anchor:
        return path.as_posix()
    return Path(os.path.relpath(path, start)).as_posix()
