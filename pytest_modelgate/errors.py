"""The one exception that users see."""

from typing import Literal

from .redaction import without_credentials

#: A setting that an error advises, so that a command can name its own flag for it.
Remedy = Literal[
    "classes",
    "columns by number",
    "encoding",
    "format",
    "header: false",
    "header: true",
    "id",
    "id: []",
    "invalid_predictions",
    "labels",
    "paired: false",
    "positive",
    "records",
    "score",
    "score: []",
    "score_type",
    "separator",
    "task",
    "test_set",
    "where",
    "where: min",
    "where: not",
]


class ModelgateError(Exception):
    """Bad input. The message names the cause and the fix, and is shown without a traceback or credentials."""

    def __init__(self, message: str, *remedies: Remedy) -> None:
        super().__init__(without_credentials(message))
        self.remedies = remedies


class NoRows(ModelgateError):
    """No row meets a `where`."""
