"""The hard formulas that leave an atom no choice."""

from collections import defaultdict, deque
from dataclasses import replace

import numpy as np

from pylomrf.arrays import Ints
from pylomrf.explaining.explanation import Explanation, Link
from pylomrf.explaining.switches import Switched
from pylomrf.inference.conflict import small_core
from pylomrf.inference.solve import is_impossible
from pylomrf.network.clauses import Clauses
from pylomrf.network.reduce import propagated

SHORTEST_RUN = 3  # fewer steps by one formula are shown one by one
MOST_LINKS = 60


def with_forcing(base: Explanation, switched: Switched, atom: int) -> Explanation:
    """Add the reasons why the atom can have no other value than it has, if that is so."""
    literal = 2 * atom + (base.value < 0.5)
    clauses, fates = switched.with_open(np.empty(0, dtype=int))
    rows = np.flatnonzero(switched.network.hard & (fates >= 0))[::-1]
    originals = np.zeros(len(clauses), dtype=int)
    originals[fates[rows]] = rows  # of equal clauses, the first stands for all
    hard, originals = clauses.rows(clauses.hard), originals[clauses.hard]
    switch_of = switched.own_switches[originals]

    order = propagated(hard)
    if literal in order:
        links, whole = _Chain(switched, hard, switch_of, order).links(literal)
        return replace(base, forced=True, chain=tuple(links), chain_is_whole=whole)
    denial = replace(switched.network, clauses=hard, sources=switched.network.sources[originals])
    denial = denial.given(np.array([literal ^ 1]))
    labels = denial.clauses.components
    if not is_impossible(denial.clauses.part(labels == labels[atom])):
        return base
    core = small_core(denial, atom, is_impossible)[0]
    switches = np.unique(np.append(switch_of, -1)[core])
    return replace(base, forced=True, cases=tuple(map(switched.rule, switches[switches >= 0][:MOST_LINKS].tolist())))


class _Chain:
    """Unit propagation, read backwards."""

    def __init__(self, switched: Switched, hard: Clauses, switch_of: Ints, order: Ints):
        self._switched, self._switch_of = switched, switch_of
        self._starts, self._literals = hard.starts.data, hard.literals.data
        self._ranks = ranks = np.full(2 * hard.atom_count, np.inf)
        ranks[order] = np.arange(len(order))

        # A clause is the reason for a literal if all its other literals were made false earlier.
        literals, owners = hard.literals, hard.owners
        refuted = np.where(np.isfinite(ranks[literals]), -1, ranks[literals ^ 1])
        latest = np.maximum.reduceat(refuted, hard.starts[:-1])[owners]
        alone = np.bincount(owners[refuted < 0], minlength=len(hard))[owners] == 1
        places = np.flatnonzero(alone & (refuted < 0) & (latest < ranks[literals]))
        places = places[np.lexsort((places, latest[places]))[::-1]]
        self._reasons = np.full(len(ranks), -1)
        self._reasons[literals[places]] = owners[places]
        self._steps: dict[int, tuple[int, list[int], int]] = {}

    def links(self, goal: int) -> tuple[list[Link], bool]:
        """The links from causes to the goal, and whether those are all of them."""
        waiting, seen, found = deque([[goal]]), {goal}, list[tuple[float, Link]]()
        while waiting and len(found) < MOST_LINKS:
            members = self._run(waiting.popleft(), seen)
            seen.update(members)
            causes = dict.fromkeys(cause for member in members for cause in self._step(member)[1])
            by_formula = defaultdict(list)
            for cause in causes.keys() - seen:
                by_formula[self._step(cause)[2]].append(cause)
            for group in sorted(map(sorted, by_formula.values())):
                waiting.extend([group] if len(group) >= SHORTEST_RUN else ([cause] for cause in group))
            seen.update(causes)
            first, last = (end(members, key=self._ranks.__getitem__) for end in (min, max))
            switch, after, _ = self._step(last)
            ends = self._name(first), self._name(last)
            link = Link(self._switched.rule(switch), *ends, len(members), tuple(map(self._name, after)))
            found.append((self._ranks[last], link))
        return [link for _, link in sorted(found, key=lambda pair: pair[0])], not waiting

    def _run(self, members: list[int], seen: set[int]) -> list[int]:
        """These literals and all that lead to them by the same formula, if that makes enough to fold."""
        run, known, formula = list(members), set(members), self._step(members[0])[2]
        for member in run:
            for cause in self._step(member)[1]:
                if cause not in known and cause not in seen and self._step(cause)[2] == formula:
                    known.add(cause)
                    run.append(cause)
        return run if len(run) >= SHORTEST_RUN else members

    def _step(self, literal: int) -> tuple[int, list[int], int]:
        """The switch of the grounding that forces a literal, the named literals that it needs, and its formula."""
        if literal not in self._steps:
            switch, causes, pending = -1, list[int](), [literal]
            for current in pending:
                clause = self._reasons[current]
                switch = switch if switch >= 0 else int(self._switch_of[clause])
                for other in self._literals[self._starts[clause] : self._starts[clause + 1]]:
                    named = other >> 1 < self._switched.network.atoms.named_count
                    if other != current and other ^ 1 not in pending:
                        (causes if named else pending).append(other ^ 1)
            self._steps[literal] = switch, list(dict.fromkeys(causes)), id(self._switched.sentence(switch))
        return self._steps[literal]

    def _name(self, literal: int) -> str:
        return "!" * (literal & 1) + self._switched.network.atoms[literal >> 1]
