"""Networks as tables of potentials: the UAI format, and libDAI's factor graphs."""

import math
import re
from collections import defaultdict
from collections.abc import Iterator
from functools import cache
from pathlib import Path

import numpy as np

from pylomrf import progress
from pylomrf.arrays import Bools, Floats, Ints, joined
from pylomrf.errors import InputError, Location, Source, TooLargeError, UnsatisfiableError, plural
from pylomrf.files import read_source
from pylomrf.formats.networks.common import (
    atom_names,
    check_variable_count,
    live_clauses,
    network_of,
    numbers_in,
    query_mask,
    word_location,
)
from pylomrf.formats.networks.ground_cnf import clause_lines
from pylomrf.network.clauses import Clauses, with_short_clauses
from pylomrf.network.core import Network

NAMES, EVIDENCE = ".description", ".evid"
LARGEST_EXPONENT = 500  # e^710 is no double, so a heavier clause becomes several equal factors
MAX_WEIGHT = 1e6


def uai_files(network: Network) -> dict[str, str]:
    clauses = _factors(network)
    count = clauses.atom_count
    scopes, tables = [], []
    for atoms, falsifying, potentials in _each(clauses):
        scopes.append(f"{len(atoms)} {' '.join(map(str, atoms))}\n")
        tables.append(_uai_table(len(atoms), int(falsifying, 2), *potentials))
    for atom in np.setdiff1d(np.arange(count), clauses.atoms).tolist():  # some readers lose a variable with no factor
        scopes.append(f"1 {atom}\n")
        tables.append("\n2\n1 1\n")
    queried, lines = query_mask(network, count), _name_lines(network, count)
    sections = ("# Ground atoms:\n", queried), ("# Hidden atoms:\n", ~queried)
    description = "".join(title + "".join(lines[mask].tolist()) for title, mask in sections if mask.any())
    header = f"MARKOV\n{count}\n{' '.join('2' * count)}\n{len(scopes)}\n"
    return {"": "".join([header, *scopes, *tables]), NAMES: description}


def libdai_files(network: Network) -> dict[str, str]:
    clauses = _factors(network)
    titles = clause_lines(clauses, atom_names(network, clauses.atom_count)).split("\n")
    blocks = [
        f"\n# {title}\n# number of variables:\n{len(atoms)}\n# variables:\n{' '.join(map(str, atoms))} \n"
        + _libdai_table(len(atoms), int(falsifying[::-1], 2), *potentials)
        for title, (atoms, falsifying, potentials) in zip(titles, _each(clauses), strict=False)
    ]
    description = "# Ground atoms:\n" + "".join(_name_lines(network, clauses.atom_count)[np.unique(clauses.atoms)])
    return {"": "".join([f"# Factor graph\n{len(blocks)}\n", *blocks, "\n"]), NAMES: description}


def _factors(network: Network) -> Clauses:
    """Clauses that are short and light enough for a table each, with the network's distribution."""
    clauses = with_short_clauses(live_clauses(network))
    if (heaviest := np.abs(clauses.weights).max(initial=0)) > MAX_WEIGHT:
        raise TooLargeError(
            f"a ground clause has the weight {heaviest:g}, and a table of potentials holds up to {MAX_WEIGHT:g}; "
            "make its formula hard, or export as WCNF"
        )
    copies = np.maximum(np.ceil(np.abs(clauses.weights) / LARGEST_EXPONENT), 1).astype(int)
    lighter = Clauses(clauses.matrix, clauses.weights / copies, clauses.hard)
    return lighter.rows(np.repeat(np.arange(len(clauses)), copies))


def _each(clauses: Clauses) -> Iterator[tuple[list[int], str, tuple[float, float]]]:
    """Each clause's atoms, the values that make it false as bits, and its potentials when true and when false."""
    atoms, starts = clauses.atoms.tolist(), clauses.starts.tolist()
    bits = np.where(clauses.matrix.data < 0, ord("1"), ord("0")).astype(np.uint8).tobytes().decode()
    for start, stop, weight, hard in zip(starts, starts[1:], clauses.weights.tolist(), clauses.hard, strict=False):
        yield atoms[start:stop], bits[start:stop], (1.0, 0.0) if hard else (math.exp(weight), 1.0)


def _uai_table(size: int, false_row: int, true: float, false: float) -> str:
    entry = f"{true!r} ".replace(".0 ", " ")
    return f"\n{2**size}\n{entry * false_row}{false:g} {entry * (2**size - false_row - 1)}"[:-1] + "\n"


def _libdai_table(size: int, false_row: int, true: float, false: float) -> str:
    return _libdai_layout(size, false_row, false).replace("@", repr(true))


@cache
def _libdai_layout(size: int, false_row: int, false: float) -> str:
    rows = [f"{row} @\n" for row in range(2**size)]
    rows[false_row] = f"{'#' * (not false)}{false_row} {false}\n"
    return (
        f"# all variables are binary:\n{'2 ' * size}\n# number of nonzero entries in the table:\n"
        f"{2**size - (not false)}\n# factor table:\n{''.join(rows)}"
    )


def _name_lines(network: Network, count: int) -> np.ndarray:
    return np.array([f"{number} {name}\n" for number, name in enumerate(atom_names(network, count))], dtype=object)


class _Numbers:
    """The numbers of a file, taken in turn."""

    def __init__(self, source: Source, text: str):
        self.source, self.text, self.all, self.place = source, text, numbers_in(source, text), 0

    def error(self, message: str, place: int) -> InputError:
        return InputError(message, word_location(self.source, self.text, place))

    def take(self, count: int) -> Floats:
        self.place += count
        if self.place > len(self.all):
            raise self.error("the file ends too early", len(self.all))
        return self.all[self.place - count : self.place]

    def whole(self) -> int:
        if (value := self.take(1).item()) < 0 or value != int(value):
            raise self.error("expected a whole number that is not negative", self.place - 1)
        return int(value)


def parse_uai(source: Source) -> Network:
    """PATH.description may name the variables, and PATH.evid may give some their values."""
    numbers = _Numbers(source, re.sub("MARKOV|BAYES", lambda word: " " * len(word[0]), source.text, count=1))
    count = check_variable_count(numbers.whole(), Location(source, 0))
    if len(wide := np.flatnonzero(numbers.take(count) != 2)):
        message = f"variable {wide[0]} has {numbers.all[wide[0] + 1]:g} values, and only binary variables can be read"
        raise numbers.error(message, wide[0] + 1)
    scopes = []
    for _ in range(numbers.whole()):
        size = numbers.whole()
        scopes.append((size, numbers.place))
        numbers.take(size)
    by_size = defaultdict(list)
    for size, start in scopes:
        if size > 40 or numbers.whole() != 2**size:
            raise numbers.error(f"a factor over {plural(size, 'variable')} has 2^{size} entries", numbers.place - 1)
        by_size[size].append((start, numbers.place))
        numbers.take(2**size)
    if numbers.place < len(numbers.all):
        raise numbers.error("the file goes on after its last factor", numbers.place)

    parts = [_clauses_of(numbers, size, np.array(starts), count) for size, starts in by_size.items()]
    names, queried = _names(f"{source.name}{NAMES}", count)
    observed = _observed(f"{source.name}{EVIDENCE}", count)
    queried[observed >> 1] = False
    parts.append((observed[:, None], np.full(len(observed), np.inf)))
    weights = joined([part[1] for part in parts], float)
    lengths = joined([np.full(len(rows), rows.shape[1]) for rows, _ in parts])
    literals = joined([rows.ravel() for rows, _ in parts])
    owners = np.repeat(np.arange(len(lengths)), lengths)
    return network_of(source, names, queried, owners, literals, weights, np.isinf(weights))


def _clauses_of(numbers: _Numbers, size: int, starts: Ints, count: int) -> tuple[Ints, Floats]:
    """A clause against each entry that differs from its table's median. Its weight is infinite for a zero."""
    scope_places, entry_places = starts[:, :1] + np.arange(size), starts[:, 1:] + np.arange(2**size)
    scopes, tables = numbers.all[scope_places], numbers.all[entry_places]
    if len(odd := scope_places[(scopes < 0) | (scopes >= count) | (scopes % 1 != 0)]):
        raise numbers.error(f"variables are numbered from 0 to {count - 1}", odd[0])
    if len(odd := entry_places[tables < 0]):
        raise numbers.error("a potential cannot be negative; the entries are not logarithms", odd[0])
    if len(odd := entry_places[~tables.any(axis=1), 0]):
        where = numbers.error("", odd[0]).where
        raise UnsatisfiableError("all the entries of this factor are 0, so no world is possible", where)
    medians = np.sort(tables, axis=1)[:, 2**size // 2]
    usual = np.where(medians > 0, medians, tables.max(axis=1))
    factors, rows = np.nonzero(tables != usual[:, None])
    values = rows[:, None] >> np.arange(size)[::-1] & 1
    with np.errstate(divide="ignore"):
        return 2 * scopes[factors].astype(np.int64) + values, np.log(usual[factors]) - np.log(tables[factors, rows])


def _names(path: str, count: int) -> tuple[list[str], Bools]:
    names, queried = [f"X({number})" for number in range(count)], np.ones(count, dtype=bool)
    if Path(path).is_file():
        source, hidden, seen = read_source(path), False, set()
        for line in re.finditer(r"(?m)^[ \t]*(?:([0-9]{1,18})[ \t]+(.*\S)|(\S.*))", source.text):
            if (line[3] or "").startswith("#"):
                hidden = "Hidden" in line[3]
            elif line[3] or int(line[1]) >= count:
                message = (
                    f"expected a variable from 0 to {count - 1} and its name; does this belong to another network?"
                )
                raise InputError(message, Location(source, line.start()))
            else:
                names[int(line[1])], queried[int(line[1])] = line[2], not hidden
                seen.add(int(line[1]))
        if len(seen) != count:
            raise InputError(f"{path} names {len(seen):,} variables of {count:,}; does it belong to another network?")
    return names, queried


def _observed(path: str, count: int) -> Ints:
    """The literals that an evidence file makes true."""
    if not Path(path).is_file():
        return np.empty(0, dtype=np.int64)
    source = read_source(path)
    numbers = _Numbers(source, source.text)
    if len(numbers.all) % 2 == 0 and len(numbers.all) and numbers.whole() != 1:  # the older form counts samples first
        raise numbers.error("expected a count, then a variable and a value for each; only one sample can be read", 0)
    literals = []
    for _ in range(numbers.whole() if len(numbers.all) else 0):
        variable, value = numbers.whole(), numbers.whole()
        if variable >= count or value > 1:
            raise numbers.error(f"expected a variable from 0 to {count - 1}, and then 0 or 1", numbers.place - 2)
        literals.append(2 * variable + 1 - value)
    if numbers.place < len(numbers.all):
        raise numbers.error("the file goes on after its evidence; only one sample can be read", numbers.place)
    progress.notice(f"Evidence: {plural(len(literals), 'variable')} from {path}")
    return np.array(literals, dtype=np.int64)
