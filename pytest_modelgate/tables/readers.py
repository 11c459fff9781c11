"""What the readers share: reading typed columns, and dropping the rows that are not data."""

from abc import abstractmethod
from bisect import bisect_right
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Self

import polars as pl

from ..errors import ModelgateError
from ..text import listing, one_line
from .dtypes import LABEL, is_text, is_vector, narrowed, stack, with_plain_type
from .headers import is_numeric
from .mappings import is_kept_whole
from .table import FileReader, Kind

_BATCH_ROWS = 1 << 20


def by_number(row: int) -> str:
    """The place of a row in a format that has no lines."""
    return f"row {row + 1}"


class TypedReader(FileReader):
    """Base of the readers whose columns come with types, unlike those of a text file."""

    def __init__(self, name: str, header: Sequence[str], place: Callable[[int], str] = by_number) -> None:
        """`place` tells where a row of `fetch`'s result is found."""
        self.name = name
        self.header = header
        self._place = place
        self._blank_rows: Sequence[int] = ()
        self._make_index: Callable[[], pl.Series] | None = None
        #: The position of a column that the format itself marks as the index.
        self.marked_index: int | None = None

    def with_index(self, make: Callable[[], pl.Series]) -> Self:
        """Add an index that is kept apart from the columns. Its position is the one after the last."""
        self._make_index = make
        return self

    @property
    def index(self) -> int | None:
        among_columns = super().index if self.marked_index is None else self.marked_index
        return len(self.header) if among_columns is None and self._make_index else among_columns

    @abstractmethod
    def fetch(self, wanted: Mapping[int, Kind]) -> list[pl.Series]:
        """The columns at these positions, blank rows included."""

    def fetch_rows(self, rows: pl.Series) -> list[pl.Series]:
        """Every column, at these rows only."""
        columns = self.fetch(dict.fromkeys(range(len(self.header)), "feature"))
        return [column.gather(rows) for column in columns]

    def read(self, wanted: Mapping[int, Kind]) -> list[pl.Series]:
        # Blank rows are found from the columns, so read one even if only a separate index is wanted.
        kinds = {at: kind for at, kind in wanted.items() if at < len(self.header)} or {0: "feature"}
        columns = self.fetch(kinds)
        if not (self.unnamed or self.keeps_blank_rows):
            self._blank_rows = blank_rows(self.name, self.header, columns, self.fetch_rows, self._place)
            self.has_blank_rows = bool(self._blank_rows)
        found = dict(zip(kinds, columns, strict=True))
        if self._make_index and len(self.header) in wanted:
            found[len(self.header)] = self._make_index()
        return without_rows([found[at] for at in wanted], self._blank_rows)

    def locate(self, row: int) -> str:
        return self._place(row_before_removal(row, self._blank_rows))


class ColumnReader(TypedReader):
    """Columns in memory. Each is made on request, so an unused one costs nothing and cannot fail."""

    def __init__(
        self,
        name: str,
        columns: Sequence[tuple[str, Callable[[], pl.Series]]],
        *,
        unnamed: bool = False,
        place: Callable[[int], str] = by_number,
    ) -> None:
        super().__init__(name, [column for column, _ in columns], place)
        self.unnamed = unnamed
        self._makers = [make for _, make in columns]

    def fetch(self, wanted: Mapping[int, Kind]) -> list[pl.Series]:
        return [self._makers[position]() for position in wanted]


class ScanReader(TypedReader):
    """A Polars query, of which only the wanted columns are ever computed."""

    def __init__(self, name: str, frame: pl.LazyFrame, place: Callable[[int], str] = by_number) -> None:
        self._frame = frame
        self._fields = [
            field
            for position, (column, dtype) in enumerate(frame.collect_schema().items())
            for field in flattened(column, pl.nth(position), dtype)
        ]
        super().__init__(name, [column for column, _, _ in self._fields], place)

    def fetch(self, wanted: Mapping[int, Kind]) -> list[pl.Series]:
        query = self._frame.select(self._selected(position, kind) for position, kind in wanted.items())
        # Batch by batch, so that labels and ids are never all held at their full width.
        batches = [
            [
                narrowed(column) if kind in ("label", "id") else column
                for column, kind in zip(batch, wanted.values(), strict=True)
            ]
            for batch in query.collect_batches(chunk_size=_BATCH_ROWS)
        ]
        return [
            with_plain_type(stack(pieces)) for pieces in zip(*batches, strict=True)
        ] or query.clear().collect().get_columns()

    def fetch_rows(self, rows: pl.Series) -> list[pl.Series]:
        everything = self._frame.select(self._selected(position) for position in range(len(self.header)))
        chosen = everything.with_row_index().filter(pl.col("index").is_in(rows.implode()))
        return chosen.drop("index").collect().get_columns()

    def _selected(self, position: int, kind: Kind = "feature") -> pl.Expr:
        _, column, dtype = self._fields[position]
        return (column.cast(LABEL) if kind == "label" and dtype == pl.String else column).alias(str(position))


def flattened(name: str, column: pl.Expr, dtype: pl.DataType) -> Iterator[tuple[str, pl.Expr, pl.DataType]]:
    """A column, or each field of a struct under its dotted name."""
    if isinstance(dtype, pl.Struct) and not (is_vector(dtype) or is_kept_whole(name)):
        # By position, because Polars reads some names as patterns.
        numbered = column.struct.rename_fields([str(index) for index in range(len(dtype.fields))])
        for index, (field, inner) in enumerate(pl.Schema(dtype.to_schema()).items()):
            yield from flattened(f"{name}.{field}", numbered.struct.field(str(index)), inner)
    else:
        yield name, column, dtype


def check_lengths(name: str, lengths: Sequence[tuple[str, int]]) -> None:
    examples = {length: f"{column} has {length:,}" for column, length in reversed(lengths)}
    if len(examples) > 1:
        described = listing([*reversed(examples.values())])
        raise ModelgateError(
            one_line(f"{name} has columns of different lengths ({described}); each needs one value per row")
        )


def blank_rows(
    name: str,
    header: Sequence[str],
    some_columns: Sequence[pl.Series],
    all_columns_at: Callable[[pl.Series], Sequence[pl.Series]],
    locate: Callable[[int], str],
) -> list[int]:
    """Find the wholly blank rows, and refuse a row that repeats the header.

    `some_columns` rule out nearly every row, so `all_columns_at` is called only for the few that remain.
    """
    if any(not is_text(column.dtype) and not column.has_nulls() for column in some_columns):
        return []
    # A row may well equal a header of numbers.
    names = _tidied(pl.Series([""] * len(header) if is_numeric(header) else header, dtype=pl.String))
    doubtful = pl.int_range(len(some_columns[0]), dtype=pl.UInt32, eager=True)
    for column in sorted(some_columns, key=lambda column: column.dtype == pl.String):
        cells = column if len(doubtful) == len(column) else column.gather(doubtful)
        doubtful = doubtful.filter(_is_among(cells, ["", *names]))
        if doubtful.is_empty():
            return []
    columns = all_columns_at(doubtful)
    used = [column for column in columns if column.null_count() < len(column)]
    blank = pl.repeat(True, len(doubtful), eager=True)
    for column in used:
        blank &= _is_among(column, [""])
    if all(is_text(column.dtype) for column in used) and not blank.all():
        repeats = doubtful.filter(~blank).filter(
            _hold_names([column.filter(~blank) for column in used], names)
        )
        if len(repeats):
            raise ModelgateError(
                f"{name} repeats its header at {locate(repeats[0])}; "
                "remove that row, or keep the files apart in a folder of parts"
            )
    # With one column, a blank row cannot be told from a missing value.
    return doubtful.filter(blank).to_list() if len(header) > 1 else []


def _hold_names(columns: Sequence[pl.Series], names: pl.Series) -> pl.Series:
    """Whether each row holds the header's names, in any order: concatenated files may differ in that."""
    rows = pl.select(pl.concat_list(map(_tidied, columns)).list.sort().list.join("\0")).to_series()
    # Blank cells sort first.
    return rows.str.strip_chars_start("\0") == "\0".join(names.sort()).lstrip("\0")


def without_rows(columns: Sequence[pl.Series], rows: Sequence[int]) -> list[pl.Series]:
    if not rows:
        return list(columns)
    kept = pl.repeat(True, len(columns[0]), eager=True).scatter(rows, False)
    return [column.filter(kept) for column in columns]


def without_trailing_blanks(column: pl.Series) -> pl.Series:
    if not _is_among(column.tail(1), [""]).any():
        return column
    last = (~_is_among(column, [""])).arg_true().last()
    return column.head(last + 1 if isinstance(last, int) else 0)


def row_before_removal(row: int, removed: Sequence[int]) -> int:
    """The position that a row had before the sorted rows `removed` were dropped."""
    return row + bisect_right(range(len(removed)), row, key=lambda index: removed[index] - index)


def _tidied(cells: pl.Series) -> pl.Series:
    return (
        cells.cast(pl.String)
        .fill_null("")
        .str.strip_chars_start("\ufeff#")
        .str.strip_chars()
        .str.to_lowercase()
    )


def _is_among(cells: pl.Series, words: list[str]) -> pl.Series:
    """Whether each cell is one of the words, ignoring case and spaces. A null counts as blank."""
    if not is_text(cells.dtype):
        return cells.is_null()
    if words == [""]:
        return cells.cast(pl.String).str.strip_chars().fill_null("") == ""
    if cells.dtype == pl.String:
        return _tidied(cells).is_in(words)
    distinct = cells.unique()
    return cells.is_in(distinct.filter(_tidied(distinct).is_in(words)).implode(), nulls_equal=True)
