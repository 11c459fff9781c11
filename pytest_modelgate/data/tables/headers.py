"""Finding the header among the first rows of a text file or a sheet."""

import re
from collections import Counter
from collections.abc import Collection, Sequence

from ...errors import ModelgateError
from ...text import shorten
from .table import fold

Row = Sequence[str]

#: How many rows are looked at to learn a file's layout.
SAMPLE_ROWS = 100
_NUMBER = re.compile(r"\s*[+-]?(?:(?:\d+[.,]?\d*|[.,]\d+)(?:e[+-]?\d+)?|nan|inf)\s*", re.IGNORECASE)


def filled(row: Row) -> list[str]:
    return [cell for cell in row if cell.strip()]


def is_numeric(row: Row) -> bool:
    return any(row) and all(_NUMBER.fullmatch(cell) for cell in filled(row))


def matches(row: Row, expected: Collection[str]) -> int:
    """How sure it is that this is the header. Two names settle it, so a later row cannot outbid it."""
    return min(2, len({fold(cell) for cell in row if fold(cell) in expected}))


def find_header(
    name: str, rows: Sequence[Row], expected: Collection[str], comments: Collection[int] = ()
) -> int:
    """The index of the header. The rows above it are titles, and none of them may pass for data."""
    widths = [len(filled(row)) for row in rows]
    scores = [matches(row, expected) for row in rows]
    usual = Counter(filter(None, reversed(widths))).most_common(1)[0][0]
    # An index column has no name, so a header may be one cell short.
    enough = max(usual - 1, min(usual, 2))
    first = next(index for index, width in enumerate(widths) if width >= enough)
    if not any(scores):
        return first
    header = max(range(len(rows)), key=lambda index: (scores[index], scores[index] > 1 or widths[index] > 1))
    above = [index for index in range(header) if index not in comments]
    numeric = [index for index in above if widths[index] > 1 and is_numeric(rows[index])]
    wide = [index for index in above if widths[index] >= widths[header]]
    if wide and 0 in widths[wide[-1] : header] and 0 not in widths[header : header + 2]:
        # An empty row sets them apart, as with `Model,v2` above the table.
        wide = []
    doubtful = wide + numeric
    if first < header and (scores[first] or scores[header] == 1) and (doubtful or not rows[first][0]):
        # Cells of data happen to read like the names of columns.
        return first
    if not doubtful:
        return header
    cells = shorten(", ".join(filled(rows[max(doubtful)])))
    raise ModelgateError(
        f"{name} has a row above its header that could be data ({cells!r}); remove it, or move it below"
    )
