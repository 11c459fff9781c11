"""Run the gates, set the step's outputs, and fail unless the verdict is `passed`."""

import json
import os
import re
import shlex
import subprocess
import sys
import tempfile
from importlib.util import find_spec
from pathlib import Path

PYTEST = [sys.executable, "-m", "pytest"]


def main() -> int:
    try:
        name, arguments = artifact_name(), pytest_arguments()
        is_true("upload")  # A typo must not upload what was meant to stay here.
    except ValueError as error:
        set_outputs(verdict="failed")
        print(f"::error::Bad input: {error}")
        return 1
    # A new folder, so that no earlier record can be taken for this run's.
    folder = Path(tempfile.mkdtemp(prefix="modelgate-", dir=os.environ["RUNNER_TEMP"]))
    record, report, summary = folder / "record.json", folder / f"{name}-report.html", folder / "summary.md"
    outputs = [f"--modelgate-json={record}", f"--modelgate-html={report}", f"--modelgate-markdown={summary}"]
    code = subprocess.call([*PYTEST, "-m", "modelgate", *outputs, *coverage_options(arguments), *arguments])
    verdict = read_verdict(record)
    if verdict is None or (verdict == "passed" and code != 0):
        fault = f"pytest exited with code {code}" + ("" if verdict else " and wrote no record")
        verdict = "failed"
        # Whatever was written says passed, and must reach neither a reader nor a deploy job.
        record.unlink(missing_ok=True)
        report.unlink(missing_ok=True)
        write_failure(fault, summary)
    files = {"record": record, "report": report, "summary": summary}
    set_outputs(verdict=verdict, **{key: str(path) for key, path in files.items() if path.exists()})
    if verdict != "passed":
        print(f"::error::The verdict of the model gates is {verdict}")
        return 1
    return 0


def artifact_name() -> str:
    name = os.environ["MODELGATE_NAME"]
    if not re.fullmatch(r"\w[\w.-]*", name):
        raise ValueError("name may hold only letters, digits, _, . and -")
    return name


def is_true(name: str) -> bool:
    """The value of a boolean input."""
    value = os.environ[f"MODELGATE_{name.upper().replace('-', '_')}"].lower()
    if value not in ("true", "false", ""):
        raise ValueError(f"{name} must be true or false")
    return value == "true"


def pytest_arguments() -> list[str]:
    gates = [line.strip() for line in os.environ["MODELGATE_GATES"].splitlines() if line.strip()]
    if any(gate.startswith("-") for gate in gates):
        raise ValueError("gates takes paths; options belong in pytest-args")
    flags = [f"--modelgate-{name}" for name in ("no-baseline", "allow-loosening") if is_true(name)]
    if base := os.environ["MODELGATE_BASE"]:
        # On the command line it overrides any in addopts, which the change itself could have put there.
        flags.append(f"--modelgate-base={base}")
    return [*gates, *flags, *shlex.split(os.environ["MODELGATE_PYTEST_ARGS"])]


def coverage_options(arguments: list[str]) -> list[str]:
    """Lift the project's minimum coverage, which is meant for its whole test suite and not for the gates alone."""
    if not find_spec("pytest_cov"):
        return []
    # The plugin may be installed but disabled, and pytest refuses an option that it does not know.
    usage = subprocess.run([*PYTEST, "--help", *arguments], capture_output=True).stdout
    return ["--cov-fail-under=0"] if b"--cov-fail-under" in usage else []


def read_verdict(record: Path) -> str | None:
    return json.loads(record.read_bytes())["verdict"] if record.exists() else None


def write_failure(fault: str, summary: Path) -> None:
    text = f"## ❌ Model gates: failed\n\n{fault}: see the job's log.\n"
    summary.write_text(text, encoding="utf-8")
    Path(os.environ["GITHUB_STEP_SUMMARY"]).write_text(text, encoding="utf-8")


def set_outputs(**values: str) -> None:
    with Path(os.environ["GITHUB_OUTPUT"]).open("a", encoding="utf-8") as file:
        file.writelines(f"{key}={value}\n" for key, value in values.items())


if __name__ == "__main__":
    sys.exit(main())
