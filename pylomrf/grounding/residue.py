"""What is left of a formula once the evidence has had its say: literals, and gates for nested parts."""

import numpy as np

from pylomrf.arrays import Ints
from pylomrf.grounding import terms
from pylomrf.grounding.builder import Builder, Ragged
from pylomrf.grounding.parts import is_known
from pylomrf.grounding.relation import Relation
from pylomrf.grounding.search import Search
from pylomrf.logic.rewrite import is_literal, split_literal
from pylomrf.logic.syntax import And, Exist, Forall, Formula, Junction, Or, Quantified, free_variables


class Residue:
    def __init__(self, search: Search, builder: Builder, formula: int, row_limit: float):
        self._search, self._builder, self._formula, self._row_limit = search, builder, formula, row_limit

    def members(self, formula: Formula, rows: Relation, disjunctive: bool) -> Ragged:
        """Literals whose disjunction, or conjunction, equals the formula in each row; owners are the rows' origins.

        No row may make the formula true if it is read as a disjunction, or false if as a conjunction.
        """
        db = self._search.db
        if not len(rows) or is_known(formula, db):
            return Ragged.join([])
        if isinstance(formula, Or if disjunctive else And):
            assert isinstance(formula, Junction)
            return Ragged.join([self.members(part, rows, disjunctive) for part in formula.parts])
        if isinstance(formula, Exist if disjunctive else Forall):
            assert isinstance(formula, Quantified)
            condition = self._search.questions.can_be(disjunctive, formula.body)
            found = self._search.bindings(condition, formula.variables, rows, self._row_limit)
            return self.members(formula.body, found, disjunctive)
        condition = self._search.questions.can_be(disjunctive, formula)
        unknown = rows.take(self._search.holds(condition, rows))
        if not is_literal(formula):
            cases, inverse = unknown.distinct(free_variables(formula), db.domains)
            gates = self._gates(self.members(formula, cases, not disjunctive), len(cases), not disjunctive)
            return Ragged(unknown.origins, gates[inverse])
        atom, negated = split_literal(formula)
        columns = terms.arguments(db, atom.args, db.theory.predicates[atom.signature], unknown)
        return Ragged(unknown.origins, self._builder.mention(atom.signature, columns, len(unknown)) + negated)

    def _gates(self, inputs: Ragged, count: int, disjunctive: bool) -> Ints:
        """A literal for each list: its only member, or a new atom that hard clauses make equal to their junction."""
        gates = np.empty(count, dtype=np.int32)
        gates[inputs.owners] = inputs.literals
        several = np.bincount(inputs.owners, minlength=count) > 1
        outputs = gates[several] = self._builder.auxiliaries(int(several.sum()))
        used = several[inputs.owners]
        owners = (np.cumsum(several) - 1)[inputs.owners[used]]
        # An And gate is an Or gate with its inputs and its output negated.
        literals, outputs = inputs.literals[used] ^ (not disjunctive), outputs ^ (not disjunctive)
        each, every = np.arange(len(owners)), np.arange(len(outputs))
        forward = Ragged.join([Ragged(each, literals ^ 1), Ragged(each, outputs[owners])])
        backward = Ragged.join([Ragged(owners, literals), Ragged(every, outputs ^ 1)])
        self._builder.add(forward, np.ones(len(each)), self._formula)
        self._builder.add(backward, np.ones(len(every)), self._formula)
        return gates
