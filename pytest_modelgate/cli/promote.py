"""`modelgate promote`, with the project's gate files, whose sources it must not take away."""

from functools import partial
from pathlib import Path

from ..engine.neighbours import left_out_of, project_inputs
from ..engine.project import Project, normal
from ..engine.provenance import actor
from ..releases import promote as promotion
from ..releases.approval import approved


def promote(record: Path, root: Path, to: Path | None, only: list[str], strict: bool) -> None:
    """Make the predictions of a verified run the baseline."""
    start = normal(root.absolute())
    find_gate_files = partial(project_inputs, Project.around([start], start))
    promotion.promote(approved(record, root, only, strict), root, to, actor(), find_gate_files, left_out_of)
