import pytest

from tests.level.formats.samples import FILES


@pytest.fixture
def folder(tmp_path):
    """A folder with every sample file."""
    for name, content in FILES.items():
        (tmp_path / name).write_bytes(content)
    return tmp_path


@pytest.fixture
def write(folder):
    """Put one more file among the samples."""

    def write_file(name, content):
        (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return folder / name

    return write_file
