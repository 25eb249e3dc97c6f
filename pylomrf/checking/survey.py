"""What the finders of slips share: a slip, the part that each predicate plays, and the atoms that nothing settles."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from functools import cached_property
from typing import Literal, NamedTuple

import numpy as np

from pylomrf.arrays import Bools, Ints
from pylomrf.errors import Location, listing
from pylomrf.grounding.database import Database
from pylomrf.inference.solve import Split
from pylomrf.logic.rewrite import substitute_atom
from pylomrf.logic.syntax import (
    And,
    Atom,
    Forall,
    Formula,
    Implies,
    Rule,
    Sentence,
    Signature,
    Variable,
    atoms_in,
    variables_in,
)
from pylomrf.network.core import Network
from pylomrf.network.reduce import ContradictionError

Kind = Literal[
    "open-by-default",
    "closed-head",
    "implication",
    "free-head",
    "unmapped-head",
    "misspelling",
    "number-spelling",
    "time-gap",
    "no-initial-state",
    "empty-domain",
    "never-grounds",
]


class Slip(NamedTuple):
    """Input that has a meaning, but perhaps not the intended one. One that is `likely` is rarely intended."""

    kind: Kind
    likely: bool
    problem: str
    remedy: str
    where: Location | None = None

    def __str__(self) -> str:
        return f"{self.where}: " * bool(self.where) + self.problem + f"\n    {self.remedy}" * bool(self.remedy)


class Reading(NamedTuple):
    """A sentence as a person reads it: given its conditions, it says something about the atoms of its conclusion."""

    sentence: Sentence
    conditions: list[Atom]
    conclusion: list[Atom]
    implied: list[Atom]  # those of the conclusion that => makes true, as :- might have

    @staticmethod
    def of(sentence: Sentence) -> "Reading":
        formula, conditions = sentence.formula, list[Atom]()
        if is_completion(sentence):
            assert isinstance(formula, Implies)
            return Reading(sentence, list(atoms_in(formula.right)), list(atoms_in(formula.left)), [])
        while isinstance(formula, Implies | Forall):
            conditions += atoms_in(formula.left) if isinstance(formula, Implies) else ()
            formula = formula.right if isinstance(formula, Implies) else formula.body
        favours = conditions and not isinstance(sentence.content, Rule) and (sentence.weight or 1) > 0
        parts: Sequence[Formula] = formula.parts if isinstance(formula, And) else [formula]
        implied = [part for part in parts if isinstance(part, Atom)] if favours else []
        return Reading(sentence, conditions, list(atoms_in(formula)), implied)

    @property
    def atoms(self) -> list[Atom]:
        return self.conditions + self.conclusion


def is_completion(sentence: Sentence) -> bool:
    return bool(sentence.note) and isinstance(sentence.content, Implies)


class Survey:
    """A theory beside its evidence. Sentences go by their numbers, which are those of a network's formulas."""

    def __init__(self, sentences: Sequence[Sentence], db: Database):
        self.db, self.readings = db, [Reading.of(sentence) for sentence in sentences]
        self.rules: dict[Signature, list[int]] = defaultdict(list)
        self.concluding: dict[Signature, set[int]] = defaultdict(set)
        self.implying: dict[Signature, list[tuple[int, Atom]]] = defaultdict(list)
        for number, reading in enumerate(self.readings):
            if isinstance(reading.sentence.content, Rule):
                self.rules[reading.sentence.content.head.signature].append(number)
            for atom in reading.conclusion:
                self.concluding[atom.signature].add(number)
            for atom in reading.implied:
                self.implying[atom.signature].append((number, atom))

    def written(self) -> Iterator[tuple[int, Reading]]:
        """The sentences of the theory, without the completion."""
        return ((number, r) for number, r in enumerate(self.readings) if not is_completion(r.sentence))

    def defining(self, signature: Signature) -> set[int]:
        """The sentences that conclude a predicate, and the converses of its implications."""
        reasons = {
            _form(atom) for number, _ in self.implying.get(signature, ()) for atom in self.readings[number].conditions
        }
        return self.concluding[signature] | {
            number
            for number, reading in (self.written() if reasons else ())
            if [atom.signature for atom in reading.conditions] == [signature]
            and not reasons.isdisjoint(map(_form, reading.conclusion))
        }


def _form(atom: Atom) -> Atom:
    """The same value for atoms that differ only in their variables."""
    return substitute_atom(atom, dict.fromkeys(variables_in(atom.args), Variable("")))


class Loose:
    """Finds the atoms of a network that are left to chance. Its tests go from the cheapest to the dearest."""

    def __init__(self, db: Database, network: Network):
        self.db, self.network = db, network

    def atoms_of(self, signature: Signature) -> Ints:
        span = self.network.atoms.spans.get(signature, range(0))
        return np.arange(span.start, span.stop)

    def columns(self, signature: Signature, atoms: Ints) -> list[Ints]:
        """The positions of these atoms' arguments in their domains."""
        rows = atoms - self.network.atoms.spans[signature].start
        return [column[rows] for column in self.network.atoms.blocks[signature].columns]

    def among(self, signature: Signature, atoms: Ints, defining: Collection[int], sign: int = 0) -> Ints:
        """Those of the atoms that bear on the query, but have no unit clause, no clause from these formulas, no `?`."""
        if len(atoms := atoms[~self._in_unit_clause[atoms]]):
            atoms = atoms[self.db.facts[signature].index.find(self.columns(signature, atoms), len(atoms)) < 0]
        if len(atoms):
            atoms = atoms[~self.in_clause_of(defining, sign)[atoms]]
        return atoms[self._matters[atoms]] if len(atoms) else atoms

    def in_clause_of(self, formulas: Collection[int], sign: int = 0, units: bool = False) -> Bools:
        """Which atoms stand, with this sign if one is given, in a clause or unit clause from these formulas."""
        network = self.network
        wanted = np.zeros(len(network.formulas), dtype=bool)
        wanted[list(formulas)] = True
        rows = np.searchsorted(network.sources.indptr, np.flatnonzero(wanted[network.sources.indices]), "right") - 1
        literals = network.matrix[rows[network.clauses.lengths[rows] == 1] if units else rows]
        found = np.zeros(len(network.atoms), dtype=bool)
        found[literals.indices[literals.data != -sign]] = True
        return found

    def names(self, atoms: Ints, most: int = 2) -> str:
        others = f" and {len(atoms) - most:,} more" * (len(atoms) > most)
        return listing(self.network.atoms.names(atoms[:most]), most) + others

    @cached_property
    def _in_unit_clause(self) -> Bools:
        clauses, found = self.network.clauses, np.zeros(len(self.network.atoms), dtype=bool)
        found[clauses.atoms[clauses.starts[:-1][clauses.lengths == 1]]] = True
        return found

    @cached_property
    def _matters(self) -> Bools:
        """The atoms that hard clauses do not fix, and that then have a path to a query atom."""
        try:
            split = Split(self.network, "mcsat")  # reduces, and plans no elimination
        except ContradictionError:
            return np.ones(len(self.network.atoms), dtype=bool)
        return np.append(split.relevant, False)[split.reduction.images >> 1]
