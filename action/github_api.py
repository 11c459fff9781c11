"""The event that started the workflow, and GitHub's REST API."""

import json
import os
import re
from collections.abc import Iterator
from http import HTTPStatus
from http.client import HTTPException
from pathlib import Path
from typing import Any
from urllib.error import HTTPError
from urllib.request import Request, urlopen

#: A call that failed, or an answer of another shape.
API_ERRORS = (OSError, HTTPException, KeyError, TypeError, ValueError)


def read_event() -> Any:
    return json.loads(Path(os.environ["GITHUB_EVENT_PATH"]).read_bytes())


class Api:
    def __init__(self) -> None:
        self.address, self._token = os.environ["GITHUB_API_URL"], os.environ["MODELGATE_TOKEN"]

    def call(self, method: str, path: str, body: object = None) -> tuple[Any, str | None]:
        """The answer, and the path of its next page."""
        data = None if body is None else json.dumps(body).encode()
        headers = {"Accept": "application/vnd.github+json", "Content-Type": "application/json"}
        request = Request(self.address + path, data, headers, method=method)
        request.add_unredirected_header("Authorization", f"Bearer {self._token}")
        with urlopen(request, timeout=30) as response:
            link = re.search(r'<([^>]+)>;\s*rel="next"', response.headers.get("Link", ""))
            if link and not link[1].startswith(f"{self.address}/"):
                raise ValueError("the next page lies outside the API")
            return json.load(response), link[1].removeprefix(self.address) if link else None

    def every(self, path: str) -> Iterator[Any]:
        page: str | None = f"{path}?per_page=100"
        while page:
            items, page = self.call("GET", page)
            yield from items

    def login(self) -> str:
        try:
            return str(self.call("GET", "/user")[0]["login"])
        except HTTPError as error:
            # A workflow's own token is not a user's, and is refused as an integration's.
            if error.code == HTTPStatus.FORBIDDEN and b"integration" in error.read():
                return "github-actions[bot]"
            raise
