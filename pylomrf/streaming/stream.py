"""A stream: facts go in as they happen, and each time point's probabilities come out as it closes."""

import io
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any

import numpy as np

from pylomrf import progress
from pylomrf.errors import InputError, plural, warn
from pylomrf.evidence import Entry, Fact
from pylomrf.files import StrPath, check_output
from pylomrf.formats.results import result_text
from pylomrf.grounding.assumptions import Predicates
from pylomrf.grounding.database import check_declared
from pylomrf.grounding.grounder import Rewrites
from pylomrf.logic.syntax import Signature
from pylomrf.model import EvidenceLike, Model, as_evidence
from pylomrf.streaming.advance import Advance
from pylomrf.streaming.filtering import Step
from pylomrf.streaming.inbox import MAX_JUMP, Inbox, LateError
from pylomrf.streaming.lines import Line, Lines, entries, pieces, skip_message, without_comments
from pylomrf.streaming.plan import Plan
from pylomrf.streaming.state import State


class Stream:
    """Each answer equals that of `marginals` with the evidence and the time domain cut off `lag` steps later.

    `background` fixes the domains. A predicate is closed unless it is queried, in `owa`, or a rule's head.
    Time starts at the earliest time point named by `start`, the theory, the background or the feed's first fact.
    The file `state` is resumed from if it exists, and kept up to date. `on_skip` hears of each line left out.
    """

    def __init__(
        self,
        model: Model,
        background: EvidenceLike = None,
        *,
        query: Predicates,
        cwa: Predicates = (),
        owa: Predicates = (),
        lag: int = 0,
        state: StrPath | None = None,
        time_type: str | None = None,
        start: int | None = None,
        max_jump: int = MAX_JUMP,
        rewrites: Rewrites = Rewrites(),  # noqa: B008 (frozen)
        on_skip: Callable[[str], None] = warn,
        name: str = "<feed>",
    ):
        if not isinstance(lag, int) or not 0 <= lag < 10**17:
            raise InputError(f"the lag is a whole number of steps, not {lag}")
        if start is not None and abs(start) >= 10**17:
            raise InputError(f"a time has at most 17 digits, unlike {start}")
        check_declared(evidence := as_evidence(background), model.theory)
        self._plan = plan = Plan(model, evidence, (query, cwa, owa), time_type, rewrites)
        self._path, self._on_skip, self._name = state, on_skip, name
        self._inbox, self._advance = Inbox(plan, max_jump), Advance(plan, self._report)
        self.skipped = 0
        self._state = State(plan.fingerprint, lag)
        if starts := [time for time in (start, plan.start) if time is not None]:
            self._state.begin(min(starts))
        self.resumed = False
        if state is not None:
            check_output(state, model.theory.files)
            if (saved := State.load(state)) and saved.fingerprint:
                saved.check_fits(self._state, state)
                self._state, self.resumed = saved, True
        self._lines = Lines(self._skip, self._state.torn, self._is_one_fact)
        self._repeats = 0 if self.resumed else None  # until something new comes, a feed may be starting over
        if self._state.unread:
            self.read(self._state.unread)
            self._lines.restart()
            self._repeats = 0

    @property
    def time(self) -> int | None:
        """The time point that is open for facts; None until the first one is known."""
        return self._state.clock.open if self._state.clock else None

    @property
    def source(self) -> dict[str, Any]:
        """A place for JSON data that is saved with the state, such as how far a file has been read."""
        return self._state.source

    def push(self, facts: str | Iterable[str]) -> list[Step]:
        """Take lines of an evidence file, and answer the time points that they close."""
        self.read("\n".join([facts] if isinstance(facts, str) else facts) + "\n")
        return _flat(self.answers())

    def close(self, time: int) -> list[Step]:
        """Close the time points up to and including this one, without waiting for a later fact."""
        self.add([], time)
        return _flat(self.answers())

    def finish(self) -> list[Step]:
        """Answer the time points that are still open or lagging. If the feed goes on, they are answered again."""
        return _flat(self.last_answers())

    def follow(self, feed: Iterable[str] | io.BufferedIOBase) -> Iterator[Step]:
        """The steps of a whole feed, each as soon as it is known. The feed is lines, or a binary file or pipe."""
        return (step for steps in self.blocks(pieces(feed)) for step in steps)

    def blocks(self, texts: Iterable[str]) -> Iterator[list[Step]]:
        """As `follow`, from pieces of text to lists of steps."""
        yield from self.answers()
        for text in texts:
            self.read(text)
            yield from self.answers()
        yield from self.last_answers()

    def read(self, text: str) -> None:
        """Take a piece of the feed's text, which may end in mid-line."""
        self._state.unread = text
        self.save()  # at once, since a pipe does not give it twice
        lines, self._state.comment = without_comments(self._lines.of(text), self._state.comment)
        self._state.torn, self._state.unread = self._lines.unfinished, ""
        for line, entry in entries(lines):
            try:
                if isinstance(entry, InputError):
                    raise entry
                self._inbox.file(entry, self._state)
            except InputError as error:
                if isinstance(error, LateError) and self._repeats is not None:
                    self._repeats += 1
                else:
                    self._skip(line, error.message)
            else:
                if self._repeats is not None and self._is_timed(entry):
                    self._caught_up()

    def add(self, facts: Iterable[Fact], closing: int) -> None:
        """Take facts that a program made, and close the time points up to and including `closing`."""
        self._inbox.close(facts, closing, self._state)
        self.save()

    def answers(self) -> Iterator[list[Step]]:
        """The steps of the closed time points, many at a time. They count as delivered once the next are asked for."""
        while (clock := self._state.clock) and clock.answered < clock.open:
            yield self._advance.onward(self._state, clock)
            self.save()

    def last_answers(self) -> Iterator[list[Step]]:
        """As `answers`, when the input has ended. The state keeps the last time point open."""
        if self._lines.torn:
            self.read("\n")
        if self._state.comment:
            self._skip(self._state.comment, "this comment is never closed with */")
            self._state.comment = None
            self.save()
        self._caught_up()
        yield from self.answers()
        if (clock := self._state.clock) and clock.last > clock.previewed:
            steps, clock.previewed = self.preview([], clock.last), clock.last
            yield steps
            self.save()

    def preview(self, facts: Iterable[Fact], last: int) -> list[Step]:
        """The steps that would come if the feed ended with these facts, at this time point. Nothing changes."""
        state, steps = self._state.copy(), []
        clock = self._inbox.close(facts, last, state)
        while clock.answered < clock.open:
            steps += self._advance.onward(state, clock)
        return steps + self._advance.remainder(state, clock)

    def save(self) -> None:
        if self._path is not None:
            self._state.save(self._path)

    def _is_timed(self, entry: Entry) -> bool:
        return isinstance(entry, Fact) and bool(self._plan.reach.places.get(Signature(entry[0], len(entry.args))))

    def _is_one_fact(self, text: str) -> bool:
        found = [entry for _, entry in entries([(0, text)])]
        return len(found) == 1 and isinstance(found[0], Fact) and self._is_timed(found[0])

    def _caught_up(self) -> None:
        if self._repeats:
            progress.notice(f"Passed over {plural(self._repeats, 'fact')} of time points that {self._path} has closed")
        self._repeats = None

    def _skip(self, line: Line, reason: str) -> None:
        self._report(skip_message(self._name, line, reason))

    def _report(self, message: str) -> None:
        self.skipped += 1
        self._on_skip(message)


def steps_text(steps: Sequence[Step]) -> str:
    """In the format of a result file."""
    atoms = [atom for step in steps for atom in step.probabilities]
    return result_text(atoms, np.array([p for step in steps for p in step.probabilities.values()]), binary=False)


def _flat(blocks: Iterable[list[Step]]) -> list[Step]:
    return [step for steps in blocks for step in steps]
