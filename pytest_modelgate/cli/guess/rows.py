"""What identifies a row, and how much it counts."""

from collections.abc import Collection

import polars as pl

from ...data.roles import find_column
from ...data.tables import fold
from ...spec import flow
from . import names
from .flags import NONE, Flags
from .saved import Saved

_BY_POSITION = f"--id-column NAME, or --id-column {NONE} if the files have their rows in the same order"


def guess_ids(files: list[Saved], flags: Flags, notes: list[str]) -> dict[Saved, list[str]]:
    """For each file its id columns. None has any if they are paired by position."""
    if (given := flags.columns("id")) is not None:
        return {file: file.find(given, "id") for file in files}
    named = {
        file: sorted(filter(names.is_id, file.columns), key=lambda name: fold(name) != "id") for file in files
    }
    first = files[0]
    shared = [name for name in named[first] if all(file.has([name]) for file in files)]
    keys = [name for name in shared if fold(name) == "id" or _is_key(first, name)]
    if key := next(iter(keys or _unnamed_keys(files)), None):
        notes.append(f"{flow(key)} identifies a row" + (", and pairs the files." if len(files) > 1 else "."))
        return {file: file.find([key], "id") for file in files}
    if len(files) > 1:
        _check_positions(named, shared)
        notes.append("Rows are paired by position, so every file must keep them in the same order.")
    return {file: [] for file in files}


def _is_key(file: Saved, name: str) -> bool:
    sample = file.sample(name)
    if sample.dtype.is_nested() or sample.n_unique() < len(sample) or file.has_fractions(name):
        return False
    return not file.column(name).has_nulls() and file.column(name).n_unique() == len(file.column(name))


def _unnamed_keys(files: list[Saved]) -> list[str]:
    """Columns such as `image`, which hold the same distinct values in every file."""
    first, *others = files

    def values(file: Saved, name: str) -> pl.Series:
        return file.column(find_column(file, name) or name).cast(pl.String).sort()

    return [
        name
        for name in first.at_hand
        if others
        and len(first.columns) > 1
        and not names.hints_at_role(name)
        and names.words(name)[:1] != ("unnamed",)
        if all(file.has([name]) for file in others) and _is_key(first, name)
        if all(values(file, name).equals(values(first, name)) for file in others)
    ]


def _check_positions(named: dict[Saved, list[str]], shared: list[str]) -> None:
    """Rows that are paired wrongly make any baseline look bad, so position needs to be beyond doubt."""
    first = next(iter(named))
    for file, ids in named.items():
        if file.parts > 1:
            raise file.question("its parts may come in any order, and no id is in every file", _BY_POSITION)
        for name in ids:
            column = file.column(name)
            if name in shared:
                if not column.equals(first.column(name)):
                    raise file.question(
                        f"{name} repeats, and differs from row to row of {first.name}", _BY_POSITION
                    )
            elif _is_key(file, name) and not (column.dtype.is_integer() and _counts_up(column)):
                raise file.question(f"it has the id {name}, which another file lacks", _BY_POSITION)


def _counts_up(column: pl.Series) -> bool:
    return column[0] in (0, 1) and (column.cast(pl.Int64).diff().drop_nulls() == 1).all()


def guess_amounts(
    files: list[Saved], flags: Flags, taken: Collection[str], notes: list[str]
) -> dict[str, str]:
    """The columns for `weight`, `count` and `group`, from the files that describe the rows."""
    found = {}
    for flagged in ("weight", "count", "group"):
        if given := flags.columns(flagged):
            holder = next((file for file in files if file.has(given)), files[0])
            (found[flagged],) = holder.find(given, flagged)
    for file in files:
        for name in (name for name in file.columns if name not in (*taken, *found.values())):
            role = _role_by_name(name)
            if role is None or role in found or flags.columns(role) is not None:
                continue
            if _is_certain(file, name, role):
                found[role] = name
                notes.append(f"{flow(name)} is the {role} of a row.")
            else:
                notes.append(
                    f"{flow(name)} is not taken as the {role} of a row; if it is, pass --{role}-column."
                )
    return found


def _role_by_name(name: str) -> str | None:
    words = names.words(name)
    if words[-1:] in (("weight",), ("weights",)) and words[:-1] in ((), ("sample",), ("case",), ("row",)):
        return "weight"
    return "count" if words in (("count",), ("n",), ("freq",)) else None


def _is_certain(file: Saved, name: str, role: str) -> bool:
    """A bare `weight` may be a patient's. A count belongs to a table in which no row comes twice."""
    if role == "weight":
        return len(names.words(name)) > 1
    others = [other for other in file.columns if other != name]
    if not 0 < len(others) <= 4 or not file.column(name).dtype.is_integer():
        return False
    if any(file.has_fractions(other) or names.is_id(other) for other in others):
        return False
    return not pl.DataFrame([file.column(other) for other in others]).is_duplicated().any()
