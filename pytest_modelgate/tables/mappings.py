"""Fields whose keys are data, such as the ids of documents, and so must not become a column for each key."""

from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from numbers import Real
from typing import Any

from .table import fold

#: Their folded names. Every reader of nested data consults it, however deep the field lies.
MAPPING_FIELDS: ContextVar[frozenset[str]] = ContextVar("MAPPING_FIELDS", default=frozenset())


@contextmanager
def keeping_whole(names: Collection[str]) -> Iterator[None]:
    """A table that is opened inside has each of these as one column, of structs or of JSON text."""
    before = MAPPING_FIELDS.set(frozenset(map(fold, names)))
    try:
        yield
    finally:
        MAPPING_FIELDS.reset(before)


def is_kept_whole(name: str) -> bool:
    return fold(name) in MAPPING_FIELDS.get()


def is_id_to_numbers(data: Mapping[Any, Any], columns: Collection[str]) -> bool:
    """Where mappings are expected, whether each key is an id with one. None may be the name of a column."""
    return bool(MAPPING_FIELDS.get() and data) and all(
        fold(str(key)) not in columns
        and isinstance(inner, dict)
        and inner.keys().isdisjoint(columns)
        and all(issubclass(kind, Real) for kind in set(map(type, inner.values())))
        for key, inner in data.items()
    )
