"""Constants as integer codes, and the domains that they form."""

import re
from collections.abc import Iterable, Sequence
from functools import cached_property

import numpy as np

from pylomrf.arrays import Ints, positions_in

FIRST_SYMBOL = 10**18  # an integer in its plain spelling is its own code; other constants count from here
NO_CODE = np.iinfo(np.int64).min

_PLAIN_INTEGER = re.compile(r"0|-?[1-9][0-9]{0,17}")
_INTEGER = re.compile(r"-?0*[0-9]{1,18}")
_DIGITS = re.compile(r"([0-9]+)")


def natural_key(name: str) -> tuple[str, str]:
    """Sorts P2 before P10."""
    pieces = _DIGITS.split(name)
    pieces[1::2] = [digits.zfill(24) for digits in pieces[1::2]]
    return "".join(pieces), name


class Symbols:
    """One code for each constant, whatever its type, so that built-ins can work on whole columns."""

    def __init__(self) -> None:
        self._codes: dict[str, int] = {}
        self._names: list[str] = []

    def code(self, name: str) -> int:
        if _PLAIN_INTEGER.fullmatch(name):
            return int(name)
        if name not in self._codes:
            self._codes[name] = FIRST_SYMBOL + len(self._names)
            self._names.append(name)
        return self._codes[name]

    def codes(self, names: Iterable[str]) -> Ints:
        return np.fromiter(map(self.code, names), dtype=np.int64)

    def names(self, codes: Ints) -> list[str]:
        return [str(code) if code < FIRST_SYMBOL else self._names[code - FIRST_SYMBOL] for code in codes.tolist()]

    def integers(self, codes: Ints) -> Ints:
        """The value of each constant, so 7 for 007, or NO_CODE where it is no integer."""
        spelt = codes >= FIRST_SYMBOL
        if not spelt.any():
            return codes
        distinct, inverse = np.unique(codes[spelt], return_inverse=True)
        values = codes.copy()
        values[spelt] = np.array([int(n) if _INTEGER.fullmatch(n) else NO_CODE for n in self.names(distinct)])[inverse]
        return values


class Domain:
    """The constants of one type in natural order: integers ascending, then names."""

    def __init__(self, codes: Ints, symbols: Symbols):
        self._symbols = symbols
        ascending = np.sort(codes)
        self._ascending = ascending[np.diff(ascending, prepend=ascending[:1] - 1) != 0]
        integer_count = int(np.searchsorted(self._ascending, FIRST_SYMBOL))
        keys = list(map(natural_key, symbols.names(self._ascending[integer_count:])))
        order = np.arange(len(self._ascending))
        order[integer_count:] = integer_count + np.array(sorted(range(len(keys)), key=keys.__getitem__), dtype=int)
        self.codes: Ints = self._ascending[order]
        self.all_integers = integer_count == len(order)
        self._positions = np.full(len(order) + 1, -1)  # the spare entry answers for codes that are not found
        self._positions[order] = np.arange(len(order))

    def __len__(self) -> int:
        return len(self.codes)

    def positions(self, codes: Ints) -> Ints:
        """Where each code stands in this domain, or -1."""
        known = self._ascending
        if len(known) and known[-1] - known[0] == len(known) - 1:
            return self._positions[np.where((codes >= known[0]) & (codes <= known[-1]), codes - known[0], -1)]
        return self._positions[positions_in(known, codes)]

    def position(self, name: str) -> int:
        return int(self.positions(np.array([self._symbols.code(name)]))[0])

    @cached_property
    def names(self) -> Sequence[str]:
        return self._symbols.names(self.codes)
