"""Comparing two results, and one result with its model."""

import itertools
import json
import math
import random
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

import pylomrf
from pylomrf.checking.comparison import compare
from pylomrf.checking.crosscheck import cross_check
from pylomrf.checking.plots import plot_comparison
from tests.random_networks import network_of, random_clauses

OLD = "P(B) 0.45\nP(A) 0.9\nQ(A,10) 4.9995e-05\n"
NEW = "P(A) 0.6\nP(B) 0.55\nQ(A, 10) 0.0\n"
LAMP = """time = {0,...,3}
On(time)
Starts(time)
Press(time)
On(t) => On(t++).
!On(t) ^ !Starts(t) => !On(t++).
Starts(t) => On(t++).
1.5 Starts(t) :- Press(t)
!On(0).
"""
MODEL = "-i t.mln -e e.db -q On/1"
LAMP_FILES = {"t_mln": LAMP, "e_db": "Press(1)"}


def world(*values):
    return "".join(f"On({time}) {value}\n" for time, value in enumerate(values))


def test_figures_of_two_files(run):
    status, out, _ = run("compare a --json b", a=OLD, b=NEW)
    report = json.loads(out)
    assert (status, report["version"], report["compared"], report["beyond"], report["largest"]) == (1, 1, 3, 2, 0.3)
    assert report["mean"] == pytest.approx((0.3 + 0.1 + 4.9995e-05) / 3)
    assert [pair["atom"] for pair in report["worst"]] == ["P(A)", "P(B)", "Q(A,10)"]
    assert report["flips"] == [{"atom": "P(B)", "first": 0.45, "second": 0.55}]
    out = run("compare a b --threshold 0.6 --top 1")[1]
    assert "flip at 0.6: 1 atom (P(A))" in out and "0.9000  0.6000      0.3000" in out and "P(B)" not in out


def test_the_tolerance_is_inclusive(run):
    assert run("compare a b", a="P(A) 0.55", b="P(A) 0.5")[0] == 0
    assert run("compare a b --tolerance 0.049")[0] == 1
    assert run("compare a a --tolerance 0")[0] == 0


def test_missing_atoms(run):
    status, out, _ = run("compare a b", a="P(A) 0.5\nP(B) 0.01", b="P(C) 0.3\nP(A) 0.5")
    assert status == 1 and "Only in A: 1 atom (P(B))" in out and "Only in B: 1 atom (P(C))" in out
    assert run("compare a b --missing ignore")[0] == 0
    report = json.loads(run("compare a b --missing zero --json")[1])
    assert (report["compared"], report["largest"], report["only_in_first"]) == (3, 0.3, [])
    assert run("compare a b --missing ignore", b="P(Z) 0.5")[0] == 1


def test_another_spelling_is_pointed_out(run):
    status, out, _ = run("compare a b", a="P(A) 0.5\nsmokes(anna) 0.1", b="P(A) 0.5\nSmokes(Anna) 0.1")
    assert status == 1 and "smokes(anna) in A and Smokes(Anna) in B are spelt differently" in out


def test_an_empty_file_agrees_only_with_a_world_that_has_nothing_true(run):
    assert run("compare a b", a="", b="P(A) 0.001")[0] == 1
    assert run("compare a b", b="P(A) 0")[0] == 0
    assert run("compare a b", b="P(A) 1")[0] == 1
    assert "neither result has any atom" in run("compare a a")[2]


@pytest.mark.parametrize("true_only", ["P(A) 1\nP(C) 1\n", "P(A)\nP(C)\n", 'P("A")\nP("C")\n'])
def test_a_map_file_may_list_true_atoms_alone(run, true_only):
    assert run("compare a b", a=true_only, b="P(A) 1\nP(B) 0\nP(C) 1")[0] == 0
    status, out, _ = run("compare b a", b="P(A) 1\nP(B) 1\nP(C) 0")
    assert status == 1 and "Different: 2 atoms (P(B), P(C))" in out.replace('"', "")


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("compare a", "give two result files"),
        ("compare a a a", "give two result files"),
        (f"compare a a {MODEL}", "give two result files"),
        ("compare a a -q On/1", "needs -i"),
        ("compare a -i t.mln", "at least one query predicate"),
        ("compare a nowhere", "cannot read nowhere"),
        ("compare a t.mln", "t.mln:1:1: expected an atom and its value"),
        ("compare a a --tolerance -1", "not negative"),
        ("compare a a --plot a.jpg", "must end in .png"),
        ("compare a x.svg --plot x.svg", "also an input"),
        (f"compare a {MODEL} -inferType map", "a:1:1: a MAP result has only 1 and 0"),
    ],
)
def test_errors_exit_with_2(run, command, message):
    status, out, err = run(command, a=OLD, x_svg=OLD, **LAMP_FILES)
    assert (status, out) == (2, "") and message in err
    assert Path("x.svg").read_text() == OLD


def test_mutated_files_give_a_report_or_an_error(run):
    rng = random.Random(0)
    for _ in range(100):
        text = list(OLD)
        for _ in range(rng.randint(1, 3)):
            text[rng.randrange(len(text))] = rng.choice(["", *'()\n ,.-e"/*[019\0é'])
        status, out, err = run("compare a b", a="".join(text), b=NEW)
        assert err.startswith("error: a:") if status == 2 else "The results" in out


def test_marginals_against_the_model(run):
    started = 1 / (1 + math.exp(-1.5))
    command = f"compare {MODEL} -r a --json"
    report = json.loads(run(command, a=world(0.0, 0.0, 0.5, 0.8), **LAMP_FILES)[1])
    assert report["largest"] == pytest.approx(started - 0.5) and report["costs"] is None
    assert Path("a").read_text() == world(0.0, 0.0, 0.5, 0.8)
    for kind in "lomrf", "csv", "json":
        run(f"infer {MODEL} -r a --format {kind}")
        assert run(f"{command} --tolerance 1e-7")[0] == 0


def test_map_is_judged_by_cost(run):
    assert run(f"compare a {MODEL}", a="On(2)\nOn(3)", **LAMP_FILES)[0] == 0
    status, out, _ = run(f"compare a {MODEL}", a=world(0, 0, 0, 0))
    assert status == 1 and "Cost of A: 1.5\nCost of B: 0, proven optimal" in out
    for tie in world(0, 0, 0, 0), world(0, 0, 1, 1):
        assert run(f"compare a {MODEL}", a=tie, t_mln=LAMP + "1.5 !On(3)")[0] == 0
    assert run(f"compare a {MODEL}", a=world(0, 0, 1))[0] == 1


def test_broken_hard_clauses_are_named(run):
    status, out, _ = run(f"compare a {MODEL}", a=world(0, 0, 1, 0), **LAMP_FILES)
    assert status == 1 and "A breaks 1 clause of t.mln:5:1: On(t) => On(t++).\n  !On(2) v On(3)\n" in out
    # No clause over the file's own atoms is false here, but no value of the hidden Starts(0) will do.
    costs = json.loads(run(f"compare a {MODEL} --json --tolerance 100", a=world(0, 1, 1, 1))[1])["costs"]
    assert [(b["clause"], b["where"]) for b in costs["broken"]] == [("!On(1) v On(0) v Starts(0)", "t.mln:6:1")]


@pytest.mark.parametrize("seed", range(30))
def test_costs_against_brute_force(seed):
    network = network_of(random_clauses(seed, atoms=8, count=16, hard_share=0.35))
    network = replace(network, query=network.query[:4])
    given = np.random.default_rng(seed).random(4) < 0.5
    worlds = [np.array([*given, *rest]) for rest in itertools.product([False, True], repeat=4)]
    lowest = min(network.clauses.costs(world).sum() for world in worlds)
    costs = cross_check({f"X({atom})": int(value) for atom, value in enumerate(given)}, network).costs
    assert bool(costs.broken) == math.isinf(lowest) and costs.first_proven
    if not costs.broken:
        assert costs.first == pytest.approx(lowest) and costs.excess >= 0


def test_results_and_mappings_are_compared_too():
    result = pylomrf.marginals(pylomrf.Model.parse("Rain()\n1 Rain()").ground(query="Rain"))
    assert compare(result, {"Rain": 0.7}).largest == pytest.approx(1 / (1 + math.exp(-1)) - 0.7)
    assert compare({"P(A, B)": 1}, {"P(A,B)": 1, "P(A,C)": 0}).only_in_second == ["P(A,C)"]
    with pytest.raises(pylomrf.InputError, match="from 0 to 1 for Rain"):
        compare(result, {"Rain": math.nan})


def test_the_plot_has_the_atoms_in_natural_order():
    figure = plot_comparison(compare({"P(10)": 0.1, "P(9)": 0.9}, {"P(9)": 0.8, "P(10)": 0.3}))
    assert [list(line.get_ydata()) for line in figure.axes[0].lines] == [[0.9, 0.1], [0.8, 0.3]]


def test_plots_are_repeatable_and_names_stay_text(run):
    pictures = []
    for _ in range(2):
        assert run("compare $\\x$ b --plot p.svg", **{"$\\x$": 'P("$\\y$") 0.3', "b": 'P("$\\y$") 0.3'})[0] == 0
        pictures.append(Path("p.svg").read_bytes())
    assert pictures[0] == pictures[1] and b"<svg" in pictures[0]
    assert run("compare a b --plot p.png", a="P(Z) 0.3")[0] == 1 and Path("p.png").stat().st_size
