"""The rows of a text file, in blocks whose every row is known to have the right number of cells.

Polars pads short rows, and overlooks long ones and stray quotes in the columns that it skips. So it is
given only blocks that are proven regular; the others are first rewritten by Python's strict, slow reader.
"""

import csv
import io
import re
from array import array
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import reduce
from operator import or_

import numpy as np
import polars as pl

from ..errors import ModelgateError
from ..text import counted
from .headers import is_numeric
from .layouts import TextLayout, has_plain_quotes, quoted, split_rows
from .table import Row

_MANY_BYTES = 1 << 20


@dataclass(frozen=True)
class Block:
    """Consecutive rows of a text file, each with the right number of cells."""

    data: bytes
    #: The line of the file on which each row starts.
    lines: Sequence[int]


def read_blocks(name: str, chunks: Iterable[bytes], layout: TextLayout) -> Iterator[Block]:
    """The rows below the header. A chunk that is regular is passed on as it is, and any other is rewritten."""
    line, unfinished = 1, b""
    for chunk in chunks:
        if line <= layout.skipped:
            *above, chunk = chunk.split(b"\n", layout.skipped - line + 1)
            line += len(above)
        if not unfinished and (rows := _regular_rows(chunk, layout.separator.encode(), len(layout.header))):
            yield Block(chunk, range(line, line + rows))
            line += rows
            continue
        lines = io.StringIO((unfinished + chunk).decode()).readlines()
        block, used = _rewritten(name, lines, line, layout)
        line, unfinished = line + used, "".join(lines[used:]).encode()
        if block.lines:
            yield block
    if unfinished:
        lines = io.StringIO(unfinished.decode()).readlines()
        block, used = _rewritten(name, lines, line, layout, is_last=True)
        if used < len(lines):
            raise _open_quote(name, line + used)
        yield block


def _regular_rows(data: bytes, separator: bytes, width: int) -> int:
    """The number of lines, if each is one row of `width` cells. Otherwise 0."""
    if separator == b" " and (data[:1] == b" " or any(gap in data for gap in (b"  ", b" \n", b"\n "))):
        return 0
    marks = separator + b'\n"'
    skeleton = _only(marks, data)
    if b'"' in skeleton:
        if not _quotes_enclose_cells(data, marks):
            return 0
        skeleton = re.sub(rb'"[^"\n]*"', b"", skeleton.replace(b'""', b""))
    row = separator * (width - 1) + b"\n"
    rows = len(skeleton) // len(row)
    return rows if skeleton == row * rows else 0


def _only(marks: bytes, data: bytes) -> bytes:
    if len(data) < _MANY_BYTES:
        return data.translate(None, bytes(set(range(256)) - set(marks)))
    # Polars is several times as fast, and lets other threads run, but its first call imports numpy.ma.
    codes = pl.Series(np.frombuffer(data, np.uint8))
    return codes.filter(reduce(or_, (codes == mark for mark in marks))).to_numpy().tobytes()


def _quotes_enclose_cells(data: bytes, marks: bytes) -> bool:
    """Whether each opening quote follows one of `marks`, and each closing quote comes before one."""
    codes = np.frombuffer(data, np.uint8)
    quotes = np.flatnonzero(codes == ord('"'))
    is_mark = np.isin(np.arange(256), list(marks))
    # The block ends in a line break, which is also what index -1 finds before a quote at its start.
    return bool(is_mark[codes[quotes[::2] - 1]].all() and is_mark[codes[quotes[1::2] + 1]].all())


def _rewritten(
    name: str, lines: list[str], first_line: int, layout: TextLayout, is_last: bool = False
) -> tuple[Block, int]:
    """Parse the lines strictly, and write them as a regular block.

    Also gives the number of lines used. Those left over start a row that goes on in the next chunk.
    """
    width, taken, start = len(layout.header), 0, 0

    def supply() -> Iterator[str]:
        nonlocal taken
        for line in lines:
            starts_tsv_row = taken == start and layout.separator == "\t"
            is_plain = starts_tsv_row and has_plain_quotes(lines, taken, width, is_last)
            taken += 1
            yield quoted(line) if is_plain else line
        taken += 1

    output, starts = io.StringIO(), array("q")
    writer = csv.writer(output, delimiter=layout.separator, lineterminator="\n")
    try:
        for row in split_rows(supply(), layout.separator):
            if len(row) != width and not "".join(row).strip():
                row = [""] if width == 1 else []
            elif len(row) != width:
                raise _ragged(name, first_line + start, len(row), layout)
            if taken - start > 1 and _look_like_rows(lines[start:taken], layout):
                raise _open_quote(name, first_line + start)
            if row:
                writer.writerow(row)
                starts.append(first_line + start)
            start = taken
    except csv.Error:
        if taken <= len(lines):
            raise _open_quote(name, first_line + start) from None
    return Block(output.getvalue().encode(), starts), start


def _look_like_rows(lines: Sequence[str], layout: TextLayout) -> bool:
    """Whether the lines of one quoted cell are more likely rows that lie between two stray quotes."""
    if len(layout.header) == 1:
        return layout.unnamed
    if any(line.count(layout.separator) != len(layout.header) - 1 for line in lines):
        return False
    first, *others = (_shapes(line.rstrip("\n").split(layout.separator)) for line in lines)
    familiar = first.union(*map(_shapes, layout.sample))
    return all(2 * len(cells & familiar) >= len(cells) for cells in others)


def _shapes(row: Row) -> set[tuple[int, str]]:
    """The row as (position, cell) pairs, with every number replaced by 0."""
    return {(position, "0" if is_numeric([cell]) else cell) for position, cell in enumerate(row)}


def _open_quote(name: str, line: int) -> ModelgateError:
    return ModelgateError(
        f"{name} has a quote at line {line} that does not close at the end of its cell; "
        'close it, and write a quote inside a cell as ""'
    )


def _ragged(name: str, line: int, cells: int, layout: TextLayout) -> ModelgateError:
    width = len(layout.header)
    if cells < width:
        fix = "the row is cut off or is not data, so save the file again or remove the row"
    else:
        fix = f"put quotes around cells that hold {layout.separator!r}, and give every column a name"
    return ModelgateError(f"{name} has {counted(cells, 'cell')} at line {line}, not {width:,}; {fix}")
