"""A SeaweedFS server on loopback, and a proxy before it that records requests and fails some."""

import contextlib
import http.client
import json
import socket
import subprocess
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import quote

from .programs import wait_until

HOST, BUCKET = "127.0.0.1", "lake"
ACCESS_KEY, SECRET_KEY = "tester", "not-a-real-secret"


def request(port, method, path, body=None, headers=None):
    with contextlib.closing(http.client.HTTPConnection(HOST, port, timeout=120)) as connection:
        connection.request(method, path, body, headers or {})
        response = connection.getresponse()
        return response, response.read()


class Server:
    """Its methods reach objects through the server's own file interface, not through firesteel."""

    def __init__(self, ports):
        self.port, self._filer = ports["s3.port"], ports["filer.port"]

    def _ask(self, method, key, body=None, query=""):
        path = quote(f"/buckets/{BUCKET}/{key}") + query
        return request(self._filer, method, path, body, {"Accept": "application/json"})

    def put(self, key, content):
        assert self._ask("PUT", key, content)[0].status == 201

    def get(self, key):
        return self._ask("GET", key)[1]

    def keys(self, folder):
        response, body = self._ask("GET", f"{folder}/", query="?limit=10000")
        found = []
        for entry in response.status == 200 and json.loads(body)["Entries"] or []:
            key = entry["FullPath"].removeprefix(f"/buckets/{BUCKET}/")
            found += self.keys(key) if entry["Mode"] >> 31 else [key]
        return found

    def is_ready(self):
        try:
            self.put("ready", b"x" * 10_000)
            return request(self.port, "GET", "/status")[0].status == 200
        except (OSError, AssertionError):
            return False


@contextlib.contextmanager
def seaweedfs(folder):
    roles = ("master", "volume", "filer", "s3")
    names = [f"{role}.port{kind}" for role in roles for kind in ("", ".grpc")]
    with contextlib.ExitStack() as held:
        sockets = [held.enter_context(socket.create_server((HOST, 0))) for _ in names]
        ports = {name: each.getsockname()[1] for name, each in zip(names, sockets, strict=True)}
    keys = [{"accessKey": ACCESS_KEY, "secretKey": SECRET_KEY}]
    identity = {"name": "tester", "credentials": keys, "actions": ["Admin"]}
    (folder / "s3.json").write_text(json.dumps({"identities": [identity]}))
    command = [
        # By default it listens on every address.
        *("weed", "server", "-s3", f"-ip={HOST}", f"-ip.bind={HOST}"),
        *("-master.telemetry=false", "-s3.port.iceberg=0", "-s3.config=s3.json", "-dir=."),
        *("-filer.localSocket=filer.sock", "-s3.localSocket=s3.sock"),
        *("-volume.max=30", "-volume.minFreeSpace=0", "-master.volumeSizeLimitMB=256"),
        *(f"-{name}={port}" for name, port in ports.items()),
    ]
    log, server = folder / "log", Server(ports)
    with log.open("w") as out, subprocess.Popen(command, cwd=folder, stderr=out) as process:
        try:
            wait_until(lambda: process.poll() is not None or server.is_ready())
            assert process.poll() is None, log.read_text()
            yield server
        finally:
            process.kill()
            for role in roles:  # no flag moves these into the folder
                name = f"seaweedfs-{role}-grpc-{ports[f'{role}.port.grpc']}.sock"
                Path("/tmp", name).unlink(missing_ok=True)


class Proxy(ThreadingHTTPServer):
    """`trouble(method, path)` may give a status to answer with, "drop" to hang up, or "cut" to
    hang up in the middle of the answer."""

    def __init__(self, port):
        super().__init__((HOST, 0), _Relay)
        self.port, self.url = port, f"http://{HOST}:{self.server_port}"
        self.requests = []  # (method, path, range, bytes in the answer)
        self.trouble = lambda method, path: None
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()


class _Relay(BaseHTTPRequestHandler):
    def relay(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        trouble = self.server.trouble(self.command, self.path)
        if trouble == "drop":
            return
        if isinstance(trouble, int):
            status, content = trouble, str(self.headers).encode()  # some servers quote the request
            headers = [("Content-Length", len(content))]
        else:
            response, content = request(
                self.server.port, self.command, self.path, body, dict(self.headers)
            )
            status, headers = response.status, response.getheaders()
        self.server.requests.append((self.command, self.path, self.headers["Range"], len(content)))
        with contextlib.suppress(ConnectionError):  # the client may have been killed
            self.send_response_only(status)
            for name, value in headers:
                if name.lower() != "transfer-encoding":
                    self.send_header(name, value)
            self.end_headers()
            self.wfile.write(content[: len(content) // 2] if trouble == "cut" else content)

    do_GET = do_HEAD = do_PUT = do_POST = do_DELETE = relay
