import pytest


@pytest.fixture
def files(tmp_path, monkeypatch):
    """Work in an empty folder. `files(a_mln="...")` writes a.mln there."""
    monkeypatch.chdir(tmp_path)

    def write(**texts):
        for name, text in texts.items():
            (tmp_path / name.replace("_", ".")).write_text(text, encoding="utf-8")

    return write
