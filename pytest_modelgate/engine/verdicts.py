"""A verdict for each model of a run, so that one that fails holds no other back."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple

from ..judge.verdict import verdict
from ..record import BLOCKING, Check, Model, Record
from ..text import counted, listing
from .findings import ModelIdentity
from .gate_files import MAPPING
from .project import Project


class Gap(NamedTuple):
    """Something that was left undone."""

    reason: str
    #: The names of the models that it makes incomplete. None for all.
    models: Collection[str] | None = None


def add_verdicts(
    record: Record,
    identities: Sequence[ModelIdentity],
    failures: Sequence[str],
    gaps: Sequence[Gap],
    project: Project,
) -> None:
    """Complete `record.models`, and judge each. `failures` count against them all."""
    models = {model.name: model for model in record.models}
    checks: dict[str, list[Check]] = defaultdict(list)
    for check in record.checks:
        checks[check.model or check.file].append(check)
    for name, file in (
        *((each.model, each.file) for each in record.not_run),
        *((name, name) for name in checks),
    ):
        models.setdefault(name, Model(name, files=[file]))
    record.models = [models[name] for name in dict.fromkeys([*checks, *models])]
    if len(models) > 1:
        for one, other in sorted(set(_same_models(record.models, identities, project))):
            if other != one:
                models[one].same_as.append(other)
    failed = {name for name, own in checks.items() if any(check.status in BLOCKING for check in own)}
    not_run = defaultdict(list)
    for each in record.not_run:
        not_run[each.model].append(each.gate)
    for model in record.models:
        names = [model.name, *model.same_as]
        own_failures, failing = [*failures], [name for name in model.same_as if name in failed]
        for name in failing:
            # A file that cannot be read counts against its neighbours, but they not against it.
            gates = "gates" if model.name in models[name].same_as else "may gate"
            own_failures.append(f"{name} failed, and {gates} the same model")
        own_gaps = [
            gap.reason for gap in gaps if gap.models is None or any(name in gap.models for name in names)
        ]
        for name in filter(not_run.__contains__, names):
            whose = "" if name == model.name else f" of {name}"
            own_gaps.append(
                f"{counted(len(not_run[name]), 'gate')}{whose} did not run: {listing(not_run[name], 3)}"
            )
        model.held_back_by = [] if model.name in failed else failing
        model.verdict, model.reasons = verdict(
            [check for name in names for check in checks[name]], own_failures, own_gaps
        )


def _same_models(
    models: Sequence[Model], identities: Sequence[ModelIdentity], project: Project
) -> Iterator[tuple[str, str]]:
    """Pairs of names, of which the second's checks count for the first. What cannot be told apart counts."""
    from .neighbours import beside, models_as_written

    known = {identity.name for identity in identities if identity.model or identity.predictions}
    unknown = [model for model in models if model.name not in known]
    files = {file for model in unknown for file in model.files if not file.endswith(".py")}
    written = models_as_written([project.start / file for file in sorted(files)], project)
    # Each is compared only with those that share a name or a path with it.
    sharing: dict[str, list[ModelIdentity]] = defaultdict(list)
    for identity in (everyone := [*identities, *written]):
        for mark in filter(None, (identity.name, identity.model, *identity.predictions)):
            sharing[mark].append(identity)
    names = {model.name for model in models}
    for group in (each for each in sharing.values() if len({identity.file for identity in each}) > 1):
        yield from (
            (one.name, other.name)
            for one in group
            for other in group
            if one.name != other.name and {one.name, other.name} <= names and one.is_same_as(other)
        )
    for model in unknown:
        (file, *_), own = model.files, [each for each in written if each.file in model.files]
        if any(each.name == model.name for each in own):
            continue
        if own:
            # A file that breaks a rule has one check, under its own name, for all its models.
            affected = [each.name for each in everyone if any(map(each.is_same_as, own))]
        else:
            is_gate_file = not file.endswith(".py") and file != MAPPING and (project.start / file).exists()
            affected = beside(file, everyone) if is_gate_file else [*names]
        yield from ((name, model.name) for name in affected if name in names)
