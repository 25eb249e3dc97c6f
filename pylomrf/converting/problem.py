"""A theory, its evidence and its world assumptions, read from the files of any dialect."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any

from pylomrf.checking.slips import ground_with_warnings
from pylomrf.errors import InputError, Location, listing, suggestion
from pylomrf.evidence import Evidence, Fact
from pylomrf.files import StrPath, read_source
from pylomrf.formats.dialects import DIALECTS, Dialect, meaning
from pylomrf.formats.dialects.facts import Database, parse_databases
from pylomrf.formats.dialects.notations import PRAC
from pylomrf.formats.dialects.queries import Query
from pylomrf.formats.dialects.theories import Draft, read_draft
from pylomrf.grounding.assumptions import Assumptions, Predicates, assumptions, resolve
from pylomrf.grounding.grounder import Rewrites
from pylomrf.logic.builtins import with_custom
from pylomrf.logic.syntax import Constant, Signature
from pylomrf.logic.theory import Declarer, Theory
from pylomrf.model import Model
from pylomrf.network.core import Network


@dataclass(frozen=True)
class Problem:
    """The model has LoMRF's meaning and the files' own names. Only pracmln has more than one database."""

    dialect: Dialect
    model: Model
    databases: Sequence[Evidence]
    assumed: Assumptions
    query: Query
    files: Sequence[str]
    fixed: Sequence[Location] = ()  # the weights that the source tool's learning leaves alone

    @staticmethod
    def load(
        theory: StrPath,
        evidence: StrPath | Iterable[StrPath] = (),
        *,
        dialect: Dialect,
        query: Predicates = (),
        cwa: Predicates = (),
        owa: Predicates = (),
        builtins: Iterable[Callable[..., Any]] = (),
    ) -> Problem:
        """Read the files. A predicate that no list names is open or closed as the dialect's own tool has it."""
        if dialect not in DIALECTS:
            raise InputError(f"{dialect!r} is not one of {listing(DIALECTS)}")
        paths = [str(path) for path in ([evidence] if isinstance(evidence, str | os.PathLike) else evidence)]
        draft = None
        if dialect == "lomrf":
            model = Model.load(theory, builtins)
            databases = [model.read_evidence(*paths)]
            marked = set[Signature]()
        else:
            if str(theory).endswith(".pracmln"):
                raise InputError(f"{theory} is a zip archive; unpack it, and name a file from its mlns folder")
            source, parts = read_source(theory), _databases(paths, dialect)
            draft = read_draft(source, dialect, {name for part in parts for name in part.evidence.constants})
            model, databases, marked = _translated(draft, parts, builtins)
        wanted = Query.of(query, dialect, draft is not None and draft.notation is PRAC)
        assumed = _assumed(model.theory, databases[0], dialect, marked, wanted.predicates, cwa, owa)
        return Problem(
            dialect, model, databases, assumed, wanted, [*model.theory.files, *paths], draft.fixed if draft else ()
        )

    def inputs(self) -> dict[str, Any]:
        """The evidence and the lists of predicates, as keywords for `Model.ground` or `check`."""
        if len(self.databases) > 1:
            message = f"the evidence holds {len(self.databases):,} databases, separated by ---, and each is a world"
            raise InputError(f"{message} of its own; give one at a time (convert writes a file for each)")
        assumed = self.assumed
        opened = self.model.theory.predicates.keys() - assumed.closed - assumed.open_by_default
        return {"evidence": self.databases[0], "query": assumed.query, "cwa": assumed.closed, "owa": opened}

    def ground(self, rewrites: Rewrites = Rewrites()) -> Network:  # noqa: B008 (frozen)
        """The ground network, whose atoms are spelt as in the files."""
        network = ground_with_warnings(self.model, **self.inputs(), rewrites=rewrites)
        if not self.query.patterns:
            return network
        domains = self.model.domains(self.databases[0])
        for name, terms in self.query.patterns:
            for term, kind in zip(terms, self.model.theory.predicates[Signature(name, len(terms))], strict=True):
                if isinstance(term, Constant) and term.name not in domains[kind]:
                    message = f"-q {name}: {term} is no constant of the type {kind}"
                    raise InputError(message + suggestion(term.name, domains[kind]))
        return replace(network, query=network.query[self.query.selects(network.atoms.names(network.query))])


def _databases(paths: Sequence[str], dialect: Dialect) -> list[Database]:
    """Several files act as one database. One file of pracmln's may hold several."""
    files = [parse_databases(read_source(path), dialect) for path in paths]
    if len(files) == 1:
        return files[0]
    domains: dict[str, list[str | range]] = {}
    for path, parts in zip(paths, files, strict=True):
        if len(parts) > 1:
            raise InputError(f"{path} holds several databases, separated by ---, so it cannot join other files")
        for name, members in parts[0].domains.items():
            domains.setdefault(name, []).extend(members)
    return [Database(Evidence.join([parts[0].evidence for parts in files]), domains)]


def _translated(
    draft: Draft, parts: list[Database], builtins: Iterable[Callable[..., Any]]
) -> tuple[Model, list[Evidence], set[Signature]]:
    """The model, its databases, and the predicates that the files themselves close."""
    if len(parts) == 1:
        for name, members in parts[0].domains.items():
            draft.domains.setdefault(name, {}).update(dict.fromkeys(members))
    theory, templates = meaning.expanded(draft, {**with_custom(builtins), **meaning.TEXT_BUILTINS})
    databases, closed = [part.evidence for part in parts], set(draft.closed)
    theory = (declarer := Declarer(theory)).theory
    # A domain that belongs to one database of several must not reach the others, so facts stand for it.
    for type_name in dict.fromkeys(name for part in parts for name in part.domains) if len(parts) > 1 else ():
        closed.add(marker := declarer.declare(f"Known_{type_name}", [type_name]))
        for number, part in enumerate(parts):
            listed = part.domains.get(type_name, ())
            names = (str(name) for member in listed for name in ([member] if isinstance(member, str) else member))
            facts = Evidence.of(Fact(marker.name, (name,)) for name in names)
            databases[number] = Evidence.join([databases[number], facts])
    weighted = Model(replace(theory, sentences=tuple(s for s in theory.sentences if s.weight != 0)))
    found = [weighted.domains(evidence) for evidence in databases]
    constants = {name: list(dict.fromkeys(c for each in found for c in each[name])) for name in found[0]}
    return Model(meaning.translated(draft, theory, templates, constants.__getitem__)), databases, closed


def _assumed(
    theory: Theory,
    evidence: Evidence,
    dialect: Dialect,
    marked: set[Signature],
    query: Sequence[str],
    cwa: Predicates,
    owa: Predicates,
) -> Assumptions:
    by_evidence = dialect in ("lomrf", "alchemy")
    if query and by_evidence:
        return assumptions(theory, evidence, query, cwa, owa)
    queried, opened = resolve(query, theory, "-q"), resolve(owa, theory, "-owa")
    closed = resolve(cwa, theory, "-cwa") | ((evidence.facts.keys() if by_evidence else marked) - opened)
    if both := sorted(closed & (queried | opened)):
        raise InputError(f"{listing(both)} cannot be both closed (-cwa, or * in the theory) and open (-q or -owa)")
    return Assumptions(queried, closed)
