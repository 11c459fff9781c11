"""Files that a task knows by itself, with what the flags say of them."""

from functools import partial

import msgspec

from ... import spec
from ...data.recognition import Recognised, SavedFile
from ...stats import Task, find_task, task_names
from .flags import Flags, Question
from .sources import GivenFiles
from .written import Guess, Keys


def ask_tasks(given: GivenFiles, flags: Flags) -> Guess | None:
    """None if the columns are to be guessed one by one."""
    for _, better in flags.measure or ():
        if better not in ("higher", "lower"):
            raise Question(f"--measure takes COLUMN=higher or COLUMN=lower, not {better}")
    asked = [{"metric": "mean", "column": column, "better": better} for column, better in flags.measure or ()]
    files = {
        name: SavedFile(path, _said_of(name, given), partial(given.open, name), asked)
        for name, path in given.paths.items()
    }
    is_named = bool(flags.task)
    for task in map(find_task, [flags.task] if flags.task else task_names()):
        if task.truth_shape in ("other", "none"):
            found = task.recognise(files, is_named) or (Recognised() if is_named else None)
            if found:
                return _with_flags(found, task, files, flags)
    if flags.measure:
        raise Question(
            "--measure is for files without a truth; add a gate on mean to the gate file afterwards"
        )
    return None


def _said_of(name: str, given: GivenFiles) -> Keys:
    flags = given.flags[name]
    outputs = ("predicted", "score", "error")
    others = outputs if name == "truth" else ("truth",) * ("truth" in given.paths or name != "predictions")
    columns = {
        role: named[0] if len(named) == 1 else named
        for role in spec.Columns.__struct_fields__
        if role not in others and (named := flags.columns(role)) is not None
    }
    where = flags.conditions() | flags.conditions(own=True)
    keys = {"columns": columns, "where": where, "separator": flags.separator}
    return given.keys[name] | {key: value for key, value in keys.items() if value}


def _with_flags(found: Recognised, task: Task, files: dict[str, SavedFile], flags: Flags) -> Guess:
    sources, shared = {}, dict(found.settings.get("columns", {}))
    for name, file in files.items():
        own = found.sources.get(name, {})
        merged = {key: own.get(key, {}) | file.given.get(key, {}) for key in ("where", "columns")}
        sources[name] = own | file.given | merged
    for role, named in list(sources["predictions"]["columns"].items()):
        if all(source["columns"].get(role) == named for source in sources.values()):
            shared[role] = named
            for source in sources.values():
                del source["columns"][role]
    sources = {
        name: {key: value for key, value in own.items() if value != {}} for name, own in sources.items()
    }
    settings = {"task": task.name, **found.settings, "columns": shared}
    if flags.invalid_predictions:
        settings["invalid_predictions"] = flags.invalid_predictions
    return Guess(
        {name: file.path for name, file in files.items()},
        sources,
        {key: value for key, value in settings.items() if value},
        [f"The task is {task.name}."] * (not flags.task) + found.notes,
        measures=msgspec.convert(found.measures, list[spec.Measure]),
    )
