"""The command: its output, its handling of labels, and its errors."""

import re
from pathlib import Path

import pytest

import pylomrf
from pylomrf.cli.main import main
from pylomrf.learning.learn import learn

THEORY = """// Weather.
Cloud(day)
Wet(day)

Cloud(d) => Wet(d)  // the main rule
/* a prior */ 0.25 !Wet(d)
"""
DATA = "Cloud(A)\nCloud(B)\nWet(A)\nWet(B)\n!Wet(C)\n"
BASE = "wlearn -i t.mln -t d.db -ne Wet/1"


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)

    def run(command, theory=THEORY, data=DATA):
        Path("t.mln").write_text(theory)
        Path("d.db").write_text(data)
        return main(command.split()), *capsys.readouterr()

    return run


def masked(text):
    return re.sub(r"-?\d+\.\d+", "W", text)


def test_clause_learners_write_lomrfs_layout(run):
    theory = (
        "day = {A, B, C}\nCloud(day)\nWet(day)\nday next(day)\nCloud(d) => Wet(d)\n0 Wet(d)\nWet(next(d)) => Wet(d)."
    )
    status, out, _ = run(f"{BASE} -alg adagrad -lambda 0 -delta 2", theory)
    assert status == 0
    assert out == (
        "// Predicate definitions\nCloud(day)\nWet(day)\n\n// Functions definitions\nday next(day)\n\n"
        "// Clauses\n0.5 !Cloud(d) v Wet(d)\n\n!Wet(next(d)) v Wet(d).\n\n"
    )


def test_likelihood_changes_only_the_numbers(run):
    _, out, err = run(f"{BASE} -alg LIKELIHOOD --l2 0.5")
    assert masked(out) == masked(THEORY).replace("Cloud(d) =>", "W Cloud(d) =>")
    assert "L2 penalty 0.5" in err


def test_likelihood_writes_out_includes_and_copies(run):
    Path("base.mln").write_text("Sky(day, look)\nWet(day)\n!Wet(d) // prior\n")
    theory = '#include "base.mln"\nSky(d, +l) =>\n  Wet(d) // looks\n// end\n'
    _, out, _ = run(f"{BASE} -alg LIKELIHOOD", theory, "Sky(A, Grey) Sky(B, Blue) Sky(C, Blue) Wet(A)")
    assert masked(out) == (
        '// From "base.mln":\nSky(day, look)\nWet(day)\nW !Wet(d) // prior\n// End of "base.mln".\n'
        "W Sky(d, Blue) => Wet(d)\nW Sky(d, Grey) => Wet(d) // looks\n// end\n"
    )


def test_comments_survive_when_two_files_declare_one_predicate(run):
    Path("base.mln").write_text("/* two\nlines */\nWet(day)\n!Wet(d) // prior\n")
    _, out, _ = run(f"{BASE} -alg LIKELIHOOD", f'#include "base.mln"\n{THEORY}')
    assert "// prior" in out and "// the main rule" in out and "// Wet(day)" in out


def test_unit_clauses_and_the_log_of_weights(run):
    _, out, err = run(f"{BASE} -alg CDA -addUnitClauses -printLearnedWeightsPerIteration")
    assert len(pylomrf.Model.parse(out).theory.sentences) == 4 and "0 Cloud(v0)" in out
    assert len(err.splitlines()[0].split()) == 2 + 4


def test_files_are_taken_in_natural_order(run):
    Path("train").mkdir()
    Path("train/2.db").write_text(DATA)
    Path("train/10.db").write_text("Cloud(A)\n!Wet(B)")
    flags = "-i t.mln --non-evidence atoms Wet -alg CDA"
    outputs = [run(f"wlearn {flags} -t {files}")[1] for files in ("train", "train/10.db,train/2.db")]
    model = pylomrf.Model.load("t.mln")
    in_order = [model.read_evidence("train/2.db"), model.read_evidence("train/10.db")]
    assert outputs == [learn(model, in_order, query="Wet", algorithm="CDA").text] * 2
    assert outputs[0] != learn(model, in_order[::-1], query="Wet", algorithm="CDA").text


@pytest.mark.parametrize("algorithm", ["LIKELIHOOD", "MAX_MARGIN"])
def test_labels_that_break_a_hard_formula_are_reported_and_learning_goes_on(run, algorithm):
    theory = (
        "Cloud(t)\nRain(t)\nWet(t)\nRain(x) :- Cloud(x)\nRain(x) => Wet(x++).\nWet(x++) => Wet(x) v Rain(x).\n!Wet(x)"
    )
    status, out, err = run(f"{BASE} -alg {algorithm}", theory, "!Wet(0)\nWet(1)\n!Wet(2)\nCloud(3)\nWet(4)")
    assert status == 0
    assert "d.db:1:1: the labels break 1 grounding of the hard formula at t.mln:6:1" in err
    assert "!Wet(1) v Rain(0) v Wet(0)" in err
    assert pylomrf.Model.parse(out).theory.sentences[0].weight > 0


@pytest.mark.parametrize("rule", ["!Cloud(d) v Rain(d)", "Cloud(d) => (Cloud(d) => Rain(d))"])
def test_a_conclusion_is_hidden_however_it_is_written(run, rule):
    assert "hidden: Rain/1" in run(BASE, f"Cloud(day)\nRain(day)\nWet(day)\n{rule}\n!Rain(d) v Wet(d)")[2]


@pytest.mark.parametrize("algorithm", ["LIKELIHOOD", "CDA"])
def test_gaps_in_time_are_reported_once(run, algorithm):
    Path("e.db").write_text("Wet(1) Wet(2) !Wet(7)")
    command = f"wlearn -i t.mln -t d.db,e.db -ne Wet -alg {algorithm}"
    _, _, err = run(command, "Wet(day)\nWet(d) => Wet(d++)", "Wet(1) Wet(2) !Wet(5)")
    assert err.count("has gaps") == 1 and "training on d.db: t.mln:2:" in err


def test_unknown_evidence_is_summed_out(run):
    assert run(BASE, data=DATA + "?Cloud(C)")[0] == 0


@pytest.mark.parametrize(
    ("command", "files", "message"),
    [
        ("wlearn -i t.mln -t d.db", {}, "required: -ne"),
        (f"{BASE} -alg ADAGRADE", {}, "did you mean ADAGRAD"),
        (f"{BASE} -sigma 0", {}, "needs a positive number"),
        (f"{BASE} --l2 1", {}, "--l2 is for -alg LIKELIHOOD"),
        (f"{BASE} -o d.db", {}, "is also an input"),
        (f"{BASE} -owa Wet", {}, "cannot be hidden"),
        ("wlearn -i t.mln -t d.db -ne Wett/1", {}, "did you mean Wet"),
        ("wlearn -i t.mln -t e.db -ne Wet", {}, "cannot read e.db"),
        (BASE, {"data": "Cloud(A)"}, "no training file has an atom of Wet/1"),
        (BASE, {"data": "Cloud(A)\n?Wet(A)"}, "no atom of Wet/1 has a label"),
        (BASE, {"data": "Cloud(A)\nWet(A) 0.5"}, "d.db:2:1: a label"),
        (BASE, {"data": "Cloud(A)\nWet(A)\n!Wet(A)"}, "d.db:3:1"),
        (BASE, {"theory": "Cloud(day)\nWet(day)\nCloud(d) => Wet(d)."}, "no weight to learn"),
        (BASE, {"theory": THEORY + "Wet(d).\n!Wet(d)."}, "cannot all hold"),
    ],
)
def test_mistakes_are_named_and_nothing_is_lost(run, command, files, message):
    Path("out.mln").write_text("kept")
    status, _, err = run(command if " -o " in command else f"{command} -o out.mln", **files)
    assert status != 0 and message in err
    assert Path("out.mln").read_text() == "kept"
