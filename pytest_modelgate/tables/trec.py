"""The runs and relevance judgements (qrels) of trec_eval, whose fields are parted by any white space."""

import re
from collections.abc import Iterator, Mapping, Sequence

import polars as pl

from ..errors import ModelgateError
from .blocks import Block
from .delimited import overlapped
from .locations import File
from .readers import ColumnReader
from .reading import first_lines, read_chunks
from .table import FileReader, Hints, Kind, LineIndex

_RUN = ("query", "iteration", "item", "rank", "score")
_QRELS = ("query", "iteration", "item", "grade")
_NUMBER = r"[-+]?[\d.]+(?:[eE][-+]?\d+)?"
# Either may have further fields, so a run is known by its score, with Q0 before it or the run's name after.
_RUN_LINE = re.compile(
    rf"\s*\S+\s+(?:[Qq]0(?:\s+\S+){{2}}\s+(?:{_NUMBER}|\S+\s+\S)|(?:\S+\s+){{3}}{_NUMBER}\s+\S)"
)


def open_reader(file: File, hints: Hints) -> FileReader:
    lines = (line for line in first_lines(file, hints.encoding, 100).values() if _is_data(line.encode()))
    first = next(lines, None)
    if first is None:
        return ColumnReader(file.name, [])
    return TrecReader(file, hints.encoding, _RUN if _RUN_LINE.match(first) else _QRELS)


def _is_data(line: bytes) -> bool:
    return line.lstrip()[:1] not in (b"", b"#")


class TrecReader(FileReader):
    def __init__(self, file: File, encoding: str | None, fields: Sequence[str]) -> None:
        self.name, self.header = file.name, fields
        self.roles = {"id": "query", "item": "item", "score" if fields is _RUN else "truth": fields[-1]}
        self._file, self._encoding, self._lines = file, encoding, LineIndex()

    def locate(self, row: int) -> str:
        return self._lines.locate(row)

    def read(self, wanted: Mapping[int, Kind]) -> list[pl.Series]:
        def parse(block: Block) -> tuple[list[pl.Series], Sequence[int]]:
            frame, lines = self._parse(block)
            columns = [frame.to_series(position) for position in wanted]
            return columns, lines

        parsed = list(overlapped(parse, self._blocks()))
        self._lines = LineIndex()
        for _, lines in parsed:
            self._lines.add(lines)
        return [pl.concat(pieces) for pieces in zip(*(columns for columns, _ in parsed), strict=True)]

    def _blocks(self) -> Iterator[Block]:
        line = 1
        for chunk in read_chunks(self._file, self._encoding):
            yield Block(chunk, range(line, line := line + chunk.count(b"\n")))

    def _parse(self, block: Block) -> tuple[pl.DataFrame, Sequence[int]]:
        """Most files have one space or tab between fields. Others are first rewritten so."""
        frame = self._fields(block.data.replace(b"\t", b" "))
        if frame.height == len(block.lines) and not any(column.has_nulls() for column in frame):
            return frame, block.lines
        numbered = zip(block.lines, block.data.split(b"\n"), strict=False)
        rows = {number: b" ".join(line.split()) for number, line in numbered if _is_data(line)}
        frame, lines = self._fields(b"\n".join(rows.values())), list(rows)
        for row in frame[self.header[-1]].is_null().arg_true().head(1):
            raise ModelgateError(
                f"{self.name} has no number as its {self.header[-1]} at line {lines[row]}; "
                f"each line must start with the fields {' '.join(self.header)}"
            )
        return frame, lines

    def _fields(self, data: bytes) -> pl.DataFrame:
        return pl.read_csv(
            " ".join(self.header).encode() + b"\n" + data,
            separator=" ",
            quote_char=None,
            comment_prefix="#",
            schema={**dict.fromkeys(self.header, pl.String), self.header[-1]: pl.Float64},
            truncate_ragged_lines=True,
            ignore_errors=True,
        )
