"""Finds the bindings that meet a condition, at a cost that follows the evidence and the answer.

Each step takes the smallest join on offer. Variables that nobody needs are counted, not listed, and
a large step runs in slices, so that memory stays bounded and a hopeless job shows itself early.
"""

from collections.abc import Iterable, Iterator
from math import ceil

import numpy as np

from pylomrf.arrays import Bools, Floats, RowIndex, sums_by
from pylomrf.grounding import terms
from pylomrf.grounding.conditions import Condition, Group, Questions, Test, Undefined, Witness, conjuncts, group
from pylomrf.grounding.database import Database
from pylomrf.grounding.joins import Joins
from pylomrf.grounding.relation import Matches, Relation
from pylomrf.logic.syntax import Variable

SLICE_ROWS = 1 << 21
MAX_STEP_ROWS = 2e10  # several minutes of joining

Needed = dict[Variable, None]
Branch = tuple[Relation, list[Condition], float]  # rows, what they must still meet, and how many slices are like them


class TooManyRowsError(Exception):
    def __init__(self, estimate: float):
        super().__init__(estimate)
        self.estimate = estimate


class Search:
    def __init__(self, db: Database):
        self.db, self.questions, self._joins = db, Questions(db), Joins(db)

    def bindings(self, condition: Condition, variables: Iterable[Variable], rows: Relation, limit: float) -> Relation:
        """Extend the rows by the values of these variables that meet the condition.

        The counts say in how many ways the condition's other variables can be bound. A binding that
        meets several alternatives of the condition may come several times.
        """
        needed = dict.fromkeys([*rows.columns, *variables])
        parts, total = [], 0
        for found, slices in self._solve(rows, conjuncts(condition), needed, 1.0):
            spare = slices > 1 and len(found.columns) > len(needed)
            parts.append(self._summed(found, needed) if spare else found)
            total += len(parts[-1])
            # Slices that were summed may well repeat each other, so only the others foretell the total.
            shrank = len(parts[-1]) < len(found)
            if shrank and total > 2 * len(parts[0]) + SLICE_ROWS:
                parts = [self._summed(Relation.union(parts, needed), needed)]
                total = len(parts[0])
            if (estimate := max(total, 0 if shrank else len(found) * slices)) > limit:
                raise TooManyRowsError(estimate)
        return Relation.union(parts, needed)

    def holds(self, condition: Condition, rows: Relation) -> Bools:
        """Which rows meet a condition whose variables they all bind."""
        match condition:
            case Test(atom, accepted):
                return terms.states(self.db, atom, rows) & int(accepted) != 0
            case Undefined(term, type_name):
                return terms.positions(self.db, term, type_name, rows) < 0
            case Witness(wanted, _, inner):
                return (self._count(rows, conjuncts(inner), 1.0) > 0) == wanted
        undecided = rows.restarted(condition.variables)
        for part in condition.parts:
            if len(undecided):
                undecided = undecided.take(self.holds(part, undecided) == condition.needs_all)
        result = np.full(len(rows), not condition.needs_all)
        result[undecided.origins] = condition.needs_all
        return result

    def _solve(
        self, rows: Relation, todo: list[Condition], needed: Needed, slices: float
    ) -> Iterator[tuple[Relation, float]]:
        waiting = []
        for condition in sorted(todo, key=lambda condition: not isinstance(condition, Test)):
            if _unbound(condition, rows):
                waiting.append(condition)
            elif len(rows):
                rows = rows.take(self.holds(condition, rows))
        for private in _private_groups(waiting, rows, needed):
            if len(rows):
                rows = rows.times(self._count(rows, private, slices))
            waiting = [condition for condition in waiting if condition not in private]
        if not len(rows):
            return
        if not waiting and all(variable in rows.columns for variable in needed):
            yield rows, slices
            return
        for branch in self._step(rows, waiting, needed, slices):
            yield from self._solve(branch[0], branch[1], needed, branch[2])

    def _count(self, rows: Relation, conditions: list[Condition], slices: float) -> Floats:
        """For each row, how many bindings of the unbound variables meet all the conditions."""
        variables = group(True, conditions).variables
        free = [variable for variable in variables if variable not in rows.columns]
        keys, inverse = rows.distinct((v for v in variables if v in rows.columns), self.db.domains)
        if not free:
            return self.holds(group(True, conditions), keys).astype(float)[inverse]
        if (remaining := self._count_by_exceptions(keys, conditions, free, slices)) is not None:
            return remaining[inverse]
        totals = np.zeros(len(keys))
        for branch in self._step(keys, conditions, {}, slices):
            for found, _ in self._solve(branch[0], branch[1], {}, branch[2]):
                totals += np.bincount(found.origins, found.counts, len(keys))
        return totals[inverse]

    def _count_by_exceptions(
        self, keys: Relation, conditions: list[Condition], free: list[Variable], slices: float
    ) -> Floats | None:
        """Count without the tests that mostly hold, and take away the bindings that fail them, if those are few."""
        lenient = [condition for condition in conditions if self.questions.mostly_holds(condition)]
        strict = [condition for condition in conditions if condition not in lenient]
        exceptions, rest = group(False, map(self.questions.opposite, lenient)), group(True, strict)
        if not lenient or self._estimate(exceptions, keys, free) >= self._estimate(rest, keys, free) / 4:
            return None
        found = self.bindings(group(True, [exceptions, rest]), free, keys, MAX_STEP_ROWS / 100)
        failing = found.distinct(found.columns, self.db.domains)[0]
        untested = terms.size(self.db, (variable for variable in free if variable not in rest.variables))
        failures = keys.matches(failing, self.db.domains).lengths
        return self._count(keys, strict, slices) * untested - failures

    def _step(self, rows: Relation, todo: list[Condition], needed: Needed, slices: float) -> Iterator[Branch]:
        """Bind at least one more variable, or split a condition into its alternatives."""
        strict = [condition for condition in todo if not self.questions.mostly_holds(condition)]
        unneeded = all(variable in rows.columns for variable in needed)
        # What no join links to a needed variable can wait, and be counted once those are bound.
        countable = [] if unneeded else [member for part in _private_groups(strict, rows, needed) for member in part]
        best: tuple[float, Condition, Matches | None] | None = None
        for condition in todo:
            if free := _unbound(condition, rows):
                join = self._joins.of(condition, rows)
                size = self._estimate(condition, rows, free) if join is None else join.size
                useful = join is not None or size < len(rows) * terms.size(self.db, free) / 2
                if useful and (condition not in countable or size <= len(rows)) and (best is None or size < best[0]):
                    best = size, condition, join
        if best is None:
            linked = (v for condition in strict if condition not in countable for v in condition.variables)
            yield from self._sliced(self._enumeration(rows, todo, {**needed, **dict.fromkeys(linked)}), todo, slices)
        elif best[2] is not None:
            yield from self._sliced(best[2], todo, slices)
        else:
            rest = [condition for condition in todo if condition is not best[1]]
            for alternative in _alternatives(best[1]):
                yield rows, [*conjuncts(alternative), *rest], slices

    def _estimate(self, condition: Condition, rows: Relation, free: list[Variable]) -> float:
        """Roughly how many rows binding the free variables from this condition gives."""
        if isinstance(condition, Group):
            sizes = [self._estimate(part, rows, free) for part in condition.parts]
            return min(sizes, default=len(rows) * terms.size(self.db, free)) if condition.needs_all else sum(sizes)
        if isinstance(condition, Witness) and condition.wanted:
            return self._estimate(condition.condition, rows, free)
        if not _unbound(condition, rows):
            return float(self.holds(condition, rows).sum()) * terms.size(self.db, free)
        if (join := self._joins.of(condition, rows)) is None:
            return len(rows) * terms.size(self.db, free)
        return join.size * terms.size(self.db, (variable for variable in free if variable not in join.columns))

    def _enumeration(self, rows: Relation, todo: list[Condition], wanted: Needed) -> Matches:
        """With no join on offer, list the variable that has fewest values left: a wanted one, and tested if any is."""
        tested = dict.fromkeys(variable for condition in todo for variable in _unbound(condition, rows))
        open_ones = [variable for variable in wanted if variable not in rows.columns]
        options = []
        for variable in [variable for variable in open_ones if variable in tested] or open_ones or tested:
            values = terms.every(self.db, variable)
            own = group(True, (condition for condition in todo if list(condition.variables) == [variable]))
            options.append(self._joins.within_bounds(variable, todo, rows, values.take(self.holds(own, values))))
        return min(options, key=lambda join: join.size)

    def _sliced(self, join: Matches, todo: list[Condition], slices: float) -> Iterator[Branch]:
        if join.size * slices > MAX_STEP_ROWS:
            raise TooManyRowsError(join.size * slices)
        count = max(min(ceil(join.size / SLICE_ROWS), len(join.left)), 1)
        for first in range(count):  # strides make each slice a fair sample of the whole
            yield join.relation(slice(first, None, count)), todo, slices * count

    def _summed(self, rows: Relation, needed: Needed) -> Relation:
        """Merge rows that agree on their origin and the needed variables."""
        columns = {variable: rows.columns[variable] for variable in needed}
        sizes = [int(rows.origins.max(initial=0)) + 1, *(len(self.db.domains[variable.type]) for variable in needed)]
        index = RowIndex([rows.origins, *columns.values()], sizes, len(rows))
        merged = Relation(columns, rows.origins).take(index.first_rows())
        return merged.times(sums_by(index.groups, rows.multiplicities))


def _unbound(condition: Condition, rows: Relation) -> list[Variable]:
    return [variable for variable in condition.variables if variable not in rows.columns]


def _alternatives(condition: Condition) -> tuple[Condition, ...]:
    if isinstance(condition, Witness):
        return (condition.condition,)  # its hidden variables are unique in the formula, so they can join the rest
    assert isinstance(condition, Group)
    return (condition,) if condition.needs_all else condition.parts


def _private_groups(todo: list[Condition], rows: Relation, needed: Needed) -> list[list[Condition]]:
    """Groups of conditions that share unbound variables with nothing else, none of which is needed."""
    groups: list[tuple[set[Variable], list[Condition]]] = []
    for condition in todo:
        variables, members = set(_unbound(condition, rows)), [condition]
        for other in [other for other in groups if other[0] & variables]:
            groups.remove(other)
            variables, members = variables | other[0], other[1] + members
        groups.append((variables, members))
    return [members for variables, members in groups if variables.isdisjoint(needed)]
