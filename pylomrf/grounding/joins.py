"""The ways to bind more variables from one condition without trying every value."""

import numpy as np

from pylomrf.arrays import Ints
from pylomrf.constants import NO_CODE
from pylomrf.grounding import terms
from pylomrf.grounding.conditions import Condition, Test, Undefined
from pylomrf.grounding.database import Database, State
from pylomrf.grounding.relation import Matches, Relation
from pylomrf.logic.syntax import IS, Atom, Function, Term, Variable, variables_in

_MIRRORED = {"<": ">", ">": "<", "=<": ">=", ">=": "=<"}
_NEGATED = {"<": ">=", ">": "=<", "=<": ">", ">=": "<"}


class Joins:
    """A join yields every row that meets its condition, and perhaps more: the condition is still checked later."""

    def __init__(self, db: Database):
        self.db = db
        self._tables: dict[object, Relation] = {}

    def of(self, condition: Condition, rows: Relation) -> Matches | None:
        if isinstance(condition, Undefined):
            table = self._undefined(condition)
        elif not isinstance(condition, Test):
            return None
        elif condition.atom.signature in self.db.facts:
            table = self._listed(condition)
        else:
            return self._equal(condition, rows)
        if table is None or (len(table) and all(variable in rows.columns for variable in table.columns)):
            return None
        return rows.matches(table, self.db.domains)

    def within_bounds(
        self, variable: Variable, conditions: list[Condition], rows: Relation, values: Relation
    ) -> Matches:
        """Each row with those of the variable's values, given ascending, that comparisons with known terms allow."""
        column, domain = values.columns[variable], self.db.domains[variable.type]
        low, high = np.zeros(len(rows), dtype=np.int64), np.full(len(rows), len(column))
        for condition in conditions if domain.all_integers else ():
            if bound := _bound_on(variable, condition, rows):
                operator, term = bound
                limits = self.db.symbols.integers(terms.codes(self.db, term, rows))
                cut = np.searchsorted(domain.codes[column], limits, "left" if operator in ("<", ">=") else "right")
                if operator in ("<", "=<"):
                    high = np.where(limits == NO_CODE, high, np.minimum(high, cut))
                else:
                    low = np.maximum(low, cut)
        return Matches(rows, {variable: column}, np.arange(len(column)), low, np.maximum(high - low, 0))

    def _listed(self, test: Test) -> Relation | None:
        facts, key = self.db.facts[test.atom.signature], (test.atom, test.accepted)
        if test.accepted & (facts.default | State.UNDEFINED):
            return None
        if key not in self._tables:
            chosen = self._with_constants(test.atom)
            chosen = chosen[facts.states[chosen] & int(test.accepted) != 0]
            columns = facts.columns if len(chosen) == facts.index.count else [c[chosen] for c in facts.columns]
            types = self.db.theory.predicates[test.atom.signature]
            found = terms.matching(self.db, test.atom.args, types, columns, len(chosen))
            self._tables[key] = found.distinct(found.columns, self.db.domains)[0]
        return self._tables[key]

    def _with_constants(self, atom: Atom) -> Ints:
        """The listed atoms that share this one's constants, by an index: a thousand formulas need no thousand scans."""
        facts, types = self.db.facts[atom.signature], self.db.theory.predicates[atom.signature]
        slots = [Variable(f"#{number}", type_name) for number, type_name in enumerate(types)]
        fixed = {slot: term for slot, term in zip(slots, atom.args, strict=True) if not variables_in([term])}
        if not fixed:
            return np.arange(facts.index.count)
        if atom.signature not in self._tables:
            self._tables[atom.signature] = Relation.of(dict(zip(slots, facts.columns, strict=True)), facts.index.count)
        key = {slot: terms.positions(self.db, term, slot.type, Relation.unit()) for slot, term in fixed.items()}
        found = Relation.of(key, 1).matches(self._tables[atom.signature], self.db.domains)
        return found.order[found.starts[0] :][: found.lengths[0]]

    def _undefined(self, gap: Undefined) -> Relation | None:
        if len(gap.variables) != 1:
            return None
        if (key := (gap.term, gap.type)) not in self._tables:
            rows = terms.every(self.db, *gap.variables)
            self._tables[key] = rows.take(terms.positions(self.db, gap.term, gap.type, rows) < 0)
        return self._tables[key]

    def _equal(self, test: Test, rows: Relation) -> Matches | None:
        atom = test.atom
        if atom.name not in ("=", "!=", IS) or test.accepted & (State.TRUE if atom.name == "!=" else State.FALSE):
            return None
        always_defined = atom.name == IS or not any(isinstance(term, Function) for term in atom.args)
        if State.UNDEFINED in test.accepted and not always_defined:
            return None
        for known, sought in atom.args, atom.args[::-1]:
            if _is_bound(known, rows) and (type_name := self._type_of(sought) or self._type_of(known)):
                value = Variable("#value", type_name)
                if (graph := terms.graph_of(self.db, sought, value)) is not None:
                    keyed = rows.with_columns({value: terms.positions(self.db, known, type_name, rows)})
                    return keyed.matches(graph, self.db.domains)._replace(left=rows)
        return None

    def _type_of(self, term: Term) -> str | None:
        """A type whose domain holds every value that the term can take."""
        if isinstance(term, Function) and term.signature in self.db.theory.functions:
            return self.db.theory.functions[term.signature].result
        return term.type if isinstance(term, Variable) else None


def _is_bound(term: Term, rows: Relation) -> bool:
    return all(variable in rows.columns for variable in variables_in([term]))


def _bound_on(variable: Variable, condition: Condition, rows: Relation) -> tuple[str, Term] | None:
    """The operator and the term, if the condition amounts to `variable operator term` for a known term."""
    if not isinstance(condition, Test) or condition.atom.name not in _MIRRORED:
        return None
    operator = condition.atom.name if State.TRUE in condition.accepted else _NEGATED[condition.atom.name]
    left, right = condition.atom.args
    if left == variable and _is_bound(right, rows):
        return operator, right
    return (_MIRRORED[operator], left) if right == variable and _is_bound(left, rows) else None
