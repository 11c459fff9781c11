"""Fetch the revision whose gates a change must meet, and see whether a label allows loosening them."""

import os
import re
import subprocess
import sys
from base64 import b64encode
from typing import Any

from github_api import API_ERRORS, Api, read_event
from run_gates import set_outputs

#: How far each fetch reaches past the ends of a shallow history. The first is enough for GitHub's merge commit.
DEEPENING = ("--depth=2", "--depth=50", "--depth=1000", "--unshallow")


class GitError(Exception):
    pass


def main() -> int:
    event, name = read_event(), os.environ["MODELGATE_BASE"].strip()
    if name.lower() == "false":
        return 0
    try:
        if name.lower() in ("", "true"):
            name = base_of(event)
        if not name:
            return 0
        commit = fetch_commit(name)
        fetch_shared_history(commit)
    except (GitError, OSError) as error:
        reason = " ".join(str(error).split()).replace("%", "%25")
        print(
            f"::error::The base could not be fetched: {reason}. The Action needs a clone made by actions/checkout, and "
            "a github-token with contents: read. To run without the base's gates, set base: false"
        )
        return 1
    set_outputs(commit=commit, **{"allow-loosening": str(allows_loosening(event)).lower()})
    return 0


def base_of(event: Any) -> str:
    if "merge_group" in event:
        return str(event["merge_group"]["base_sha"])
    if "pull_request" not in event:
        return ""
    # The event's base can be older than the merge commit's. Unlike log, cat-file shows a shallow commit's parents.
    header = git("cat-file", "commit", "HEAD").partition("\n\n")[0]
    parents = re.findall(r"^parent (\w+)$", header, re.MULTILINE)
    is_merge = parents[1:] == [event["pull_request"]["head"]["sha"]]
    return str(parents[0] if is_merge else event["pull_request"]["base"]["sha"])


def fetch_commit(name: str) -> str:
    if commit := resolve(name):
        return commit
    # A depth would make a full clone shallow.
    fetch(["--depth=1"] if is_shallow() else [], name.removeprefix("origin/"))
    return git("rev-parse", "--verify", "FETCH_HEAD^{commit}")


def fetch_shared_history(base: str) -> None:
    """Deepen a shallow clone until `git merge-base` gives what it would in a full one."""
    for depth in DEEPENING:
        if not is_shallow() or git("merge-base", base, "HEAD", ok=1) == base:
            break
        # A later shared commit could lie behind any place where one side's own history is cut off.
        if not (ends := git("rev-list", "--max-parents=0", f"{base}...HEAD").split()):
            break
        fetch([depth], *ends)
    if git("config", "remote.origin.promisor", ok=1) == "true":
        # A partial clone fetches files on demand, which pytest has no token for. A diff demands those that changed.
        git("diff", "--shortstat", f"{base}...HEAD")


def resolve(name: str) -> str:
    return git("rev-parse", "--quiet", "--verify", "--end-of-options", f"{name}^{{commit}}", ok=1)


def is_shallow() -> bool:
    return git("rev-parse", "--is-shallow-repository") == "true"


def fetch(options: list[str], *revisions: str) -> None:
    git("fetch", "--quiet", "--no-tags", "--no-recurse-submodules", *options, "--", "origin", *revisions)


def git(*arguments: str, ok: int = 0) -> str:
    """`ok` is the exit code by which this command says no."""
    environment = {**os.environ, "GIT_TERMINAL_PROMPT": "0", **credentials()}
    done = subprocess.run(
        ["git", *arguments], env=environment, capture_output=True, encoding="utf-8", errors="replace"
    )
    if done.returncode not in (0, ok):
        raise GitError(f"git {arguments[0]} said: {done.stderr.strip().removesuffix('.')}")
    return done.stdout.strip()


def credentials() -> dict[str, str]:
    """Git settings that send the token to this server alone. As variables, they are in no file or command line."""
    if not (token := os.environ["MODELGATE_TOKEN"]):
        return {}
    basic = b64encode(f"x-access-token:{token}".encode()).decode()
    # The empty value drops the header that actions/checkout may have left, since GitHub refuses two.
    values = ["", f"Authorization: basic {basic}"]
    first = int(os.environ.get("GIT_CONFIG_COUNT") or 0)
    settings = {"GIT_CONFIG_COUNT": str(first + len(values))}
    for number, value in enumerate(values, first):
        settings[f"GIT_CONFIG_KEY_{number}"] = f"http.{os.environ['GITHUB_SERVER_URL']}/.extraheader"
        settings[f"GIT_CONFIG_VALUE_{number}"] = value
    return settings


def allows_loosening(event: Any) -> bool:
    if not (wanted := os.environ["MODELGATE_LOOSENING_LABEL"].strip().casefold()):
        return False
    try:
        return any(label["name"].casefold() == wanted for label in labels_of(event))
    except API_ERRORS as error:
        print(
            "::warning::No gate may be loosened, as the pull request's labels could not be read: "
            f"{error!a}. In a merge queue that needs pull-requests: read"
        )
        return False


def labels_of(event: Any) -> Any:
    if "merge_group" not in event:
        return event.get("pull_request", {}).get("labels", [])
    # The event has no labels, and only the name of its branch says which pull request is queued.
    if not (queued := re.search(r"/pr-(\d+)-[0-9a-f]+$", event["merge_group"]["head_ref"])):
        raise ValueError("the merge group names no pull request")
    return Api().call("GET", f"/repos/{os.environ['GITHUB_REPOSITORY']}/pulls/{queued[1]}")[0]["labels"]


if __name__ == "__main__":
    sys.exit(main())
