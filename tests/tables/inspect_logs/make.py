"""Writes the logs in this folder with Inspect AI's mock model: `python make.py`, with inspect-ai installed.

Each run has six samples and two epochs. Sample n is right in epoch e if n + e is no multiple of 3.
"""

import shutil
import tempfile
from pathlib import Path

from inspect_ai import Task, eval
from inspect_ai.dataset import Sample
from inspect_ai.log import read_eval_log, write_eval_log
from inspect_ai.scorer import Score, accuracy, mean, scorer
from inspect_ai.solver import generate, solver


@scorer(metrics=[accuracy()])
def graded():
    async def score(state, target):
        return Score(value="C" if (state.sample_id + state.epoch) % 3 else "I")

    return score


@scorer(metrics={"*": [mean()]})
def rubric():
    async def score(state, target):
        return Score(value={"style": state.sample_id / 10, "facts": "P"})

    return score


@solver
def failing(ids):
    async def solve(state, generate):
        if state.sample_id in ids:
            raise RuntimeError("the service is down")
        return state

    return solve


def remove_tracebacks(path):
    """They name the folders of whoever ran this."""
    log = read_eval_log(path)
    for holder in (log, *log.samples):
        if holder.error:
            holder.error.traceback = holder.error.traceback_ansi = ""
    for sample in log.samples:
        sample.events = []
    write_eval_log(log, path)


def write(name, fails=(), **options):
    samples = [
        Sample(f"Secret question {n}", id=n, target="yes", metadata={"topic": "ab"[n % 2]})
        for n in range(1, 7)
    ]
    task = Task(samples, solver=[failing(fails), generate()], scorer=[graded(), rubric()], epochs=2)
    with tempfile.TemporaryDirectory() as folder:
        kind = Path(name).suffix[1:]
        eval(task, model="mockllm/model", log_dir=folder, log_format=kind, display="none", **options)
        saved = next(Path(folder).glob(f"*.{kind}"))
        if fails:
            remove_tracebacks(saved)
        shutil.copy(saved, Path(__file__).with_name(name))


write("whole.eval")
write("whole.json")  # Kept gzipped.
write("errored.eval", fails=[2], fail_on_error=False)
write("stopped.eval", fails=[2], max_samples=1)
write("unlogged.eval", log_samples=False)
