"""Keep one comment on the pull request up to date. A comment that cannot be written fails nothing."""

import os
from http import HTTPStatus
from pathlib import Path
from typing import Any
from urllib.error import HTTPError
from urllib.parse import quote

from github_api import API_ERRORS, Api, read_event

NOT_RUN = "## ❌ Model gates: failed\n\nThe gates did not run: see the job's log.\n"


def main() -> None:
    event = read_event()
    if "pull_request" not in event:
        return
    try:
        keep_comment(Api(), event["pull_request"])
    except HTTPError as error:
        is_refused = error.code in (HTTPStatus.FORBIDDEN, HTTPStatus.NOT_FOUND)
        hint = ". It needs pull-requests: write, which a fork's token lacks" if is_refused else ""
        print(f"::warning::The comment was not written: HTTP {error.code}{hint}")
    except API_ERRORS as error:
        print(f"::warning::The comment was not written: {error!a}")


def keep_comment(api: Api, pull_request: Any) -> None:
    marker = f"<!-- modelgate: {quote(os.environ['MODELGATE_NAME'])} -->"
    body = {"body": f"{marker}\n{comment_text(pull_request['head']['sha'])}"}
    issues = f"/repos/{os.environ['GITHUB_REPOSITORY']}/issues"
    comments, login = f"{issues}/{pull_request['number']}/comments", api.login()
    for comment in api.every(comments):
        # Anyone can copy the marker, and a token that may write can edit anyone's comment.
        if (comment["user"] or {}).get("login") == login and comment.get("body", "").startswith(marker):
            api.call("PATCH", f"{issues}/comments/{comment['id']}", body)
            return
    api.call("POST", comments, body)


def comment_text(commit: str) -> str:
    summary, report = os.environ["MODELGATE_SUMMARY"], os.environ["MODELGATE_REPORT_URL"]
    text = Path(summary).read_text(encoding="utf-8") if summary else NOT_RUN
    return f"{text}\nFor commit {commit}." + (f" [Open the report]({report})" if report else "")


if __name__ == "__main__":
    main()
