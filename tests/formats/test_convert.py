"""What `convert` writes."""

import json
import resource
from pathlib import Path

import pytest

import pylomrf
from tests.formats.cases import run

THEORY = """time = {0,...,2}
Rain()
Wet(time)
Dry(time)
2 Wet(t) <=> Wet(t++)
1 Rain() ^ Wet(0)
Wet(t) ^ Wet(u) => t = u v Dry(t).
"""
EVIDENCE = "Smokes(Ann)\n!Friends(Ann, 007)\n?Rain()\nSmokes(Bo) 0.25\nEve = motherOf(Ann)\n"


def converted(source, target, flags=""):
    assert run(f"convert --from {source} --to {target} -i t.mln -e e.db -o out {flags}") == 0
    return {file.name: file.read_text(encoding="utf-8") for file in Path("out").iterdir()}


def test_tuffy_gets_clauses_and_tables(files):
    files(t_mln=THEORY, e_db="Dry(1)\nWet(2) 0.25")
    assert converted("lomrf", "tuffy", "-q Wet") == {
        "theory.mln": """Wet(time)
*Dry(time)
// IsSucc(x1, x2) says: x1 = x2++
*IsSucc(time, time)
// this stands for Rain()
Rain(unit)

1 !Wet(t) v Wet(value) v !IsSucc(value, t)
1 Wet(t) v !Wet(value) v !IsSucc(value, t)
-1 !Rain(Unit) v !Wet(0)
!Wet(t) v !Wet(u) v Dry(t) v t = u.
""",
        "evidence.db": "Dry(1)\n0.25 Wet(2)\nIsSucc(1, 0)\nIsSucc(2, 1)\n",
        "args": "-i theory.mln -e evidence.db -q Wet\n",
    }


def test_args_state_every_world(files):
    files(t_mln=THEORY, e_db="Dry(1)")
    assert converted("lomrf", "lomrf", "-q Wet")["args"].endswith("-q Wet/1 -cwa Dry/1 -owa Rain/0\n")
    assert converted("lomrf", "alchemy", "-q Wet")["args"].endswith("-q Wet -cw Dry -ow Rain\n")
    assert json.loads(converted("lomrf", "pracmln", "-q Wet")["args"])["cw_preds"] == ["Dry", "IsSucc"]


def test_lomrf_gets_what_it_reads_rightly(files):
    files(t_mln="p(t)\nq(t)\np(A) ^ q(A).\n1e-7 p(x) => q(y) v x != y\np(x)", e_db="0.5 q(A)\n0.75 p(B)")
    assert converted("tuffy", "lomrf", "-q p")["theory.mln"].partition("\n\n")[2] == (
        "P(A).\nQ(A).\n0.0000001 P(x) => Q(y) v !(x = y)\n(P(x))\n1.0986122886681096 P(B)\n"
    )


def test_names_change_one_to_one(files):
    files(t_mln="p(T)\nP(T)\n1 p(x') v P(x_)", e_db='p("the")\np(The)\np("=1+1")\nP("Zoë")\np("the ")')
    written = converted("alchemy", "lomrf", "-q p")
    assert written["theory.mln"] == "P_2(t)\nP(t)\n\n1 P_2(x__2) v P(x_)\n"
    assert written["evidence.db"] == "P_2(The_2)\nP_2(The)\nP_2(C_1_1)\nP(Zoe)\nP_2(The_)\n"
    assert written["names.csv"].splitlines()[:3] == [
        "kind,original,converted",
        "predicate,p/1,P_2/1",
        'constant,"""the""",The_2',
    ]
    files(t_mln="P(t)", e_db="")
    assert converted("alchemy", "lomrf")["names.csv"] == "kind,original,converted\n"


def test_constants_that_nothing_mentions_are_kept(files):
    files(t_mln="t = {A, B}\nP(t)\n1 P(A)", e_db="?P(C)")
    assert converted("lomrf", "tuffy", "-q P")["evidence.db"] == "Known_t(B)\nKnown_t(C)\n"
    assert "t = {A, B, C}" in converted("lomrf", "pracmln", "-q P")["theory.mln"]


def test_databases_stay_apart(files):
    files(t_mln="p(t)\n1 p(?x)", e_db="p(a)\nt = {z}\n---\np(ja!)\n---\n")
    written = converted("pracmln", "lomrf", "-q p")
    assert (written["evidence-1.db"], written["evidence-2.db"]) == ("P(A)\nKnown_t(Z)\n", "P(Ja_)\n")
    assert "Z" not in written["theory.mln"] and "-cwa Known_t/1" in written["args"]


def test_a_formula_that_needs_the_constants_asks_for_evidence(files, capsys):
    files(t_mln="P(t)\nQ(t)\n1 Exist x P(x) ^ Q(x)")
    assert run("convert --from lomrf --to tuffy -i t.mln -o out") == 1
    assert "t.mln:3:1: tuffy needs this formula spelt out for each t" in capsys.readouterr().err
    assert not Path("out").exists()


def test_no_input_is_overwritten(files):
    files(theory_mln="p(t)\n1 p(x)")
    assert run("convert --from tuffy --to lomrf -i theory.mln -o .") == 1
    assert run("convert --from tuffy --to lomrf -i theory.mln -o theory.mln") == 1
    assert [file.read_text() for file in Path().iterdir()] == ["p(t)\n1 p(x)"]


@pytest.mark.parametrize("kind", ["csv", "json"])
@pytest.mark.parametrize("text", [EVIDENCE, "P(A,1) 0.25\nRain() 1.0\n", "P(A) 1\nP(B) 0\n"])
def test_evidence_and_results_survive_a_table(text, kind, files, capsys):
    files(plain=text)
    assert run(f"convert --from lomrf --to {kind} -i plain -o table") == 0
    assert run(f"convert --from {kind} --to lomrf -i table") == 0
    assert capsys.readouterr().out == text


def test_a_cell_is_never_a_formula(files, capsys):
    files(e_db="p(-A1, +3x)\np(-5, B)")
    assert run("convert --from pracmln --to csv -e e.db -o t.csv") == 0
    assert Path("t.csv").read_text() == "predicate,arg1,arg2,value\np,'-A1,'+3x,1\np,-5,B,1\n"
    assert run("convert --from csv --to tuffy -e t.csv") == 0
    assert capsys.readouterr().out == 'p("-A1", "+3x")\np(-5, B)\n'


@pytest.mark.parametrize(
    "table",
    [
        "Our facts\n\nPredicate;Arg 1;Value;Note\nP;A;TRUE;seen\n;;;\nP;B;0,25\n",
        "\tpredicate\targ1\tvalue\n0\tP\tA\t1.0\n1\tP\tB\t25%\n",
        'sep=,\n"value","argument1","predicate"\n"yes"," A ","P"\n".25","B","P"',
    ],
)
def test_tables_as_people_save_them(table, files, capsys):
    files(t_csv=table)
    assert run("convert --from csv --to lomrf -e t.csv") == 0
    assert capsys.readouterr().out == "P(A)\nP(B) 0.25\n"


@pytest.mark.parametrize(
    ("table", "target", "message"),
    [
        ("predicate,person,value\nP,A,1", "lomrf", "2:1: the column person has no meaning"),
        ("predicate,arg1,truth\nP,A,0", "lomrf", "2:1: the column truth has no meaning"),
        ("predicate,arg1,arg1,value\nP,A,B,1", "lomrf", "1:1: the header has the column arg1 twice"),
        ("predicate,arg1,value\nP,A,1\nP,B", "lomrf", "3:1: this row has no value"),
        ('[{"predicate": "P", "value": 0},\n{"predicate": "Q"}]', "lomrf", "2:1: this row has no value"),
        ("predicate,arg1\nP,ann", "lomrf", "2:1: ann is not a constant"),
        ('predicate,arg1\nP,"A) Q(B"', "lomrf", "2:1: 'A) Q(B' is not a constant"),
        ("predicate,arg1,value\nP,A,0.5", "alchemy", "2:1: the evidence of alchemy has no priors"),
    ],
)
def test_mistakes_in_a_table(table, target, message, files, capsys):
    files(t_csv=table)
    assert run(f"convert --from csv --to {target} -e t.csv") == 1
    assert message in capsys.readouterr().err


def test_built_ins_on_text_become_facts(files):
    files(t_mln="n = {1,...,3}\nP(n)\n2 IsEven(x) => P(x)", e_db="", b_py="def IsEven(n):\n    return int(n) % 2 == 0")
    written = converted("lomrf", "alchemy", "-q P -dynamic b.py")
    assert written["theory.mln"].endswith("2 !HoldsIsEven(x) v P(x)\n")
    assert written["evidence.db"] == "HoldsIsEven(2)\n"
    files(t_mln='is-a(w)\n1 substr("h", x) => is-a(x)', e_db='?is-a("the")\n?is-a("a")')
    assert converted("alchemy", "lomrf", "-q is-a")["evidence.db"] == "HoldsSubstr(The)\n"


def test_a_full_disk_leaves_the_earlier_files(files):
    files(t_mln="P(t)\n1 P(x)", e_db="P(A)")
    earlier = converted("lomrf", "tuffy", "-q P")
    files(t_mln="P(t)\n2 P(x)", e_db="".join(f"P({number})\n" for number in range(200)))
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (1000, limits[1]))
    try:
        with pytest.raises(pylomrf.InputError, match="cannot write"):
            pylomrf.convert(pylomrf.Problem.load("t.mln", "e.db", dialect="lomrf"), "tuffy", "out")
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert {file.name: file.read_text() for file in Path("out").iterdir()} == earlier


@pytest.mark.parametrize(
    ("dialect", "text"),
    [("pracmln", 'p(1.5, cup.n.01)\np(Zoë, "a b")\np(12:30, o\'neil)\n'), ("alchemy", 'p(Zoë, 2nd)\np(_a, "b")\n')],
)
def test_constants_come_back_from_a_table_as_the_theory_names_them(dialect, text, files, capsys):
    files(e_db=text)
    assert run(f"convert --from {dialect} --to csv -e e.db -o t.csv") == 0
    assert run(f"convert --from csv --to {dialect} -e t.csv") == 0
    assert capsys.readouterr().out == text


@pytest.mark.parametrize(
    ("table", "message"),
    [("predicate,arg1,\nP,A,B", "column 3 has a cell"), ("predicate,arg2,value\nP,A,1", "not numbered 1, 2, 3")],
)
def test_a_table_never_loses_an_argument(table, message, files, capsys):
    files(t_csv=table)
    assert run("convert --from csv --to lomrf -e t.csv") == 1
    assert message in capsys.readouterr().err


def test_earlier_evidence_does_not_outlive_its_theory(files, capsys):
    files(t_mln="P(t)\n1 P(?x)", e_db="P(A)")
    before = converted("pracmln", "lomrf")
    files(e_db="P(A)\n---\nP(B)")
    assert run("convert --from pracmln --to lomrf -i t.mln -e e.db -o out") == 1
    assert "evidence.db would pass for" in capsys.readouterr().err
    assert {file.name: file.read_text() for file in Path("out").iterdir()} == before
