"""pytest, `modelgate check` and `run` give the same record."""

import json
import subprocess
import sys
from importlib.metadata import version
from pathlib import Path

import pytest

import pytest_modelgate
from pytest_modelgate.cli import main
from tests.plugin.project import EASY, GREEN, HARD, PLAIN_TEST, PREDICTIONS, PYTHON_GATE
from tests.tools import csv, gates

SLICED = csv("y_true,y_pred,region", {"1,1,n": 8, "1,0,n": 2, "0,0,n": 9, "1,1,s": 5, "0,1,s": 3, "0,0,s": 6})
CHANGE = "metric: accuracy, max_regression: 0"
STUDY = "studies: [{metric: accuracy, compare: [predictions, baseline]}]\n"
PROJECTS = {
    "slices": {
        "modelgate.yaml": gates(
            "metric: recall, by: region, min: 0.9, max_gap: 0.1", "metric: f1, by: no, min: 0.1"
        ),
        "p.csv": SLICED,
    },
    "study": GREEN | {"modelgate.yaml": gates(CHANGE, baseline="b.csv") + STUDY, "b.csv": PREDICTIONS},
    "first run": GREEN | {"modelgate.yaml": gates(EASY, CHANGE, baseline="old.csv") + STUDY},
    "broken": GREEN
    | {"a.modelgate.yaml": "gates: [", "b.modelgate.yaml": gates(EASY, predictions="no") + STUDY},
    "folders": GREEN
    | {
        f"{name}modelgate.yaml": gates(EASY, predictions="../p.csv")
        for name in ("a/", "a/z.", "a-b/", "old/", ".ci/", "node_modules/")
    }
    | {"pytest.ini": "[pytest]\nnorecursedirs = old .*\ntestpaths = a", "modelgate-x.yaml": gates(HARD)},
    "testpaths": GREEN
    | {
        f"{name}/modelgate.yaml": gates(HARD, predictions="../../p.csv")
        for name in (".ci/a", "build/g", "build/h")
    }
    | {".x/modelgate.yaml": gates(HARD, predictions="../p.csv")}
    | {"pytest.ini": "[pytest]\ntestpaths = .c* build/g .x/modelgate.yaml gone"},
    "sub-project": GREEN
    | {"a/tox.ini": "[pytest]\nmodelgate_files = r.yaml", "a/r.yaml": gates(HARD), "pytest.ini": ""},
}


def content(path):
    record = json.loads(Path(path).read_text(encoding="utf-8"))
    # pytest runs what testpaths names first.
    for key in ("checks", "inputs", "analyses"):
        record.get(key, []).sort(key=lambda each: each["file"])
    record.get("models", []).sort(key=lambda each: each["name"])
    return record | {"created": None, "notes": sorted(record.get("notes", []))}


@pytest.mark.parametrize("files", PROJECTS.values(), ids=PROJECTS)
def test_every_door_gives_the_same_record(run, files):
    outcome = run(None, files, "--modelgate-no-baseline", "--modelgate-html=a.html")
    code = main(["check", "--json", "check.json", "--html", "b.html", "--no-baseline"])
    pytest_modelgate.run(".", no_baseline=True).write_json("run.json")
    assert outcome.checks
    assert content("record.json") == content("check.json") == content("run.json")
    assert (code == 0) == (outcome.record["verdict"] == "passed")


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("pytest.ini", "[pytest]\nmodelgate_files =\n  limits.yaml\nnorecursedirs = old"),
        ("tox.ini", "[pytest]\naddopts = -q --modelgate=limits.yaml\nnorecursedirs = old"),
        ("setup.cfg", "[tool:pytest]\nmodelgate_files = limits.yaml\nnorecursedirs = x old"),
        (
            "pyproject.toml",
            '[tool.pytest.ini_options]\nmodelgate_files = "limits.yaml"\nnorecursedirs = ["old"]',
        ),
        ("pyproject.toml", '[tool.pytest]\nmodelgate_files = ["limits.yaml"]\nnorecursedirs = ["old"]'),
        ("pytest.toml", '[pytest]\nmodelgate_files = ["limits.yaml"]\nnorecursedirs = ["old"]'),
    ],
)
def test_the_command_reads_pytests_configuration(write, name, text):
    write(GREEN | {name: text, "limits.yaml": gates(EASY), "old/modelgate.yaml": "broken"})
    assert main(["check", "--json=r.json"]) == 0
    assert {check["file"] for check in content("r.json")["checks"]} == {"limits.yaml", "modelgate.yaml"}
    assert main(["check", "modelgate.yaml"]) == 1


@pytest.mark.parametrize(
    ("files", "arguments", "said"),
    [
        ({}, [], "no gate file was found"),
        (GREEN, ["nowhere"], "nowhere:1: the gate file cannot be read"),
        (GREEN | {"modelgate.yaml": gates(HARD)}, [], "1 more would pass"),
        (GREEN | {"b.modelgate.yaml": gates(EASY)}, ["modelgate.yaml"], "gates the same model"),
        (GREEN | {"test_a.py": PYTHON_GATE}, [], "test_a.py holds gates that only pytest can run"),
        ({"modelgate.yaml": gates(EASY, predictions="{fixture: scored}")}, [], "run it with pytest"),
        (GREEN | {"pyproject.toml": "[tool.pytest"}, [], "pyproject.toml cannot be read"),
        (GREEN, ["--import", "nowhere"], "No module named 'nowhere'"),
        (GREEN, ["--json", "p.csv"], "--json would replace p.csv"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_the_command_fails_and_says_why(write, capsys, files, arguments, said):
    write(files)
    assert main(["check", *arguments]) == 1
    assert said in "".join(capsys.readouterr())


@pytest.mark.parametrize(
    ("test", "arguments"), [(PLAIN_TEST + "# see modelgate.yaml", []), (PYTHON_GATE, ["modelgate.yaml"])]
)
def test_the_command_passes_beside_tests(write, test, arguments):
    write(GREEN | {"test_a.py": test})
    assert main(["check", *arguments]) == 0


def test_a_command_that_cannot_start_leaves_no_earlier_record(write):
    write(GREEN)
    assert [main(["check", "--json=r.json", *more]) for more in ([], ["--import=nowhere"])] == [0, 1]
    assert not Path("r.json").exists()


def test_a_mistyped_option_leaves_no_earlier_record(write):
    write(GREEN)
    assert main(["check", "--json=r.json"]) == 0
    with pytest.raises(SystemExit):
        main(["check", "--json=r.json", "--html=p.csv", "--bogus"])
    assert (Path("r.json").exists(), Path("p.csv").read_text()) == (False, PREDICTIONS)


def test_an_overridden_option_leaves_no_earlier_record(write, run):
    write(GREEN | {"pytest.ini": "[pytest]\naddopts = --modelgate-json=r.json --modelgate-json=p.csv"})
    assert main(["check", "--json=r.json"]) == 0
    assert (run().record["verdict"], Path("r.json").exists()) == ("passed", False)
    assert main(["check", "--json=record.json", "--json=p.csv", "--json=r.json"]) == 0
    assert (Path("record.json").exists(), content("r.json")["verdict"]) == (False, "passed")
    assert Path("p.csv").read_text() == PREDICTIONS


@pytest.mark.parametrize("module", ["leaving", "leaving.py"])
def test_an_import_that_exits_fails_the_command(write, capsys, module):
    write(GREEN | {"leaving.py": "raise SystemExit(0)"})
    assert main(["check", "--import", module]) == 1
    assert "failed: SystemExit" in capsys.readouterr().err


@pytest.mark.parametrize(("gate", "code"), [(EASY, 0), (HARD, 1)])
def test_the_command_reads_pytest_addopts(write, monkeypatch, gate, code):
    write(GREEN | {"limits.yaml": gates(gate)})
    monkeypatch.setenv("PYTEST_ADDOPTS", "-q --modelgate=limits.yaml")
    assert main(["check"]) == code


@pytest.mark.parametrize(("setting", "code"), [("", 0), ("testpaths = .ci", 1)])
def test_a_hidden_gate_file_belongs_to_its_model_if_testpaths_names_it(write, setting, code):
    hidden = gates(EASY, predictions="../p.csv")
    write(GREEN | {".ci/modelgate.yaml": hidden, "pytest.ini": f"[pytest]\n{setting}"})
    assert main(["check", "modelgate.yaml"]) == code


@pytest.mark.parametrize(
    "files",
    [
        {"conftest.py": "pytest_plugins = ['lib.fx']"},
        {"conftest.py": "pytest_plugins: str = 'lib'", "lib/__init__.py": "pytest_plugins = 'lib', 'lib.fx'"},
        {"conftest.py": "pytest_plugins = ['gone', 'fx']", "pytest.ini": "[pytest]\npythonpath = lib"},
        {"pytest.ini": "[pytest]\naddopts = -p lib.fx"},
    ],
)
def test_the_command_sees_a_gate_whose_fixture_is_a_plugins(write, capsys, files):
    plugin = "import pytest\n@pytest.fixture\ndef gate(modelgate): pass\n@pytest.fixture\ndef other(): pass"
    write(GREEN | files | {"lib/fx.py": plugin, "test_a.py": "def test_a(other): pass"})
    assert main(["check"]) == 0
    write({"test_a.py": "def test_a(gate): pass"})
    assert main(["check"]) == 1
    assert "test_a.py holds gates that only pytest can run" in capsys.readouterr().out


@pytest.mark.parametrize(
    ("folder", "autouse", "is_noted"), [(".", True, True), (".", False, False), ("t", True, False)]
)
def test_the_command_notes_an_autouse_fixture_that_it_does_not_call(write, capsys, folder, autouse, is_noted):
    write(GREEN | {f"{folder}/conftest.py": f"@pytest.fixture(autouse={autouse})\ndef predict(): pass"})
    assert main(["check"]) == 0
    assert ("conftest.py has the autouse fixture predict" in capsys.readouterr().out) == is_noted


def test_the_command_writes_the_wrong_rows_and_githubs_summary(write, monkeypatch, capsys):
    write(GREEN | {"modelgate.yaml": gates(HARD)})
    monkeypatch.setenv("GITHUB_ACTIONS", "true")
    monkeypatch.setenv("GITHUB_STEP_SUMMARY", "step")
    assert main(["check", "--errors=wrong.csv"]) == 1
    assert "\n::error file=modelgate.yaml,line=3" in capsys.readouterr().out
    assert "Model gates: failed" in Path("step").read_text(encoding="utf-8")
    assert Path("wrong.csv").read_text() == "row,true,predicted\nline 6,1,0\n"


@pytest.mark.parametrize("module", ["own", "own.py"])
def test_the_command_imports_own_metrics_and_not_pytest(write, module):
    own = "from pytest_modelgate import register_metric\n"
    own += "@register_metric(direction='higher')\n"
    own += "def agree(truth, predicted): return (truth == predicted).mean()"
    write({"own.py": own, "p.csv": PREDICTIONS, "modelgate.yaml": gates("metric: agree, min: 0.85")})
    script = f"import sys; from pytest_modelgate.cli import main; assert main(['check', '--import={module}']) == 0\n"
    script += "assert not {'pytest', 'jinja2', 'pandas'} & set(sys.modules)"
    subprocess.run([sys.executable, "-P", "-c", script], check=True)


def test_the_version_is_the_installed_one(capsys):
    with pytest.raises(SystemExit):
        main(["--version"])
    assert capsys.readouterr().out == f"modelgate {version('pytest-modelgate')}\n"


def test_a_record_is_drawn_again_without_its_data(run):
    run(gates(HARD), {"p.csv": PREDICTIONS}, "--modelgate-html=first.html")
    Path("p.csv").unlink()
    assert main(["report", "record.json"]) == 0
    assert Path("report.html").read_bytes() == Path("first.html").read_bytes()
    assert main(["report", "record.json", "--output", "record.json"]) == 1
    assert main(["report", "record.json", "record.json"]) == 1


def test_a_released_record_is_drawn(pytester):
    record = Path(__file__).parents[1] / "stored/release-0.1.0/record.json"
    assert main(["report", str(record)]) == 0
    assert content(record)["checks"][0]["gate"] in Path("report.html").read_text(encoding="utf-8")
