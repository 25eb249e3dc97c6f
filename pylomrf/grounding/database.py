"""The evidence, checked against a theory and indexed: domains, the state of each atom, and function tables."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from enum import IntFlag

import numpy as np
from numpy.typing import NDArray

from pylomrf.arrays import Floats, Ints, RowIndex, joined
from pylomrf.constants import Domain, Symbols
from pylomrf.errors import InputError
from pylomrf.evidence import Evidence, Table
from pylomrf.grounding.assumptions import Assumptions
from pylomrf.logic.syntax import Sentence, Signature
from pylomrf.logic.theory import Theory, undeclared
from pylomrf.logic.typecheck import constants_in

States = NDArray[np.uint8]


class State(IntFlag):
    """What the evidence says of an atom. Each is a bit, so that a set of states is one mask."""

    FALSE = 1
    UNKNOWN = 2
    TRUE = 4
    UNDEFINED = 8  # one of its terms has no value


@dataclass(frozen=True, eq=False)
class Facts:
    """The distinct atoms of one predicate that the evidence mentions. Row i is group i of the index."""

    columns: Sequence[Ints]
    index: RowIndex
    probabilities: Floats  # NaN where an atom is plainly unknown
    states: States  # one more than there are rows: the last is the state of every other atom
    possible: State  # all the states that occur

    @property
    def default(self) -> State:
        return State(int(self.states[-1]))


@dataclass(frozen=True, eq=False)
class FunctionTable:
    columns: Sequence[Ints]
    index: RowIndex
    results: Ints  # one more than there are rows: the last is -1, for arguments without a mapping


class Database:
    def __init__(self, theory: Theory, sentences: Iterable[Sentence], evidence: Evidence, assumed: Assumptions):
        self.theory, self.evidence, self.assumptions = theory, evidence, assumed
        self.symbols = Symbols()
        self._codes = self.symbols.codes(evidence.constants)
        self.domains = self._domains(sentences)
        self.facts = {signature: self._facts(signature) for signature in theory.predicates}
        self.functions = {signature: self._function(signature) for signature in theory.functions}

    def is_known(self, signature: Signature) -> bool:
        """Whether every atom of a predicate is true or false before inference."""
        return signature not in self.facts or State.UNKNOWN not in self.facts[signature].possible

    def _column_types(self, signature: Signature) -> tuple[str, ...]:
        if function := self.theory.functions.get(signature):
            return *function.arguments, function.result
        return self.theory.predicates[signature]

    def _domains(self, sentences: Iterable[Sentence]) -> dict[str, Domain]:
        names: dict[str, list[str]] = defaultdict(list)
        codes: dict[str, list[Ints]] = defaultdict(list)
        for type_name, members in self.theory.domains.items():
            names[type_name] += [member for member in members if isinstance(member, str)]
            codes[type_name] += [np.arange(span.start, span.stop) for span in members if isinstance(span, range)]
        for type_name, name in constants_in(sentences, self.theory):
            names[type_name].append(name)
        for signature, table in (*self.evidence.facts.items(), *self.evidence.mappings.items()):
            for type_name, cells in zip(self._column_types(signature), table.cells.T, strict=True):
                codes[type_name].append(self._codes[cells])
        return {
            name: Domain(joined([*codes[name], self.symbols.codes(names[name])]), self.symbols)
            for name in self.theory.types
        }

    def _indexed(self, signature: Signature, table: Table | None) -> tuple[Table, list[Ints], RowIndex]:
        domains = [self.domains[name] for name in self._column_types(signature)]
        table = table or Table(np.empty((0, len(domains)), dtype=int), np.empty(0), np.empty(0, dtype=int))
        columns = [domain.positions(self._codes[cells]) for domain, cells in zip(domains, table.cells.T, strict=True)]
        sizes = [len(domain) for domain in domains]
        return table, columns, RowIndex(columns[: signature.arity], sizes[: signature.arity], len(table.entries))

    def _facts(self, signature: Signature) -> Facts:
        table, columns, index = self._indexed(signature, self.evidence.facts.get(signature))
        stated = np.flatnonzero(~np.isnan(table.values))  # any statement beats `?`
        values = np.full(index.count, np.nan)
        values[index.groups[stated]] = table.values[stated]
        if len(clashes := stated[values[index.groups[stated]] != table.values[stated]]):
            rows = stated[index.groups[stated] == index.groups[clashes[0]]]
            pair = rows[[0, np.argmax(table.values[rows] != table.values[rows[0]])]]
            words = [{0: "false", 1: "true"}.get(p, f"having probability {p:g}") for p in table.values[pair].tolist()]
            raise self._clash(signature, table, pair, "is given as", words)
        states = np.where(values == 1, State.TRUE, np.where(values == 0, State.FALSE, State.UNKNOWN))
        default = State.FALSE if signature in self.assumptions.closed else State.UNKNOWN
        states = np.append(states, default).astype(np.uint8)
        first = index.first_rows()
        possible = State(int(np.bitwise_or.reduce(states)))
        return Facts([column[first] for column in columns], index, values, states, possible)

    def _function(self, signature: Signature) -> FunctionTable:
        table, (*columns, results), index = self._indexed(signature, self.evidence.mappings.get(signature))
        first = index.first_rows()
        if len(clashes := np.flatnonzero(results != results[first][index.groups])):
            pair = np.array([first[index.groups[clashes[0]]], clashes[0]])
            words = [self.evidence.constants[cell] for cell in table.cells[pair, -1]]
            raise self._clash(signature, table, pair, "is mapped to", words)
        return FunctionTable([column[first] for column in columns], index, np.append(results[first], -1))

    def _clash(self, signature: Signature, table: Table, pair: Ints, verb: str, words: list[str]) -> InputError:
        arguments = ",".join(self.evidence.constants[cell] for cell in table.cells[pair[0], : signature.arity])
        earlier, later = map(self.evidence.locate, table.entries[pair].tolist())
        place = f"at {earlier}" if earlier else "earlier"
        return InputError(f"{signature.name}({arguments}) {verb} {words[1]} here, but {verb} {words[0]} {place}", later)


def check_declared(evidence: Evidence, theory: Theory) -> None:
    kinds = ("predicate", evidence.facts, theory.predicates), ("function", evidence.mappings, theory.functions)
    for kind, tables, declared in kinds:
        for signature, table in tables.items():
            if signature not in declared:
                raise InputError(undeclared(kind, signature, declared), evidence.locate(table.entries[0]))
