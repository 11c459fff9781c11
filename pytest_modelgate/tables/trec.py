"""The runs and relevance judgements (qrels) of trec_eval, whose fields are parted by any white space."""

import re
from collections.abc import Iterator, Mapping, Sequence
from functools import partial

import numpy as np
import polars as pl

from ..errors import ModelgateError
from .blocks import Block
from .delimited import overlapped
from .dtypes import LABEL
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
        parsed = list(overlapped(partial(self._parse, wanted=wanted), self._blocks()))
        self._lines = LineIndex()
        for _, lines in parsed:
            self._lines.add(lines)
        return [pl.concat(pieces) for pieces in zip(*(columns for columns, _ in parsed), strict=True)]

    def _blocks(self) -> Iterator[Block]:
        line = 1
        for chunk in read_chunks(self._file, self._encoding):
            count = int(np.count_nonzero(np.frombuffer(chunk, np.uint8) == ord("\n")))
            yield Block(chunk, range(line, line := line + count))

    def _parse(self, block: Block, wanted: Mapping[int, Kind]) -> tuple[list[pl.Series], Sequence[int]]:
        """Most files have one space or tab between fields. Others are first rewritten so."""
        data, lines, last = block.data.replace(b"\t", b" "), block.lines, self.header[-1]
        if not _is_regular(data):
            numbered = zip(lines, data.split(b"\n"), strict=False)
            rows = {number: b" ".join(line.split()) for number, line in numbered if _is_data(line)}
            data, lines = b"\n".join(rows.values()), list(rows)
        names = [self.header[position] for position in wanted]
        frame = pl.read_csv(
            " ".join(self.header).encode() + b"\n" + data,
            separator=" ",
            quote_char=None,
            columns=list({*names, last}),
            schema_overrides={last: pl.Float64},
            infer_schema=False,
            truncate_ragged_lines=True,
            ignore_errors=True,
        )
        for row in frame[last].is_null().arg_true().head(1):
            raise ModelgateError(
                f"{self.name} has no number as its {last} at line {lines[row]}; "
                f"each line must start with the fields {' '.join(self.header)}"
            )
        return [_as_labels(frame[name]) if name == "query" else frame[name] for name in names], lines


def _is_regular(data: bytes) -> bool:
    """Whether it has no comment, no blank line and no two spaces in a row."""
    codes = np.frombuffer(data, np.uint8)
    has_gap = codes[0] <= ord(" ") or np.maximum(codes[1:], codes[:-1]).min(initial=255) <= ord(" ")
    return not (has_gap or (b"#" in data and (data.startswith(b"#") or b"\n#" in data)))


def _as_labels(queries: pl.Series) -> pl.Series:
    """A query's lines stand together, so its name is looked up once for them all."""
    lengths, names = queries.rle().struct.unnest()
    return names.cast(LABEL).gather(np.arange(len(names), dtype=np.uint32).repeat(lengths.to_numpy()))
