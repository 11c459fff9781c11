"""The two interfaces: `Table` for the rest of the package, and `FileReader`, which each format implements."""

from abc import ABC, abstractmethod
from bisect import bisect_right
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import Literal

import polars as pl

#: What a column will be used as, so that a text format can parse it in the cheapest way.
#: `label`: few distinct values. `id`: all distinct. `number`: a number or a vector in each row.
#: `feature`: anything.
Kind = Literal["label", "id", "number", "feature"]

#: The cells of one row of a text file or a sheet.
Row = Sequence[str]

#: The name of the values of a bare array.
VALUE = "value"
#: What a saved index without a name is called.
INDEX = "index"


def fold(name: str) -> str:
    """The form in which column names are compared: trimmed, and in one letter case."""
    return name.strip().casefold()


class Table(ABC):
    """A source whose header is known and whose rows are read on request."""

    #: For messages: the path as the user wrote it, without credentials.
    name: str
    #: Trimmed and distinct; nested fields by dotted name.
    columns: list[str]
    #: Whether the source is a bare array or a lone column without a name. That is the first column, `value`.
    #: A second may hold its `index`, or the keys of a JSON object as `id`.
    unnamed: bool = False
    #: The number of files.
    parts: int = 1
    #: The one of `columns` that is a saved index without a name of its own.
    index: str | None = None
    #: Whether the first line was read as a row although the source does not set `header`.
    assumed_headerless: bool = False
    #: Whether the first line was read as a row, but is also what pandas writes as a header: `0`, or `0,1`.
    may_start_with_header: bool = False
    #: The column of each role, where the format itself says so.
    roles: Mapping[str, str] = {}

    @abstractmethod
    def read(self, wanted: Mapping[str, Kind]) -> pl.DataFrame:
        """Read these of `columns`, in one pass. Every call gives the same rows in the same order."""

    def locate(self, row: int) -> str:
        """Where a row of `read`'s result is found in the source, such as `line 7`."""
        return f"row {row + 1}"

    def has_blank_rows(self) -> bool:
        """Whether `read` has left out rows in which every cell is blank."""
        return False


@dataclass(frozen=True)
class Hints:
    """What the caller knows about a file before it is opened."""

    format: str
    encoding: str | None
    #: Folded names that the header is likely to hold.
    expected: Collection[str]
    #: Whether the first line names the columns. None leaves that to be found out.
    header: bool | None = None
    #: The dotted path to the rows inside a JSON document.
    records: str | None = None
    #: Whether cells hold any text at all. A row of blanks is then data, and plain text has a row on each line.
    free_text: bool = False


class LineIndex:
    """The line on which each row starts. A clean block of rows costs one `range`."""

    def __init__(self) -> None:
        self.blocks: list[Sequence[int]] = []
        self._offsets = [0]

    def __len__(self) -> int:
        return self._offsets[-1]

    def add(self, lines: Sequence[int]) -> None:
        self.blocks.append(lines)
        self._offsets.append(len(self) + len(lines))

    def locate(self, row: int) -> str:
        block = bisect_right(self._offsets, row) - 1
        return f"line {self.blocks[block][row - self._offsets[block]]}"


class FileReader(ABC):
    """Reads the columns of one file, or of one object in memory, by position. Its flags are as in `Table`."""

    name: str
    #: As saved: names may be blank or repeated.
    header: Sequence[str]
    unnamed: bool = False
    assumed_headerless: bool = False
    may_start_with_header: bool = False
    roles: Mapping[str, str] = {}
    has_blank_rows: bool = False
    keeps_blank_rows: bool = False

    @property
    def index(self) -> int | None:
        """The position of a saved index without a name."""
        if self.header and fold(self.header[0]) in ("", "unnamed: 0"):
            return 0
        return next((at for at, name in enumerate(self.header) if name.startswith("__index_level_")), None)

    @abstractmethod
    def read(self, wanted: Mapping[int, Kind]) -> list[pl.Series]:
        """The columns at these positions of the header, in the order asked for, without blank rows."""

    @abstractmethod
    def locate(self, row: int) -> str:
        """Where a row of `read`'s result is found."""
