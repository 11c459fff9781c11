"""The guesses, spelled as briefly as a gate file allows."""

from collections.abc import Mapping

from ... import spec
from ...data.roles import DEFAULTS, MODEL_ROLES, Named, column_names
from ...data.vocabulary import in_order
from ...errors import ModelgateError
from ...stats import Task, task_names
from . import names
from .features import guess_features
from .flags import NONE
from .outputs import Output
from .row_roles import guess_amounts
from .saved import Saved
from .scores import Meaning
from .truth import Truth
from .written import Keys


def as_keys(
    files: Mapping[str, Saved],
    ids: Mapping[Saved, list[str]],
    truth: Truth,
    task: Task,
    outputs: Mapping[str, Output],
    meanings: Mapping[str, Meaning],
    notes: list[str],
) -> tuple[dict[str, Keys], Keys]:
    """Each source's keys besides its path, and the other top-level keys."""
    main, holder = files["predictions"], truth.file
    flags, describing = main.flags, list(dict.fromkeys([holder, main]))
    columns = _roles(outputs["predictions"]) | ({} if holder.unnamed else {"truth": _plain(truth.named)})
    # Without need, `id: []` would go on pairing by position after the files have gained ids.
    has_own_order = any(
        file.has([DEFAULTS["id"]]) or (file.table.parts > 1 and len(files) > 1) for file in files.values()
    )
    if ids[main] or has_own_order or (len(files) > 1 and flags.names_ids):
        columns["id"] = _one_or_all(ids[main])
    columns |= guess_amounts(describing, flags, _names(columns), notes)
    if errors := flags.columns("error"):
        (columns["error"],) = errors
    features = guess_features(describing, truth, _names(columns))
    sources = {
        name: _source(file, outputs.get(name), meanings.get(name), columns, truth, ids[file])
        for name, file in files.items()
    }
    if holder.is_numbered and len(files) > 1:
        # A column's number means nothing in another file.
        own = sources["truth" if truth.is_apart else "predictions"].setdefault("columns", {})
        for role in ("truth", "weight", "count", "group"):
            if role in columns and holder.has(column_names(columns[role])):
                own[role] = columns.pop(role)
    settings = {
        "columns": {role: columns[role] for role in spec.Columns.__struct_fields__ if role in columns},
        "task": None if task.name == task_names()[0] else task.name,
        "classes": _agreed(meanings, "classes") or _two_classes(truth, task, outputs),
        "positive": _agreed(meanings, "positive"),
        "invalid_predictions": flags.invalid_predictions,
        "features": features,
    }
    return sources, {key: value for key, value in settings.items() if value}


def _two_classes(truth: Truth, task: Task, outputs: Mapping[str, Output]) -> list[str] | None:
    """Listed, so that a third answer, such as an error's text, is refused and not taken for a class."""
    if task.truth_shape != "class" or len(truth.labels) != 2:
        return None
    for output in outputs.values():
        if output.score and not output.lone_score:
            return None
        if (
            isinstance(output.predicted, str)
            and output.file.labels(output.predicted, output.renames).keys() - truth.labels.keys()
        ):
            return None
    return [truth.labels[label] for label in in_order(truth.labels)]


def _one_or_all(columns: list[str]) -> Named:
    return columns[0] if len(columns) == 1 else columns


def _plain(named: Named) -> Named:
    """A list says the same as a mapping of each name to itself."""
    return list(named) if isinstance(named, dict) and list(named) == list(named.values()) else named


def _names(columns: Mapping[str, Named]) -> list[str]:
    return [name for named in columns.values() for name in column_names(named)]


def _roles(output: Output) -> dict[str, Named]:
    """A role without a column is spelled out only where the default name would fill it."""
    roles = {} if output.file.unnamed else {"predicted": output.predicted, "score": output.score}
    return {
        role: _plain(named or [])
        for role, named in roles.items()
        if named or output.file.has([DEFAULTS[role]])
    }


def _agreed(meanings: Mapping[str, Meaning], key: str) -> object:
    values = [value for meaning in meanings.values() if (value := getattr(meaning, key))]
    if others := [value for value in values if value != values[0]]:
        raise ModelgateError(
            f"the files' scores disagree on {key}: {values[0]} and {others[0]}; "
            f"save them alike, or pass --score-column {NONE}"
        )
    return next(iter(values), None)


def _source(
    file: Saved,
    output: Output | None,
    meaning: Meaning | None,
    shared: Mapping[str, Named],
    truth: Truth,
    ids: list[str],
) -> Keys:
    """What this source does not share with the predictions."""
    columns: dict[str, Named] = {}
    if output and not file.unnamed:
        own: dict[str, Named] = {role: [] for role in MODEL_ROLES if role in shared}
        own |= _roles(output)
        columns = {role: named for role, named in own.items() if named != shared.get(role)}
        # A second copy of the truth lets the engine check that the rows are paired rightly.
        copies = [name for name in file.columns if names.is_truth(name) and name not in _names(own)]
        if file is not truth.file and len(copies) == 1 and not file.has(truth.columns[:1]):
            columns["truth"] = copies[0]
    if ids != file.find_any(column_names(shared.get("id", []))):
        columns["id"] = _one_or_all(ids)
    score_type = meaning.score_type if meaning and meaning.score_type != "probability" else None
    is_parted = not output or isinstance(output.predicted, str) or file.has(truth.columns)
    keys = {
        "where": file.where,
        "columns": columns,
        "labels": output.renames if output else truth.renames,
        "separator": file.flags.separator if is_parted else None,
        "score_type": score_type,
    }
    return file.keys | {key: value for key, value in keys.items() if value}
