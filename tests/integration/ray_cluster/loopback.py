"""Real Ray nodes on this machine, which contact no other address.

    python -m tests.integration.ray_cluster.loopback COMMAND...

runs a command in a sandbox, where `Nodes` may be started. The sandbox switches off all that Ray
sends out by default and, where the system allows it, has no network but loopback.
"""

import fcntl
import functools
import json
import os
import secrets
import signal
import socket
import struct
import subprocess
import sys
import tempfile
from pathlib import Path

SANDBOX = "FIRESTEEL_RAY_SANDBOX"
_OWN_NETWORK = ["unshare", "--user", "--map-root-user", "--net"]
_QUICK_TO_MISS_A_NODE = {"health_check_initial_delay_ms": 0, "health_check_period_ms": 100}
_SIOCSIFFLAGS, _UP_AND_LOOPBACK = 0x8914, 0x9


@functools.cache
def _allowed(*command):
    try:
        return subprocess.run(command, capture_output=True).returncode == 0
    except FileNotFoundError:
        return False


def run_in_sandbox(command, **options):
    """Runs a command to its end, with a home and a temporary folder of its own."""
    with tempfile.TemporaryDirectory(prefix="ray", dir="/tmp", ignore_cleanup_errors=True) as home:
        # Without this file, Ray asks three clouds' metadata services where it runs.
        Path(home, "ray_bootstrap_config.yaml").write_text("cluster_name: loopback\n")
        Path(home, "driver").mkdir()
        Path(home, "shared").mkdir()
        foreign = ("RAY_", "AWS_", "AZURE_", "GOOGLE_")
        environment = {k: v for k, v in os.environ.items() if not k.startswith(foreign)} | {
            SANDBOX: home,
            "HOME": home,
            "TMPDIR": f"{home}/shared",
            "RAY_TMPDIR": home,
            "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",  # or 127.0.0.1 becomes the outward address
            "RAY_USAGE_STATS_ENABLED": "0",
            "RAY_USAGE_STATS_REPORT_URL": "http://127.0.0.1:1",
            "RAY_AUTH_MODE": "token",
            "RAY_AUTH_TOKEN": secrets.token_hex(32),
            "no_proxy": "*",
        }
        if _allowed(*_OWN_NETWORK, "true"):
            command = [*_OWN_NETWORK, sys.executable, __file__, "--raise-loopback", *command]
        return subprocess.run(command, env=environment, **options)


class Nodes:
    """A head with no CPU, and workers of one core. It sets RAY_ADDRESS."""

    def __init__(self, workers, store_bytes=200 << 20):
        if SANDBOX not in os.environ:
            raise RuntimeError(f"Start Ray only in the sandbox: python -m {__name__} COMMAND")
        self.driver_only = Path(os.environ[SANDBOX], "driver")
        hide = ["unshare", "--mount", "sh", "-c", 'mount -t tmpfs none "$0" && exec "$@"']
        hide.append(str(self.driver_only))
        self.hides_the_driver = _allowed(*hide, "true")
        self._store_bytes = store_bytes
        self._host = subprocess.Popen(
            [*(hide if self.hides_the_driver else []), sys.executable, __file__, "--host"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
            start_new_session=True,
        )
        self.workers = []
        os.environ["RAY_ADDRESS"] = self._ask("head")
        for _ in range(workers):
            self.add()

    def add(self, cores=1, **environment):
        """Starts a worker node. Its tasks find its name in the variable NODE."""
        name = secrets.token_hex(4)
        self._ask("add", name, cores, self._store_bytes, environment)
        self.workers.append(name)
        return name

    def kill(self, name):
        """Ends a node's processes without warning."""
        self._ask("kill", name)
        self.workers.remove(name)

    def _ask(self, *request):
        print(json.dumps(request), file=self._host.stdin, flush=True)
        return json.loads(self._host.stdout.readline())

    def __enter__(self):
        return self

    def __exit__(self, *exception):
        del os.environ["RAY_ADDRESS"]
        self._host.stdin.close()
        self._host.stdout.read()
        os.killpg(self._host.pid, signal.SIGKILL)  # a killed node's agents linger for a minute
        self._host.stdout.close()
        self._host.wait()


def _host():
    """Owns the nodes, in a process that may have mounts of its own."""
    answers = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)
    from ray.cluster_utils import Cluster

    cluster, nodes = Cluster(), {}
    common = {"node_ip_address": "127.0.0.1", "include_dashboard": False}
    try:
        for line in sys.stdin:
            match json.loads(line):
                case ["head"]:
                    cluster.add_node(num_cpus=0, _system_config=_QUICK_TO_MISS_A_NODE, **common)
                case ["add", name, cores, store_bytes, environment]:
                    before = dict(os.environ)
                    os.environ.update(environment, NODE=name)
                    nodes[name] = cluster.add_node(
                        num_cpus=cores,
                        resources={name: 1},
                        object_store_memory=store_bytes,
                        **common,
                    )
                    os.environ.clear()
                    os.environ.update(before)
                case ["kill", name]:
                    cluster.remove_node(nodes.pop(name), allow_graceful=False)
            print(json.dumps(cluster.address), file=answers, flush=True)
    finally:
        for node in [*nodes.values(), *filter(None, [cluster.head_node])]:
            cluster.remove_node(node, allow_graceful=False)


def _raise_loopback():
    with socket.socket() as handle:
        fcntl.ioctl(handle, _SIOCSIFFLAGS, struct.pack("16sH22x", b"lo", _UP_AND_LOOPBACK))


if __name__ == "__main__":
    match sys.argv[1:]:
        case ["--host"]:
            _host()
        case ["--raise-loopback", *command]:
            _raise_loopback()
            os.execvp(command[0], command)
        case command:
            sys.exit(run_in_sandbox(command).returncode)
