"""Whole-array building blocks: ragged ranges, grouping and looking up rows, and connectivity."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

Ints = NDArray[np.signedinteger[Any]]
Floats = NDArray[np.floating[Any]]
Bools = NDArray[np.bool_]

KEY_LIMIT = 1 << 62


def starts_of(lengths: Ints) -> Ints:
    """Where each run begins when runs of these lengths lie end to end, and then where the last ends."""
    starts = np.zeros(len(lengths) + 1, dtype=np.int64)
    np.cumsum(lengths, out=starts[1:])
    return starts


def ranges(starts: Ints, lengths: Ints) -> tuple[Ints, Ints]:
    """Spell out ranges: return the range that each element belongs to, and the elements."""
    owners = np.repeat(np.arange(len(lengths)), lengths)
    return owners, np.arange(len(owners)) + (starts - starts_of(lengths)[:-1])[owners]


def joined(parts: Sequence[NDArray[Any]], dtype: type = np.int64) -> NDArray[Any]:
    """Concatenate any number of arrays, none included."""
    return np.concatenate(parts, dtype=dtype) if parts else np.empty(0, dtype=dtype)


def sums_by(groups: Ints, values: NDArray[Any], count: int = 0) -> Floats:
    """The total of the values in each group."""
    return np.bincount(groups, values, count).astype(float, copy=False)


def runs(keys: Ints) -> Ints:
    """Where each run of equal keys begins, and then where the last ends."""
    edges = np.ones(len(keys) + 1, dtype=bool)
    edges[1:-1] = keys[1:] != keys[:-1]
    return np.flatnonzero(edges)


def scrambled(numbers: Ints) -> NDArray[np.uint64]:
    """Fixed pseudo-random bits for each number: the SplitMix64 finaliser, which is one to one."""
    bits = (numbers.astype(np.uint64) + np.uint64(1)) * np.uint64(0x9E3779B97F4A7C15)
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return bits ^ (bits >> np.uint64(31))


def positions_in(ascending: Ints, keys: Ints) -> Ints:
    """The position of each key in an ascending array, or -1."""
    if not len(ascending):
        return np.full(len(keys), -1)
    found = np.minimum(np.searchsorted(ascending, keys), len(ascending) - 1)
    return np.where(ascending[found] == keys, found, -1)


class _Ranks:
    """Numbers the distinct keys below a bound in ascending order, by a table where that is small."""

    def __init__(self, keys: Ints, bound: int):
        self.table: Ints | None = None
        if bound <= 8 * len(keys) + 4096:
            present = np.zeros(bound, dtype=bool)
            present[keys] = True
            self.keys: Ints = np.flatnonzero(present)
            self.table = np.full(bound + 1, -1, dtype=np.int32)  # the spare entry answers for key -1
            self.table[self.keys] = np.arange(len(self.keys))
            self.own: Ints = self.table[keys]
        else:
            self.keys, self.own = np.unique(keys, return_inverse=True)

    def of(self, keys: Ints) -> Ints:
        return positions_in(self.keys, keys) if self.table is None else self.table[keys]


class RowIndex:
    """Groups the equal rows of a table of integer columns, and finds other rows among them.

    Column i holds values in range(sizes[i]). Groups are numbered in lexicographic order. Rows are
    packed into one key; where that would overflow, the columns so far are replaced by their ranks.
    """

    def __init__(self, columns: Sequence[Ints], sizes: Sequence[int], length: int):
        self._sizes = sizes
        self._squeezes: dict[int, _Ranks] = {}
        keys, bound = np.zeros(length, dtype=np.int64), 1
        for position, (column, size) in enumerate(zip(columns, sizes, strict=True)):
            if bound * size >= KEY_LIMIT:
                ranks = self._squeezes[position] = _Ranks(keys, bound)
                keys, bound = ranks.own.astype(np.int64), len(ranks.keys)
            keys, bound = keys * size + column, bound * size
        self._ranks = _Ranks(keys, bound)
        self.groups: Ints = self._ranks.own
        self.count = len(self._ranks.keys)

    def first_rows(self) -> Ints:
        """The first row of each group."""
        first = np.full(self.count, len(self.groups))
        np.minimum.at(first, self.groups, np.arange(len(self.groups)))
        return first

    def find(self, columns: Sequence[Ints], length: int) -> Ints:
        """The group that equals each given row, or -1. A negative value matches nothing."""
        keys, missing = np.zeros(length, dtype=np.int64), np.zeros(length, dtype=bool)
        for position, (column, size) in enumerate(zip(columns, self._sizes, strict=True)):
            if position in self._squeezes:
                keys = self._squeezes[position].of(np.where(missing, -1, keys)).astype(np.int64)
                missing = keys < 0
            keys = keys * size + column
            missing |= column < 0
        keys[missing] = -1
        return self._ranks.of(keys)


def lowest_connected(count: int, left: Ints, right: Ints) -> Ints:
    """Label each node with the lowest node that the edges left[i] - right[i] connect it to.

    scipy.sparse.csgraph does this too, but importing it takes longer than most whole jobs.
    """
    labels = np.arange(count)
    while len(left):
        np.minimum.at(labels, np.maximum(left, right), np.minimum(left, right))
        while not np.array_equal(jumped := labels[labels], labels):
            labels = jumped
        left, right = labels[left], labels[right]
        apart = left != right
        left, right = left[apart], right[apart]
    return labels
