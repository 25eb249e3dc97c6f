"""Names the hard formulas and the ground atoms behind a contradiction."""

from collections.abc import Callable

import numpy as np
from scipy import sparse

from pylomrf.arrays import Ints, joined
from pylomrf.errors import UnsatisfiableError, listing
from pylomrf.network.clauses import Clauses
from pylomrf.network.core import Network

MAX_CHECKED_LITERALS = 2e7  # finding a small core is a courtesy, so its work is limited
CHECK_OVERHEAD = 5e4
MOST_FORMULAS_SHOWN = 8


def contradiction(network: Network, atom: int, is_impossible: Callable[[Clauses], bool]) -> UnsatisfiableError:
    """The error for hard clauses that cannot all hold, the trouble being near this atom."""
    return _error(network, *small_core(network, atom, is_impossible))


def small_core(network: Network, atom: int, is_impossible: Callable[[Clauses], bool]) -> tuple[Ints, Ints]:
    """Few hard clauses that cannot all hold, shortest first; and for each clause among them, a formula to blame."""
    work = 0.0

    def fails(rows: Ints) -> bool:
        nonlocal work
        if work > MAX_CHECKED_LITERALS:
            return False
        chosen = network.clauses.rows(rows)
        work += CHECK_OVERHEAD + len(chosen.atoms)
        used = np.zeros(chosen.atom_count, dtype=bool)
        used[chosen.atoms] = True
        return len(rows) > 0 and is_impossible(chosen.part(used))

    nearest, count = _hard_clauses_around(network.clauses, atom), 16
    while count < len(nearest) and not fails(nearest[:count]):
        count *= 4
    core = nearest[:count]
    hard_formulas = np.flatnonzero([formula.hard for formula in network.formulas])
    blamed = np.full(len(network.clauses), -1)
    blamed[core] = hard_formulas[network.sources[core][:, hard_formulas].argmax(axis=1)]
    by_formula = [core[blamed[core] == formula] for formula in np.unique(blamed[core])]
    core = joined(_needed([], by_formula, fails))
    if len(core) <= 256:
        core = joined(_needed([], list(core[:, None]), fails))
    return core[np.lexsort((core, network.clauses.lengths[core]))], blamed


def _hard_clauses_around(clauses: Clauses, atom: int) -> Ints:
    """All the hard clauses, the nearest first."""
    from scipy.sparse.csgraph import breadth_first_order

    hard = np.flatnonzero(clauses.hard)
    incidence = clauses.matrix[hard].astype(bool)
    graph = sparse.block_array([[None, incidence], [incidence.T, None]], format="csr")
    reached = breadth_first_order(graph, len(hard) + atom, return_predecessors=False)
    near = hard[reached[reached < len(hard)]]
    return np.append(near, np.setdiff1d(hard, near))


def _needed(given: list[Ints], groups: list[Ints], fails: Callable[[Ints], bool]) -> list[Ints]:
    """Few of the groups that fail together with the given ones, as all of them do (Junker's QuickXplain)."""
    if given and fails(joined(given)):
        return []
    if len(groups) == 1:
        return groups
    first, second = groups[: len(groups) // 2], groups[len(groups) // 2 :]
    from_second = _needed(given + first, second, fails)
    return _needed(given + from_second, first, fails) + from_second


def _error(network: Network, core: Ints, blamed: Ints) -> UnsatisfiableError:
    """The core comes shortest clause first, since those are where the evidence bites."""
    atoms = network.clauses.rows(core).atoms
    atoms = atoms[np.sort(np.unique(atoms, return_index=True)[1])]
    names = network.atoms.names(atoms[atoms < network.atoms.named_count])
    formulas = np.unique(blamed[core]).tolist()
    # No one line is at fault, so the headline names the files and the list gives the lines.
    files = dict.fromkeys(where.source.name for number in formulas if (where := network.formulas[number].where))
    subject = "these hard formulas cannot all" if len(formulas) > 1 else "this hard formula cannot"
    lines = [f"{listing(files) or 'the network'}: given the evidence, {subject} hold for {listing(names)}"]
    for number in formulas[:MOST_FORMULAS_SHOWN]:
        formula, own = network.formulas[number], core[blamed[core] == number]
        lines.append(f"  {formula.where}: {formula.describe()}" if formula.where else f"  {formula.describe()}")
        lines += [f"      requires {network.clause_text(clause)[:200]}" for clause in own[:2].tolist()]
        lines += [f"      and {len(own) - 2:,} more like these"] * (len(own) > 2)
    lines += [f"  and {len(formulas) - MOST_FORMULAS_SHOWN} more formulas"] * (len(formulas) > MOST_FORMULAS_SHOWN)
    return UnsatisfiableError("\n".join(lines))
