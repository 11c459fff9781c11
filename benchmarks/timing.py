"""Timing whole processes."""

import os
import statistics
import subprocess
import sys
import time
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple


class Cost(NamedTuple):
    seconds: float
    gigabytes: float

    def __str__(self) -> str:
        return f"{self.seconds:.2f} s, {self.gigabytes:.2f} GB"


def once(arguments: Sequence[str], folder: Path) -> Cost:
    """Runs Python with these arguments, with bytecode cached and no other pytest plugin than is asked for."""
    # These plugins are installed for this project's own tests, and take time to import.
    unused = "-p no:pytest_cov" if "-n2" in arguments else "-p no:pytest_cov -p no:xdist"
    environment = {**os.environ, "PYTEST_ADDOPTS": unused}
    environment.pop("PYTHONDONTWRITEBYTECODE", None)
    with (folder / "output.txt").open("w") as output:
        start = time.perf_counter()
        process = subprocess.Popen(
            [sys.executable, *arguments], cwd=folder, env=environment, stdout=output, stderr=output
        )
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - start
    process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode:
        raise SystemExit(f"{arguments} failed:\n{(folder / 'output.txt').read_text()[-3000:]}")
    return Cost(seconds, usage.ru_maxrss / 1e6)


def in_turn(
    commands: Sequence[Sequence[str]], folder: Path, most_rounds: int = 9, least_rounds: int = 0
) -> list[Cost]:
    """Medians over rounds in which the commands take turns. A first round warms the caches, unless it is slow."""
    rounds = [[once(command, folder) for command in commands]]
    affordable = max(least_rounds, int(15 / sum(cost.seconds for cost in rounds[0])))
    rounds = [
        [once(command, folder) for command in commands] for _ in range(min(most_rounds, affordable))
    ] or rounds
    return [Cost(*map(statistics.median, zip(*costs, strict=True))) for costs in zip(*rounds, strict=True)]
