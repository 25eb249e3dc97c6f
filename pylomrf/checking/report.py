"""A report on a model and its evidence, made without solving it."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

import numpy as np

from pylomrf.checking.layout import table
from pylomrf.checking.plan import Plan, plan
from pylomrf.checking.slips import Finder
from pylomrf.checking.survey import Slip, Survey
from pylomrf.checking.unused import clause_counts, dependency_graph
from pylomrf.errors import Location, PylomrfError, plural
from pylomrf.grounding.assumptions import Predicates
from pylomrf.grounding.database import Database
from pylomrf.grounding.grounder import Rewrites
from pylomrf.inference.results import Task
from pylomrf.inference.settings import Engine
from pylomrf.logic.syntax import Signature
from pylomrf.model import EvidenceLike, Model
from pylomrf.network.core import Network

if TYPE_CHECKING:
    import networkx as nx

JSON_VERSION = 1
MOST_OF_A_KIND = 10  # slips in the text; JSON has them all


class PredicateRow(NamedTuple):
    name: str  # with its arity
    types: tuple[str, ...]
    role: Literal["query", "hidden", "evidence", "unused"]
    world: Literal["open", "open by default", "closed"]
    rules: int
    facts: int
    unknown: int | None  # its atoms in the network


class DomainRow(NamedTuple):
    type: str
    size: int
    sample: str


class FormulaRow(NamedTuple):
    text: str
    where: Location | None
    clauses: int | None


@dataclass(frozen=True, eq=False, repr=False)
class Report:
    """`error` is what would stop inference. What it kept from being worked out is None."""

    predicates: Sequence[PredicateRow]
    domains: Sequence[DomainRow]
    formulas: Sequence[FormulaRow]
    slips: Sequence[Slip]  # the likely ones first
    network: Network | None
    plan: Plan | None
    error: PylomrfError | None
    _survey: Survey = field(kw_only=True)

    def graph(self) -> nx.Graph:
        """The predicates by name, with the fields of their rows, and an edge between two that share a sentence."""
        import networkx as nx

        graph = nx.relabel_nodes(dependency_graph(self._survey), str)
        graph.add_nodes_from((row.name, {"role": row.role, "world": row.world}) for row in self.predicates)
        return graph

    def text(self) -> str:
        predicates = (
            [f"{row.name.rpartition('/')[0]}({', '.join(row.types)})", row.role, row.world, *map(_count, row[-3:])]
            for row in self.predicates
        )
        formulas = ([_count(row.clauses), _line(row.where), row.text] for row in self.formulas)
        sections = [
            table(["Predicate", "role", "world", "rules", "facts", "unknown atoms"], predicates, "<<<>>>"),
            table(["Type", "size", "constants"], ([d.type, _count(d.size), d.sample] for d in self.domains), "<><"),
            table(["Clauses", "place", "formula"], formulas, "><<"),
            [f"Network: {self.network}", *(self.plan.lines() if self.plan else ())] if self.network else [],
            self._slip_lines(),
        ]
        return "\n\n".join("\n".join(lines) for lines in sections if lines) + "\n"

    def as_dict(self) -> dict[str, Any]:
        """The report as plain values for JSON."""

        def plain(row: PredicateRow | DomainRow | FormulaRow | Slip) -> dict[str, Any]:
            return {key: str(value) if isinstance(value, Location) else value for key, value in row._asdict().items()}

        network = self.network
        return {
            "version": JSON_VERSION,
            **{part: list(map(plain, getattr(self, part))) for part in ("predicates", "domains", "formulas", "slips")},
            "network": network
            and {
                "atoms": len(network.atoms),
                "queried": len(network.query),
                "clauses": len(network.clauses),
                "hard": int(network.hard.sum()),
            },
            "plan": self.plan and self.plan._asdict(),
            "error": self.error and str(self.error),
        }

    def _slip_lines(self) -> list[str]:
        lines, seen = [], Counter[str]()
        for slip in self.slips:
            seen[slip.kind] += 1
            if seen[slip.kind] <= MOST_OF_A_KIND:
                lines.append(f"{'likely' if slip.likely else 'possible'} slip [{slip.kind}] {slip}")
        lines += [f"and {n - MOST_OF_A_KIND:,} more [{kind}]" for kind, n in seen.items() if n > MOST_OF_A_KIND]
        likely = sum(slip.likely for slip in self.slips)
        total = f"Slips: {likely:,} likely, {len(self.slips) - likely:,} possible"
        return [*lines, "", total] if lines else ["Slips: none found"]

    def __str__(self) -> str:
        return self.text()

    def __repr__(self) -> str:
        return f"<Report: {self.network or 'no network'}; {plural(len(self.slips), 'slip')}>"


def check(
    model: Model,
    evidence: EvidenceLike = None,
    *,
    query: Predicates,
    cwa: Predicates = (),
    owa: Predicates = (),
    rewrites: Rewrites = Rewrites(),  # noqa: B008 (frozen)
    task: Task = "marginal",
    engine: Engine = "auto",
) -> Report:
    """Ground a model as `model.ground` does, plan the inference, and look for slips.

    An error in grounding or planning is not raised but kept in the report, since a slip is often its cause.
    """
    db = model.database(evidence, query, cwa, owa)
    survey = Survey(model.sentences, db)
    finder = Finder(survey, thorough=True)
    slips, network, planned, error = list(finder.before_grounding()), None, None, None
    try:
        network = model.ground_from(db, rewrites)
        slips += finder.in_network(network)
        planned = plan(network, task, engine)
    except PylomrfError as failure:
        error = failure
    sentences = network.formulas if network else model.sentences
    counts = clause_counts(network).tolist() if network else [None] * len(sentences)
    used = {atom.signature for reading in survey.readings for atom in reading.atoms}
    return Report(
        [_predicate_row(signature, signature in used, survey, network) for signature in db.facts],
        [_domain_row(name, db) for name in db.domains],
        [FormulaRow(s.describe(), s.where, count) for s, count in zip(sentences, counts, strict=True)],
        sorted(slips, key=lambda slip: not slip.likely),
        network,
        planned,
        error,
        _survey=survey,
    )


def _predicate_row(signature: Signature, used: bool, survey: Survey, network: Network | None) -> PredicateRow:
    db, assumed = survey.db, survey.db.assumptions
    closed = signature in assumed.closed
    return PredicateRow(
        str(signature),
        db.theory.predicates[signature],
        "query" if signature in assumed.query else "unused" if not used else "evidence" if closed else "hidden",
        "closed" if closed else "open by default" if signature in assumed.open_by_default else "open",
        len(survey.rules.get(signature, ())),
        db.facts[signature].index.count,
        len(network.atoms.spans.get(signature, ())) if network else None,
    )


def _domain_row(name: str, db: Database) -> DomainRow:
    codes = db.domains[name].codes
    if len(codes) <= 5:
        return DomainRow(name, len(codes), ", ".join(db.symbols.names(codes)))
    first, second, last = db.symbols.names(codes[np.array([0, 1, -1])])
    return DomainRow(name, len(codes), f"{first}, {second}, ..., {last}")


def _count(number: int | None) -> str:
    return "?" if number is None else f"{number:,}"


def _line(where: Location | None) -> str:
    return f"{where.source.name}:{where.line}" if where else ""
