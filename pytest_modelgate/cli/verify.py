"""`modelgate verify`, with the engine's search for gate files that the run did not judge."""

from pathlib import Path

from ..engine.neighbours import left_out_of
from ..releases import verify as verification
from ..releases.approval import approved


def verify(record: Path, root: Path, models: list[Path], only: list[str], strict: bool) -> None:
    """Succeed only if a run passed and nothing has changed since."""
    verification.verify(approved(record, root, only, strict), root, models, left_out_of)
