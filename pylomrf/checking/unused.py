"""Formulas that give no ground clause, and why."""

from __future__ import annotations

from collections.abc import Iterator
from functools import cached_property
from itertools import combinations
from typing import TYPE_CHECKING

import numpy as np

from pylomrf.arrays import Ints
from pylomrf.checking.survey import Reading, Slip, Survey
from pylomrf.grounding.conditions import Witness
from pylomrf.grounding.database import State
from pylomrf.grounding.relation import Relation
from pylomrf.grounding.search import Search
from pylomrf.logic.rewrite import all_variables, normal_form
from pylomrf.logic.syntax import Function, Not, Or, Rule, Signature, atoms_in, subterms
from pylomrf.network.core import Network

if TYPE_CHECKING:
    import networkx as nx


def clause_counts(network: Network) -> Ints:
    """How many ground clauses each formula has a part in."""
    return np.bincount(network.sources.indices, minlength=len(network.formulas))


def dependency_graph(survey: Survey) -> nx.Graph:
    """A node for each declared predicate, and an edge between two that share a sentence."""
    import networkx as nx

    graph = nx.Graph()
    graph.add_nodes_from(survey.db.facts)
    for _, reading in survey.written():
        graph.add_edges_from(combinations(sorted({atom.signature for atom in reading.atoms} & graph.nodes), 2))
    return graph


class Unused:
    def __init__(self, survey: Survey):
        self._survey, self._db, self._search = survey, survey.db, Search(survey.db)

    def slips(self, network: Network) -> Iterator[Slip]:
        counts = clause_counts(network)
        for number, reading in self._survey.written():
            if not counts[number] and (cause := self._cause(reading)):
                noun = "rule" if isinstance(reading.sentence.content, Rule) else "formula"
                yield Slip("never-grounds", False, f"this {noun} never grounds: {cause}", "", reading.sentence.where)

    def _cause(self, reading: Reading) -> str | None:
        db, sentence = self._db, reading.sentence
        for variable in all_variables(sentence.formula):
            if not len(db.domains[variable.type]):
                return f"the type {variable.type} has no constants"
        for term in subterms(arg for atom in reading.atoms for arg in atom.args):
            if isinstance(term, Function) and term.signature in db.functions.keys() - db.evidence.mappings.keys():
                return f"the function {term.name} has no mappings"
        unknown = {atom.signature for atom in reading.atoms if not db.is_known(atom.signature)}
        if not unknown:  # a hard one has then been checked against the evidence, which is all that it is for
            return None if sentence.hard else "all its predicates are closed"
        if not sentence.hard and not unknown & self._linked_to_query:
            return "no chain of formulas links it to the query"
        formula = normal_form(sentence.formula)
        for member in formula.parts if isinstance(formula, Or) else ():
            if isinstance(member, Not) and (atom := next(atoms_in(member))).signature in db.assumptions.closed:
                test = self._search.questions.test(atom, State.TRUE | State.UNKNOWN)
                if not self._search.holds(Witness(True, tuple(test.variables), test), Relation.unit())[0]:
                    return f"the evidence has no {atom}"
        return "with this evidence, each of its groundings is decided already or has a term without a value"

    @cached_property
    def _linked_to_query(self) -> set[Signature]:
        import networkx as nx

        graph = dependency_graph(self._survey)
        unknown = graph.subgraph(signature for signature in graph if not self._db.is_known(signature))
        return {node for part in nx.connected_components(unknown) if part & self._db.assumptions.query for node in part}
