"""Putting the rows of one source in the order of another's."""

import numpy as np

from ..errors import ModelgateError
from ..metrics import Array
from ..text import counted
from . import ids as row_ids
from .sheet import Sheet


def pair(sheet: Sheet, main: Sheet) -> None:
    """One to one, or not at all."""
    if sheet.ids is None or main.ids is None:
        _check_positions(sheet, main)
        return
    if sheet.ids.width != main.ids.width:
        raise sheet.error(
            f"its id has {sheet.ids.width} columns, and that of {main.table.name} has {main.ids.width}"
        )
    order = row_ids.places(main.ids, sheet.ids)
    if order is None:
        return
    missing = order < 0
    if missing.any() or len(sheet) != len(main):
        extra = np.ones(len(sheet), bool)
        extra[order[~missing]] = False
        gaps = [
            f"only {holder.table.name} has {holder.where(rows)}"
            for holder, rows in ((main, missing), (sheet, extra))
            if rows.any()
        ]
        raise ModelgateError(f"{_both(sheet, main)} hold different rows: {'; '.join(gaps)}. {_remedy(sheet)}")
    sheet.reorder(order, main.ids)


def _check_positions(sheet: Sheet, main: Sheet) -> None:
    is_declared = [] in (sheet.named.get("id"), main.named.get("id")) or sheet.origin == main.origin
    for one, other in () if is_declared else ((sheet, main), (main, sheet)):
        if one.ids is not None or one.table.parts > 1:
            why = "is in several parts" if one.ids is None else f"has an id and {other.table.name} has none"
            raise ModelgateError(
                f"{one.table.name} {why}, so their rows may be in different orders. "
                "Save an id in both or, to pair them by position, set columns: {id: []}"
            )
    if len(sheet) != len(main):
        raise ModelgateError(
            f"{_both(sheet, main)} are paired by position, but have {counted(len(main), 'row')} "
            f"and {counted(len(sheet), 'row')}. {_remedy(sheet)}"
        )


def _both(sheet: Sheet, main: Sheet) -> str:
    return f"{main.table.name} and {sheet.table.name} ({sheet.name})"


def _remedy(sheet: Sheet) -> str:
    if sheet.name == "truth":
        return "Save one prediction for each true label"
    return "Score the same rows with both models or, if they are meant to differ, set paired: false"


def check_same(what: str, differs: Array, sheet: Sheet, holder: Sheet) -> None:
    """What describes the rows must agree wherever it is saved twice."""
    if differs.any():
        differs = np.asarray(differs.reshape(len(differs), -1).any(axis=1))
        raise ModelgateError(
            f"the {what} differs between {holder.table.name} and {sheet.table.name} at {sheet.where(differs)}. "
            f"{_remedy(sheet if sheet.name != 'predictions' else holder)}"
        )
