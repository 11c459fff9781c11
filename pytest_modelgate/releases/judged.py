"""The gate files of a record, read again and seen to be those that were judged."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path

from .. import spec
from ..errors import ModelgateError
from ..record import Fingerprint, Record, RecordedInputs
from ..spec.policy import read_trees
from .log import History, history_of


@dataclass(eq=False)
class JudgedModel:
    """One model of a gate file."""

    inputs: RecordedInputs
    gate_file: Path
    document: spec.Document
    variables: dict[str, str]

    @property
    def name(self) -> str:
        return self.inputs.model or self.inputs.file

    @cached_property
    def by_role(self) -> dict[str, Fingerprint]:
        return {each.role: each for each in self.inputs.fingerprints}

    @cached_property
    def history(self) -> History | None:
        if self.document.releases is None:
            return None
        return history_of(self.document, self.gate_file, self.name, self.variables)

    def check_history(self) -> None:
        if self.history and self.inputs.lineage and self.history.sha256 != self.inputs.lineage.sha256:
            raise ModelgateError(
                f"{self.document.releases} (releases) changed for {self.name} since the run: run the gates again"
            )


def judged_models(run: Record, root: Path) -> Iterator[JudgedModel]:
    @cache
    def models_of(file: str) -> tuple[dict[str, spec.ModelTree], str | None]:
        try:
            trees, digest = read_trees(root / file)
        except spec.Problem:
            return {}, None
        return {tree.name(file): tree for tree in trees}, digest

    for inputs in run.inputs:
        if recorded := {
            digest for each in inputs.fingerprints if each.role == "gates" for digest in each.files.values()
        }:
            trees, digest = models_of(inputs.file)
            tree = trees.get(inputs.model or inputs.file)
            if tree is None or {digest, *tree.inherited.values()} != recorded:
                raise ModelgateError(
                    f"{inputs.file} (gates) changed since the run, or is not here: run the gates again, "
                    "or pass --root with the folder where they were run"
                )
            # The run has validated it, with users' own metrics that may not be registered here.
            yield JudgedModel(inputs, root / inputs.file, tree.document, tree.variables)
