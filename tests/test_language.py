"""What theories mean, each case against a value worked out by hand."""

import math

import pytest

import pylomrf
from pylomrf.logic.cnf import weighted_clauses


def sigmoid(weight):
    return 1 / (1 + math.exp(-weight))


def infer(theory, query, evidence="", **options):
    model = pylomrf.Model.parse(theory)
    return dict(pylomrf.marginals(model.ground(model.parse_evidence(evidence), query=query, **options)))


def clauses_of(sentence):
    model = pylomrf.Model.parse(f"A() B() C() D() P(d) Q(d) R(d, d)\n{sentence}")
    clauses = weighted_clauses(model.sentences[0], lambda type_name: ["X", "Y"])
    return {" v ".join(sorted(map(str, literals))).replace("()", ""): share for literals, share in clauses}


@pytest.mark.parametrize(
    ("sentence", "shares"),
    [
        ("3 A() => B() ^ C()", {"!A v B": 0.5, "!A v C": 0.5}),
        ("3 A() <=> B()", {"!A v B": 0.5, "!B v A": 0.5}),
        ("3 A() ^ B()", {"!A v !B": -1}),
        ("3 A() ^ B() ^ (C() v D())", {"!A v !B": -0.5, "C v D": 0.5}),
        ("3 A() ^ B() => A() ^ C()", {"!A v !B v C": 1}),
        ("3 A() ^ (A() v B())", {"A": 0.5, "A v B": 0.5}),
        ("3 A() v !A()", {}),
        ("3 A() => B() => C()", {"A v C": 0.5, "!B v C": 0.5}),
        ("3 Exist x P(x) ^ Q(x)", dict.fromkeys(["P(X) v P(Y)", "P(X) v Q(Y)", "P(Y) v Q(X)", "Q(X) v Q(Y)"], 0.25)),
        ("3 Exist x Forall y R(x, y)", {"R(X, y) v R(Y, y_1)": 1}),
        ("A() ^ B().", {"A": 1, "B": 1}),
        ("A() ^ (A() v B()).", {"A": 1}),
    ],
)
def test_division_of_weights(sentence, shares):
    assert clauses_of(sentence) == shares


@pytest.mark.parametrize(
    ("term", "value"),
    [("-7 / 2", -3), ("-7 % 3", -1), ("7 % -3", 1), ("2 + 3 * 2", 8), ("9 - 2 - 3", 4), ("succ(007)", 8), ("3--", 2)],
)
def test_arithmetic(term, value):
    result = infer(f"n = {{-9,...,9}}\nA(n)\nA({term}).", "A")
    assert [atom for atom, p in result.items() if p == 1] == [f"A({value})"]


def test_text_builtins_and_spelt_names():
    theory = "w = {Ab, Cd, AbCd}\nA(w)\nB(w)\nx != y ^ z = concat(x, y) ^ B(x) ^ B(y) => A(z).\n!substr(C, x) => !A(x)."
    assert infer(theory, "A", "B(Ab) B(Cd)") == {"A(Ab)": 0, "A(AbCd)": 1, "A(Cd)": 0.5}
    assert infer("n = {1, 2}\nA(n)\nNotEquals(x, 1) <=> A(x).", "A") == {"A(1)": 0, "A(2)": 1}


def test_constants_are_strings_and_come_in_natural_order():
    result = infer("n = {P10, 10, 007, P2, 7, -1}\nA(n)\nx = 7 => A(x).", "A")
    assert list(result) == ["A(-1)", "A(7)", "A(10)", "A(007)", "A(P2)", "A(P10)"]
    assert (result["A(7)"], result["A(007)"]) == (1, 0.5)


def test_a_declaration_may_take_a_builtins_name():
    theory = "n = {1, 2, 3}\nn succ(n)\nA(n)\nA(succ(1)).\n!A(1++)."
    assert infer(theory, "A", "3 = succ(1)") == {"A(1)": 0.5, "A(2)": 0, "A(3)": 1}


def test_world_assumptions():
    theory = "d = {X, Y}\nA(d)\nB(d)\nA(x) <=> B(x)."
    assert infer(theory, "A", "B(X)") == {"A(X)": 1, "A(Y)": 0}
    assert infer(theory, "A", "B(X)", owa="B/1") == {"A(X)": 1, "A(Y)": 0.5}
    assert infer(theory, "A") == {"A(X)": 0.5, "A(Y)": 0.5}
    assert infer(theory, "A", cwa="B/1") == {"A(X)": 0, "A(Y)": 0}
    assert infer(theory, "A", "?B(X)") == {"A(X)": 0.5, "A(Y)": 0}
    assert infer(theory, "A", "?B(X) B(X) !A(Y)") == {"A(X)": 1}
    assert infer(theory, "A", "!B(X) 0.9") == pytest.approx({"A(X)": 0.1, "A(Y)": 0})


HEADS = "d = {X, Y, Z}\ne = {U, W}\nH(d)\nK(d, e)\nA(e)\nB(d)\nd f(e)\n"


@pytest.mark.parametrize(
    ("rules", "query", "evidence", "expected"),
    [
        ("H(X) :- A(U).\nH(x) :- B(x).", "H", "A(U) B(Y)", [1, 1, 0]),
        ("H(f(y)) :- A(y).", "H", "A(U) X = f(U) Y = f(W)", [1, 0, 0.5]),
        ("H(f(y)) :- A(y).\nH(x) :- B(x).", "H", "A(U) A(W) B(Z) X = f(U)", [1, 0, 1]),
        ("H(f(y)) :- A(y).\nH(Z) :- B(Z).", "H", "A(U) B(Z) X = f(U)", [1, 0, 1]),
        ("H(f(U)) :- A(U).", "H", "A(U) A(W) X = f(U) Y = f(W)", [1, 0, 0.5]),
        ("K(X, y) :- A(y).\nK(x, W) :- B(x).", "K", "A(U) B(X) B(Y)", [1, 1, 0, 1, 0, 0]),
        ("K(f(y), U) :- A(y).", "K", "A(U) X = f(U)", [1, 0, 0.5, 0.5, 0.5, 0.5]),
        ("H(x) :- B(x).\nH(y) :- K(y, x).", "H", "B(X) K(Z, W)", [1, 0, 1]),
    ],
)
def test_completion_of_heads(rules, query, evidence, expected):
    assert list(infer(HEADS + rules, query, evidence).values()) == expected


def test_heads_with_arithmetic_may_overlap():
    theory = "n = {0,...,4}\nH(n)\nA(n)\nH(t + 1) :- A(t).\nH(t + 2) :- A(t)."
    assert list(infer(theory, "H", "A(1)").values()) == [0.5, 0, 1, 1, 0]


def test_forty_rules_for_one_head_stay_linear():
    rules = "\n".join(f"1 H(t) :- E(A{i}, t) ^ E(B{i}, t) ^ !E(C{i}, t)" for i in range(40))
    model = pylomrf.Model.parse(f"t = {{1, 2}}\nH(t)\nE(e, t)\n{rules}")
    assert dict(pylomrf.marginals(model.ground(["E(A7, 1)", "E(B7, 1)"], query="H"))) == {"H(1)": sigmoid(1), "H(2)": 0}
    unknown = model.ground(query="H")
    assert len(unknown.clauses) == 2 * (40 + 40 * 4 + 1)
    assert pylomrf.marginals(unknown).exact


def test_variables_of_closed_predicates_are_counted_not_listed():
    theory = "p = {1,...,100000}\nF(p, p)\nG(p)\nQ(p)\n0.00001 !F(x, y) ^ !G(y) ^ x != y => Q(x)"
    result = infer(theory, "Q", "F(1, 2) F(1, 3) G(3) G(4) ?F(2, 5)")
    assert result["Q(1)"] == pytest.approx(sigmoid(0.99996), abs=1e-10)
    assert result["Q(4)"] == pytest.approx(sigmoid(0.99998), abs=1e-10)


def test_comparisons_bound_the_join():
    model = pylomrf.Model.parse("t = {1,...,200000}\nQ(t)\n1 Q(s) ^ s < t ^ t =< s + 2 => Q(t)")
    assert len(model.ground(query="Q").clauses) == 2 * 200_000 - 3


def test_keys_of_wide_predicates_do_not_overflow():
    theory = "n = {0,...,65535}\nR(n, n, n, n, n)\nH(n, n, n, n, n)\nQ()\nR(a, b, c, d, e) => H(a, b, c, d, e).\n"
    theory += "1 R(a, b, c, d, e) ^ H(a, b, c, d, e) => Q()"
    assert infer(theory, "Q", "R(1,2,3,4,5) R(2,2,3,4,5) R(65535,2,3,4,5)") == {"Q()": pytest.approx(sigmoid(3))}


def test_an_empty_domain_has_no_groundings():
    assert infer("A(d)\nQ()\n5 A(x) v Q()\n1 Q()\nA(x) v !Q().", "Q,A") == {"Q()": pytest.approx(sigmoid(1))}
    assert infer("A(d)\nQ()\nQ() => Exist x A(x).", "Q") == {"Q()": 0}


def test_no_negative_weights_splits_a_clause_among_its_literals():
    rewrites = pylomrf.Rewrites(no_negative_weights=True)
    result = infer("d = {X}\nA(d) B(d) C(d)\n-3 A(x) v !B(x) v A(y) v C(x)", "A,B", cwa="C", rewrites=rewrites)
    assert result == pytest.approx({"A(X)": sigmoid(-2), "B(X)": sigmoid(1)})


def test_plain_clauses_have_no_auxiliary_atoms_and_the_same_answer():
    theory = "d = {X, Y, Z}\nH() A(d) B(d)\n0.7 H() :- A(x) ^ B(x)"
    model, plain = pylomrf.Model.parse(theory), pylomrf.Rewrites(plain_clauses=True)
    assert model.ground(query="H").atoms.auxiliary_count == 3
    assert model.ground(query="H", rewrites=plain).atoms.auxiliary_count == 0
    assert infer(theory, "H,A") == pytest.approx(infer(theory, "H,A", rewrites=plain))


def test_a_sentence_of_weight_zero_adds_no_constants():
    with pytest.warns(pylomrf.PylomrfWarning, match="<theory>:3:1.*weight 0"):
        assert infer("A(d)\n1 A(X)\n0 A(Y)", "A") == {"A(X)": pytest.approx(sigmoid(1))}


@pytest.mark.parametrize(
    "theory",
    [
        "d={X}\r\nA(d)\r\n0.5 A(x)// end",
        "d = {X}\rA(d) // old Mac\r.5 A(x)",
        "+5e-1 A(x) A(d) d = {X,}",
        "d = {\n X /* only */\n}\nA(d)\nA(d)\n0.5\xa0A (\tx\n)",
        "d = {X} A(d) 1. A(x) v x != x\n-.5 A(x) v x != X\n",
        "d = {X} A(d) 0.25 !!A(+x) 0.25 (A(x))",
        "d = {X} A(d) n = {3} B(n) 2 < n ^ !B(n) => B(n). 1.5 A(x) v 3 < 2\n-1 A(x)",
    ],
)
def test_theories_as_people_type_them(theory):
    assert infer(theory, "A") == {"A(X)": pytest.approx(sigmoid(0.5))}


@pytest.mark.parametrize(
    "evidence",
    [
        "B(1)\n2 = next(1)",
        "B(1) 2=next( 1 ).",
        "  B (1) 1.0 // sure\r\n\r\n2 = next(1) !B(2) B(1).",
        "/* a\nb */ !B(1) 0\n2\n=\nnext(1)\nB(2)\n0.0\n",
    ],
)
def test_evidence_as_people_type_it(evidence):
    assert infer("A(n)\nB(n)\nn next(n)\nB(x) => A(next(x)).", "A", evidence) == {"A(1)": 0.5, "A(2)": 1}


def test_a_bare_atom_after_its_declaration_is_a_sentence_and_is_written_back_as_one():
    model = pylomrf.Model.parse("A(d)\nRain()\nA(x)\nRain()\n(A(d))")
    assert [str(sentence) for sentence in model.theory.sentences] == ["A(x)", "Rain()", "A(d)"]
    assert pylomrf.Model.parse(str(model)).theory == model.theory


def test_includes_are_found_beside_the_including_file(tmp_path):
    (tmp_path / "rules").mkdir()
    (tmp_path / "main.mln").write_text('d = {X}\nA(d)\n#include "rules/first.mln"')
    (tmp_path / "rules/first.mln").write_text('1 A(x)\n#include "second.mln"')
    (tmp_path / "rules/second.mln").write_text("\ufeff0.5 A(X)", encoding="utf-8")
    result = pylomrf.marginals(pylomrf.Model.load(tmp_path / "main.mln").ground(query="A"))
    assert result["A(X)"] == pytest.approx(sigmoid(1.5))
