"""The manual's links lead somewhere, and its reference is what the docstrings say."""

import re
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]


def prose(page):
    return re.sub(r"^```.*?^```", "", page.read_text(encoding="utf-8"), flags=re.M | re.S)


def links(page):
    """Each local link, as a path and an anchor."""
    for target in re.findall(r"\]\(([^)\s]+)\)", re.sub(r"`[^`\n]*`", "", prose(page))):
        if "://" not in target:
            file, _, anchor = target.partition("#")
            yield (page.parent / file).resolve() if file else page, anchor


def anchors(page):
    headings = re.findall(r"^#+ (.+)", prose(page), re.M)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_links_lead_somewhere(page):
    for file, anchor in links(page):
        assert file.exists()
        assert not anchor or anchor in anchors(file)


def test_index_lists_every_page():
    index = ROOT / "docs" / "README.md"
    pages = {page.resolve() for page in index.parent.glob("*.md") if page != index}
    assert pages - {file for file, _ in links(index)} == set()


def texts(folder):
    return {page.name: page.read_text(encoding="utf-8") for page in folder.glob("*.md")}


@pytest.fixture(scope="module")
def reference(tmp_path_factory):
    """What the docstrings say now."""
    folder = tmp_path_factory.mktemp("reference")
    subprocess.run([sys.executable, ROOT / "scripts" / "reference.py", folder], check=True)
    return texts(folder)


def test_every_public_name_has_a_docstring(reference):
    lines = [f"{file}: {line}" for file, text in reference.items() for line in text.splitlines()]
    assert any("reduceByKey" in line for line in lines)
    assert [line for line in lines if "This has no docstring" in line] == []


def test_reference_is_current(reference):
    stale = {name for name, _ in texts(ROOT / "docs" / "reference").items() ^ reference.items()}
    assert stale == set(), "Run `python scripts/reference.py`."
