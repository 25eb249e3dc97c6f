"""Predicates that stand in for what a dialect cannot say: computed terms and atoms, and parts of formulas."""

from collections.abc import Iterator, Sequence

import numpy as np

from pylomrf.errors import Location, TooLargeError
from pylomrf.evidence import Fact
from pylomrf.grounding import terms
from pylomrf.grounding.conditions import ALWAYS, Condition
from pylomrf.grounding.database import Database, State
from pylomrf.grounding.relation import Relation
from pylomrf.grounding.search import Search, TooManyRowsError
from pylomrf.logic.rewrite import split_literal, substitute_atom
from pylomrf.logic.syntax import (
    ARITHMETIC,
    COMPARISONS,
    IS,
    POSTFIX,
    Atom,
    Formula,
    Function,
    Not,
    Signature,
    Variable,
    variables_in,
)
from pylomrf.logic.theory import Declarer, Theory

MAX_FACTS = 5_000_000  # for one predicate

_SPELT = POSTFIX | ARITHMETIC | COMPARISONS | {IS: "Equals"}


class StandIns:
    """Declares predicates in `theory`. Those in `tables` are closed, and `facts` fills them."""

    def __init__(self, theory: Theory):
        self._declarer = Declarer(theory)
        self.theory = self._declarer.theory
        self.tables: dict[tuple[Atom, State | None], Signature] = {}  # no state: the atom is `value = term`
        self.notes: dict[Signature, str] = {}

    def declare(self, name: str, variables: Sequence[Variable], note: str) -> Atom:
        signature = self._declarer.declare(name, (variable.type for variable in variables))
        atom = Atom(signature.name, tuple(variables))
        self.notes[signature] = f"{atom} says: {note}"
        return atom

    def value(self, term: Function, value: Variable) -> Atom:
        """An atom that is true where the term has this value."""
        name = _SPELT.get(term.name, term.name)
        return self._table(f"Is{name[0].upper()}{name[1:]}", Atom("=", (value, term), term.where), None)

    def literal(self, literal: Formula) -> Formula:
        """A literal that is true where this built-in one is true or undefined. The rarer case is listed."""
        atom, negated = split_literal(literal)
        name = _SPELT.get(atom.name, atom.name)
        if atom.name == ("!=" if negated else "=") or atom.name == IS:
            holding = (State.FALSE if negated else State.TRUE) | State.UNDEFINED
            return self._table(f"{'Fails' if negated else 'Holds'}{name}", atom, holding)
        failing = State.TRUE if negated else State.FALSE
        return Not(self._table(f"{'Holds' if negated else 'Fails'}{name}", atom, failing))

    def facts(self, db: Database) -> Iterator[Fact]:
        for (atom, states), signature in self.tables.items():
            variables = variables_in(atom.args)
            if states is None:
                rows = _values(db, atom)
            else:
                rows = bindings(db, Search(db).questions.test(atom, states), variables, str(atom), atom.where)
            yield from (Fact(signature.name, arguments) for arguments in constants(db, rows, variables))

    def _table(self, name: str, atom: Atom, states: State | None) -> Atom:
        variables = variables_in(atom.args)
        general = substitute_atom(atom, {v: Variable(f"x{i + 1}", v.type) for i, v in enumerate(variables)})
        if (general, states) not in self.tables:
            note = f"{general}{' is false' * bool(states and State.FALSE in states)}"
            note += " or undefined" * bool(states and State.UNDEFINED in states)
            self.tables[general, states] = self.declare(name, variables_in(general.args), note).signature
        return Atom(self.tables[general, states].name, tuple(variables))


def bindings(
    db: Database, condition: Condition, variables: Sequence[Variable], what: str, where: Location | None
) -> Relation:
    try:
        return Search(db).bindings(condition, variables, Relation.unit(), MAX_FACTS)
    except TooManyRowsError as error:
        message = f"{what} has no counterpart in this dialect, and listing its cases takes about {error.estimate:,.0f}"
        raise TooLargeError(f"{message} facts, against a limit of {MAX_FACTS:,}", where) from None


def constants(db: Database, rows: Relation, variables: Sequence[Variable]) -> list[tuple[str, ...]]:
    """The distinct rows, by name."""
    columns = (np.array(db.domains[v.type].names, dtype=object)[rows.columns[v]].tolist() for v in variables)
    return list(dict.fromkeys(zip(*columns, strict=True))) if variables else [()] * bool(len(rows))


def _values(db: Database, equation: Atom) -> Relation:
    value, term = equation.args
    assert isinstance(value, Variable) and isinstance(term, Function)
    if (graph := terms.graph_of(db, term, value)) is not None:
        return graph
    rows = bindings(db, ALWAYS, variables_in([term]), str(term), term.where)
    positions = terms.positions(db, term, value.type, rows)
    return rows.with_columns({value: positions}).take(positions >= 0)
