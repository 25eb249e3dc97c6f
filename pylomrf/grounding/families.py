"""Sentences that differ only in their weights and constants, so that one join can ground them all."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from pylomrf.arrays import Floats, Ints
from pylomrf.grounding.database import Database
from pylomrf.grounding.relation import Relation
from pylomrf.logic.rewrite import map_children
from pylomrf.logic.syntax import Atom, Constant, Formula, Quantified, Sentence, Term, Variable, children

FEWEST_MEMBERS = 8
MOST_ATOMS = 6  # so that the clausal form is small enough to spell out

Parameters = dict[tuple[str, str], Variable]  # by the name and type of the constant


class Family(NamedTuple):
    """`pattern` has a variable in the place of each constant, and `constants` has a row for each member."""

    pattern: Sentence
    numbers: Ints  # the members' places among the network's formulas
    weights: Floats
    constants: Relation

    @staticmethod
    def of_one(sentence: Sentence, number: int) -> "Family":
        return Family(sentence, np.array([number], dtype=np.int32), np.array([sentence.weight or 0.0]), Relation.unit())


def families(sentences: Mapping[int, Sentence], db: Database) -> Iterator[Family]:
    """Group numbered sentences, in the order of each group's first."""
    groups: dict[object, list[tuple[int, Parameters]]] = defaultdict(list)
    patterns: dict[int, Formula] = {}
    for number, sentence in sentences.items():
        parameters: Parameters = {}
        if _atom_count(sentence.formula) <= MOST_ATOMS:
            patterns[number] = _pattern(sentence.formula, parameters, db)
        groups[(patterns[number], sentence.hard) if parameters else number].append((number, parameters))
    for members in groups.values():
        numbers = [number for number, _ in members]
        if len(members) < FEWEST_MEMBERS:
            yield from (Family.of_one(sentences[number], number) for number in numbers)
            continue
        names = zip(*([name for name, _ in parameters] for _, parameters in members), strict=True)
        columns = {
            variable: db.domains[variable.type].positions(db.symbols.codes(column))
            for variable, column in zip(members[0][1].values(), names, strict=True)
        }
        yield Family(
            replace(sentences[numbers[0]], content=patterns[numbers[0]]),
            np.array(numbers, dtype=np.int32),
            np.array([sentences[number].weight or 0.0 for number in numbers]),
            Relation.of(columns, len(numbers)),
        )


def _atom_count(formula: Formula) -> float:
    """Infinite with a quantifier, whose expansion can meet a constant and so change the division of the weight."""
    if isinstance(formula, Quantified):
        return np.inf
    return 1 if isinstance(formula, Atom) else sum(map(_atom_count, children(formula)))


def _pattern(formula: Formula, parameters: Parameters, db: Database) -> Formula:
    """Equal constants get the same variable, so the pattern has just the tautologies and repeats of the formula."""

    def general(term: Term, type_name: str) -> Term:
        if not isinstance(term, Constant):
            return term
        return parameters.setdefault((term.name, type_name), Variable(f"${len(parameters)}", type_name))

    if not isinstance(formula, Atom):
        return map_children(formula, lambda child: _pattern(child, parameters, db))
    types = db.theory.predicates.get(formula.signature)
    return Atom(formula.name, tuple(map(general, formula.args, types)), formula.where) if types else formula
