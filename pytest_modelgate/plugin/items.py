"""A gate file as a collector, and its gates and studies as tests."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import cached_property, partial
from pathlib import Path
from types import ModuleType
from typing import TYPE_CHECKING, Any, NamedTuple
from unittest import SkipTest

import pytest

from .. import spec
from ..engine.gate_files import BASE, BROKEN, Gates, place_of, read_gates, reused_tables
from ..engine.project import normal
from ..errors import ModelgateError
from ..redaction import without_credentials
from ..text import one_line
from .options import project_of
from .state import BASES, CURRENT

if TYPE_CHECKING:
    from ..engine.base import BaseGates
    from ..engine.runner import Loaded, Runner
    from ..tables.reuse import ReusedTables

Work = Callable[["GateItem", pytest.FixtureRequest], None]
_TEMPLATE = "test_gate"


class GateTest(NamedTuple):
    """A gate, a study, or a fault that stands for them."""

    name: str
    #: Where it is written, which may be in a file that the gate file extends.
    file: str
    line: int
    work: Work
    keys: spec.Gate | None = None


class GateItem(pytest.Function):
    """A function, so that it can ask for fixtures."""

    is_gate = True

    def __init__(self, *, test: GateTest, model: str, variant: str, **arguments: Any) -> None:
        def call(request: pytest.FixtureRequest) -> None:
            test.work(self, request)

        super().__init__(callobj=call, **arguments)
        self.test, self.model = test, model
        #: The parameters of its fixtures as test names give them, such as `[gpu]`. Mostly empty.
        self.variant = variant
        self.add_marker("modelgate")

    def reportinfo(self) -> tuple[Path, int, str]:
        return normal(self.config.invocation_params.dir / self.test.file), self.test.line - 1, self.name

    def setup(self) -> None:
        with _without_skipping("a fixture"):
            super().setup()

    def repr_failure(self, excinfo: pytest.ExceptionInfo[BaseException]) -> Any:  # type: ignore[override]
        # Bad input is shown without a traceback, which would take longer to format than the gate to run.
        return (
            str(excinfo.value) if isinstance(excinfo.value, ModelgateError) else super().repr_failure(excinfo)
        )


@contextmanager
def _without_skipping(fixture: str) -> Iterator[None]:
    try:
        yield
    except (pytest.skip.Exception, pytest.xfail.Exception, SkipTest) as skip:
        raise ModelgateError(
            f"{fixture} skipped this gate ({without_credentials(str(skip))}), so the model was not checked. "
            'To leave gates out on purpose, pass -m "not modelgate"'
        ) from None


def _refuse(message: str, item: GateItem, request: pytest.FixtureRequest) -> None:
    raise ModelgateError(message)


class GateCollector(pytest.Module):
    """A module, since module-scoped fixtures need one."""

    def __init__(self, **arguments: Any) -> None:
        super().__init__(**arguments)
        #: Empty if the file is broken.
        self.models: Sequence[Gates] = ()
        #: What the base revision has in their place.
        self._earlier: list[Gates] = []
        #: By model and variant.
        self._loaded: dict[tuple[Gates, str], Loaded | ModelgateError] = {}
        self._variants_by_fixtures: dict[tuple[str, ...], dict[str, dict[str, object]]] = {}
        self.obj = ModuleType(self.path.stem)
        self.obj.__file__ = str(self.path)

    def collect(self) -> Iterator[GateItem]:
        """Reads no predictions. A broken file is one failing test, so that other tests still run."""
        project = project_of(self.config)
        try:
            self.models = read_gates(self.path, project)
        except spec.Problem as problem:
            file, line, message = place_of(problem, project.name(self.path))
            yield from self._items(
                [GateTest(BROKEN, file, line, partial(_refuse, message))], project.name(self.path)
            )
        for gates in self.models:
            tests = [
                GateTest(gate.name, gate.file, gate.line, partial(self._judge, gates, place), gate.keys)
                for place, gate in enumerate(gates.parsed.gates)
            ]
            tests += [
                GateTest(study.name, study.file, study.line, partial(self._study, gates, study))
                for study in gates.parsed.studies
            ]
            yield from self._items(tests, gates.model, gates.label, _fixtures_of([gates]))

    def base_items(self, base: "BaseGates") -> Iterator[GateItem]:
        self._earlier += base.to_load
        test = GateTest(BASE, project_of(self.config).name(self.path), 1, partial(self._judge_base, base))
        if base.today:
            return self._items([test], base.model, base.today.label, _fixtures_of([base.today]))
        return self._items([test], base.model, f"[{one_line(base.model)}]" * (base.model != test.file))

    def _items(
        self, tests: Sequence[GateTest], model: str, label: str = "", fixtures: tuple[str, ...] = ()
    ) -> Iterator[GateItem]:
        for variant, parameters in self._variants(fixtures).items():
            for test in tests:
                yield GateItem.from_parent(
                    self,
                    name=test.name + label + variant,
                    originalname=test.name + label,
                    test=test,
                    model=model,
                    variant=variant,
                    **parameters,
                )

    def _variants(self, fixtures: tuple[str, ...]) -> dict[str, dict[str, object]]:
        """The arguments of an item for each combination of the parameters of autouse fixtures and of sources."""
        if fixtures not in self._variants_by_fixtures:
            plain = self._parametrized([])
            with_sources = self._parametrized(fixtures) if fixtures else plain
            # Unless it has parameters, a source's fixture is left to be called once, by the first gate.
            chosen = plain if with_sources.keys() == plain.keys() else with_sources
            self._variants_by_fixtures[fixtures] = chosen or {"": {}}
        return self._variants_by_fixtures[fixtures]

    def _parametrized(self, fixtures: Iterable[str]) -> dict[str, dict[str, object]]:
        """Have pytest parametrize a plain test in this place, so that each gate can run as that would."""

        def template(request: pytest.FixtureRequest) -> None: ...

        template.__test__ = True  # type: ignore[attr-defined]
        for name in fixtures:
            pytest.mark.usefixtures(name)(template)
        setattr(self.obj, _TEMPLATE, template)
        try:
            tests = self.ihook.pytest_pycollect_makeitem(collector=self, name=_TEMPLATE, obj=template)
        except (Exception, pytest.fail.Exception):
            # A project's pytest_generate_tests may take every test for one of its own.
            tests = None
        return {
            test.name.removeprefix(_TEMPLATE): {"callspec": test.callspec, "fixtureinfo": test._fixtureinfo}
            for test in (tests if isinstance(tests, list) else ())
            if hasattr(test, "callspec")
        }

    @cached_property
    def _tables(self) -> "ReusedTables | None":
        return reused_tables(self.models, self._earlier)

    def _load(self, gates: Gates, item: GateItem, request: pytest.FixtureRequest) -> "Loaded":
        if (key := (gates, item.variant)) not in self._loaded:
            # The models of one file run one after another, so only one needs to be in memory.
            for finished in [each for each in self._loaded if each[0] is not gates]:
                del self._loaded[finished]
            values = _values(_fixtures_of([gates]), request)
            try:
                self._loaded[key] = self._runner.load_gates(gates, values, item.variant, self._tables)
            except ModelgateError as error:
                self._loaded[key] = error
        if isinstance(loaded := self._loaded[key], ModelgateError):
            file, line = gates.place_of_sources(item.test.file, item.test.line)
            item.test = item.test._replace(file=file, line=line)
            raise ModelgateError(str(loaded))
        return loaded

    @property
    def _runner(self) -> "Runner":
        from .worker import Worker

        return Worker.of(self.config).runner

    def _judge(self, gates: Gates, place: int, item: GateItem, request: pytest.FixtureRequest) -> None:
        from .worker import fail_if_blocked

        loaded = self._load(gates, item, request)
        checks = self._runner.judge(loaded, loaded.gates[place])
        self._describe_if_first(loaded, item)
        fail_if_blocked(checks)
        if all(check.status == "skipped" for check in checks):
            pytest.skip(one_line(checks[0].message))

    def _judge_base(self, base: "BaseGates", item: GateItem, request: pytest.FixtureRequest) -> None:
        from .worker import fail_if_blocked

        self._runner.list_loosenings(base)
        loaded = self._load(base.today, item, request) if base.today and base.to_load else None
        fixtures = _values(_fixtures_of(base.to_load), request)
        fail_if_blocked(self._runner.judge_base(base, loaded, fixtures, self._tables))

    def _study(
        self, gates: Gates, study: spec.Placed[spec.Study], item: GateItem, request: pytest.FixtureRequest
    ) -> None:
        loaded = self._load(gates, item, request)
        self._describe_if_first(loaded, item)
        self._runner.study(loaded, study)

    @cached_property
    def _selected(self) -> list[GateItem]:
        return [each for each in self.session.items if isinstance(each, GateItem) and each.parent is self]

    @cached_property
    def _firsts(self) -> set[GateItem]:
        """Of each model and variant. Every xdist worker has the same list of tests, so just one runs each."""
        own = (each for each in reversed(self._selected) if each.test.name != BASE)
        return set({(each.model, each.variant): each for each in own}.values())

    def _describe_if_first(self, loaded: "Loaded", item: GateItem) -> None:
        if item in self._firsts:
            self._runner.describe(loaded)

    def teardown(self) -> None:
        """Free the predictions, unless the run comes back to this file later."""
        if self.config.stash[CURRENT] is self._selected[-1]:
            self._loaded.clear()
            self.__dict__.pop("_tables", None)


def _fixtures_of(models: Iterable[Gates]) -> tuple[str, ...]:
    return tuple(
        source.fixture for each in models for source in each.document.sources.values() if source.fixture
    )


def _values(fixtures: Iterable[str], request: pytest.FixtureRequest) -> dict[str, object]:
    values = {}
    for name in fixtures:
        with _without_skipping(f"the fixture {name}"):
            values[name] = request.getfixturevalue(name)
    return values


def add_base_items(
    session: pytest.Session,
    items: list[pytest.Item],
    collectors: Mapping[Path, GateCollector],
    base: tuple[str, bool],
    scope: Collection[Path],
) -> list[GateItem]:
    """Put a test for each model that differs from the base after that model's gates. Returns those tests."""
    from ..engine.base import base_gates
    from ..engine.succession import Scope

    config = session.config
    is_unasked = config.args_source == pytest.Config.ArgsSource.ARGS and set(config.args).isdisjoint(
        map(str, config.invocation_params.args)
    )
    start = config.invocation_params.dir
    from_addopts = [
        normal(start / each) for each in config.args if is_unasked and each in config.getini("addopts")
    ]

    running = {path: collector.models for path, collector in collectors.items()}
    lasts = {(item.path, item.model): item for item in items if isinstance(item, GateItem)}
    after: dict[pytest.Item | None, list[GateItem]] = defaultdict(list)
    config.stash[BASES] = base_gates(*base, running, project_of(config), Scope(scope, from_addopts))
    for each in config.stash[BASES]:
        collector = collectors.get(each.file) or GateCollector.from_parent(session, path=each.file)
        after[lasts.get((each.file, each.model))] += collector.base_items(each)
    items[:] = [*(each for item in items for each in (item, *after.get(item, ()))), *after.get(None, ())]
    return [item for added in after.values() for item in added]
