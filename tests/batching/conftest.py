"""A small estate of synthetic files, with an include, background evidence and a plugin."""

from pathlib import Path

import pytest

from pylomrf.batching import job, run
from pylomrf.cli.main import main

MODEL = ["-i", "theory.mln", "-e", "site.db", "-dynamic", "plugin.py", "-q", "On/1"]
THEORY = """#include "rules.mln"
n = {1,...,6}
0.7 Link(x, y) => (On(x) <=> On(y))
0.4 Cue(x) ^ IsEven(x) => !On(x)
"""
# Evidence that mentions 666 kills its worker every time, 555 does once, and 777 makes it wait.
PLUGIN = """import os, pathlib, time
marks = pathlib.Path({marks!r})
def IsEven(number):
    if number == "666" or (number == "555" and not (marks / "died").exists()):
        (marks / "died").write_text(str(os.getpid()))
        os.kill(os.getpid(), 9)
    if number == "777" and not (marks / "waiting").exists():
        (marks / "draft").write_text(str(os.getpid()))
        (marks / "draft").rename(marks / "waiting")
        time.sleep(60)
    return int(number) % 2 == 0
"""


def write(path, text):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Path(path).write_text(text)


def batch(*arguments):
    return main(["batch", *arguments, *MODEL, "-r", "out"])


def inferred(file, *flags):
    """The bytes that `infer` writes for one file."""
    assert main(["infer", *MODEL, "-e", f"site.db,{file}", "-r", "single", *flags]) == 0
    return Path("single").read_bytes()


def results():
    """All that is in the folder of results, except the records."""
    files = (path for path in Path("out").rglob("*") if path.is_file() and ".pylomrf-batch" not in path.parts)
    return {path.relative_to("out").as_posix(): path.read_bytes() for path in files}


@pytest.fixture(autouse=True)
def estate(tmp_path, monkeypatch):
    write(tmp_path / "estate/theory.mln", THEORY)
    monkeypatch.chdir(tmp_path / "estate")
    write("rules.mln", "On(n)\nCue(n)\nLink(n, n)\n1.3 Cue(x) => On(x)\n")
    write("site.db", "Link(1, 2)\nLink(2, 3)\nLink(3, 1)\nLink(3, 4)\n")
    write("plugin.py", PLUGIN.format(marks=str(tmp_path)))
    for number, name in enumerate("abc", 1):
        write(f"days/{name}.db", f"Cue({number})\n")


@pytest.fixture
def in_process(monkeypatch):
    """Spares the start of worker processes, in tests that are not about them."""

    class Workers(run.LocalWorkers):
        def answer(self, packed, source):
            return job.answer(packed, source)

    monkeypatch.setattr(run, "LocalWorkers", Workers)
