"""A gate file as a collector, and its gates and studies as tests."""

import hashlib
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pytest

from .. import spec
from ..errors import ModelgateError
from ..files import relative
from ..record import Fingerprint
from ..text import one_line
from .state import CURRENT

if TYPE_CHECKING:
    from .run import Loaded, Run

Work = Callable[["GateItem", pytest.FixtureRequest], None]


class GateItem(pytest.Function):
    """A function, so that it can ask for fixtures."""

    is_gate = True

    def __init__(self, *, line: int, work: Work, **arguments: Any) -> None:
        def test(request: pytest.FixtureRequest) -> None:
            work(self, request)

        super().__init__(callobj=test, **arguments)
        self.line = line
        self.add_marker("modelgate")

    def reportinfo(self) -> tuple[Path, int, str]:
        return self.path, self.line - 1, self.name


class GateFile(pytest.File):
    def __init__(self, **arguments: Any) -> None:
        super().__init__(**arguments)
        self._file = relative(self.path, self.config.invocation_params.dir)
        self._loaded: Loaded | ModelgateError | None = None

    def collect(self) -> Iterator[GateItem]:
        """Reads no predictions. A broken file is one failing test, so that other tests still run."""
        try:
            with self.path.open("rb") as file:
                self._content = file.read(spec.MOST_BYTES + 1)
            self._spec = spec.parse_gate_file(self._content, self._file)
        except OSError as error:
            yield self._broken(1, f"the gate file cannot be read: {error.strerror}")
        except ModelgateError as error:
            yield self._broken(getattr(error, "line", 1), str(error))
        else:
            for gate in self._spec.gates:
                yield GateItem.from_parent(
                    self, name=gate.name, line=gate.line, work=partial(self._judge, gate)
                )
            for study in self._spec.studies:
                yield GateItem.from_parent(
                    self, name=study.name, line=study.line, work=partial(self._study, study)
                )

    def _broken(self, line: int, message: str) -> GateItem:
        def refuse(*_: object) -> None:
            raise ModelgateError(f"{self._file}:{line}: {message}")

        return GateItem.from_parent(self, name="gate-file", line=line, work=refuse)

    def _load(self, run: "Run", request: pytest.FixtureRequest) -> "Loaded":
        if self._loaded is None:
            inputs = self._spec.inputs
            names = [source.fixture for source in inputs.sources.values() if source.fixture]
            objects = {name: request.getfixturevalue(name) for name in names}
            measures = [
                *(gate.keys for gate in self._spec.gates),
                *(study.keys for study in self._spec.studies),
            ]
            try:
                self._loaded = run.load(self._file, inputs, self.path.parent, objects, measures)
                digest = hashlib.sha256(self._content).hexdigest()
                self._loaded.gate_file = Fingerprint("gates", self._file, {self._file: digest})
            except ModelgateError as error:
                self._loaded = error
        if isinstance(self._loaded, ModelgateError):
            raise ModelgateError(str(self._loaded))
        return self._loaded

    def _judge(self, gate: spec.Placed[spec.Gate], item: GateItem, request: pytest.FixtureRequest) -> None:
        from .run import Run, fail_if_blocked

        run = Run.of(self.config)
        loaded = self._load(run, request)
        checks = run.judge(loaded, gate)
        self._describe_if_first(run, loaded, item)
        fail_if_blocked(checks)
        if all(check.status == "skipped" for check in checks):
            pytest.skip(one_line(checks[0].message))

    def _study(self, study: spec.Placed[spec.Study], item: GateItem, request: pytest.FixtureRequest) -> None:
        from ..explain.studies import run_study
        from .run import Run

        run = Run.of(self.config)
        loaded = self._load(run, request)
        self._describe_if_first(run, loaded, item)
        evaluation = loaded.evaluation
        if evaluation.may_lack_baseline and "baseline" in set(study.keys.sets) - set(
            evaluation.dataset.outputs
        ):
            run.findings.notes.append(f"{study.name} was left out, as there is no baseline")
            return
        with run.working_on(f"running {study.name}"):
            run.findings.studies.append(run_study(study, evaluation.dataset))

    def _describe_if_first(self, run: "Run", loaded: "Loaded", item: GateItem) -> None:
        # Every xdist worker has the same list of tests, so exactly one of them does this.
        if not loaded.is_described and item is next(
            each for each in self.session.items if each.parent is self
        ):
            run.describe(loaded, self._spec.gates)

    def teardown(self) -> None:
        """Free the predictions, unless the run comes back to this file later."""
        items = self.session.items
        if self.config.stash[CURRENT] is next(each for each in reversed(items) if each.parent is self):
            self._loaded = None
