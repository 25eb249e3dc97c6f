"""Forced atoms, the cost of a flip, and the command."""

import json
from pathlib import Path

import numpy as np
import pytest

import pylomrf
from pylomrf.cli.main import main
from pylomrf.explaining.explain import explain
from tests.explaining.test_counterfactuals import EVENTS, STORY, STORY_OPTIONS

ROOT = Path(__file__).parents[2]
GREENHOUSE = ["-i", str(ROOT / "kb/greenhouse.mln"), "-e", str(ROOT / "evidence/greenhouse.db"), "-q", "HoldsAt/2"]


def test_a_long_run_of_inertia_is_one_link():
    model = pylomrf.Model.parse(STORY.replace("...,7", "...,3000").replace("1.5 ", "").replace("Push, t)", "Push, t)."))
    found = explain(model, ["Happens(Push,10)"], "HoldsAt(Open, 2500)", **STORY_OPTIONS)
    assert found.forced and found.value == 1 and found.chain_is_whole and len(found.chain) == 4
    cause, run = next(link for link in found.chain if link.rule.facts == ("Happens(Push,10)",)), found.chain[-1]
    assert cause.last == "InitiatedAt(Open,10)"
    assert (run.first, run.last, run.count, run.rule.line) == ("HoldsAt(Open,12)", "HoldsAt(Open,2500)", 2489, 10)
    assert "HoldsAt(Open,12) ... HoldsAt(Open,2500), 2,489 atoms in all" in str(found)


def test_a_chain_passes_through_auxiliary_atoms():
    model = pylomrf.Model.parse("p = {X, Y}\nA(p)\nB(p)\nC()\nC() :- A(x) ^ B(x).\n!A(X).\n!B(Y).")
    found = explain(model, None, "C()")
    assert [link.last for link in found.chain] == ["!A(X)", "!B(Y)", "!C()"]
    assert set(found.chain[-1].after) == {"!A(X)", "!B(Y)"}


def test_an_atom_that_only_a_case_analysis_forces():
    model = pylomrf.Model.parse("A()\nB()\nC()\nD()\nA() v B().\nA() => C().\nB() => C().\nC() v D() v A().")
    found = explain(model, None, "C()")
    assert found.forced and not found.chain and [rule.line for rule in found.cases] == [5, 6, 7]


def test_a_very_likely_atom_is_not_called_forced():
    found = explain(pylomrf.Model.parse("A()\n80 A()\n50 A()"), None, "A()")
    assert not found.forced and [item.log_odds_change for item in found.influences] == pytest.approx([80, 50])
    assert "raises its log odds by 80;" in str(found)


@pytest.mark.parametrize("atom", ["HoldsAt(Open,3)", "HoldsAt(Open,5)", "HoldsAt(Cold,7)", "InitiatedAt(Open,4)"])
def test_the_cost_of_a_flip_is_the_gap_to_the_best_world_with_the_other_value(atom):
    model = pylomrf.Model.parse(STORY)
    network = model.ground(EVENTS.split(), **STORY_OPTIONS)
    best, number = pylomrf.most_probable(network), network.atoms.index(atom)
    other = pylomrf.most_probable(network.given(np.array([2 * number + int(best.world[number])])))
    found = explain(model, EVENTS.split(), atom, task="map", top=100, **STORY_OPTIONS)
    assert found.exact and found.value == best.world[number]
    assert found.flip_cost == pytest.approx(other.cost - best.cost)
    assert found.flip_cost == pytest.approx(sum(payment.cost for payment in found.payments))


def test_a_flip_names_who_pays_and_who_saves():
    model = pylomrf.Model.parse("A()\nB()\nC()\n2 A()\n0.5 !B()\nA() <=> B().\n1 C()")
    found = explain(model, None, "A()", task="map")
    assert [(payment.rule.formula, payment.cost) for payment in found.payments] == [("2 A()", 2), ("0.5 !B()", -0.5)]
    assert (found.flip_cost, found.flipped_too) == (1.5, ("B()",))


def test_a_formula_is_shown_as_written():
    model = pylomrf.Model.parse("p = {X}\nA(p)\nB(p)\n1.50  B(x)=>A(x) // why\n0.5 A(x) v\n  B(x)")
    formulas = {item.rule.formula for item in explain(model, None, "A(X)").influences}
    assert formulas == {"1.50  B(x)=>A(x)", "0.5 A(x) v B(x)"}


def test_the_command_writes_text_and_json(capsys):
    assert main(["explain", "HoldsAt(Wet, 14)", *GREENHOUSE, "--json", "--top", "1"]) == 0
    found = json.loads(capsys.readouterr().out)
    (item,) = found["influences"]
    assert (found["version"], found["unlisted"], item["rule"]["line"]) == (1, 3, 22)
    assert main(["explain", *GREENHOUSE, "HoldsAt(Wet,14)"]) == 0
    text = capsys.readouterr().out
    assert f"without this rule {item['without']:.4f}" in text and "greenhouse.mln:22: 1.2 TerminatedAt" in text


@pytest.mark.parametrize(
    ("atom", "status", "words"),
    [
        ("Happens(Rain,7)", 0, "greenhouse.db:2"),
        ("Happens(Rain,8)", 0, "closed-world"),
        ("HoldsAt(Wett,8)", 1, "did you mean Wet?"),
        ("HoldsAt(Wet,99)", 1, "runs from 6 to 14"),
        ("HoldAt(Wet,8)", 1, "did you mean HoldsAt?"),
        ("HoldsAt(Wet)", 1, "takes 2 arguments"),
        ("!HoldsAt(Wet,8)", 1, "name one ground atom"),
        ("", 1, "name one ground atom"),
    ],
)
def test_given_and_wrong_atoms(atom, status, words, capsys):
    assert main(["explain", atom, *GREENHOUSE]) == status
    assert words in "".join(capsys.readouterr())


def test_an_atom_may_be_written_with_function_terms():
    model = pylomrf.Model.parse("Tall(person)\nperson father(person)\n1 Tall(x)")
    evidence = model.parse_evidence("Bob = father(Ann)\nCy = father(Bob)")
    assert explain(model, evidence, "Tall( father(father(Ann)) )").atom == "Tall(Cy)"
    with pytest.raises(pylomrf.InputError, match=r"no mapping for father\(Cy\)"):
        explain(model, evidence, "Tall(father(Cy))")


def test_an_accent_that_stands_apart_joins_its_letter():
    assert explain(pylomrf.Model.parse("p = {Zoë}\nTall(p)\n1 Tall(x)"), None, "Tall(Zoe\u0308)").atom == "Tall(Zoë)"


def test_an_explanation_replaces_another_but_never_a_result(tmp_path, capsys):
    flags = [*GREENHOUSE, "-r", str(output := tmp_path / "out")]
    for more in [], ["--json"], []:
        assert main(["explain", "HoldsAt(Wet,8)", *flags, *more]) == 0
    assert main(["infer", *flags]) == 0
    result = output.read_text()
    assert main(["explain", "HoldsAt(Wet,8)", *flags]) == 2
    assert "holds a result" in capsys.readouterr().err and output.read_text() == result
