"""A location or an in-memory object, as a table of columns without any meaning yet."""

from pytest_modelgate.data.tables.formats import open_table
from pytest_modelgate.data.tables.locations import MissingSource, local_files, shown
from pytest_modelgate.data.tables.memory import wrap_table
from pytest_modelgate.data.tables.numbers import to_numbers
from pytest_modelgate.data.tables.table import Kind, Table, fold

__all__ = [
    "Kind",
    "MissingSource",
    "Table",
    "fold",
    "local_files",
    "open_table",
    "shown",
    "to_numbers",
    "wrap_table",
]
