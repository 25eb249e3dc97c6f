"""Sentences and evidence in, a network out."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import product
from typing import NamedTuple

import numpy as np

from pylomrf import machine, progress
from pylomrf.arrays import Floats, Ints, lowest_connected
from pylomrf.errors import InputError, TooLargeError
from pylomrf.grounding import terms
from pylomrf.grounding.broken import report_broken
from pylomrf.grounding.builder import Builder, Marking, Ragged
from pylomrf.grounding.conditions import Condition, group
from pylomrf.grounding.database import Database, State
from pylomrf.grounding.families import Family, families
from pylomrf.grounding.parts import disjunctions, is_known
from pylomrf.grounding.relation import Relation
from pylomrf.grounding.residue import Residue
from pylomrf.grounding.search import Search, TooManyRowsError
from pylomrf.logic.cnf import Clause
from pylomrf.logic.rewrite import is_literal, split_literal
from pylomrf.logic.syntax import TRUE, Atom, Or, Sentence, Signature, Variable, atoms_in, free_variables
from pylomrf.network.core import Network

BYTES_PER_LITERAL = 120  # at the peak of grounding and reduction
MAX_LITERALS = 1 << 29  # they are numbered in 32 bits
MAX_SPLIT_LITERALS = 3


@dataclass(frozen=True)
class Rewrites:
    """Changes to the form of the ground clauses."""

    no_negative_weights: bool = False  # LoMRF's -noNegWeights, which changes the distribution
    no_negated_units: bool = False  # LoMRF's -noNegatedUnit
    plain_clauses: bool = False  # full clausal form as in LoMRF, with no auxiliary atoms, however large

    def need_literals(self, sentence: Sentence) -> bool:
        """Whether clauses must be spelt out: LoMRF's rewrite of negative weights depends on their exact literals."""
        return self.plain_clauses or (self.no_negative_weights and not sentence.hard)


class Part(NamedTuple):
    """One disjunction of a sentence, with its share of the weight and the marks for its ground clauses."""

    sentence: Sentence
    clause: Clause
    share: float
    marks: Sequence[Atom]


def ground(sentences: Sequence[Sentence], db: Database, rewrites: Rewrites, marking: Marking | None = None) -> Network:
    """Ground typed sentences, among which the completion of any rules already stands.

    With a `marking` no formula is left out, and a hard clause that the evidence breaks stays, with only its marks.
    """
    check_weights(sentences)
    grounder = _Grounder(db, sentences, rewrites, marking or (lambda sentence, clause: ()))
    grounder.add_query_atoms()
    relevant = set(db.facts) if marking else _linked_to_query(sentences, db)
    wanted = {
        number: sentence
        for number, sentence in enumerate(sentences)
        if sentence.hard or any(atom.signature in relevant for atom in atoms_in(sentence.formula))
    }
    with progress.task("Grounding", len(wanted)) as advance:
        for family in map(Family.of_one, wanted.values(), wanted) if marking else families(wanted, db):
            grounder.add(family)
            advance(len(family.numbers))
    grounder.add_probabilities()
    return grounder.builder.network()


def ground_parts(parts: Sequence[Part], db: Database, rewrites: Rewrites) -> Network:
    """As `ground`, for sentences that were split beforehand. The network has a formula for each part."""
    grounder = _Grounder(db, [part.sentence for part in parts], rewrites, lambda sentence, clause: ())
    grounder.add_query_atoms()
    for number, part in enumerate(parts):
        grounder.add_part(part, Family.of_one(part.sentence, number))
    grounder.add_probabilities()
    return grounder.builder.network()


def check_weights(sentences: Sequence[Sentence]) -> None:
    for sentence in sentences:
        if sentence.weight is None and not sentence.hard:
            message = "this sentence needs a weight in front, or a full stop at the end to make it hard"
            raise InputError(message, sentence.where)


def _linked_to_query(sentences: Sequence[Sentence], db: Database) -> set[Signature]:
    """The predicates whose unknown atoms might have a path to a query atom."""
    numbers = {signature: number for number, signature in enumerate(db.facts) if not db.is_known(signature)}
    rows = [[numbers[a.signature] for a in atoms_in(s.formula) if a.signature in numbers] for s in sentences]
    edges = np.array([(row[0], other) for row in rows for other in row], dtype=int).reshape(-1, 2)
    labels = lowest_connected(len(db.facts), edges[:, 0], edges[:, 1])
    wanted = {labels[numbers[signature]] for signature in db.assumptions.query if signature in numbers}
    return {signature for signature, number in numbers.items() if labels[number] in wanted}


class _Grounder:
    def __init__(self, db: Database, sentences: Sequence[Sentence], rewrites: Rewrites, marking: Marking):
        self.db, self.rewrites, self.builder, self.search = db, rewrites, Builder(db, sentences), Search(db)
        self.marking = marking

    @property
    def room(self) -> float:
        """How many more literals fit in memory."""
        return min(machine.memory_bytes() / BYTES_PER_LITERAL, MAX_LITERALS) - self.builder.ticket_count

    def add_query_atoms(self) -> None:
        for signature in sorted(self.db.assumptions.query):
            variables = self._variables(signature)
            if (count := terms.size(self.db, variables)) > self.room / 3:
                raise TooLargeError(f"the query predicate {signature} has {count:,.0f} atoms, too many for this memory")
            unknown = self.search.questions.test(Atom(signature.name, variables), State.UNKNOWN)
            rows = self.search.bindings(unknown, variables, Relation.unit(), np.inf)
            self.builder.mention(signature, [rows.columns[variable] for variable in variables], len(rows), queried=True)

    def add_probabilities(self) -> None:
        """An atom given with probability p has a unit clause whose weight is its log odds."""
        for signature, facts in self.db.facts.items():
            if len(rows := np.flatnonzero((facts.probabilities > 0) & (facts.probabilities < 1))):
                sentence = Sentence(TRUE, 1.0, note=f"the probabilities given for {signature.name}")
                family = Family.of_one(sentence, len(self.builder.formulas))
                self.builder.formulas.append(sentence)
                columns = dict(zip(self._variables(signature), (column[rows] for column in facts.columns), strict=True))
                units = Ragged(np.arange(len(rows)), self.builder.mention(signature, [*columns.values()], len(rows)))
                marks = self.marking(sentence, (Atom(signature.name, tuple(columns)),))
                odds = np.log(facts.probabilities[rows]) - np.log1p(-facts.probabilities[rows])
                marked = self.builder.marks(marks, columns, len(rows))
                self._add_soft(units, odds, family, np.zeros(len(rows), dtype=int), marked)

    def _variables(self, signature: Signature) -> tuple[Variable, ...]:
        return tuple(Variable(f"x{number}", name) for number, name in enumerate(self.db.theory.predicates[signature]))

    def add(self, family: Family) -> None:
        sentence = family.pattern
        for atom in atoms_in(sentence.formula):
            terms.check_arithmetic(self.db, atom)
        plain = len(family.numbers) > 1 or self.rewrites.need_literals(sentence)  # a gate belongs to one formula
        for clause, share in disjunctions(sentence, self.db, plain):
            self.add_part(Part(sentence, clause, share, self.marking(sentence, clause)), family)

    def add_part(self, part: Part, family: Family) -> None:
        sentence = part.sentence
        try:
            if sentence.hard or not is_known(Or(part.clause), self.db):
                for condition, rest in self._cases(part.clause):
                    self._add_clause(part, family, condition, rest)
        except TooManyRowsError as error:
            raise TooLargeError(
                f"{sentence.note or 'this formula'} has about {error.estimate:.1e} groundings, too many for "
                f"{machine.memory_bytes() / 2**30:.0f} GB of memory\n"
                "Use smaller domains, or limit its variables with a closed-world predicate (-cwa).",
                sentence.where,
            ) from None

    def _cases(self, clause: Clause) -> Iterator[tuple[Condition, Or]]:
        """When the clause might be false, and those of its members that may then be unknown.

        A closed predicate with a few unknown atoms is taken twice, as false and as unknown, where that
        spares listing variables that only it has.
        """
        questions, db = self.search.questions, self.db
        unknown = [member for member in clause if not is_known(member, db)]
        mostly_known = [m for m in unknown if is_literal(m) and split_literal(m)[0].signature in db.assumptions.closed]
        listed = set(free_variables(Or(tuple(member for member in unknown if member not in mostly_known))))
        split = [member for member in mostly_known if not listed.issuperset(free_variables(member))]
        split = split[:MAX_SPLIT_LITERALS]
        common = questions.can_be(False, Or(tuple(member for member in clause if member not in split)))
        for choice in product((False, True), repeat=len(split)):
            tests, settled = [], []
            for member, is_unknown in zip(split, choice, strict=True):
                atom, negated = split_literal(member)
                tests.append(
                    questions.test(atom, State.UNKNOWN if is_unknown else State.TRUE if negated else State.FALSE)
                )
                settled += [] if is_unknown else [member]
            yield group(True, [common, *tests]), Or(tuple(member for member in unknown if member not in settled))

    def _add_clause(self, part: Part, family: Family, condition: Condition, rest: Or) -> None:
        sentence, clause, share, marks = part
        needed = [*family.constants.columns, *free_variables(Or((rest, *marks)))]
        idle = [v for v in free_variables(Or(clause)) if v not in condition.variables and v not in needed]
        if not (repeats := terms.size(self.db, idle)):
            return
        limit = self.room / max(len(rest.parts), 1)
        rows = self.search.bindings(condition, needed, family.constants, limit)
        residue = Residue(self.search, self.builder, family.numbers[0], limit)
        clauses = residue.members(rest, rows.restarted(), disjunctive=True)
        marked = self.builder.marks(marks, rows.columns, len(rows))
        if not sentence.hard:
            self._add_soft(clauses, rows.multiplicities * repeats * share, family, rows.origins, marked)
            return
        numbers = family.numbers[rows.origins]
        if not marks and len(empty := np.flatnonzero(np.bincount(clauses.owners, minlength=len(rows)) == 0)):
            for row in empty[np.unique(numbers[empty], return_index=True)[1]]:
                report_broken(self.builder.formulas[numbers[row]], clause, condition, rows.take(row[None]), self.search)
        self.builder.add(clauses, np.ones(len(rows)), numbers, marked)

    def _add_soft(self, clauses: Ragged, shares: Floats, family: Family, members: Ints, marks: list[Ints]) -> None:
        owners, literals = clauses
        numbers = family.numbers[members]
        if self.rewrites.no_negative_weights or self.rewrites.no_negated_units:
            lengths = np.bincount(owners, minlength=len(shares))[owners]
            split = (shares * family.weights[members] < 0)[owners] & self.rewrites.no_negative_weights
            flipped = split | ((lengths == 1) & (literals & 1 == 1) & self.rewrites.no_negated_units)
            units, rows = Ragged(np.arange(flipped.sum()), literals[flipped] ^ 1), owners[flipped]
            self.builder.add(units, -shares[rows] / lengths[flipped], numbers[rows], [mark[rows] for mark in marks])
            owners, literals = owners[~flipped], literals[~flipped]
        self.builder.add(Ragged(owners, literals), shares, numbers, marks)
