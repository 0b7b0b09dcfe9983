"""A real Ignite node on loopback. It needs a JDK, and Maven to fetch Ignite the first time."""

import contextlib
import hashlib
import select
import socket
import socketserver
import subprocess
import tempfile
import threading
import time
from pathlib import Path

HERE = Path(__file__).parent
HOST = "127.0.0.1"
STORE_PASSWORD = "not-a-real-secret"

_COPY = "org.apache.maven.plugins:maven-dependency-plugin:2.8:copy-dependencies"
_OPENED = [
    *(f"java.base/java.{name}" for name in ("io", "lang", "lang.invoke", "math", "net", "nio")),
    *(f"java.base/java.{name}" for name in ("text", "time", "util", "util.concurrent")),
    *(f"java.base/java.util.concurrent.{name}" for name in ("atomic", "locks")),
    *(f"java.base/jdk.internal.{name}" for name in ("access", "misc")),
    *(f"java.base/sun.{name}" for name in ("nio.ch", "util.calendar")),
    "java.base/sun.reflect.generics.reflectiveObjects",
    "java.management/com.sun.jmx.mbeanserver",
    "java.management/sun.management",
    "java.sql/java.sql",
    "jdk.management/com.sun.management.internal",
]


def _jars(engine):
    pom = HERE / f"{engine}.xml"
    cache = Path.home() / ".cache" / "firesteel"
    folder = cache / f"ignite-{hashlib.sha256(pom.read_bytes()).hexdigest()[:12]}"
    if not folder.exists():
        cache.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=cache) as work:
            Path(work, "pom.xml").write_bytes(pom.read_bytes())
            command = ["mvn", "--batch-mode", "--quiet", _COPY, "-DoutputDirectory=jars"]
            subprocess.run(command, cwd=work, check=True)
            Path(work, "jars").rename(folder)
    return folder


def _free_ports(count):
    with contextlib.ExitStack() as held:
        sockets = [held.enter_context(socket.create_server((HOST, 0))) for _ in range(count)]
        return [each.getsockname()[1] for each in sockets]


@contextlib.contextmanager
def ignite_node(megabytes=1024, zone="UTC", key_store=None, brief=True, engine="calcite"):
    """Gives the address for clients. `brief` trades the JVM's top speed for a quicker start."""
    ports = _free_ports(3)
    command = [
        *("java", "-cp", f"{_jars(engine)}/*", f"-Duser.timezone={zone}"),
        *("-DIGNITE_UPDATE_NOTIFIER=false", "-Djava.net.preferIPv4Stack=true"),
        *(("-Xmx512m", "-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC") if brief else ("-Xmx2g",)),
        *(f"--add-opens={package}=ALL-UNNAMED" for package in _OPENED),
        *map(str, (HERE / "Node.java", *ports, megabytes)),
        *((str(key_store), STORE_PASSWORD) if key_store else ()),
    ]
    with tempfile.TemporaryDirectory() as folder, Path(folder, "log").open("w") as out:
        log, deadline = Path(out.name), time.monotonic() + 600
        streams = {"stdin": subprocess.PIPE, "stdout": out, "stderr": out}
        with subprocess.Popen(command, cwd=folder, **streams) as process:
            try:
                while "The node is ready." not in log.read_text():
                    assert process.poll() is None and time.monotonic() < deadline, log.read_text()
                    time.sleep(0.1)
                yield f"{HOST}:{ports[0]}"
            finally:
                process.kill()


@contextlib.contextmanager
def faulty_link(address, limit):
    """An address that leads to the node, but hangs up on a connection after `limit` bytes."""
    target = (HOST, int(address.split(":")[1]))

    class Relay(socketserver.BaseRequestHandler):
        def handle(self):
            with socket.create_connection(target) as node, contextlib.suppress(OSError):
                other, passed = {node: self.request, self.request: node}, 0
                while passed < limit:
                    source = select.select(list(other), [], [])[0][0]
                    if not (content := source.recv(4096)):
                        return
                    passed += len(content)
                    other[source].sendall(content)

    with socketserver.ThreadingTCPServer((HOST, 0), Relay) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        try:
            yield f"{HOST}:{server.server_address[1]}"
        finally:
            server.shutdown()
