"""Notes on failed rows, which a check that passes would otherwise hide."""

from contextlib import suppress

from ..data import Dataset
from ..errors import ModelgateError


def failed_row_notes(dataset: Dataset) -> list[str]:
    """One for each set and column in which `on_error` has dealt with some."""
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
                        note += ". Nothing here limits how many may fail: add a gate on failure_rate"
                    notes.append(note)
    return list(dict.fromkeys(notes))
