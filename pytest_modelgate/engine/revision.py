"""The files of an earlier git revision, as git itself gives them."""

import atexit
import errno
import glob
import os
import shutil
import subprocess
import tempfile
from fnmatch import fnmatch
from functools import cached_property
from pathlib import Path

from ..errors import ModelgateError
from ..files import relative
from .project import Project, normal, repository_of

# Modes in a git tree.
_SUBMODULE, _LINK, _FOLDER = b"160000", b"120000", b"040000"
# As in Linux, so that a loop of links ends.
_MOST_LINKS = 40


def merge_base(name: str, project: Project) -> "Revision":
    """The last commit that HEAD shares with the revision `name`."""
    top = repository_of(project.start) or repository_of(project.root)
    if top is None:
        raise ModelgateError(f"the base {name} cannot be read, as {project.start} is in no git repository")
    if not name.strip():
        raise ModelgateError("the base is empty: name a git revision, such as origin/main")
    is_shallow = _git(top, "rev-parse", "--is-shallow-repository").strip() == b"true"
    if not (
        commit := _git(top, "rev-parse", "-q", "--verify", "--end-of-options", f"{name}^{{commit}}", ok=1)
    ):
        branch, deepen = name.removeprefix("origin/"), " --unshallow" * is_shallow
        raise ModelgateError(
            f"the base {name} is no revision of this clone: correct it or, if it is a branch that was not fetched, "
            f"run `git fetch{deepen} origin {branch}:refs/remotes/origin/{branch}` and name origin/{branch}"
        )
    if not (shared := _git(top, "merge-base", commit.decode().strip(), "HEAD", ok=1)):
        advice = ": this clone is shallow, so run `git fetch --unshallow origin`" * is_shallow
        raise ModelgateError(f"the base {name} shares no commit with HEAD{advice}")
    return Revision(top, shared.decode().strip())


def _git(folder: Path, *arguments: str, ok: int = 0) -> bytes:
    """`ok` is the exit code by which this command says no."""
    try:
        done = subprocess.run(["git", "--no-optional-locks", *arguments], cwd=folder, capture_output=True)
    except OSError as error:
        raise ModelgateError(f"the base cannot be read, as git cannot be run: {error.strerror}") from None
    if done.returncode not in (0, ok):
        said = " ".join(done.stderr.decode(errors="replace").split())
        raise ModelgateError(f"the base cannot be read: git {arguments[0]} said: {said}")
    return done.stdout


class Revision:
    """Paths are absolute, as they would be if the revision were checked out. Close it after use."""

    def __init__(self, top: Path, commit: str) -> None:
        self.top, self.commit = top, commit
        self._reader: subprocess.Popen[bytes] | None = None
        self._submodules: list[Revision] = []
        self._links: set[Path] = set()
        self._folders: set[str] = set()

    def close(self) -> None:
        if self._reader:
            self._reader.communicate()
        for submodule in self._submodules:
            submodule.close()

    @cached_property
    def blobs(self) -> dict[str, bytes]:
        """The id of each file's content, by its path from the top."""
        found = {}
        for entry in _git(self.top, "ls-tree", "-r", "-t", "-z", self.commit).split(b"\0")[:-1]:
            about, _, name = entry.partition(b"\t")
            (mode, _, content), path = about.split(), os.fsdecode(name)
            if mode == _FOLDER:
                self._folders.add(path)
                continue
            found[path] = content
            if mode == _SUBMODULE:
                self._submodules.append(Revision(self.top / path, content.decode()))
            elif mode == _LINK:
                self._links.add(self.top / path)
        return found

    def covers(self, path: Path) -> bool:
        """Whether this repository, or one of its submodules, is the one that would track the file."""
        return bool(self.blobs) and (
            repository_of(path.parent) == self.top
            or any(path.is_relative_to(each.top) for each in self._submodules)
        )

    def read(self, path: Path) -> bytes:
        """Raises `OSError` if the revision has no such file. Links are followed."""
        path = normal(path)
        for submodule in self._submodules if self.blobs else ():
            if path.is_relative_to(submodule.top):
                # Listing its files fails, with git's reason, if the commit was not fetched.
                return submodule.read(path)
        if path.is_relative_to(self.top) and "\n" not in str(path):
            if self._reader is None:
                command = ["git", "cat-file", "--batch=%(objecttype) %(objectsize)", "--follow-symlinks"]
                self._reader = subprocess.Popen(
                    command, cwd=self.top, stdin=subprocess.PIPE, stdout=subprocess.PIPE
                )
            assert self._reader.stdin
            assert self._reader.stdout
            self._reader.stdin.write(os.fsencode(f"{self.commit}:{relative(path, self.top)}\n"))
            self._reader.stdin.flush()
            kind, _, size = self._reader.stdout.readline().strip().rpartition(b" ")
            content = self._reader.stdout.read(int(size) + 1)[:-1] if size.isdigit() else b""
            if kind == b"blob":
                return content
            if kind == b"symlink":
                # It leads out of the repository, where no commit can have changed anything.
                return (self.top / os.fsdecode(content)).read_bytes()
            if not size.isdigit() and relative(path, self.top) in self.blobs:
                raise ModelgateError(f"the base cannot be read: git lacks its {relative(path, self.top)}")
        raise FileNotFoundError(errno.ENOENT, "it is not in that revision")

    def resolved(self, path: Path) -> Path:
        """With the links followed that the revision has, and then any that only this checkout has."""
        for _ in range(_MOST_LINKS if self.blobs else 0):
            link = next((each for each in (*reversed(path.parents), path) if each in self._links), None)
            if link is None:
                break
            target = _git(self.top, "cat-file", "blob", self.blobs[relative(link, self.top)].decode())
            path = normal(link.parent / os.fsdecode(target) / path.relative_to(link))
        return path if self.tracks(path) else path.resolve()

    @cached_property
    def scratch(self) -> Path:
        folder = Path(tempfile.mkdtemp(prefix="modelgate-"))
        atexit.register(shutil.rmtree, folder, ignore_errors=True)
        return folder

    def checked_out(self, source: Path) -> Path:
        """The place of a copy of a file, folder or pattern, as far as the revision has it, until the process ends."""
        place = self.resolved(source)
        name = relative(place if self.tracks(place) else source, self.top)
        for part in self._parts(name):
            if not (copy := self.scratch / part).exists() and self.has(self.top / part):
                copy.parent.mkdir(parents=True, exist_ok=True)
                copy.write_bytes(self.read(self.top / part))
        return self.scratch / name

    def _parts(self, name: str) -> list[str]:
        if name in self.blobs:
            return [name]
        is_several = name in self._folders or glob.has_magic(name)
        return [each for each in self.blobs if _is_part(each, name)] if is_several else []

    def has(self, path: Path) -> bool:
        try:
            self.read(path)
        except OSError:
            return False
        return True

    @cached_property
    def changed(self) -> set[str]:
        """The tracked files that differ in the working tree, by their paths from the top."""
        names = _git(self.top, "diff", "--name-only", "--no-renames", "-z", self.commit, "--")
        return set(map(os.fsdecode, names.split(b"\0")[:-1]))

    def tracks(self, source: Path) -> bool:
        """Whether it has this file, a file in this folder, or one that matches this pattern."""
        return bool(self._parts(relative(source, self.top)))

    def was_rewritten(self, old: Path, new: Path) -> bool:
        """Whether a source that was tracked at `old` has other content now, at `new`. DVC's pointers count."""
        target = self.resolved(old)
        # Of a link that leads out of the repository, only the link itself is known.
        content = (target, new.resolve()) if self.tracks(target) else (old, new)
        return self._differs(*content) or self._differs(Path(f"{old}.dvc"), Path(f"{new}.dvc"))

    def _differs(self, old: Path, new: Path) -> bool:
        if not self.tracks(old):
            return False
        if old != new:
            return not self.is_moved(old, new)
        name = relative(old, self.top)
        return any(_is_part(each, name) for each in self.changed)

    def is_moved(self, old: Path, new: Path) -> bool:
        """Whether `new` holds just what the revision tracked at `old`."""
        blobs = [self.blobs[part] for part in self._parts(relative(old, self.top))]
        found = new.rglob("*") if new.is_dir() else self.top.glob(relative(new, self.top))
        files = [new] if new.is_file() else list(filter(Path.is_file, found))
        return bool(files) and sorted(blobs) == sorted(
            _git(self.top, "hash-object", "--", *map(str, files)).split()
        )


def _is_part(file: str, source: str) -> bool:
    if file == source or file.startswith(f"{source}/"):
        return True
    # To fnmatch, one star already spans any folders, or none.
    pattern = source.replace("**/", "*")
    return glob.has_magic(source) and (fnmatch(file, pattern) or fnmatch(file, f"{pattern}/*"))
