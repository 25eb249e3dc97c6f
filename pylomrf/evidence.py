"""Evidence: facts and function mappings, held as columns of integers."""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import count
from typing import NamedTuple

import numpy as np

from pylomrf.arrays import Floats, Ints, joined
from pylomrf.errors import Location
from pylomrf.logic.syntax import Signature

Locator = Callable[[int], Location | None]


class Fact(NamedTuple):
    """`value` is 1 for true, 0 for false, None for unknown, or else the atom's probability."""

    predicate: str
    args: tuple[str, ...]
    value: float | None = 1.0


class FunctionValue(NamedTuple):
    """A mapping, `result = function(args)`."""

    result: str
    function: str
    args: tuple[str, ...]


Entry = Fact | FunctionValue


class Table(NamedTuple):
    """The entries for one predicate, or for one function with the result as its last column."""

    cells: Ints  # a row per entry, of positions in Evidence.constants
    values: Floats  # as in Fact, with NaN for unknown
    entries: Ints  # each row's number among all the entries


@dataclass(frozen=True, eq=False)
class Evidence:
    """Entries as they were given. They meet a theory, and are checked against it, in grounding."""

    constants: Sequence[str] = ()
    facts: Mapping[Signature, Table] = field(default_factory=dict)
    mappings: Mapping[Signature, Table] = field(default_factory=dict)
    origins: tuple[tuple[int, Locator], ...] = ()  # from which entry on each locator answers

    @staticmethod
    def of(entries: Iterable[Entry], locator: Locator | None = None) -> Evidence:
        facts: dict[Signature, list[tuple[int, tuple[str, ...], float | None]]] = defaultdict(list)
        mappings: dict[Signature, list[tuple[int, tuple[str, ...], float | None]]] = defaultdict(list)
        for number, entry in enumerate(entries):
            if isinstance(entry, Fact):
                facts[Signature(entry.predicate, len(entry.args))].append((number, entry.args, entry.value))
            else:
                mappings[Signature(entry.function, len(entry.args))].append((number, (*entry.args, entry.result), 1))
        interner = Interner()

        def table(rows: list[tuple[int, tuple[str, ...], float | None]]) -> Table:
            numbers, arguments, values = zip(*rows, strict=True)
            cells = interner.positions([name for row in arguments for name in row])
            return Table(cells.reshape(len(rows), len(arguments[0])), np.array(values, dtype=float), np.array(numbers))

        tables = [{signature: table(rows) for signature, rows in kind.items()} for kind in (facts, mappings)]
        return Evidence(interner.constants, tables[0], tables[1], ((0, locator),) if locator else ())

    @staticmethod
    def join(parts: Sequence[Evidence]) -> Evidence:
        """Several bodies of evidence as one, in order."""
        if len(parts) == 1:
            return parts[0]
        interner, first = Interner(), 0
        kinds: list[dict[Signature, list[Table]]] = [defaultdict(list), defaultdict(list)]
        origins: list[tuple[int, Locator]] = []
        for part in parts:
            renumbered = interner.positions(part.constants)
            for gathered, tables in zip(kinds, (part.facts, part.mappings), strict=True):
                for signature, table in tables.items():
                    gathered[signature].append(Table(renumbered[table.cells], table.values, table.entries + first))
            origins += [(first + start, locator) for start, locator in part.origins or [(0, _nowhere)]]
            first += len(part)
        facts, mappings = (
            {signature: Table(*map(np.concatenate, zip(*tables, strict=True))) for signature, tables in kind.items()}
            for kind in kinds
        )
        return Evidence(interner.constants, facts, mappings, tuple(origins))

    def certain(self) -> Evidence:
        """The mappings, and the facts that are plainly true or false."""
        facts = {
            signature: Table(table.cells[kept], table.values[kept], table.entries[kept])
            for signature, table in self.facts.items()
            if (kept := np.isin(table.values, (0, 1))).any()
        }
        return self._renumbered(facts, self.mappings)

    def without_mappings(self) -> Evidence:
        return self._renumbered(self.facts, {})

    def _renumbered(self, *kinds: Mapping[Signature, Table]) -> Evidence:
        kept = np.sort(joined([table.entries for kind in kinds for table in kind.values()]))
        facts, mappings = (
            {
                signature: table._replace(entries=np.searchsorted(kept, table.entries))
                for signature, table in kind.items()
            }
            for kind in kinds
        )
        return Evidence(self.constants, facts, mappings)

    def locate(self, entry: int) -> Location | None:
        """Where an entry stands in its file."""
        for start, locator in reversed(self.origins):
            if entry >= start:
                return locator(int(entry) - start)
        return None

    def __len__(self) -> int:
        return sum(len(table.entries) for kind in (self.facts, self.mappings) for table in kind.values())

    def __iter__(self) -> Iterator[Entry]:
        names = np.array(self.constants, dtype=object)
        entries: list[Entry] = []
        for (name, _), table in self.facts.items():
            rows = zip(names[table.cells].tolist(), table.values.tolist(), strict=True)
            entries += [Fact(name, tuple(row), None if math.isnan(value) else value) for row, value in rows]
        for (name, _), table in self.mappings.items():
            entries += [FunctionValue(row[-1], name, tuple(row[:-1])) for row in names[table.cells].tolist()]
        numbers = joined([table.entries for kind in (self.facts, self.mappings) for table in kind.values()])
        return (entries[position] for position in np.argsort(numbers).tolist())

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Evidence) and list(self) == list(other)

    def __repr__(self) -> str:
        return f"<Evidence: {len(self):,} entries>"


class Interner:
    """Numbers strings in the order of their first appearance."""

    def __init__(self) -> None:
        self._positions: dict[str, int] = defaultdict(count().__next__)

    def positions(self, names: Sequence[str]) -> Ints:
        return np.fromiter(map(self._positions.__getitem__, names), dtype=np.int32, count=len(names))

    @property
    def constants(self) -> list[str]:
        return list(self._positions)


def _nowhere(entry: int) -> None:
    return None
