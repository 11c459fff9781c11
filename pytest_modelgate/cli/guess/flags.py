"""What the user has said, which no guess overrides."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from typing import Any

from ...errors import ModelgateError, Remedy
from ...stats import TruthShape, task_for
from ..overrides import is_per_file

#: Given for a column, it says that no column has the role.
NONE = "none"
_CONDITIONS = {"!": "not", ">": "min", "<": "max"}
_FLAG_FOR: dict[Remedy, str] = {
    "format": "--format",
    "encoding": "--encoding",
    "header: true": "--header",
    "header: false": "--no-header",
    "columns by number": "--truth-column 1 --predicted-column 2",
    "records": "--records PATH",
    "where: not": "--where 'COLUMN!=VALUE'",
    "where: min": "--where 'COLUMN>=VALUE'",
    "where": "--where COLUMN=VALUE",
    "labels": "--labels OLD=NEW",
    "separator": "--separator",
    "id": "--id-column NAME",
    "classes": "--classes",
    "positive": "--positive",
    "task": "--task",
    "score_type": "--score-type",
    "id: []": f"--id-column {NONE}",
    "score: []": f"--score-column {NONE}",
    "score": "--score-column",
    "invalid_predictions": "--invalid-predictions",
    "paired: false": "leave out that file, and add it to the gate file afterwards",
    "test_set": "leave out that file, and add it to the gate file afterwards",
}
#: Where an error may be about any of several files, and the common flag would be wrong for the others.
_OF_ANY_ONE = {
    "--header": "--header for all files, --predictions-header or --truth-header and so on for one",
}


class Question(ModelgateError):
    """A refusal that names the flags to pass."""


@dataclass(frozen=True)
class Flags:
    truth_column: list[str] | None = None
    predicted_column: list[str] | None = None
    score_column: list[str] | None = None
    id_column: list[str] | None = None
    weight_column: list[str] | None = None
    count_column: list[str] | None = None
    group_column: list[str] | None = None
    error_column: list[str] | None = None
    repeat_column: list[str] | None = None
    item_column: list[str] | None = None
    #: Column and good direction.
    measure: list[tuple[str, str]] | None = None
    task: str | None = None
    classes: list[str] | None = None
    class_order: str | None = None
    positive: str | None = None
    score_type: str | None = None
    invalid_predictions: str | None = None
    format: str | None = None
    encoding: str | None = None
    header: bool | None = None
    records: str | None = None
    separator: str | None = None
    #: Column and value. For `!=`, `>=` and `<=`, the column ends in the first sign.
    where: list[tuple[str, str]] | None = None
    labels: list[tuple[str, str]] | None = None
    #: What was said of one source alone, as with `--baseline-where`.
    per_source: Mapping[str, Mapping[str, Any]] = field(default_factory=dict)
    #: Set by `of`.
    source: str | None = None
    is_alone: bool = True

    def of(self, source: str | None, is_alone: bool) -> "Flags":
        """For one source. Its own flags replace the common ones, but `where` adds up."""
        own = {key: value for key, value in self.per_source.get(source or "", {}).items() if key != "where"}
        return replace(self, source=source, is_alone=is_alone, **own)

    @property
    def own(self) -> Mapping[str, Any]:
        return self.per_source.get(self.source or "", {})

    @property
    def names_ids(self) -> bool:
        """Whether the user has said of any file what identifies a row, or that nothing does."""
        return bool(self.id_column) or any("id_column" in own for own in self.per_source.values())

    def spelled(self, name: str) -> str:
        """The flag that reaches this source, and harms no other."""
        binds_the_first = self.source == "predictions" and name in ("predicted-column", "score-column")
        negation, plain = ("no-", name[3:]) if name.startswith("no-") else ("", name)
        is_common = self.is_alone or binds_the_first or not self.source or not is_per_file(plain.split()[0])
        return f"--{name}" if is_common else f"--{negation}{self.source}-{plain}"

    def columns(self, role: str) -> list[str] | None:
        named: list[str] | None = getattr(self, f"{role}_column")
        return [] if named == [NONE] else named

    def conditions(self, own: bool = False) -> dict[str, Any]:
        """`--where`, or this source's own, as a gate file has it."""
        values: dict[str, list[str]] = {}
        for column, value in (self.own.get("where") if own else self.where) or ():
            values.setdefault(column, []).append(value)
        where: dict[str, Any] = {}
        for column, listed in values.items():
            key = _CONDITIONS.get(column[-1])
            name, kept = column[:-1].strip() if key else column, listed[0] if len(listed) == 1 else listed
            if name in where and not (key and isinstance(where[name], dict)):
                raise Question(f"--where has both = and another condition for {name}; keep one")
            where[name] = where.get(name, {}) | {key: kept} if key else kept
        return where


@contextmanager
def pointing_to_flags(flags: Flags | None = None) -> Iterator[None]:
    """The engine's advice is for a gate file, and there is none yet. Give `flags` if it is about one source."""
    try:
        yield
    except Question:
        raise
    except ModelgateError as error:
        found = [flag for remedy, flag in _FLAG_FOR.items() if remedy in error.remedies]
        if not found:
            raise
        if flags is None or flags.is_alone or flags.source:
            spelled = [flags.spelled(flag[2:]) if flags and flag[0] == "-" else flag for flag in found]
        else:
            spelled = [_OF_ANY_ONE.get(flag, flag) for flag in found]
        raise Question(f"{error} (on the command line: {', or '.join(spelled)})") from None


def task_flag(shape: TruthShape) -> str:
    return f"--task {task_for(shape).name}"
