"""A table made of one part or more, aligned by column name."""

from collections.abc import Mapping, Sequence

import polars as pl

from ...errors import ModelgateError
from ...text import listing, one_line
from .dtypes import as_text, stack
from .failures import reading
from .locations import File
from .part import Part
from .table import Kind, Table, fold


class Source(Table):
    def __init__(self, name: str, parts: Sequence[tuple[File, Part]]) -> None:
        self.name = name
        self.parts = len(parts)
        # Spark leaves files without even a header for its empty partitions.
        self._parts = [(file, part) for file, part in parts if part.header]
        self._heights: list[int] = []
        if not self._parts:
            raise self._without_rows()
        self.unnamed = all(part.unnamed for _, part in self._parts)
        spellings: dict[str, str] = {}
        for file, part in self._parts:
            for column in (*part.header, *(() if self.unnamed else file.partition)):
                spellings.setdefault(fold(column), column.strip())
        self.columns = [column for column in spellings.values() if column]

    def read(self, wanted: Mapping[str, Kind]) -> pl.DataFrame:
        pieces, heights = [], []
        for file, part in self._parts:
            with reading(file.name, file.address):
                height, columns = _read_part(part, file.partition, wanted)
            heights.append(height)
            if height:
                pieces.append(columns)
        if not pieces:
            raise self._without_rows()
        self._heights = heights
        with reading(self.name):
            whole = [stack([piece[name] for piece in pieces]).alias(name) for name in wanted]
            return pl.DataFrame(whole) if whole else pl.DataFrame(height=sum(heights))

    def locate(self, row: int) -> str:
        if not self._heights:
            self.read({})
        for (file, part), height in zip(self._parts, self._heights, strict=True):
            if row < height:
                return part.locate(row) + (f" of {file.within.as_posix()}" if self.parts > 1 else "")
            row -= height
        raise IndexError(row)

    def _without_rows(self) -> ModelgateError:
        return ModelgateError(f"{self.name} has no rows; check the job that saves it")


def _read_part(
    part: Part, partition: Mapping[str, str | None], wanted: Mapping[str, Kind]
) -> tuple[int, dict[str, pl.Series]]:
    positions: dict[str, list[int]] = {}
    for position, name in enumerate(part.header):
        positions.setdefault(fold(name), []).append(position)
    kinds = {position: kind for name, kind in wanted.items() for position in positions.get(fold(name), [])}
    # Even when no column of the file is wanted, its rows must be counted.
    kinds = kinds or {0: "feature"}
    found = dict(zip(kinds, part.read(kinds), strict=True))
    height = len(next(iter(found.values())))
    constants = {fold(name): value for name, value in partition.items()}
    columns = {}
    for name in wanted if height else ():
        if fold(name) in positions:
            columns[name] = _only_copy(part, name, [found[position] for position in positions[fold(name)]])
        elif fold(name) in constants:
            columns[name] = pl.repeat(constants[fold(name)], height, dtype=pl.String, eager=True)
        else:
            raise ModelgateError(
                one_line(
                    f"{part.name} has no column {name}, only {listing(part.header)}; "
                    "every part of a source needs the columns in use"
                )
            )
    return height, columns


def _only_copy(part: Part, name: str, copies: list[pl.Series]) -> pl.Series:
    first, *others = copies
    for other in others:
        pair = stack([first, other])
        if pair.dtype == pl.String:
            pair = as_text(pair).str.strip_chars()
        differences = pair.head(len(first)).ne_missing(pair.tail(len(first))).arg_true()
        if len(differences):
            raise ModelgateError(
                f"{part.name} has {len(copies)} columns called {name}, which differ at "
                f"{part.locate(differences[0])}; rename or remove all but one"
            )
    return first
