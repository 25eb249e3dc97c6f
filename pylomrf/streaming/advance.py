"""Moves a stream's state through the time points that have closed."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from pylomrf.errors import TooLargeError, UnsatisfiableError, listing
from pylomrf.evidence import Fact
from pylomrf.formats.db import entry_text
from pylomrf.streaming.filtering import Belief, Filter, Questions, Step
from pylomrf.streaming.plan import Plan
from pylomrf.streaming.state import Clock, Facts, State

MOST_STEPS = 4096  # at once: a backlog goes faster in long stretches, but they must not make memory grow
MOST_ATOMS = 1 << 17


class Advance:
    """`report` hears of facts that are left out because the hard formulas cannot hold with them."""

    def __init__(self, plan: Plan, report: Callable[[str], None]):
        self._plan, self._report = plan, report
        self._longest = self._length = min(max(MOST_ATOMS // max(plan.atoms_per_step, 1), 1), MOST_STEPS)

    def onward(self, state: State, clock: Clock) -> list[Step]:
        """Answer some of the closed time points, at least one."""
        while True:
            last = min(clock.answered + self._length, clock.open) - 1
            try:
                steps, belief = self._run(state, clock, last)
                break
            except UnsatisfiableError as error:
                if last == clock.answered:
                    self._leave_out(state, clock, error)
            except TooLargeError:
                if last == clock.answered:
                    raise
            self._length = max((last + 1 - clock.answered) // 4, 1)  # the time points before the trouble have answers
        self._length = min(4 * self._length, self._longest)
        state.belief, clock.answered = belief, last + 1
        for time in [time for time in state.facts if time < belief.cut - self._plan.reach.span]:
            del state.facts[time]
        return [step for step in steps if step.time + state.lag > clock.previewed]

    def remainder(self, state: State, clock: Clock) -> list[Step]:
        """The time points that still wait out their lag, given all that has been answered."""
        last = clock.answered - 1
        if not state.lag or last < clock.start:
            return []
        asked = Questions(*np.array([[last], [max(last + 1 - state.lag, clock.start)], [last + 1]]))
        return self._filter(state, clock, last).run(asked, state.belief.cut)[0]

    def _run(self, state: State, clock: Clock, last: int) -> tuple[list[Step], Belief]:
        # The last horizon is always asked about, so that a contradiction shows even while the lag runs.
        horizons = np.arange(min(max(clock.answered, clock.start + state.lag), last), last + 1)
        stops = np.maximum(horizons - state.lag + 1, clock.start)
        asked = Questions(horizons, np.maximum(stops - 1, clock.start), stops)
        # The belief stays two spans behind, so that the facts of the last span can still be taken back.
        cut = max(state.belief.cut, last + 1 - max(state.lag, 2 * self._plan.reach.span))
        return self._filter(state, clock, last).run(asked, cut)

    def _filter(self, state: State, clock: Clock, last: int) -> Filter:
        plan = self._plan
        points = range(max(state.belief.cut - plan.reach.span, clock.start), last + 1)
        facts = [Fact(*atom, value) for time in points for atom, value in state.facts.get(time, {}).items()]
        facts += [fact for time in points for fact in plan.scheduled.get(time, ())]
        return Filter(plan, plan.window(points, plan.within(points, facts)), state.belief, clock.answered - 1)

    def _leave_out(self, state: State, clock: Clock, error: UnsatisfiableError) -> None:
        """Drop few of the recent facts, the newest if those will do, so that the next time point is possible."""
        now = clock.answered
        recent = [time for time in range(now, now - self._plan.reach.span - 1, -1) if state.facts.get(time)]

        def is_possible(facts: dict[int, Facts]) -> bool:
            try:
                self._run(replace(state, facts=state.facts | facts), clock, now)
            except UnsatisfiableError:
                return False
            return True

        def keep(kept: dict[int, Facts], offered: Sequence[tuple[int, Fact]]) -> dict[int, Facts]:
            more = {time: own | {f[:2]: f.value for at, f in offered if at == time} for time, own in kept.items()}
            if is_possible(more):
                return more
            half = len(offered) // 2
            return keep(keep(kept, offered[:half]), offered[half:]) if half else kept

        for times in [*([time] for time in recent), recent]:
            if times and is_possible(nothing := {time: Facts() for time in times}):
                offered = [(time, Fact(*atom, p)) for time in times[::-1] for atom, p in state.facts[time].items()]
                state.facts |= keep(nothing, offered)
                dropped = listing(entry_text(fact) for time, fact in offered if fact[:2] not in state.facts[time])
                self._report(f"at time {now}, {dropped} is skipped, since the hard formulas rule it out: {error}")
                return
        raise UnsatisfiableError(f"at time {now}, {error.message}", error.where)
