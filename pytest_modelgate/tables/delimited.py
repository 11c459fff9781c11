"""CSV, TSV and bare text."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import replace
from functools import partial

import polars as pl

from .blocks import Block, read_blocks
from .dtypes import LABEL, narrowed, stack
from .headers import SAMPLE_ROWS, with_names
from .layouts import TextLayout, find_layout
from .locations import File
from .lookalikes import check_text
from .numbers import DecimalCommas, has_decimal_commas
from .readers import ColumnReader, blank_rows, without_rows, without_trailing_blanks
from .reading import first_lines, read_chunks, undecodable
from .table import FileReader, Hints, Kind, LineIndex

#: The wanted columns of a block, and the line of each row.
_Parsed = tuple[list[pl.Series], Sequence[int]]
_BLOCKS_AHEAD = 3


def open_reader(file: File, hints: Hints) -> FileReader:
    numbered = first_lines(file, hints.encoding, SAMPLE_ROWS)
    lines = list(numbered.values())
    if not "".join(lines).strip():
        return ColumnReader(file.name, [])
    if any("\0" in line for line in lines[:2]):
        raise undecodable(file.name)
    check_text(file.name, lines)
    layout = find_layout(file.name, lines, hints)
    layout = replace(layout, skipped=[0, *numbered][layout.skipped])
    return with_names(DelimitedReader(file, hints.encoding, layout), layout.sample, hints)


class DelimitedReader(FileReader):
    """Parses a text file block by block, keeping only the wanted columns."""

    def __init__(self, file: File, encoding: str | None, layout: TextLayout) -> None:
        self.name = file.name
        self.header = layout.header
        self._file = file
        self._encoding = encoding
        self._layout = layout
        self._decimals = DecimalCommas(
            self.name, self.locate, has_decimal_commas(layout.sample), layout.separator == ";"
        )
        self._lines = LineIndex()

    def locate(self, row: int) -> str:
        return self._lines.locate(row)

    def read(self, wanted: Mapping[int, Kind]) -> list[pl.Series]:
        blocks = read_blocks(self.name, read_chunks(self._file, self._encoding), self._layout)
        parsed = list(overlapped(partial(self._parse, wanted=wanted), blocks))
        if not parsed:
            return [pl.Series(dtype=pl.String) for _ in wanted]
        self._lines = LineIndex()
        for _, lines in parsed:
            self._lines.add(lines)
        columns = [stack(pieces) for pieces in zip(*(columns for columns, _ in parsed), strict=True)]
        if len(self._layout.header) == 1 and not self.keeps_blank_rows:
            columns = [without_trailing_blanks(columns[0])]
            self.has_blank_rows = len(columns[0]) < len(self._lines)
        return [
            self._decimals.settled(column, self._layout.header[position] or str(position + 1), kind)
            for column, (position, kind) in zip(columns, wanted.items(), strict=True)
        ]

    def _parse(self, block: Block, wanted: Mapping[int, Kind]) -> _Parsed:
        numbers = [] if self._decimals.shown else [at for at, kind in wanted.items() if kind == "number"]
        try:
            columns = self._cells(block, wanted, numbers)
        except pl.exceptions.ComputeError:
            columns = self._cells(block, wanted)
        columns = [_compact(column, kind) for column, kind in zip(columns, wanted.values(), strict=True)]
        header = self._layout.header
        if self.keeps_blank_rows and len(header) == 1:
            return columns, block.lines
        blank = blank_rows(
            self.name,
            header,
            columns,
            lambda rows: [column.gather(rows) for column in self._cells(block, range(len(header)))],
            lambda row: f"line {block.lines[row]}",
        )
        if not blank or self.keeps_blank_rows:
            return columns, block.lines
        self.has_blank_rows = True
        *columns, lines = without_rows([*columns, pl.Series(block.lines, dtype=pl.Int64)], blank)
        return columns, lines.to_list()

    def _cells(self, block: Block, positions: Iterable[int], numbers: Iterable[int] = ()) -> list[pl.Series]:
        schema: dict[str, type[pl.DataType]] = {str(at): pl.String for at in range(len(self._layout.header))}
        schema.update({str(at): pl.Float64 for at in numbers})
        # Under a header of ours, Polars cannot take the first row for a signature or skip it for being blank.
        data = self._layout.separator.join(schema).encode() + b"\n" + block.data
        scan = pl.scan_csv(data, separator=self._layout.separator, schema=schema)
        frame = scan.select(map(str, positions)).collect()
        if frame.height != len(block.lines):
            raise ValueError(f"its rows from line {block.lines[0]} on cannot be told apart")
        return frame.get_columns()


def overlapped(parse: Callable[[Block], _Parsed], blocks: Iterable[Block]) -> Iterator[_Parsed]:
    """Parse in order, while the next few blocks are being read and checked."""
    with ThreadPoolExecutor(_BLOCKS_AHEAD) as pool:
        running: deque[Future[_Parsed]] = deque()
        for block in blocks:
            running.append(pool.submit(parse, block))
            if len(running) > _BLOCKS_AHEAD:
                yield running.popleft().result()
        for future in running:
            yield future.result()


def _compact(cells: pl.Series, kind: Kind) -> pl.Series:
    """Store text as integers or categories where that keeps how each cell was written."""
    if kind == "number":
        return cells
    if (cells[0] or "0").lstrip("-").isdigit():
        integers = cells.cast(pl.Int64, strict=False)
        # What starts with a plus, a minus or a zero sorts before "1".
        unusual = cells.filter((cells < "1") & (cells != "0"))
        if integers.null_count() == cells.null_count() and unusual.str.contains("^-[1-9]").all():
            return narrowed(integers)
    return cells.cast(LABEL) if kind == "label" else cells
