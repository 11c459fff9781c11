"""Importing the engine cheaply. On a small file, that is most of what a run costs."""

import gc
import sys
from importlib import import_module

_ENGINE = f"{__package__}.run"


def import_engine() -> None:
    """Modules live as long as the process, so the garbage collector need not look at them again and again.

    This is called before any test runs, so nothing that a test makes is hidden from the collector.
    """
    if _ENGINE in sys.modules or not gc.isenabled():
        return
    gc.disable()
    try:
        import_module(_ENGINE)
        gc.freeze()
    finally:
        gc.enable()
