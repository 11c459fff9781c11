"""What the user has said, which no guess overrides."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from ...errors import ModelgateError
from ...metrics import Task
from ...text import listing

#: Given for a column, it says that no column has the role.
NONE = "none"
#: How the engine's messages name a key, and the flag that sets it.
_FLAG_FOR_KEY = {
    "`format`": "--format",
    "`encoding`": "--encoding",
    "under classes": "--classes",
    "list classes": "--classes",
    "set positive": "--positive",
    "task: ": "--task",
    "set score_type": "--score-type",
    "id: []": f"--id-column {NONE}",
    "score: []": f"--score-column {NONE}",
    "score: NAME": "--score-column",
    "set invalid_predictions": "--invalid-predictions",
}


@dataclass(frozen=True)
class Flags:
    truth_column: list[str] | None = None
    predicted_column: list[str] | None = None
    score_column: list[str] | None = None
    id_column: list[str] | None = None
    weight_column: list[str] | None = None
    count_column: list[str] | None = None
    group_column: list[str] | None = None
    task: Task | None = None
    classes: list[str] | None = None
    positive: str | None = None
    score_type: str | None = None
    invalid_predictions: str | None = None
    format: str | None = None
    encoding: str | None = None

    def columns(self, role: str) -> list[str] | None:
        named: list[str] | None = getattr(self, f"{role}_column")
        return [] if named == [NONE] else named


@contextmanager
def pointing_to_flags() -> Iterator[None]:
    """The engine's advice is for a gate file, and there is none yet."""
    try:
        yield
    except ModelgateError as error:
        flags = dict.fromkeys(flag for key, flag in _FLAG_FOR_KEY.items() if key in str(error))
        if not flags:
            raise
        raise ModelgateError(f"{error} (on the command line: {listing(flags)})") from None
