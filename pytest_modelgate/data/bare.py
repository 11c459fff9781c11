"""One array or column without a name: its role, and a header that was taken for a row."""

import polars as pl

from ..errors import ModelgateError
from ..spec import Inputs
from .tables import Table, to_numbers

_HEADERS = {"label", "labels", "class", "target", "truth", "actual", "y", "x", "value", "score"}
_HEADERS |= {"prediction", "predictions", "predicted", "pred", "preds"}


def role_of_bare_array(name: str, table: Table, inputs: Inputs, is_saved: bool) -> str:
    role = "truth" if name == "truth" else "predicted"
    column = table.read({table.columns[0]: "feature"}).to_series()
    numbers = to_numbers(column)
    is_flat = not numbers.dtype.is_nested()
    if is_saved and is_flat and column.dtype == pl.String and _starts_with_header(column, numbers, inputs):
        raise ModelgateError(
            f"{table.name}: its first line, {column[0]}, looks like a header and not a value; name it, as in "
            f"columns: {{{role}: {column[0]}}}, or remove it"
        )
    if role == "truth" or inputs.task == "regression":
        return role
    return role if is_flat and not _has_fractions(numbers) else "score"


def _has_fractions(numbers: pl.Series) -> bool:
    numbers = numbers.fill_nan(None)
    return bool((numbers != numbers.round()).any())


def _starts_with_header(column: pl.Series, numbers: pl.Series, inputs: Inputs) -> bool:
    first, rest = (column[0] or "").strip(), column[1:]
    if rest.is_empty() or first in (inputs.classes or ()):
        return False
    if numbers[0] is not None:
        # pandas calls a column without a name 0, and writes every float below it with a point.
        return first == "0" and bool(rest.str.contains(".", literal=True).all())
    return not numbers[1:].has_nulls() or (first.casefold() in _HEADERS and not (rest == first).any())
