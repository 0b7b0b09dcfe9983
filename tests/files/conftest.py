import pytest


@pytest.fixture
def file(tmp_path):
    """A function that saves text or bytes under a name, and gives the path."""

    def save(content, name="data"):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return save
