"""The verdict of a whole run."""

from collections.abc import Sequence
from datetime import UTC, date, datetime

from ..record import BLOCKING, Check, Verdict


def today() -> date:
    """In UTC, so that a waiver ends at the same moment on every machine."""
    return datetime.now(UTC).date()


def error_check(gate: str, file: str, line: int, message: str, details: Sequence[str] = ()) -> Check:
    return Check(gate, file, line, "error", message, list(details))


def verdict(
    checks: Sequence[Check], failures: Sequence[str], gaps: Sequence[str]
) -> tuple[Verdict, list[str]]:
    """The verdict and its reasons, from the checks, what else failed, and what was left undone."""
    if failures or any(check.status in BLOCKING for check in checks):
        return "failed", [*failures, *gaps]
    if not gaps and all(check.status == "skipped" for check in checks):
        gaps = ["no check was judged"]
    return "incomplete" if gaps else "passed", list(gaps)
