"""What a batch writes, what it refuses, and what a rerun skips."""

import errno
import os
import shutil
from pathlib import Path

import pytest

import pylomrf
from pylomrf.batching import dispatch, job
from pylomrf.cli.main import main
from tests.batching.conftest import MODEL, batch, inferred, results, write

pytestmark = pytest.mark.usefixtures("in_process")
SHARED = {"query": "On", "background": "site.db", "dynamic": "plugin.py"}


def statuses(files="days", **options):
    return [outcome.status for outcome in pylomrf.batch("theory.mln", files, "out", **SHARED | options).outcomes]


def append(path, text):
    write(path, Path(path).read_text() + text)


@pytest.mark.parametrize(
    ("flags", "ending"),
    [
        ("", ".result"),
        ("-inferType map -mapOutput positive", ".result"),
        ("--format csv -owa Cue/1", ".result.csv"),
        ("--format json -noNegWeights -mapType ilp -inferType map", ".result.json"),
    ],
)
def test_each_result_is_what_infer_writes(flags, ending):
    assert batch("days", *flags.split()) == 0
    assert results() == {name + ending: inferred(f"days/{name}.db", *flags.split()) for name in "abc"}


def test_no_file_sees_the_state_that_another_left_in_a_plugin():
    write("plugin.py", "calls = []\ndef IsEven(number):\n    calls.append(number)\n    return len(calls) == 1\n")
    assert batch("days") == 0
    assert results() == {f"{name}.result": inferred(f"days/{name}.db") for name in "abc"}


def test_a_plugin_finds_the_files_beside_it():
    write("evens.txt", "2 4 6")
    write("plugin.py", "def IsEven(n):\n    return n in open(__file__.replace('plugin.py', 'evens.txt')).read()\n")
    assert batch("days/b.db") == 0
    assert results() == {"b.result": inferred("days/b.db")}


def test_the_same_name_in_two_folders_gives_two_results_that_a_smaller_rerun_finds():
    write("more/a.db", "Cue(5)\n")
    assert statuses(["days/a.db", "more/a.db", "./days/a.db"]) == ["solved", "solved"]
    assert statuses("more/a.db") == ["skipped"]
    assert results() == {"days/a.result": inferred("days/a.db"), "more/a.result": inferred("more/a.db")}


def test_a_folder_stands_for_its_evidence_less_the_background_and_hidden_files():
    for name in "days/deep/day.10.DB", "days/deep/day.9.db", "days/._a.db", "days/.old/a.db", "days/notes.txt":
        write(name, "Cue(4)\n")
    report = pylomrf.batch("theory.mln", ".", "out", **SHARED)
    names = [Path(outcome.result).name for outcome in report.outcomes]
    assert names == ["a.result", "b.result", "c.result", "day.9.result", "day.10.result"]


def test_a_result_of_other_evidence_or_of_another_program_is_kept_unless_forced(capsys):
    write("more/a.db", "Cue(5)\n")
    write("more/z.db", "Cue(6)\n")
    assert batch("days") == 0
    write("out/z.result", "from LoMRF")
    before = results()
    assert batch("more") == 1
    assert results() == before
    said = capsys.readouterr().err
    assert f"holds the result of {Path('days/a.db').resolve()}" in said
    assert "z.result exists, and no batch wrote it" in said
    assert batch("more", "--force") == 0
    assert results()["a.result"] == inferred("more/a.db")


def test_bad_files_are_listed_at_the_end_and_stop_no_others(capsys):
    write("days/b.db", "Cue(1)\nCeu(2)\n")
    write("days/d.db", "Cue(1)\n!Cue(1)\n")
    Path("days/e.db").write_bytes(b"\xff\xfe")
    assert batch("days", "days/missing.db", "nowhere/x.db") == 1
    out, said = capsys.readouterr()
    assert out == ""
    for part in "error: days/b.db:2:1: ", "days/d.db:2:1", "days/e.db:1: ", "days/missing.db", "nowhere/x.db":
        assert part in said
    assert said.endswith("7 files: 2 solved, 0 up to date, 5 failed; all exact\n")
    assert results() == {f"{name}.result": inferred(f"days/{name}.db") for name in "ac"}


@pytest.mark.parametrize("spoil", [lambda: write("days/b.db", "Cue("), lambda: Path("days/b.db").unlink()])
def test_the_earlier_result_of_a_file_that_now_fails_is_set_aside(spoil):
    files = ["days/a.db", "days/b.db"]
    statuses(files)
    earlier = results()
    spoil()
    assert statuses(files) == statuses(files) == ["skipped", "failed"]
    assert results() == {"a.result": earlier["a.result"], "b.result.stale": earlier["b.result"]}
    write("days/b.db", "Cue(2)\n")
    assert statuses(files) == ["skipped", "solved"]
    assert results() == earlier


def test_a_full_disk_fails_the_file_and_loses_nothing(monkeypatch):
    statuses()
    earlier = results()["a.result"]
    write("days/a.db", "Cue(6)\n")
    replace = Path.replace

    def full(draft, target):
        if str(target).endswith(".result"):
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
        return replace(draft, target)

    with monkeypatch.context() as patch:
        patch.setattr(Path, "replace", full)
        assert statuses() == ["failed", "skipped", "skipped"]
    assert results()["a.result.stale"] == earlier
    assert statuses() == ["solved", "skipped", "skipped"]


@pytest.mark.parametrize("file", ["theory.mln", "rules.mln", "site.db", "plugin.py"])
def test_a_change_to_a_shared_file_is_noticed(file):
    statuses()
    append(file, {"site.db": "Link(5, 6)\n", "plugin.py": "def IsEven(n): return True\n"}.get(file, "0.2 On(x)\n"))
    assert statuses() == ["solved"] * 3
    assert results()["a.result"] == inferred("days/a.db")


@pytest.mark.parametrize(
    "options", [{"seed": 1}, {"task": "map"}, {"owa": "Cue"}, {"engine": "exact"}, {"force": True}, {"true_only": True}]
)
def test_a_change_of_options_is_noticed(options):
    assert statuses("days/a.db") == statuses("days/a.db", **options) == ["solved"]


@pytest.mark.parametrize(("owner", "name", "new"), [(pylomrf, "__version__", "9"), (job, "_code_checksum", str)])
def test_another_version_is_noticed(monkeypatch, owner, name, new):
    statuses("days/a.db")
    monkeypatch.setattr(owner, name, new)
    assert statuses("days/a.db") == ["solved"]


def test_changed_evidence_and_damaged_or_missing_results_are_done_again():
    write("days/d.db", "Cue(4)\n")
    statuses()
    before = Path("days/a.db").stat()
    write("days/a.db", "Cue(6)\n")
    os.utime("days/a.db", ns=(before.st_atime_ns, before.st_mtime_ns))
    write("out/b.result", Path("out/b.result").read_text().replace("0.", "1.", 1))
    Path("out/c.result").unlink()
    assert statuses() == ["solved", "solved", "solved", "skipped"]
    assert results() == {f"{name}.result": inferred(f"days/{name}.db") for name in "abcd"}


@pytest.mark.parametrize("damage", ["", "[]", '{"format": 1}', '{"format": 2}', '{"format": 1, "root": 7'])
def test_damaged_records_only_cost_a_recomputation(damage):
    statuses("days/a.db")
    for record in Path("out/.pylomrf-batch").iterdir():
        record.write_text(damage)
    assert statuses("days/a.db") == ["solved"]


def test_what_cannot_change_a_result_causes_no_work(monkeypatch):
    statuses()
    Path("days/a.db").touch()
    assert statuses(jobs=1, seed=0, query=["On/1"]) == ["skipped"] * 3
    Path("days").rename("january")
    assert statuses("january") == ["skipped"] * 3
    monkeypatch.chdir(shutil.copytree(".", "../moved"))
    write("january/c.db", "Cue(6)\n")
    assert statuses(Path("january").absolute()) == ["skipped", "skipped", "solved"]


def test_a_warning_comes_once_for_all_files_and_again_on_a_rerun(capsys):
    append("theory.mln", "0 On(x)\n")
    for _ in range(2):
        assert batch("days") == 0
        said = capsys.readouterr().err
        assert said.count("weight 0") == 1
        assert "warning: days/a.db, days/b.db, days/c.db: theory.mln:5:1" in said


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("days -r out -q Onn/1", "did you mean On?"),
        ("days -r out -inferType map --engine mcsat", "cannot do MAP"),
        ("days -r out -e rules.mln", "rules.mln:1"),
        ("days -r out -i weightless.mln", "weightless.mln:2:1: this sentence needs a weight"),
        ("days -r site.db", "site.db is not a folder"),
        ("days -r site.db/out", "cannot make the folder"),
        ("days -r -", "needs a folder"),
        ("empty -r out", "has no .db files"),
        ("days days/a -r out", "would both be written"),
        ("days days/a.result -r days --force", "is also an input"),
        ("days -e days/a.result -r days --force", "is also an input"),
        ("days -r out --scheduler=", "needs an address"),
        ("-r out", "name the evidence files"),
        ("-r out -e days/a.db days/b.db days/c.db", "would add days/a.db to every file"),
    ],
)
def test_a_mistake_that_concerns_all_files_is_refused_before_any_work(capsys, command, message):
    Path("empty").mkdir()
    write("weightless.mln", '#include "rules.mln"\nLink(x, y) => On(x)\n')
    write("days/a.result", "Cue(4)\n")
    before = sorted(Path().rglob("*"))
    assert main(["batch", *MODEL, *command.split()]) in (1, 2)
    assert message in capsys.readouterr().err
    assert sorted(Path().rglob("*")) == before


def test_a_read_only_folder_is_refused_before_any_work(monkeypatch):
    Path("out").mkdir(0o555)
    if os.access("out", os.W_OK):  # permissions do not bind root
        monkeypatch.setattr(os, "access", lambda path, mode: False)
    with pytest.raises(pylomrf.InputError, match="folder out: it is read-only"):
        statuses()


def test_a_read_only_result_is_neither_replaced_nor_set_aside(monkeypatch):
    statuses("days/a.db")
    earlier = results()
    write("days/a.db", "Cue(6)\n")
    monkeypatch.setattr(os, "access", lambda path, mode: Path(path).name != "a.result")
    assert statuses("days/a.db") == ["failed"]
    assert results() == earlier


def test_a_model_goes_as_it_is_but_not_with_functions_that_have_no_file():
    model = pylomrf.Model.parse("On(n)\nCue(n)\n1 Cue(x) => On(x)\n")
    (outcome,) = pylomrf.batch(model, Path("days/a.db"), Path("out"), query="On").outcomes
    assert (Path(outcome.result).read_text(), outcome.exact) == ("On(1) 0.7310586\n", True)
    assert "Marginals: exact" in outcome.summary

    def IsEven(number):
        return True

    with pytest.raises(pylomrf.InputError, match="cannot be sent IsEven"):
        pylomrf.batch(pylomrf.Model.load("theory.mln", [IsEven]), "days", "out", query="On")


def test_files_are_read_no_further_ahead_than_the_workers_need(monkeypatch):
    for number in range(12):
        write(f"many/{number}.db", f"Cue({number})\n")
    read, ahead = dispatch.read_source, []
    monkeypatch.setattr(dispatch, "read_source", lambda path: ahead.append(len(ahead) - len(results())) or read(path))
    assert statuses("many", jobs=2) == ["solved"] * 12
    assert max(ahead) == 1
