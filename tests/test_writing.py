"""Whatever goes wrong while a verb writes, no file is lost and none is left half done."""

import os
import resource
import shutil
import signal
import subprocess
import sys
from pathlib import Path
from unittest.mock import Mock

import pytest

from pylomrf.cli.main import INTERRUPTED, PIPE_CLOSED, main

ROOT = Path(__file__).parent.parent
MODEL = "-i smokers.mln -e smokers.db -q Smokes,Cancer"
# Each command, with {} for the output's name, and one of its inputs.
WRITERS = [
    (f"infer {MODEL} -r {{}}", "smokers.db"),
    ("compile -i smokers.mln -cnf -o {}", "smokers.mln"),
    (f"export {MODEL} -f GROUND_CNF -o {{}}", "smokers.mln"),
    (f"export {MODEL} -f NPZ -o {{}}", "smokers.db"),
    ("compare a.result a.svg --plot {}", "a.svg"),
    ("wlearn -i smokers.mln -t smokers.db -ne Cancer -alg CDA -o {}", "smokers.db"),
    (f"explain Cancer(Ada) {MODEL} -r {{}}", "smokers.mln"),
    ("convert --from lomrf --to csv -e smokers.db -o {}", "smokers.db"),
    ("fit opening.csv --label contact --penalty 1 -o {}", "opening.csv"),
    ("shapeoids opening.csv -o {}", "opening.csv"),
    ("detect scenario2.mln opening.csv -o {}", "event-calculus.mln"),
    ("evaluate a.result truth.db -o {}", "truth.db"),
]
OUTPUT = "out.svg"

each_writer = pytest.mark.parametrize(("words", "source"), WRITERS, ids=[words.split()[0] for words, _ in WRITERS])


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in "kb", "evidence":
        shutil.copytree(ROOT / name, tmp_path, dirs_exist_ok=True)
    for name in "a.result", "a.svg":
        Path(name).write_text("HoldsAt(Open,0) 0.2\nHoldsAt(Open,1) 0.9\n")
    Path("truth.db").write_text("HoldsAt(Open,1)\n")
    Path(OUTPUT).write_text("earlier")


def files():
    return {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}


def fails_and_loses_nothing(words, output=OUTPUT):
    before = files()
    status = main(words.format(output).split())
    assert status > 0
    assert files() == before
    return status


@each_writer
def test_a_full_disk(words, source, capsys):
    assert main(words.format(OUTPUT).split()) == 0
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (10, limits[1]))
    try:
        fails_and_loses_nothing(words)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert "error: cannot write out." in capsys.readouterr().err


@each_writer
def test_ctrl_c_at_the_last_moment(words, source, monkeypatch):
    monkeypatch.setattr(Path, "replace", Mock(side_effect=KeyboardInterrupt))
    assert fails_and_loses_nothing(words) == INTERRUPTED


@each_writer
def test_an_output_that_is_an_input(words, source, capsys):
    Path("link.svg").symlink_to(source)
    for name in source, "link.svg":
        fails_and_loses_nothing(words, name)
        assert "also an input" in capsys.readouterr().err


@each_writer
@pytest.mark.parametrize("protected", [OUTPUT, "."])
def test_a_read_only_file_or_folder(words, source, protected, monkeypatch, capsys):
    # Permissions do not bind the superuser, who often runs the tests.
    monkeypatch.setattr(os, "access", lambda path, mode: Path(path).resolve() != Path(protected).resolve())
    fails_and_loses_nothing(words)
    assert "is read-only" in capsys.readouterr().err


def test_a_kill_in_mid_write_leaves_the_old_file():
    script = f"import os; from pylomrf.files import replacing\nwith replacing({OUTPUT!r}) as out:\n"
    script += "    out.write('half'); out.flush(); os.kill(os.getpid(), 9)"
    assert subprocess.run([sys.executable, "-c", script]).returncode == -signal.SIGKILL
    assert Path(OUTPUT).read_text() == "earlier"


@pytest.mark.parametrize("words", [f"infer {MODEL}", f"check {MODEL}", "shapeoids opening.csv", "--help", "infer -h"])
def test_a_closed_pipe_ends_quietly(words):
    reader, writer = os.pipe()
    os.close(reader)
    with os.fdopen(writer) as pipe:
        done = subprocess.run([sys.executable, "-m", "pylomrf", *words.split()], stdout=pipe, stderr=subprocess.PIPE)
    assert (done.returncode, done.stderr) == (PIPE_CLOSED, b"")
