"""`modelgate promote`: the predictions of a verified run become the baseline, and the release is logged.

Each new baseline is first written beside the old one. Then the log is replaced, which is the moment of release, and
last the baselines are moved into place. So a crash leaves either nothing changed, or a logged release whose baseline
is waiting.
"""

import glob
import signal
import sys
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from threading import current_thread, main_thread

from msgspec.structs import replace

from ..data.fingerprints import Watch
from ..errors import ModelgateError
from ..files import locked, relative, replacing
from ..record import Record
from ..redaction import is_url
from ..report.cells import loosening_text
from ..text import counted, listing, one_line
from .baselines import GateFileSearch, NewBaseline, promotions_of, write_baselines
from .entries import Entry, entries_of
from .judged import JudgedModel, judged_models
from .log import Release, append, next_baseline, read_log
from .verify import LeftOutSearch, check_files, check_unchanged


def promote(
    run: Record,
    root: Path,
    to: Path | None,
    by: str | None,
    find_gate_files: GateFileSearch,
    find_left_out: LeftOutSearch,
) -> None:
    """Replace each baseline or, given `to`, write that new file. `by` is who does so."""
    _check_nothing_replaced(run)
    models = list(judged_models(run, root))
    with locked(_folders_written(models)), _unwinding_on_sigterm():
        entries = entries_of(run, models)
        if lines := list(_finish(entries)):
            print(*map(one_line, lines), sep="\n")
        done = {model.name: entry for entry in entries if entry.is_logged for model in entry.models}
        models = [model for model in models if model.name not in done]
        if any(model.history or model.document.baseline is not None for model in models):
            rest = replace(run, inputs=[inputs for inputs in run.inputs if inputs.model not in done])
            entries = [entry for entry in entries if not entry.is_logged]
            _release(rest, models, entries, root, to, by, find_gate_files, find_left_out)
        elif not done:
            check_files(run, root, find_left_out)
            promotions_of(run, [], root, None)
            raise ModelgateError("no gate file of this run has a baseline: set baseline to the file to write")
        elif not lines:
            raise ModelgateError(f"this run has been promoted already, for {listing(done)}")


def _release(
    run: Record,
    models: Sequence[JudgedModel],
    entries: Sequence[Entry],
    root: Path,
    to: Path | None,
    by: str | None,
    find_gate_files: GateFileSearch,
    find_left_out: LeftOutSearch,
) -> None:
    sources = [
        each for inputs in run.inputs for each in inputs.fingerprints if each.files and each.role != "model"
    ]
    watch = Watch([(each.role, each.path) for each in sources], root)
    check_files(run, root, find_left_out)
    promotions = promotions_of(run, models, root, to)
    # No baseline is replaced until every new one has been written and read back.
    with ExitStack() as writing:

        def scratch_for(target: Path) -> Path:
            return writing.enter_context(replacing(target, is_durable=True, waiting_as=next_baseline(target)))

        baselines = list(write_baselines(promotions, scratch_for, None if to else find_gate_files))
        releases = _releases(entries, baselines, by)
        check_unchanged(sources, root)
        watch.check()
    for log, new in releases.items():
        append(log, new)
    for baseline in baselines:
        next_baseline(baseline.place).replace(baseline.place)
    lines = [f"promoted {counted(each.rows, 'row')} to {each.promotions[0].target}" for each in baselines]
    for log, new in releases.items():
        for release in new:
            lines.append(
                f"logged release {release.release} of {release.model} in {relative(log, Path.cwd())}"
            )
            lines += [
                f"  loosened since the last release: {loosening_text(each)}" for each in release.loosened
            ]
    for each in promotions if to else ():
        lines.append(f"in {each.gate_file}, replace the whole entry with  baseline: {each.entry()}")
    print(*map(one_line, lines), sep="\n")


def _releases(
    entries: Sequence[Entry], baselines: Sequence[NewBaseline], by: str | None
) -> dict[Path, list[Release]]:
    """By log."""
    written = {
        each.model: (each.target, baseline.sha256) for baseline in baselines for each in baseline.promotions
    }
    releases: dict[Path, list[Release]] = defaultdict(list)
    for entry in entries:
        log = entry.history.log
        baseline = next((written[model] for model in entry.models if model in written), None)
        releases[log].append(
            entry.release(by, baseline, {each.series for each in (*read_log(log), *releases[log])})
        )
    return releases


def _finish(entries: Sequence[Entry]) -> Iterator[str]:
    """Complete the releases that an earlier `promote` of this record logged before it was stopped."""
    for history in (entry.history for entry in entries if entry.is_logged):
        if (waiting := history.unfinished) and history.last and history.last.baseline:
            waiting.replace(history.log.parent / history.last.baseline.path)
            yield f"finished release {history.last.release} of {history.last.model}, whose promotion was interrupted"


def _folders_written(models: Sequence[JudgedModel]) -> Iterator[Path]:
    """Of the logs and the baselines. Those that are not there yet are made, so that they can be locked."""
    for model in models:
        baseline = model.document.sources.get("baseline")
        for path in (model.document.releases, baseline and baseline.path):
            if path and not is_url(path) and not glob.has_magic(str(Path(path).parent)):
                folder = (model.gate_file.parent / path).parent
                folder.mkdir(parents=True, exist_ok=True)
                yield folder


def _check_nothing_replaced(run: Record) -> None:
    """Promoting reads the sources that the gate file names, so they must be those that were judged."""
    for inputs in run.inputs:
        if sources := [role for role in inputs.replaced if role != "model"]:
            raise ModelgateError(
                f"the run replaced {listing(sources)} of {inputs.file}, and only a gate file's own sources can be "
                "promoted: save the data where the gate file names it, and run the gates without replacing it"
            )


@contextmanager
def _unwinding_on_sigterm() -> Iterator[None]:
    """By default SIGTERM ends Python at once, which would leave the scratch files."""
    with ExitStack() as restoring:
        if current_thread() is main_thread():
            before = signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
            restoring.callback(signal.signal, signal.SIGTERM, before)
        yield
