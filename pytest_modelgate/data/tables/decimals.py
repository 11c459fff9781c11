"""Decimal commas, and the thousands separators that look like them."""

import re
from collections.abc import Callable, Sequence

import polars as pl

from pytest_modelgate.data.tables.headers import Row
from pytest_modelgate.data.tables.table import Kind
from pytest_modelgate.errors import ModelgateError


def _decimal(mark: str) -> str:
    return rf"^\s*[+-]?\d*[{mark}]\d+(?:[eE][+-]?\d+)?\s*$"


def _grouped(mark: str, other: str) -> str:
    return rf"^\s*[+-]?[1-9]\d{{0,2}}(?:[{mark}]\d{{3}})+(?:[{other}]\d+)?\s*$"


def has_decimal_commas(sample: Sequence[Row]) -> bool:
    """Whether the first rows hold a comma that can only be a decimal one, and no such point."""

    def shows(mark: str, other: str) -> bool:
        decimal, grouped = re.compile(_decimal(mark)), re.compile(_grouped(mark, other))
        cells = (cell for row in sample for cell in row if mark in cell)
        return any(decimal.match(cell) and not grouped.match(cell) for cell in cells)

    return shows(",", ".") and not shows(".", ",")


def with_points(
    column: pl.Series, kind: Kind, *, customary: bool, shown: bool, refuse: Callable[[int], ModelgateError]
) -> pl.Series:
    """Turn the decimal commas in a column of text into points.

    They are `customary` with the file's separator, or have been `shown` by its first rows.
    """
    cells = (column if column.dtype == pl.String else column.unique()).cast(pl.String)
    commas = cells.filter(cells.str.contains(",", literal=True))
    decimal = commas.filter(commas.str.contains(_decimal(",")))
    certain = shown or not decimal.str.contains(_grouped(",", ".")).all()
    if kind == "number":
        doubtful = cells.str.contains(_grouped(".", ",") if certain else _grouped(",", "."))
        if doubtful.any():
            raise refuse(doubtful.arg_true()[0])
    elif kind != "feature":
        # `1,2` may well be a list of labels, as may `1,0` beside `1,2,3`.
        whole = decimal.str.contains(r",0+(?:[eE]\+?\d+)?\s*$").all()
        certain = certain and (whole or customary) and not commas.str.contains(r"^\s*\d+,\d+,").any()
    if decimal.is_empty() or not certain:
        return column
    text = column.cast(pl.String)
    pointed = text.str.replace(",", ".", literal=True)
    return pointed.zip_with(text.str.contains(_decimal(",")), text).cast(column.dtype)
