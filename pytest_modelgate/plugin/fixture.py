"""The `modelgate` fixture: the gate file's engine, for Python tests."""

import sys
from collections import Counter
from collections.abc import Mapping
from os import PathLike
from pathlib import Path
from typing import Unpack

import pytest

from .. import spec
from ..engine.arguments import as_source, snapshots, source_of_arrays
from ..engine.project import as_text
from ..engine.runner import Loaded
from ..errors import ModelgateError
from ..judge.measurement import Measurement, Reader
from ..judge.plan import Plan
from ..record import Check
from ..redaction import without_credentials
from ..stats import Undefined
from ..text import TOLERANCE, listing, one_line
from .keywords import GateKeys, LoadKeys, MeasureKeys
from .state import CURRENT
from .worker import Worker, fail_if_blocked


class Predictions:
    """Predictions that have been read and checked, with their baseline and other sets."""

    def __init__(self, loaded: Loaded) -> None:
        self._loaded = loaded

    def metric(self, metric: str, *, of: str = "predictions", **keys: Unpack[MeasureKeys]) -> float:
        """A value, which is not recorded. Raises `ModelgateError` where it is undefined."""
        __tracebackhide__ = True
        return self._read(metric, of, keys).value

    def interval(
        self, metric: str, *, of: str = "predictions", confidence: float = 0.95, **keys: Unpack[MeasureKeys]
    ) -> tuple[float, float]:
        """The confidence interval of `metric`, which is not recorded."""
        __tracebackhide__ = True
        if not 0 < confidence < 1:
            raise ModelgateError(f"confidence must be between 0 and 1, not {confidence}")
        return self._read(metric, of, keys).interval(confidence)

    def _read(self, metric: str, of: str, keys: MeasureKeys) -> Measurement:
        dataset = self._loaded.evaluation.dataset
        measure = spec.parse_measure({"metric": metric, **keys}, dataset.inputs)
        if of == "baseline" or dataset.metric(metric).compares_sets:
            dataset = dataset.compared
        if of not in dataset.outputs:
            raise ModelgateError(f"there is no set called {of}; the sets are {listing(dataset.outputs)}")
        plan = Plan(dataset, measure, of, "baseline" if dataset.metric(metric).compares_sets else None)
        try:
            measurement = Reader(plan).read(plan.targets[0])
        except Undefined as error:
            raise ModelgateError(f"{metric} is undefined: {error}") from error.__cause__
        if measurement.rounding[0] > TOLERANCE:
            raise ModelgateError(
                f"{metric} rests on scores that Spark has rounded: use check, which allows for that"
            )
        return measurement


class Modelgate:
    """The value of the `modelgate` and `modelgate_session` fixtures."""

    def __init__(self, request: pytest.FixtureRequest) -> None:
        self._request = request
        self._runner = Worker.of(request.config).runner
        self._loads = Counter[str]()

    def load(
        self,
        source: object = None,
        *,
        truth: object = None,
        predicted: object = None,
        score: object = None,
        id: object = None,
        weight: object = None,
        count: object = None,
        group: object = None,
        baseline: object = None,
        sets: Mapping[str, object] | None = None,
        **keys: Unpack[LoadKeys],
    ) -> Predictions:
        """Read a path, a data frame or a mapping of columns; or, without `source`, one array for each role.

        For a source's own keys, give a mapping with `path` or `data`, such as `{"data": frame, "threshold": 0.3}`.
        """
        __tracebackhide__ = True
        roles = {
            "predicted": predicted,
            "score": score,
            "id": id,
            "weight": weight,
            "count": count,
            "group": group,
        }
        arrays = {role: array for role, array in roles.items() if array is not None}
        if (source is None) == (not arrays):
            raise ModelgateError(
                "load takes either a source, or arrays such as truth=..., predicted=... and score=..."
            )
        if source is None:
            if truth is not None and not isinstance(truth, str | PathLike):
                arrays["truth"], truth = truth, None
            source = source_of_arrays(arrays)
        objects: dict[str, object] = {}
        named = {"predictions": source, "truth": truth, "baseline": baseline}
        arguments = {
            name: as_source(name, given, objects) for name, given in named.items() if given is not None
        }
        other_sets = {name: as_source(name, given, objects) for name, given in (sets or {}).items()}
        inputs = spec.parse_inputs({**arguments, "sets": other_sets, **keys}, in_memory=objects)
        file, line = self._caller()
        title = self._request.node.nodeid if self._request.scope == "function" else f"{file}:{line}"
        loaded = self._runner.load(
            as_text(without_credentials(title)), file, inputs, Path.cwd(), snapshots(objects)
        )
        # The test is free to write its next model's predictions to the same file.
        self._runner.wait_for_hashes(loaded)
        name = loaded.evaluation.dataset.outputs["predictions"].source.table.name
        self._loads[name] += 1
        loaded.loaded_as = name + f" (load {self._loads[name]})" * (self._loads[name] > 1)
        return Predictions(loaded)

    def check(self, predictions: Predictions, metric: str, **keys: Unpack[GateKeys]) -> list[Check]:
        """Judge one gate, record its checks, and fail the test if it blocks."""
        __tracebackhide__ = True
        if not isinstance(predictions, Predictions):
            raise ModelgateError("check takes what load returns: call modelgate.load first")
        loaded = predictions._loaded
        gate = spec.parse_gate({"metric": metric, **keys}, loaded.evaluation.dataset.inputs)
        test = without_credentials(self._request.config.stash[CURRENT].name)
        name = gate.name or f"{test}:{spec.gate_name(gate)}"
        checks = self._runner.judge(loaded, spec.Placed(gate, one_line(name), *self._caller()))
        self._runner.describe(loaded)
        fail_if_blocked(checks)
        return checks

    def _caller(self) -> tuple[str, int]:
        frame = sys._getframe(2)
        return self._runner.project.name(Path(frame.f_code.co_filename)), frame.f_lineno
