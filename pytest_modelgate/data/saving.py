"""A dataset's predictions as the table that its baseline source expects."""

import gzip
import io
from collections.abc import Callable, Collection, Mapping
from functools import partial
from pathlib import Path

import numpy as np
import polars as pl

from ..errors import ModelgateError
from ..redaction import shown
from ..spec import Measure, Source
from ..stats import Array
from ..stats.column_values import ColumnRequest
from ..tables import fold
from ..tables.formats import format_by_name
from .columns import SourceColumns
from .dataset import Dataset
from .load import columns_named_by, measured_columns
from .measured import read_trials
from .roles import DEFAULTS, OWN_DEFAULTS, Named, column_names, find_column, named_roles
from .spelling import rename

WRITTEN_FORMATS = ("csv", "tsv", "text", "json", "jsonl", "trec", "parquet", "arrow")


def as_baseline(dataset: Dataset, spec: Source, measures: Collection[Measure]) -> pl.DataFrame:
    """The decided labels, the scores, and no more of the rows than pairing them needs."""
    outputs, examples, vocabulary = dataset.outputs["predictions"], dataset.examples, dataset.vocabulary
    named = DEFAULTS | named_roles(dataset.inputs.columns, spec)
    roles: dict[str, dict[str, pl.Series]] = {}

    def add(role: str, values: Array | None, as_column: Callable[[Array], pl.Series]) -> None:
        if values is None or not (wanted := named.get(role)):
            return
        if isinstance(wanted, str):
            roles[role] = {wanted: as_column(values)}
        elif values.ndim == 2:
            classes = rename(list(wanted), spec.labels if role == "predicted" else None)
            columns = zip(column_names(wanted), vocabulary.find(classes), strict=True)
            roles[role] = {
                name: pl.Series(values[:, k].view(np.int8) if values.dtype == bool else values[:, k])
                for name, k in columns
            }

    if outputs.has("labels"):
        add("predicted", outputs.labels(None), partial(outputs.to_save, labels=spec.labels))
    add("score", _scores(dataset, spec), pl.Series)
    if (ids := examples.namer.ids) is not None:
        roles["id"] = dict(zip(column_names(named["id"]), ids, strict=False))
    if "truth" in dataset.task.roles:
        add("truth", examples.truth, partial(outputs.to_save, labels=None))
    add("count", examples.rows.count, pl.Series)
    if not spec.paired:
        add("weight", examples.rows.weight, pl.Series)
        add("group", examples.rows.group, pl.Series)
        roles["slices"] = {name: examples.column(name, "by") for name in columns_named_by(measures)}
    table: dict[str, pl.Series] = {}
    # Where the truth has the name of the model's output, the output keeps it.
    for name, column in (entry for columns in roles.values() for entry in columns.items()):
        table.setdefault(fold(name), column.alias(name))
    first = [fold(name) for role in ("id", "truth") for name in roles.get(role, ())]
    columns = [table[name] for name in dict.fromkeys([*first, *table])]
    return outputs.laid_out(_with_measured(columns, outputs.source, OWN_DEFAULTS | named, measures), spec)


def _with_measured(
    columns: list[pl.Series], source: SourceColumns, named: Mapping[str, Named], measures: Collection[Measure]
) -> pl.DataFrame:
    """With the columns that gates measure and, if those have trials, one row for each trial."""
    names = [name for name in measured_columns(measures) if find_column(source.table, name)]
    trials = {name: read_trials(source, ColumnRequest(name), is_checked=False) for name in names}
    own = [pl.Series(name, each.values) for name, each in trials.items()]
    if "error" in source.roles and isinstance(name := named["error"], str):
        trials[name] = read_trials(source, ColumnRequest(None))
        # Not the error's own text, which may quote a prompt.
        own.append(pl.Series(name, trials[name].has_failed).replace_strict({True: "failed", False: None}))
    if "repeat" in source.roles and trials:
        some = next(iter(trials.values()))
        examples = np.arange(source.length).repeat(np.diff(some.starts, append=len(some.values)))
        columns = [column.gather(examples) for column in columns]
        name = named["repeat"] or OWN_DEFAULTS["repeat"]
        columns.append(pl.Series(str(name), np.arange(len(examples)) - some.starts[examples]))
    return pl.DataFrame(
        list({fold(column.name): column for column in reversed([*columns, *own])}.values())[::-1]
    )


def check_same_columns(dataset: Dataset, measures: Collection[Measure]) -> None:
    """Refuse a baseline that was saved from the predictions, and does not give their measured columns back."""
    sources = [dataset.outputs[name].source for name in ("predictions", "baseline")]
    for name in measured_columns(measures):
        if find_column(sources[0].table, name):
            own, copy = (
                read_trials(source, ColumnRequest(name), is_checked=False).values for source in sources
            )
            if own.shape != copy.shape or not np.allclose(own, copy, equal_nan=True):
                raise ModelgateError(f"its column {name} would differ; give baseline no role for that column")


def _scores(dataset: Dataset, spec: Source) -> Array | None:
    outputs = dataset.outputs["predictions"]
    if outputs.score is None or (spec.score_type or dataset.inputs.score_type) != "logit":
        return outputs.score
    return np.log(outputs.score.clip(1e-300)) if outputs.logit is None else outputs.logit


def write_table(table: pl.DataFrame, path: Path, spec: Source) -> None:
    kind, buffer = spec.format or format_by_name(spec.path or ""), io.BytesIO()
    if kind == "parquet":
        table.write_parquet(buffer)
    elif kind == "arrow":
        table.write_ipc(buffer)
    elif kind in ("lines", "kaldi"):
        buffer.write(_encoded(_as_lines(table, kind), spec.encoding or "utf-8"))
    elif kind in WRITTEN_FORMATS:
        # A float32's shortest spelling would read back as a slightly different float64.
        table = table.with_columns(map(_for_text, table))
        if kind in ("json", "jsonl"):
            (table.write_json if kind == "json" else table.write_ndjson)(buffer)
        elif kind == "trec":
            table.write_csv(buffer, include_header=False, separator=" ", quote_style="never")
        else:
            has_header = spec.header is not False
            table = table if has_header else _by_number(table)
            table.write_csv(buffer, include_header=has_header, separator="," if kind == "csv" else "\t")
        if spec.encoding:
            buffer = io.BytesIO(_encoded(buffer.getvalue().decode(), spec.encoding))
    else:
        raise ModelgateError(
            f"a baseline is written as CSV, TSV, Parquet, Arrow or JSON, and {shown(spec.path or '')} is none of them: "
            "to promote to a new file, pass --to FILE"
        )
    is_gzipped = (spec.path or "").lower().endswith((".gz", ".gzip"))
    path.write_bytes(gzip.compress(buffer.getbuffer(), 6, mtime=0) if is_gzipped else buffer.getbuffer())


def _as_lines(table: pl.DataFrame, kind: str) -> str:
    names = [DEFAULTS["id"]] * (kind == "kaldi") + [DEFAULTS["predicted"]]
    if missing := [name for name in names if name not in table.columns]:
        raise ModelgateError(
            f"a baseline with format: {kind} needs a column {missing[0]}; make it a CSV file"
        )
    return "".join(" ".join(map(str, row)) + "\n" for row in table.select(names).iter_rows())


def _by_number(table: pl.DataFrame) -> pl.DataFrame:
    """Without a header, the column called 3 must come third, and one with another name has no place."""
    numbers = [int(name) for name in table.columns if name.isdecimal()]
    names = [str(number) for number in range(1, max(numbers, default=0) + 1)]
    if not names:
        raise ModelgateError(
            "the baseline has header: false, so give its columns by number, or remove header"
        )
    return table.select(name if name in table.columns else pl.lit("-").alias(name) for name in names)


def _encoded(text: str, encoding: str) -> bytes:
    try:
        return text.encode(encoding)
    except (UnicodeError, LookupError) as error:
        raise ModelgateError(f"the baseline cannot be written as {encoding}: {error}") from None


def _for_text(column: pl.Series) -> pl.Series:
    if isinstance(column.dtype, pl.Array):
        return ("[" + column.cast(pl.List(pl.Float64)).cast(pl.List(pl.String)).list.join(", ") + "]").alias(
            column.name
        )
    return column.cast(pl.Float64) if column.dtype.is_float() else column
