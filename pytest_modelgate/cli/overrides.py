"""The flags with which `init` and `report` are told what they cannot guess."""

from argparse import SUPPRESS, ArgumentParser, ArgumentTypeError, BooleanOptionalAction
from collections.abc import Iterable
from typing import Any

from ..tasks import TASKS


def _pair(text: str) -> tuple[str, str]:
    left, sign, right = text.partition("=")
    if not sign or not left.strip(" !<>"):
        raise ArgumentTypeError("each value needs a name, then = and a value")
    return left.strip(), right.strip()


_COLUMNS: dict[str, Any] = {"nargs": "+", "metavar": "NAME"}
_COLUMN: dict[str, Any] = {"nargs": 1, "metavar": "NAME"}
_PAIRS: dict[str, Any] = {"nargs": "+", "action": "extend", "type": _pair}

_OF_ALL_FILES: dict[str, dict[str, Any]] = {
    "truth-column": {**_COLUMNS, "help": "the true label or value, or a column for each of many labels"},
    "weight-column": {**_COLUMN, "help": "the weight of a row"},
    "count-column": {**_COLUMN, "help": "how many rows a row stands for"},
    "group-column": {**_COLUMN, "help": "rows that share it are not independent"},
    "error-column": {**_COLUMN, "help": "not blank where the model failed to answer"},
    "repeat-column": {**_COLUMN, "help": "numbers the trials of one id"},
    "item-column": {**_COLUMN, "help": "what was retrieved, in a row for each query and item"},
    "measure": {
        **_PAIRS,
        "metavar": "COLUMN=higher",
        "help": "scores to gate, and whether higher or lower is better",
    },
    "task": {"choices": TASKS},
    "classes": {"nargs": "+", "metavar": "CLASS", "help": "every class, in the order of the scores"},
    "class-order": {
        "choices": ["numeric", "text"],
        "help": "how the scores are sorted, in place of --classes",
    },
    "positive": {"metavar": "CLASS", "help": "the class that a lone score column is for"},
    "invalid-predictions": {
        "choices": ["error", "wrong"],
        "help": "wrong counts a blank or unknown label as a miss",
    },
}
_OF_A_MODEL: dict[str, dict[str, Any]] = {
    "predicted-column": {
        **_COLUMNS,
        "help": "the predicted label or value, or a column for each of many labels",
    },
    "score-column": {
        **_COLUMNS,
        "help": "the positive class's score, a vector, or one column for each class",
    },
    "score-type": {"choices": ["probability", "logit", "raw"]},
}
_OF_A_FILE: dict[str, dict[str, Any]] = {
    "id-column": {**_COLUMNS, "help": "what identifies a row; none pairs files by position"},
    "where": {**_PAIRS, "metavar": "COLUMN=VALUE", "help": "the rows to keep; also with !=, >= and <="},
    "labels": {**_PAIRS, "metavar": "OLD=NEW", "help": "new names for the predicted labels"},
    "separator": {"metavar": "TEXT", "help": "what parts the labels of a list in one cell"},
    "header": {"action": BooleanOptionalAction, "help": "whether the first line names the columns"},
    "records": {"metavar": "PATH", "help": "the dotted path to the rows in a JSON document"},
    "format": {"help": "such as csv or jsonl, where a file's name does not tell"},
    "encoding": {"help": "of text files (default: UTF-8)"},
}


def add_overrides(command: ArgumentParser, rivals: Iterable[str], example: str) -> None:
    """`rivals` are the models after the first, as flags call them."""
    common = command.add_argument_group(
        "in place of a guess", "For a column, `none` says that there is none."
    )
    for name, settings in _OF_ALL_FILES.items():
        common.add_argument(f"--{name}", **settings)
    per_file = command.add_argument_group(
        "for each file",
        f"These apply to every file that they fit. For one file, put predictions-, truth- or {example}- in front, "
        f"as in --{example}-where model=old and --no-truth-header.",
    )
    for name, settings in (_OF_A_MODEL | _OF_A_FILE).items():
        per_file.add_argument(f"--{name}", **settings)
        for source in ("predictions", "truth", *rivals):
            if source != "truth" or name in _OF_A_FILE:
                hidden: dict[str, Any] = {
                    "dest": f"{source}.{name.replace('-', '_')}",
                    "default": SUPPRESS,
                    "help": SUPPRESS,
                }
                per_file.add_argument(f"--{source}-{name}", **settings | hidden)


def is_per_file(flag: str) -> bool:
    return flag in _OF_A_MODEL or flag in _OF_A_FILE


def nested(options: dict[str, Any]) -> dict[str, Any]:
    """With the flags that are for one file under `per_source`, by source."""
    gathered: dict[str, Any] = {}
    for key, value in options.items():
        source, _, name = key.rpartition(".")
        (gathered.setdefault("per_source", {}).setdefault(source, {}) if source else gathered)[name] = value
    return gathered
