"""The commands of the example's pipelines, each job in a fresh clone of a local repository."""

import json
import re
import shutil

import pytest
import yaml

from tests.action.runner import Job
from tests.commands import EXAMPLES, shell
from tests.tools import csv, gates, git

EXAMPLE = EXAMPLES / "deploy"
GITHUB = yaml.safe_load((EXAMPLE / "github-workflow.yml").read_text())["jobs"]
GITLAB_HEADER, GITLAB = yaml.safe_load_all((EXAMPLE / "gitlab-ci.yml").read_text())


def play(folder, commands, **variables):
    done = shell(
        folder, "\n".join(each for each in commands if not each.startswith("pip install")), **variables
    )
    assert done.returncode == 0, done.stdout


def commands(job):
    return [step["run"] for step in GITHUB[job]["steps"] if "run" in step]


def gitlab_gate(inputs=()):
    """The gate job's commands, with the pipeline's inputs filled in as GitLab does it."""
    values = {name: each["default"] for name, each in GITLAB_HEADER["spec"]["inputs"].items()} | dict(inputs)
    return [
        re.sub(r"\$\[\[ inputs\.(\S+) \]\]", lambda match: str(values[match[1]]).lower(), command)
        for command in GITLAB["default"]["before_script"] + GITLAB["gate"]["script"]
    ]


@pytest.fixture
def clone(tmp_path):
    shutil.copytree(
        EXAMPLE, tmp_path / "origin", ignore=shutil.ignore_patterns("build", "deployed", "*.csv", "*.jsonl")
    )
    play(tmp_path / "origin", ["git init -b main", "git add .", "git commit -m start"])

    def clone(name):
        play(tmp_path, [f"git clone origin {name}"])
        return tmp_path / name

    return clone


def test_the_baseline_and_the_log_of_one_pipeline_reach_the_next(clone, tmp_path):
    gate = clone("github-gate")
    play(gate, commands("gate"))
    job = Job(gate, tmp_path)
    assert job.use_action(no_baseline="true")["verdict"] == "passed", job.log
    deploy = clone("github-deploy")
    shutil.copytree(gate / "build", deploy / "build")
    (deploy / "record.json").write_text(job.artifacts["modelgate-record"], encoding="utf-8")
    play(deploy, commands("deploy"))
    assert (deploy / "deployed/model.pkl").exists()

    before = GITLAB["default"]["before_script"]
    gate, deploy = clone("gitlab-gate"), clone("gitlab-deploy")
    play(gate, gitlab_gate())
    assert '"change": 0.0' in (gate / "record.json").read_text(encoding="utf-8")
    play(gate, [f"cp -r {' '.join(GITLAB['gate']['artifacts']['paths'])} ../gitlab-deploy"])
    play(deploy, before + GITLAB["deploy"]["script"])
    play(tmp_path / "origin", ['test "$(git rev-list --count baseline)" = 2'])
    log = git(tmp_path / "origin", "show", "baseline:releases.jsonl")
    first, second = map(json.loads, log.splitlines())
    assert (second["release"], second["baseline"]["replaced"]) == (2, first["baseline"]["sha256"])
    play(clone("auditor"), ["./baseline.sh restore", "modelgate history | grep tumours"])


def test_a_branch_with_a_baseline_alone_restores_no_log(clone, tmp_path):
    baseline = [
        "git switch --orphan baseline",
        "echo rows > production.csv",
        "git add .",
        "git commit -m old",
    ]
    play(tmp_path / "origin", [*baseline, "git switch main"])
    play(clone("gate"), ["./baseline.sh restore", "test -s production.csv", "test ! -e releases.jsonl"])


def test_gitlabs_first_pipeline_passes_only_with_its_input(clone):
    gate = clone("gate")
    play(gate, gitlab_gate({"first-run": True}))
    with pytest.raises(AssertionError, match="modelgate-no-baseline"):
        play(gate, gitlab_gate()[-3:])


@pytest.mark.parametrize("variable", ["CI_MERGE_REQUEST_DIFF_BASE_SHA", "CI_MERGE_REQUEST_TARGET_BRANCH_SHA"])
def test_a_merge_request_loosens_a_gate_only_with_the_label(pytester, commit, variable):
    commit({"modelgate.yaml": gates("metric: accuracy, min: 0.9")})
    base = {variable: git(pytester.path, "rev-parse", "HEAD").strip()}
    rows = csv("y_true,y_pred", {"0,0": 2, "1,1": 1, "1,0": 1})
    commit({"modelgate.yaml": gates("metric: accuracy, min: 0.7"), "p.csv": rows})
    judge = gitlab_gate()[-3:]
    with pytest.raises(AssertionError, match="base-gates"):
        play(pytester.path, judge, **base, CI_MERGE_REQUEST_LABELS="no-modelgate-allow-loosening")
    play(pytester.path, judge, **base, CI_MERGE_REQUEST_LABELS="a bug,modelgate-allow-loosening")
