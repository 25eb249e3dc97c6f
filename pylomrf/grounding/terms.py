"""The values of terms and the states of atoms, for all the rows of a relation at once."""

from collections.abc import Iterable, Sequence
from math import prod

import numpy as np

from pylomrf.arrays import Ints, RowIndex
from pylomrf.constants import FIRST_SYMBOL, NO_CODE
from pylomrf.errors import InputError, PylomrfError
from pylomrf.grounding.database import Database, State, States
from pylomrf.grounding.relation import Relation
from pylomrf.logic.builtins import Builtin
from pylomrf.logic.syntax import IS, Application, Atom, Constant, Function, Term, Variable, subterms, variables_in


def positions(db: Database, term: Term, type_name: str, rows: Relation) -> Ints:
    """Where the term's value stands in a domain, or -1 if it is undefined or outside."""
    if isinstance(term, Constant):
        return np.full(len(rows), db.domains[type_name].position(term.name))
    if isinstance(term, Variable) and term.type == type_name:
        return rows.columns[term]
    declared = db.theory.functions.get(term.signature) if isinstance(term, Function) else None
    if isinstance(term, Function) and declared and declared.result == type_name:
        table = db.functions[term.signature]
        return table.results[table.index.find(arguments(db, term.args, declared.arguments, rows), len(rows))]
    return db.domains[type_name].positions(codes(db, term, rows))


def arguments(db: Database, terms: Sequence[Term], types: Sequence[str], rows: Relation) -> list[Ints]:
    return [positions(db, term, type_name, rows) for term, type_name in zip(terms, types, strict=True)]


def codes(db: Database, term: Term, rows: Relation) -> Ints:
    """The code of the term's value, or NO_CODE."""
    if isinstance(term, Constant):
        return np.full(len(rows), db.symbols.code(term.name))
    if isinstance(term, Variable):
        return db.domains[term.type].codes[rows.columns[term]]
    if declared := db.theory.functions.get(term.signature):
        return np.append(db.domains[declared.result].codes, NO_CODE)[positions(db, term, declared.result, rows)]
    return _computed(db, term, rows)


def states(db: Database, atom: Atom, rows: Relation) -> States:
    if atom.signature not in db.facts:
        truth = _computed(db, atom, rows)
        undefined = State.FALSE if atom.name == IS else State.UNDEFINED
        return np.where(truth == NO_CODE, undefined, np.where(truth, State.TRUE, State.FALSE)).astype(np.uint8)
    facts = db.facts[atom.signature]
    columns = arguments(db, atom.args, db.theory.predicates[atom.signature], rows)
    found = facts.states[facts.index.find(columns, len(rows))] if facts.index.count else facts.states.repeat(len(rows))
    for term, column in zip(atom.args, columns, strict=True):
        if not isinstance(term, Variable):
            found[column < 0] = State.UNDEFINED
    return found


def every(db: Database, variable: Variable) -> Relation:
    size = len(db.domains[variable.type])
    return Relation.of({variable: np.arange(size)}, size)


def size(db: Database, variables: Iterable[Variable]) -> float:
    """How many bindings the variables have."""
    return prod((float(len(db.domains[variable.type])) for variable in variables), start=1.0)


def matching(
    db: Database, patterns: Sequence[Term], types: Sequence[str], columns: Sequence[Ints], length: int
) -> Relation:
    """The values of the patterns' variables for which they equal the rows of a table; origins are those rows.

    A built-in with several variables cannot be inverted, so it matches anything and binds nothing.
    """
    slots = [Variable(f"#{number}", type_name) for number, type_name in enumerate(types)]
    rows = Relation.of(dict(zip(slots, columns, strict=True)), length)
    for pattern, slot in sorted(zip(patterns, slots, strict=True), key=lambda pair: len(variables_in(pair[:1]))):
        if all(variable in rows.columns for variable in variables_in([pattern])):
            rows = rows.take(positions(db, pattern, slot.type, rows) == rows.columns[slot])
        elif isinstance(pattern, Variable) and pattern.type == slot.type:
            rows = rows.with_columns({pattern: rows.columns[slot]})
        elif (graph := graph_of(db, pattern, slot)) is not None:
            rows = rows.matches(graph, db.domains).relation()
    return Relation({v: column for v, column in rows.columns.items() if v not in slots}, rows.origins)


def graph_of(db: Database, term: Term, value: Variable) -> Relation | None:
    """The bindings of a term's variables, with its value in the domain of `value`; None if that takes a product."""
    variables = variables_in([term])
    if len(variables) == 1:
        rows = every(db, variables[0])
    elif isinstance(term, Function) and (declared := db.theory.functions.get(term.signature)):
        table = db.functions[term.signature]
        rows = matching(db, term.args, declared.arguments, table.columns, table.index.count)
        if len(rows.columns) < len(variables):
            return None
        rows = rows.distinct(variables, db.domains)[0]
    else:
        return None
    values = positions(db, term, value.type, rows)
    return rows.with_columns({value: values}).take(values >= 0)


def check_arithmetic(db: Database, atom: Atom) -> None:
    """Refuse arithmetic over a domain with names in it, whether or not the joins would reach them."""
    for owner in (atom, *subterms(atom.args)):
        if isinstance(owner, Application) and (builtin := db.theory.builtin(owner.signature)):
            for term in owner.args if builtin.takes == "integers" else ():
                if isinstance(term, Variable) and not db.domains[term.type].all_integers:
                    _integers(db, owner, term, db.domains[term.type].codes)


def _computed(db: Database, owner: Application, rows: Relation) -> Ints:
    """A built-in's result: a code, or 1 and 0 for a predicate, or NO_CODE."""
    builtin = db.theory.builtins[owner.signature]
    operands = [codes(db, term, rows) for term in owner.args]
    defined = np.ones(len(rows), dtype=bool)
    for operand in operands:
        defined &= operand != NO_CODE
    if not defined.all():
        operands = [operand[defined] for operand in operands]
    if builtin.takes == "text":
        values = _computed_on_text(db, owner, builtin, operands, int(defined.sum()))
    elif builtin.takes == "codes":
        values = builtin.compute(*operands)
    else:
        numbers = [_integers(db, owner, term, operand) for term, operand in zip(owner.args, operands, strict=True)]
        values = _computed_on_integers(owner, builtin, numbers)
    results = np.full(len(rows), NO_CODE)
    results[defined] = values
    return results


def _integers(db: Database, owner: Application, term: Term, operand: Ints) -> Ints:
    numbers = db.symbols.integers(operand)
    if numbers is not operand and (odd := numbers == NO_CODE).any():
        name = db.symbols.names(operand[odd][:1])[0]
        reason = f"{name} is not one" if isinstance(term, Constant) else f"{term} can be {name}"
        raise InputError(f"{owner} needs integers, but {reason}", owner.where)
    return numbers


def _computed_on_integers(owner: Application, builtin: Builtin, numbers: list[Ints]) -> Ints:
    if builtin.divides:
        zero = numbers[1] == 0
        return np.where(zero, NO_CODE, builtin.compute(numbers[0], np.where(zero, 1, numbers[1])))
    rough = builtin.compute(*(number.astype(float) for number in numbers))
    if (np.abs(rough) >= FIRST_SYMBOL).any():
        raise InputError(f"{owner} gives an integer of more than 18 digits", owner.where)
    return builtin.compute(*numbers)


def _computed_on_text(db: Database, owner: Application, builtin: Builtin, operands: list[Ints], length: int) -> Ints:
    """Call the Python function once for each different row of arguments."""
    ranks = [np.unique(operand, return_inverse=True)[1] for operand in operands]
    index = RowIndex(ranks, [length] * len(ranks), length)
    columns = [db.symbols.names(operand[index.first_rows()]) for operand in operands]
    values = []
    for names in zip(*columns, strict=True) if columns else [()] * index.count:
        try:
            value = builtin.compute(*names)
        except Exception as error:
            raise PylomrfError(
                f"the built-in {owner.name}({', '.join(names)}) failed: {error!r}", owner.where
            ) from error
        if isinstance(owner, Atom):
            values.append(int(bool(value)))
        else:
            values.append(NO_CODE if value is None else db.symbols.code(str(value)))
    return np.array(values, dtype=np.int64)[index.groups]
