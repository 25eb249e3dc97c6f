"""LoMRF's GROUND_CNF: a weighted ground clause on each line."""

import re

import numpy as np

from pylomrf.constants import natural_key
from pylomrf.errors import InputError, Location, Source
from pylomrf.evidence import Interner
from pylomrf.formats.compiled import weight_text
from pylomrf.formats.lexical import NUMBER, QUOTED, without_comments
from pylomrf.formats.mln import MAX_WEIGHT
from pylomrf.formats.networks.common import atom_names, framed, live_clauses, network_of, texts
from pylomrf.network.atoms import split_atom
from pylomrf.network.clauses import Clauses
from pylomrf.network.core import Network

_LITERAL = rf'!?[^\W\d][\w#\'-]*+[ \t]*+\((?:[^()"\n]++|{QUOTED})*+\)'
_LINE = rf"(?m)^[ \t]*+(?:(?:({NUMBER})[ \t]*+)?({_LITERAL}(?:[ \t]*+v[ \t]*+{_LITERAL})*+)[ \t]*+(\.?)[ \t]*+$|\S)"


def ground_cnf_text(network: Network) -> str:
    return "// weighted ground clauses\n\n" + clause_lines(live_clauses(network), atom_names(network))


def clause_lines(clauses: Clauses, names: list[str]) -> str:
    """Each clause on a line, negative literals first."""
    literals = clauses.literals[np.lexsort((clauses.matrix.data, clauses.owners))]
    spelt = texts([f" v {sign}{name}" for name in names for sign in ("", "!")])[literals]
    spelt[clauses.starts[:-1]] = [text[3:] for text in spelt[clauses.starts[:-1]].tolist()]
    distinct, inverse = np.unique(clauses.weights, return_inverse=True)
    openings = texts([f"{weight_text(weight, 9)} " for weight in distinct.tolist()])[inverse]
    openings[clauses.hard] = ""
    return framed(openings, spelt, clauses.lengths, texts(["\n", ".\n"])[clauses.hard.astype(int)])


def parse_ground_cnf(source: Source) -> Network:
    weights, bodies = [], []
    for line in re.finditer(_LINE, without_comments(source)):
        weight, body, stop = line.groups()
        if body is None or bool(weight) == bool(stop):
            message = "expected a ground clause, such as 1.5 !Down(Db) v Slow(Web), or a hard one with a full stop"
            raise InputError(f"{message}; a theory is read with -i", Location(source, line.start()))
        weights.append(float(weight) if weight else np.nan)
        if abs(weights[-1]) > MAX_WEIGHT:
            raise InputError(f"a weight must lie within ±{MAX_WEIGHT:g}", Location(source, line.start()))
        bodies.append(body)
    written, lengths = Interner(), []
    split, found = re.compile(rf"({_LITERAL})(?:[ \t]*+v)?").findall, []
    for body in bodies:
        lengths.append(len(parts := split(body)))
        found += parts
    positions = written.positions(found)
    atoms = [f"{name}({','.join(args)})" for name, args in (split_atom(t.lstrip("!")) for t in written.constants)]
    numbers = {name: number for number, name in enumerate(sorted(set(atoms), key=natural_key))}
    literals = np.array([2 * numbers[a] + (t[0] == "!") for a, t in zip(atoms, written.constants, strict=True)], int)
    owners = np.repeat(np.arange(len(lengths)), np.array(lengths, dtype=int))
    queried, values = np.ones(len(numbers), dtype=bool), np.array(weights)
    return network_of(source, list(numbers), queried, owners, literals[positions], values, np.isnan(values))
