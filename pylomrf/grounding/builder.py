"""Collects ground clauses, and numbers their atoms once all are in."""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

import numpy as np
from scipy import sparse

from pylomrf.arrays import Floats, Ints, RowIndex, joined
from pylomrf.constants import natural_key
from pylomrf.grounding.database import Database
from pylomrf.logic.cnf import Clause
from pylomrf.logic.syntax import Atom, Sentence, Signature, Variable, variables_in
from pylomrf.network.atoms import AtomBlock, Atoms
from pylomrf.network.clauses import Clauses
from pylomrf.network.core import Network

# Marks say which grounding a clause came from. They are atoms of made-up predicates, whose arguments are different
# variables of the clause. Each ground clause gets them as extra literals, so it is itself again once they are false.
Marking = Callable[[Sentence, Clause], Sequence[Atom]]
MARK = "#"  # starts the name of each such predicate


class Ragged(NamedTuple):
    """Lists of literals: literals[i] belongs to the list numbered owners[i]."""

    owners: Ints
    literals: Ints

    @staticmethod
    def join(parts: Sequence["Ragged"]) -> "Ragged":
        return Ragged(
            joined([part.owners for part in parts], np.int32), joined([part.literals for part in parts], np.int32)
        )


class _Mention(NamedTuple):
    first: int
    length: int
    columns: Sequence[Ints]


class Builder:
    """Each mention of an atom gets a ticket of its own, which stands in for the atom's number until the end."""

    def __init__(self, db: Database, formulas: Sequence[Sentence]):
        self.db = db
        self.formulas = list(formulas)
        self.ticket_count = 0
        self._mentions: dict[Signature, list[_Mention]] = defaultdict(list)
        self._types = dict(db.theory.predicates)
        self._auxiliaries: list[Ints] = []
        self._queried: list[Ints] = []
        self._clauses: list[Ragged] = []
        self._shares: list[Floats] = []
        self._formula_of: list[Ints] = []
        self._clause_count = 0

    def mention(self, signature: Signature, columns: Sequence[Ints], length: int, queried: bool = False) -> Ints:
        """The positive literals of these atoms."""
        self._mentions[signature].append(_Mention(self.ticket_count, length, [c.astype(np.int32) for c in columns]))
        tickets = self._tickets(length)
        if queried:
            self._queried.append(tickets)
        return 2 * tickets

    def marks(self, marks: Sequence[Atom], columns: Mapping[Variable, Ints], length: int) -> list[Ints]:
        """For each mark, its positive literal in each of these bindings."""
        found = []
        for mark in marks:
            variables = variables_in(mark.args)
            self._types[mark.signature] = tuple(variable.type for variable in variables)
            found.append(self.mention(mark.signature, [columns[variable] for variable in variables], length))
        return found

    def auxiliaries(self, length: int) -> Ints:
        """The positive literals of new atoms without names."""
        self._auxiliaries.append(self._tickets(length))
        return 2 * self._auxiliaries[-1]

    def add(self, clauses: Ragged, shares: Floats, formulas: Ints | int, marks: Sequence[Ints] = ()) -> None:
        """Add a clause for each share of a formula's weight, given the number of each one's formula."""
        if marks:
            clauses = Ragged.join([clauses, *(Ragged(np.arange(len(shares)), literals) for literals in marks)])
        owners = (clauses.owners + self._clause_count).astype(np.int32)
        self._clauses.append(Ragged(owners, clauses.literals))
        self._shares.append(shares)
        self._formula_of.append(np.broadcast_to(formulas, len(shares)))
        self._clause_count += len(shares)

    def network(self) -> Network:
        atoms, numbers = self._numbered()
        owners, literals = Ragged.join(self._clauses)
        self._clauses.clear()
        literals = 2 * numbers[literals >> 1] + (literals & 1)
        query = np.sort(numbers[joined(self._queried)])
        del numbers
        shares = joined(self._shares, float)
        formula_of = joined(self._formula_of, np.int32)
        self._formula_of.clear()
        self._shares.clear()
        weights = np.array([formula.weight or 0.0 for formula in self.formulas])[formula_of] * shares
        hard = np.array([formula.hard for formula in self.formulas], dtype=bool)[formula_of]
        clauses, fates = Clauses.build(owners, literals, weights, hard, len(atoms))
        kept = fates >= 0
        entries = shares[kept], (fates[kept].astype(np.int32), formula_of[kept])
        sources = sparse.csr_array(entries, shape=(len(clauses), len(self.formulas)))
        return Network(atoms, clauses, query, tuple(self.formulas), sources)

    def _tickets(self, length: int) -> Ints:
        self.ticket_count += length
        return np.arange(self.ticket_count - length, self.ticket_count, dtype=np.int32)

    def _numbered(self) -> tuple[Atoms, Ints]:
        """The atoms in natural order, and the atom that each ticket stands for."""
        numbers, blocks, count = np.empty(self.ticket_count, dtype=np.int32), [], 0
        for signature in sorted(self._mentions, key=lambda signature: (natural_key(signature.name), signature.arity)):
            mentions = self._mentions.pop(signature)
            domains = [self.db.domains[name] for name in self._types[signature]]
            columns = [joined([mention.columns[i] for mention in mentions], np.int32) for i in range(signature.arity)]
            index = RowIndex(columns, [len(domain) for domain in domains], sum(mention.length for mention in mentions))
            done = 0
            for first, length, _ in mentions:
                numbers[first : first + length] = count + index.groups[done : done + length]
                done += length
            rows = index.first_rows()
            blocks.append(AtomBlock(signature, domains, [column[rows] for column in columns], index.count))
            count += index.count
        auxiliaries = joined(self._auxiliaries)
        numbers[auxiliaries] = count + np.arange(len(auxiliaries))
        return Atoms(blocks, len(auxiliaries)), numbers
