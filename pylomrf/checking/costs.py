"""What a MAP result costs beside the best world that we find, and the hard clauses that it breaks."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from pylomrf.errors import plural
from pylomrf.logic.syntax import Sentence


class BrokenClause(NamedTuple):
    """A hard ground clause that is false, and a hard formula that gave it."""

    clause: str
    formula: Sentence


@dataclass(frozen=True)
class Costs:
    """Costs of soft clauses. A result lists query atoms alone, so the other atoms take their best values."""

    first: float
    second: float
    broken: Sequence[BrokenClause]  # by the first world; the second never breaks any
    first_proven: bool  # no other values of the hidden atoms do better
    second_proven: bool  # the second world is optimal

    @property
    def excess(self) -> float:
        """How much more the first world costs. Sums taken in another order differ in their last digits."""
        excess = self.first - self.second
        return excess if abs(excess) > 1e-9 * max(self.first, 1) else 0.0

    def faults(self, tolerance: float) -> list[str]:
        if self.broken:
            return [f"A breaks {plural(len(self.broken), 'hard clause')}"]
        return [f"A costs {self.excess:.6g} more than B"] if self.excess > tolerance else []

    def lines(self, shown: int) -> list[str]:
        remarks = [f", not counting {plural(len(self.broken), 'broken hard clause')}"] * bool(self.broken)
        remarks += [", with hidden atoms that are not proven best"] * (not self.first_proven)
        lines = [f"Cost of A: {self.first:.10g}{''.join(remarks)}"]
        lines.append(f"Cost of B: {self.second:.10g}, {'proven' if self.second_proven else 'not proven'} optimal")
        if self.excess < 0 and not self.broken:
            lines.append("A is the better world.")
        by_formula: dict[int, list[BrokenClause]] = defaultdict(list)
        for broken in self.broken:
            by_formula[id(broken.formula)].append(broken)
        for own in sorted(by_formula.values(), key=len, reverse=True)[:shown]:
            formula = own[0].formula
            place = f"{formula.where}: " if formula.where else ""
            lines += ["", f"A breaks {plural(len(own), 'clause')} of {place}{formula.describe()}"]
            lines += [f"  {broken.clause[:200]}" for broken in own[:shown]]
            lines += [f"  and {len(own) - shown:,} more"] * (len(own) > shown)
        return lines + ["", f"and clauses of {len(by_formula) - shown:,} more formulas"] * (len(by_formula) > shown > 0)

    def as_dict(self) -> dict[str, Any]:
        places = {id(formula): formula for _, formula in self.broken}
        named = {key: {"formula": f.describe(), "where": f.where and str(f.where)} for key, f in places.items()}
        return {
            "first": self.first,
            "second": self.second,
            "first_proven": self.first_proven,
            "second_proven": self.second_proven,
            "broken": [{"clause": clause, **named[id(formula)]} for clause, formula in self.broken],
        }
