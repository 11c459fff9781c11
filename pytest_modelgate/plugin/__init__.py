"""The pytest plugin. Until it meets a gate it imports nothing but pytest and the standard library."""

import os
import sys
from collections.abc import Generator
from importlib import import_module
from typing import TYPE_CHECKING

import pytest

from ..importing import collector_paused, freeze_imports
from ..progress import terminal
from . import options
from .collection import Collection
from .recorder import Recorder
from .state import CURRENT, KEY, TERMINAL, WORKER

if TYPE_CHECKING:
    from .fixture import Modelgate

pytest_addoption = options.add_options


@pytest.hookimpl(tryfirst=True)
def pytest_load_initial_conftests(early_config: pytest.Config) -> None:
    # This early, because a broken conftest.py ends the run before it is configured.
    options.prepare(early_config, early_config.known_args_namespace)


def pytest_collection_finish(session: pytest.Session) -> None:
    if not session.config.getoption("collectonly") and any(KEY in item.stash for item in session.items):
        with collector_paused():
            import_module(".worker", __name__)
        # A run inside another, as under pytester, has arguments of its own.
        is_outermost = list(session.config.invocation_params.args) == sys.argv[1:]
        if is_outermost and all(KEY in item.stash and item.path.suffix != ".py" for item in session.items):
            freeze_imports("pytest")


@pytest.hookimpl(tryfirst=True)
def pytest_runtest_protocol(item: pytest.Item) -> None:
    item.config.stash[CURRENT] = item


def pytest_configure(config: pytest.Config) -> None:
    config.addinivalue_line("markers", "modelgate: a gate, or a test that uses the modelgate fixtures")
    # Later, while tests run, pytest has the terminal's descriptor point elsewhere.
    if terminal(1) and not options.is_worker(config):
        config.stash[TERMINAL] = descriptor = os.dup(1)
        config.add_cleanup(lambda: os.close(descriptor))
    collection = Collection(config)
    config.pluginmanager.register(collection, "modelgate-collection")
    if not options.is_worker(config):
        # Again, for a project that loads the plugin from its conftest.py.
        options.prepare(config, config.option)
        options.check_loosening_is_asked_for(config)
        config.pluginmanager.register(Recorder(config, collection), "modelgate-recorder")


@pytest.hookimpl(wrapper=True, tryfirst=True)
def pytest_runtest_makereport(
    item: pytest.Item, call: pytest.CallInfo[None]
) -> Generator[None, pytest.TestReport, pytest.TestReport]:
    report = yield
    if KEY in item.stash or WORKER in item.config.stash:
        from .worker import Worker

        Worker.of(item.config).attach(report, item, call)
    return report


@pytest.fixture
def modelgate(request: pytest.FixtureRequest) -> "Modelgate":
    """Load predictions and check them; the checks join the run's record and report."""
    from .fixture import Modelgate

    return Modelgate(request)


@pytest.fixture(scope="session")
def modelgate_session(request: pytest.FixtureRequest) -> "Modelgate":
    """The modelgate fixture at session scope, to load predictions once for many tests."""
    from .fixture import Modelgate

    return Modelgate(request)
