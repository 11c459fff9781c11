"""Enough of GitHub's runner to play the steps of action.yml, with their real scripts."""

import json
import os
import re
import subprocess
import sys
from dataclasses import dataclass, field
from pathlib import Path

import yaml

ROOT = Path(__file__).parents[2]
ACTION = yaml.safe_load((ROOT / "action.yml").read_text(encoding="utf-8"))


@dataclass
class Job:
    workspace: Path
    temp: Path
    environment: dict = field(default_factory=dict)
    context: dict = field(default_factory=lambda: {"github.token": "test-token"})
    artifacts: dict = field(default_factory=dict)
    log: str = ""
    has_failed: bool = False

    def __post_init__(self):
        self.use_python(sys.executable)
        self.set_event()

    def set_event(self, **payload):
        (self.temp / "event.json").write_text(json.dumps(payload))

    def use_python(self, python):
        (self.temp / "python").write_text(f'#!/usr/bin/env bash\nexec "{python}" "$@"\n')
        (self.temp / "python").chmod(0o755)

    def use_action(self, only=None, **inputs):
        """Returns the Action's outputs. `only` is the id of the one step to play."""
        for name, declared in ACTION["inputs"].items():
            self.context[f"inputs.{name}"] = inputs.pop(
                name.replace("-", "_"), self._fill(declared["default"])
            )
        assert not inputs
        for step in ACTION["runs"]["steps"]:
            if self._is_due(step) and only in (None, step.get("id")):
                self.play(step)
        return {name: self._fill(output["value"]) for name, output in ACTION["outputs"].items()}

    def play(self, step):
        outputs = self._upload(step) if "uses" in step else self._shell(step)
        self.context |= {f"steps.{step.get('id')}.outputs.{name}": value for name, value in outputs.items()}

    @property
    def summary(self):
        return (self.temp / "summary").read_text(encoding="utf-8")

    def _fill(self, text):
        return re.sub(r"\$\{\{ (\S+) \}\}", lambda match: self.context.get(match[1], ""), text)

    def _is_due(self, step):
        if "if" not in step:
            return not self.has_failed
        terms = re.fullmatch(r"\$\{\{ !cancelled\(\) && (.*) \}\}", step["if"])[1]
        return all(map(self._holds, terms.split(" && ")))

    def _holds(self, term):
        name, sign, wanted = re.fullmatch(r"(\S+)(?: ([=!])= '(.*)')?", term).groups()
        value = self.context.get(name, "")
        return (value.lower() == wanted) == (sign == "=") if sign else bool(value)

    def _upload(self, step):
        assert step["uses"].startswith("actions/upload-artifact@")
        path = Path(self._fill(step["with"]["path"]))
        name = self._fill(step["with"].get("name", path.name))
        self.artifacts[name] = path.read_text(encoding="utf-8")
        return {"artifact-url": f"https://example.invalid/{name}"}

    def _shell(self, step):
        assert step["shell"] == "bash"
        assert "${{" not in step["run"], "inputs reach the shell through env only"
        outputs = self.temp / "outputs"
        outputs.write_text("")
        environment = {
            "PATH": f"{self.temp}{os.pathsep}{os.environ['PATH']}",
            "GITHUB_ACTIONS": "true",
            "GITHUB_ACTION_PATH": str(ROOT),
            "GITHUB_WORKSPACE": str(self.workspace),
            "GITHUB_EVENT_PATH": str(self.temp / "event.json"),
            "GITHUB_REPOSITORY": "o/r",
            "GITHUB_SERVER_URL": "https://example.invalid",
            "GITHUB_OUTPUT": str(outputs),
            "GITHUB_STEP_SUMMARY": str(self.temp / "summary"),
            "RUNNER_TEMP": str(self.temp),
            # No test installs from an index.
            "PIP_NO_INDEX": "1",
            "UV_OFFLINE": "1",
            **self.environment,
            **{name: self._fill(value) for name, value in step.get("env", {}).items()},
        }
        done = subprocess.run(
            ["bash", "--noprofile", "--norc", "-eo", "pipefail", "-c", step["run"]],
            cwd=self.workspace / self._fill(step.get("working-directory", ".")),
            env=environment,
            capture_output=True,
            encoding="utf-8",
        )
        self.log += done.stdout + done.stderr
        self.has_failed |= done.returncode != 0
        return dict(line.split("=", 1) for line in outputs.read_text(encoding="utf-8").splitlines())
