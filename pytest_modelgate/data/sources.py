"""From the sources that a gate file names to sources whose roles are settled."""

from collections.abc import Callable, Collection, Mapping
from os import PathLike, fspath
from pathlib import Path

from msgspec.structs import replace

from ..errors import ModelgateError
from ..files import identity
from ..spec import Document, Inputs, Source
from ..stats import find_metric, find_task, task_for
from ..stats.metric import ROWS
from ..stats.task import SHARED_ROLES
from ..tables import MissingSource, Table, fold, local_files, open_table, wrap_table
from ..tables.mappings import keeping_whole
from ..text import listing
from .columns import SourceColumns
from .measured import error_columns
from .roles import (
    DEFAULTS,
    MODEL_ROLES,
    OWN_ROLES,
    ROW_ROLES,
    Binding,
    Named,
    bind,
    column_names,
    find_column,
    named_roles,
    no_such_column,
    roles_of_bare_array,
)

#: `open_table`, or something that takes the same arguments.
Opener = Callable[..., Table]
_AMOUNTS = ("weight", "count", "group")


def location(spec: Source, objects: Mapping[str, object]) -> str | None:
    """The source's path, unless it is data in memory."""
    given = spec.path if spec.fixture is None else objects[spec.fixture]
    return str(fspath(given)) if isinstance(given, str | PathLike) else None


class _LacksRole(ModelgateError):
    """A source has no truth, or no output of a model."""


def without_truth(inputs: Inputs) -> Inputs:
    return (
        inputs if "truth" not in find_task(inputs.task).roles else replace(inputs, task=task_for("none").name)
    )


def open_sources(
    inputs: Inputs,
    folder: Path,
    objects: Mapping[str, object],
    extras: Collection[str],
    may_lack_baseline: bool,
    opener: Opener = open_table,
) -> dict[str, SourceColumns]:
    """If no gate of the file needs a truth, sources that lack one are opened as those of the task without it."""
    try:
        return _open_all(inputs, folder, objects, extras, may_lack_baseline, opener)
    except _LacksRole:
        if not isinstance(inputs, Document) or inputs.truth is not None:
            raise
        metrics = [
            find_metric(find_task(inputs.task), each.metric) for each in (*inputs.gates, *inputs.studies)
        ]
        # A gate on `rows` alone is more likely a gate file under way than all that is wanted.
        if not all(each and not each.needs_truth for each in metrics) or all(
            each is ROWS for each in metrics
        ):
            raise
    return _open_all(without_truth(inputs), folder, objects, extras, may_lack_baseline, opener)


def _open_all(
    inputs: Inputs,
    folder: Path,
    objects: Mapping[str, object],
    extras: Collection[str],
    may_lack_baseline: bool,
    opener: Opener,
) -> dict[str, SourceColumns]:
    sources = {}
    for name, spec in inputs.sources.items():
        try:
            with keeping_whole(_mapping_columns(spec, inputs)):
                sources[name] = _open(name, spec, inputs, folder, objects, extras, opener)
        except MissingSource as error:
            if name != "baseline":
                raise
            if not may_lack_baseline:
                raise ModelgateError(
                    f"the baseline {error}; on a first run, pass --modelgate-no-baseline "
                    "or, in Python, no_baseline=True"
                ) from None
    has_answers = "truth" in find_task(inputs.task).roles
    _check_named_columns(sources, has_answers)
    for source in sources.values():
        if has_answers and source.name != "truth":
            _settle_model(source, sources)
    return sources


def _mapping_columns(spec: Source, inputs: Inputs) -> list[str]:
    named = DEFAULTS | named_roles(inputs.columns, spec)
    return [name for role in find_task(inputs.task).mapping_roles for name in column_names(named[role])]


def _open(
    name: str,
    spec: Source,
    inputs: Inputs,
    folder: Path,
    objects: Mapping[str, object],
    extras: Collection[str],
    opener: Opener,
) -> SourceColumns:
    named = named_roles(inputs.columns, spec)
    free_text = find_task(inputs.task).reads_free_text
    origin: object
    if (path := location(spec, objects)) is None:
        # A source with neither a path nor a fixture was given as data, under its own name.
        title = spec.fixture or name
        given = objects[title]
        if not isinstance(given, Table) and (spec.header, spec.records) != (None, None):
            key = "records" if spec.header is None else "header"
            raise ModelgateError(f"{title} is data in memory, and `{key}` is for a file; remove it")
        table, origin = _in_memory(given, title, free_text), id(given)
    else:
        # Scores in columns called 0 and 1 must not make a row of the truth's file look like its header.
        own = [names for role, names in named.items() if name != "truth" or role not in MODEL_ROLES]
        named_columns = [column for names in own for column in column_names(names)]
        expected = [*DEFAULTS.values(), *extras, *named_columns]
        table = opener(
            path,
            folder,
            format=spec.format,
            encoding=spec.encoding,
            expected=expected,
            labels=inputs.classes or (),
            header=spec.header,
            records=spec.records,
            free_text=free_text,
        )
        origin = [identity(file) for file in local_files(path, folder)] or path, spec.records
    if isinstance(error := named.get("error"), str):
        named["error"] = error_columns(table, error) or error
    if table.unnamed:
        roles = roles_of_bare_array(name, table, named, inputs)
    else:
        roles = _roles_of_columns(name, spec, table, named, inputs)
    return SourceColumns(name, spec, table, origin, named, roles)


def _roles_of_columns(
    name: str, spec: Source, table: Table, named: dict[str, Named], inputs: Inputs
) -> dict[str, Binding]:
    known = {*SHARED_ROLES, *find_task(inputs.task).roles} - (
        {*MODEL_ROLES, "error"} if name == "truth" else set()
    )
    wanted = tuple(role for role in (*ROW_ROLES, *MODEL_ROLES, *OWN_ROLES) if role in known)
    if name == "baseline" and inputs.test_set:
        named = {role: _present(said, table) for role, said in named.items()}
    roles = bind(table, named, spec, wanted)
    if name not in ("truth", "predictions") and spec.paired:
        # A paired set shares the rows' weights and groups. Its own truth and counts are only compared.
        roles = {role: binding for role, binding in roles.items() if role not in ("weight", "group")}
    outputs = {column for role in MODEL_ROLES if role in roles for column in roles[role].columns}
    if "truth" in roles and outputs & set(roles["truth"].columns):
        # As on Kaggle, a model's output may have the name that the truth has in its own file.
        if not spec.paired or (name == "predictions" and inputs.truth is None):
            raise ModelgateError(
                f"{table.name}: column {listing(outputs)} cannot be both the truth and a model's output"
            )
        del roles["truth"]
    return roles


def _present(named: Named, table: Table) -> Named:
    """Of a column for each class, those that the table has: it may be older than some classes."""
    if not isinstance(named, dict):
        return named
    return {label: column for label, column in named.items() if find_column(table, column)} or named


def _in_memory(given: object, name: str, free_text: bool) -> Table:
    return given if isinstance(given, Table) else wrap_table(given, name, free_text)


def _check_named_columns(sources: dict[str, SourceColumns], has_answers: bool) -> None:
    """A column that is named but missing must not quietly give way to a default, or to nothing."""
    main = [sources[name] for name in ("predictions", "truth") if name in sources]
    _check_found(ROW_ROLES if has_answers else ("id", *_AMOUNTS), main)
    if has_answers and not main[0].table.unnamed:
        _check_found(MODEL_ROLES, main[:1])
    # One model may have been tried once where another has trials, or have had no failure to record.
    _check_found(OWN_ROLES, list(sources.values()))
    # But failures of the model under test must not vanish because their column was renamed.
    _check_found(["error"], main[:1])
    if has_answers:
        _check_has_truth(main[-1])
    for role in _AMOUNTS if len(main) > 1 else ():
        # Where both have the column, the copies must agree, unless only one source names its own.
        for one, other in (main, main[::-1]):
            if getattr(one.spec.columns, role) and not getattr(other.spec.columns, role):
                other.roles.pop(role, None)
    for source in sources.values():
        if not source.spec.paired:
            _check_found(_AMOUNTS, [source])
            if has_answers:
                _check_has_truth(source)


def _check_found(roles: Collection[str], holders: list[SourceColumns]) -> None:
    for role in roles:
        wanted = next((source.named[role] for source in holders if source.named.get(role)), None)
        if wanted and not any(_has_as_named(source, role) for source in holders):
            raise no_such_column(column_names(wanted)[0], role, [source.table for source in holders])


def _check_has_truth(source: SourceColumns) -> None:
    if "truth" not in source.roles:
        raise _lacking(_no_role(source, "true labels", "y_true", "truth"))


def _has_as_named(source: SourceColumns, role: str) -> bool:
    if role not in source.roles:
        return False
    wanted = source.named.get(role)
    if source.table.unnamed or not wanted:
        return True
    return list(map(fold, source.roles[role].columns)) == list(map(fold, column_names(wanted)))


def _lacking(error: ModelgateError) -> _LacksRole:
    return _LacksRole(str(error), *error.remedies)


def _no_role(source: SourceColumns, what: str, default: str, role: str) -> ModelgateError:
    if source.table.unnamed:
        fault = f"this is one column or array without a known header, so {what} must come from another file: set truth"
        if source.table.assumed_headerless:
            advice = "If it has several, give the source `header: false` and name them by number in columns"
            return source.error(f"{fault}. {advice}", "header: false")
        return source.error(fault)
    if "score" in source.table.roles and role == "truth":
        return source.error(
            f"this format holds only a model's output, so {what} must come from another file: set truth"
        )
    if find_column(source.table, default):
        return source.error(f"column {default} is given another role, so it cannot hold {what} too")
    return source.error(
        f"there is no column {default} for {what}; its columns are {listing(source.table.columns, 20)}. "
        f"Name the right one, as in columns: {{{role}: NAME}}"
    )


def _settle_model(source: SourceColumns, sources: dict[str, SourceColumns]) -> None:
    """See that the source has a model's output, and that it is not the truth or another model in disguise."""
    if not any(role in source.roles for role in MODEL_ROLES):
        raise _lacking(_no_role(source, "the model's output", "y_pred", "predicted"))
    if source.spec.labels and "predicted" not in source.roles:
        raise source.error(
            "labels renames predicted labels, and this has none; for scores, map each class to its column"
        )
    _check_not_renamed_twins(source, sources.values())
    truth, main = sources.get("truth"), sources["predictions"]
    if truth and _are_same_rows(truth, source):
        for role in MODEL_ROLES:
            if source.roles.get(role) == truth.roles["truth"]:
                raise source.error(f"{source.name} and truth are the same column of the same file")
        if source.roles.get("truth") == truth.roles["truth"]:
            del source.roles["truth"]
    if source is not main and _are_same_rows(source, main):
        _share_file(source, main)


def _check_not_renamed_twins(source: SourceColumns, sources: Collection[SourceColumns]) -> None:
    """pandas calls the second of two columns of one name `NAME.1`, and either could be the model that is meant."""
    named = {column for each in sources for names in each.named.values() for column in column_names(names)}
    for role in MODEL_ROLES:
        twin = f"{DEFAULTS[role]}.1"
        if role in source.roles and role not in source.named and twin in set(source.table.columns) - named:
            raise source.error(
                f"there are columns {DEFAULTS[role]} and {twin}: name the one that is meant, as in "
                f"columns: {{{role}: {twin}}}"
            )


def _are_same_rows(one: SourceColumns, other: SourceColumns) -> bool:
    """A paired source without a `where` follows the other's."""
    wheres = [source.spec.where for source in (one, other) if source.spec.where or not source.spec.paired]
    return one.origin == other.origin and (len(wheres) < 2 or wheres[0] == wheres[1])


def _share_file(source: SourceColumns, main: SourceColumns) -> None:
    """Two models in one file have no column in common, unless one is the other at another cut-off."""
    outputs = [role for role in MODEL_ROLES if role in source.roles]
    shared = [role for role in outputs if source.roles[role] == main.roles.get(role)]
    if source.name != "baseline" and source.spec.threshold is not None and shared == outputs:
        return
    if shared == outputs or any(getattr(source.spec.columns, role) for role in shared):
        raise source.error(
            f"{source.name} uses the same columns of the same file as predictions, so no difference could show; "
            "to compare two cut-offs, give an entry of sets its own threshold"
        )
    for role in shared:
        if role not in main.named and any(main.named.get(other) for other in MODEL_ROLES):
            raise source.error(
                f"column {DEFAULTS[role]} could belong to predictions or to {source.name}: name it in the "
                f"columns of the one, and give the other {role}: []"
            )
        del source.roles[role]
