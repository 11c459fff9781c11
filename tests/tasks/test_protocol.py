"""Tasks are reached through one protocol, so a new one is a module and a line."""

import ast
import re
import sys
from pathlib import Path

import numpy as np
import polars as pl
import pytest

from pytest_modelgate import tasks
from pytest_modelgate.cli import main
from pytest_modelgate.stats import find_task
from tests.test_docs import ROOT, blocks
from tests.tools import gates

PACKAGE = Path(tasks.__file__).parents[1]
# A column that holds a model's answer may be called "classification".
ORDINARY_WORDS = {("cli/guess/names.py", "classification")}


def code_of(path):
    """The names and strings of a module, or the text of a template. Docstrings and comments may say what they like."""
    text = path.read_text(encoding="utf-8")
    if path.suffix != ".py":
        return [text]
    nodes = list(ast.walk(ast.parse(text)))
    docstrings = {node.value for node in nodes if isinstance(node, ast.Expr)}
    fields = (value for node in nodes if node not in docstrings for _, value in ast.iter_fields(node))
    texts = [repr(node.value) for node in nodes if isinstance(node, ast.Constant) and node not in docstrings]
    return [
        *(value for value in fields if isinstance(value, str)),
        *(text for text in texts if " " not in text),
    ]


def names_task(code, task):
    if task in ("regression", "scored", "ranking"):
        # These are ordinary words too, as in max_regression.
        return bool(re.search(rf"""["']{task}["']|task:? {task}""", code))
    return task in code.lower()


def test_no_module_outside_tasks_names_a_task():
    files = [*PACKAGE.rglob("*.py"), *(PACKAGE / "report/templates").iterdir()]
    shared = [path for path in files if PACKAGE / "tasks" not in path.parents]
    found = {
        (path.relative_to(PACKAGE).as_posix(), task)
        for path in shared
        for code in code_of(path)
        for task in tasks.TASKS
        if names_task(code, task)
    }
    assert found == ORDINARY_WORDS


def test_a_run_imports_only_its_own_task(pytester, write):
    write(
        {
            "modelgate.yaml": gates("metric: mae, max: 1", task="regression"),
            "p.csv": "y_true,y_pred\n1,1.5\n2,2\n",
        }
    )
    script = "import sys, pytest_modelgate as gate; gate.run('modelgate.yaml'); print(*sys.modules)"
    imported = pytester.run(sys.executable, "-c", script).stdout.str().split()
    assert [task for task in tasks.TASKS if f"pytest_modelgate.tasks.{task}" in imported] == ["regression"]


@pytest.fixture
def sampled_task(tmp_path, monkeypatch):
    """The task that docs/architecture.md adds."""
    (tmp_path / "sampled.py").write_text(blocks(ROOT / "docs/architecture.md", "python")[0])
    monkeypatch.setattr(tasks, "__path__", [*tasks.__path__, str(tmp_path)])
    monkeypatch.setattr(tasks, "TASKS", (*tasks.TASKS, "sampled"))
    yield
    find_task.cache_clear()
    sys.modules.pop("pytest_modelgate.tasks.sampled", None)


def trials(wrong, seed):
    """Three shuffled answers for each of 400 ids. One is always wild, and all are for the first `wrong` ids."""
    ids = np.arange(400).repeat(3)
    error = np.tile([0.1, -0.2, 50], 400) + 5 * (ids < wrong)
    columns = {
        "id": ids,
        "y_true": ids % 17,
        "y_pred": ids % 17 + error,
        "shop": np.where(ids < 100, "a", "b"),
    }
    return pl.DataFrame(columns).sample(fraction=1, shuffle=True, seed=seed).write_csv()


SAMPLED = gates(
    "metric: within_one, min: 0.8",
    "metric: within_one, by: shop, max_regression: 0.01, judge: best_case",
    task="sampled",
    baseline="b.csv",
    features="[shop]",
)


@pytest.mark.usefixtures("sampled_task")
def test_a_new_task_is_judged_and_explained(run):
    outcome = run(SAMPLED, {"p.csv": trials(60, 1), "b.csv": trials(4, 2)}, "--modelgate-html=report.html")
    assert list(zip(outcome.statuses, outcome.values, strict=True)) == [
        ("passed", 0.85),
        ("failed", 0.4),
        ("passed", 1),
    ]
    assert outcome.checks[0]["rows"] == 400
    assert "errors gather where shop" in outcome.output
    assert "left out" not in outcome.output
    (analysis,) = outcome.record["analyses"]
    assert (analysis["task"], analysis["wrong"]["total"], analysis["broken"]["total"]) == ("sampled", 60, 56)


@pytest.mark.usefixtures("sampled_task")
def test_a_new_task_is_promoted(run):
    assert run(SAMPLED, {"p.csv": trials(4, 1), "b.csv": trials(60, 2)}).record["verdict"] == "passed"
    assert main(["promote", "record.json"]) == 0
    assert pl.read_csv("b.csv").height == 400
    assert [check["change"] for check in run().checks[1:]] == [0, 0]


@pytest.mark.usefixtures("sampled_task")
def test_a_new_task_has_only_its_own_metrics(run):
    outcome = run(gates("metric: recall, min: 0.5", task="sampled"), {"p.csv": trials(0, 1)})
    assert (
        "recall is a metric of classification, multilabel and ranking, and the task is sampled"
        in outcome.refusal
    )


@pytest.mark.usefixtures("sampled_task")
def test_the_rows_of_one_example_must_agree(run):
    outcome = run(
        gates("metric: within_one, min: 0.5", task="sampled"), {"p.csv": "id,y_true,y_pred\n1,2,2\n1,9,2\n"}
    )
    assert "column y_true differs between the rows of one id, at line 3" in outcome.refusal
