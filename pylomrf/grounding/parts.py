"""Splits a sentence into the disjunctions that are grounded one at a time."""

from collections.abc import Iterator
from math import prod

from pylomrf.grounding.database import Database
from pylomrf.logic.cnf import (
    Clause,
    WeightedClause,
    checked_normal_form,
    distributed,
    weighted_clauses,
    without_repeats,
    without_subsumed,
)
from pylomrf.logic.rewrite import is_literal, junction, map_children, quantified, split_literal
from pylomrf.logic.syntax import (
    TRUE,
    And,
    Exist,
    Forall,
    Formula,
    Junction,
    Or,
    Sentence,
    Variable,
    atoms_in,
    children,
    variables_in,
)

MAX_DISTRIBUTED = 32  # past this many clauses, a hard formula's conjunctions become auxiliary atoms


def disjunctions(sentence: Sentence, db: Database, plain_clauses: bool) -> list[WeightedClause]:
    """With `plain_clauses` every member is a literal. Otherwise members may be any formulas in normal form."""
    if not plain_clauses:
        formula = checked_normal_form(sentence)
        if sentence.hard:
            formula = _without_empty_domains(formula, frozenset(), db)
            return [WeightedClause(clause, 1.0) for clause in without_subsumed(_hard_clauses(formula, db))]
        if _is_one_long_clause(formula):
            return [WeightedClause((formula,), 1.0)]
    return weighted_clauses(sentence, lambda type_name: db.domains[type_name].names)


def is_known(formula: Formula, db: Database) -> bool:
    return all(db.is_known(atom.signature) for atom in atoms_in(formula))


def _is_one_long_clause(formula: Formula) -> bool:
    """Such a formula has the whole weight whatever the domains, so its Exist need not be spelt out."""
    kinds = {type(node) for node in _nodes(formula)}
    return Exist in kinds and not kinds & {And, Forall}


def _nodes(formula: Formula) -> Iterator[Formula]:
    yield formula
    for child in children(formula):
        yield from _nodes(child)


def _without_empty_domains(formula: Formula, existential: frozenset[Variable], db: Database) -> Formula:
    """A clause with a universal variable that has no values has no groundings, as if that literal were true."""
    if is_literal(formula):
        variables = set(variables_in(split_literal(formula)[0].args)) - existential
        return formula if all(len(db.domains[variable.type]) for variable in variables) else TRUE
    inner = existential | set(formula.variables) if isinstance(formula, Exist) else existential
    formula = map_children(formula, lambda child: _without_empty_domains(child, inner, db))
    if isinstance(formula, Forall):
        return quantified(Forall, formula.variables, formula.body)
    return junction(type(formula), formula.parts) if isinstance(formula, Junction) else formula


def _hard_clauses(formula: Formula, db: Database) -> list[Clause]:
    match formula:
        case And(parts):
            return without_repeats(clause for part in parts for clause in _hard_clauses(part, db))
        case Forall(_, body):
            return _hard_clauses(body, db)
        case Or(parts):
            split = [[(part,)] if is_known(part, db) else _hard_clauses(part, db) for part in parts]
            sizes = [len(clauses) for clauses in split]
            if prod(sizes) > max([MAX_DISTRIBUTED, *sizes]):
                split = [[(part,)] if len(clauses) > 1 else clauses for part, clauses in zip(parts, split, strict=True)]
            return distributed(split)
    return [(formula,)]
