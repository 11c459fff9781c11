"""What the plugin keeps on pytest's objects."""

from typing import TYPE_CHECKING

import pytest

if TYPE_CHECKING:
    from .run import Run

#: On the config, once a gate has been met.
RUN: "pytest.StashKey[Run]" = pytest.StashKey()
#: On the config: the test that is running.
CURRENT = pytest.StashKey[pytest.Item]()
#: On the config: a descriptor of the terminal, if there is one.
TERMINAL = pytest.StashKey[int]()
#: On a gate: its node id when it was collected, before any plugin could change it.
KEY = pytest.StashKey[str]()
