"""However a gate is left out, the run is not `passed`."""

import pytest

from tests.plugin.project import EASY, GREEN, HARD, PLAIN_TEST, PYTHON_GATE, names, verdict
from tests.tools import gates

NESTED = {"models/fraud/modelgate.yaml": gates(HARD, predictions="../../p.csv")}
CLASSES = """
class TestOne:
    def test_model(self, modelgate):
        modelgate.check(modelgate.load("p.csv"), metric="accuracy", min=0.8)

class TestTwo:
    def test_model(self, modelgate):
        modelgate.check(modelgate.load("p.csv"), metric="accuracy", min=0.99)
"""


def marking(mark):
    return f"import pytest\ndef pytest_collection_modifyitems(items): items[0].add_marker(pytest.mark.{mark})"


@pytest.mark.parametrize(
    ("files", "arguments"),
    [
        ({}, ["-k", "also"]),
        ({}, ["--deselect", "modelgate.yaml::easy"]),
        ({}, ["modelgate.yaml::easy"]),
        ({}, ["--collect-only"]),
        ({}, ["--setup-only"]),
        ({}, ["--setup-plan"]),
        ({"test_a.py": PLAIN_TEST}, ["-m", "not modelgate"]),
        ({"test_a.py": PLAIN_TEST}, ["test_a.py"]),
        ({"test_a.py": PYTHON_GATE}, ["-k", "easy"]),
        ({"test_a.py": CLASSES}, ["test_a.py::TestOne"]),
        ({"test_a.py": PYTHON_GATE}, ["--ignore=modelgate.yaml"]),
        ({"test_a.py": PYTHON_GATE}, ["--ignore=test_a.py"]),
        ({"models/test_a.py": PYTHON_GATE}, ["--ignore=models"]),
        (NESTED, ["--ignore=models"]),
        (NESTED, ["--ignore-glob=*/fraud"]),
        ({**NESTED, "conftest.py": "collect_ignore = ['models']"}, []),
        ({**NESTED, "models/conftest.py": "import pytest; pytest.importorskip('no_such_module')"}, []),
        ({"test_a.py": "import pytest; pytest.importorskip('no_such_module')" + PYTHON_GATE}, []),
        ({"test_a.py": "import pytest" + PYTHON_GATE + "    pytest.skip()"}, []),
        ({"test_a.py": "import pytest" + PYTHON_GATE + "    pytest.xfail()"}, []),
        ({"test_z.py": "import pytest\ndef test_stop(): pytest.exit('enough', returncode=0)"}, []),
        ({"conftest.py": marking("skip")}, []),
        ({"conftest.py": marking("xfail(run=False)")}, []),
        ({"conftest.py": "def pytest_collection_modifyitems(items): items.pop()"}, []),
        ({"pytest.ini": "[pytest]\nmodelgate_files = b.yaml", "b.yaml": gates(HARD)}, ["modelgate.yaml"]),
    ],
    ids=lambda value: " ".join(value),
)
def test_a_partial_run_is_incomplete_and_keeps_its_exit_code(run, files, arguments):
    outcome = run(None, GREEN | files, *arguments)
    assert verdict(outcome) == ("incomplete", 0)
    assert outcome.record["reasons"]


@pytest.mark.parametrize(
    "arguments",
    [
        ["-m", "modelgate"],
        ["-k", "not plain"],
        ["--ignore=slow"],
        ["--ignore=slow/test_b.py"],
        ["-x"],
        ["--lf"],
        ["--sw"],
        ["--ff"],
    ],
    ids=" ".join,
)
def test_a_run_of_every_gate_is_whole(run, arguments):
    files = {"test_a.py": PYTHON_GATE, "slow/test_b.py": PLAIN_TEST, ".venv/modelgate.yaml": "not ours"}
    outcome = run(None, GREEN | files, *arguments)
    assert verdict(outcome) == ("passed", 0)
    assert names(outcome) == ["easy", "also-easy", "python"]


def test_naming_a_gate_file_chooses_it_alone(run):
    outcome = run(None, GREEN | NESTED, "modelgate.yaml", "--ignore=models")
    assert verdict(outcome) == ("passed", 0)
    assert [inputs["file"] for inputs in outcome.record["inputs"]] == ["modelgate.yaml"]


@pytest.mark.parametrize("option", ["--lf", "--sw"])
@pytest.mark.parametrize("other", ["modelgate.yaml", "a/modelgate.yaml", "a_test.py"])
def test_resuming_after_a_fix_is_incomplete(run, option, other):
    earlier = {"a/modelgate.yaml": gates(EASY, predictions="../p.csv"), "a_test.py": PYTHON_GATE}
    first = [] if other in earlier else [EASY]
    files = GREEN | {name: text for name, text in earlier.items() if name == other}
    run(None, files | {"modelgate.yaml": gates(*first, HARD)}, option)
    outcome = run(gates(*first, HARD.replace("0.99", "0.5")), {}, option)
    assert verdict(outcome) == ("incomplete", 0)
    assert names(outcome) == ["hard"]


def test_last_failed_does_not_hide_a_named_file(run):
    options = ["--lf", "--modelgate=limits.yaml"]
    run(gates(HARD), {"p.csv": GREEN["p.csv"], "limits.yaml": gates(EASY)}, *options)
    assert verdict(run(gates(HARD.replace("0.99", "0.5")), {}, *options)) == ("incomplete", 0)


def test_stopping_at_the_first_failure_says_what_did_not_run(run):
    outcome = run(None, GREEN | {"modelgate.yaml": gates(HARD, EASY)}, "-x")
    assert verdict(outcome) == ("failed", 1)
    assert "1 gate did not run: modelgate.yaml::easy" in outcome.record["reasons"]


def test_xfail_does_not_excuse_a_miss(run):
    outcome = run(None, GREEN | {"modelgate.yaml": gates(HARD, EASY), "conftest.py": marking("xfail")})
    assert verdict(outcome) == ("failed", 1)


def test_a_caught_miss_still_fails_the_run(run):
    test = "import pytest\ndef test_model(modelgate):\n    with pytest.raises(BaseException):\n"
    test += "        modelgate.check(modelgate.load('p.csv'), metric='accuracy', min=1)"
    assert verdict(run(None, GREEN | {"test_a.py": test})) == ("failed", 1)


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("pytest.skip('no GPU')", ("incomplete", 0)),
        ("pytest.xfail('known')", ("incomplete", 0)),
        ("raise RuntimeError('no GPU')", ("failed", 1)),
        ("yield 'p.csv'; raise RuntimeError('in teardown')", ("failed", 1)),
    ],
)
def test_a_fixture_that_does_not_deliver(run, body, expected):
    files = {
        "b.modelgate.yaml": gates(EASY, predictions="{fixture: scored}"),
        "conftest.py": f"import pytest\n@pytest.fixture\ndef scored(): {body}",
    }
    assert verdict(run(None, GREEN | files)) == expected


@pytest.mark.parametrize(
    ("files", "code"),
    [
        ({"test_a.py": "def test_other(): assert False"}, 1),
        ({"test_a.py": "syntax error"}, 2),
        ({"conftest.py": "def pytest_sessionfinish(session): session.exitstatus = 1"}, 1),
        (
            {
                "conftest.py": "import pytest\n@pytest.hookimpl(wrapper=True)\n"
                "def pytest_sessionfinish(session):\n    yield\n    session.exitstatus = 1"
            },
            1,
        ),
    ],
    ids=["test", "collection", "plugin", "late plugin"],
)
def test_any_other_failure_fails_the_record(run, files, code):
    assert verdict(run(None, GREEN | files)) == ("failed", code)
