"""A network in which every ground rule has a switch: an atom that is true where the rule is taken out.

Switches are the grounder's marks. A rule written with :- has its switch in the completion too, so that a
rule which is taken out no longer allows its head either.
"""

import re
from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property

import numpy as np

from pylomrf.arrays import Bools, Ints
from pylomrf.explaining.explanation import GroundRule
from pylomrf.grounding import terms
from pylomrf.grounding.broken import ground_text
from pylomrf.grounding.builder import MARK
from pylomrf.grounding.database import Database, State
from pylomrf.grounding.grounder import Rewrites, ground
from pylomrf.grounding.relation import Relation
from pylomrf.logic.cnf import Clause
from pylomrf.logic.completion import completion
from pylomrf.logic.rewrite import is_literal, normal_form, split_literal
from pylomrf.logic.syntax import (
    TRUE,
    And,
    Atom,
    Exist,
    Formula,
    Implies,
    Not,
    Or,
    Rule,
    Sentence,
    Signature,
    Variable,
    atoms_in,
    children,
    free_variables,
    number_text,
    variables_in,
)
from pylomrf.model import Model
from pylomrf.network.clauses import FALSE, Clauses
from pylomrf.network.core import Network


class Switched:
    def __init__(self, model: Model, db: Database, rewrites: Rewrites):
        self._as_written = {sentence.where: sentence for sentence in model.theory.sentences}
        self._closed = db.assumptions.closed
        self._marks: dict[tuple[int, frozenset[Variable]], Atom] = {}
        self._owners: dict[Signature, tuple[Sentence, Atom]] = {}
        self._probable: dict[Signature, Atom] = {}  # for the switches of facts that have a probability

        written = [sentence for sentence in model.sentences if not sentence.note]
        rules = [self._with_switch(sentence) for sentence in written if isinstance(sentence.content, Rule)]
        declared = {key: tuple(v.type for v in variables_in(mark.args)) for key, (_, mark) in self._owners.items()}
        theory = replace(model.theory, predicates={**model.theory.predicates, **declared})
        self.db = Database(theory, model.sentences, db.evidence, db.assumptions)
        self.network = self._settled(ground([*written, *completion(rules, theory)], self.db, rewrites, self._marking))

    @cached_property
    def switches(self) -> Ints:
        return np.flatnonzero(self.is_switch)

    @cached_property
    def own_switches(self) -> Ints:
        """The switch of each clause; -1 for one that defines an auxiliary atom."""
        clauses, sources = self.network.clauses, self.network.sources
        numbers = {id(sentence): number for number, sentence in enumerate(self.network.formulas)}
        formula_of = np.full(clauses.atom_count, -1)
        for span, sentence, _ in self._blocks():
            formula_of[span.start : span.stop] = numbers[id(sentence)]
        own = formula_of[clauses.atoms] == sources.indices[sources.indptr[:-1]][clauses.owners]
        found = np.full(len(clauses), -1)
        found[clauses.owners[own]] = clauses.atoms[own]
        return found

    def candidates(self) -> Ints:
        """The switches worth trying: of all soft formulas and rules, and of hard formulas that the facts bear on.

        Taking out one step of an axiom such as inertia just cuts the story in two, which explains nothing.
        """
        clauses, chosen = self.network.clauses, np.zeros(len(self.is_switch) + 1, dtype=bool)
        chosen[self.own_switches[clauses.lengths == 2]] = True
        for span, sentence, _ in self._blocks():
            on_facts = any(atom.signature in self._closed for atom in atoms_in(sentence.formula))
            if sentence.hard and sentence.note:
                chosen[span.start : span.stop] = False
            elif on_facts or not sentence.hard or isinstance(sentence.content, Rule):
                chosen[span.start : span.stop] = True
        return np.flatnonzero(chosen[:-1])

    def with_open(self, switches: Ints) -> tuple[Clauses, Ints]:
        """The clauses with all the other switches false, and the row that each clause became."""
        images = np.where(self.is_switch, FALSE, 2 * np.arange(len(self.is_switch)))
        images[switches] = 2 * switches
        return self.network.clauses.substituted(images, len(images))

    def without(self, switch: int | None) -> Network:
        """The network with this ground rule taken out, and all the others in force."""
        return self.network.given(2 * self.switches + (self.switches != switch))

    def sentence(self, switch: int) -> Sentence:
        return next(sentence for span, sentence, _ in self._blocks() if switch in span)

    def rule(self, switch: int) -> GroundRule:
        span, sentence, mark = next(block for block in self._blocks() if switch in block[0])
        block, variables = self.network.atoms.blocks[mark.signature], variables_in(mark.args)
        place = np.array([switch - span.start])
        row = Relation.of({v: column[place] for v, column in zip(variables, block.columns, strict=True)}, 1)
        binding = {v.name: names[0] for v, names in zip(variables, block.arguments(place), strict=True)}
        texts = (self._clause_text(clause) for clause in np.flatnonzero(self.own_switches == switch).tolist())
        clauses, where = tuple(text for text in texts if text), sentence.where
        formula, facts = sentence.note or self._text(sentence), tuple(self._facts(sentence, row))
        if atom := self._probable.get(mark.signature):
            evidence, table = self.db.evidence, self.db.evidence.facts[atom.signature]
            cells = [evidence.constants.index(name) for name in binding.values()]
            entry = np.flatnonzero((table.cells == cells).all(axis=1) & ~np.isnan(table.values))[0]
            formula = f"{ground_text(atom, row, self.db)} {number_text(round(table.values[entry], 12))}"
            where, binding, clauses = evidence.locate(table.entries[entry]), {}, ()
        file, line = (where.source.name, where.line) if where else (None, None)
        return GroundRule(formula, file, line, sentence.hard, binding, facts, clauses)

    def _marking(self, sentence: Sentence, clause: Clause) -> list[Atom]:
        if isinstance(sentence.content, Rule):
            return [self._mark(sentence, self._rule_variables(sentence.content))]
        if sentence.content == TRUE and sentence.note and not sentence.hard:
            mark = self._mark(sentence, free_variables(clause[0]))
            self._probable[mark.signature] = split_literal(clause[0])[0]
            return [mark]
        return [self._mark(sentence, self._listed(clause))]

    def _mark(self, sentence: Sentence, variables: list[Variable]) -> Atom:
        """The clauses of one formula that have the same variables share their switches."""
        key = id(sentence), frozenset(variables)
        if key not in self._marks:
            mark = self._marks[key] = Atom(f"{MARK}{len(self._marks)}", tuple(variables))
            self._owners[mark.signature] = sentence, mark
        return self._marks[key]

    def _listed(self, clause: Clause) -> list[Variable]:
        """The clause's variables, less those that stand only in comparisons and in facts that must be absent."""

        def tells(member: Formula) -> bool:
            atom = split_literal(member)[0] if is_literal(member) else None
            return atom is None or not (atom.is_comparison or (member is atom and atom.signature in self._closed))

        return free_variables(Or(tuple(filter(tells, clause))))

    def _rule_variables(self, rule: Rule) -> list[Variable]:
        clause = normal_form(Implies(rule.body, rule.head))
        is_one_clause = isinstance(clause, Or) and all(map(is_literal, clause.parts))
        return list(dict.fromkeys([*free_variables(rule.head), *self._listed(children(clause) * is_one_clause)]))

    def _with_switch(self, sentence: Sentence) -> Sentence:
        rule = sentence.content
        assert isinstance(rule, Rule)
        # An Exist of no variables keeps the body in one piece, so the completion is not multiplied out.
        body = Exist((), And((rule.body, Not(self._mark(sentence, self._rule_variables(rule))))))
        return replace(sentence, content=Rule(rule.head, body))

    def _blocks(self) -> Iterator[tuple[range, Sentence, Atom]]:
        spans = self.network.atoms.spans
        return ((spans[key], sentence, mark) for key, (sentence, mark) in self._owners.items() if key in spans)

    def _settled(self, network: Network) -> Network:
        """Drop the hard clauses that only drew a warning. A closed atom is false once its fact is taken out."""
        self.is_switch: Bools = np.zeros(len(network.atoms), dtype=bool)
        of_closed = np.zeros_like(self.is_switch)
        for key, span in network.atoms.spans.items():
            self.is_switch[span.start : span.stop] = key in self._owners
            of_closed[span.start : span.stop] = key in self._probable and self._probable[key].signature in self._closed
        clauses = network.clauses
        real = ~self.is_switch[clauses.atoms] | (clauses.matrix.data < 0)
        kept = np.bincount(clauses.owners[real], minlength=len(clauses)) > 0
        pairs = clauses.rows(clauses.owners[of_closed[clauses.atoms] & kept[clauses.owners]])
        network = replace(network, clauses=clauses.rows(kept), sources=network.sources[kept])
        return network.requiring(pairs.owners, 2 * pairs.atoms + 1) if len(pairs) else network

    def _clause_text(self, clause: int) -> str:
        literals = self.network.clause_text(clause).split(" v ")
        text = " v ".join(literal for literal in literals if not literal.lstrip("!").startswith(MARK))
        return f"{self.network.weights[clause]:.4g} {text}" if text and not self.network.hard[clause] else text

    def _text(self, sentence: Sentence) -> str:
        """The formula's own line, unless it shares that line or needs more than one."""
        plain = str(self._as_written.get(sentence.where, sentence))
        if sentence.where is None:
            return plain
        start = sentence.where.offset
        line = re.split(r"\n|//|/\*", sentence.where.source.text[start : start + 4 * len(plain)])[0].strip()
        words = [re.findall(r"\w+", text.partition(" ")[2] if not sentence.hard else text) for text in (line, plain)]
        return line if words[0] == words[1] else plain

    def _facts(self, sentence: Sentence, row: Relation) -> dict[str, None]:
        """The known atoms that make a literal of this grounding false."""
        found: dict[str, None] = {}
        for atom, negated in _literals(normal_form(sentence.formula)):
            bound = atom.signature in self.db.facts and all(v in row.columns for v in variables_in(atom.args))
            if bound and terms.states(self.db, atom, row)[0] == (State.TRUE if negated else State.FALSE):
                found["!" * (not negated) + ground_text(atom, row, self.db)] = None
        return found


def _literals(formula: Formula) -> Iterator[tuple[Atom, bool]]:
    if is_literal(formula):
        yield split_literal(formula)
    else:
        for part in children(formula):
            yield from _literals(part)
