import subprocess
import sys
from pathlib import Path

import pytest

from .fuzz import FUZZERS


@pytest.mark.parametrize("name", FUZZERS)
def test_no_input_causes_an_internal_error_or_a_hang(name, tmp_path):
    log = tmp_path / "last-case"
    command = [sys.executable, "-m", "tests.files.fuzz", name, "--cases", "500", "--log", log]
    done = subprocess.run(command, cwd=Path(__file__).parents[2], capture_output=True, text=True)
    assert done.returncode == 0, (done.stdout, done.stderr, log.exists() and log.read_text())
