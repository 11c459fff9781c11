"""How a text file is laid out: its separator, its header and where its rows start."""

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass

from ...errors import ModelgateError
from .headers import Row, filled, find_header, is_numeric, matches
from .part import Hints
from .samples import Sample
from .table import fold

# Those that ordinary text holds least often come first, and win a tie.
_SEPARATORS = "\t;|, "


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


def find_layout(name: str, lines: Sequence[str], hints: Hints) -> Layout:
    declared = re.fullmatch(r'"?sep=([^\w"])"?[,;\t]*\s*', lines[0], re.IGNORECASE)
    samples = [Sample(lines, declared[1], 1)] if declared else [Sample(lines, each) for each in _SEPARATORS]
    if declared and not "".join(lines[1:]).strip():
        return Layout(declared[1], [""], len(lines), [])
    sample = max(samples, key=lambda sample: sample.fitness(hints.expected))
    found, regular = sample.fitness(hints.expected)
    first = next((line.strip(' \t\n"#') for line in lines[sample.starts[0] :] if line.strip()), "")
    is_lone_name = fold(first) in hints.expected and found < 2 and not _has_row_names(sample, 0)
    is_vector = re.fullmatch(r"[\[(][-\d\s.,e+]*[\])]", first)
    if is_lone_name or (not found and (is_vector or not regular)):
        return _one_column(lines, sample.starts[0], hints)
    if not found and sample.body and all(map(is_numeric, sample.body[:2])) and not _is_numbered(sample.body):
        return _bare_matrix(name, sample)
    index = find_header(name, sample.rows, hints.expected, sample.comments)
    header = [""] * _has_row_names(sample, index) + list(sample.rows[index])
    return Layout(sample.separator, header, sample.starts[index + 1], sample.rows[index + 1 :])


def _one_column(lines: Sequence[str], start: int, hints: Hints) -> Layout:
    sample = Sample(lines, "\t", start)
    top = next((index for index, row in enumerate(sample.rows) if filled(row)), 0)
    named = [index for index in (*sample.comments, top) if matches(sample.rows[index][:1], hints.expected)]
    if named:
        header, skipped = sample.rows[named[0]][0], named[0] + 1
    else:
        header, skipped = "", sample.remarks if all(map(is_numeric, sample.body)) else 0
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


def _bare_matrix(name: str, sample: Sample) -> Layout:
    """Numbers from the first row on. They have names only if a comment gives one to each column."""
    rows, remarks = sample.body, sample.remarks
    width = len(rows[0])
    if remarks and len(sample.rows[remarks - 1]) == width:
        return Layout(sample.separator, sample.rows[remarks - 1], sample.starts[remarks], rows)
    with suppress(ValueError):
        if sample.separator == "," and width == 2 and max(int(row[-1]) for row in rows) > 1:
            raise ModelgateError(
                f"{name} has no header, so {','.join(rows[0])} could be one number or two; "
                "add a header, or write decimal points"
            )
    return Layout(sample.separator, [""] * width, sample.starts[remarks], rows)


def _has_row_names(sample: Sample, index: int) -> bool:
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
