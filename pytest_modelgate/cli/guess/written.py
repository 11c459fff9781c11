"""The inputs of a gate file that is yet to be written."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from ... import spec
from ...data import Dataset, load
from ...errors import ModelgateError
from ...tables import local_files, shown

Keys = dict[str, Any]


@dataclass
class Guess:
    #: By the name of the source.
    paths: dict[str, str]
    #: For each source, its keys besides the path.
    sources: dict[str, Keys]
    #: The top-level keys besides the sources.
    settings: Keys
    notes: list[str]
    measures: Sequence[spec.Measure] = field(default=(), kw_only=True)

    def keys(self, spell_path: Callable[[str], str] = str) -> Keys:
        sources: Keys = {}
        for name, own in self.sources.items():
            path = spell_path(self.paths[name])
            holder = (
                sources if name in ("predictions", "truth", "baseline") else sources.setdefault("sets", {})
            )
            holder[name] = {"path": path, **own} if own else path
        return sources | self.settings

    def load(self, inputs: spec.Inputs) -> Dataset:
        """As pytest will load `inputs`."""
        return load(self.on_disk(inputs), Path.cwd(), measures=self.measures)

    def on_disk(self, inputs: spec.Inputs) -> spec.Inputs:
        """With paths from the working folder, and not from the gate file's."""
        return relocated(inputs, {name: {"path": path} for name, path in self.paths.items()})

    def check_not_an_input(self, target: Path) -> None:
        for path in self.paths.values():
            is_inside = target.resolve().is_relative_to(Path(path).resolve())
            if is_inside or (target.exists() and any(map(target.samefile, local_files(path, Path.cwd())))):
                raise ModelgateError(
                    f"writing {target} would change {shown(path)}, an input: pass another --output"
                )


def relocated(inputs: spec.Inputs, changes: dict[str, Keys]) -> spec.Inputs:
    sources = {name: replace(source, **changes[name]) for name, source in inputs.sources.items()}
    fixed = {name: sources.pop(name) for name in ("predictions", "truth", "baseline") if name in sources}
    return replace(inputs, model=None, sets=sources, **fixed)
