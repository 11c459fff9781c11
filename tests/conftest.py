import json
import os
from dataclasses import dataclass
from importlib import import_module
from pkgutil import walk_packages

import pytest

import pytest_modelgate
from pytest_modelgate.cli import main
from tests.tools import git

# pytester unloads whatever an inner run imported. Compiled modules cannot be imported twice, and others are slow to.
for module in ("deltalake", "fastexcel", "numpy.random", "rapidfuzz.process"):
    import_module(module)
for found in walk_packages(pytest_modelgate.__path__, "pytest_modelgate."):
    if not found.name.startswith("pytest_modelgate.spark.") and not found.name.endswith("__main__"):
        import_module(found.name)


@dataclass
class Outcome:
    result: pytest.RunResult
    record: dict

    @property
    def checks(self):
        return self.record["checks"]

    @property
    def statuses(self):
        return [check["status"] for check in self.checks]

    @property
    def values(self):
        return [check.get("value") for check in self.checks]

    @property
    def output(self):
        return self.result.stdout.str()

    @property
    def refusal(self):
        """What a run that was refused said."""
        assert self.result.ret == 1
        assert self.record["verdict"] == "failed"
        assert set(self.statuses) == {"error"}
        assert "Traceback" not in self.output
        return " ".join(check["message"] for check in self.checks)


@pytest.fixture(autouse=True)
def _outside_any_ci(monkeypatch):
    for name in [name for name in os.environ if name.startswith(("GITHUB_", "GITLAB_"))]:
        monkeypatch.delenv(name)


@pytest.fixture
def write(pytester):
    def write(files):
        for name, content in files.items():
            path = pytester.path / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content.encode() if isinstance(content, str) else content)

    return write


@pytest.fixture
def run(pytester, write):
    """A real pytest run in a scratch folder, with `gates` as its modelgate.yaml."""

    def run(gates=None, files=None, *arguments, subprocess=False):
        write({**({"modelgate.yaml": gates} if gates is not None else {}), **(files or {})})
        start = pytester.runpytest_subprocess if subprocess else pytester.runpytest_inprocess
        result = start("--modelgate-json=record.json", *arguments)
        return Outcome(result, json.loads((pytester.path / "record.json").read_text(encoding="utf-8")))

    return run


@dataclass
class Answer:
    code: int
    text: str

    @property
    def success(self):
        assert self.code == 0, self.text
        return self.text

    @property
    def refusal(self):
        assert self.code == 1, self.text
        return self.text


@pytest.fixture
def cli(capsys):
    def cli(command, *arguments, record="record.json"):
        capsys.readouterr()
        code = main([command, record, *arguments])
        return Answer(code, "".join(capsys.readouterr()))

    return cli


@pytest.fixture
def commit(pytester, write):
    """Write files in the scratch folder, and commit all that is there to the branch main."""

    def commit(files=None):
        write(files or {})
        if not (pytester.path / ".git").exists():
            git(pytester.path, "init", "-q", "-b", "main")
        git(pytester.path, "add", "-A")
        git(pytester.path, "commit", "-q", "--allow-empty", "-m", "Change")

    return commit


@pytest.fixture
def release(write):
    """Judge and promote, quickly."""

    def release(files, *options, first=False):
        write(files)
        result = pytest_modelgate.run(".", no_baseline=first, analyse=False)
        result.write_json("record.json")
        assert main(["promote", "record.json", *options]) == 0, result

    return release
