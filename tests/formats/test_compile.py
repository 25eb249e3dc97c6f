from pathlib import Path

import pytest

import pylomrf
from pylomrf.compiling import compile_theory, diff
from tests.formats.cases import answers, random_case, run

pytestmark = pytest.mark.filterwarnings("ignore::pylomrf.PylomrfWarning")

PLAIN = "p = {X, Y}\nA(p)\nB(p)\nC(p)\nR(p, p)\n"
RULES = """mode = {On, Off, Broken}
Push(t)
Pull(t)
Set(mode, t)
Is(mode, t)
Set(m, t) => Is(m, t).
2 Set(On, t) :- Push(t)
1 Set(Off, t) :- Pull(t)
"""


def body(text, **options):
    """The lines after the declarations, without comments."""
    compiled = compile_theory(pylomrf.Model.parse(text), **options)
    last = compiled.replace("// Clauses", "// Formulas").partition("// Formulas")[2]
    return {line for line in last.splitlines() if line and not line.startswith("//")}


def test_the_layout_is_lomrfs():
    model = pylomrf.Model.parse("n = {1,...,3}\nP(n, n)\nn f(n, n)\n2 P(x, f(x, y)) => P(x++, +y)")
    assert compile_theory(model, cnf=True, declare_domains=True) == (
        "// Domains\nn = { 1,2,3 }\n\n// Predicate definitions\nP(n,n)\n\n// Function definitions\nn f(n,n)\n\n"
        "// Clauses\n// Source formula: 2.0 P(x,f(x, +y)) => P(succ(x),+y)\n\n2 !P(x,f(x, +y)) v P(succ(x),+y)\n\n"
    )


@pytest.mark.parametrize(
    ("sentence", "options", "expected"),
    [
        ("3 A(x) ^ B(x) ^ (C(x) v R(x, x))", {}, {"-1.5 !A(x) v !B(x)", "1.5 C(x) v R(x,x)"}),
        ("-0.75 A(x)", {}, {"0.75 !A(x)"}),
        ("Exist y R(x, y).", {}, {"R(x,X) v R(x,Y)."}),
        ("A(x) ^ B(x).", {}, {"A(x).", "B(x)."}),
        ("2 A(x) ^ B(x)\nC(x).", {"weights": "remove_soft"}, {"A(x) ^ B(x)", "C(x)."}),
        ("2 A(x) => B(x)\nC(x).", {"weights": "remove_all"}, {"!A(x) v B(x)", "C(x)"}),
        ("1 A(x) v !A(x)", {}, set()),
    ],
)
def test_clauses(sentence, options, expected):
    assert body(PLAIN + sentence, cnf=True, **options) == expected


def test_the_three_completions():
    axiom = "Set(m,t) => Is(m,t)."
    assert body(RULES) == {"Push(t) => Is(On,t).", "Pull(t) => Is(Off,t)."}
    assert body(RULES, completion="standard") == {axiom, "Set(On,t) <=> Push(t).", "Set(Off,t) <=> Pull(t)."}
    assert body(RULES, completion="decomposed") == {
        *(axiom, "2 Push(t) => Set(On,t)", "1 Pull(t) => Set(Off,t)"),
        *("Set(On,t) => Push(t).", "Set(Off,t) => Pull(t).", "!Set(Broken,t)."),
    }


def test_simplification_keeps_the_instances_that_no_head_covers():
    assert body(RULES + "1 !Set(m, t) => !Is(m, t)") >= {"1 !(m = On) ^ !(m = Off) => !Is(m,t)"}


def test_dropped_weights_are_reported():
    with pytest.warns(pylomrf.PylomrfWarning, match="2 soft rules hard and drops the weights"):
        body(RULES)


def test_exist_over_an_empty_domain_is_refused():
    with pytest.raises(pylomrf.InputError, match=r"2:1: .* the type p, which has no constants"):
        body("A(p)\nExist x A(x).", cnf=True)


def test_functions_become_predicates_and_return():
    model = pylomrf.Model.parse("P(a)\na f(b)\n1 P(f(x)) v !P(y)")
    flat = compile_theory(model, functions="eliminate", prefix="Fn")
    assert "Fnf(a,b)\n" in flat and "1 P(funcRetVar0) v !P(y) v !Fnf(funcRetVar0,x)\n" in flat
    assert not diff(
        model, pylomrf.Model.parse(compile_theory(pylomrf.Model.parse(flat), functions="introduce", prefix="Fn"))
    )
    with pytest.raises(pylomrf.InputError, match="is positive"):
        body("AUXf(a, b)\n1 AUXf(x, y)", functions="introduce")


@pytest.mark.parametrize("cnf", [False, True])
@pytest.mark.parametrize("seed", range(40))
def test_marginals_survive_compiling(seed, cnf):
    case = random_case(seed)
    try:
        text = compile_theory(case.model, completion="decomposed", cnf=cnf, declare_domains=True)
    except pylomrf.TooLargeError:
        pytest.skip("the clausal form is too large")
    compiled = case._replace(model=pylomrf.Model.parse(text))
    if expected := answers(case.ground):
        assert answers(compiled.ground) == pytest.approx(expected, abs=1e-9)


def test_diff_ignores_names_and_order_and_has_its_headings_right(files, capsys):
    Path("new").mkdir()
    Path("new/b.mln").write_text(PLAIN + "1 B(q) v !R(p, q)\n0.5 C(x)\n!A(x).")
    files(a_mln=PLAIN + "1 R(x, y) => B(y)\n0.25 C(x)")
    assert run("diff -i a.mln,new/b.mln") == 0
    assert Path("a-b").read_text() == (
        "\nKB 1 (a.mln) does not contain the following clauses:\n\n0.5 C(x)\n!A(x).\n"
        "\nKB 2 (new/b.mln) does not contain the following clauses:\n\n0.25 C(x)\n"
    )
    assert run("diff -i a.mln,a.mln -p same") == 0
    assert Path("same-a-a").read_text() == "" and "KBs are identical!" in capsys.readouterr().err


def test_diff_tells_apart_clauses_that_link_their_variables_differently():
    first, second = (pylomrf.Model.parse(f"{PLAIN}1 R(x, y) v R({ends})") for ends in ("y, z", "z, y"))
    assert diff(first, second).only_first == ["1 R(x,y) v R(y,z)"]


def test_dynamic_built_ins(files, capsys):
    files(t_mln="n = {1,...,3}\nP(n)\nIsEven(x) <=> P(x).", more_py="def IsEven(n):\n    return int(n) % 2 == 0\n")
    assert run("infer -i t.mln -q P -dynamic more.py") == 0
    assert capsys.readouterr().out == "P(1) 0.0\nP(2) 1.0\nP(3) 0.0\n"
    assert run("compile -i t.mln -cnf -dynamic more.py") == 0
    assert "!IsEven(x) v P(x)." in capsys.readouterr().out
    assert run("compile -i t.mln -dynamic more.jar") == 1
    assert "def IsEven" in capsys.readouterr().err


def test_the_output_is_never_the_input(files):
    files(t_mln=RULES)
    assert run("compile -i t.mln -o t.mln") == 1
    assert Path("t.mln").read_text() == RULES


def test_a_theory_does_not_differ_from_its_own_clauses():
    model = pylomrf.Model.parse("t = {A, B}\nP(t)\nQ(t)\nH(t)\n1 H(x) :- P(x)\nH(A) :- Q(A).")
    text = pylomrf.compile_theory(model, completion="decomposed", cnf=True, declare_domains=True)
    assert "(x = A)" in text and not diff(model, pylomrf.Model.parse(text))
