"""The ids, groups and columns that a user's own metric asks for, as plain arrays."""

import numpy as np
import polars as pl

from ..errors import ModelgateError
from ..stats import Array
from ..tables import to_numbers
from .columns import SourceColumns
from .examples import Examples
from .ids import as_text
from .pairing import check_copies
from .roles import find_column


def describe(examples: Examples, model: SourceColumns, parameter: str, column: str | None) -> Array:
    """Without a column, `parameter` is a role."""
    if column is None:
        return _of_role(examples, parameter)
    values = examples.column(column, "the metric's columns")
    if model not in examples.sources and (own := find_column(model.table, column)):
        main = examples.sources[-1]
        if (its := find_column(main.table, column)) and not model.has_role(own):
            choice = "if each model has its own, have the metric take the parameter column"
            check_copies(main, its, model, own, choice)
    return _plain(values)


def _of_role(examples: Examples, role: str) -> Array:
    holder = next((source for source in examples.sources if role in source.roles), None)
    if holder is None:
        raise ModelgateError(
            f"the metric asks for {role}, and no column has that role: set columns: {{{role}: NAME}}"
        )
    if role == "group":
        return holder.identifiers(holder.roles[role].columns[0], role).to_numpy()
    assert holder.ids is not None
    if holder.ids.width == 1:
        return holder.ids.to_series().to_numpy()
    return np.array(as_text(holder.ids, np.arange(holder.length)), object)


def _plain(values: pl.Series) -> Array:
    """A column is the same in every format: floats if all its values are numbers, and else text."""
    numbers = to_numbers(values)
    is_blank = values.cast(pl.String).str.strip_chars().fill_null("") == ""
    if (
        not numbers.dtype.is_nested()
        and not values.dtype.is_temporal()
        and (numbers.is_not_null() | is_blank).all()
    ):
        return numbers.cast(pl.Float64).to_numpy()
    return values.cast(pl.String).fill_null("").to_numpy()
