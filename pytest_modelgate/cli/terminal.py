"""Where a command may show its progress."""

import os

_STDERR = 2


def terminal() -> int | None:
    return _STDERR if os.isatty(_STDERR) and "CI" not in os.environ else None
