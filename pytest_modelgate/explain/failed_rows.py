"""Notes on failed rows, which a check that passes would otherwise hide."""

from contextlib import suppress

from ..data import Dataset
from ..data.measured import failed_rows
from ..errors import ModelgateError
from ..text import counted

_UNLIMITED = ". Nothing here limits how many may fail: add a gate on failure_rate"


def failed_row_notes(dataset: Dataset) -> list[str]:
    """One for each set and column in which `on_error` has dealt with some, and one for failed rows with answers."""
    is_limited = any(dataset.metric(keys.metric).reads == "failures" for keys in dataset.measures)
    holders = dict.fromkeys(dataset.compared.outputs, dataset.compared) | dict.fromkeys(
        dataset.outputs, dataset
    )
    notes = []
    for keys in (keys for keys in dataset.measures if keys.on_error is not None):
        for name, holder in holders.items():
            # A column that cannot be measured is an error of its gate.
            with suppress(ModelgateError):
                if remark := holder.whole(name, holder.view(keys)).remark():
                    note = f"for {keys.column} in {holder.outputs[name].source.table.name}, {remark}"
                    if keys.on_error == "skip" and name != "predictions":
                        note += ". A paired comparison leaves out what either model skipped"
                    elif keys.on_error == "skip" and not is_limited:
                        note += _UNLIMITED
                    notes.append(note)
    source = dataset.outputs["predictions"].source
    if (
        "error" in source.roles
        and any(dataset.metric(keys.metric).needs for keys in dataset.measures)
        and (failed := int(failed_rows(source, source.saved_rows()[0]).sum()))
    ):
        note = f"{source.table.name} has {counted(failed, 'failed row')}, whose answers are judged as saved"
        notes.append(note + _UNLIMITED * (not is_limited))
    return list(dict.fromkeys(notes))
