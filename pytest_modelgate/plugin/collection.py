"""Finding gate files, and keeping the list of every gate that a whole run would judge."""

import os
from collections.abc import Generator
from pathlib import Path

import pytest

from ..files import relative
from .options import is_worker
from .search import broken_links, files_with_gates, has_gate_name
from .state import KEY

_FIXTURES = {"modelgate", "modelgate_session"}


class Collection:
    def __init__(self, config: pytest.Config) -> None:
        self.config, self._start = config, config.invocation_params.dir
        #: In gate order, whether or not they were then selected.
        self.gates: dict[str, None] = {}
        self._worker_gaps: list[str] = []
        self._chosen = [_normal(self._start / argument.split("::")[0]) for argument in config.args]
        self._listed = [_normal(path) for path in config.getini("modelgate_files")]
        self._required = [_normal(self._start / name) for name in config.getoption("modelgate")]
        self._found: set[Path] = set()
        #: Files and folders that were ignored or skipped, so that any gates in them went unseen.
        self._passed_over: dict[Path, None] = {}
        self._unopened_classes: dict[str, Path] = {}
        self._require_unlisted_files()

    def _require_unlisted_files(self) -> None:
        config = self.config
        if config.args_source == pytest.Config.ArgsSource.TESTPATHS:
            self._required += sorted(filter(has_gate_name, config.rootpath.iterdir()))
        # Someone who runs one file or one test does not want every gate as well.
        if all(path.is_dir() for path in self._chosen):
            self._required += self._listed
        self._required = list(dict.fromkeys(self._required))
        for path in self._required:
            # Before pytest 9, naming a file inside a chosen folder drops that folder's other tests.
            if path.is_file() and not self._is_chosen(path):
                config.args.append(str(path))

    def _is_chosen(self, path: Path) -> bool:
        return any(map(path.is_relative_to, self._chosen))

    def pytest_collect_file(self, file_path: Path, parent: pytest.Collector) -> pytest.Collector | None:
        if not (has_gate_name(file_path) or file_path in self._listed or file_path in self._required):
            return None
        from .items import GateFile

        return GateFile.from_parent(parent, path=file_path)

    @pytest.hookimpl(wrapper=True)
    def pytest_ignore_collect(self, collection_path: Path) -> Generator[None, bool | None, bool | None]:
        """An ignored folder is entered as far as a required file, so that its conftest.py counts."""
        is_ignored = yield
        if collection_path.parent in self._passed_over:
            is_ignored = True
        if is_ignored and self._is_chosen(collection_path):
            self._passed_over[collection_path] = None
        if any(path.is_relative_to(collection_path) for path in self._required):
            return False
        return is_ignored

    @pytest.hookimpl(wrapper=True, trylast=True)
    def pytest_make_collect_report(
        self, collector: pytest.Collector
    ) -> Generator[None, pytest.CollectReport, pytest.CollectReport]:
        report = yield
        is_file = isinstance(collector, pytest.File)
        # --last-failed reports a file without failures as empty.
        if report.skipped or (is_file and not report.result and self.config.getoption("lf", False)):
            self._passed_over[collector.path] = None
        elif is_file:
            self._found.add(collector.path)
        elif isinstance(collector, pytest.Directory) and self._is_chosen(collector.path):
            self._required += broken_links(collector.path)
        if report.passed:
            self._unopened_classes.pop(collector.nodeid, None)
        for node in report.result:
            if isinstance(node, pytest.Class):
                self._unopened_classes[node.nodeid] = node.path
            elif isinstance(node, pytest.Item) and _is_gate(node):
                node.add_marker("modelgate")
                # Node ids alone can be the same for two files outside the root.
                node.stash[KEY] = key = (
                    f"{relative(node.path, self._start)}::{node.nodeid.partition('::')[2]}"
                )
                self.gates[key] = None
        return report

    @pytest.hookimpl(tryfirst=True)
    def pytest_collection_modifyitems(self, session: pytest.Session, items: list[pytest.Item]) -> None:
        """A required file that pytest did not come across, as it is missing, still gets its test."""
        for path in self._required:
            if path not in self._found and (collector := self.pytest_collect_file(path, session)):
                items.extend(session.genitems(collector))

    def gaps(self) -> list[str]:
        """What may hold gates that `gates` does not list."""
        if not self._found:
            return list(dict.fromkeys(self._worker_gaps))

        def search(path: Path) -> list[Path]:
            return list(files_with_gates(path, self.config))

        files = self._listed + self._required + [file for path in self._passed_over for file in search(path)]
        unseen = [relative(file, self._start) for file in files if file not in self._found]
        unseen += [name for name, path in self._unopened_classes.items() if search(path)]
        return [f"{name} was left out, and may hold gates" for name in dict.fromkeys(unseen)]

    def pytest_sessionfinish(self) -> None:
        if is_worker(self.config):
            found = list(self.gates), self.gaps() if self.gates else []
            self.config.workeroutput["modelgate"] = found  # type: ignore[attr-defined]

    @pytest.hookimpl(optionalhook=True)
    def pytest_testnodedown(self, node: object) -> None:
        """Under xdist only the workers collect."""
        gates, gaps = getattr(node, "workeroutput", {}).get("modelgate", ([], ["a worker stopped early"]))
        self.gates.update(dict.fromkeys(gates))
        self._worker_gaps += gaps


def _is_gate(item: pytest.Item) -> bool:
    uses_fixture = not _FIXTURES.isdisjoint(getattr(item, "fixturenames", ()))
    return uses_fixture or item.get_closest_marker("modelgate") is not None


def _normal(path: Path) -> Path:
    """As pytest spells paths: absolute, with links left as they are."""
    return Path(os.path.normpath(path))
