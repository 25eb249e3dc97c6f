"""Checks each fact of a feed, and files it under its time point."""

import re
from collections.abc import Iterable

from pylomrf.errors import InputError, suggestion
from pylomrf.evidence import Entry, Fact
from pylomrf.logic.syntax import Signature
from pylomrf.logic.theory import undeclared
from pylomrf.streaming.filtering import Belief
from pylomrf.streaming.plan import Plan, link_problem
from pylomrf.streaming.state import Clock, State

MAX_JUMP = 1_000_000

_TIME = re.compile(r"0|-?[1-9][0-9]{0,16}")
_FIXED = "is fixed at the start, so it belongs in the background evidence (-e)"


class LateError(InputError):
    """The fact's time point has closed."""


class Inbox:
    def __init__(self, plan: Plan, max_jump: int):
        self._plan, self._max_jump, self._background = plan, max_jump, frozenset(plan.background)
        self._kinds: dict[tuple[str, int], tuple[str, ...]] = {
            (n, a): k for (n, a), k in plan.theory.predicates.items()
        }
        self._scheduled = {fact[:2]: fact.value for facts in plan.scheduled.values() for fact in facts}

    def file(self, entry: Entry, state: State) -> None:
        """Take an entry, which closes the time points before its own, or raise an InputError and change nothing."""
        if not isinstance(entry, Fact) or not (times := self._times(entry)):
            if entry not in self._background:
                raise InputError(f"{'a fact without a time' if isinstance(entry, Fact) else 'a mapping'} {_FIXED}")
            return
        first, time = times * 2 if len(times) == 1 else (min(times), max(times))
        if len(times) > 1 and (problem := link_problem(entry, times)):
            raise InputError(problem)
        clock = state.clock
        if clock is None or (clock.last < clock.start and 0 < clock.start - first <= self._max_jump):
            clock = Clock.at(first)  # as in infer, the first fact may make the time domain start earlier
        if first < clock.start:
            raise InputError(f"time {first} is before the first time point, {clock.start}")
        if time < clock.open:
            raise LateError(f"this comes late: time {time} has closed, and the feed is at {clock.open}")
        self._check_jump(time, clock)
        atom, value, own = entry[:2], entry.value, state.facts.get(time, {})
        if value is not None and not {own.get(atom), self._scheduled.get(atom)} <= {None, value}:
            raise InputError("this atom was already given, with another value")
        if atom not in own or (value is not None and own[atom] is None):
            state.facts.setdefault(time, own)[atom] = value
            if clock.previewed >= time:
                clock.previewed = time - 1
        if time > clock.open or time > clock.last:
            # Next(5, 4) may well come among the facts of time 4.
            clock.open, clock.last = max(clock.open, time - 1, first), max(clock.last, time)
        if state.clock is not clock:
            state.clock, state.belief = clock, Belief(clock.start, [])

    def close(self, facts: Iterable[Fact], time: int, state: State) -> Clock:
        """Take some facts, and then close the time points up to and including this one."""
        for fact in facts:
            self.file(fact, state)
        clock = state.clock or state.begin(time)
        self._check_jump(time, clock)
        clock.open, clock.last = max(clock.open, time + 1), max(clock.last, time)
        return clock

    def _check_jump(self, time: int, clock: Clock) -> None:
        """A mistyped time would otherwise close every time point that the feed will ever reach."""
        if time - clock.open > self._max_jump:
            raise InputError(
                f"time {time} is more than {self._max_jump:,} steps after {clock.open}; "
                "if that is right, raise --max-jump"
            )

    def _times(self, fact: Fact) -> list[int]:
        """The fact's time arguments, once the others are found to be in their domains."""
        plan = self._plan
        if (kinds := self._kinds.get(signature := (fact.predicate, len(fact.args)))) is None:
            raise InputError(undeclared("predicate", Signature(*signature), plan.theory.predicates))
        times = []
        for kind, name in zip(kinds, fact.args, strict=True):
            if kind == plan.time:
                if not _TIME.fullmatch(name):
                    raise InputError(f"a time is a plain integer of at most 17 digits, unlike {name[:40]}")
                times.append(int(name))
            elif name not in plan.constants[kind]:
                advice = suggestion(name[:100], sorted(plan.constants[kind])) or f"; each domain {_FIXED}"
                raise InputError(f"{name[:100]} is not a known {kind}{advice}")
        return times
