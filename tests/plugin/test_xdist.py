import pytest

from tests.plugin.project import ALSO_EASY, EASY, GREEN, HARD, PYTHON_GATE, names, verdict
from tests.tools import gates

PROJECT = GREEN | {
    "a.modelgate.yaml": gates(EASY, HARD, "name: p@5, metric: precision, min: 0.5", ALSO_EASY),
    "test_a.py": "import pytest\n@pytest.mark.xdist_group('gpu')" + PYTHON_GATE,
}
HTML = "--modelgate-html=report.html"


@pytest.mark.parametrize("mode", ["load", "loadscope", "loadfile", "loadgroup", "worksteal", "each"])
def test_every_mode_gives_the_record_of_a_plain_run(run, pytester, mode):
    plain = run(None, PROJECT, HTML)
    spread = run(None, {}, HTML, "-n2", f"--dist={mode}")
    assert verdict(spread) == ("failed", 1)
    assert names(spread) == ["easy", "hard", "p@5", "also-easy", "easy", "also-easy", "python"]
    assert spread.record | {"created": None} == plain.record | {"created": None}
    assert "p@5" in (pytester.path / "report.html").read_text(encoding="utf-8")


def test_workers_find_root_and_named_gate_files(run):
    files = {"pytest.ini": "[pytest]\ntestpaths = tests", "tests/test_a.py": PYTHON_GATE}
    files[".ci/limits.yaml"] = gates("name: hidden, metric: f1, min: 0.5", predictions="../p.csv")
    outcome = run(None, GREEN | files, "-n2", "--modelgate=.ci/limits.yaml")
    assert verdict(outcome) == ("passed", 0)
    assert names(outcome) == ["python", "hidden", "easy", "also-easy"]


def test_a_gate_deselected_on_the_workers_is_missed(run):
    assert verdict(run(None, GREEN, "-n1", "-k", "also")) == ("incomplete", 0)


def test_a_crashed_worker_fails_the_run(run):
    conftest = "import os\ndef pytest_runtest_call(item):\n    if item.name == 'also-easy': os._exit(0)"
    assert verdict(run(None, GREEN | {"conftest.py": conftest}, "-n1")) == ("failed", 1)


def test_what_each_worker_read_is_recorded(run):
    conftest = """
import pathlib, pytest

@pytest.fixture
def scored(worker_id):
    path = pathlib.Path(f"{worker_id}.csv")
    path.write_bytes(pathlib.Path("p.csv").read_bytes())
    return path
"""
    files = {"modelgate.yaml": gates(EASY, ALSO_EASY, predictions="{fixture: scored}")}
    outcome = run(None, GREEN | files | {"conftest.py": conftest}, "-n2")
    read = {each["path"] for inputs in outcome.record["inputs"] for each in inputs["fingerprints"]}
    assert read == {"modelgate.yaml", "gw0.csv", "gw1.csv"}
