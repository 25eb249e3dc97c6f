"""Explains one answer: solves as usual, and then asks what would change it."""

import re
import unicodedata
from dataclasses import replace
from typing import Any

import numpy as np

from pylomrf.arrays import lowest_connected, sums_by
from pylomrf.errors import InputError, Source, listing, suggestion
from pylomrf.evidence import Evidence, Fact
from pylomrf.explaining.counterfactuals import with_influences
from pylomrf.explaining.explanation import Explanation, Payment
from pylomrf.explaining.forcing import with_forcing
from pylomrf.explaining.switches import Switched
from pylomrf.formats.db import parse_evidence
from pylomrf.grounding import terms
from pylomrf.grounding.assumptions import Predicates
from pylomrf.grounding.database import Database, State, check_declared
from pylomrf.grounding.grounder import Rewrites
from pylomrf.grounding.relation import Relation
from pylomrf.inference.results import Task
from pylomrf.inference.solve import marginals, most_probable
from pylomrf.logic.syntax import Atom, Constant, Signature
from pylomrf.model import EvidenceLike, Model, as_evidence

DEFAULT_TOP = 5
CERTAIN = 1e-9  # a probability this near to 0 or 1 may be forced


def explain(
    model: Model,
    evidence: EvidenceLike,
    atom: str,
    *,
    query: Predicates = (),
    cwa: Predicates = (),
    owa: Predicates = (),
    rewrites: Rewrites = Rewrites(),  # noqa: B008 (frozen)
    task: Task = "marginal",
    top: int = DEFAULT_TOP,
    **options: Any,
) -> Explanation:
    """Why a ground atom has its probability, or its value in the most probable world.

    The arguments are those of `Model.ground` and of `marginals` or `most_probable`; `query` defaults to the
    atom's predicate. At most `top` ground rules are listed.
    """
    if task not in ("marginal", "map") or top < 1:
        raise InputError(f"task must be marginal or map and top must be positive, but they are {task} and {top}")
    evidence = as_evidence(evidence)
    fact = _parsed(_without_functions(unicodedata.normalize("NFC", atom), evidence), model)
    signature, name = Signature(fact.predicate, len(fact.args)), f"{fact.predicate}({','.join(fact.args)})"
    db = model.database(evidence, query or [signature], cwa, owa)
    if (state := _state(fact, db)) != State.UNKNOWN:
        return Explanation(name, task, float(state == State.TRUE), given=_how_given(fact, db))

    assumed = db.assumptions
    opened = model.theory.predicates.keys() - assumed.closed
    asked = assumed.query | ({signature} & opened)
    network = model.ground(evidence, query=asked, cwa=assumed.closed, owa=opened, rewrites=rewrites)
    db.assumptions = replace(assumed, query=asked | {signature})
    switched = Switched(model, db, rewrites)
    number = switched.network.atoms.index(name)
    if signature not in asked:  # an unknown atom of a closed predicate, which no query can name
        network = switched.without(None)
    own = network.atoms.index(name)
    result = (most_probable if task == "map" else marginals)(
        replace(network, query=np.union1d(network.query, [own])), **options
    )
    found = Explanation(name, task, float(result.world[own]), result.exact, float(result.world_errors[own]))
    if min(found.value, 1 - found.value) < CERTAIN:
        found = with_forcing(found, switched, number)
    if task == "map":
        return found if found.forced else _with_flip(found, switched, number, top, options)
    return found if found.forced and not found.exact else with_influences(found, switched, number, top, options)


def _with_flip(base: Explanation, switched: Switched, atom: int, top: int, options: dict[str, Any]) -> Explanation:
    network, clauses, literal = switched.without(None), switched.network.clauses, 2 * atom + (base.value < 0.5)
    best, other = (most_probable(network.given(np.array([literal ^ flip])), **options) for flip in (0, 1))
    before, after = best.world > 0.5, other.world > 0.5

    # The two worlds may also differ by ties far away, which are no part of the flip.
    differs = (before != after)[clauses.atoms]
    count = clauses.atom_count
    labels = lowest_connected(count + len(clauses), clauses.atoms[differs], count + clauses.owners[differs])[:count]
    flipped = labels == labels[atom]
    soft = ~clauses.hard
    changes = clauses.costs(before ^ flipped)[soft] - clauses.costs(before)[soft]
    costs = sums_by(switched.own_switches[soft], changes).round(10)
    order = np.lexsort((-costs, -np.abs(costs)))[: np.count_nonzero(costs)]
    listed = sorted(order[:top].tolist(), key=lambda switch: -costs[switch])
    flipped[atom] = False
    return replace(
        base,
        exact=base.exact and best.exact and other.exact,
        flip_cost=round(float(changes.sum()), 10) + 0.0,
        flipped_too=tuple(network.atoms.names(np.flatnonzero(flipped[: network.atoms.named_count]))),
        payments=tuple(Payment(switched.rule(switch), float(costs[switch])) for switch in listed),
        unlisted=len(order) - len(listed),
    )


def _without_functions(atom: str, evidence: Evidence) -> str:
    """With the constant that the evidence maps each term to, so that an atom can be written as in a formula."""
    while term := re.search(r"(?<=[(,])\s*([a-z]\w*)\s*\(([^()]*)\)", atom):
        wanted = term[1], tuple(term[2].replace(",", " ").split())
        mappings = Evidence(evidence.constants, mappings=evidence.mappings)
        if (result := next((entry[0] for entry in mappings if entry[1:] == wanted), None)) is None:
            raise InputError(f"the evidence has no mapping for {term[0].strip()}")
        atom = atom[: term.start()] + result + atom[term.end() :]
    return atom


def _parsed(atom: str, model: Model) -> Fact:
    evidence = parse_evidence(Source("<atom>", atom))
    check_declared(evidence, model.theory)
    entries = list(evidence)
    if len(entries) != 1 or not isinstance(entries[0], Fact) or entries[0].value != 1:
        raise InputError(f"name one ground atom, such as Smokes(Anna), with no sign or value; {atom!r} is not that")
    return entries[0]


def _state(fact: Fact, db: Database) -> State:
    atom = Atom(fact.predicate, tuple(map(Constant, fact.args)))
    for name, type_name in zip(fact.args, db.theory.predicates[atom.signature], strict=True):
        if (domain := db.domains[type_name]).position(name) < 0:
            if len(domain) and domain.all_integers:
                hint = f", which runs from {domain.codes[0]} to {domain.codes[-1]}"
            else:
                hint = suggestion(name, domain.names) or f", which has {listing(domain.names) or 'none'}"
            raise InputError(f"{name} is not a constant of type {type_name}{hint}")
    return State(int(terms.states(db, atom, Relation.unit())[0]))


def _how_given(fact: Fact, db: Database) -> str:
    for number, entry in enumerate(db.evidence):
        if isinstance(entry, Fact) and entry[:2] == fact[:2] and entry.value is not None:
            where = db.evidence.locate(number)
            return f"the evidence says so{f' at {where.source.name}:{where.line}' if where else ''}"
    return f"{fact.predicate} is a closed-world predicate, and the evidence does not give this atom"
