"""Gathering what the tests report. Under xdist this is on the controller alone."""

from typing import TYPE_CHECKING

import pytest

from .collection import Collection
from .options import output

if TYPE_CHECKING:
    from pytest import TerminalReporter  # noqa: PT013 (public since 8.4)

    from ..record import Record

_EXPECTED_EXITS = (pytest.ExitCode.OK, pytest.ExitCode.TESTS_FAILED, pytest.ExitCode.NO_TESTS_COLLECTED)


class Recorder:
    def __init__(self, config: pytest.Config, collection: Collection) -> None:
        self.config, self.collection = config, collection
        #: By gate and phase, the encoded findings.
        self._findings: dict[str, dict[str, str]] = {}
        self._failed_phases: set[tuple[str, str]] = set()
        self._ran: set[str] = set()
        self._failed: dict[str, None] = {}
        self._is_asked = any(output(config, name) for name in ("json", "html", "markdown", "errors"))
        self._was_interrupted = False
        self._record: Record | None = None
        self._session: pytest.Session | None = None

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        key, has_run, findings = getattr(report, "modelgate", (report.nodeid, False, None))
        # Where a test is run twice, as by --dist each, a pass must not hide a failure.
        if findings and (key, report.when) not in self._failed_phases:
            self._findings.setdefault(key, {})[report.when] = findings
        if has_run:
            self._ran.add(key)
        if report.failed:
            self._failed[key] = None
            self._failed_phases.add((key, report.when))

    def pytest_collectreport(self, report: pytest.CollectReport) -> None:
        if report.failed:
            self._failed[report.nodeid] = None

    def pytest_keyboard_interrupt(self) -> None:
        self._was_interrupted = True

    @pytest.hookimpl(trylast=True)
    def pytest_sessionfinish(self, session: pytest.Session) -> None:
        if not (self._is_asked or self.collection.gates or self._findings):
            return
        from .outputs import Outcome, publish

        gaps = self.collection.gaps()
        if (
            self._was_interrupted
            or session.shouldstop
            or session.shouldfail
            or session.exitstatus not in _EXPECTED_EXITS
        ):
            gaps.append("the run stopped early")
        outcome = Outcome(
            {
                key: list(self._findings[key].values())
                for key in (self.collection.gates | self._findings)
                if key in self._findings
            },
            list(self._failed),
            [key for key in self.collection.gates if key not in self._ran],
            gaps,
            session.exitstatus == pytest.ExitCode.TESTS_FAILED,
        )
        self._record, self._session = publish(outcome, self.config), session
        if self._record.verdict == "failed" and session.exitstatus in _EXPECTED_EXITS:
            session.exitstatus = pytest.ExitCode.TESTS_FAILED

    def pytest_terminal_summary(self, terminalreporter: "TerminalReporter") -> None:
        if self._record and (
            self._record.checks or (self._is_asked and not self.config.getoption("collectonly"))
        ):
            from .outputs import summarise

            summarise(self._record, terminalreporter)

    def pytest_unconfigure(self) -> None:
        """Another plugin can still fail the run after the record is written."""
        if self._record and self._record.verdict == "passed" and self._session and self._session.exitstatus:
            from .outputs import retract

            retract(self._record, f"pytest exited with code {self._session.exitstatus:d}", self.config)
