"""Which columns of a source have which role."""

from collections.abc import Mapping
from dataclasses import dataclass

import polars as pl

from ..errors import ModelgateError
from ..spec import Columns, Inputs, Source
from ..stats import find_task
from ..tables import Table, fold, to_numbers
from ..text import listing, suggestion

DEFAULTS = {"truth": "y_true", "predicted": "y_pred", "score": "y_score", "id": "id"}
MODEL_ROLES = ("predicted", "score")
ROW_ROLES = ("truth", "id", "weight", "count", "group")
#: Each source has its own column of these, which is never compared with another's.
OWN_ROLES = tuple(role for role in Columns.__struct_fields__ if role not in (*MODEL_ROLES, *ROW_ROLES))
#: A column called `error` may hold anything, so only the one that `promote` writes has that role unasked.
OWN_DEFAULTS = {role: role for role in OWN_ROLES} | {"error": "modelgate_error"}
Named = str | list[str] | dict[str, str]


@dataclass(frozen=True)
class Binding:
    """One column or, with `classes`, one for each of them. The parts of an id are their own classes."""

    columns: tuple[str, ...]
    classes: tuple[str, ...] | None = None


def named_roles(shared: Columns, spec: Source) -> dict[str, Named]:
    """What the gate file says of each role, with the source's own word first."""
    named = {}
    for role in Columns.__struct_fields__:
        for columns in (shared, spec.columns):
            if (said := getattr(columns, role)) is not None:
                named[role] = said
    return named


def column_names(named: Named) -> list[str]:
    return [named] if isinstance(named, str) else list(named.values() if isinstance(named, dict) else named)


def find_column(table: Table, name: str) -> str | None:
    if name in table.columns:
        return name
    return next((column for column in table.columns if fold(column) == fold(name)), None)


def no_such_column(name: str, purpose: str, tables: list[Table]) -> ModelgateError:
    columns = list(dict.fromkeys(column for table in tables for column in table.columns))
    return ModelgateError(
        f"there is no column {name} ({purpose}) in {' or '.join(table.name for table in tables)}"
        f"{suggestion(name, columns)}; the columns are {listing(columns, 20)}"
    )


def bind(
    table: Table, named: Mapping[str, Named], spec: Source, roles: tuple[str, ...]
) -> dict[str, Binding]:
    """A column named for every source may be absent here; the caller sees that it is found somewhere."""
    bound = {}
    for role in roles:
        if wanted := named.get(role):
            names = column_names(wanted)
            found = [find_column(table, name) for name in names]
            if None not in found:
                columns = tuple(filter(None, found))
                bound[role] = Binding(columns, None if isinstance(wanted, str) else tuple(wanted))
            elif any(found) or getattr(spec.columns, role):
                raise no_such_column(names[found.index(None)], role, [table])
    taken = {column for binding in bound.values() for column in binding.columns}
    defaults = {**DEFAULTS, **OWN_DEFAULTS, **table.roles}
    for role in roles:
        if role in defaults and role not in bound and named.get(role) != []:
            column = find_column(table, defaults[role])
            # Another column's name for the id is never taken to mean the same ids.
            if (
                column
                and column not in taken
                and not (role == "id" and role in named and role not in table.roles)
            ):
                bound[role] = Binding((column,))
    return bound


def roles_of_bare_array(
    name: str, table: Table, named: Mapping[str, Named], inputs: Inputs
) -> dict[str, Binding]:
    values, *others = table.columns
    has_answers = "truth" in find_task(inputs.task).roles
    roles = {_role_of_values(name, table, inputs): Binding((values,))} if has_answers else {}
    for column in others:
        # The keys of an object are its ids whatever other files call them. An index is one only if named so.
        is_named = column in (find_column(table, each) for each in column_names(named.get("id", [])))
        if is_named or (column != table.index and named.get("id") != []):
            roles["id"] = Binding((column,))
    return roles


def _role_of_values(name: str, table: Table, inputs: Inputs) -> str:
    if name == "truth":
        return "truth"
    if "score" not in find_task(inputs.task).roles:
        return "predicted"
    numbers = to_numbers(table.read({table.columns[0]: "feature"}).to_series())
    return "score" if numbers.dtype.is_nested() or _has_fractions(numbers) else "predicted"


def _has_fractions(numbers: pl.Series) -> bool:
    numbers = numbers.fill_nan(None)
    return bool((numbers != numbers.round()).any())
