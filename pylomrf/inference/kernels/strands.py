"""Strands: narrow sets of strongly linked atoms, each redrawn exactly given all the other atoms.

A strand grows one atom at a time, and is eliminated in the reverse order. An atom's table has the atom
as bit 0 and its separator, the latest first, as the next bits. An Event Calculus chain is one strand.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from pylomrf.arrays import Bools, Floats, Ints
from pylomrf.inference.kernels.jit import inlined, kernel, routine, whole
from pylomrf.inference.kernels.state import HARD, SOFT, WORK, Graph, Seed, State, between, flip, true_count, uniform

WIDTH = 4
CELLS = 2 << WIDTH
LONGEST_DETOUR = 200  # separators that closing one loop may widen
WHOLE_CLAUSE = 16  # of a longer clause, growth follows a few literals at random

_BITS = (np.arange(CELLS)[:, None] >> np.arange(WIDTH + 1)) & 1
_ONES = _BITS.sum(axis=1)
# _SQUEEZED[mask, cell] has the cell's bits under the mask, moved together.
_SQUEEZED = ((_BITS[:, None] * _BITS[None]) << np.maximum(_BITS.cumsum(axis=1) - 1, 0)[:, None]).sum(axis=2)


class Layer(NamedTuple):
    """Disjoint strands. All but `bounds` and `terms` are indexed by an atom's position in `atoms`."""

    bounds: Ints  # strand i has the positions from bounds[i] up to bounds[i + 1]
    atoms: Ints
    sizes: Ints
    separators: Ints  # positions; the first is the parent
    masks: Ints  # the separator's bits in the parent's table
    offsets: Ints  # of the tables
    term_starts: Ints
    terms: Ints  # [term]: a clause with several atoms in the strand, their bits, and the bits that make it false

    @staticmethod
    def grown(graph: Graph, strong: Bools, rng: np.random.Generator) -> Layer:
        """Grow strands from random atoms along the strong clauses."""
        atom_count, clause_count = len(graph.first) // 2, len(strong)

        def ints(*shape: int) -> Ints:
            return np.zeros(shape, dtype=np.int32)

        bounds, atoms, sizes, masks, offsets, starts, places, queued, queue = ints(9, atom_count + 1)
        layer = Layer(
            bounds, atoms, sizes, ints(atom_count, WIDTH), masks, offsets, starts, ints(len(graph.literals), 3)
        )
        growth = _Growth(
            places - 1, queued - 1, queue, ints(clause_count), ints(clause_count, WIDTH + 1), ints(2, 2 * WIDTH + 2)
        )
        seeds = rng.permutation(np.unique(graph.literals[strong.repeat(np.diff(graph.starts))] >> 1))
        count = _grow(graph, strong, seeds, rng.integers(1 << 63, size=1, dtype=np.uint64), layer, growth)
        used = bounds[count]
        columns = (column[:used].copy() for column in (atoms, sizes, layer.separators, masks))
        ends = (column[: used + 1].copy() for column in (offsets, starts))
        return Layer._make([bounds[: count + 1].copy(), *columns, *ends, layer.terms[: starts[used]].copy()])


class Tables(NamedTuple):
    cells: Floats
    outer_gains: Floats  # [position, kind]: the atom's gain from the clauses that have no other atom in the strand

    @staticmethod
    def of(layers: Sequence[Layer]) -> Tables:
        return Tables(
            np.empty(max(layer.offsets[-1] for layer in layers)),
            np.empty((max(len(layer.atoms) for layer in layers), 2)),
        )


class _Growth(NamedTuple):
    places: Ints  # each atom's position, or -1
    queued: Ints  # the seed of the last strand that considered the atom
    queue: Ints
    member_counts: Ints  # how many atoms of each clause are in the current strand
    members: Ints  # their literals, with positions for atoms
    sets: Ints  # room for two descending lists of positions


@kernel
def _grow(graph: Graph, strong: Bools, seeds: Ints, seed: Seed, layer: Layer, growth: _Growth) -> int:
    """Fill the layer, and return the number of strands."""
    count = 0
    for origin in seeds:
        if growth.places[origin] >= 0:
            continue
        start = stop = whole(layer.bounds[count])
        growth.queue[0], growth.queued[origin] = origin, origin
        head, tail, patience = 0, 1, 1000
        while head < tail and patience > 0:
            atom = growth.queue[head]
            head += 1
            degree = graph.first[2 * atom + 2] - graph.first[2 * atom]
            if not _attach(graph, layer, growth, atom, stop):
                patience -= degree
                continue
            patience += 8 * degree
            for place in range(graph.first[2 * atom], graph.first[2 * atom + 2]):
                clause = graph.holders[place]
                growth.members[clause, growth.member_counts[clause]] = 2 * stop + (place >= graph.first[2 * atom + 1])
                growth.member_counts[clause] += 1
                first, last = graph.starts[clause], graph.starts[clause + 1]
                for member in range(first, min(last, first + WHOLE_CLAUSE) if strong[clause] else first):
                    other = graph.literals[between(seed, first, last) if last - first > WHOLE_CLAUSE else member] >> 1
                    if growth.places[other] < 0 and growth.queued[other] != origin:
                        growth.queue[tail], growth.queued[other] = other, origin
                        tail += 1
            growth.places[atom], layer.atoms[stop] = stop, atom
            stop += 1
        _finish(graph, layer, growth, start, stop)
        if stop - start > 1:
            count += 1
            layer.bounds[count] = stop
        else:
            growth.places[origin] = -1
    return count


@routine
def _attach(graph: Graph, layer: Layer, growth: _Growth, atom: int, position: int) -> bool:
    """Give the atom its separator and widen its ancestors' to suit, unless one would pass WIDTH."""
    own, passed = growth.sets[0], growth.sets[1]
    size = whole(0)
    for place in range(graph.first[2 * atom], graph.first[2 * atom + 2]):
        clause = graph.holders[place]
        for member in range(growth.member_counts[clause]):
            size = _insert(own, size, growth.members[clause, member] >> 1)
            if size > WIDTH:
                return False
    for commit in range(2):
        length = size
        node = position
        for i in range(size):
            passed[i] = own[i]
        for step in range(LONGEST_DETOUR + 1):
            if length > WIDTH or step == LONGEST_DETOUR:
                return False
            if commit:
                layer.sizes[node] = length
                for i in range(length):
                    layer.separators[node, i] = passed[i]
            if length <= 1:
                break
            node = whole(passed[0])
            length -= 1
            for i in range(length):
                passed[i] = passed[i + 1]
            for i in range(layer.sizes[node]):
                length = _insert(passed, length, layer.separators[node, i])
            if length == layer.sizes[node]:
                break
    return True


@routine
def _insert(descending: Ints, length: int, value: int) -> int:
    """Add a value to a set, and return the new length."""
    for i in range(length):
        if descending[i] == value:
            return length
        if descending[i] < value:
            descending[i], value = value, descending[i]
    descending[length] = value
    return length + 1


@routine
def _finish(graph: Graph, layer: Layer, growth: _Growth, start: int, stop: int) -> None:
    """Give each clause of a grown strand to the table of its latest atom, and link the tables."""
    for position in range(start, stop):
        size, atom, term = layer.sizes[position], layer.atoms[position], layer.term_starts[position]
        layer.offsets[position + 1] = layer.offsets[position] + (2 << size)
        layer.masks[position] = 0
        for i in range(size):
            layer.masks[position] |= _bit(layer, layer.separators[position, 0], layer.separators[position, i])
        for place in range(graph.first[2 * atom], graph.first[2 * atom + 2]):
            clause = graph.holders[place]
            if growth.members[clause, growth.member_counts[clause] - 1] >> 1 == position:
                mask = pattern = 0
                for member in range(growth.member_counts[clause]):
                    bit = _bit(layer, position, growth.members[clause, member] >> 1)
                    mask, pattern = mask | bit, pattern | bit * (growth.members[clause, member] & 1)
                layer.terms[term, 0], layer.terms[term, 1], layer.terms[term, 2] = clause, mask, pattern
                term += growth.member_counts[clause] > 1
                growth.member_counts[clause] = 0
        layer.term_starts[position + 1] = term


@inlined
def _bit(layer: Layer, table: int, position: int) -> int:
    for i in range(layer.sizes[table]):
        if layer.separators[table, i] == position:
            return 2 << i
    return 1


@inlined
def _cell(layer: Layer, state: State, position: int) -> int:
    """The cell of a table that the world is in."""
    cell = whole(state.world[layer.atoms[position]])
    for i in range(layer.sizes[position]):
        cell |= state.world[layer.atoms[layer.separators[position, i]]] << i + 1
    return cell


@routine
def redraw_strands(graph: Graph, state: State, layer: Layer, tables: Tables, coldness: float, chances: Floats) -> None:
    """Redraw each strand in turn, and set each of its atoms' chance of being true given the atoms outside."""
    for strand in range(len(layer.bounds) - 1):
        start, stop = layer.bounds[strand], layer.bounds[strand + 1]
        for cell in range(layer.offsets[start], layer.offsets[stop]):
            tables.cells[cell] = 0.0
        for position in range(start, stop):
            for kind in range(2):
                tables.outer_gains[position, kind] = state.gains[layer.atoms[position], kind]
        for position in range(stop - 1, start - 1, -1):
            _fill(graph, state, layer, tables, coldness, position)
            _eliminate(layer, tables.cells, position)
        for position in range(start, stop):
            chances[layer.atoms[position]] = _draw(graph, state, layer, tables.cells, position)
    state.totals[WORK] += 4 * layer.offsets[-1] + 8 * len(layer.terms)


@inlined
def _fill(graph: Graph, state: State, layer: Layer, tables: Tables, coldness: float, position: int) -> None:
    """Add to a table the log weights of its clauses, and then what the rest of the world makes of its atom."""
    base, top, now = layer.offsets[position], layer.offsets[position + 1], _cell(layer, state, position)
    for term in range(layer.term_starts[position], layer.term_starts[position + 1]):
        clause, mask, pattern = layer.terms[term, 0], layer.terms[term, 1], layer.terms[term, 2]
        true_bits = (now ^ pattern) & mask
        if true_count(graph, state, clause) > _ONES[true_bits]:  # an atom outside satisfies it
            continue
        kind, weight = graph.kinds[clause], graph.weights[clause]
        for i in range(layer.sizes[position] + 1):
            if mask >> i & 1 and true_bits & ~(1 << i) == 0:
                member = layer.separators[position, i - 1] if i else position
                tables.outer_gains[member, kind] -= -weight if true_bits else weight
        free = others = (top - base - 1) & ~mask
        while True:
            tables.cells[base + (pattern | others)] -= np.inf if kind == HARD else coldness * weight
            if others == 0:
                break
            others = (others - 1) & free
    gain = -np.inf if tables.outer_gains[position, HARD] < 0 else coldness * tables.outer_gains[position, SOFT]
    for cell in range(base + 1 - (now & 1), top, 2):
        tables.cells[cell] += gain


@inlined
def _eliminate(layer: Layer, tables: Floats, position: int) -> None:
    """Send a table's message to its parent, and leave the atom's conditional chance in each odd cell."""
    base, top = layer.offsets[position], layer.offsets[position + 1]
    for cell in range(base, top, 2):
        false, true = tables[cell], tables[cell + 1]
        if abs(true - false) < 40:
            odds = math.exp(true - false)
            tables[cell], tables[cell + 1] = false + math.log(1 + odds), odds / (1 + odds)
        else:
            tables[cell], tables[cell + 1] = max(false, true), true > false
    if layer.sizes[position]:
        parent, mask = layer.separators[position, 0], layer.masks[position]
        for cell in range(2 << layer.sizes[parent]):
            tables[layer.offsets[parent] + cell] += tables[base + 2 * _SQUEEZED[mask, cell]]


@inlined
def _draw(graph: Graph, state: State, layer: Layer, tables: Floats, position: int) -> float:
    """Draw an atom given its separator, turn its table into joint probabilities, and return its marginal."""
    base, top, now = layer.offsets[position], layer.offsets[position + 1], _cell(layer, state, position)
    if (uniform(state.seed) < tables[base + (now | 1)]) != now & 1:
        flip(graph, state, layer.atoms[position])
    for cell in range(base, top, 2):
        tables[cell] = layer.sizes[position] == 0
    if layer.sizes[position]:
        parent, mask = layer.separators[position, 0], layer.masks[position]
        for cell in range(2 << layer.sizes[parent]):
            tables[base + 2 * _SQUEEZED[mask, cell]] += tables[layer.offsets[parent] + cell]
    marginal = 0.0
    for cell in range(base, top, 2):
        tables[cell + 1] *= tables[cell]
        tables[cell] -= tables[cell + 1]
        marginal += tables[cell + 1]
    return marginal
