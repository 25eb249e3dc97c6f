"""Which parts of a theory can have a ground clause in a window.

Most rules are idle at any one time. Grounding one costs about a millisecond even so, which a live step cannot spare.
"""

from collections.abc import Iterator, Sequence

from pylomrf.evidence import Evidence
from pylomrf.grounding.database import Database
from pylomrf.grounding.grounder import Part
from pylomrf.logic.syntax import Atom, Constant, Function, Not, Signature
from pylomrf.streaming.reach import Reach

Sign = tuple[Signature, int, str]  # a predicate with this constant as this argument; at place -1, with any


class Triggers:
    def __init__(self, parts: Sequence[Part], db: Database, reach: Reach):
        self._db, self._reach = db, reach
        self._parts = [(part, self._last_step(part), list(self._needs(part))) for part in parts]

    def parts(self, facts: Evidence, first: int) -> list[Part]:
        """Those that may have a clause in the slices from `first` on, given all the facts that have a time."""
        seen: set[Sign] = {(signature, -1, "") for signature in facts.facts}
        for signature, table in facts.facts.items():
            for place, cells in enumerate(table.cells.T.tolist()):
                seen.update((signature, place, facts.constants[cell]) for cell in set(cells))
        return [
            part
            for part, last, needs in self._parts
            if last >= first and not any(signs.isdisjoint(seen) for signs in needs)
        ]

    def _last_step(self, part: Part) -> float:
        fixed = part.marks and not part.marks[0].args
        return self._reach.ahead[part.marks[0].signature][0] if fixed else float("inf")

    def _needs(self, part: Part) -> Iterator[set[Sign]]:
        """Sets of signs, one of each of which must be seen, or else a negated closed atom satisfies the clause."""
        db = self._db
        for atom in (member.part for member in part.clause if isinstance(member, Not)):
            assert isinstance(atom, Atom)
            if atom.signature not in db.assumptions.closed or not (times := self._reach.places[atom.signature]):
                continue
            yield {(atom.signature, -1, "")}
            for place, term in enumerate(atom.args):
                if isinstance(term, Constant) and place not in times:
                    yield {(atom.signature, place, term.name)}
                elif isinstance(term, Function) and (table := db.functions.get(term.signature)):
                    names = db.domains[db.theory.functions[term.signature].result].names
                    yield {(atom.signature, place, names[result]) for result in table.results[:-1].tolist()}
