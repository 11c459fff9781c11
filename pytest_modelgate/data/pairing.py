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
    if missing.any() or sheet.length != main.length:
        extra = np.ones(sheet.length, bool)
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
    if not is_declared:
        _check_no_own_order(sheet, main)
        _check_no_own_order(main, sheet)
    if sheet.length != main.length:
        raise ModelgateError(
            f"{_both(sheet, main)} are paired by position, but have {counted(main.length, 'row')} "
            f"and {counted(sheet.length, 'row')}. {_remedy(sheet)}"
        )


def _check_no_own_order(one: Sheet, other: Sheet) -> None:
    if one.ids is not None or one.table.parts > 1:
        why = "is in several parts" if one.ids is None else f"has an id and {other.table.name} has none"
        raise ModelgateError(
            f"{one.table.name} {why}, so their rows may be in different orders. "
            "Save an id in both or, to pair them by position, set columns: {id: []}"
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
