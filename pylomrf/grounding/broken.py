"""The message for evidence that breaks a hard formula."""

import numpy as np

from pylomrf.errors import UnsatisfiableError, listing, warn
from pylomrf.grounding import terms
from pylomrf.grounding.conditions import Condition
from pylomrf.grounding.database import Database
from pylomrf.grounding.relation import Relation
from pylomrf.grounding.search import Search
from pylomrf.logic.cnf import Clause
from pylomrf.logic.rewrite import Names, is_literal, split_literal, substitute
from pylomrf.logic.syntax import Atom, Constant, Formula, Or, Sentence, atoms_in, free_variables


def report_broken(sentence: Sentence, clause: Clause, condition: Condition, row: Relation, search: Search) -> None:
    """Raise an error that names the facts, or warn if the formula has no bearing on the answer.

    The row meets the condition, and binds some of the variables of a grounding that is false.
    """
    db = search.db
    for variable in free_variables(Or(clause)):
        row = search.bindings(condition, [variable], row, np.inf).take(slice(1))
    reasons = listing(_why_false(member, row, db) for member in clause) or "it can never hold"
    message = f"the evidence breaks {sentence.note or 'this hard formula'}: {reasons}"
    predicates = {atom.signature for atom in atoms_in(sentence.formula)} & db.facts.keys()
    if not predicates <= db.assumptions.closed:
        raise UnsatisfiableError(message, sentence.where)
    warn(f"{message}. Its predicates are all closed, so it has no effect unless -owa opens one", sentence.where)


def ground_text(atom: Atom, row: Relation, db: Database) -> str:
    """An atom whose terms are all defined in the row, as a result file would name it."""
    return f"{atom.name}({','.join(db.symbols.names(terms.codes(db, term, row))[0] for term in atom.args)})"


def _why_false(member: Formula, row: Relation, db: Database) -> str:
    if is_literal(member):
        atom, negated = split_literal(member)
        if atom.signature in db.facts:
            return f"{ground_text(atom, row, db)} is {'true' if negated else 'false'}"
    binding = {v: Constant(db.domains[v.type].names[column[0]]) for v, column in row.columns.items()}
    return f"{substitute(member, binding, Names())} does not hold"
