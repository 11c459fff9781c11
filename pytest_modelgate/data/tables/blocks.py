"""The rows of a text file, in blocks whose every row is known to have the right number of cells.

Polars pads short rows, and overlooks long ones and stray quotes in the columns that it skips. So it is
given only blocks that are proven regular; the others are first rewritten by Python's strict, slow reader.
"""

import csv
import io
import re
from array import array
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import IO

import numpy as np

from pytest_modelgate.data.tables.layouts import Layout, split_rows
from pytest_modelgate.data.tables.streams import read_block
from pytest_modelgate.errors import ModelgateError
from pytest_modelgate.text import counted


@dataclass(frozen=True)
class Block:
    data: bytes
    #: The line of the file on which each row starts.
    lines: Sequence[int]


def read_blocks(name: str, text: IO[str], layout: Layout) -> Iterator[Block]:
    for _ in range(layout.skipped):
        text.readline()
    line = layout.skipped + 1
    while chunk := read_block(text):
        data = chunk.encode()
        if rows := _regular_rows(data, layout.separator.encode(), len(layout.header)):
            yield Block(data, range(line, line + rows))
            line += rows
        else:
            block, line = _rewritten(name, chunk, text, line, layout)
            if block.lines:
                yield block


def _regular_rows(data: bytes, separator: bytes, width: int) -> int:
    """The number of lines if each is one row of `width` cells, and else 0."""
    if separator == b" " and (data[:1] == b" " or any(gap in data for gap in (b"  ", b" \n", b"\n "))):
        return 0
    marks = separator + b'\n"'
    skeleton = data.translate(None, bytes(set(range(256)) - set(marks)))
    if b'"' in skeleton:
        if not _quotes_enclose_cells(data, marks):
            return 0
        skeleton = re.sub(rb'"[^"\n]*"', b"", skeleton.replace(b'""', b""))
    row = separator * (width - 1) + b"\n"
    rows = len(skeleton) // len(row)
    return rows if skeleton == row * rows else 0


def _quotes_enclose_cells(data: bytes, marks: bytes) -> bool:
    codes = np.frombuffer(data, np.uint8)
    quotes = np.flatnonzero(codes == ord('"'))
    is_mark = np.isin(np.arange(256), list(marks))
    # The block ends in a line break, which is also what index -1 finds before a quote at its start.
    return bool(is_mark[codes[quotes[::2] - 1]].all() and is_mark[codes[quotes[1::2] + 1]].all())


def _rewritten(name: str, chunk: str, rest: IO[str], first_line: int, layout: Layout) -> tuple[Block, int]:
    """The chunk made regular, and the number of the next line. An open quote takes lines from `rest`."""
    lines = io.StringIO(chunk).readlines()
    width, taken, start = len(layout.header), 0, 0

    def supply() -> Iterator[str]:
        nonlocal taken
        while taken < len(lines) or (start < taken and (lines.append(rest.readline()) or lines[-1])):
            taken += 1
            yield lines[taken - 1]

    output, starts = io.StringIO(), array("q")
    writer = csv.writer(output, delimiter=layout.separator, lineterminator="\n")
    try:
        for row in split_rows(supply(), layout.separator):
            if len(row) != width and not "".join(row).strip():
                row = [""] if width == 1 else []
            elif len(row) != width:
                raise _ragged(name, first_line + start, len(row), layout)
            if taken - start > 1 and _look_like_rows(lines[start:taken], layout):
                raise csv.Error
            if row:
                writer.writerow(row)
                starts.append(first_line + start)
            start = taken
    except csv.Error:
        raise ModelgateError(
            f"{name} has a quote at line {first_line + start} that does not close at the end of its cell; "
            'close it, and write a quote inside a cell as ""'
        ) from None
    return Block(output.getvalue().encode(), starts), first_line + taken


def _look_like_rows(lines: Sequence[str], layout: Layout) -> bool:
    """Whether the lines of one quoted cell are more likely rows that lie between two stray quotes."""
    separators = len(layout.header) - 1
    beyond_chance = separators * len(lines) >= 4 or layout.unnamed
    return beyond_chance and all(line.count(layout.separator) == separators for line in lines)


def _ragged(name: str, line: int, cells: int, layout: Layout) -> ModelgateError:
    width = len(layout.header)
    if cells < width:
        fix = "the row is cut off or is not data, so save the file again or remove the row"
    else:
        fix = f"put quotes around cells that hold {layout.separator!r}, and give every column a name"
    return ModelgateError(f"{name} has {counted(cells, 'cell')} at line {line}, not {width:,}; {fix}")
