"""Ground networks in the formats of other solvers."""

import re
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Literal, get_args

import numpy as np

from pylomrf.errors import InputError, Location, listing, suggestion
from pylomrf.files import StrPath, read_source
from pylomrf.formats.networks import graphs, ground_cnf, potentials, wcnf
from pylomrf.formats.outputs import write_together
from pylomrf.network.atoms import split_atom
from pylomrf.network.core import Network

Format = Literal["DIMACS", "GROUND_CNF", "FACTOR_GRAPH", "WCNF", "UAI", "GRAPHML", "NPZ"]
FORMATS: tuple[Format, ...] = get_args(Format)
LOMRF_FORMATS = FORMATS[:3]


def network_files(network: Network, kind: Format) -> Mapping[str, str | bytes]:
    """The content of each file, by the suffix that it adds to the output's name."""
    match kind:
        case "DIMACS" | "WCNF":
            return {"": wcnf.wcnf_text(network, header=kind == "DIMACS")}
        case "GROUND_CNF":
            return {"": ground_cnf.ground_cnf_text(network)}
        case "FACTOR_GRAPH":
            return potentials.libdai_files(network)
        case "UAI":
            return potentials.uai_files(network)
        case "GRAPHML":
            return {"": graphs.graphml_bytes(network)}
        case "NPZ":
            return {"": graphs.npz_bytes(network)}
    raise InputError(f"{kind} is not one of {listing(FORMATS, 10)}")


def export(network: Network, path: StrPath, format: Format = "DIMACS") -> list[Path]:
    """Write a network, and return the files written. FACTOR_GRAPH and UAI name their atoms in PATH.description."""
    if format == "UAI" and Path(stale := f"{path}{potentials.EVIDENCE}").exists():
        message = f"readers of {path} would take the earlier {stale} for its evidence, and the numbers may have changed"
        raise InputError(f"{message}; move that file, or choose another name")
    files = {Path(f"{path}{suffix}"): content for suffix, content in network_files(network, format).items()}
    write_together(files)
    return list(files)


def read_network(path: StrPath, query: str | list[str] | None = None) -> Network:
    """Read a GROUND_CNF, WCNF or UAI file, told by its content. `query` limits the predicates that are reported."""
    source = read_source(path)
    if re.match(r"\s*(?:MARKOV|BAYES)\s", source.text):
        network = potentials.parse_uai(source)
    elif re.match(r"\s*(?:[cph]\s|c(?![\w#'-]*[ \t]*\()|[0-9.]+\s+-?[0-9])", source.text):
        network = wcnf.parse_wcnf(source)
    elif re.match(r"\s*[#<]", source.text):
        raise InputError("only GROUND_CNF, WCNF and UAI networks can be read", Location(source, 0))
    else:
        network = ground_cnf.parse_ground_cnf(source)
    if not len(network.atoms):
        raise InputError(f"{path} has no atoms")
    return _limited(network, query if isinstance(query, str) else ",".join(query)) if query else network


def companions(path: StrPath) -> list[str]:
    """The files that belong with a network file."""
    return [f"{path}{suffix}" for suffix in (potentials.NAMES, potentials.EVIDENCE)]


def _limited(network: Network, query: str) -> Network:
    named = np.arange(network.atoms.named_count)
    signatures = [f"{name}/{len(arguments)}" for name, arguments in map(split_atom, network.atoms.names(named))]
    wanted = set()
    for text in query.replace(",", " ").split():
        if not (found := {other for other in set(signatures) if text in (other, other.partition("/")[0])}):
            raise InputError(f"-q {text}: the network has no such atoms{suggestion(text, set(signatures))}")
        wanted |= found
    return replace(network, query=named[[signature in wanted for signature in signatures]])
