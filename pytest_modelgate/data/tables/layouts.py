"""How a text file is laid out: its separator, its header and where its rows start."""

import csv
import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass

from pytest_modelgate.data.tables.headers import Row, filled, find_header, is_numeric, matches
from pytest_modelgate.data.tables.part import Hints
from pytest_modelgate.data.tables.table import fold
from pytest_modelgate.errors import ModelgateError

# Those that ordinary text holds least often come first, and win a tie.
_SEPARATORS = "\t;|, "
_LONGEST_CELL = 1 << 24


@dataclass(frozen=True)
class Layout:
    separator: str
    #: One name for each cell of a row. All are blank if there is no header.
    header: Sequence[str]
    #: The number of lines before the first row.
    skipped: int
    #: The first rows, split into cells.
    sample: Sequence[Row]

    @property
    def unnamed(self) -> bool:
        return not any(self.header)


def split_rows(lines: Iterable[str], separator: str, *, strict: bool = True) -> Iterator[list[str]]:
    csv.field_size_limit(max(csv.field_size_limit(), _LONGEST_CELL))
    if separator == " ":
        lines = (line.rstrip(" \n") + "\n" for line in lines)
    return csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=strict)


class _Sample:
    """The first lines of a file, as one separator splits them."""

    def __init__(self, lines: Sequence[str], separator: str, start: int = 0) -> None:
        self.separator = separator
        self.rows: list[Row] = []
        #: The index of each row's first line, and then of the line after the last row.
        self.starts = [start]
        self.comments: set[int] = set()
        self._lines = lines
        for row in split_rows(self._uncommented(), separator, strict=False):
            self.rows.append(row)
            self.starts.append(self._taken)

    def _uncommented(self) -> Iterator[str]:
        for index in range(self.starts[0], len(self._lines)):
            line, self._taken = self._lines[index], index + 1
            # NumPy writes its header as a comment.
            if (
                line.startswith("#")
                and line[1:2] != self.separator.strip()
                and len(self.comments) == len(self.rows)
            ):
                self.comments.add(len(self.rows))
                line = line[1:].lstrip(" ")
            yield line

    @property
    def body(self) -> list[Row]:
        return [row for row in self.rows[len(self.comments) :] if filled(row)]

    def is_quoted(self, row: int) -> bool:
        return self._lines[self.starts[row]].startswith('"')

    def fitness(self, expected: Collection[str]) -> tuple[int, float]:
        """How well it splits the lines into a table: by the names found, then by the rows of one width."""
        found = max((matches(row, expected) for row in self.rows if len(row) > 1), default=0)
        width, count = Counter(map(len, reversed(self.body or [[]]))).most_common(1)[0]
        regular = count / len(self.body) if width > 1 else 0
        if found < 2 and self.separator == " " and not self._is_spaced(expected):
            return 0, 0
        # A header has the separator too, which tells it from a decimal comma.
        if not found and regular <= 0.5:
            return 0, 0
        return found, regular

    def _is_spaced(self, expected: Collection[str]) -> bool:
        """Whether spaces part cells, and not the words of a label."""
        first, *rest = self.body or [[]]
        if self.is_quoted(0) or (rest and all(map(is_numeric, rest))):
            return True
        return bool(matches(first, expected)) and all(len(row) == len(first) for row in rest)


def find_layout(name: str, lines: Sequence[str], hints: Hints) -> Layout:
    declared = re.fullmatch(r'"?sep=([^\w"])"?[,;\t]*\s*', lines[0], re.IGNORECASE)
    samples = [_Sample(lines, declared[1], 1)] if declared else [_Sample(lines, each) for each in _SEPARATORS]
    sample = max(samples, key=lambda sample: sample.fitness(hints.expected))
    found, regular = sample.fitness(hints.expected)
    first = next((line.strip(' \t\n"#') for line in lines[sample.starts[0] :] if line.strip()), "")
    only_name = fold(first) in hints.expected and found < 2 and not _has_row_names(sample, 0)
    if only_name or not (found or regular) or (not found and re.fullmatch(r"[\[(][-\d\s.,e+]*[\])]", first)):
        return _one_column(lines, sample.starts[0], hints)
    if not found and all(map(is_numeric, sample.body[:2])) and not _is_numbered(sample.body):
        return _bare_matrix(name, sample)
    index = find_header(name, sample.rows, hints.expected, sample.comments)
    header = [""] * _has_row_names(sample, index) + list(sample.rows[index])
    return Layout(sample.separator, header, sample.starts[index + 1], sample.rows[index + 1 :])


def _one_column(lines: Sequence[str], start: int, hints: Hints) -> Layout:
    sample = _Sample(lines, "\t", start)
    top = next((index for index, row in enumerate(sample.rows) if filled(row)), 0)
    named = [index for index in (*sample.comments, top) if matches(sample.rows[index][:1], hints.expected)]
    if named:
        header, skipped = sample.rows[named[0]][0], named[0] + 1
    else:
        header, skipped = "", len(sample.comments) if all(map(is_numeric, sample.body)) else 0
    rows = sample.rows[skipped:]
    # A comma in a CSV file starts a second cell, unless it can only be a decimal one.
    splits = hints.format == "csv" and not all(is_numeric(row) for row in rows if filled(row))
    return Layout("," if splits else "\t", [header], sample.starts[skipped], rows)


def _is_numbered(rows: Sequence[Row]) -> bool:
    """Whether the first row is the `0,1,2` that pandas writes above columns without names."""
    first = filled(rows[0])
    return first == [str(index) for index in range(len(first))] and any(
        "." in cell for row in rows[1:] for cell in row
    )


def _bare_matrix(name: str, sample: _Sample) -> Layout:
    rows = sample.body
    width = len(rows[0])
    with suppress(ValueError):
        if sample.separator == "," and width == 2 and max(int(row[-1]) for row in rows) > 1:
            raise ModelgateError(
                f"{name} has no header, so {','.join(rows[0])} could be one number or two; "
                "add a header, or write decimal points"
            )
    return Layout(sample.separator, [""] * width, sample.starts[len(sample.comments)], rows)


def _has_row_names(sample: _Sample, index: int) -> bool:
    """Whether each row starts with a cell that the header lacks, as R's `write.table` has it."""
    header = sample.rows[index]
    below = [position for position in range(index + 1, len(sample.rows)) if filled(sample.rows[position])]
    rows = [sample.rows[position] for position in below]
    if not rows or len(rows[0]) != len(header) + 1 or not any(row[-1].strip() for row in rows):
        return False
    names = [row[0] for row in rows]
    if all(sample.is_quoted(position) for position in (index, *below)):
        return len(set(names)) == len(names)
    # Without quotes, the same could come from a decimal comma, or an id and a nameless last column.
    counts_up = names == [str(number + 1) for number in range(len(names))]
    return counts_up and sample.separator != "," and not fold(header[0]).endswith("id")
