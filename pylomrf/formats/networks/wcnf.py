"""Weighted CNF for MaxSAT solvers: the form with a `p wcnf` header, and that of 2022 without one.

Comments carry what the format cannot: `c scale N` and, for each variable, `c query N ATOM` or `c hidden N ATOM`.
"""

import re

import numpy as np

from pylomrf.arrays import Floats, Ints, joined
from pylomrf.errors import InputError, Location, Source, warn
from pylomrf.formats.networks.common import (
    NEGLIGIBLE,
    atom_names,
    check_variable_count,
    framed,
    live_clauses,
    network_of,
    numbers_in,
    query_mask,
    texts,
    word_location,
)
from pylomrf.network.clauses import Clauses
from pylomrf.network.core import Network

MAX_TOTAL = 2.0**52  # of the scaled weights: exact as floats, and far inside every solver's range
MOST_DECIMALS = 9


def wcnf_text(network: Network, header: bool) -> str:
    clauses = _with_positive_weights(live_clauses(network))
    scale = _scale(clauses.weights)
    clauses = clauses.rows(clauses.hard | (np.rint(clauses.weights * scale) > 0))
    weights = np.rint(clauses.weights * scale).astype(np.int64)
    count, top = clauses.atom_count, int(weights.sum()) + 1
    roles = np.where(query_mask(network, count), "query", "hidden").tolist()
    lines = ["c", "c weighted ground clauses", "c", f"c scale {scale if scale < 1 else int(scale)}"]
    lines += [f"c {roles[number]} {number + 1} {name}" for number, name in enumerate(atom_names(network, count))]
    lines += [f"p wcnf {count} {len(clauses)} {top}"] * header
    distinct, inverse = np.unique(weights, return_inverse=True)
    openings = texts(list(map(str, distinct.tolist())))[inverse]
    openings[clauses.hard] = str(top) if header else "h"
    spelt = texts([f" {sign}{number + 1}" for number in range(count) for sign in ("", "-")])[clauses.literals]
    return "\n".join(lines) + "\n" + framed(openings, spelt, clauses.lengths, " 0\n")


def _with_positive_weights(clauses: Clauses) -> Clauses:
    """A negative unit is negated. A longer negative clause C gets a variable z, hard z <=> C, and soft !z."""
    negative, owners, literals = clauses.weights < 0, clauses.owners, clauses.literals
    long = np.flatnonzero(negative & (clauses.lengths > 1))
    gate = np.full(len(clauses), -1)
    gate[long] = 2 * (clauses.atom_count + np.arange(len(long)))
    inside = gate[owners] >= 0
    units = len(clauses) + np.arange(len(long))
    implications = len(clauses) + len(long) + np.arange(inside.sum())
    pairs = [
        (owners, literals ^ (negative[owners] & ~inside)),
        (long, gate[long] ^ 1),
        (units, gate[long] ^ 1),
        (implications, literals[inside] ^ 1),
        (implications, gate[owners[inside]]),
    ]
    weights = np.concatenate([np.abs(clauses.weights), -clauses.weights[long], np.zeros(len(implications))])
    hard = np.concatenate([clauses.hard | (gate >= 0), np.zeros(len(long), bool), np.ones(len(implications), bool)])
    all_owners, all_literals = (joined([pair[side] for pair in pairs]) for side in (0, 1))
    return Clauses.build(all_owners, all_literals, weights, hard, clauses.atom_count + len(long))[0]


def _scale(weights: Floats) -> float:
    """The least power of ten that makes the weights whole, as far as nine decimals and their sum allow."""
    most = int(np.floor(np.log10(MAX_TOTAL / max(weights.sum(), 1.0))))
    for power in range(min(0, most), min(MOST_DECIMALS, most) + 1):
        error = np.abs(np.rint(weights * 10.0**power) / 10.0**power - weights).max(initial=0)
        if error <= NEGLIGIBLE:
            break
    if error > 1e-6:
        warn(f"the weights are so large in sum that rounding them to integers changes some by up to {error:.2g}")
    return float(10.0**power)


def parse_wcnf(source: Source) -> Network:
    header = re.search(
        r"(?m)^[ \t]*p[ \t]+(w?)cnf[ \t]+([0-9]{1,18})[ \t]+([0-9]{1,18})(?:[ \t]+([0-9]+))?[ \t]*$", source.text
    )
    text = re.sub(r"(?m)^[ \t]*(?:c|p[ \t]+w?cnf[ \t0-9]+$).*", lambda line: " " * len(line[0]), source.text)
    headers = list(re.finditer(r"(?m)^[ \t]*p\b", source.text))
    if len(headers) > bool(header):
        message = "expected one header such as p wcnf VARIABLES CLAUSES TOP"
        raise InputError(message, Location(source, headers[-1].start()))
    weighted = header is None or bool(header[1])
    numbers = numbers_in(source, re.sub(r"(?m)^([ \t]*)h[ \t]", r"\1-1 ", text) if header is None else text)

    def refuse(places: Ints, message: str) -> None:
        if len(places):
            raise InputError(message, word_location(source, text, places[0]))

    own = "; LoMRF's DIMACS is not valid WCNF, so export with -f GROUND_CNF there, or with pylomrf"
    refuse(np.flatnonzero(numbers != np.rint(numbers)), f"WCNF holds whole numbers only{own}")
    zeros = np.flatnonzero(numbers == 0)
    if weighted and (np.diff(zeros, prepend=-1) == 1).any():  # a 0 that opens a clause is its weight
        closing = [-1]
        for place in zeros.tolist():
            closing += [place] * (place > closing[-1] + 1)
        zeros = np.array(closing[1:], dtype=int)
    firsts = np.append(0, zeros + 1)
    refuse(firsts[-1:][firsts[-1:] < len(numbers)], f"this clause has no closing 0{own}")
    firsts = firsts[:-1]
    is_literal = numbers != 0
    weights, hard = np.zeros(len(firsts)), np.ones(len(firsts), dtype=bool)
    if weighted:
        is_literal[firsts], weights = False, numbers[firsts]
        hard = weights == -1 if header is None else weights >= float(header[4] or "inf")
        if negative := re.search(r"(?m)^[ \t]*-", text) if header is None else None:
            raise InputError("a weight in WCNF is positive", Location(source, negative.start()))
        refuse(firsts[(weights < 0) & ~hard], f"a weight in WCNF is positive{own}")

    names = {
        int(n): (role, name) for role, n, name in re.findall(r"(?m)^c (query|hidden) ([0-9]{1,18}) (.*\S)", source.text)
    }
    largest = max(np.abs(numbers[is_literal]).max(initial=0), max(names, default=0))
    count = check_variable_count(
        int(header[2]) if header else largest, Location(source, header.start() if header else 0)
    )
    refuse(np.flatnonzero(is_literal & (np.abs(numbers) > count)), f"the header allows only {count:,} variables")
    if header and int(header[3]) != len(firsts):
        message = f"the header promises {int(header[3]):,} clauses, but the file has {len(firsts):,}"
        raise InputError(message, Location(source, header.start()))
    scale = re.search(r"(?m)^c scale (10*|0\.0*1|1e-[0-9]{1,2})[ \t]*$", source.text)
    atoms = [names.get(number, ("query", f"X({number})")) for number in range(1, count + 1)]
    signed = numbers[is_literal].astype(np.int64)
    return network_of(
        source,
        [name for _, name in atoms],
        np.array([role == "query" for role, _ in atoms], dtype=bool),
        np.searchsorted(zeros, np.flatnonzero(is_literal)),
        2 * (np.abs(signed) - 1) + (signed < 0),
        weights / float(scale[1] if scale else 1),
        hard,
    )
