"""The commands of the example's pipelines, each job in a fresh clone of a local repository."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import yaml

from tests.deploy.runner import ROOT, Job

EXAMPLE = ROOT / "examples/deploy"
GITHUB = yaml.safe_load((EXAMPLE / "github-workflow.yml").read_text())["jobs"]
GITLAB = yaml.safe_load((EXAMPLE / "gitlab-ci.yml").read_text())


def shell(folder, commands, **variables):
    script = "\n".join(command for command in commands if not command.startswith("pip install"))
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    environment = {"PATH": path, "GIT_CONFIG_NOSYSTEM": "1", **variables}
    done = subprocess.run(
        ["bash", "-ec", script], cwd=folder, env=environment, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stdout + done.stderr


def commands(job):
    return [step["run"] for step in GITHUB[job]["steps"] if "run" in step]


@pytest.fixture
def clone(tmp_path):
    shutil.copytree(EXAMPLE, tmp_path / "origin", ignore=shutil.ignore_patterns("build", "deployed", "*.csv"))
    commit = "git -c user.name=a -c user.email=a@example.invalid commit -m start"
    shell(tmp_path / "origin", ["git init -b main", "git add .", commit])

    def clone(name):
        shell(tmp_path, [f"git clone origin {name}"])
        return tmp_path / name

    return clone


def test_the_baseline_that_one_pipeline_promotes_reaches_the_next(clone, tmp_path):
    gate = clone("github-gate")
    shell(gate, commands("gate"))
    job = Job(gate, tmp_path)
    assert job.use_action(no_baseline="true")["verdict"] == "passed", job.log
    deploy = clone("github-deploy")
    shutil.copytree(gate / "build", deploy / "build")
    (deploy / "record.json").write_text(job.artifacts["modelgate-record"], encoding="utf-8")
    shell(deploy, commands("deploy"))
    assert (deploy / "deployed/model.pkl").exists()

    before = GITLAB["default"]["before_script"]
    gate, deploy = clone("gitlab-gate"), clone("gitlab-deploy")
    shell(gate, before + GITLAB["gate"]["script"], FIRST_RUN="false")
    assert '"change": 0.0' in (gate / "record.json").read_text(encoding="utf-8")
    shell(gate, [f"cp -r {' '.join(GITLAB['gate']['artifacts']['paths'])} ../gitlab-deploy"])
    shell(deploy, before + GITLAB["deploy"]["script"])
    shell(tmp_path / "origin", ['test "$(git rev-list --count baseline)" = 2'])
