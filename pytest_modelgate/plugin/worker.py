"""The engine's runner in the process that runs the tests, which sends its findings along on their reports."""

import traceback

import msgspec
import pytest

from ..engine.findings import Findings
from ..engine.runner import Runner
from ..errors import ModelgateError
from ..record import BLOCKING, Check
from ..redaction import without_credentials
from ..report.terminal import failure_text
from .options import outputs_of, project_of
from .state import BASES, KEY, POSITION, TERMINAL, WORKER, Entry


class Worker:
    """There is one in each xdist worker or, without xdist, in pytest's own process."""

    def __init__(self, config: pytest.Config) -> None:
        no_baseline, terminal = config.getoption("modelgate_no_baseline"), config.stash.get(TERMINAL, None)
        self.runner = Runner(
            project_of(config), outputs_of(config), no_baseline, terminal, bases=config.stash.get(BASES, ())
        )
        config.add_cleanup(self.runner.close)
        #: Entries ride on every report until one is logged, since a plugin that reruns tests may drop reports.
        self._unlogged: dict[Entry, None] = {}

    @classmethod
    def of(cls, config: pytest.Config) -> "Worker":
        if WORKER not in config.stash:
            config.stash[WORKER] = cls(config)
            config.pluginmanager.register(config.stash[WORKER], "modelgate-worker")
        return config.stash[WORKER]

    def attach(self, report: pytest.TestReport, item: pytest.Item, call: pytest.CallInfo[None]) -> None:
        """Move what was found since the last report onto this one."""
        runner, findings = self.runner, self.runner.findings
        error = call.excinfo.value if call.excinfo else None
        is_explained = any(check.status in BLOCKING for check in findings.checks)
        is_gate = getattr(item, "is_gate", False)
        # An xfail mark turns an exception into a skip, but excuses no gate of a gate file.
        is_excused = is_gate and hasattr(report, "wasxfail") and isinstance(error, Exception)
        has_failed = report.failed or is_excused
        if has_failed and error and not is_explained and (is_gate or isinstance(error, ModelgateError)):
            file = runner.project.name(item.path)
            test = getattr(item, "test", None)
            name = without_credentials(test.name + item.variant if test else item.name)  # type: ignore[attr-defined]
            holder, line = (test.file, test.line) if test else (file, (item.reportinfo()[1] or 0) + 1)
            model, keys = getattr(item, "model", file), test and test.keys
            check = runner.refuse(model, name, holder, line, _describe(error), keys)
            findings.has_crashed = not isinstance(error, ModelgateError)
            if report.failed and isinstance(error, ModelgateError):
                report.longrepr = failure_text([check])
        runner.findings = Findings()
        # A gate that was skipped for want of a baseline has its say in its checks.
        lacks_only_baseline = is_gate and {check.status for check in findings.checks} == {"skipped"}
        is_skipped = report.skipped and not (lacks_only_baseline or has_failed)
        attempt, step = item.stash.get(POSITION, (0, 0))
        item.stash[POSITION] = position = (attempt + 1, 0) if call.when == "setup" else (attempt, step + 1)
        entry = Entry(
            item.stash.get(KEY, item.nodeid),
            *position,
            has_run=call.when == "call" or has_failed,
            is_skipped=is_skipped,
            blocks=has_failed or is_explained,
            findings=msgspec.json.encode(findings).decode(),
        )
        self._unlogged[entry] = None
        report.modelgate = [tuple(each) for each in self._unlogged]  # type: ignore[attr-defined]

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        for entry in getattr(report, "modelgate", ()):
            self._unlogged.pop(Entry._make(entry), None)


def _describe(error: BaseException) -> str:
    if isinstance(error, ModelgateError):
        return str(error)
    if isinstance(error, pytest.FixtureLookupError):
        return f"there is no fixture {error.argname}: define it in a conftest.py in or above the gate file's folder"
    return without_credentials(traceback.format_exception_only(error)[-1].strip())


def fail_if_blocked(checks: list[Check]) -> None:
    __tracebackhide__ = True
    if any(check.status in BLOCKING for check in checks):
        pytest.fail(failure_text(checks), pytrace=False)
