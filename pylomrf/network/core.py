"""The ground network."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy import sparse

from pylomrf.arrays import Bools, Floats, Ints
from pylomrf.errors import plural
from pylomrf.logic.syntax import TRUE, Sentence
from pylomrf.network.atoms import Atoms
from pylomrf.network.clauses import Clauses


@dataclass(frozen=True, eq=False, repr=False)
class Network:
    """Ground clauses over the atoms that the evidence leaves unknown, and where each clause came from.

    `sources[c, f]` is the signed share of formula f's weight that clause c has, times the number of
    groundings that gave it. So the soft weights are `sources @ formula_weights`. For a hard formula it is 1 or more.
    """

    atoms: Atoms
    clauses: Clauses
    query: Ints  # the atoms that a result reports, ascending
    formulas: Sequence[Sentence]
    sources: sparse.csr_array

    @property
    def matrix(self) -> sparse.csr_array:
        """The factor graph: a row per clause, a column per atom, and 1 or -1 for the literal's sign."""
        return self.clauses.matrix

    @property
    def weights(self) -> Floats:
        return self.clauses.weights

    @property
    def hard(self) -> Bools:
        return self.clauses.hard

    @property
    def formula_weights(self) -> Floats:
        """The weight of each formula, 0 for a hard one."""
        return np.array([formula.weight or 0.0 for formula in self.formulas])

    def reweighted(self, formula_weights: Floats) -> Network:
        """The same network with other weights for its soft formulas."""
        pairs = zip(self.formulas, np.asarray(formula_weights, dtype=float).tolist(), strict=True)
        formulas = [formula if formula.hard else replace(formula, weight=weight) for formula, weight in pairs]
        weights = np.where(self.hard, 0.0, self.sources @ formula_weights)
        return replace(self, formulas=formulas, clauses=replace(self.clauses, weights=weights))

    def given(self, literals: Ints) -> Network:
        """The same network, in which these literals must hold."""
        return self.requiring(np.arange(len(literals)), literals)

    def requiring(self, owners: Ints, literals: Ints, note: str = "what is assumed") -> Network:
        """The same network with more hard clauses after its own: literals[i] stands in the one numbered owners[i]."""
        count = int(owners.max(initial=-1)) + 1
        more = Clauses.build(owners, literals, np.zeros(count), np.ones(count, dtype=bool), len(self.atoms))[0]
        matrix = sparse.vstack([self.matrix, more.matrix], format="csr")
        clauses = Clauses(matrix, np.append(self.weights, more.weights), np.append(self.hard, more.hard))
        sources = sparse.block_diag([self.sources, sparse.csr_array(np.ones((len(more), 1)))], format="csr")
        formulas = (*self.formulas, Sentence(TRUE, hard=True, note=note))
        return replace(self, clauses=clauses, formulas=formulas, sources=sources)

    def clause_text(self, clause: int) -> str:
        """A ground clause without its weight, negative literals first."""
        literals = self.matrix[[clause]]
        pairs = zip(literals.data.tolist(), self.atoms.names(literals.indices), strict=True)
        return " v ".join("!" * (sign < 0) + name for sign, name in sorted(pairs, key=lambda pair: pair[0]))

    def __str__(self) -> str:
        atoms, clauses = plural(len(self.atoms), "atom"), plural(len(self.clauses), "clause")
        return f"{atoms} ({len(self.query):,} queried), {clauses} ({int(self.hard.sum()):,} hard)"

    def __repr__(self) -> str:
        return f"<Network: {self}>"
