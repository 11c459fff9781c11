"""Wrong rows as a file."""

from pathlib import Path

import polars as pl

from ..files import replacing

# Where a spreadsheet with any separator could begin a cell, and the signs that make that cell a formula.
_FORMULA = r"(^|[;\t\r\n])([\s\"]*[=+\-@\uff1d\uff0b\uff0d\uff20])"
_NUMBER = r"^[+-]?[0-9]+(\.[0-9]+)?([eE][+-]?[0-9]+)?$"


def write_errors(parts: dict[str, Path], path: Path) -> None:
    """`parts` are Arrow files of wrong rows, by the gate file or test that they belong to."""
    frames = [
        pl.read_ipc(part.read_bytes()).cast({pl.Categorical: pl.String, pl.Enum: pl.String})
        for part in parts.values()
    ]
    if len(frames) > 1:
        frames = [
            frame.select(pl.lit(name).alias("gate file"), pl.all())
            for name, frame in zip(parts, frames, strict=True)
        ]
    frame = pl.concat(frames, how="diagonal_relaxed")
    with replacing(path) as scratch:
        if path.suffix.lower() == ".parquet":
            frame.write_parquet(scratch)
        else:
            names = _as_plain_text(pl.Series(frame.columns))
            columns = [_as_plain_text(column) if column.dtype == pl.String else column for column in frame]
            pl.DataFrame(dict(zip(names, columns, strict=True))).write_csv(scratch)


def _as_plain_text(cells: pl.Series) -> pl.Series:
    return cells.zip_with(
        cells.str.contains(_NUMBER).fill_null(True), cells.str.replace_all(_FORMULA, "${1}'${2}")
    )
