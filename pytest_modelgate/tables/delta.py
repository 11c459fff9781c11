"""Delta tables, whose log says which of the files in their folder hold today's rows."""

import hashlib
import json
from collections.abc import Collection
from pathlib import Path

import polars as pl

from ..errors import ModelgateError
from ..files import relative
from ..text import one_line
from .combined import CombinedTable
from .locations import DELTA_LOG, File
from .readers import ScanReader
from .reading import reporting_failures
from .table import Table


class DeltaSnapshot:
    """The latest version of a local table. Later commits do not change what it reads."""

    def __init__(self, name: str, folder: Path) -> None:
        self._name, self._folder, self._title = name, folder, f"the Delta table {name}"
        if not _has_extra():
            raise ModelgateError(
                f"{name} is a Delta table, which needs the extra delta; "
                'run `pip install "deltalake>=1.8" "polars>=2.2,<2.3"`'
            )
        from deltalake import DeltaTable

        self.log = folder / DELTA_LOG
        with reporting_failures(self._title):
            self._table = DeltaTable(folder.resolve())
            self.version = self._table.version()
            addresses = self._table.file_uris()
        if absent := next((each for each in addresses if not Path(each).is_file()), None):
            raise ModelgateError(
                one_line(
                    f"{self._title} lacks its file {Path(absent).name}; copy the whole table to this folder"
                )
            )
        real = folder.resolve()
        self.data_files = sorted(folder / relative(Path(each), real) for each in addresses)

    @property
    def files(self) -> list[Path]:
        """With the last commit, so that no two versions have the same."""
        return [*self.data_files, *self.log.glob(f"{self.version:020}.json")]

    def log_digest(self) -> str:
        """The SHA-256 of what the log adds to the data files: the schema, partition values and deleted rows.

        Commits and checkpoints that leave these alone, as a vacuum does, leave the digest alone.
        """
        with reporting_failures(self._title):
            added = pl.DataFrame(self._table.get_add_actions()).select(
                pl.selectors.matches("^(path|partition)$")
            )
            deleted = pl.DataFrame(self._table.deletion_vectors()).select(
                pl.col("filepath").str.strip_prefix(self._table.table_uri),
                pl.col("selection_vector").list.eval(pl.element().not_().arg_true()),
            )
            state = [json.loads(self._table.schema().to_json()), sorted(added.rows()), sorted(deleted.rows())]
        return hashlib.sha256(json.dumps(state, sort_keys=True, default=str).encode()).hexdigest()

    def open(self, expected: Collection[str], free_text: bool) -> Table:
        from deltalake.exceptions import DeltaProtocolError

        with reporting_failures(self._title):
            try:
                reader = ScanReader(self._name, pl.scan_delta(self._table))
            except DeltaProtocolError as error:
                raise ModelgateError(
                    f"{self._name} cannot be read: {str(error).splitlines()[0]}; "
                    "export the table as Parquet to another folder, or load it in a fixture"
                ) from None
        table = CombinedTable(
            self._name, [(File(self._name, str(self._folder)), reader)], expected, free_text
        )
        # Even a lone data file needs ids to be paired, since updates and compaction reorder its rows.
        table.parts = max(2, len(self.data_files))
        return table


def _has_extra() -> bool:
    """Polars 1.39 silently reads rows that were deleted, and deltalake 1.6 finds no file under a name with a space."""
    try:
        import deltalake
    except ImportError:
        return False
    return _release(pl.__version__) >= [2, 2] and _release(deltalake.__version__) >= [1, 8]


def _release(version: str) -> list[int]:
    return [int(number) for number in version.split(".")[:2]]
