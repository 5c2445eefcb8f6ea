"""A loopback server with the routes of the Hub that pushing and loading a model use."""

import base64
import hashlib
import json
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import unquote, urlparse


class Hub(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Routes)
        self.repos = {}
        self.url = f"http://127.0.0.1:{self.server_port}"

    def environment(self, home):
        off = dict.fromkeys(("HF_HUB_DISABLE_XET", "HF_HUB_DISABLE_TELEMETRY"), "1")
        return off | {
            "HF_ENDPOINT": self.url,
            "HF_TOKEN": "test",
            "HF_HOME": str(home),
            "HF_HUB_CACHE": str(home / "hub"),
        }

    @property
    def commit(self):
        """It changes with the files, since the client's cache goes by it."""
        return hashlib.sha1(repr(self.repos).encode()).hexdigest()


class _Routes(BaseHTTPRequestHandler):
    def do_POST(self):
        body, parts = self.rfile.read(int(self.headers["Content-Length"])), self._parts()
        if parts[1] == "validate-yaml":
            return self._reply({})
        if parts[1] == "repos":
            asked = json.loads(body)
            repo = f"{asked['organization']}/{asked['name']}"
            self.server.repos.setdefault(repo, {})
            return self._reply({"url": f"{self.server.url}/{repo}"})
        repo = "/".join(parts[2:4])
        if parts[4] == "preupload":
            plain = {"uploadMode": "regular", "shouldIgnore": False}
            return self._reply({"files": [{"path": file["path"], **plain} for file in json.loads(body)["files"]]})
        for line in map(json.loads, body.splitlines()):
            if line["key"] == "file":
                self.server.repos[repo][line["value"]["path"]] = base64.b64decode(line["value"]["content"])
        return self._reply(
            {"commitUrl": f"{self.server.url}/{repo}/commit/{self.server.commit}", "commitOid": self.server.commit}
        )

    def do_GET(self):
        parts = self._parts()
        if parts[0] != "api":
            return self._reply(self.server.repos.get("/".join(parts[:2]), {}).get("/".join(parts[4:])))
        repo = "/".join(parts[2:4])
        files = self.server.repos.get(repo, {})
        if "tree" not in parts:
            return self._reply(
                {"id": repo, "sha": self.server.commit, "tags": [], "siblings": [{"rfilename": name} for name in files]}
            )
        inside = [name for name in files if name.startswith("/".join(parts[6:]))]
        return self._reply(
            [{"type": "file", "path": n, "size": len(files[n]), "oid": self.server.commit} for n in inside] or None
        )

    do_HEAD = do_GET

    def log_message(self, *_):
        pass

    def _parts(self):
        return unquote(urlparse(self.path).path).strip("/").split("/")

    def _reply(self, content):
        body = content if isinstance(content, bytes) else json.dumps({} if content is None else content).encode()
        self.send_response(404 if content is None else 200)
        headers = {
            "ETag": f'"{hashlib.sha1(body).hexdigest()}"',
            "X-Repo-Commit": self.server.commit,
            "Content-Length": len(body),
        }
        for name, value in (headers | ({"X-Error-Code": "EntryNotFound"} if content is None else {})).items():
            self.send_header(name, str(value))
        self.end_headers()
        if self.command != "HEAD":
            self.wfile.write(body)
