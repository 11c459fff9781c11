"""Local stand-ins for GitHub's REST API and its git server."""

import json
import os
import subprocess
import threading
from base64 import b64encode
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, HTTPServer
from urllib.parse import parse_qs, urlsplit

BOT = "github-actions[bot]"
NOT_ACCESSIBLE = 403, {"message": "Resource not accessible by integration"}
BASIC = "basic " + b64encode(b"x-access-token:test-token").decode()


@contextmanager
def serving(server):
    with server:
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        try:
            yield server
        finally:
            server.shutdown()


class GitHub(HTTPServer):
    """The labels and comments of pull request 5, with the paging and the errors that the API documents."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.address = self.pages_at = f"http://127.0.0.1:{self.server_port}/api/v3"
        self.login, self.comments, self.faults, self.requests = BOT, [], {}, []
        self.labels = []

    def add(self, login, body):
        self.comments.append({"id": len(self.comments), "user": login and {"login": login}, "body": body})

    @property
    def bodies(self):
        return [comment["body"] for comment in self.comments]

    def answer(self, method, path, query, body):
        self.requests.append((method, path))
        if method in self.faults:
            return self.faults[method]
        if len(body) > 65_536:
            return 422, {"message": "Validation Failed"}
        match method, path.removeprefix("/api/v3/").split("/"):
            case "GET", ["user"]:
                return NOT_ACCESSIBLE if self.login == BOT else (200, {"login": self.login})
            case ("GET", ["repos", "o", "r", "issues", "5", "comments"]) | ("GET", ["repositories", "1", *_]):
                return self._page(int(query.get("page", [1])[0]), int(query.get("per_page", [30])[0]))
            case "GET", ["repos", "o", "r", "pulls", "5"]:
                return 200, {"labels": [{"name": name} for name in self.labels]}
            case "POST", ["repos", "o", "r", "issues", "5", "comments"]:
                self.add(self.login, body)
                return 201, {}
            case "PATCH", ["repos", "o", "r", "issues", "comments", number]:
                self.comments[int(number)]["body"] = body
                return 200, {}
        return 404, {"message": "Not Found"}

    def _page(self, page, size):
        links = {"prev": page - 1} | ({"next": page + 1} if page * size < len(self.comments) else {})
        address = f"{self.pages_at}/repositories/1/issues/5/comments?per_page={size}&page="
        link = ", ".join(f'<{address}{number}>; rel="{name}"' for name, number in links.items() if number)
        return 200, self.comments[(page - 1) * size : page * size], link


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        url, sent = urlsplit(self.path), self.rfile.read(int(self.headers.get("Content-Length", 0)))
        body = json.loads(sent)["body"] if sent else ""
        status, answer, *link = 401, {"message": "Bad credentials"}
        if self.headers["Authorization"] == "Bearer test-token":
            status, answer, *link = self.server.answer(self.command, url.path, parse_qs(url.query), body)
        self.send_response(status)
        if any(link):
            self.send_header("Link", *link)
        self.end_headers()
        self.wfile.write(json.dumps(answer).encode())

    do_POST = do_PATCH = do_GET

    def log_message(self, *_):
        pass


class PrivateRepositories(HTTPServer):
    """The repositories in a folder, for a client that sends the token, and sends it once."""

    def __init__(self, folder):
        super().__init__(("127.0.0.1", 0), GitHandler)
        self.folder, self.address, self.credentials = folder, f"http://127.0.0.1:{self.server_port}", []


class GitHandler(Handler):
    def do_GET(self):
        url, sent = urlsplit(self.path), self.rfile.read(int(self.headers.get("Content-Length", 0)))
        self.server.credentials += self.headers.get_all("Authorization", [])
        if self.headers.get_all("Authorization") != [BASIC]:
            return self.send_error(403)
        request = {
            "PATH": os.environ["PATH"],
            "GIT_PROJECT_ROOT": str(self.server.folder),
            "GIT_HTTP_EXPORT_ALL": "1",
            "GIT_PROTOCOL": self.headers.get("Git-Protocol", ""),
            "REQUEST_METHOD": self.command,
            "PATH_INFO": url.path,
            "QUERY_STRING": url.query,
            "CONTENT_TYPE": self.headers.get("Content-Type", ""),
        }
        self.send_response(200)
        self.flush_headers()
        return self.wfile.write(subprocess.check_output(["git", "http-backend"], input=sent, env=request))

    do_POST = do_GET
