from pathlib import Path

import pytest

from pylomrf.cli.main import main


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    """Runs a command in a scratch folder. A keyword such as t_mln gives the text of the file t.mln."""
    monkeypatch.chdir(tmp_path)

    def run(command, **files):
        for name, text in files.items():
            Path(name.replace("_", ".")).write_text(text, encoding="utf-8")
        return main(command.split()), *capsys.readouterr()

    return run
