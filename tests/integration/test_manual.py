"""The manual's examples run as written."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
BLOCK = re.compile(r"^(<!-- not run: .+ -->\n+)?```python\n(.*?)^```", re.MULTILINE | re.DOTALL)


def program_of(page):
    """The page's Python blocks, each on the lines that it has in the page."""
    text, program = page.read_text(encoding="utf-8"), ""
    for block in BLOCK.finditer(text):
        if not block[1]:
            program += "\n" * (text.count("\n", 0, block.start(2)) - program.count("\n")) + block[2]
    return program


PAGES = [page for page in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))] if program_of(page)]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_examples_run_in_an_empty_folder(page, tmp_path):
    script, folder = tmp_path / "examples.py", tmp_path / "empty"
    script.write_text(program_of(page), encoding="utf-8")
    folder.mkdir()
    command = [sys.executable, "-m", "firesteel", "submit", str(script)]
    variables = os.environ | {"FIRESTEEL_TABLES_DIR": str(tmp_path / "tables")}
    result = subprocess.run(
        command, cwd=folder, env=variables, capture_output=True, text=True, timeout=600
    )
    assert result.returncode == 0, result.stderr
    # A block of text that follows an example is what it prints.
    shown = re.findall(r"^```\n\n```text\n(.*?)^```", page.read_text(encoding="utf-8"), re.M | re.S)
    for output in shown:
        assert output in result.stdout
