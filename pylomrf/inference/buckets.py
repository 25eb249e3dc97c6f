"""Bucket elimination in log space, for sums and for maxima, over whole batches of tables at once.

Each atom has a bucket: a table over the atom (the highest bit of the index) and its neighbours at
elimination. Buckets of one level and size form a batch, which is one array with a row per bucket.
"""

from collections.abc import Callable, Iterator
from functools import cache
from itertools import groupby, pairwise
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from pylomrf.arrays import Bools, Floats, Ints, runs, starts_of, sums_by
from pylomrf.inference.ordering import Order
from pylomrf.network.clauses import Clauses
from pylomrf.network.reduce import ContradictionError


class Sums(NamedTuple):
    atoms: Floats  # the probability that each atom is true
    clauses: Floats  # and that each clause is
    log_partition: float


class Joints(NamedTuple):
    """Joint distributions over sets of equally many atoms, a row for each set."""

    sets: Ints
    atoms: Ints  # the first is the highest bit of the index into `logs`
    logs: Floats


class _Feed(NamedTuple):
    """Clauses, or children's messages, that cover the same positions in the tables of a batch."""

    mask: int
    rows: Ints | slice  # the tables that get something
    targets: Ints  # for each item, its place among those rows
    items: Ints  # clause numbers, or message slots
    cells: Ints | None  # for clauses: the one assignment that makes each false


class _Batch(NamedTuple):
    size: int
    buckets: slice
    slots: slice  # of its messages, among those from buckets of this size
    feeds: list[_Feed]


class BucketTree:
    """The structure of an elimination, which serves for any weights."""

    def __init__(self, clauses: Clauses, order: Order):
        count = clauses.atom_count
        sizes = 1 + np.bincount(order.atoms, minlength=count)
        self._hard = clauses.hard
        self._atom_of = np.argsort(order.levels * 64 + sizes, kind="stable")
        bucket_of = np.empty(count, dtype=np.int64)
        bucket_of[self._atom_of] = np.arange(count)
        sizes = sizes[self._atom_of]
        self._starts = starts_of(sizes)
        keys = np.sort(
            np.append(bucket_of[order.atoms] * count + bucket_of[order.neighbours], np.arange(count) * (count + 1))
        )
        self._scopes = keys % count

        self._slot_counts, slots, self._batches = dict.fromkeys(np.unique(sizes).tolist(), 0), np.empty(count, int), []
        edges = runs(order.levels[self._atom_of] * 64 + sizes)
        for first, stop in pairwise(edges.tolist()):
            size = int(sizes[first])
            span = slice(self._slot_counts[size], self._slot_counts[size] + stop - first)
            self._slot_counts[size], slots[first:stop] = span.stop, np.arange(span.start, span.stop)
            self._batches.append(_Batch(size, slice(first, stop), span, []))

        def bits(targets: Ints, members: Ints) -> Ints:
            """The bit that each member has in the index of its target's table."""
            return 1 << (self._starts[targets + 1] - 1 - np.searchsorted(keys, targets * count + members))

        if len(children := np.flatnonzero(sizes > 1)):
            parents = self._scopes[self._starts[children] + 1]
            separators = np.delete(self._scopes, self._starts[:-1])
            masks = np.add.reduceat(
                bits(parents.repeat(sizes[children] - 1), separators), starts_of(sizes - 1)[children]
            )
            self._add_feeds(edges, parents, masks, slots[children], None)
        if len(clauses):
            members, firsts = bucket_of[clauses.atoms], clauses.starts[:-1]
            homes = np.minimum.reduceat(members, firsts)
            own = bits(homes.repeat(clauses.lengths), members)
            masks = np.add.reduceat(own, firsts)
            places = np.bitwise_count(masks.repeat(clauses.lengths) & (own - 1)).astype(np.int64)
            cells = np.add.reduceat((clauses.matrix.data < 0) << places, firsts)
            self._add_feeds(edges, homes, masks, np.arange(len(clauses)), cells)

    def sums(self, weights: Floats) -> Sums:
        messages, chances, total = self._upward(weights, _log_sum)
        atoms, false = np.empty(len(self._atom_of)), np.empty(len(weights))
        if 1 in messages:
            messages[1][:] = 1.0
        # On the way down, each message's slot receives the probabilities of its separator.
        for size, buckets, slots, feeds in reversed(self._batches):
            separator = messages[size][slots]
            true = separator * chances.pop()
            joint = np.concatenate([separator - true, true], axis=1)
            atoms[self._atom_of[buckets]] = true.sum(axis=1)
            for mask, rows, targets, items, cells in feeds:
                full, _, others = _layout(size, mask)
                marginal = joint[rows].reshape(full).sum(axis=others).reshape(-1, 1 << mask.bit_count())
                if cells is None:
                    messages[mask.bit_count() + 1][items] = marginal[targets]
                else:
                    false[items] = marginal[targets, cells]
        return Sums(atoms.clip(0, 1), (1 - false).clip(0, 1), total)

    def log_joints(self, weights: Floats, wanted: Bools) -> Iterator[Joints]:
        """The joint distribution of each wanted clause's atoms. Slower than `sums`, but nothing underflows."""
        messages, conditionals, _ = self._upward(weights, _log_shares)
        if 1 in messages:
            messages[1][:] = 0.0
        for size, buckets, slots, feeds in reversed(self._batches):
            joint = np.tile(messages[size][slots], 2) + conditionals.pop()
            for mask, rows, targets, items, cells in feeds:
                if cells is not None and not (chosen := wanted[items]).any():
                    continue
                full, _, others = _layout(size, mask)
                marginal = np.logaddexp.reduce(joint[rows].reshape(full), others).reshape(-1, 1 << mask.bit_count())
                if cells is None:
                    messages[mask.bit_count() + 1][items] = marginal[targets]
                else:
                    firsts = self._starts[buckets][rows][targets[chosen], None]
                    members = self._scopes[firsts + np.flatnonzero(mask >> np.arange(size)[::-1] & 1)]
                    yield Joints(items[chosen], self._atom_of[members], marginal[targets[chosen]])

    def best(self, weights: Floats) -> Bools:
        """A most probable world. Ties go to false."""
        _, choices, _ = self._upward(weights, _maximum)
        values = np.zeros(len(self._atom_of), dtype=bool)
        for size, buckets, _, _ in reversed(self._batches):
            scopes = self._scopes[self._starts[buckets.start] : self._starts[buckets.stop]].reshape(-1, size)
            cells = values[scopes[:, 1:]] @ (1 << np.arange(size - 1))[::-1]
            values[buckets] = choices.pop()[np.arange(len(scopes)), cells]
        world = np.empty_like(values)
        world[self._atom_of] = values
        return world

    def _upward(
        self, weights: Floats, eliminate: Callable[[Floats, Floats], tuple[Floats, NDArray[Any]]]
    ) -> tuple[dict[int, Floats], list[NDArray[Any]], float]:
        """The messages; for each batch its atoms' best values or chances, given the separator; and the log total."""
        messages = {size: np.empty((count, 1 << size - 1)) for size, count in self._slot_counts.items()}
        losses, total, decisions = np.where(self._hard, -np.inf, -weights), float(weights[~self._hard].sum()), []
        for size, buckets, slots, feeds in self._batches:
            tables = np.zeros((buckets.stop - buckets.start, 1 << size))
            for feed in feeds:
                full, spread, _ = _layout(size, feed.mask)
                tables.reshape(full)[feed.rows] += _gathered(feed, messages, losses).reshape(spread)
            message, decision = eliminate(*np.hsplit(tables, 2))
            peaks = message.max(axis=1, keepdims=True)
            if peaks.min() == -np.inf:
                raise ContradictionError(self._atom_of[buckets][peaks.argmin()])
            np.subtract(message, peaks, out=messages[size][slots])  # small numbers keep their precision
            total += float(peaks.sum())
            decisions.append(decision)
        return messages, decisions, total

    def _add_feeds(self, edges: Ints, buckets: Ints, masks: Ints, items: Ints, cells: Ints | None) -> None:
        batches = np.searchsorted(edges, buckets, side="right") - 1
        order = np.lexsort((buckets, batches << 32 | masks))
        batches, buckets, masks, items = batches[order], buckets[order], masks[order], items[order]
        cells = None if cells is None else cells[order]
        bounds = runs(batches << 32 | masks)
        fresh = np.append(True, buckets[1:] != buckets[:-1])
        fresh[bounds[:-1]] = True
        places, rows = np.cumsum(fresh) - 1, (buckets - edges[batches])[fresh]
        for first, stop in pairwise(bounds.tolist()):
            batch, used = self._batches[batches[first]], rows[places[first] : places[stop - 1] + 1]
            whole = len(used) == batch.buckets.stop - batch.buckets.start
            own_cells = None if cells is None else cells[first:stop]
            targets = places[first:stop] - places[first]
            batch.feeds.append(
                _Feed(int(masks[first]), slice(None) if whole else used, targets, items[first:stop], own_cells)
            )


def _gathered(feed: _Feed, messages: dict[int, Floats], losses: Floats) -> Floats:
    """The sum of a feed's small tables for each of its rows."""
    width, row_count = feed.mask.bit_count(), int(feed.targets[-1]) + 1
    if feed.cells is not None:
        return sums_by(feed.targets << width | feed.cells, losses[feed.items], row_count << width)
    tables = messages[width + 1][feed.items]
    return tables if row_count == len(tables) else np.add.reduceat(tables, runs(feed.targets)[:-1])


def _maximum(false: Floats, true: Floats) -> tuple[Floats, Bools]:
    return np.maximum(false, true), true > false


def _log_sum(false: Floats, true: Floats) -> tuple[Floats, Floats]:
    """log(e^false + e^true) and the share of `true` in it, with one exponential."""
    larger, true_is_larger = _maximum(false, true)
    with np.errstate(invalid="ignore"):
        ratio = np.fmax(np.exp(np.minimum(false, true) - larger), 0)  # fmax turns the NaN of two impossibles into 0
    return larger + np.log1p(ratio), np.where(true_is_larger, 1, ratio) / (1 + ratio)


def _log_shares(false: Floats, true: Floats) -> tuple[Floats, Floats]:
    """log(e^false + e^true), and the logarithms of both shares in it, side by side."""
    total = np.logaddexp(false, true)
    divisor = np.where(total == -np.inf, 0.0, total)
    return total, np.concatenate([false - divisor, true - divisor], axis=1)


@cache
def _layout(size: int, mask: int) -> tuple[tuple[int, ...], tuple[int, ...], tuple[int, ...]]:
    """Shapes for a batch of tables and for smaller ones over the masked bits, and the axes that those lack."""
    stretches = [(bit == "1", 1 << len(list(run))) for bit, run in groupby(f"{mask:0{size}b}")]
    full = (-1, *(length for _, length in stretches))
    spread = (-1, *(length if inside else 1 for inside, length in stretches))
    return full, spread, tuple(axis for axis, (inside, _) in enumerate(stretches, 1) if not inside)
