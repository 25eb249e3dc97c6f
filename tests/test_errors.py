"""Bad input gets one message that says where and what."""

import random

import pytest

import pylomrf
from pylomrf.errors import Source
from pylomrf.formats import db

DECLARATIONS = "person = {Ann, Bob}\nSmokes(person)\nKnows(person, person)\nAge(person, years)\nperson boss(person)\n"


def run(sentences="", evidence="", query="Smokes/1", **options):
    model = pylomrf.Model.parse(DECLARATIONS + sentences)
    return pylomrf.marginals(model.ground(model.parse_evidence(evidence), query=query, **options))


def assert_refused(place, words, *arguments, **options):
    with pytest.raises(pylomrf.PylomrfError) as caught:
        run(*arguments, **options)
    assert str(caught.value).startswith(place)
    assert words in str(caught.value)


@pytest.mark.parametrize(
    ("sentence", "place", "words"),
    [
        ("1 Smoks(x)", "6:3", "did you mean Smokes?"),
        ("1 Knows(x)", "6:3", "takes 2 arguments, not 1"),
        ("1 Smokes(bos(x))", "6:10", "did you mean boss?"),
        ("1 Age(x, boss(x))", "6:10", "Age needs years"),
        ("1 Age(x, y) => Smokes(y)", "6:16", "y has type years in Age but type person in Smokes"),
        ("1 Smokes(x) v y < 3", "6:15", "y has no type"),
        ("1 Exist y Smokes(x)", "6:1", "binds nothing"),
        ("1 Smokes(x) => Smokes(x++)", "6:23", "x can be Ann"),
        ("1 Smokes(x).", "6:1", "not both"),
        ("Smokes(x) => Smokes(y)", "6:1", "needs a weight"),
        ("1,5 Smokes(x)", "6:2", "decimal point"),
        ("1e999 Smokes(x)", "6:1", "full stop"),
        ("1 Smokes(x) & Smokes(y)", "6:13", "written ^"),
        ("1 Smokes(x) -> Smokes(y)", "6:13", "written =>"),
        ("1 Smokes(x) V Smokes(y)", "6:13", "written v"),
        ("1 Smokes(x) and Smokes(y)", "6:13", "written ^"),
        ("1 smokes(x)", "6:3", "starts with a capital"),
        ("1 Smokes", "6:3", "needs brackets"),
        ("1 exists y Knows(x, y)", "6:3", "written Exist"),
        ("Person = {Cy}", "6:1", "starts with a small letter"),
        ("Likes(Person, Person)", "6:1", "not declared"),
        ('1 Smokes("Ann")', "6:10", "not quoted"),
        ("1 Age(x, 1.5)", "6:11", "decimal"),
        ("1 (Smokes(x) v Smokes(y)\n2 Smokes(x)", "6:3", "never closed"),
        ("1 Smokes(x))", "6:12", "no bracket is open"),
        ("1 Smokes(x) =>", "6:15", "the end of the file"),
        ("1 !Smokes(x) :- Knows(x, y)", "6:1", "one atom"),
        ("/* 1 Smokes(x)", "6:1", "never closed"),
        ("years = {9,...,0}", "6:10", "backwards"),
        ("years = {0,2,...,8}", "6:12", "steps of one"),
        ("years = {0,...,99999999999}", "6:10", "the limit is"),
        ("person = {Cy, dan}", "6:15", "did you mean Dan?"),
        ('#include "nowhere.mln"', "6:1", "no such file"),
        ("1 " + "(" * 51 + "Smokes(x)" + ")" * 51, "6:3", "more than 50 brackets"),
        ("1 " + "!" * 5000 + "Smokes(x)", "6:3", "nested more than"),
        ("1 " + " <=> ".join(["Smokes(x)"] * 30), "6:1", "the limit is"),
        ("years = {1,...,50}\n1 Exist y Age(Ann, y) ^ Age(Bob, y) ^ Smokes(x)", "7:1", "too large"),
        ("years = {1,...,9999}\n1 Age(x, a) ^ Age(x, b) ^ Age(x, c) => Smokes(x)", "7:1", "about 2.0e+12 groundings"),
    ],
)
def test_mistakes_in_a_theory(sentence, place, words):
    assert_refused(f"<theory>:{place}: ", words, sentence)


@pytest.mark.parametrize(
    ("evidence", "place", "words"),
    [
        ("Smokes(Ann)\n Knws(Ann, Bob)", "2:2", "did you mean Knows?"),
        ("Knows(Ann)", "1:1", "takes 2 arguments"),
        ("Ann = bos(Bob)", "1:1", "did you mean boss?"),
        ("Knows(Ann, bob)", "1:12", "did you mean Bob?"),
        ("Knows(Ann; Bob)", "1:7", "not a constant"),
        ("Age(Ann, 1.5)", "1:10", "plain integer"),
        ("Smokes(boss(Ann))", "1:8", "mapping"),
        ("Smokes(Ann\nSmokes(Bob)", "1:7", "never closed"),
        ("smokes(Ann)", "1:1", "capital"),
        ("Smokes(Ann) 1.5", "1:1", "between 0 and 1"),
        ("Smokes(Ann) 0,5", "1:13", "decimal point"),
        ("Smokes(Ann)\n0.5 Smokes(Bob)", "2:1", "after its atom"),
        ("?Smokes(Ann) 0.5", "1:1", "probability"),
        ("Smokes(Ann)\n!Smokes(Ann)", "2:1", "false here, but is given as true at <evidence>:1:1"),
        ("Smokes(Ann) 0.2\nSmokes(Ann) 0.3", "2:1", "probability 0.2"),
        ("Ann = boss(Bob)\nBob = boss(Bob)", "2:1", "boss(Bob) is mapped to Bob here"),
    ],
)
def test_mistakes_in_evidence(evidence, place, words):
    assert_refused(f"<evidence>:{place}: ", words, "", evidence)


def test_evidence_is_read_alike_in_blocks(monkeypatch):
    text = "P(A)\nB = f(A)\n!P(B)\n?Q()\nP(C) 0.25\nC = f(B)\nR(A, C)\n"
    whole = list(db.parse_evidence(Source("e.db", text)))
    monkeypatch.setattr(db, "BLOCK_ENTRIES", 2)
    assert list(db.parse_evidence(Source("e.db", text))) == whole
    for mistake in "P(a)", "P(A) 1.5":
        with pytest.raises(pylomrf.InputError, match=r"e\.db:8:"):
            db.parse_evidence(Source("e.db", text + mistake))


def test_mistakes_in_the_lists_of_predicates():
    assert_refused("-q Smoke/1", "did you mean Smokes?", query="Smoke/1")
    assert_refused("-owa Knows/1", "takes 2 arguments", owa="Knows/1")
    assert_refused("Smokes/1", "both closed", cwa="Smokes/1")
    assert_refused("-cwa Know/2", "leaves open", cwa="Know/2")
    with pytest.warns(pylomrf.PylomrfWarning, match="-cwa Other/2"):
        run(cwa="Knows/2,Age/2,Other/2")


def test_evidence_that_breaks_a_hard_formula():
    formula = "Knows(x, y) ^ Smokes(x) => Smokes(y)."
    facts = "Knows(Ann, Bob) Smokes(Ann) !Smokes(Bob)"
    assert_refused("<theory>:6:1", "Knows(Ann,Bob) is true, Smokes(Ann) is true, Smokes(Bob) is false", formula, facts)
    assert_refused("<theory>:6:1", "completion", "1 Smokes(x) :- Knows(x, y)", "Knows(Ann, Bob) Smokes(Bob)")


def test_a_broken_formula_of_closed_predicates_is_a_warning():
    with pytest.warns(pylomrf.PylomrfWarning, match=r"Knows\(Bob,Ann\) is false"):
        assert run("Knows(x, y) => Knows(y, x).", "Knows(Ann, Bob)")["Smokes(Ann)"] == 0.5


def test_a_contradiction_names_just_its_formulas_and_atoms():
    formulas = "Knows(x, x).\nSmokes(Ann) v Smokes(Bob).\nSmokes(x) => Smokes(y).\n!Smokes(Ann) v !Smokes(Bob)."
    with pytest.raises(pylomrf.UnsatisfiableError) as caught:
        run(formulas)
    message = str(caught.value)
    assert [f"<theory>:{line}:1" in message for line in (6, 7, 8, 9)] == [False, True, True, True]
    assert "for Smokes(Ann), Smokes(Bob)\n" in message


def test_a_contradiction_far_from_the_query_is_found_too():
    assert_refused("<theory>", "Knows(Ann,Bob)", "Knows(Ann, Bob).\nKnows(x, y) => Knows(y, x).\n!Knows(Bob, Ann).")


@pytest.mark.filterwarnings("ignore::pylomrf.PylomrfWarning")
@pytest.mark.parametrize("seed", range(8))
def test_mutated_input_gives_an_answer_or_a_message(seed):
    rng = random.Random(seed)
    theory = "years = {1,...,3}\n1.5 Age(x, y) ^ y++ > 2 => Exist z Knows(x, z) // c\nSmokes(boss(x)) :- !Age(x, 1)."
    evidence = "Ann = boss(Bob)\n!Age(Ann, 2) ?Knows(Ann, Bob)\nAge(Bob, 3) 0.5"
    pieces = [*'()!?.,=<>+-*/%^{}#"\n 0aA', " v ", ":-", "=>", "Exist ", "/*", "é", "\0", "1e5"]

    def mutated(text):
        at = rng.randrange(len(text))
        return text[:at] + rng.choice(["", *pieces]) + text[at + rng.randrange(3) :]

    outcomes = set()
    for _ in range(60):
        try:
            run(*rng.choice([(mutated(theory), evidence), (theory, mutated(evidence))]))
            outcomes.add("answer")
        except pylomrf.PylomrfError as error:
            assert str(error).startswith(("<theory>", "<evidence>"))
            outcomes.add("message")
    assert outcomes == {"answer", "message"}


def test_the_broken_one_among_similar_formulas_is_named():
    model = pylomrf.Model.parse("On(n)\n" + "".join(f"On({n}) => On({n + 1}).\n" for n in range(20)))
    with pytest.raises(pylomrf.UnsatisfiableError, match=r"On\(12\) is true, On\(13\) is false") as caught:
        model.ground(["On(12)", "!On(13)"], query="On")
    assert caught.value.where.line == 14
