"""What the other tools' files mean, and what is refused."""

import math
from pathlib import Path

import pytest

import pylomrf
from tests.formats.cases import answers, run

pytestmark = pytest.mark.filterwarnings("ignore::pylomrf.PylomrfWarning")

PQ = "t = {A}\np(t)\nq(t)\nr(t)\n"


def load(dialect, theory, evidence="", query="p", **lists):
    Path("t.mln").write_text(theory, encoding="utf-8")
    Path("e.db").write_text(evidence, encoding="utf-8")
    return pylomrf.Problem.load("t.mln", "e.db", dialect=dialect, query=query, **lists)


def solved(*arguments, **options):
    return answers(load(*arguments, **options).ground)


def chance(odds):
    return pytest.approx(1 / (1 + math.exp(-odds)))


def test_pracmln_keeps_a_weight_whole_and_alchemy_divides_it(files):
    theory = PQ + "2 p(x) <=> q(x)\n1 p(x)"
    assert solved("pracmln", theory, query="q")["q(A)"] == pytest.approx(0.676, abs=5e-4)
    assert solved("alchemy", theory, query="q")["q(A)"] == pytest.approx(0.607, abs=5e-4)


@pytest.mark.parametrize(
    ("dialect", "formula", "expected"),
    [
        ("pracmln", "p(x) ^ q(x) v r(x).", 1),  # p ^ (q v r)
        ("pracmln", "p(?x) ^ q(?x) v r(?x).", 3 / 5),
        ("alchemy", "p(x) ^ q(x) v r(x).", 3 / 5),
        ("alchemy", "q(x) <=> r(x) => p(x).\nq(x).\n!r(x).", 1 / 2),  # q <=> (r => p)
        ("pracmln", "EXIST y (q(y)) => p(x).\nt = {B}\nq(B).", 1),  # the quantifier covers its bracket only
        ("alchemy", "exist y q(y) => p(x).\nt = {B}\nq(B).\n!q(A).", 1 / 2),
        ("tuffy", "q(x), r(x) => p(x).", 4 / 7),
        ("pracmln", "log(3)*2/2 p(x)", 3 / 4),
        ("pracmln", "$w = logx(0.25)\n$w p(x)", 1 / 5),
        ("pracmln", "logx(0) p(x)", 0),
        ("alchemy", "1e0 p(x) ^\n  q(x)\nq(x).", 1 / (1 + math.exp(-1))),
    ],
)
def test_precedence_and_weights(dialect, formula, expected, files):
    assert solved(dialect, PQ + formula)["p(A)"] == pytest.approx(expected)


def test_the_default_worlds(files):
    theory, evidence = "p(t)\nq(t)\n9 q(x) => p(x)\n0 p(B)", "q(A)"
    assert solved("alchemy", theory, evidence)["p(B)"] == 0.5
    for dialect in "tuffy", "pracmln":
        assert solved(dialect, theory, evidence)["p(B)"] == pytest.approx(2 / 3, abs=1e-3)
        assert solved(dialect, theory, evidence, cwa="q")["p(B)"] == 0.5
    assert solved("tuffy", theory.replace("q(t)", "*q(t)"), evidence)["p(B)"] == 0.5


def test_marked_arguments(files):
    theory = "a = {X}\nb = {U, V, W}\np(a, b!)\n"
    assert solved("alchemy", theory)["p(X,U)"] == pytest.approx(1 / 3)
    assert solved("pracmln", theory.replace("!", "?"))["p(X,U)"] == pytest.approx(1 / 4)
    assert solved("alchemy", "a = {X, Y}\nb = {U, V, W}\np(a!, b!)")["p(X,U)"] == pytest.approx(1 / 6)


def test_templates(files):
    assert solved("alchemy", PQ + "2 *q(x) ^ p(x)")["p(A)"] == chance(2)
    assert solved("pracmln", PQ + "2 p|q(?x)", query="p,q") == {"p(A)": chance(2), "q(A)": chance(2)}
    # Each of the two copies gives half the weight to the clause without x.
    assert solved("alchemy", PQ + "t = {B}\n2 q(+x) ^ (p(A) v r(A))", "!r(A)")["p(A)"] == chance(2)
    unique = load("pracmln", "t = {A, B, C}\np(t)\n#unique{+?x, +?y}\n1 p(+?x) ^ p(+?y)")
    assert list(map(str, unique.model.theory.sentences)) == ["1 p(A) ^ p(B)", "1 p(A) ^ p(C)", "1 p(B) ^ p(C)"]


def test_tuffys_priors_weights_and_conditions(files):
    assert solved("tuffy", "p(t)\n1 p(x)", '0.2 p("anna")\np(Bob)')["p(anna)"] == chance(1 + math.log(0.25))
    found = solved("tuffy", "*score(t, float_)\np(t)\nw: !score(x, w) v p(x)", "score(A, 1.5)\nscore(B, -2)")
    assert found == {"p(A)": chance(1.5), "p(B)": chance(-2)}
    found = solved("tuffy", "*n(i)\np(i)\n2 n(x), [x < 3 AND x <> 1] => p(x)", "n(1)\nn(2)\nn(3)")
    assert found == {"p(1)": 0.5, "p(2)": chance(2), "p(3)": 0.5}


def test_alchemys_functions_and_quoted_constants(files):
    theory = 'p(w)\nw next(w)\nq(w)\n2 q(x) ^ substr("b,", x) => p(next(x))'
    found = solved("alchemy", theory, 'q("a b, c")\nq(Z)\n"d(e)" = next("a b, c")\nZ = next(Z)')
    assert found == {'p("a b, c")': 0.5, 'p("d(e)")': chance(2), "p(Z)": 0.5}


def test_atoms_are_reported_in_their_own_spelling_and_can_be_queried(files, capsys):
    files(t_mln="likes(who, what)\n1 likes(x, y)", e_db='!likes(ann, "green tea")\n!likes(Bo, Rum)')
    assert run("infer --dialect tuffy -i t.mln -e e.db -q likes(x,y)") == 0
    assert capsys.readouterr().out == 'likes(Bo,"green tea") 0.7310586\nlikes(ann,Rum) 0.7310586\n'
    assert run("infer --dialect tuffy -i t.mln -e e.db -q likes(x,Rum) --format csv") == 0
    assert capsys.readouterr().out == "predicate,arg1,arg2,value,standard_error\nlikes,ann,Rum,0.7310586,0.0\n"
    assert run("infer --dialect tuffy -i t.mln -e e.db -q likes -r e.db") == 1
    capsys.readouterr()
    assert run("check --dialect tuffy -i t.mln -e e.db -q likes") == 0
    assert "likes(who, what)" in capsys.readouterr().out


@pytest.mark.parametrize(
    ("dialect", "line", "evidence", "message"),
    [
        ("alchemy", "-2:20 p(x)", "", "t.mln:5:1: a utility has no counterpart"),
        ("alchemy", "1 p(x) * (f(x) = 2)", "", "t.mln:5:.* hybrid model"),
        ("alchemy", '#include "more.cpp"', "", r"t.mln:5:1: a linked C\+\+ function"),
        ("alchemy", "", "p(A) 0.2", "e.db:1:1: .* hybrid model"),
        ("alchemy", "1 succ(x) v p(x)", "", "t.mln:5:3: the predicate succ is not declared"),
        ("alchemy", "1 p(q(x))", "", "t.mln:5:5: the function q is not declared"),
        ("alchemy", "1,5 p(x)", "", "t.mln:5:1: write a weight with a decimal point"),
        ("tuffy", "p(x) :- q(x).", "", "t.mln:5:6: a Datalog rule"),
        ("tuffy", "p(x) := q(x).", "", "t.mln:5:6: a scoping rule"),
        ("tuffy", "*p(t)", "", "p/1 cannot be both closed"),
        ("pracmln", "count(p(x) | x) = 2", "", "t.mln:5:1: a count constraint"),
        ("pracmln", "P(p(A)) = 0.3", "", "t.mln:5:1: a constraint on a probability"),
        ("pracmln", "", "q(A)\n0.2 p(A)", "e.db:2:1: fuzzy or soft evidence"),
        ("pracmln", "1 p(A) ^ q(A) v r(A)", "", "t.mln:5:1: v binds tighter"),
        ("pracmln", "log(0) p(x)", "", r"t.mln:5:1: .* write logx\(0\)"),
        ("pracmln", "1+print(1) p(x)", "", "t.mln:5:1: a weight holds numbers"),
        ("pracmln", "1 p(x)", "p(A)\n---\nq(A)", "2 databases"),
    ],
)
def test_what_has_no_counterpart_is_refused(dialect, line, evidence, message, files):
    with pytest.raises(pylomrf.InputError, match=message):
        load(dialect, PQ + line, evidence).ground()


@pytest.mark.parametrize(
    ("theory", "evidence", "hint"),
    [
        ("*Friends(person, person)\nP(person)", "", "--dialect tuffy"),
        ("P(t)\n1 P(?x)", "", "--dialect pracmln"),
        ("P(t!)", "", "--dialect alchemy"),
        ("P(t)", 'P("a")', "--dialect alchemy"),
        ("P(t)", "0.2 P(A)", "--dialect tuffy"),
        ("P(t)", "predicate,arg1,value\nP,A,1", "convert --from csv"),
        ("// domain declarations\n\n// predicate declarations\nP(t)\n\n// formulas\n1 P(A)", "", "--dialect pracmln"),
        ("P(t)\n1 P(x) & P(y)", "", None),
    ],
)
def test_a_foreign_file_gets_a_hint(theory, evidence, hint, files, capsys):
    files(t_mln=theory, e_db=evidence)
    run("infer -i t.mln -e e.db -q P")
    message = capsys.readouterr().err
    assert hint in message if hint else "dialect" not in message


def test_a_query_atom_is_read_in_the_grammar_of_its_theory(files):
    theory = "t = {ann, bob}\np(t)\n1 p(?x)"
    assert solved("pracmln", theory, query="p(ann)") == {"p(ann)": chance(1)}
    assert list(solved("pracmln", theory, query="p(?x)")) == ["p(ann)", "p(bob)"]
    with pytest.raises(pylomrf.InputError, match="anne is no constant of the type t; did you mean ann"):
        solved("pracmln", theory, query="p(anne)")
