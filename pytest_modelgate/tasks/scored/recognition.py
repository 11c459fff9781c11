"""For `init`: the files of well-known harnesses, and any other rows of scores."""

import re
from collections.abc import Mapping
from typing import Any

import polars as pl

from ...data.columns import is_scalar
from ...data.measured import ERROR_NAMES, error_columns, is_amount, marks_failure
from ...data.recognition import Recognised, SavedFile
from ...data.roles import column_names
from ...errors import ModelgateError
from ...stats import MetricChoice
from ...tables import Table, to_numbers
from ...text import listing
from .harnesses import stacked_by

_IDS = (
    "id",
    "doc_id",
    "task_id",
    "sample_id",
    "prompt_id",
    "question_id",
    "case_id",
    "instance_id",
    "request_id",
)
_REPEATS = ("repeat", "trial", "epoch", "attempt")
#: Names that only rows without a truth have, and others that are scores or costs once the task is known.
_SURE = re.compile(r"(?i)reward|judge(_score)?|passed|success|resolved|end_to_end_latency_s")
_HIGHER = re.compile(
    r"(?i)(.*[_.])?(score|reward|judge|rating|pass(ed)?|success|resolved|correct|ok|acc|accuracy|f1)"
)
_LOWER = re.compile(r"(?i).*(latency|duration|cost|ttft|_time).*|(.*_)?(ms|seconds)")
_BAD = re.compile(r"(?i).*(toxic|halluc|bias|error|loss|perplexity|harm|refus|risk|bits_per).*|[wct]er")
#: A file with such a column is for another task to read.
_OF_ANSWERS = re.compile(
    r"(?i).*(true|truth|label|target|actual|gold|pred|class|prob|reference|expected).*|y(_.*)?"
)
_MOST_CATEGORIES, _LONGEST_CATEGORY = 20, 40


def recognise(files: Mapping[str, SavedFile], is_named: bool) -> Recognised | None:
    main = files["predictions"]
    table = main.open() if is_named else main.table
    if table is None or not (is_named or ("truth" not in files and _is_scored(main, table))):
        return None
    found = Recognised()
    for name, file in files.items():
        found.sources[name] = {"columns": _roles(file), "where": _one_of_stacked(file, found.notes)}
    roles = {**table.roles, **found.sources["predictions"]["columns"], **main.given.get("columns", {})}
    found.notes += [
        f"{roles[role]} {what}."
        for role, what in (
            ("id", "identifies a prompt"),
            ("repeat", "numbers its trials"),
            ("error", "marks failures"),
        )
        if roles.get(role)
    ]
    if "baseline" in files and "id" not in roles:
        found.sources["baseline"]["paired"] = False
        found.notes.append("No column identifies a row, so the baseline is a run of its own, and not paired.")
    taken = {*(name for named in roles.values() for name in column_names(named)), *stacked_by(table.columns)}
    free = [name for name in table.columns if name not in taken]
    found.measures = _measures(main, table, free) if not main.measured else main.measured
    found.measures = _allowing_for_failures(found.measures, files, found)
    if not found.measures:
        raise ModelgateError(
            f"{table.name}: no column is plainly a score or a cost; pass --measure COLUMN=higher or COLUMN=lower. "
            f"Its columns are {listing(table.columns, 20)}"
        )
    measured = {keys.get("column") for keys in found.measures}
    ids = column_names(roles.get("id", []))
    found.settings["features"] = _categories(table, [name for name in free if name not in measured], ids)
    return found


def _is_scored(file: SavedFile, table: Table) -> bool:
    if "repeat" in table.roles or {"doc_id", "filter", "doc_hash"} <= set(table.columns) or file.measured:
        return True
    has_answers = {"truth", "predicted", "score"} & set(file.given.get("columns", ()))
    if has_answers or any(map(_OF_ANSWERS.fullmatch, table.columns)):
        return False
    # `passed` or `success` beside a score may as well be a classifier's truth.
    others = [name for name in table.columns if _HIGHER.fullmatch(name) and not _SURE.fullmatch(name)]
    return any(map(_SURE.fullmatch, table.columns)) and not others


def _roles(file: SavedFile) -> dict[str, str]:
    table = file.open()
    if table.roles:
        return {}
    errors = (file.find(name) or name for name in ERROR_NAMES if error_columns(table, name))
    roles = {"id": file.find(*_IDS), "error": next(errors, None)}
    if (name := roles["error"]) and all(
        is_amount(each, _column(table, each)) for each in error_columns(table, name)
    ):
        del roles["error"]
    if roles["id"] or file.given.get("columns", {}).get("id"):
        roles["repeat"] = file.find(*_REPEATS)
    return {role: name for role, name in roles.items() if name}


def _one_of_stacked(file: SavedFile, notes: list[str]) -> dict[str, Any]:
    """Filters read the same answers, so the first serves. Prompts and providers are different models."""
    table, where = file.open(), {}
    for name, what in stacked_by(table.columns).items():
        values = _column(table, name).unique(maintain_order=True).to_list()
        if len(values) > 1 and not file.given.get("where"):
            if name != "filter":
                raise ModelgateError(
                    f"{table.name} holds several {what}; pass --where {name}={values[0]} or the like"
                )
            where[name] = values[0]
            notes.append(f"Of the filters {listing(values)}, the first is kept.")
    return where


def _column(table: Table, name: str) -> pl.Series:
    return table.read({name: "feature"}).to_series()


def _numbers(table: Table, name: str) -> pl.Series:
    column = _column(table, name)
    if column.dtype == pl.String:
        column = column.str.to_lowercase().replace({"true": "1", "false": "0"})
    return to_numbers(column).fill_nan(None) if is_scalar(column) else pl.Series(dtype=pl.Float64)


def _measures(file: SavedFile, table: Table, free: list[str]) -> list[MetricChoice]:
    if "doc_hash" in free and "metrics" in free:
        scores = [name for name in _column(table, "metrics")[0] if name in free]
    elif table.roles.get("repeat") == "epoch":
        # In a log of Inspect, every column that it does not name itself is a scorer's.
        scores = [
            name for name in free if not re.match(r"metadata\b|(input|target|total_time|working_time)$", name)
        ]
    else:
        scores = [
            name for name in free if _HIGHER.fullmatch(name) and not re.match(r"(vars|metadata)\.", name)
        ]
    costs = [name for name in free if _LOWER.fullmatch(name) and name not in scores]
    costs.sort(key=lambda name: not re.search("end_to_end|total", name))
    # A machine's speed varies from run to run, so beside scores it is left for the user to limit.
    chosen = [
        {"metric": "mean", "column": name, "better": "lower" if _BAD.fullmatch(name) else "higher"}
        for name in scores
    ] or [{"metric": "quantile", "column": name, "at": 0.95, "better": "lower"} for name in costs[:1]]
    return [
        keys
        for keys in chosen
        if (numbers := _numbers(table, str(keys["column"]))).count() and numbers.dtype.is_float()
    ]


def _allowing_for_failures(
    measures: list[MetricChoice], files: Mapping[str, SavedFile], found: Recognised
) -> list[MetricChoice]:
    """Where rows have failed, a score counts them as its worst, and a cost skips them beside a failure rate."""
    tables = [file.open() for file in files.values()]
    errors = [
        {**table.roles, **found.sources[name]["columns"], **file.given.get("columns", {})}.get("error")
        for (name, file), table in zip(files.items(), tables, strict=True)
    ]
    has_errors = any(
        marks_failure(_column(table, column)).any()
        for table, name in zip(tables, errors, strict=True)
        if isinstance(name, str)
        for column in error_columns(table, name)
    )
    allowed, rates = [], {}
    for keys in measures:
        columns = [_numbers(table, keys["column"]) for table in tables if keys["column"] in table.columns]
        has_blanks = any(column.has_nulls() for column in columns)
        if not (has_errors or has_blanks):
            allowed.append(keys)
        elif keys["better"] == "higher" and not any((column < 0).any() for column in columns):
            allowed.append(keys | {"on_error": 0})
            found.notes.append(f"Some rows failed, and their {keys['column']} counts as 0.")
        else:
            allowed.append(keys | {"on_error": "skip"})
            column = {"column": keys["column"]} if has_blanks else {}
            rates[str(column)] = {"metric": "failure_rate", **column}
            found.notes.append(f"Some rows failed, and their {keys['column']} is skipped.")
    return [*allowed, *rates.values()]


def _categories(table: Table, names: list[str], ids: list[str]) -> list[str]:
    """Columns with a few short values that describe a prompt, and are no answer or question."""
    names = [
        name
        for name in names
        if re.search(r"(?i)categ|topic|subject|domain|type|level|difficulty|lang|tag", name)
    ]
    frame = (
        table.read(dict.fromkeys([*names, *(name for name in ids if name in table.columns)], "feature"))
        if names
        else pl.DataFrame()
    )
    return [
        name
        for name in names
        if is_scalar(column := frame[name])
        and 1 < column.n_unique() <= min(_MOST_CATEGORIES, len(column) / 4)
        if (column.cast(pl.String).str.len_chars() <= _LONGEST_CATEGORY).all()
        if not ids
        or not set(ids) <= set(frame.columns)
        or frame.select(*ids, name).n_unique() == frame.select(ids).n_unique()
    ]
