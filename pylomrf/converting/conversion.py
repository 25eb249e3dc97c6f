"""A problem as another dialect states it: the theory, the evidence, and which predicates are closed."""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import chain, count
from pathlib import Path

import numpy as np

from pylomrf.converting.problem import Problem
from pylomrf.converting.sentences import Restater
from pylomrf.converting.standins import MAX_FACTS, StandIns, bindings, constants
from pylomrf.errors import InputError, TooLargeError, listing, plural, warn
from pylomrf.evidence import Evidence, Fact
from pylomrf.files import StrPath
from pylomrf.formats.dialects import DIALECTS, Dialect
from pylomrf.formats.dialects.writing import Statement, save
from pylomrf.grounding import terms
from pylomrf.grounding.database import Database, State
from pylomrf.grounding.relation import Relation
from pylomrf.grounding.search import Search
from pylomrf.logic.completion import completion
from pylomrf.logic.rewrite import map_atoms
from pylomrf.logic.syntax import Application, Atom, Constant, Rule, Sentence, Variable, atoms_in, subterms
from pylomrf.logic.theory import Declarer
from pylomrf.logic.typecheck import typed, typed_with_marks

UNIT = "Unit"


def convert(problem: Problem, dialect: Dialect, folder: StrPath) -> list[Path]:
    """Write theory.mln, evidence.db and args for a dialect's tool, and return the files written."""
    if dialect not in DIALECTS:
        raise InputError(f"{dialect!r} is not one of {listing(DIALECTS)}")
    return save(_Conversion(problem, dialect).statement(), Path(folder), problem.files)


class _Conversion:
    def __init__(self, problem: Problem, target: Dialect):
        self.problem, self.target, theory = problem, target, problem.model.theory
        self.written = [typed_with_marks(sentence, theory) for sentence in theory.sentences]
        if problem.dialect == "lomrf":  # there a weight of 0 deletes a sentence; elsewhere it waits for learning
            self.written = [sentence for sentence in self.written if sentence.weight != 0]
        counted = problem.model.sentences if problem.dialect == "lomrf" else self.written
        self.sources = [Database(theory, counted, evidence, problem.assumed) for evidence in problem.databases]
        self.stand_ins, self.closed = StandIns(theory), set(problem.assumed.closed)

    def statement(self) -> Statement:
        self._warn_of_losses()
        sentences = self._sentences()
        self.closed.update(self.stand_ins.tables.values())
        databases = [self._evidence(db, sentences) for db in self.sources]
        empty = [signature.name for signature in self.stand_ins.tables.values() if signature not in databases[0].facts]
        if empty and not any(map(len, self.problem.databases)):
            warn(f"the facts of {listing(empty)} come from the evidence, and there is none; convert again with -e")
        theory = replace(self.stand_ins.theory, sentences=tuple(sentences))
        if self.target in ("tuffy", "pracmln"):
            theory = replace(theory, functions={})
        query, closed = self.problem.assumed.query, frozenset(self.closed)
        statement = Statement(self.target, theory, databases, query, closed, self.stand_ins.notes)
        return _with_domains(statement if self.target == "lomrf" else _with_arguments(statement), self.sources)

    def _warn_of_losses(self) -> None:
        if fixed := self.problem.fixed:
            warn(f"learning will no longer leave alone {plural(len(fixed), 'fixed weight')}", fixed[0])
        if self.problem.query.patterns:
            warn("args queries whole predicates, and not only the atoms in -q")
        if self.target == "lomrf" and (idle := [sentence for sentence in self.written if sentence.weight == 0]):
            message = f"LoMRF ignores {plural(len(idle), 'sentence')} of weight 0"
            warn(f"{message}; to learn a weight for one, delete its 0", idle[0].where)

    def _sentences(self) -> list[Sentence]:
        for db in self.sources:
            for sentence in self.written:
                _check_arithmetic(db, sentence)
        domains = {
            name: list(dict.fromkeys(constant for db in self.sources for constant in db.domains[name].names))
            for name in self.stand_ins.theory.types
        }
        restater = Restater(self.target, self.stand_ins, domains, any(map(len, self.problem.databases)))
        if rules := [sentence for sentence in self.written if isinstance(sentence.content, Rule)]:
            atoms = (atom for rule in rules for atom in atoms_in(rule.formula))
            if self.target == "lomrf" and all(map(restater.can_state, atoms)):
                own = ([s] if isinstance(s.content, Rule) else restater.restated(s) for s in self.written)
                return [done for sentences in own for done in sentences]
        implications = [replace(sentence, content=sentence.formula) for sentence in self.written]
        converses = completion([typed(rule, self.stand_ins.theory) for rule in rules], self.stand_ins.theory)
        return [done for sentence in [*implications, *converses] for done in restater.restated(sentence)]

    def _evidence(self, db: Database, sentences: list[Sentence]) -> Evidence:
        certain = db.evidence.certain()
        added = Evidence.of([*self._uncertain(db, sentences), *self.stand_ins.facts(db)])
        return Evidence.join([certain if self.target in ("lomrf", "alchemy") else certain.without_mappings(), added])

    def _uncertain(self, db: Database, sentences: list[Sentence]) -> Iterator[Fact]:
        """What states the unknown atoms. Where the dialect has no priors, unit clauses are added to the sentences."""
        for signature, facts in db.facts.items():
            if not len(rows := np.flatnonzero(facts.states[:-1] == State.UNKNOWN)):
                continue
            variables = [Variable(f"x{n}", name) for n, name in enumerate(db.theory.predicates[signature])]
            atoms = Relation.of(dict(zip(variables, facts.columns, strict=True)), facts.index.count).take(rows)
            closed = signature in self.closed
            for names, chance in zip(constants(db, atoms, variables), facts.probabilities[rows].tolist(), strict=True):
                is_prior = not math.isnan(chance)
                if self.target == "tuffy":
                    yield from [Fact(signature.name, names, chance if is_prior else 0.5)] * (is_prior or closed)
                    continue
                if is_prior:
                    odds = math.log(chance) - math.log1p(-chance)
                    sentences += [Sentence(Atom(signature.name, tuple(map(Constant, names))), odds)] * bool(odds)
                yield from [Fact(signature.name, names, None)] * (closed and self.target != "pracmln")
            if closed and self.target == "pracmln":  # it has no unknown atoms in a closed predicate
                self.closed.remove(signature)
                test = Search(db).questions.test(Atom(signature.name, tuple(variables)), State.FALSE)
                false = bindings(db, test, variables, f"an unknown atom of the closed {signature}", None)
                yield from (Fact(signature.name, names, 0.0) for names in constants(db, false, variables))


def _with_domains(statement: Statement, sources: Sequence[Database]) -> Statement:
    """Declare the constants that nothing mentions any more. Tuffy has no declarations, so facts list them."""
    theory, is_tuffy = statement.theory, statement.dialect == "tuffy"
    declared = {} if is_tuffy else dict(theory.domains)
    unlisted: dict[str, list[list[str]]] = defaultdict(lambda: [[] for _ in sources])
    for number, (source, evidence) in enumerate(zip(sources, statement.databases, strict=True)):
        kept = Database(replace(theory, domains=declared), theory.sentences, evidence, source.assumptions)
        for name in (name for name in theory.types if name in kept.domains):
            wanted = source.domains.get(name)
            if wanted and len(wanted) > MAX_FACTS and statement.dialect in ("tuffy", "pracmln"):
                message = f"{statement.dialect} has no ranges, and the type {name} has {len(wanted):,} constants"
                raise TooLargeError(f"{message}, against a limit of {MAX_FACTS:,}")
            if wanted is None or len(wanted) > len(kept.domains[name]):
                mentioned = set(kept.domains[name].names)
                if lost := [c for c in ([UNIT] if wanted is None else wanted.names) if c not in mentioned]:
                    unlisted[name][number] = lost
    if not is_tuffy:
        for name, each in unlisted.items():
            declared[name] = (*declared.get(name, ()), *dict.fromkeys(chain(*each)))
        return statement._replace(theory=replace(theory, domains=declared))
    declarer = Declarer(replace(theory, domains={}))
    for name, each in unlisted.items():
        marker = declarer.declare(f"Known_{name}", [name])
        pairs = zip(statement.databases, each, strict=True)
        statement = statement._replace(
            databases=[Evidence.join([e, Evidence.of(Fact(marker.name, (c,)) for c in lost)]) for e, lost in pairs],
            closed=statement.closed | {marker},
            notes={**statement.notes, marker: f"the constants of {name} that nothing else mentions"},
        )
    return statement._replace(theory=declarer.theory)


def _check_arithmetic(db: Database, sentence: Sentence) -> None:
    """Arithmetic that inference would refuse, such as that on Tuffy's decimals, must not be renamed into nonsense."""
    for atom in atoms_in(sentence.formula):
        terms.check_arithmetic(db, atom)
        for owner in (atom, *subterms(atom.args)):
            builtin = db.theory.builtin(owner.signature) if isinstance(owner, Application) else None
            if isinstance(owner, Application) and builtin and builtin.takes == "integers":
                for term in owner.args:
                    if isinstance(term, Constant) and not term.name.removeprefix("-").isdecimal():
                        raise InputError(f"{owner} needs integers, but {term} is not one", owner.where)


def _with_arguments(statement: Statement) -> Statement:
    """Only LoMRF has predicates without arguments. Elsewhere they get one, of a type with one constant."""
    theory = statement.theory
    if not (bare := [signature for signature in theory.predicates if not signature.arity]):
        return statement
    type_name = next(name for size in count() if (name := "unit" + "_" * size) not in theory.types)
    declarer = Declarer(replace(theory, predicates={s: types for s, types in theory.predicates.items() if types}))
    new = {old: declarer.declare(old.name, [type_name]) for old in bare}

    def filled(atom: Atom) -> Atom:
        return Atom(new[atom.signature].name, (Constant(UNIT),)) if atom.signature in new else atom

    def filled_facts(old: Evidence) -> Evidence:
        unit = np.array([[len(old.constants)]])
        facts = {
            new.get(s, s): table._replace(cells=unit.repeat(len(table.cells), axis=0)) if s in new else table
            for s, table in old.facts.items()
        }
        return replace(old, constants=[*old.constants, UNIT], facts=facts)

    sentences = tuple(replace(s, content=map_atoms(s.formula, filled)) for s in theory.sentences)
    return statement._replace(
        theory=replace(declarer.theory, sentences=sentences, domains={**theory.domains, type_name: (UNIT,)}),
        databases=list(map(filled_facts, statement.databases)),
        query=frozenset(new.get(signature, signature) for signature in statement.query),
        closed=frozenset(new.get(signature, signature) for signature in statement.closed),
        notes={new[old]: f"this stands for {old.name}()" for old in bare}
        | {new.get(s, s): n for s, n in statement.notes.items()},
    )
