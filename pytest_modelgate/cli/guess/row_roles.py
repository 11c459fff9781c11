"""What identifies a row, and how much it counts."""

from collections.abc import Collection

import polars as pl

from ...spec import flow
from ...tables import fold, to_numbers
from ...text import words
from . import names
from .flags import NONE, Flags
from .saved import Saved


def guess_ids(files: list[Saved], notes: list[str]) -> dict[Saved, list[str]]:
    """For each file its id columns. None has any if they are paired by position."""
    given = {file: columns for file in files if (columns := file.flags.columns("id")) is not None}
    if given:
        return {file: _given_ids(file, given) for file in files}
    # The keys of a JSON object are its ids, whatever the other files call them.
    named = [file for file in files if not file.is_keyed] or files
    first = named[0]
    shared = [name for name in _id_columns(first) if all(file.has([name]) for file in named)]
    keys = [name for name in shared if is_key(first, name)]
    if len(named) > 1:
        # A row counter is the same in any order, so it pairs files only if nothing else does.
        counters = [name for name in keys if fold(name) != "id" and counts_up(first.column(name))]
        keys = [name for name in keys if name not in counters] or _unnamed_keys(named) or counters
    if key := next(iter(keys), None):
        notes.append(f"{flow(key)} identifies a row" + (", and pairs the files." if len(files) > 1 else "."))
        return {file: file.find_any(["id" if file.is_keyed else key]) for file in files}
    if len(files) > 1:
        notes.append("Rows are paired by position, so every file must keep them in the same order.")
    return {file: [] for file in files}


def _given_ids(file: Saved, given: dict[Saved, list[str]]) -> list[str]:
    """A file for which none are named has those of another, or else its only id."""
    columns = given.get(file, next(iter(given.values())))
    if file.is_keyed and columns:
        return ["id"]
    if not file.has(columns) and "id_column" not in file.flags.own and len(columns) == 1:
        keys = [name for name in _id_columns(file) if is_key(file, name)]
        if file not in given and len(keys) == 1:
            return keys
    return file.find(columns, "id-column")


def _id_columns(file: Saved) -> list[str]:
    """Without a saved index, which is most often a row counter."""
    named = [name for name in file.columns if names.is_id(name) and name != file.table.index]
    return sorted(named, key=lambda name: fold(name) != "id")


def is_key(file: Saved, name: str) -> bool:
    sample = file.sample(name)
    if not file.is_plain(name) or sample.n_unique() < len(sample) or file.has_fractions(name):
        return False
    return not file.column(name).has_nulls() and file.column(name).n_unique() == len(file.column(name))


def _unnamed_keys(files: list[Saved]) -> list[str]:
    """Columns such as `image`, or a saved index, which hold the same distinct values in every file."""
    first, *others = files

    def values(file: Saved, name: str) -> pl.Series:
        return file.column(*file.find_any([name])).cast(pl.String).sort()

    def is_candidate(name: str) -> bool:
        if name == first.table.index:
            # Beside a fresh counter, a shuffled index may be the order of the rows or only their origin.
            return not any(counts_up(file.column(*file.find_any([name]))) for file in files)
        return len(first.columns) > 1 and not names.hints_at_role(name)

    return [
        name
        for name in first.at_hand
        if all(file.has([name]) for file in files) and is_candidate(name) and is_key(first, name)
        if all(values(file, name).equals(values(first, name)) for file in others)
    ]


def check_positions(files: list[Saved]) -> None:
    """Rows that are paired wrongly make any baseline look bad, so position needs to be beyond doubt."""
    first = files[0]
    by_position = f"--id-column {NONE} if the files have their rows in the same order"
    for file in files:
        if file.table.parts > 1:
            doubt = "its parts may come in any order, and no id is in every file"
            raise file.question(doubt, f"--id-column NAME, or {by_position}")
        for name in _id_columns(file):
            column = file.column(name)
            if lacking := [other for other in files if not other.has([name])]:
                if is_key(file, name) and not counts_up(column):
                    other = lacking[0]
                    naming = f"{other.flag('id-column')} NAME for its column there, or " * (
                        len(other.columns) > 1
                    )
                    raise file.question(
                        f"{name} identifies its rows, a column that {other.name} lacks", naming + by_position
                    )
            elif not column.cast(pl.String).equals(first.column(*first.find_any([name])).cast(pl.String)):
                doubt = f"{name} repeats, and differs from row to row of {first.name}"
                raise file.question(
                    doubt, f"--id-column with the columns that identify a row, or {by_position}"
                )


def counts_up(column: pl.Series) -> bool:
    numbers = to_numbers(column) if column.dtype == pl.String else column
    if not numbers.dtype.is_numeric() or numbers[0] not in (0, 1):
        return False
    return bool((numbers.cast(pl.Float64).diff()[1:] == 1).fill_null(False).all())


def guess_amounts(
    files: list[Saved], flags: Flags, taken: Collection[str], notes: list[str]
) -> dict[str, str]:
    """The columns for `weight`, `count` and `group`, from the files that describe the rows."""
    found = {}
    for flagged in ("weight", "count", "group"):
        if given := flags.columns(flagged):
            holder = next((file for file in files if file.has(given)), files[0])
            (found[flagged],) = holder.find(given, f"{flagged}-column")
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
    own = words(name)
    if own[-1:] in (("weight",), ("weights",)) and own[:-1] in ((), ("sample",), ("case",), ("row",)):
        return "weight"
    return "count" if own in (("count",), ("n",), ("freq",)) else None


def _is_certain(file: Saved, name: str, role: str) -> bool:
    """A bare `weight` may be a patient's. A count belongs to a table in which no row comes twice."""
    if role == "weight":
        return len(words(name)) > 1
    others = [other for other in file.columns if other != name]
    if not 0 < len(others) <= 4 or not file.column(name).dtype.is_integer():
        return False
    if any(file.has_fractions(other) or names.is_id(other) for other in others):
        return False
    return not pl.DataFrame([file.column(other) for other in others]).is_duplicated().any()
