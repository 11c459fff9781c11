"""`modelgate history`: the releases in a log, with their values, waivers and loosened gates."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from pathlib import Path

from ..engine.neighbours import project_inputs
from ..engine.project import Project, normal
from ..errors import ModelgateError
from ..files import relative
from ..judge.messages import slice_name
from ..releases.log import LoggedCheck, Release, read_log
from ..report.cells import loosening_text
from ..spec.policy import read_trees
from ..text import counted, listing, number, one_line, signed, suggestion

_SHOWN_SLICES = 5


def history(paths: list[Path], only: list[str], last: int | None) -> None:
    """`paths` are logs, gate files, or folders to search for gate files."""
    start, by_model = Path.cwd(), defaultdict[tuple[Path, str], list[Release]](list)
    logs = dict.fromkeys(log for path in paths or [start] for log in _logs(normal(start / path), start))
    if not logs:
        raise ModelgateError(
            "no gate file here has a release log: set releases to the file that promote is to write"
        )
    for log in logs:
        for release in read_log(log):
            by_model[log, release.series].append(release)
    if not by_model:
        raise ModelgateError(
            f"no release is logged yet in {listing([log.name for log in logs])}: promote logs each"
        )
    names = {
        name for releases in by_model.values() for each in releases for name in (each.model, each.series)
    }
    for name in set(only) - names:
        raise ModelgateError(
            f"no release is of {name}{suggestion(name, names)}; the models are {listing(sorted(names))}"
        )
    for (log, series), releases in by_model.items():
        if not only or not set(only).isdisjoint({series, *(each.model for each in releases)}):
            lines = [f"{releases[-1].model}: {counted(len(releases), 'release')} in {relative(log, start)}"]
            lines += [line for release in releases[-(last or 0) :] for line in _lines(release)]
            print(*map(one_line, lines), "", sep="\n")


def _logs(path: Path, start: Path) -> list[Path]:
    if path.is_dir():
        found = project_inputs(Project.around([path], start), [path])
        documents = [(file, each) for file, each in found if file.is_relative_to(path)]
    elif path.suffix in (".yaml", ".yml"):
        documents = [(path, tree.document) for tree in read_trees(path)[0]]
    else:
        return [path]
    return [normal(file.parent / each.releases) for file, each in documents if each.releases]


def _lines(release: Release) -> Iterator[str]:
    rows, turnover = counted(release.test_set.rows, "row"), release.test_set.turnover
    if turnover and (turnover.added or turnover.removed or turnover.relabelled):
        rows += (
            f" ({turnover.added:,} added, {turnover.removed:,} removed, {turnover.relabelled:,} relabelled)"
        )
    facts = [
        f"release {release.release}",
        f"{release.created:%Y-%m-%d %H:%M} UTC",
        release.by and f"by {release.by}",
        release.commit and f"commit {release.commit[:8]}{' and changes' * bool(release.dirty)}",
        "model" in release.sha256 and f"model {release.sha256['model'][:12]}",
        rows,
    ]
    yield ""
    yield ", ".join(fact for fact in facts if fact)
    by_gate = defaultdict(list)
    for check in release.checks:
        by_gate[check.gate].append(check)
    subjects = Counter(checks[0].subject for checks in by_gate.values())
    for gate, checks in by_gate.items():
        shown = sorted(checks, key=lambda check: not check.missed)[:_SHOWN_SLICES]
        which = f" [gate {gate}]" if subjects[checks[0].subject] > 1 else ""
        yield from (f"  {_check_line(check)}{which}" for check in shown)
        if checks[_SHOWN_SLICES:]:
            yield f"  and {counted(len(checks) - _SHOWN_SLICES, 'more check')} of {gate}"
    yield from (f"  loosened: {loosening_text(each)}" for each in release.loosened)


def _check_line(check: LoggedCheck) -> str:
    place = f" in {slice_name(check.slice)}" if check.slice else " across slices" * (check.slice == {})
    value = "" if check.value is None else f": {number(check.value, [1], 4)}"
    change = "" if check.change is None else f" ({signed(check.change)})"
    waiver = f" until {check.waiver.until}: {check.waiver.reason}" if check.waiver else ""
    status = "" if check.status == "passed" else f", {check.status}{waiver}"
    return f"{check.subject}{place}{value}{change}{status}"
