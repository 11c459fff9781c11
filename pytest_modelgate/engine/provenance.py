"""What made a record: this package's version, the project's commit, and the CI run."""

import getpass
import os
import re
import subprocess
from contextlib import suppress
from pathlib import Path

from ..record import Provenance
from ..redaction import without_credentials
from ..version import __version__
from .outputs import is_github
from .project import repository_of

# Untracked files do not count, as in `git describe --dirty`. Listing them would also crawl data folders.
_STATUS = "git --no-optional-locks status --porcelain=v2 --branch --no-ahead-behind --untracked-files=no"


def actor() -> str | None:
    """Who started this: in CI as the service names them, and else by their login."""
    in_gitlab = os.environ.get("GITLAB_CI") == "true"
    name = os.environ.get("GITHUB_ACTOR" if is_github() else "GITLAB_USER_LOGIN" if in_gitlab else "")
    # A container's user may have no name.
    with suppress(KeyError, OSError):
        return name or getpass.getuser()
    return None


def provenance(folder: Path) -> Provenance:
    """The commit is that of the git repository around `folder`, or failing that the one that CI names."""
    found, variables = Provenance(__version__), os.environ
    if is_github():
        server, repository, run = (
            variables.get(f"GITHUB_{each}") for each in ("SERVER_URL", "REPOSITORY", "RUN_ID")
        )
        found.run_url = f"{server}/{repository}/actions/runs/{run}" if server and repository and run else None
        found.commit, found.actor = variables.get("GITHUB_SHA"), variables.get("GITHUB_ACTOR")
    elif variables.get("GITLAB_CI") == "true":
        found.run_url = variables.get("CI_JOB_URL") or variables.get("CI_PIPELINE_URL")
        found.commit, found.actor = variables.get("CI_COMMIT_SHA"), variables.get("GITLAB_USER_LOGIN")
    found.run_url = found.run_url and without_credentials(found.run_url)
    if repository_of(folder):
        # A container often lacks git, or does not own the checkout.
        with suppress(OSError, subprocess.CalledProcessError):
            status = subprocess.run(_STATUS.split(), cwd=folder, capture_output=True, check=True).stdout
            if commit := re.search(rb"(?m)^# branch\.oid ([0-9a-f]+)$", status):
                found.commit, found.dirty = commit[1].decode(), bool(re.search(rb"(?m)^[^#]", status))
    return found
