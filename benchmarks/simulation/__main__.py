"""Run by `python -m benchmarks simulation [-k SECTION] [--trials N]`."""

import sys
from collections.abc import Callable, Iterator
from functools import partial

from . import columns, decline, families, first_file, rankings, scenarios, sensitivity, utterances, worst_case
from .comparison import compared

#: Given the number of trials, a section yields the header of its table and then each row.
SECTIONS: dict[str, Callable[[int], Iterator[list[str]]]] = {
    "ordinary": partial(compared, scenarios.ORDINARY),
    "hard": partial(compared, scenarios.HARD),
    "unseen": partial(compared, scenarios.UNSEEN),
    "worst_case": worst_case.wrong_passes,
    "settling": worst_case.settling,
    "detectable": sensitivity.section,
    "joint_confidence": sensitivity.many_gates,
    "init": first_file.section,
    "utterances": utterances.section,
    "decline": decline.section,
    "families": families.section,
    "columns": columns.section,
    "rankings": rankings.section,
}


def main(trials: int, wanted: str) -> None:
    names = [name for name in SECTIONS if wanted in name]
    if not names:
        sys.exit(f"the sections are {', '.join(SECTIONS)}")
    for name in names:
        rows = SECTIONS[name](trials)
        header = next(rows)
        print(f"### {name}\n\n| {' | '.join(header)} |\n{'|---' * len(header)}|")
        for row in rows:
            print(f"| {' | '.join(row)} |", flush=True)
        print()


if __name__ == "__main__":
    main(int(sys.argv[1]), sys.argv[2])
