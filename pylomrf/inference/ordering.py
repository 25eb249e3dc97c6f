"""Elimination orders, and what they cost.

Whole rounds of low-degree atoms go at once, which takes a chain in logarithmically many steps.
Only where that is expensive are better orders sought, one atom at a time.
"""

from __future__ import annotations

import heapq
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from scipy import sparse

from pylomrf.arrays import Bools, Floats, Ints, joined, runs, scrambled
from pylomrf.network.clauses import Clauses

MAX_WIDTH = 28
ENTRIES_PER_STEP = 2048  # table entries that take as long as eliminating one atom by itself
CHEAP_ENTRIES = 1 << 18  # a component with no more is not worth a better order
PROMISING = 160  # a core is worth a slow search if so few atoms were left, or cut it in two
SEARCH_WORK = 3e7  # set operations that the slow searches may take between them


@dataclass(frozen=True, eq=False)
class Order:
    """Atoms go in ascending level. When atoms[i] goes, neighbours[i] is one of those that share its table."""

    levels: Ints
    atoms: Ints
    neighbours: Ints

    def entries(self) -> Floats:
        """The size of each atom's table."""
        return np.exp2(1.0 + np.bincount(self.atoms, minlength=len(self.levels)))

    def part(self, chosen: Bools) -> Order:
        """The order of some whole components, with their atoms numbered afresh."""
        numbers, kept = np.cumsum(chosen) - 1, chosen[self.atoms]
        return Order(self.levels[chosen], numbers[self.atoms[kept]], numbers[self.neighbours[kept]])


def find_order(clauses: Clauses, budgets: Floats) -> tuple[Order, Floats]:
    """An order, and its table entries for each component: infinite where none within the budget was found."""
    rounds = _Rounds(clauses, budgets)
    rounds.run(most_degree=2)  # these never make an order wider
    core, core_atoms, spent, shared = rounds.graph, rounds.atoms, rounds.costs.copy(), len(rounds.pairs)
    first_level = rounds.level
    rounds.run(MAX_WIDTH)
    levels, costs, labels = rounds.levels, rounds.costs, clauses.components

    sizes = np.bincount(labels[core_atoms], minlength=len(costs))
    edges = np.bincount(labels[core_atoms], np.diff(core.indptr), len(costs)) / 2
    worthwhile = (costs - spent > CHEAP_ENTRIES + ENTRIES_PER_STEP * sizes) & (edges <= MAX_WIDTH * sizes)
    members = np.flatnonzero(worthwhile[labels[core_atoms]])
    members = members[np.argsort(labels[core_atoms[members]], kind="stable")]
    improved, better_pairs, search = np.zeros(len(costs), dtype=bool), [], _Search()
    for rows in np.split(members, runs(labels[core_atoms[members]])[1:-1]) if len(members) else ():
        atoms = core_atoms[rows]
        label = labels[atoms[0]]
        limit = min(costs[label], budgets[label]) - spent[label]
        if search.work < SEARCH_WORK and (found := search.best(core[rows][:, rows], limit, rounds.left[label])):
            improved[label], costs[label] = True, spent[label] + found.entries().sum()
            levels[atoms] = first_level + found.levels
            better_pairs.append((atoms[found.atoms], atoms[found.neighbours]))
    later = [(a[keep], b[keep]) for a, b in rounds.pairs[shared:] for keep in [~improved[labels[a]]]]
    pairs = rounds.pairs[:shared] + later + better_pairs
    return Order(levels, joined([pair[0] for pair in pairs]), joined([pair[1] for pair in pairs])), costs


class _Rounds:
    """Eliminates, round by round, atoms of low degree no two of which are neighbours."""

    def __init__(self, clauses: Clauses, budgets: Floats):
        self.graph = neighbour_graph(clauses)
        self.atoms = np.arange(clauses.atom_count)  # of the graph's rows
        self.levels, self.level = np.zeros(clauses.atom_count, dtype=np.int64), 0
        self.pairs: list[tuple[Ints, Ints]] = []
        self.costs, self.left = np.zeros(len(budgets)), np.zeros(len(budgets))
        self._labels, self._budgets = clauses.components, budgets

    def run(self, most_degree: int) -> None:
        while len(self.atoms):
            degrees = np.diff(self.graph.indptr)
            threshold = max(int(np.partition(degrees, len(degrees) // 8)[len(degrees) // 8]), 2)
            if threshold > most_degree and most_degree < MAX_WIDTH:
                return
            chosen = independent_atoms(self.graph, degrees <= min(threshold, most_degree), self.atoms, self.level)
            labels, count = self._labels[self.atoms], len(self.costs)
            self.costs += np.bincount(labels[chosen], np.exp2(1.0 + degrees[chosen]), count)
            sizes = np.bincount(labels, minlength=count)
            # No order of a graph is narrower than its edges per atom.
            hopeless = (self.costs > self._budgets) | (np.bincount(labels, degrees, count) > 2 * MAX_WIDTH * sizes)
            hopeless = (hopeless | (not chosen.any())) & (sizes > 0)
            self.costs[hopeless], self.left[hopeless] = np.inf, sizes[hopeless]
            self._eliminate(chosen & ~hopeless[labels], kept=~chosen & ~hopeless[labels])

    def _eliminate(self, chosen: Bools, kept: Bools) -> None:
        links, rest = self.graph[chosen][:, kept], self.atoms[kept]
        self.pairs.append((np.repeat(self.atoms[chosen], np.diff(links.indptr)), rest[links.indices]))
        self.levels[self.atoms[chosen]] = self.level
        self.level += 1
        self.graph, self.atoms = self.graph[kept][:, kept] + _without_loops(links.T @ links), rest


def neighbour_graph(clauses: Clauses) -> sparse.csr_array:
    """The graph that links the atoms which share a clause."""
    incidence = clauses.matrix[clauses.lengths > 1].astype(bool)
    return _without_loops(incidence.T @ incidence)


def independent_atoms(graph: sparse.csr_array, eligible: Bools, names: Ints, turn: int) -> Bools:
    """Many eligible atoms, no two of them neighbours. Low degrees go first; `names` and `turn` shuffle the ties."""
    degrees = np.diff(graph.indptr)
    noise = (scrambled(names + (turn << 32)) >> np.uint64(40)).astype(np.int64)
    priorities = (degrees.astype(np.int64).clip(max=63) << 56) | (noise << 32) | names
    eligible, chosen = eligible.copy(), np.zeros(len(degrees), dtype=bool)
    here, there = np.repeat(np.arange(len(degrees)), degrees), graph.indices
    for _ in range(3):
        contested = eligible[here] & eligible[there]
        here, there = here[contested], there[contested]
        winners = eligible.copy()
        winners[here[priorities[there] < priorities[here]]] = False
        chosen |= winners
        eligible &= ~winners
        eligible[there[winners[here]]] = False
    return chosen


def _without_loops(symmetric: sparse.sparray) -> sparse.csr_array:
    graph = symmetric.T if symmetric.format == "csc" else symmetric
    graph.data[graph.indices == np.repeat(np.arange(graph.shape[0]), np.diff(graph.indptr))] = False
    graph.eliminate_zeros()
    return graph


class _Search:
    """Orders for one connected graph: a sweep from end to end, and the greedy choice of least fill."""

    def __init__(self) -> None:
        self.work = 0

    def best(self, graph: sparse.csr_array, limit: float, left_by_rounds: float) -> Order | None:
        from scipy.sparse.csgraph import reverse_cuthill_mckee

        sweep = reverse_cuthill_mckee(graph, symmetric_mode=True)
        self.work += 5000
        if min(_widest_cut(graph, sweep), left_by_rounds) > PROMISING:
            return None
        best = self._follow(sweep.tolist(), _adjacency(graph), limit)
        if best is not None and (limit := best.entries().sum()) < 8 * ENTRIES_PER_STEP * graph.shape[0]:
            return best
        adjacent = _adjacency(graph)
        return self._follow(self._least_fill(adjacent), adjacent, limit) or best

    def _follow(self, sequence: Iterable[int], adjacent: list[set[int]], limit: float) -> Order | None:
        """Eliminate atoms in this sequence, unless the tables pass the limit or the sequence stops short."""
        levels, done = [0] * len(adjacent), 0
        atoms: list[int] = []
        neighbours: list[int] = []
        for atom in sequence:
            near = adjacent[atom]
            if len(near) > MAX_WIDTH or (limit := limit - (2 << len(near))) < 0:
                return None
            atoms += [atom] * len(near)
            neighbours += near
            done += 1
            for other in near:
                adjacent[other] |= near
                adjacent[other] -= {atom, other}
                levels[other] = max(levels[other], levels[atom] + 1)
        return Order(np.array(levels), np.array(atoms, int), np.array(neighbours, int)) if done == len(levels) else None

    def _least_fill(self, adjacent: list[set[int]]) -> Iterator[int]:
        """Yields each next atom, which the caller must eliminate from `adjacent` before asking again."""

        def score(atom: int) -> tuple[int, int, int]:
            near = adjacent[atom]
            if len(near) > MAX_WIDTH:
                return MAX_WIDTH**2, len(near), atom
            self.work += len(near) ** 2 // 4
            return sum(len(near - adjacent[other]) - 1 for other in near), len(near), atom

        scores = {atom: score(atom) for atom in range(len(adjacent))}
        heap = sorted(scores.values())
        while heap and self.work < SEARCH_WORK:
            entry = heapq.heappop(heap)
            if scores.get(atom := entry[2]) == entry:
                del scores[atom]
                yield atom
                for other in adjacent[atom]:
                    scores[other] = score(other)
                    heapq.heappush(heap, scores[other])


def _adjacency(graph: sparse.csr_array) -> list[set[int]]:
    starts, neighbours = graph.indptr.tolist(), graph.indices.tolist()
    return [set(neighbours[start:stop]) for start, stop in pairwise(starts)]


def _widest_cut(graph: sparse.csr_array, sequence: Ints) -> int:
    """The most atoms that are ever next to the eliminated ones without being among them."""
    position = np.argsort(sequence)
    reached = np.minimum(np.minimum.reduceat(np.append(position[graph.indices], 0), graph.indptr[:-1]), position)
    return int((np.cumsum(np.bincount(reached, minlength=len(position))) - np.arange(1, len(position) + 1)).max())
