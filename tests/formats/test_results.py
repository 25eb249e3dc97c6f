import csv
import io

import numpy as np
import pytest

import pylomrf
from pylomrf.errors import Source
from pylomrf.formats.results import Answers, parse_result
from pylomrf.formats.tables import plain_cell, safe_cell


def read(text):
    return parse_result(Source("r", text))


@pytest.mark.parametrize(
    "text",
    [
        "P(A,1) 0.25\nRain() 5e-05\n",
        "// made by hand\n\n  P( A, 1 )\t0,25  \nRain 0.00005",
        '0.2500\tP("A", "1")\n0.00005\tRain()\n',
        "predicate,arg1,arg2,value\nP,A,1,0.25\nRain,,,5e-05\n",
        "My run\n\nValue;Predicate;Arg2;Arg1\n0,25;P;1;A\n;;;\n0,00005;Rain;;\n",
        '[{"predicate": "P", "arg1": "A", "arg2": 1, "value": 0.25}, {"predicate": "Rain", "value": 5e-5}]',
    ],
)
def test_every_layout_gives_the_same_answers(text):
    answers = read(text)
    assert answers.as_dict() == {"P(A,1)": 0.25, "Rain()": 5e-5}
    assert not answers.binary


def test_a_list_of_true_atoms_is_a_map_result():
    answers = read('P(A)\nToken("a b", 2)\n')
    assert answers.binary and answers.as_dict() == {"P(A)": 1, 'Token("a b",2)': 1}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("P(A) 0.5\nP(B) 1.5", "r:2:1: expected a number from 0 to 1"),
        ("P(A) 0.5\nP(A) 0.6", "r:2:1: P.A. already has the value 0.5, on line 1"),
        ("P(A) 0.5\nINFO done in 3 s", "r:2:1: expected an atom"),
        ("predicate,arg1,value\nP,A,0,5", "r:2:1: this row has 4 cells"),
        ("predicate,arg1,value\nP,A,", "r:2:1: this row has no value"),
        ('[{"predicate": "P", "value": 1},\n', "ends before"),
    ],
)
def test_mistakes_are_located(text, message):
    with pytest.raises(pylomrf.InputError, match=message):
        read(text)


@pytest.mark.parametrize("kind", ["lomrf", "csv", "json"])
@pytest.mark.parametrize("binary", [False, True])
def test_what_we_write_we_read_back(kind, binary):
    values = np.array([1.0, 0.0, 1.0 if binary else 0.125])
    answers = Answers(["P(-A,-5)", "Rain()", 'Q("=x, y")'], values, np.array([0, 0.5, 0.25]), binary)
    again = read(answers.text(kind))
    assert (again.as_dict(), again.binary) == (answers.as_dict(), binary)
    assert kind == "lomrf" or again.errors.tolist() == [0, 0.5, 0.25]


def test_a_cell_is_never_a_formula():
    text = Answers(["P(-A1,-5)"], np.array([0.5]), np.zeros(1), False).text("csv")
    assert list(csv.reader(io.StringIO(text)))[1] == ["P", "'-A1", "-5", "0.5", "0.0"]
    for cell in "=1+1", "@x", "+A", " =x", "'=x":
        assert safe_cell(cell) == f"'{cell}" and plain_cell(safe_cell(cell)) == cell


@pytest.mark.parametrize("cell", ["green tea", '"A,B"', '"A)\nQ(B"'])
def test_a_cell_holds_one_constant(cell):
    with pytest.raises(pylomrf.InputError, match=r"t:2:1: .* is not one constant"):
        parse_result(Source("t", f"predicate,arg1,value\nP,{cell},0.5\n"))
