"""Each slip is made in a correct theory, and must be found there and nowhere else."""

import itertools
import random
import warnings

import pytest

import pylomrf
from pylomrf.checking.report import check
from pylomrf.checking.slips import ground_with_warnings
from pylomrf.checking.spelling import spelling_slips
from pylomrf.checking.survey import Survey

THEORY = """time = {0,...,7}
Happens(event, time)
HoldsAt(fluent, time)
InitiatedAt(fluent, time)
TerminatedAt(fluent, time)
fluent lit(room)
event press(room)
event enter(room)

InitiatedAt(f, t) => HoldsAt(f, t++).
TerminatedAt(f, t) => !HoldsAt(f, t++).
HoldsAt(f, t) ^ !TerminatedAt(f, t) => HoldsAt(f, t++).
!HoldsAt(f, t) ^ !InitiatedAt(f, t) => !HoldsAt(f, t++).

2 InitiatedAt(lit(r), t) :- Happens(press(r), t) ^ Happens(enter(r), t - 1)
2 TerminatedAt(lit(r), t) :- Happens(Blackout, t)
!HoldsAt(f, 0).
!InitiatedAt(f, 0).
"""
FACTS = """Happens(Press_Hall, 0)
Happens(Enter_Hall, 1)
Happens(Press_Hall, 2)
Happens(Blackout, 5)
"""
EVIDENCE = "Lit_Hall = lit(Hall)\nPress_Hall = press(Hall)\nEnter_Hall = enter(Hall)\n" + FACTS
ENDING = "2 TerminatedAt(lit(r), t) :- Happens(Blackout, t)"
WITH_NEXT = (
    THEORY.replace("t++).", "u).")
    .replace(" => ", " ^ Next(u, t) => ")
    .replace("time = {0,...,7}", "Next(time, time)")
    .replace("t - 1", "t")
)
NEXT = "".join(f"Next({t + 1}, {t})\n" for t in range(7))


def slips(theory=THEORY, evidence=EVIDENCE, query="HoldsAt/2", **flags):
    model = pylomrf.Model.parse(theory)
    found = check(model, model.parse_evidence(evidence), query=query, **flags).slips
    with warnings.catch_warnings(record=True) as warned:
        warnings.simplefilter("always")
        ground_with_warnings(model, model.parse_evidence(evidence), query=query, **flags)
    assert [str(w.message) for w in warned] == [str(slip) for slip in found if slip.likely]
    return found


def only_likely(*arguments, **flags):
    (slip,) = (slip for slip in slips(*arguments, **flags) if slip.likely)
    return slip


def test_correct_theories_have_no_slip():
    assert slips() == []
    assert slips(owa="InitiatedAt/2,TerminatedAt/2", cwa="Happens/2") == []
    assert slips(query="HoldsAt,InitiatedAt,TerminatedAt") == []
    assert slips(WITH_NEXT.replace("enter(r)", "press(r)"), EVIDENCE + NEXT) == []


def test_event_predicate_without_facts():
    slip = only_likely(evidence=EVIDENCE.replace(FACTS, ""))
    assert (slip.kind, slip.where.line) == ("open-by-default", 15)
    assert "Happens/2" in slip.problem and "-cwa Happens/2" in slip.remedy
    for flag in "cwa", "owa":
        assert not any(slip.likely for slip in slips(evidence=EVIDENCE.replace(FACTS, ""), **{flag: "Happens/2"}))


def test_event_predicate_in_bare_clauses():
    theory = "time = {0,1}\nHappens(event, time)\nOn(time)\n1 !Happens(Press, t) v On(t)"
    assert only_likely(theory, "", "On").kind == "open-by-default"
    assert slips(theory + "\n-2 Happens(e, t)", "", "On") == []
    (unnamed,) = slips(theory.replace("Happens", "Near").replace("event", "thing"), "", "On")
    assert (unnamed.kind, unnamed.likely) == ("open-by-default", False)


def test_any_input_of_a_temporal_theory():
    theory = THEORY.replace("!HoldsAt(f, 0).", "Start(time)\nStart(t) => !HoldsAt(f, t).")
    assert only_likely(theory).problem.startswith("Start/1 has no facts")


def test_a_hidden_cause_is_only_a_possible_slip():
    (slip,) = slips("p = {A}\nFlu(p)\nCough(p)\n1 Flu(x) => Cough(x)", "", "Cough")
    assert (slip.kind, slip.likely) == ("open-by-default", False)


def test_one_fact_closes_a_head():
    slip = only_likely(evidence=EVIDENCE + "!InitiatedAt(Lit_Hall, 0)")
    assert slip.kind == "closed-head" and "-owa InitiatedAt/2" in slip.remedy
    theory = THEORY.replace("!InitiatedAt(f, 0).", "")
    assert slips(theory, EVIDENCE + "!InitiatedAt(Lit_Hall, 0)", owa="InitiatedAt/2") == []


@pytest.mark.parametrize("condition", ["Happens(Blackout, t)", "HoldsAt(lit(r), t)"])
def test_implication_for_a_rule(condition):
    theory = THEORY.replace(ENDING, f"2 {condition} => TerminatedAt(lit(r), t)")
    slip = only_likely(theory)
    assert (slip.kind, slip.where.line) == ("implication", 16)
    assert "TerminatedAt(Lit_Hall,3)" in slip.problem and "TerminatedAt(lit(r), t) :-" in slip.remedy
    assert slips(theory + "3 !TerminatedAt(f, t)") == []
    assert slips(theory + f"TerminatedAt(lit(r), t) => {condition}.") == []
    assert slips(theory.replace(f"2 {condition} =>", f"2 {condition} <=>")) == []


def test_implication_beside_rules():
    slip = only_likely(THEORY + "1 Happens(enter(r), t) => InitiatedAt(lit(r), t)")
    assert (slip.kind, slip.where.line) == ("implication", 19)
    assert "cannot make InitiatedAt(Lit_Hall,1) true" in slip.problem


def test_an_ordinary_implication_is_only_a_possible_slip():
    (slip,) = slips("Rain(day)\nWet(day)\n2 Rain(d) => Wet(d)", "Rain(Mon) !Rain(Tue)", "Wet")
    assert (slip.kind, slip.likely) == ("implication", False) and slip.problem.endswith("Wet(Tue)")


def test_clause_dropped_at_the_first_time_point():
    theory = THEORY.replace("!InitiatedAt(f, 0).", "")
    slip = only_likely(theory)
    assert (slip.kind, slip.where.line) == ("free-head", 15)
    assert "InitiatedAt(Lit_Hall,0): t - 1 is not in the type time for t = 0" in slip.problem
    model = pylomrf.Model.parse(theory)
    assert pylomrf.marginals(model.ground(model.parse_evidence(EVIDENCE), query="HoldsAt"))["HoldsAt(Lit_Hall,1)"] > 0.2
    (harmless,) = slips(theory, EVIDENCE.replace("Happens(Press_Hall, 0)", ""))
    assert (harmless.kind, harmless.likely) == ("free-head", False)


def test_a_free_head_that_cannot_matter_is_no_slip():
    assert slips(THEORY.replace("Happens(Blackout, t)", "Happens(Blackout, t - 1)")) == []


def test_missing_mapping():
    slip = only_likely(evidence=EVIDENCE + "Lit_Lab = lit(Lab)\nPress_Lab = press(Lab)\nHappens(Press_Lab, 4)")
    assert slip.kind == "free-head" and "InitiatedAt(Lit_Lab,4): enter(Lab) has no mapping" in slip.problem


def test_missing_mapping_of_the_head():
    theory = THEORY.replace("TerminatedAt(lit(r), t) :-", "TerminatedAt(f, t) :-")
    lab = EVIDENCE + "Press_Lab = press(Lab)\nEnter_Lab = enter(Lab)\nHappens(Press_Lab, 4)\n"
    assert slips(theory, lab) == []
    (slip,) = slips(theory, lab + "Happens(Enter_Lab, 3)")
    assert (slip.kind, slip.likely, slip.where.line) == ("unmapped-head", False, 15)
    assert slip.problem.startswith("lit(Lab) has no mapping")


def test_missing_mapping_for_a_variable_of_the_body():
    theory = "Near(sensor, room)\nAlarm(room)\nOn(event)\nevent beep(sensor)\nAlarm(r) :- Near(s, r) ^ On(beep(s))."
    evidence = "B1 = beep(S1) Near(S1, Hall) !Near(S2, Lab) Near(S3, Lab) On(B1)"
    assert "Alarm(Lab): beep(S3) has no mapping" in only_likely(theory, evidence, "Alarm").problem


def test_effect_without_any_rule():
    assert only_likely(THEORY.replace(ENDING, "")).kind == "open-by-default"
    slip = only_likely(THEORY.replace(ENDING, ""), owa="TerminatedAt/2")
    assert slip.kind == "free-head" and "no rule defines them" in slip.problem


def test_fluent_that_no_head_matches():
    found = slips(THEORY + "fluent = {Heating}")
    assert [(slip.kind, slip.likely) for slip in found] == [("free-head", True)] * 2
    assert "InitiatedAt(Heating,1)" in found[0].problem


@pytest.mark.parametrize("odd", ["Blakout", "Blackuot", "Blackoutt", "Blackoit", "BlackOut", "Black_out", "Pres_Hall"])
def test_misspelt_constant(odd):
    slip = only_likely(evidence=EVIDENCE + f"Happens({odd}, 3)")
    assert (slip.kind, slip.where.line) == ("misspelling", 8) and slip.problem.startswith(odd)
    assert slips(THEORY + f"event = {{Blackout, {odd}}}", EVIDENCE + f"Happens({odd}, 3)") == []


def test_constant_misspelt_in_the_theory():
    slip = only_likely("event = {Blackout}\n" + THEORY.replace("Blackout", "Blakout"))
    assert (slip.kind, slip.where.line) == ("misspelling", 17)


@pytest.mark.parametrize(
    ("names", "count"),
    [("Anna Ana", 1), ("Åsa Åas", 1), ("RoomA RoomB", 0), ("Room1 Room2 Room12", 0), ("Bob Rob", 0), ("S_a S_b", 0)],
)
def test_lookalikes_in_the_evidence_are_possible_at_most(names, count):
    found = slips("P(thing)\nQ(thing)\n1 P(x) <=> Q(x)", " ".join(f"P({name})" for name in names.split()), "Q")
    assert [(slip.kind, slip.likely) for slip in found] == [("misspelling", False)] * count


@pytest.mark.parametrize("hidden", ["Risky", "NextUp"])
def test_a_hidden_predicate_about_events_is_no_input(hidden):
    theory = f"Seen(event)\n{hidden}(event)\nAlarm(event)\n1 Seen(e) => {hidden}(e)\n1 {hidden}(e) => Alarm(e)"
    assert not [slip for slip in slips(theory, "Seen(Fire)", "Alarm") if slip.likely]


def test_among_many_names_a_lookalike_is_chance():
    theory, crowd = "P(thing)\nQ(thing)\n1 P(x) <=> Q(x)\n1 Q(Maria)", "".join(f"P(N{n})" for n in range(1001))
    assert [slip.likely for slip in slips(theory, "P(Mario)", "Q")] == [True]
    assert [slip.likely for slip in slips(theory, "P(Mario)" + crowd, "Q")] == [False]


def test_lookalikes_are_those_one_edit_apart():
    def distance(a, b):
        table = [[i + j for j in range(len(b) + 1)] for i in range(len(a) + 1)]
        for i, j in itertools.product(range(1, len(a) + 1), range(1, len(b) + 1)):
            table[i][j] = min(table[i - 1][j] + 1, table[i][j - 1] + 1, table[i - 1][j - 1] + (a[i - 1] != b[j - 1]))
            if i > 1 and j > 1 and a[i - 2 : i] == b[j - 2 : j][::-1]:
                table[i][j] = min(table[i][j], table[i - 2][j - 2] + 1)
        return table[-1][-1]

    model, rng, near = pylomrf.Model.parse("P(thing)\nQ(thing)\n1 P(x) <=> Q(x)"), random.Random(1), 0
    for _ in range(150):
        a, b = ("".join(rng.choices("ab", k=rng.randint(4, 5))) for _ in range(2))
        survey = Survey(model.sentences, model.database([f"P({a.title()})", f"P({b.title()})"], "Q"))
        found = list(spelling_slips(survey, (), thorough=True))
        assert len(found) == (distance(a, b) == 1), (a, b)
        near += len(found)
    assert near > 20


def test_numbers_spelt_in_two_ways():
    found = slips(evidence=EVIDENCE + "Happens(Blackout, 03)")
    assert (found[0].kind, found[0].likely, found[0].where.line) == ("number-spelling", True, 8)
    assert "03 beside 3" in found[0].problem
    padded = slips("On(time)\nAt(time)\n1 On(t) <=> On(t++)\nOn(08).", "At(08) At(09) At(10)", "On")
    assert "never gives 08, 09" in padded[0].problem and padded[0].likely


def test_swapped_arguments():
    found = slips(WITH_NEXT + "time = {0,...,7}", EVIDENCE + NEXT + "Happens(3, Blackout)")
    assert found[0].likely and "time holds integers, but also Blackout" in found[0].problem


def test_gaps_in_time():
    slip = slips(THEORY.replace("time = {0,...,7}", ""))[0]
    assert (slip.kind, slip.likely) == ("time-gap", True)
    assert slip.problem.endswith("it lacks 3") and "time = {0,...,5}" in slip.remedy
    assert slips("time = {0, 10, 20}\nOn(time)\nOn(0).\n1 On(t) <=> On(t + 10)", "", "On") == []
    (uneven,) = slips("time = {0, 10, 40}\nOn(time)\n1 On(t)", "", "On")
    assert (uneven.kind, uneven.likely) == ("time-gap", False) and "at 20" in uneven.problem


def test_missing_next_fact():
    slip = only_likely(WITH_NEXT, EVIDENCE + NEXT.replace("Next(4, 3)", ""))
    assert slip.kind == "time-gap" and "no Next fact leads to 4, so HoldsAt(Lit_Hall,4)" in slip.problem


@pytest.mark.parametrize(("theory", "more"), [(THEORY, ""), (WITH_NEXT, NEXT)])
def test_no_initial_state(theory, more):
    theory = theory.replace("!HoldsAt(f, 0).", "")
    slip = only_likely(theory, EVIDENCE + more)
    assert slip.kind == "no-initial-state" and "!HoldsAt(Lit_Hall,0)" in slip.remedy
    for state in "HoldsAt(Lit_Hall, 0)", "?HoldsAt(Lit_Hall, 0)", "HoldsAt(Lit_Hall, 0) 0.3", "!HoldsAt(Lit_Hall, 1)":
        assert "no-initial-state" not in [slip.kind for slip in slips(theory, EVIDENCE + more + state)]


def test_a_smoother_needs_no_initial_state_and_friends_are_no_clock():
    (slip,) = slips("time = {0,...,3}\nOn(time)\n1 On(t) <=> On(t++)", "", "On")
    assert (slip.kind, slip.likely) == ("no-initial-state", False)
    theory = "Knows(p, p)\nSmokes(p)\nKnows(x, y) => (Smokes(x) <=> Smokes(y))."
    assert slips(theory, "Knows(Ada, Ben) Knows(Ben, Cleo)", "Smokes") == []
    assert slips(theory, "Knows(1, 2) Knows(1, 3)", "Smokes") == []


def test_query_without_atoms():
    slip = only_likely(evidence="", cwa="Happens/2")
    assert slip.kind == "empty-domain" and "mappings for lit" in slip.remedy


@pytest.mark.parametrize(
    ("addition", "cause"),
    [
        ("Owns(pet)\n1 Owns(p) <=> HoldsAt(f, t)", "the type pet has no constants"),
        ("event leave(room)\n1 Happens(leave(r), t) => !HoldsAt(lit(r), t)", "the function leave has no mappings"),
        ("1 Happens(e, t) => Happens(e, t++)", "all its predicates are closed"),
        ("Noisy(time)\n1 Happens(e, t) <=> Noisy(t)", "no chain of formulas links it to the query"),
        ("1 Happens(Storm, t) => !HoldsAt(f, t)", "the evidence has no Happens(Storm, t)"),
        ("1 HoldsAt(f, t) => HoldsAt(f, t + 100)", "decided already or has a term without a value"),
    ],
)
def test_formula_that_never_grounds(addition, cause):
    (slip,) = slips(THEORY + addition)
    assert (slip.kind, slip.likely, slip.where.line) == ("never-grounds", False, 19 + addition.count("\n"))
    assert slip.problem.endswith(cause)


def test_a_hard_formula_over_the_evidence_is_a_check_that_passed():
    assert slips(THEORY + "Happens(Blackout, t) => t > 2.") == []
