import pytest

from tests.action.runner import ACTION, Job
from tests.action.servers import BOT, NOT_ACCESSIBLE
from tests.tools import gates

MARKER = "<!-- modelgate: modelgate -->"


@pytest.fixture
def job(github, pytester, tmp_path):
    job = Job(pytester.path, tmp_path, {"GITHUB_API_URL": github.address})
    job.set_event(pull_request={"number": 5, "head": {"sha": "abc1234"}})
    return job


def comment(job, text="news", name="modelgate"):
    """Play the last step alone, which must never fail the job."""
    summary = job.temp / "summary.md"
    summary.write_text(text)
    job.context |= {
        "inputs.name": name,
        "inputs.github-token": "test-token",
        "steps.gates.outputs.summary": str(summary),
    }
    job.play(ACTION["runs"]["steps"][-1])
    assert not job.has_failed, job.log
    assert "test-token" not in job.log


def test_a_failing_run_replaces_the_earlier_comment(job, github, write):
    github.add(BOT, f"{MARKER}\npassed")
    write({"modelgate.yaml": gates("metric: accuracy, min: 1"), "p.csv": "y_true,y_pred\n0,0\n1,0\n"})
    outputs = job.use_action(comment="true", base="false")
    (body,) = github.bodies
    assert "Model gates: failed" in body
    assert "abc1234" in body
    assert outputs["report-url"] in body


def test_a_run_that_never_started_replaces_it_too(job, github):
    github.add(BOT, f"{MARKER}\npassed")
    # As if an earlier step had failed, such as the installation.
    job.has_failed = True
    job.use_action(comment="true")
    assert "did not run" in github.bodies[0]


def test_there_is_no_comment_unless_asked_for(job, github):
    # As if an earlier step had failed, such as the installation.
    job.has_failed = True
    job.use_action()
    assert not github.requests


@pytest.mark.parametrize("login", [BOT, "a-person"])
def test_one_comment_is_kept_on_whichever_page(job, github, login):
    github.login = login
    for _ in range(230):
        github.add("someone", "a remark")
    comment(job, "first")
    comment(job, "second")
    assert len(github.comments) == 231
    assert github.bodies[-1].startswith(f"{MARKER}\nsecond")


def test_no_other_comment_is_edited(job, github):
    github.add("someone", f"{MARKER}\ncopied")
    github.add("another[bot]", f"{MARKER}\ncopied")
    github.add(None, f"{MARKER}\nby a deleted user")
    github.add(BOT, f"another workflow, quoting {MARKER}")
    comment(job, name="modelgate-2")
    before = github.bodies
    comment(job)
    assert github.bodies[:-1] == before


@pytest.mark.parametrize(
    ("method", "fault", "words"),
    [
        ("POST", NOT_ACCESSIBLE, "pull-requests: write"),
        ("POST", (422, {"message": "Validation Failed"}), "HTTP 422"),
        ("GET", (403, {"message": "API rate limit exceeded"}), "HTTP 403"),
        ("GET", (502, {}), "HTTP 502"),
    ],
)
def test_a_refusal_is_a_warning(job, github, method, fault, words):
    github.faults[method] = fault
    comment(job)
    assert job.log.startswith("::warning::")
    assert words in job.log
    assert not github.comments


def test_a_page_outside_the_api_is_not_followed(job, github):
    github.pages_at = github.address.replace("/api/v3", "/elsewhere")
    for _ in range(101):
        github.add("someone", "a remark")
    comment(job)
    assert "outside the API" in job.log
    assert all(path.startswith("/api/v3/") for _, path in github.requests)


def test_a_push_has_nothing_to_comment_on(job, github):
    job.set_event()
    comment(job)
    assert not github.requests
