"""The traps in the files of well-known harnesses."""

from ...data import SourceColumns
from ...data.pairing import check_same, differences

#: A column that tells a harness, and another by which it saves several results for each test.
_STACKED = {
    "doc_id": ("filter", "filters of the same answers"),
    "latencyMs": ("promptIdx", "prompts or providers"),
}


def stacked_by(columns: list[str]) -> dict[str, str]:
    """The columns that tell stacked results apart, each with what those are."""
    return {name: what for sign, (name, what) in _STACKED.items() if {sign, name} <= set(columns)}


def unmixed(source: SourceColumns) -> dict[str, str]:
    trials = source.roles["repeat"].columns if "repeat" in source.roles else ()
    chosen = (*trials, *source.where_by_column)
    return {name: what for name, what in stacked_by(source.table.columns).items() if name not in chosen}


def where_example(source: SourceColumns) -> str:
    return "".join(f": {{{name}: VALUE}}" for name in stacked_by(source.table.columns))


def check_error_role(source: SourceColumns) -> None:
    """Skipping promptfoo's `error` would leave only the tests that passed."""
    errors = source.roles["error"].columns if "error" in source.roles else ()
    if {"failureReason", "testIdx"} <= set(source.table.columns) and {"error", "failureReason"} & set(errors):
        raise source.error(
            f"in promptfoo's results, {errors[0]} also marks failed assertions: in place of records and the role "
            "error, give the source format: promptfoo"
        )


def check_same_documents(sources: list[SourceColumns]) -> None:
    """lm-evaluation-harness numbers the documents of every task from 0, so only their hashes tell them apart."""
    main, *others = sources
    for other in others:
        if other.spec.paired and all("doc_hash" in each.table.columns for each in (main, other)):
            check_same(
                "doc_hash", differences(main.column("doc_hash"), other.column("doc_hash")), other, main
            )
