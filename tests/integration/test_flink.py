"""A real PyFlink job reads a shared table. It needs Java, and installs PyFlink on its first run."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

EXAMPLES = Path(__file__).parents[2] / "examples" / "shared_tables"
ENVIRONMENT = Path.home() / ".cache" / "firesteel" / "pyflink"
REQUIREMENT = "apache-flink==2.3.*"
FIRESTEEL = [sys.executable, "-m", "firesteel"]


def flink_python():
    """The interpreter of PyFlink's own environment, which is kept between runs."""
    python, ready = ENVIRONMENT / "bin" / "python", ENVIRONMENT / "ready"
    if not (python.exists() and ready.exists() and ready.read_text() == REQUIREMENT):
        base = sys.executable
        if sys.version_info >= (3, 13):
            base = shutil.which("python3.12") or shutil.which("python3.11")
            assert base, "PyFlink needs Python 3.11 or 3.12 on the PATH."
        subprocess.run([base, "-m", "venv", "--clear", ENVIRONMENT], check=True)
        subprocess.run([python, "-m", "pip", "install", "--quiet", REQUIREMENT], check=True)
        ready.write_text(REQUIREMENT)
    return python


def only_loopback():
    """What to put before a command to give it a network of its own, where the system allows one."""
    script = 'ip link set lo up && exec "$@"'
    prefix = ["unshare", "--map-root-user", "--net", "sh", "-c", script, "sh"]
    if not shutil.which("unshare"):
        return []
    return prefix if subprocess.run([*prefix, "true"], capture_output=True).returncode == 0 else []


def test_a_flink_job_reads_what_two_other_processes_wrote(tmp_path, monkeypatch):
    assert shutil.which("java"), "PyFlink needs Java 11 or later."
    python = flink_python()
    monkeypatch.setenv("FIRESTEEL_TABLES_DIR", str(tmp_path / "store"))
    for script in ("write.py", "upsert.py"):
        subprocess.run([*FIRESTEEL, "submit", EXAMPLES / script], check=True)
    export = [*FIRESTEEL, "tables", "arrow", "iot_data"]
    stream = subprocess.run(export, check=True, stdout=subprocess.PIPE).stdout

    variables = {key: value for key, value in os.environ.items() if key != "PYTHONPATH"}
    variables |= {"FLINK_LOG_DIR": str(tmp_path), "TMPDIR": str(tmp_path)}
    job = subprocess.run(
        [*only_loopback(), python, EXAMPLES / "flink_job.py"],
        input=stream,
        capture_output=True,
        env=variables,
        cwd=tmp_path,
        timeout=900,
    )

    assert job.returncode == 0, job.stderr.decode()
    assert job.stdout.decode().splitlines()[-4:] == [
        "harbour: 25000 devices, hottest 27.0, lowest battery 12",
        "mill: 25001 devices, hottest 27.0, lowest battery 12",
        "quarry: 25000 devices, hottest 66.0, lowest battery 3",
        "yard: 25000 devices, hottest 81.5, lowest battery 12",
    ]
