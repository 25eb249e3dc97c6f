"""What the readers and writers of networks share."""

import re
from collections.abc import Sequence
from itertools import islice

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from pylomrf.arrays import Bools, Floats, Ints, ranges, starts_of
from pylomrf.errors import InputError, Location, Source, TooLargeError, UnsatisfiableError
from pylomrf.logic.syntax import TRUE, Sentence
from pylomrf.network.atoms import AUXILIARY, ListedAtoms
from pylomrf.network.clauses import FALSE, Clauses
from pylomrf.network.core import Network

NEGLIGIBLE = 5e-10  # LoMRF writes nine decimals; merged weights that cancel leave less than this
MAX_VARIABLES = 50_000_000

Texts = NDArray[np.object_]


def live_clauses(network: Network) -> Clauses:
    """The clauses that have an effect."""
    return network.clauses.rows(network.hard | (np.abs(network.weights) > NEGLIGIBLE))


def atom_names(network: Network, count: int = 0) -> list[str]:
    """The names of the network's atoms, and of the auxiliary ones that a format adds to reach `count`."""
    return network.atoms.names(np.arange(max(count, len(network.atoms))))


def query_mask(network: Network, count: int = 0) -> Bools:
    mask = np.zeros(max(count, len(network.atoms)), dtype=bool)
    mask[network.query] = True
    return mask


def texts(items: Sequence[str]) -> Texts:
    return np.array(items, dtype=object)


def framed(openings: Texts, items: Texts, lengths: Ints, closings: Texts | str) -> str:
    """For each row, its opening, its items and its closing, all joined at once."""
    starts = starts_of(lengths + 2)
    pieces = np.empty(starts[-1], dtype=object)
    pieces[starts[:-1]], pieces[starts[1:] - 1] = openings, closings
    pieces[ranges(starts[:-1] + 1, lengths)[1]] = items
    return "".join(pieces.tolist())


def numbers_in(source: Source, text: str) -> Floats:
    """The numbers in a text that has the source's offsets."""
    words = text.split()
    try:
        numbers = np.array(words, dtype=float)
        if np.isfinite(numbers).all():
            return numbers
    except ValueError:
        pass
    odd = next(place for place, word in enumerate(words) if not _is_number(word))
    raise InputError(f"expected a number, but found {words[odd][:30]!r}", word_location(source, text, odd))


def word_location(source: Source, text: str, number: int) -> Location:
    word = next(islice(re.finditer(r"\S+", text), int(number), None), None)
    return Location(source, word.start() if word else len(text.rstrip()))


def check_variable_count(count: float, where: Location) -> int:
    if count > MAX_VARIABLES:
        raise TooLargeError(f"this network has {count:,.0f} variables, and the limit is {MAX_VARIABLES:,}", where)
    return int(count)


def network_of(
    source: Source, names: Sequence[str], queried: Bools, owners: Ints, literals: Ints, weights: Floats, hard: Bools
) -> Network:
    """The network of a file's clauses, given as (clause, literal) pairs."""
    clauses, fates = Clauses.build(owners, literals, np.where(hard, 0.0, weights), hard, len(names))
    if (hard & (fates == FALSE)).any():
        raise UnsatisfiableError(f"{source.name} has a hard clause with no literals, which no world satisfies")
    where = Location(source, 0)
    formulas = (
        Sentence(TRUE, 1.0, False, where, "the soft clauses"),
        Sentence(TRUE, None, True, where, "the hard clauses"),
    )
    sources = sparse.csr_array(np.column_stack([clauses.weights, clauses.hard]))
    query = np.flatnonzero(queried & np.array([not name.startswith(AUXILIARY) for name in names], dtype=bool))
    return Network(ListedAtoms(names), clauses, query, formulas, sources)


def _is_number(word: str) -> bool:
    try:
        return bool(np.isfinite(float(word)))
    except ValueError:
        return False
