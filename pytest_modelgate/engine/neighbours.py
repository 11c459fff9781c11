"""What the project's other gate files say, whether or not this run judged them."""

import hashlib
import os
from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from .. import spec
from ..errors import ModelgateError
from ..record import Record, RecordedInputs
from ..spec.policy import read_trees
from ..tables import local_files
from .findings import ModelIdentity
from .gate_files import MAPPING
from .project import Project, normal
from .search import project_gate_files

#: A gate file with one of its models.
Entry = tuple[Path, spec.Document]


def identify(
    file: str, name: str, inputs: spec.Inputs, folder: Path, path: str | None = None
) -> ModelIdentity:
    """`path` is the one that the predictions' fixture gave, if it did."""
    source = inputs.sources["predictions"]
    places = filter(None, [path or source.path, source.fixture and f"fixture {source.fixture}"])
    model = inputs.model and _hashed(inputs.model, folder)
    is_named = isinstance(inputs, spec.Document) and inputs.name is not None
    return ModelIdentity(file, name, is_named, model, [_hashed(each, folder) for each in places])


def _hashed(path: str, folder: Path) -> str:
    """Hashed, since a URL may hold a password."""
    return hashlib.sha256(os.fsencode(path if "://" in path else os.path.realpath(folder / path))).hexdigest()


def of_same_model(
    left_out: Iterable[Path], models: Collection[ModelIdentity], folders: Collection[Path], project: Project
) -> Iterator[tuple[str, list[str]]]:
    """For each gate file that is about some of `models`, whose gates lie in `folders`: a reason, and their names."""
    for file in left_out:
        name, own = project.name(file), models_as_written([file], project)
        if not own and file.parent in folders:
            yield f"{name} was left out, cannot be read, and may gate the same model", beside(name, models)
        elif same := [model.name for model in models if any(map(model.is_same_as, own))]:
            yield f"{name} gates the same model, and was left out: run it too", same


def beside(file: str, models: Iterable[ModelIdentity]) -> list[str]:
    """The names of the models whose gates lie in the same folder as `file`."""
    return [model.name for model in models if Path(model.file.partition("::")[0]).parent == Path(file).parent]


def models_as_written(files: Iterable[Path], project: Project) -> list[ModelIdentity]:
    """The models of each gate file that can be read, by the paths in the file itself."""
    return [
        identify(project.name(file), name, document, file.parent)
        for file in files
        for name, document in _read(file, project).items()
    ]


def left_out_of(run: Record, root: Path) -> list[str]:
    """A reason for each gate file that is now about a model of this earlier run, which was started in `root`."""
    start = normal(root.absolute())
    names = [file for model in run.models for file in model.files] or [check.file for check in run.checks]
    judged = {normal(start / name) for name in names if name != MAPPING}
    folders = {file.parent for file in judged}
    project = Project.around([start], start)
    files = {*project_gate_files(project, folders)[0], *project.listed} - judged
    # The record does not say whether the run had a sub-project's configuration, which may keep more folders out.
    if files and (inner := Project.around(judged, start)).config_file != project.config_file:
        files &= {*project_gate_files(inner, folders)[0], *inner.listed}
    if not files:
        return []
    wanted = {inputs.model or inputs.file for inputs in run.inputs}
    written = models_as_written([file for file in judged if file.suffix != ".py"], project)
    models = [model for model in written if model.name in wanted]
    named = {model.name for model in models if model.is_named}
    models += [_recorded_model(inputs, named, start) for inputs in run.inputs]
    return [reason for reason, same in of_same_model(sorted(files), models, folders, project) if same]


def _recorded_model(inputs: RecordedInputs, named: Collection[str], start: Path) -> ModelIdentity:
    paths = {each.role: _hashed(each.path, start) for each in inputs.fingerprints if each.files}
    predictions = [paths["predictions"]] if "predictions" in paths and inputs.file != MAPPING else []
    name = inputs.model or inputs.file
    return ModelIdentity(inputs.file, name, name in named, paths.get("model"), predictions)


def project_inputs(project: Project, folders: Collection[Path]) -> list[Entry]:
    """The models of every gate file that can be read. `folders` hold the gates that are running."""
    files, _ = project_gate_files(project, folders)
    return [
        (file, each) for file in sorted({*files, *project.listed}) for each in _read(file, project).values()
    ]


def named_files(inputs: Iterable[Entry]) -> dict[Path, Path]:
    """For each file that is a source or a release log, a gate file that names it."""
    return {
        source: file
        for file, own in inputs
        for source in source_files([own.releases, *(each.path for each in own.sources.values())], file.parent)
    }


def source_files(paths: Iterable[str | None], folder: Path) -> set[Path]:
    """Resolved, and without those that are missing."""
    files: set[Path] = set()
    for path in filter(None, paths):
        with suppress(ModelgateError):
            files.update(file.resolve() for file in local_files(path, folder))
    return files


def _read(file: Path, project: Project) -> dict[str, spec.Document]:
    """By the models' names. Empty if the file cannot be read."""
    try:
        return {tree.name(project.name(file)): tree.document for tree in read_trees(file)[0]}
    except ModelgateError:
        return {}
