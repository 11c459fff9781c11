"""Finding gate files, and keeping the list of every gate that a whole run would judge."""

import os
from collections.abc import Generator
from pathlib import Path

import pytest

from .options import is_worker
from .state import KEY

_FIXTURES = {"modelgate", "modelgate_session"}


def has_gate_name(path: Path) -> bool:
    return f".{path.name.lower()}".endswith((".modelgate.yaml", ".modelgate.yml"))


class Collection:
    def __init__(self, config: pytest.Config) -> None:
        self.config = config
        #: In gate order, whether or not they were then selected.
        self.gates: dict[str, None] = {}
        self.gaps: list[str] = []
        self._found: set[Path] = set()
        self._listed = {_normal(path) for path in config.getini("modelgate_files")}
        self._required = [
            _normal(config.invocation_params.dir / name) for name in config.getoption("modelgate")
        ]
        self._require_unlisted_files()

    def _require_unlisted_files(self) -> None:
        config = self.config
        chosen = [_normal(config.invocation_params.dir / argument.split("::")[0]) for argument in config.args]
        if config.args_source == pytest.Config.ArgsSource.TESTPATHS:
            self._required += sorted(filter(has_gate_name, config.rootpath.iterdir()))
        # Someone who runs one file or one test does not want every gate as well.
        if all(path.is_dir() for path in chosen):
            self._required += sorted(self._listed)
        self._required = list(dict.fromkeys(self._required))
        for path in self._required:
            # Before pytest 9, naming a file inside a chosen folder drops that folder's other tests.
            if path.is_file() and not any(path.is_relative_to(each) for each in chosen):
                config.args.append(str(path))

    def pytest_collect_file(self, file_path: Path, parent: pytest.Collector) -> pytest.Collector | None:
        if not (has_gate_name(file_path) or file_path in self._listed or file_path in self._required):
            return None
        from .items import GateFile

        return GateFile.from_parent(parent, path=file_path)

    @pytest.hookimpl(wrapper=True)
    def pytest_ignore_collect(self, collection_path: Path) -> Generator[None, bool | None, bool | None]:
        is_ignored = yield
        if is_ignored and has_gate_name(collection_path) and collection_path not in self._required:
            self.gaps.append(f"{collection_path.name} was ignored")
        return is_ignored

    @pytest.hookimpl(wrapper=True, trylast=True)
    def pytest_make_collect_report(
        self, collector: pytest.Collector
    ) -> Generator[None, pytest.CollectReport, pytest.CollectReport]:
        report = yield
        if isinstance(collector, pytest.File):
            self._found.add(collector.path)
            if not report.result and self.config.getoption("lf", False):
                self.gaps.append("--last-failed left files out")
        for node in report.result:
            if isinstance(node, pytest.Item) and (
                node.get_closest_marker("modelgate")
                or not _FIXTURES.isdisjoint(getattr(node, "fixturenames", ()))
            ):
                node.add_marker("modelgate")
                node.stash[KEY] = node.nodeid
                self.gates[node.nodeid] = None
        return report

    @pytest.hookimpl(tryfirst=True)
    def pytest_collection_modifyitems(self, session: pytest.Session, items: list[pytest.Item]) -> None:
        """A required file that is missing, or in a folder that pytest does not enter, still gets its tests."""
        for path in self._required:
            if path not in self._found and (collector := self.pytest_collect_file(path, session)):
                items.extend(session.genitems(collector))

    def pytest_sessionfinish(self) -> None:
        if is_worker(self.config):
            self.config.workeroutput["modelgate"] = list(self.gates), self.gaps  # type: ignore[attr-defined]

    @pytest.hookimpl(optionalhook=True)
    def pytest_testnodedown(self, node: object) -> None:
        """Under xdist only the workers collect."""
        gates, gaps = getattr(node, "workeroutput", {}).get("modelgate", ([], ["a worker stopped early"]))
        self.gates.update(dict.fromkeys(gates))
        self.gaps += gaps


def _normal(path: Path) -> Path:
    """As pytest spells paths: absolute, with links left as they are."""
    return Path(os.path.normpath(path))
