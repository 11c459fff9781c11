"""Finding gate files, and keeping the list of every gate that a whole run would judge."""

import os
from collections.abc import Generator, Iterator
from pathlib import Path
from types import ModuleType
from typing import TYPE_CHECKING, cast

import pytest

from ..engine.project import as_text, normal
from ..engine.python_gates import FIXTURES, PythonGates
from ..engine.search import Search, Sightings, is_entered, is_gate_name
from ..importing import collector_paused
from .discovery import Discovery
from .options import base_of, is_worker, named_gate_files, project_of
from .state import KEY

if TYPE_CHECKING:
    from .items import GateCollector


class Collection:
    """Collects gate files, and notes every place where pytest may have passed over a gate."""

    def __init__(self, config: pytest.Config) -> None:
        self.config, self.project = config, project_of(config)
        #: The file and the model's name of each gate, in gate order, whether or not it was then selected.
        self.gates: dict[str, tuple[Path, str]] = {}
        self._gate_files: dict[Path, GateCollector] = {}
        self.has_lost_worker = False
        self._worker_gaps: list[str] = []
        self._worker_notes: list[str] = []
        start = self.project.start
        self._chosen = [normal(start / argument.split("::")[0]) for argument in config.args]
        self._listed = self.project.listed
        self._required = named_gate_files(config)
        self._found: set[Path] = set()
        #: Files and folders that were ignored or skipped, so that any gates in them went unseen.
        self._passed_over: dict[Path, None] = {}
        self._unopened_classes: dict[str, Path] = {}
        #: Tests that can request a fixture while they run.
        self._with_request: list[pytest.Function] = []
        self._seen = Sightings(self.project)
        self._python_gates = PythonGates(self.project, self._plugin_files())
        self._require_unlisted_files()
        self._discovery = Discovery(self.project)
        #: Every gate file in these is either run or reported as left out.
        self.scope = [path for path in self._chosen if path.is_dir()]
        if config.args_source == pytest.Config.ArgsSource.TESTPATHS:
            config.pluginmanager.register(self._discovery, "modelgate-discovery")
            self.scope.append(start)

    def _plugin_files(self) -> Iterator[Path]:
        """Those of `pytest_plugins` and of other packages, which may define fixtures on top of ours."""
        for _, plugin in self.config.pluginmanager.list_name_plugin():
            if isinstance(plugin, ModuleType) and not plugin.__name__.startswith(
                ("_pytest.", __name__.split(".")[0])
            ):
                file = Path(getattr(plugin, "__file__", None) or "")
                if file.suffix == ".py" and file.name != "conftest.py":
                    yield file

    def _require_unlisted_files(self) -> None:
        config = self.config
        # Someone who runs one file or one test does not want every gate as well.
        if config.args_source != pytest.Config.ArgsSource.ARGS or all(map(Path.is_dir, self._chosen)):
            self._required += self._listed
        self._required = list(dict.fromkeys(self._required))
        for path in self._required:
            # Before pytest 9, naming a file inside a chosen folder drops that folder's other tests.
            if path.is_file() and not self._is_chosen(path):
                config.args.append(str(path))

    def _is_chosen(self, path: Path) -> bool:
        return any(map(path.is_relative_to, self._chosen))

    def _is_in_scope(self, path: Path) -> bool:
        return any(map(path.is_relative_to, self.scope))

    def pytest_collect_file(self, file_path: Path, parent: pytest.Collector) -> pytest.Collector | None:
        if not (is_gate_name(file_path.name) or file_path in self._listed or file_path in self._required):
            if file_path.suffix != ".py":
                self._seen.add(file_path.name, str(file_path))
            return None
        with collector_paused():
            from .items import GateCollector

        return GateCollector.from_parent(parent, path=file_path)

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
        elif isinstance(collector, pytest.Directory) and self._is_in_scope(collector.path):
            self._required += _broken_links(collector.path)
        if report.passed:
            self._unopened_classes.pop(collector.nodeid, None)
        for node in report.result:
            if isinstance(node, pytest.Class):
                self._unopened_classes[node.nodeid] = node.path
            elif isinstance(node, pytest.Item) and _is_gate(node):
                self._add_gate(node)
                if getattr(node, "is_gate", False):
                    self._gate_files[node.path] = cast("GateCollector", node.parent)
            elif isinstance(node, pytest.Function) and "request" in node.fixturenames:
                self._with_request.append(node)
        return report

    def _add_gate(self, item: pytest.Item) -> None:
        item.add_marker("modelgate")
        # Node ids alone can be the same for two files outside the root.
        item.stash[KEY] = key = f"{self.project.name(item.path)}::{as_text(item.nodeid.partition('::')[2])}"
        self.gates[key] = item.path, getattr(item, "model", self.project.name(item.path))

    @pytest.hookimpl(tryfirst=True)
    def pytest_collection_modifyitems(self, session: pytest.Session, items: list[pytest.Item]) -> None:
        # A required file that pytest did not come across, as it is missing, still gets its test.
        for path in dict.fromkeys(self._required):
            if path not in self._found and (collector := self.pytest_collect_file(path, session)):
                items.extend(session.genitems(collector))
        # Source is read only in a project that has gates. In any other, `-m modelgate` cannot pass anyway.
        for test in self._with_request if self.gates else ():
            if self._python_gates.include(test.path, test.originalname):
                self._add_gate(test)
        if base := base_of(self.config):
            from .items import add_base_items

            for item in add_base_items(session, items, self._gate_files, base, self.scope):
                self._add_gate(item)

    def _sightings(self) -> list[Sightings]:
        return [self._seen, *filter(None, [self._discovery.search])]

    def gaps(self) -> list[str]:
        """What may hold gates that `gates` does not list."""
        search, name = self._discovery.search, self.project.name
        files = sorted(search.gate_files) if search else []
        if self._found:
            files += [*self._listed, *self._required]
        files += [file for path in self._passed_over for file in self._files_with_gates(path)]
        unseen = [name(file) for file in files if file not in self._found]
        unseen += [test for test, path in self._unopened_classes.items() if self._files_with_gates(path)]
        gaps = [f"{each} was left out, and may hold gates" for each in unseen]
        gaps += [
            f"{name(module)} holds gates, but is outside testpaths: add it there, or its folder to norecursedirs"
            for module in (self._modules_with_gates(search) if search else ())
            if module not in self._found
        ]
        self._seen.config_files = set(filter(self._is_in_scope, self._seen.config_files))
        gaps += [gap for seen in self._sightings() for gap in seen.unlisted(self._found)]
        return list(dict.fromkeys(gaps + self._worker_gaps))

    def _files_with_gates(self, path: Path) -> list[Path]:
        if not path.is_dir():
            return [path] if is_gate_name(path.name) or self._python_gates.are_in(path) else []
        if not is_entered(path, self.project):
            return []
        search = Search([path], self.project)
        listed = self.project.listed_by_others(search.config_files)
        return [*sorted(search.gate_files), *listed, *self._modules_with_gates(search)]

    def _modules_with_gates(self, search: Search) -> list[Path]:
        # Reading whole folders of tests is too slow for a project that may have no gates at all.
        return (
            list(filter(self._python_gates.are_in, map(Path, sorted(search.modules)))) if self.gates else []
        )

    def notes(self) -> list[str]:
        """Where there may be gate files that no run collects."""
        search = self._discovery.search
        if not self.gates:
            self._seen.near_names = set(filter(self._is_in_scope, self._seen.near_names))
        notes = [note for seen in self._sightings() for note in seen.misnamed(self._found)]
        # A project that has no gates, as far as git knows, need not hear of its data in every run.
        if (
            search
            and search.unfinished
            and (self.gates or not search.has_asked_git or self.config.option.verbose > 0)
        ):
            notes.append(search.note())
        return list(dict.fromkeys(notes + self._worker_notes))

    def pytest_sessionfinish(self) -> None:
        if is_worker(self.config):
            gates = {key: (bytes(path), model) for key, (path, model) in self.gates.items()}
            self.config.workeroutput["modelgate"] = gates, self.gaps(), self.notes()  # type: ignore[attr-defined]

    @pytest.hookimpl(optionalhook=True)
    def pytest_testnodedown(self, node: object) -> None:
        """Under xdist only the workers collect."""
        gates, gaps, notes = getattr(node, "workeroutput", {}).get("modelgate", ({}, None, []))
        self.gates |= {key: (Path(os.fsdecode(path)), model) for key, (path, model) in gates.items()}
        self.has_lost_worker |= gaps is None
        self._worker_gaps += gaps or []
        self._worker_notes += notes


def _is_gate(item: pytest.Item) -> bool:
    uses_fixture = not FIXTURES.isdisjoint(getattr(item, "fixturenames", ()))
    return uses_fixture or item.get_closest_marker("modelgate") is not None


def _broken_links(folder: Path) -> list[Path]:
    """Gate files that pytest passes over without a word."""
    return sorted(
        path for path in folder.glob("*modelgate.y*ml") if is_gate_name(path.name) and not path.exists()
    )
