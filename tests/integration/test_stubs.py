"""`_core.pyi` says what the compiled module really has."""

import subprocess
import sys
from pathlib import Path

from firesteel import _core

ALLOWED = Path(__file__).parents[1] / "typed" / "stubtest-allowlist.txt"


def test_stub_agrees_with_the_core(tmp_path):
    # In a package of their own, so that mypy does not follow ours into PyTorch and Ray.
    package, module = tmp_path / "firesteel", Path(_core.__file__)
    package.mkdir()
    (package / "__init__.py").touch()
    for file in (module, module.with_name("_core.pyi")):
        (package / file.name).symlink_to(file)
    command = [sys.executable, "-m", "mypy.stubtest", "firesteel._core", "--allowlist", ALLOWED]
    result = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert result.returncode == 0, result.stdout + result.stderr
