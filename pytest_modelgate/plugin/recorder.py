"""Gathering what the tests report. Under xdist this is on the controller alone."""

from typing import TYPE_CHECKING

import pytest

from ..engine.project import as_text
from ..redaction import without_credentials
from ..text import counted, listing, one_line
from .collection import Collection
from .options import base_of, outputs_of
from .state import Entry

if TYPE_CHECKING:
    from pytest import TerminalReporter  # noqa: PT013 (public since 8.4)

    from ..engine.findings import Findings
    from ..engine.publishing import Publication
    from ..record import Check

_EXPECTED_EXITS = (pytest.ExitCode.OK, pytest.ExitCode.TESTS_FAILED, pytest.ExitCode.NO_TESTS_COLLECTED)


class Recorder:
    """Hands the findings of all tests to the engine at the end of the run, and shows its verdict."""

    def __init__(self, config: pytest.Config, collection: Collection) -> None:
        self.config, self.collection = config, collection
        #: By test, and by attempt and step.
        self._entries: dict[str, dict[tuple[int, int], Entry]] = {}
        self._notes: list[str] = []
        self._is_partial = False
        self._failed: dict[str, None] = {}
        self._outputs = outputs_of(config)
        self._was_interrupted = False
        self._publication: Publication | None = None
        self._session: pytest.Session | None = None

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        key = report.nodeid
        for entry in map(Entry._make, getattr(report, "modelgate", ())):
            key, position = entry.key, (entry.attempt, entry.step)
            entries = self._entries.setdefault(key, {})
            # Where a test is run twice, as by --dist each, a pass must not hide a failure.
            if position not in entries or not entries[position].blocks:
                entries[position] = entry
        if report.failed:
            self._failed[key] = None

    def _has_run(self, key: str) -> bool:
        entries = self._entries.get(key, {}).values()
        return any(each.has_run for each in entries) and not any(each.is_skipped for each in entries)

    def pytest_collectreport(self, report: pytest.CollectReport) -> None:
        if report.failed:
            self._failed[report.nodeid] = None

    def pytest_keyboard_interrupt(self) -> None:
        self._was_interrupted = True

    @pytest.hookimpl(trylast=True)
    def pytest_sessionfinish(self, session: pytest.Session) -> None:
        collection = self.collection
        gaps, self._notes = collection.gaps(), collection.notes()
        if not (self._outputs or collection.gates or self._entries or gaps):
            return
        from ..engine.publishing import Coverage, Publication
        from ..record.models import NotRun

        if collection.has_lost_worker:
            gaps.append("a worker stopped early")
        if (
            self._was_interrupted
            or session.shouldstop
            or session.shouldfail
            or session.exitstatus not in _EXPECTED_EXITS
        ):
            gaps.append("the run stopped early")
        coverage = Coverage(
            {path for path, _ in collection.gates.values()}, collection.scope, gaps, self._notes
        )
        coverage.not_run = [
            NotRun(model, collection.project.name(path), as_text(without_credentials(key.partition("::")[2])))
            for key, (path, model) in collection.gates.items()
            if not self._has_run(key)
        ]
        self._is_partial, self._session, faults = bool(gaps or coverage.not_run), session, []
        if base := base_of(self.config):
            from ..engine.base import describe_base, deselection_faults

            coverage.base = describe_base(*base, collection.project)
            if coverage.base and self._is_partial:
                faults = deselection_faults(coverage.base, collection.project)
        by_test = {
            key: _across_reruns([entry for _, entry in sorted(self._entries[key].items())])
            for key in dict.fromkeys([*collection.gates, *self._entries])
            if key in self._entries
        }
        self._publication = Publication(
            [findings for phases in by_test.values() for findings in phases],
            coverage,
            collection.project,
            self._outputs,
            [*self._other_failures(by_test, session), *faults],
        )
        if not self.config.getoption("collectonly"):
            self._publication.add_step_summary()
        if self._publication.record.verdict == "failed" and session.exitstatus in _EXPECTED_EXITS:
            session.exitstatus = pytest.ExitCode.TESTS_FAILED

    def _other_failures(self, by_test: "dict[str, list[Findings]]", session: pytest.Session) -> list[str]:
        """What failed that no check speaks of."""
        others = [
            key for key in self._failed if not any(_blocking(each.checks) for each in by_test.get(key, ()))
        ]
        if others:
            return [f"{counted(len(others), 'other test')} failed: {_tests(others)}"]
        is_unexplained = session.exitstatus == pytest.ExitCode.TESTS_FAILED and not self._failed
        return ["another plugin failed the run"] if is_unexplained else []

    def pytest_terminal_summary(self, terminalreporter: "TerminalReporter") -> None:
        is_wanted = (self._outputs or self._is_partial) and not self.config.getoption("collectonly")
        if self._publication and (self._publication.record.checks or is_wanted):
            terminalreporter.section("modelgate")
            for line, colour in self._publication.console_lines():
                terminalreporter.write_line(line, **({colour: True} if colour else {}))
        else:
            for note in self._notes:
                terminalreporter.write_line(one_line(f"modelgate: {note}"), yellow=True)

    def pytest_unconfigure(self) -> None:
        """Another plugin can still fail the run after the record is written."""
        publication, session = self._publication, self._session
        if publication and publication.record.verdict == "passed" and session and session.exitstatus:
            publication.retract(f"pytest exited with code {session.exitstatus:d}")
            publication.add_step_summary()


def _tests(keys: list[str]) -> str:
    return listing([as_text(without_credentials(key)) for key in keys[:3]], total=len(keys))


def _blocking(checks: "list[Check]") -> "list[Check]":
    from ..record import BLOCKING

    return [check for check in checks if check.status in BLOCKING]


def _across_reruns(entries: list[Entry]) -> "list[Findings]":
    """The findings of one test. A rerun replaces the earlier checks that passed, but never one that blocked."""
    import msgspec

    from ..engine.findings import Findings

    found = [msgspec.json.decode(entry.findings, type=Findings) for entry in entries]
    last = entries[-1].attempt
    kept: list[Check] = []
    for entry, findings in zip(reversed(entries), reversed(found), strict=True):
        if entry.attempt < last:
            judged = findings.checks[:-1] if findings.has_crashed else findings.checks
            findings.checks = [check for check in _blocking(judged) if check not in kept]
        kept += findings.checks
    return found
