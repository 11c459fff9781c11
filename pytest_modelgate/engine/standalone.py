"""A whole run without pytest: choosing the gate files as pytest would, and running them one after another."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from functools import partial
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Any

from .. import spec
from ..errors import ModelgateError
from ..tables.reuse import ReusedTables
from .gate_files import (
    BROKEN,
    MAPPING,
    Gates,
    check_replacements,
    check_sets_are_used,
    gates_of_mapping,
    place_of,
    read_gates,
    reused_tables,
)
from .neighbours import models_as_written
from .outputs import Outputs
from .project import Project, normal
from .publishing import Coverage, Publication
from .python_gates import PythonGates, autouse_notes, plugin_files
from .runner import Runner
from .search import Search

if TYPE_CHECKING:
    from .base import BaseGates

_NO_GATE_FILE = (
    "no gate file was found: write one with `modelgate init`, or name one that is not called "
    "modelgate.yaml or NAME.modelgate.yaml"
)


def run_gates(
    target: Sequence[Path] | Mapping[str, Any],
    outputs: Outputs,
    *,
    no_baseline: bool,
    replacements: Mapping[str, Any] = {},
    terminal: int | None = None,
    prepare_for: Collection[str] = (),
    base: str | None = None,
    allow_loosening: bool = False,
) -> Publication:
    """Run gate files and folders of them, or one mapping with a gate file's keys."""
    check_replacements(replacements)
    start = Path.cwd()
    paths = [] if isinstance(target, Mapping) else [normal(start / path) for path in target]
    project = Project.around(paths, start)
    if isinstance(target, Mapping):
        files, coverage = list[Path](), Coverage()
        read = [(MAPPING, _attempt(partial(gates_of_mapping, target, project, replacements)))]
    else:
        files, coverage = _choose(paths, project)
        read = [
            (project.name(file), _attempt(partial(read_gates, file, project, replacements))) for file in files
        ]
    # A broken gate file is an error already, and may be the one that uses a set.
    if not any(isinstance(models, spec.Problem) for _, models in read):
        check_sets_are_used(
            replacements.get("sets", ()), [gates for _, models in read for gates in _valid(models)]
        )
    bases: dict[Gates | None, list[BaseGates]] = defaultdict(list)
    if base is not None:
        if replacements or isinstance(target, Mapping):
            raise ModelgateError(
                "base compares gate files as they are saved, so nothing in them can be replaced"
            )
        from .base import base_gates, describe_base
        from .succession import Scope

        running = {file: _valid(models) for file, (_, models) in zip(files, read, strict=True)}
        for each in base_gates(base, allow_loosening, running, project, Scope(coverage.scope)):
            bases[each.today].append(each)
        coverage.base = describe_base(base, allow_loosening, project)
    elif not read:
        raise ModelgateError(_NO_GATE_FILE)
    every_base = chain.from_iterable(bases.values())
    with closing(Runner(project, outputs, no_baseline, terminal, prepare_for, every_base)) as runner:
        for name, models in read:
            if isinstance(models, spec.Problem):
                runner.refuse(name, BROKEN, *place_of(models, name))
                continue
            earlier = [old for gates in models for each in bases[gates] for old in each.to_load]
            tables = reused_tables(models, earlier)
            for gates in models:
                _run(runner, gates, bases[gates], tables)
        for each in bases[None]:
            runner.list_loosenings(each)
            runner.judge_base(each, None)
    if isinstance(target, Mapping):
        # A question asked of some predictions need not include their gate file, unless it vouches for the model.
        for model in runner.findings.models:
            model.predictions = []
    elif replacements:
        # The model's other gate files know it by the paths that were replaced.
        runner.findings.models += models_as_written(files, project)
    return Publication([runner.findings], coverage, project, outputs)


def _choose(paths: Sequence[Path], project: Project) -> tuple[list[Path], Coverage]:
    """The gate files to run, in pytest's order. A path that is no folder is a gate file, whatever its name."""
    folders = [path for path in paths if path.is_dir()]
    # pytest enters what testpaths names, even in a folder that it would otherwise keep out of.
    test_paths = project.expanded_testpaths() if project.root in folders else []
    folders += [path for path in test_paths if path.is_dir()]
    search = Search(folders, project)
    for file in filter(Path.is_file, test_paths):
        search.add(file.name, str(file))
    # Someone who names single files does not want every listed one as well.
    found = sorted(search.gate_files.union(project.listed)) if folders else []
    within = (file for path in paths for file in found if file.is_relative_to(path))
    files = list(dict.fromkeys([*(path for path in paths if path not in folders), *within, *found]))
    python_gates = PythonGates(project, plugin_files(project.plugins, project.root, project))
    gaps = [
        *(
            f"{project.name(file)} was left out, and may hold gates"
            for file in project.listed
            if file not in files
        ),
        *search.unlisted(files),
        *(
            f"{project.name(module)} holds gates that only pytest can run: use pytest, or name the gate files"
            for module in map(Path, sorted(set(search.modules)))
            if python_gates.are_in(module)
        ),
    ]
    notes = (
        search.misnamed(files)
        + ([search.note()] if search.unfinished else [])
        + autouse_notes(files, project)
    )
    return files, Coverage(set(files), folders, gaps, notes)


def _attempt(read: Callable[[], list[Gates]]) -> list[Gates] | spec.Problem:
    try:
        return read()
    except spec.Problem as problem:
        return problem


def _valid(models: list[Gates] | spec.Problem) -> list[Gates]:
    return [] if isinstance(models, spec.Problem) else models


def _run(runner: Runner, gates: Gates, bases: "list[BaseGates]", tables: ReusedTables | None) -> None:
    """Gives the checks that the plugin's tests give: bad input is an error of each gate that it stops."""
    for base in bases:
        runner.list_loosenings(base)
    try:
        loaded = runner.load_gates(gates, tables=tables)
    except ModelgateError as error:
        for gate in gates.parsed.gates:
            runner.refuse(
                gates.model, gate.name, *gates.place_of_sources(gate.file, gate.line), str(error), gate.keys
            )
        for study in gates.parsed.studies:
            runner.refuse(
                gates.model, study.name, *gates.place_of_sources(study.file, study.line), str(error)
            )
        return
    for gate in loaded.gates:
        with _refusing(runner, gates.model, gate, gate.keys):
            runner.judge(loaded, gate)
            runner.describe(loaded)
    for study in gates.parsed.studies:
        with _refusing(runner, gates.model, study, None):
            runner.study(loaded, study)
    for base in bases:
        runner.judge_base(base, loaded, tables=tables)


@contextmanager
def _refusing(runner: Runner, model: str, placed: spec.Placed[Any], gate: spec.Gate | None) -> Iterator[None]:
    try:
        yield
    except ModelgateError as error:
        runner.refuse(model, placed.name, placed.file, placed.line, str(error), gate)
