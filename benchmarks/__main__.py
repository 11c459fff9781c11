"""Every figure of docs/performance.md and docs/statistics.md, as Markdown tables.

python -m benchmarks [GROUP ...] [-k TEXT] [--door DOOR] [--rounds N] [--trials N]
"""

import argparse
import multiprocessing
import subprocess
import sys
import tempfile
from pathlib import Path

from .timing import in_turn

# On Linux a child's peak memory starts from its parent's, so this process stays small and never holds data.
_GROUPS = ("reference", "scale", "formats", "features", "policy", "tasks", "interfaces")


def _titles(group: str) -> list[str]:
    from .jobs import GROUPS

    return list(GROUPS[group])


def _prepare(group: str, title: str, door: str, folder: Path) -> list[tuple[str, ...]]:
    from .jobs import DOORS, GROUPS

    job = GROUPS[group][title]
    job.write(folder)
    command = DOORS[door] if job.command == DOORS["pytest"] else job.command
    return [command, ("script.py",)] if job.script else [command]


def processes(group: str, wanted: str, door: str, rounds: int) -> None:
    print("| Job | pytest-modelgate | The script | Times as fast |\n|---|---|---|---|")
    with multiprocessing.Pool(1, maxtasksperchild=1) as pool:
        for title in pool.apply(_titles, [group]):
            if wanted in title:
                with tempfile.TemporaryDirectory() as name:
                    commands = pool.apply(_prepare, [group, title, door, Path(name)])
                    ours, *peer = in_turn(commands, Path(name), least_rounds=rounds)
                against = f"{peer[0]} | {peer[0].seconds / ours.seconds:.1f}" if peer else " | "
                print(f"| {title} | {ours} | {against} |", flush=True)


def idle() -> None:
    with tempfile.TemporaryDirectory() as name:
        (Path(name) / "test_other.py").write_text("def test_other():\n    assert 1 + 1 == 2\n")
        commands = [("-m", "pytest", "-q"), ("-m", "pytest", "-q", "-p", "no:modelgate")]
        loaded, absent = in_turn(commands, Path(name), most_rounds=40)
    print(
        f"A run without gates: {1000 * loaded.seconds:.0f} ms with the plugin, {1000 * absent.seconds:.0f} ms without."
    )


def main() -> None:
    everything = (*_GROUPS, "idle", "memory", "cluster", "simulation")
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("groups", nargs="*", metavar="GROUP", help=f"of {', '.join(everything)}")
    parser.add_argument(
        "-k", default="", metavar="TEXT", help="only jobs, or simulated sections, whose title holds this"
    )
    parser.add_argument(
        "--door", choices=("pytest", "check", "run"), default="pytest", help="for jobs that take no option"
    )
    parser.add_argument("--rounds", type=int, default=0, metavar="N", help="the fewest, however slow the job")
    parser.add_argument("--trials", type=int, default=1_000, metavar="N", help="for each simulated figure")
    options = parser.parse_args()
    for group in options.groups or everything:
        print(f"\n## {group}\n", flush=True)
        if group == "idle":
            idle()
        elif group in ("memory", "cluster"):
            subprocess.run(
                [sys.executable, "-m", "pytest", "-qs", Path(__file__).with_name(f"{group}.py")], check=True
            )
        elif group == "simulation":
            subprocess.run(
                [sys.executable, "-m", "benchmarks.simulation", str(options.trials), options.k], check=True
            )
        else:
            processes(group, options.k, options.door, options.rounds)


if __name__ == "__main__":
    main()
