"""What a record allows to be released: all its models or some, with which misses excused."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from msgspec.structs import replace

from ..errors import ModelgateError
from ..files import relative
from ..judge.verdict import today
from ..record import BLOCKING, Check, Model, Record, RecordedInputs, read_record
from ..text import listing, suggestion


def approved(record: Path, root: Path, only: Sequence[str] = (), strict: bool = False) -> Record:
    """The record, cut down to the models in `only`. Raises unless they passed, and their waivers still hold."""
    run = read_record(record)
    if only:
        run = _part(run, [model for name in only for model in _find(run, name, root)])
    blocking = [_named(check, run) for check in run.checks if check.status in BLOCKING]
    if run.verdict != "passed" or blocking:
        why = "; ".join([*blocking[:1], *run.reasons])
        whose = f"the verdict of {listing(only)}" if only else "the run's verdict"
        raise ModelgateError(f"{whose} is {'failed' if blocking else run.verdict}{': ' if why else ''}{why}")
    for check in run.checks:
        if check.waiver and check.waiver.until < today():
            raise ModelgateError(
                f"the waiver of {check.gate} ran out on {check.waiver.until}: {_named(check, run)}"
            )
        if strict and _is_excused(check):
            raise ModelgateError(f"--strict refuses a miss that was {_excuse(check, run)}")
    return run


def excuses(run: Record) -> Iterator[str]:
    """A line for each miss that did not block."""
    return (_excuse(check, run) for check in run.checks if check.status in ("waived", "warned"))


def _is_excused(check: Check) -> bool:
    return check.status == "waived" or (
        check.status == "warned" and check.severity == "warn" and not check.within_noise
    )


def _excuse(check: Check, run: Record) -> str:
    waiver = f" until {check.waiver.until} ({check.waiver.reason})" if check.waiver else ""
    return f"{check.status}{waiver}: {_named(check, run)}"


def _named(check: Check, run: Record) -> str:
    return f"{check.model}: {check.message}" if run.models[1:] else check.message


def _find(run: Record, name: str, root: Path) -> list[Model]:
    if not run.models:
        raise ModelgateError(
            "this record has no verdict for each model, so --only cannot be used: run the gates again"
        )
    files = {relative(path, root.absolute()) for path in (Path(name).absolute(), root.absolute() / name)}
    found = [model for model in run.models if model.name == name]
    if not (found := found or [model for model in run.models if not files.isdisjoint(model.files)]):
        names = [model.name for model in run.models]
        raise ModelgateError(
            f"the record has no model or gate file {name}{suggestion(name, names)}; its models are {listing(names)}"
        )
    return found


def _part(run: Record, chosen: Sequence[Model]) -> Record:
    """These models, under all their names."""
    names = {name for model in chosen for name in (model.name, *model.same_as)}
    unpassed = [model for model in chosen if model.verdict != "passed"]
    checks = [check for check in run.checks if check.model in names]
    inputs = [each for each in run.inputs if each.model in names]
    # A test module may also load other models, which these must not vouch for.
    if own := {_model_path(each) for each in inputs if each.model in [model.name for model in chosen]} - {
        None
    }:
        inputs = [each for each in inputs if _model_path(each) in (None, *own)]
    return replace(
        run,
        verdict=unpassed[0].verdict if unpassed else "passed",
        reasons=unpassed[0].reasons if unpassed else [],
        checks=checks,
        models=[model for model in run.models if model.name in names],
        inputs=inputs,
        loosened=[each for each in run.loosened if each.model in names],
    )


def _model_path(inputs: RecordedInputs) -> str | None:
    return next((each.path for each in inputs.fingerprints if each.role == "model"), None)
