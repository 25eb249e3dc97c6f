"""Training files as labelled worlds: which atoms are labels, evidence or hidden, and labels that break hard rules."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy import sparse

from pylomrf.arrays import Bools, Floats, Ints
from pylomrf.errors import InputError, Location, listing, plural, warn
from pylomrf.evidence import Evidence
from pylomrf.grounding.assumptions import Predicates, resolve
from pylomrf.grounding.database import Database, State
from pylomrf.grounding.grounder import Rewrites
from pylomrf.inference.solve import most_probable
from pylomrf.learning.field import Field, Solver, clamping, is_possible, merging
from pylomrf.logic.syntax import And, Atom, Forall, Formula, Iff, Implies, Not, Or, Signature, atoms_in
from pylomrf.logic.theory import Theory
from pylomrf.model import Model
from pylomrf.network.clauses import FALSE, Clauses
from pylomrf.network.core import Network


@dataclass(frozen=True)
class Roles:
    """Every declared predicate is labelled, hidden or closed evidence."""

    labelled: frozenset[Signature]
    hidden: frozenset[Signature]
    closed: frozenset[Signature]


def roles(theory: Theory, data: Sequence[Evidence], query: Predicates, cwa: Predicates, owa: Predicates) -> Roles:
    """A predicate is hidden if `owa` names it, or if the theory concludes it and no training file mentions it."""
    labelled, closed, hidden = resolve(query, theory, "-ne"), resolve(cwa, theory, "-cwa"), resolve(owa, theory, "-owa")
    if not labelled:
        raise InputError("name at least one predicate to predict, such as HoldsAt/2")
    if both := sorted(hidden & (labelled | closed)):
        raise InputError(f"{listing(both)} cannot be hidden (-owa) and also in -ne or -cwa")
    absent = theory.predicates.keys() - {signature for evidence in data for signature in evidence.facts}
    if labelled <= absent:
        raise InputError(f"no training file has an atom of {listing(sorted(labelled))}, so there is nothing to learn")
    unexplained = absent - closed - hidden
    heads = {atom.signature for s in theory.sentences if (atom := getattr(s.content, "head", None))}
    concluded = {atom.signature for sentence in theory.sentences for atom in _conclusions(sentence.formula)}
    hidden |= unexplained & ((concluded - labelled) | heads)
    used = {atom.signature for sentence in theory.sentences for atom in atoms_in(sentence.formula)}
    if doubtful := sorted((unexplained & used) - hidden - labelled):
        warn(f"no training file mentions {listing(doubtful)}: taken as false throughout (-owa makes it hidden)")
    return Roles(labelled - hidden, hidden, frozenset(theory.predicates.keys() - labelled - hidden))


def _conclusions(formula: Formula) -> Iterator[Atom]:
    """The atoms that stand after =>, alone on a side of <=>, or as the one positive literal of a clause."""
    match formula:
        case Forall(_, body):
            yield from _conclusions(body)
        case Iff(left, right):
            yield from (side for side in (left, right) if isinstance(side, Atom))
        case Implies(_, right):
            for part in right.parts if isinstance(right, And) else (right,):
                yield from [part] if isinstance(part, Atom) else _conclusions(part)
        case Or(parts):
            positive = [part for part in parts if not isinstance(part, Not)]
            yield from (part for part in positive if len(positive) == 1 and isinstance(part, Atom))


@dataclass(frozen=True, eq=False)
class Example:
    """One training world, with the atoms of the labelled and hidden predicates unknown."""

    field: Field
    known: Bools  # the atoms that have a label
    values: Bools
    places: Floats  # from 0 to 1 along each atom's longest argument, which in a series is time

    @property
    def clamped(self) -> Field:
        return self.field.given(self.known, self.values)

    @property
    def linked_to_labels(self) -> Bools:
        """For each clause, whether it is in one component with a label."""
        components = self.field.clauses.components
        return np.isin(components[self.field.clauses.first_atoms], components[self.known])


def example(model: Model, evidence: Evidence, assumed: Roles, rewrites: Rewrites = Rewrites()) -> Example:  # noqa: B008
    """Ground one training file. The model's soft sentences, none of weight 0, are those whose weights are learned."""
    labels = model.database(evidence, assumed.labelled, assumed.closed, assumed.hidden)
    network = model.ground(
        _without_labels(evidence, assumed.labelled),
        query=assumed.labelled,
        cwa=assumed.closed,
        owa=assumed.hidden,
        rewrites=rewrites,
    )
    known, values = np.zeros((2, len(network.atoms)), dtype=bool)
    places = np.zeros(len(known))
    for signature in assumed.labelled & network.atoms.blocks.keys():
        block, span, facts = network.atoms.blocks[signature], network.atoms.spans[signature], labels.facts[signature]
        rows = facts.index.find(block.columns, block.count)
        own = slice(span.start, span.stop)
        known[own], values[own] = (rows < 0) | (facts.states[rows] != State.UNKNOWN), facts.states[rows] == State.TRUE
        for domain, column in sorted(zip(block.domains, block.columns, strict=True), key=lambda pair: len(pair[0]))[
            -1:
        ]:
            places[own] = column / max(len(domain), 1)

    learned = [number for number, sentence in enumerate(model.theory.sentences) if not sentence.hard]
    field = _field(network, learned, known, values)
    if network.hard.any() and len(broken := _broken(network, field, known, values)):
        _report(network, broken, labels)
        hard = network.hard.copy()
        hard[broken] = False
        field = _field(replace(network, clauses=replace(network.clauses, hard=hard)), learned, known, values)
    return Example(field, known, values, places)


def _without_labels(evidence: Evidence, labelled: frozenset[Signature]) -> Evidence:
    """The labels become `?` facts, so that their constants stay in the domains."""
    facts = dict(evidence.facts)
    for signature in labelled & facts.keys():
        table = facts[signature]
        if (unsure := (table.values > 0) & (table.values < 1)).any():
            message = "a label is true, false (!) or unknown (?); it cannot have a probability"
            raise InputError(message, evidence.locate(table.entries[unsure.argmax()]))
        facts[signature] = table._replace(values=np.full(len(table.values), np.nan))
    return replace(evidence, facts=facts)


def _field(network: Network, learned: list[int], known: Bools, values: Bools) -> Field:
    """The network's clauses, and for each label a unit clause that holds when the atom differs from it."""
    given, atoms = network.clauses, np.flatnonzero(known)
    fixed = network.formula_weights
    fixed[learned] = 0
    columns = sparse.hstack([network.sources[:, learned], (network.sources @ fixed)[:, None]], format="csr")
    features = sparse.csr_array(sparse.block_diag([columns, sparse.csr_array(np.ones((len(atoms), 1)))], format="csr"))
    clauses, fates = Clauses.build(
        np.append(given.owners, len(given) + np.arange(len(atoms))),
        np.append(given.literals, 2 * atoms + values[atoms]),
        np.zeros(features.shape[0]),
        np.append(given.hard, np.zeros(len(atoms), dtype=bool)),
        given.atom_count,
    )
    constants, mentioned = network.atoms.mentions()
    shape = constants.max(initial=-1) + 1, given.atom_count
    groups = sparse.csr_array((np.ones(len(constants), dtype=bool), (constants, mentioned)), shape=shape)
    features = (merging(fates, len(clauses)).T @ features).tocsr()
    return Field(clauses, features, np.zeros(features.shape[1]), 2 * np.arange(given.atom_count), groups)


def _broken(network: Network, field: Field, known: Bools, values: Bools) -> Ints:
    """The fewest hard ground clauses, each with a label in it, without which the labels are possible."""
    clauses = network.clauses
    _, fates = clauses.substituted(clamping(known, values), int((~known).sum()))
    broken = np.flatnonzero(clauses.hard & (fates == FALSE))
    if not len(broken) and (known.all() or is_possible(field.given(known, values))):
        return broken
    if not is_possible(field):
        most_probable(network)  # the fault is not in the labels, and this names it
    rows = np.flatnonzero(clauses.hard)
    hard = clauses.rows(rows)
    yielding = np.bincount(hard.owners, known[hard.atoms], len(hard)) > 0
    relaxed = replace(
        field,
        clauses=replace(hard, hard=~yielding),
        features=sparse.csr_array(yielding[:, None].astype(float)),
        constant=np.zeros(1),
    )
    solver = Solver(relaxed.given(known, values))
    return rows[~hard.satisfied(solver.field.restore(solver.best(np.ones(1)).astype(float)) > 0.5)]


def _report(network: Network, broken: Ints, labels: Database) -> None:
    hard_formulas = np.flatnonzero([formula.hard for formula in network.formulas])
    blamed = hard_formulas[network.sources[broken][:, hard_formulas].argmax(axis=1)]
    for number in np.unique(blamed).tolist():
        own, formula = broken[blamed == number], network.formulas[number]
        place = _label_place(network, int(own[0]), labels)
        warn(
            f"the labels break {plural(len(own), 'grounding')} of the hard formula "
            f"{f'at {formula.where}' if formula.where else formula.describe()}, which learning leaves out: "
            f"{listing((network.clause_text(clause)[:200] for clause in own[:3].tolist()), 3)}"
            f"{', ...' if len(own) > 3 else ''}",
            place,
        )


def _label_place(network: Network, clause: int, labels: Database) -> Location | None:
    """The line of one of a clause's labels; the file's first entry if all of them are false by omission."""
    evidence = labels.evidence
    for atom in network.matrix[[clause]].indices.tolist():
        for signature in labels.assumptions.query & evidence.facts.keys():
            if atom in (span := network.atoms.spans.get(signature, range(0))):
                table, names = evidence.facts[signature], np.array(evidence.constants)
                arguments = [
                    name for (name,) in network.atoms.blocks[signature].arguments(np.array([atom - span.start]))
                ]
                if (matches := (names[table.cells] == np.array(arguments, dtype=str)).all(axis=1)).any():
                    return evidence.locate(table.entries[matches.argmax()])
    return evidence.locate(0)
