"""What the plugin keeps on pytest's objects."""

from typing import TYPE_CHECKING, NamedTuple

import pytest

if TYPE_CHECKING:
    from ..engine.base import BaseGates
    from .worker import Worker


class Entry(NamedTuple):
    """What one phase or subtest of a test found. On a report it is a plain tuple, which xdist can carry."""

    key: str
    #: Counts the test's reruns, and within each its phases and subtests.
    attempt: int
    step: int
    has_run: bool
    is_skipped: bool
    blocks: bool
    #: `Findings`, as JSON.
    findings: str


#: On the config, once a gate has been met.
WORKER: "pytest.StashKey[Worker]" = pytest.StashKey()
#: On the config: what the base revision asks of each model that differs from it.
BASES: "pytest.StashKey[list[BaseGates]]" = pytest.StashKey()
#: On the config: the test that is running.
CURRENT = pytest.StashKey[pytest.Item]()
#: On the config: a descriptor of the terminal, if there is one.
TERMINAL = pytest.StashKey[int]()
#: On a gate: its node id when it was collected, before any plugin could change it.
KEY = pytest.StashKey[str]()
#: On a test: the attempt and step of its latest entry.
POSITION = pytest.StashKey[tuple[int, int]]()
