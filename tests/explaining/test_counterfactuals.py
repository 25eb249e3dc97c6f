"""Every figure is checked by really taking the rule out of the theory, and solving again."""

import random
import re
import warnings
from dataclasses import replace
from itertools import product

import numpy as np
import pytest

import pylomrf
from pylomrf.explaining.explain import explain
from pylomrf.logic.cnf import weighted_clauses
from pylomrf.logic.syntax import And, Atom, Not, Or, Rule, Variable, free_variables
from pylomrf.logic.typecheck import typed
from tests import random_theories
from tests.test_random_theories import random_model

STORY = """time = {0,...,7}
fluent = {Open, Cold}
event = {Push, Pull, Draught, Lock}
Happens(event, time)
HoldsAt(fluent, time)
InitiatedAt(fluent, time)
TerminatedAt(fluent, time)
InitiatedAt(f, t) => HoldsAt(f, t++).
TerminatedAt(f, t) => !HoldsAt(f, t++).
HoldsAt(f, t) ^ !TerminatedAt(f, t) => HoldsAt(f, t++).
!HoldsAt(f, t) ^ !InitiatedAt(f, t) => !HoldsAt(f, t++).
!HoldsAt(f, 0).
1.5 InitiatedAt(Open, t) :- Happens(Push, t)
0.3 InitiatedAt(Open, t) :- Happens(Draught, t) ^ !Happens(Lock, t - 1)
0.9 TerminatedAt(Open, t) :- Happens(Pull, t)
TerminatedAt(Cold, t) :- Happens(Lock, t).
2 InitiatedAt(Cold, t) :- HoldsAt(Open, t) ^ Happens(Draught, t)
0.7 Happens(Draught, t) => (HoldsAt(Open, t) <=> HoldsAt(Cold, t))
"""
EVENTS = "Happens(Push,1) Happens(Draught,1) Happens(Lock,2) Happens(Pull,3) Happens(Draught,4) Happens(Draught,6)"
STORY_OPTIONS = {"query": "HoldsAt", "cwa": "Happens"}


def taken_out(model, line, binding):
    """The theory in which the sentence on this line makes an exception for this binding."""
    sentences = list(model.theory.sentences)
    (number,) = (n for n, sentence in enumerate(sentences) if sentence.where.line == line)
    content = sentences[number].content
    skip = Atom("Skip", tuple(map(Variable, binding)))
    changed = Rule(content.head, And((content.body, Not(skip)))) if isinstance(content, Rule) else Or((content, skip))
    types = {v.name: v.type for v in free_variables(typed(sentences[number], model.theory).formula)}
    sentences[number] = replace(sentences[number], content=changed)
    predicates = {**model.theory.predicates, skip.signature: tuple(types[name] for name in binding)}
    theory = replace(model.theory, sentences=tuple(sentences), predicates=predicates)
    return pylomrf.Model(theory), f"\nSkip({','.join(binding.values())})"


def solved_without(model, facts, atom, line, binding, **options):
    changed, fact = taken_out(model, line, binding)
    return pylomrf.marginals(changed.ground(changed.parse_evidence(facts + fact), **options))[atom]


@pytest.mark.parametrize("atom", ["HoldsAt(Open,5)", "HoldsAt(Cold,7)", "HoldsAt(Open,2)"])
def test_each_listed_figure_is_what_solving_again_gives(atom):
    model = pylomrf.Model.parse(STORY)
    found = explain(model, model.parse_evidence(EVENTS), atom, top=100, **STORY_OPTIONS)
    assert found.exact and found.searched_all and found.influences
    for item in found.influences:
        again = solved_without(model, EVENTS, atom, item.rule.line, item.rule.binding, **STORY_OPTIONS)
        assert item.without == pytest.approx(again, abs=1e-9)
        assert item.change == pytest.approx(found.value - again, abs=1e-9)


def test_no_rule_that_moves_the_atom_more_is_left_out():
    model, atom = pylomrf.Model.parse(STORY), "HoldsAt(Cold,7)"
    found = explain(model, model.parse_evidence(EVENTS), atom, top=4, **STORY_OPTIONS)
    changes = [
        abs(found.value - solved_without(model, EVENTS, atom, line, {"t": str(t)}, **STORY_OPTIONS))
        for line, t in product(range(13, 19), (1, 2, 3, 4, 6))
    ]
    assert [abs(item.change) for item in found.influences] == pytest.approx(sorted(changes)[::-1][:4])


def test_deleting_the_line_of_a_rule_that_fires_once_gives_the_same_figure():
    model, atom = pylomrf.Model.parse(STORY), "HoldsAt(Open,2)"
    found = explain(model, model.parse_evidence(EVENTS), atom, **STORY_OPTIONS)
    (item,) = (item for item in found.influences if item.rule.line == 13)
    shorter = pylomrf.Model.parse(STORY.replace(item.rule.formula, ""))
    assert item.without == pytest.approx(pylomrf.marginals(shorter.ground(EVENTS.split(), **STORY_OPTIONS))[atom])
    assert (item.rule.binding, item.rule.facts) == ({"t": "1"}, ("Happens(Push,1)",))


@pytest.mark.parametrize("seed", range(25))
def test_random_theories(seed):
    rng = random.Random(seed)
    model = random_model(rng)
    facts, options = random_theories.evidence(rng), {"query": random_theories.OPEN, "cwa": random_theories.CLOSED}
    with warnings.catch_warnings(action="ignore"):
        try:
            result = pylomrf.marginals(model.ground(model.parse_evidence(facts), **options))
        except pylomrf.UnsatisfiableError:
            return
        atom = max(result, key=lambda name: abs(result[name] - 0.5) * rng.random())
        found = explain(model, model.parse_evidence(facts), atom, **options)
        assert found.value == pytest.approx(result[atom], abs=1e-12)
        network = result.network
        try:
            pylomrf.marginals(network.given(np.array([2 * network.atoms.index(atom) + (found.value > 0.5)])))
            assert not found.forced
        except pylomrf.UnsatisfiableError:
            assert found.forced and (found.chain or found.cases)
        for item in found.influences:
            if item.rule.file == "<evidence>":
                lines = facts.split("\n")
                del lines[item.rule.line - 1]
                again = pylomrf.marginals(model.ground(lines, **options))[atom]
            else:
                sentence = next(s for s in model.sentences if s.where.line == item.rule.line)
                clauses = weighted_clauses(sentence, random_theories.DOMAINS.get)
                if len(clauses) != 1 or clauses[0].share != 1 or re.search("Exist|Forall", str(sentence)):
                    continue  # an exception in the text would change its clauses
                again = solved_without(model, facts, atom, item.rule.line, item.rule.binding, **options)
            assert item.without == pytest.approx(again, abs=1e-8)


@pytest.mark.parametrize("weight", [40, 900, -900])
def test_heavy_weights_do_not_underflow(weight):
    model = pylomrf.Model.parse(f"A()\nB()\n{weight} A()\n1 A() => B()\n0.5 !B()")
    (first, *_) = explain(model, None, "A()").influences
    assert first.rule.line == 3
    assert first.without == pytest.approx(solved_without(model, "", "A()", 3, {}, query="A"))


def test_a_fact_with_a_probability_is_taken_out_as_if_its_line_were_deleted():
    model = pylomrf.Model.parse(STORY)
    found = explain(model, ["Happens(Pull,3)", "Happens(Push, 1) 0.8"], "HoldsAt(Open,2)", **STORY_OPTIONS)
    (item,) = (item for item in found.influences if item.rule.file == "<evidence>")
    assert (item.rule.formula, item.rule.line, item.without) == ("Happens(Push,1) 0.8", 2, pytest.approx(0))


def test_a_rule_that_the_evidence_needs_has_no_counterfactual():
    model = pylomrf.Model.parse(STORY)
    facts = ["Happens(Push,1)", "HoldsAt(Open,2)", "Happens(Pull,3)"]
    found = explain(model, facts, "HoldsAt(Open,5)", **STORY_OPTIONS)
    assert [item.rule.line for item in found.influences] == [15]


def test_negative_weights_are_rewritten_as_for_infer():
    model = pylomrf.Model.parse("p = {X}\nA(p)\nB(p)\n-2 A(x) v B(x)\n0.5 A(x)")
    options = {"query": "A", "rewrites": pylomrf.Rewrites(no_negative_weights=True)}
    first, second = explain(model, None, "A(X)", **options).influences
    assert first.rule.clauses == ("1 !A(X)", "1 !B(X)")
    assert second.without == pytest.approx(solved_without(model, "", "A(X)", 5, {"x": "X"}, **options))


def test_a_wide_network_gets_estimates_with_their_errors():
    people = [f"P{n}" for n in range(34)]
    model = pylomrf.Model.parse(
        "Knows(p, p)\nTired(p)\nIll(p)\n0.02 Knows(x,y) ^ Ill(x) => Ill(y)\n2 Tired(x) => Ill(x)"
    )
    facts = "\n".join([*(f"Knows({a},{b})" for a, b in product(people, people) if a != b), "Tired(P3)"])
    found = explain(model, model.parse_evidence(facts), "Ill(P3)", top=1, samples=400)
    (item,) = found.influences
    assert not (found.exact or found.searched_all) and item.rule.facts == ("Tired(P3)",)
    assert item.without == pytest.approx(0.5, abs=0.02) and 0 < item.standard_error < 0.02  # 0.5 by symmetry
