"""An explanation as plain values, with its text and its JSON."""

import json
from dataclasses import asdict, dataclass

from pylomrf.errors import listing, plural
from pylomrf.inference.results import Task

JSON_VERSION = 1


@dataclass(frozen=True)
class GroundRule:
    """One grounding of a formula. A variable that the binding lacks ranges over its whole domain."""

    formula: str  # as written; in words for a completion or a fact with a probability
    file: str | None
    line: int | None
    hard: bool
    binding: dict[str, str]
    facts: tuple[str, ...]  # that made it fire; ! marks a false one
    clauses: tuple[str, ...]  # what is left of it, given the evidence

    @property
    def heading(self) -> str:
        return f"{self.file}:{self.line}: {self.formula}" if self.file else self.formula

    def lines(self) -> list[str]:
        details = {
            "with": ", ".join(f"{name} = {value}" for name, value in self.binding.items()),
            "given": listing(self.facts, most=8),
            "leaves": listing(self.clauses, most=3),
        }
        return [self.heading, *(f"{label:<7}{text}" for label, text in details.items() if text)]


@dataclass(frozen=True)
class Influence:
    """The atom's probability without one ground rule; `change` is what the rule adds to that."""

    rule: GroundRule
    without: float
    change: float
    standard_error: float = 0.0  # of `without`
    log_odds_change: float | None = None  # where it is exact and finite


@dataclass(frozen=True)
class Payment:
    """What one ground rule pays when the atom is flipped. A negative cost is a saving."""

    rule: GroundRule
    cost: float


@dataclass(frozen=True)
class Link:
    """A hard formula forces literals, given those in `after`. A run of `count` is shown by its two ends."""

    rule: GroundRule  # the grounding that forces `last`
    first: str
    last: str
    count: int
    after: tuple[str, ...]

    def lines(self) -> list[str]:
        if self.count > 1:
            return [f"{self.first} ... {self.last}, {self.count:,} atoms in all, each by {self.rule.heading}"]
        heading, *details = self.rule.lines()
        details = [line for line in details if not line.startswith("leaves")]
        return [self.last, heading, *details, *[f"after  {listing(self.after)}"] * bool(self.after)]


@dataclass(frozen=True)
class Explanation:
    """`value` is the atom's probability, or 1 or 0 in the most probable world."""

    atom: str
    task: Task
    value: float
    exact: bool = True  # all the figures; for MAP, both worlds are proven optimal
    standard_error: float = 0.0
    given: str | None = None  # how the evidence settles the atom, if it does
    forced: bool = False
    chain: tuple[Link, ...] = ()  # of a forced atom, from causes to effect
    chain_is_whole: bool = True
    cases: tuple[GroundRule, ...] = ()  # hard formulas that force the atom together, where no chain does
    influences: tuple[Influence, ...] = ()
    searched_all: bool = True  # else only the ground rules near the atom were ranked
    flip_cost: float | None = None
    flipped_too: tuple[str, ...] = ()
    payments: tuple[Payment, ...] = ()
    unlisted: int = 0  # further influences or payments

    def json(self) -> str:
        return json.dumps({"version": JSON_VERSION, **asdict(self)}, indent=2, ensure_ascii=False) + "\n"

    def __str__(self) -> str:
        blocks = [[self._headline()]]
        if self.chain:
            blocks += [["The chain, from causes to effect:" if self.chain_is_whole else "The end of the chain:"]]
            blocks += _numbered([link.lines() for link in self.chain])
        if self.cases:
            blocks += [["No one of these hard formulas forces it, but together they rule out the opposite:"]]
            blocks += _numbered([rule.lines() for rule in self.cases])
        if self.influences:
            blocks += [[f"The ground rules that move it most{'' if self.searched_all else ', among those near it'}:"]]
            blocks += _numbered([[_effect(item), *item.rule.lines()] for item in self.influences])
        elif self.task == "marginal" and not (self.given or self.forced):
            blocks += [["No single ground rule moves it noticeably."]]
        if self.flip_cost is not None:
            along = f" It would take {plural(len(self.flipped_too), 'more atom')} along: {listing(self.flipped_too, 3)}"
            cost = f"Making it {_truth(not self.value)} would cost {_figure(self.flip_cost)}."
            blocks += [[cost + along * bool(self.flipped_too)]]
            blocks += _numbered([[_price(item.cost), *item.rule.lines()] for item in self.payments])
        if self.unlisted:
            blocks += [[f"And {plural(self.unlisted, 'more ground rule')}."]]
        return "\n\n".join("\n".join(block) for block in blocks) + "\n"

    def _headline(self) -> str:
        if self.given:
            return f"{self.atom} is {_truth(self.value)}: {self.given}."
        if self.forced:
            return f"{self.atom} is {_truth(self.value)} in every possible world: hard formulas force it."
        if self.task == "map":
            world = "the most probable world" if self.exact else "the best world found (not proven optimal)"
            return f"{self.atom} is {_truth(self.value)} in {world}."
        how = "exact" if self.exact else f"estimated; standard error {self.standard_error:.2g}"
        return f"{self.atom} has probability {_figure(self.value)} ({how})."


def _numbered(items: list[list[str]]) -> list[list[str]]:
    return [[f"{n:>2}. {first}", *(f"    {line}" for line in rest)] for n, (first, *rest) in enumerate(items, 1)]


def _effect(influence: Influence) -> str:
    doubt = f" (standard error {influence.standard_error:.2g})" if influence.standard_error else ""
    what, change = "it", influence.change
    if abs(change) < 1e-6 and influence.log_odds_change:
        what, change = "its log odds", influence.log_odds_change
    verb = "raises" if change > 0 else "lowers"
    return f"{verb} {what} by {_figure(abs(change))}; without this rule {_figure(influence.without)}{doubt}"


def _price(cost: float) -> str:
    return f"{'pays' if cost > 0 else 'saves'} {_figure(abs(cost))}"


def _truth(value: float) -> str:
    return "true" if value > 0.5 else "false"


def _figure(value: float) -> str:
    """Four decimals, or as many as a result file has where four would read as 0 or 1."""
    decimals = 7 if min(abs(value), abs(1 - value)) < 0.001 else 4
    return f"{round(value, decimals) + 0.0:.{decimals}f}".rstrip("0").rstrip(".")
