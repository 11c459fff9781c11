"""An explanation is a courtesy: one that breaks must never change a verdict."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def optional(what: str) -> Iterator[None]:
    try:
        yield
    except Exception as error:
        # Under `-W error` the warning itself would fail the test.
        with warnings.catch_warnings(action="always"):
            warnings.warn(f"modelgate left out {what}: {error!r}", RuntimeWarning, stacklevel=3)
