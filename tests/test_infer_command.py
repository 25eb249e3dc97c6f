"""`lomrf infer` as a script sees it."""

import os
import shlex
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from pylomrf.cli.main import main

ROOT = Path(__file__).parent.parent
BASIC = "infer -i theory.mln -e evidence.db -q On/1"
MARGINALS = "On(1) 0.7310586\nOn(2) 0.0\nOn(10) 0.5\n"
COMMAND = [sys.executable, "-m", "pylomrf"]

posix_only = pytest.mark.skipif(os.name != "posix", reason="needs POSIX files and signals")


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("theory.mln").write_text("n = {10, 2, 1, 3}\nOn(n)\nCue(n)\n1 Cue(x) => On(x)\n!On(2).\n")
    Path("evidence.db").write_text("Cue(1)\nOn(3)\n")
    Path("old.result").write_text("earlier")


def test_results_go_to_standard_output_and_the_summary_to_standard_error(capsys):
    assert main(BASIC.split()) == 0
    out, err = capsys.readouterr()
    assert out == MARGINALS
    assert "3 atoms" in err
    assert "by elimination" in err
    assert "Marginals: exact" in err


@pytest.mark.parametrize(
    ("flags", "expected"),
    [
        ("-inferType MAP", "On(1) 1\nOn(2) 0\nOn(10) 0\n"),
        ("-inferType map -mapOutput positive", "On(1) 1\n"),
        (
            "--inference-type map --map-type ILP --map-output-type positive -ilpSolver gurobi -ilpRounding mws",
            "On(1) 1\n",
        ),
        ("-mapType ilp -satHardUnit -satHardPriority -noNegatedUnit -noNegWeights", MARGINALS),
        ("-samples 10 -pSA 0.1 -pBest 0.2 -saTemperature 0.3 -maxFlips 0 -maxTries 2 -targetCost 1", MARGINALS),
        ("-numSolutions 3 -tabuLength 4 -unitProp no -lateSA TRUE -cwa Cue/1 --seed=3", MARGINALS),
        (
            "--num-samples 5 --probability-simulated-annealing .1 --probability-best-search .1 --maximum-flips 5 "
            "--simulated-annealing-temperature .1 --maximum-tries 1 --target-cost 0 --number-of-solutions 1 "
            "--tabu-length 1 --use-unit-propagation 1 --late-simulated-annealing 0 --sat-hard-unit --sat-hard-priority "
            "--eliminate-negative-weights --eliminate-negated-unit --ilp-solver ojalgo --ilp-rounding roundup",
            MARGINALS,
        ),
    ],
)
def test_lomrfs_flags(flags, expected):
    assert main(f"{BASIC} {flags} -r old.result".split()) == 0
    assert Path("old.result").read_text() == expected


@pytest.mark.parametrize(
    ("flags", "engine"),
    [("--engine mcsat", "MC-SAT"), ("-inferType map -mapType mws", "MaxWalkSAT"), ("--engine ilp", "ILP")],
)
def test_a_named_engine_runs(flags, engine, capsys):
    assert main(f"{BASIC} {flags}".split()) == 0
    assert f"by {engine}" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        ("-infrType map", "did you mean -inferType?"),
        ("-inferType marginl", "did you mean marginal?"),
        ("-samples -3", "positive whole number"),
        ("-pBest 1", "between 0 and 1"),
        ("-inferType map --engine mcsat", "cannot do MAP"),
        ("-inferType map -mapType ilp --engine mws", "disagree"),
        ("-e evidence.bd", "did you mean evidence.db?"),
        ("-q Of/1", "not declared"),
        ("-dynamic plugin.jar", "Python"),
        ("-r theory.mln", "also an input"),
        ("-r ./evidence.db", "also an input"),
        ("-r missing/out", "no folder"),
    ],
)
def test_a_refusal_loses_nothing(flags, words, capsys):
    before = {path: path.read_text() for path in Path().iterdir()}
    assert main(f"{BASIC} -r old.result {flags}".split()) > 0
    assert words in capsys.readouterr().err
    assert {path: path.read_text() for path in Path().iterdir()} == before


def test_a_file_that_is_not_utf8_is_named(capsys):
    Path("evidence.db").write_bytes("Cue(1)\n// café\n".encode("latin-1"))
    assert main(BASIC.split()) == 1
    assert "evidence.db:2: this is not UTF-8" in capsys.readouterr().err


def test_both_spellings_of_an_accent_are_one_name(capsys):
    Path("evidence.db").write_text("Cue(Zo\u00eb)\n!On(Zoe\u0308)\nCue(Zoe\u0308y)\n", encoding="utf-8")
    assert main(BASIC.split()) == 0
    assert capsys.readouterr().out.partition("On(Z")[2] == "o\u00eby) 0.7310586\n"


def test_help_and_version(capsys):
    assert [main(words) for words in (["--help"], ["infer", "-h"], ["infer", "-v"], ["infr"])] == [0, 0, 0, 2]
    out, err = capsys.readouterr()
    assert "with no effect here" in out
    assert "did you mean infer?" in err


@pytest.mark.parametrize("verb", ["slearn", "supervision"])
def test_lomrfs_other_verbs_are_declined(verb, capsys):
    assert main([verb, "-i", "theory.mln"]) == 2
    assert "not available in pylomrf" in capsys.readouterr().err


@posix_only
def test_a_linked_result_keeps_its_link_and_its_permissions():
    Path("link").symlink_to("old.result")
    Path("old.result").chmod(0o600)
    assert main(f"{BASIC} -r link".split()) == 0
    assert Path("link").is_symlink()
    assert (Path("old.result").read_text(), Path("old.result").stat().st_mode & 0o777) == (MARGINALS, 0o600)


@posix_only
def test_standard_output_by_name_adds_to_a_redirected_file():
    subprocess.run(f"{shlex.join(COMMAND)} {BASIC} -r /dev/stdout >> old.result", shell=True, check=True)
    assert Path("old.result").read_text() == "earlier" + MARGINALS


@posix_only
def test_ctrl_c_leaves_no_partial_file():
    script = (
        "import os, signal, threading; from pylomrf.cli.main import program; from pylomrf.inference import mcsat\n"
        "signal.signal(signal.SIGINT, signal.default_int_handler)\n"  # a background job inherits it as ignored
        "threading.Timer(1.5, os.kill, (os.getpid(), signal.SIGINT)).start(); program()"
    )
    words = f"{BASIC} --engine mcsat -samples 9000000000 -r old.result".split()
    done = subprocess.run([sys.executable, "-c", script, *words], capture_output=True, text=True, timeout=120)
    assert (done.returncode, done.stderr.splitlines()[-1]) == (128 + signal.SIGINT, "error: interrupted")
    assert sorted(map(str, Path().iterdir())) == ["evidence.db", "old.result", "theory.mln"]
    assert Path("old.result").read_text() == "earlier"


def test_exact_inference_leaves_the_heavy_packages_alone():
    heavy = {"numba", "networkx", "pandas", "matplotlib", "scipy.optimize", "scipy.sparse.csgraph", "tqdm"}
    script = f"import sys, scipy.sparse; heavy = {heavy} - set(sys.modules)\n"  # older ones bring csgraph along
    script += f"from pylomrf.cli.main import main; main({BASIC.split()}); print(heavy & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", script], text=True).endswith("set()\n")


def test_the_readmes_example(capsys):
    for name in "kb", "evidence":
        shutil.copytree(ROOT / name, name)
    readme = (ROOT / "README.md").read_text()
    command = next(line for line in readme.splitlines() if ".venv/bin/lomrf " in line)
    assert main(command.partition(".venv/bin/lomrf ")[2].split()) == 0
    assert "HoldsAt(Wet,10) 0.9820948\n" in capsys.readouterr().out
