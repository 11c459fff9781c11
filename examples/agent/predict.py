"""Synthetic trials of two agents on 40 tasks, in the layout that an evaluation harness might save."""

from pathlib import Path

import numpy as np
import polars as pl

random = np.random.default_rng(0)
ease = random.normal(1, 1.5, 40)

for name, skill, trials in (("production", 0.0, 3), ("candidate", 0.3, 4)):
    task = np.arange(40).repeat(trials)
    timed_out = random.random(len(task)) < 0.02
    solved = random.random(len(task)) < 1 / (1 + np.exp(-ease[task] - skill))
    seconds = random.lognormal(2.2 - ease[task] / 5, 0.4).round(1)
    rows = {
        "task": [f"task-{number}" for number in task],
        "trial": np.tile(np.arange(trials), 40),
        "topic": np.where(task % 2, "refund", "booking"),
        "solved": np.where(timed_out, 0, solved),
        "seconds": np.where(timed_out, 0, seconds),
        "error": ["timeout" if each else None for each in timed_out],
    }
    pl.DataFrame(rows).write_csv(Path(__file__).with_name(f"{name}.csv"))
