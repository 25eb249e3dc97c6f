"""A network for analysis elsewhere: its factor graph for networkx, and its matrices for scipy."""

import io
from typing import Any

import numpy as np
from scipy import sparse

from pylomrf.formats.networks.common import NEGLIGIBLE, atom_names, live_clauses, query_mask
from pylomrf.network.core import Network

NPZ_VERSION = 1


def factor_graph(network: Network) -> Any:
    """A networkx.Graph with the nodes a0, a1, ... for atoms and c0, c1, ... for clauses, and an edge per literal."""
    import networkx

    clauses, graph = live_clauses(network), networkx.Graph()
    atoms = enumerate(zip(atom_names(network), query_mask(network).tolist(), strict=True))
    graph.add_nodes_from((f"a{n}", {"kind": "atom", "name": name, "query": query}) for n, (name, query) in atoms)
    rows = enumerate(zip(clauses.weights.tolist(), clauses.hard.tolist(), strict=True))
    graph.add_nodes_from((f"c{n}", {"kind": "clause", "weight": weight, "hard": hard}) for n, (weight, hard) in rows)
    literals = zip(clauses.owners.tolist(), clauses.atoms.tolist(), clauses.matrix.data.tolist(), strict=True)
    graph.add_edges_from((f"c{clause}", f"a{atom}", {"negated": sign < 0}) for clause, atom, sign in literals)
    return graph


def graphml_bytes(network: Network) -> bytes:
    import networkx

    networkx.write_graphml(factor_graph(network), out := io.BytesIO(), prettyprint=False)
    return out.getvalue()


def npz_bytes(network: Network) -> bytes:
    """scipy.sparse.load_npz reads the clause matrix, and numpy.load the rest. Nothing is pickled."""
    live = network.hard | (np.abs(network.weights) > NEGLIGIBLE)
    clauses, sources = network.clauses.rows(live), network.sources[live].tocoo()
    sparse.save_npz(matrix := io.BytesIO(), clauses.matrix, compressed=False)
    arrays = {
        **np.load(io.BytesIO(matrix.getvalue())),
        "version": NPZ_VERSION,
        "weights": clauses.weights,
        "hard": clauses.hard,
        "atoms": np.array(atom_names(network), dtype=str),
        "query": network.query,
        "formulas": np.array([formula.note or str(formula) for formula in network.formulas], dtype=str),
        "source_clauses": sources.row,
        "source_formulas": sources.col,
        "source_shares": sources.data,
    }
    np.savez_compressed(out := io.BytesIO(), **arrays)
    return out.getvalue()
