"""Pull requests and merge groups, checked out as actions/checkout does it, from a local repository."""

import json

import pytest

from tests.action.runner import Job
from tests.action.servers import BASIC, NOT_ACCESSIBLE, PrivateRepositories, serving
from tests.tools import csv, gates, git

LABEL = "modelgate-allow-loosening"
STRICT, LAX = (gates(f"name: floor, metric: accuracy, min: {limit}") for limit in (0.9, 0.5))
GOOD, BAD = (csv("y_true,y_pred", {"0,0": 5, "1,1": 5, "1,0": wrong}) for wrong in (0, 5))


class Origin:
    """`main` raised a limit after `stale`. The branch `change` lowers it again, for a worse model."""

    def __init__(self, folder, commit):
        self.folder, self._commit = folder, commit
        self.first = self.commit({"README": "A model"})
        self.stale = self.commit({"modelgate.yaml": LAX, "p.csv": GOOD})
        self.main = self.commit({"modelgate.yaml": STRICT})
        git(folder, "config", "uploadpack.allowFilter", "true")
        git(folder, "switch", "-c", "change")
        self.commit({"modelgate.yaml": LAX, "p.csv": BAD})

    def commit(self, files=None):
        self._commit(files)
        return self.sha("HEAD")

    def sha(self, name):
        return git(self.folder, "rev-parse", name).strip()

    def merge(self):
        git(self.folder, "switch", "--detach", "main")
        git(self.folder, "merge", "--no-ff", "-m", "Merge", "change")
        return self.sha("HEAD")

    def pull_request(self, *labels, base=None):
        return {
            "head": {"sha": self.sha("change")},
            "base": {"sha": base or self.stale},
            "labels": [{"name": name} for name in labels],
        }


@pytest.fixture
def origin(pytester, commit):
    return Origin(pytester.path, commit)


@pytest.fixture
def checkout(origin, tmp_path):
    def checkout(commit, options=("--depth=1",), **event):
        workspace = tmp_path / "workspace"
        git(tmp_path, "init", workspace.name)
        git(workspace, "remote", "add", "origin", origin.folder.as_uri())
        git(workspace, "fetch", *options, "origin", commit)
        git(workspace, "checkout", "FETCH_HEAD")
        job = Job(workspace, tmp_path)
        job.set_event(**event)
        return job

    return checkout


def fetched(job, **inputs):
    """Play that step alone: the commit that the plugin will compare with, and whether it may be loosened."""
    job.use_action(only="base", **inputs)
    assert not job.has_failed, job.log
    if base := job.context.get("steps.base.outputs.commit"):
        shared = git(job.workspace, "merge-base", base, "HEAD").strip()
        return shared, job.context["steps.base.outputs.allow-loosening"] == "true"
    return None


def history(job):
    return git(job.workspace, "rev-list", "HEAD").split()


@pytest.mark.parametrize(("labels", "verdict"), [(["bug"], "failed"), (["bug", LABEL], "passed")])
def test_a_loosened_gate_fails_without_the_label(origin, checkout, labels, verdict):
    job = checkout(origin.merge(), pull_request=origin.pull_request(*labels))
    assert job.use_action()["verdict"] == verdict, job.log
    (loosened,) = json.loads(job.artifacts["modelgate-record"])["loosened"]
    assert (loosened["old"], loosened["new"]) == ("0.9", "0.5")
    assert origin.first not in history(job)


def test_a_change_that_meets_the_bases_gates_passes_from_any_folder(origin, checkout):
    origin.commit({"p.csv": GOOD, "ml/README": "Run from here"})
    job = checkout(origin.merge(), pull_request=origin.pull_request())
    assert job.use_action(working_directory="ml", gates="..")["verdict"] == "passed", job.log


@pytest.mark.parametrize(
    "addopts", ["--modelgate-base=HEAD", f"--{LABEL}", "-k 'not base'", "-p no:modelgate"]
)
def test_the_change_cannot_switch_it_off(origin, checkout, addopts):
    origin.commit({"pytest.ini": f"[pytest]\naddopts = {addopts}"})
    job = checkout(origin.merge(), pull_request=origin.pull_request())
    assert job.use_action()["verdict"] in ("failed", "incomplete"), job.log


@pytest.mark.parametrize("commits", [0, 4])
def test_a_checkout_of_the_head_is_deepened_to_where_it_left_the_base(origin, checkout, commits):
    for _ in range(commits):
        origin.commit()
    git(origin.folder, "switch", "main")
    job = checkout("change", pull_request=origin.pull_request(base=origin.commit({"later": ""})))
    assert fetched(job) == (origin.main, False)


def test_an_older_shared_commit_that_is_nearer_is_not_taken_for_the_base(origin, checkout):
    # Both sides merge a branch that starts at `stale`, which so lies nearer to each than the tightening does.
    for branch in ("change", "main"):
        git(origin.folder, "switch", "--detach", origin.stale)
        side = origin.commit({f"beside-{branch}": ""})
        git(origin.folder, "switch", branch)
        for number in range(3):
            origin.commit({branch: str(number)})
        git(origin.folder, "merge", "--no-ff", "-m", "Merge", side)
    job = checkout("change", ["--depth=3"], pull_request=origin.pull_request(base=origin.sha("main")))
    git(job.workspace, "fetch", "--depth=3", "origin", "main")
    assert git(job.workspace, "merge-base", "FETCH_HEAD", "HEAD").strip() == origin.stale
    assert fetched(job) == (origin.main, False)


def test_a_commit_that_the_workflow_made_need_not_be_on_the_server(origin, checkout):
    job = checkout("change", pull_request=origin.pull_request(base=origin.main))
    git(job.workspace, "commit", "--allow-empty", "-m", "Train")
    assert fetched(job) == (origin.main, False)


def test_a_full_clone_stays_full(origin, checkout):
    git(origin.folder, "switch", "main")
    job = checkout("change", [], pull_request=origin.pull_request(base=origin.commit({"later": ""})))
    assert fetched(job) == (origin.main, False)
    assert not (job.workspace / ".git/shallow").exists()


def test_a_clone_that_has_the_base_needs_no_server(origin, checkout):
    job = checkout(origin.merge(), ["--depth=2"], pull_request=origin.pull_request())
    git(job.workspace, "remote", "remove", "origin")
    assert fetched(job) == (origin.main, False)


@pytest.mark.parametrize("base", ["main", "origin/main", "v1"])
def test_any_event_can_name_a_base(origin, checkout, base):
    git(origin.folder, "tag", "-a", "-m", "Release", "v1", "main")
    assert fetched(checkout("change"), base=base) == (origin.main, False)


def test_a_push_has_no_base_and_a_pull_request_can_do_without(origin, checkout):
    job = checkout("change")
    assert fetched(job) is None
    job.set_event(pull_request=origin.pull_request())
    assert fetched(job, base="false") is None


@pytest.mark.parametrize("base", ["", "typo", "--all"])
def test_a_base_that_cannot_be_fetched_fails(origin, checkout, base):
    job = checkout("change", pull_request=origin.pull_request(LABEL, base="1" * 40))
    assert job.use_action(base=base)["verdict"] == ""
    assert job.has_failed
    assert "::error::The base could not be fetched: git fetch said" in job.log


def test_a_pull_request_without_a_clone_fails(origin, tmp_path):
    job = Job(tmp_path, tmp_path)
    job.set_event(pull_request=origin.pull_request())
    job.use_action(only="base")
    assert job.has_failed
    assert "set base: false" in job.log


@pytest.mark.parametrize(
    ("name", "label", "allows"), [("Lower OK", "lower ok", True), ("other", LABEL, False), ("", LABEL, False)]
)
def test_the_label_can_be_renamed_or_turned_off(origin, checkout, name, label, allows):
    job = checkout(origin.merge(), pull_request=origin.pull_request(label))
    assert fetched(job, loosening_label=name) == (origin.main, allows)


@pytest.mark.parametrize(
    ("branch", "labels", "fault", "allows", "warns"),
    [
        ("main/pr-5-abc", [LABEL], None, True, False),
        ("pr-7-a/pr-5-abc", ["bug"], None, False, False),
        ("main/pr-5-abc", [LABEL], NOT_ACCESSIBLE, False, True),
        ("main/pr-5-abc", [LABEL], (200, []), False, True),
        ("main/other", [LABEL], None, False, True),
    ],
)
def test_a_merge_group_has_the_labels_of_its_pull_request(
    origin, checkout, github, branch, labels, fault, allows, warns
):
    github.labels, github.faults = labels, {"GET": fault} if fault else {}
    group = {"base_sha": origin.main, "head_ref": f"refs/heads/gh-readonly-queue/{branch}"}
    job = checkout(origin.merge(), merge_group=group)
    job.environment["GITHUB_API_URL"] = github.address
    assert fetched(job) == (origin.main, allows)
    assert ("::warning::" in job.log) == warns


@pytest.fixture
def server(origin):
    with serving(PrivateRepositories(origin.folder.parent)) as server:
        yield server


def make_private(job, origin, server):
    git(job.workspace, "remote", "set-url", "origin", f"{server.address}/{origin.folder.name}")
    job.environment["GITHUB_SERVER_URL"] = server.address


@pytest.mark.parametrize("persists_credentials", [False, True])
def test_a_private_repository_gets_the_token_which_is_left_nowhere(
    origin, checkout, server, persists_credentials
):
    job = checkout(origin.merge(), pull_request=origin.pull_request())
    make_private(job, origin, server)
    if persists_credentials:
        git(job.workspace, "config", f"http.{server.address}/.extraheader", f"AUTHORIZATION: {BASIC}")
    config = (job.workspace / ".git/config").read_text()
    job.environment["GIT_TRACE"] = str(job.temp / "commands")
    assert fetched(job) == (origin.main, False)
    assert (job.workspace / ".git/config").read_text() == config
    for secret in ("test-token", BASIC):
        assert secret not in job.log + (job.temp / "commands").read_text()


def test_no_other_server_gets_the_token(origin, checkout, server):
    job = checkout(origin.merge(), pull_request=origin.pull_request())
    make_private(job, origin, server)
    del job.environment["GITHUB_SERVER_URL"]
    job.use_action(only="base")
    assert "403" in job.log
    assert not server.credentials


def test_pytest_reads_the_base_of_a_private_partial_clone_without_the_token(origin, checkout, server):
    origin.commit({"conftest.py": "import os\nassert 'test-token' not in os.environ.values()"})
    job = checkout(
        origin.merge(), ["--depth=1", "--filter=blob:none"], pull_request=origin.pull_request(LABEL)
    )
    make_private(job, origin, server)
    assert job.use_action()["verdict"] == "passed", job.log
    assert json.loads(job.artifacts["modelgate-record"])["loosened"]
