"""Fields whose keys are data, such as the ids of documents, and so must not become a column for each key."""

from collections.abc import Collection, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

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
