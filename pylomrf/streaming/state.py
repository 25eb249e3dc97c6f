"""Where a stream stands, and the file from which it can go on."""

from __future__ import annotations

import json
import zlib
from dataclasses import dataclass, field, fields, replace
from pathlib import Path
from typing import Any

from pylomrf.errors import InputError
from pylomrf.files import StrPath, read_source, write_text
from pylomrf.streaming.filtering import Belief, Joint
from pylomrf.streaming.lines import Line

FORMAT, VERSION = "pylomrf-stream-state", 1

_ADVICE = "name another file, or delete this one to start afresh"

Facts = dict[tuple[str, tuple[str, ...]], float | None]  # the value of each predicate and its arguments


@dataclass
class Clock:
    start: int  # the first time point
    answered: int  # the first that inference has not reached
    open: int  # the first that can still get facts
    last: int  # the last that the feed has named
    previewed: int  # the last whose answer was given early, when the input ended, and still stands

    @staticmethod
    def at(start: int) -> Clock:
        return Clock(start, start, start, start - 1, start - 1)


@dataclass
class State:
    fingerprint: str  # of the plan; empty while only `source` has been filled in
    lag: int
    clock: Clock | None = None  # until the first time point is known
    belief: Belief = field(default_factory=lambda: Belief(0, []))
    facts: dict[int, Facts] = field(default_factory=dict)  # of the time points that the belief does not cover yet
    torn: str = ""  # the start of a line whose end has not come
    unread: str = ""  # text that was taken from the feed, and comes after `torn`
    comment: Line | None = None  # the start of one whose end has not come
    source: dict[str, Any] = field(default_factory=dict)  # whatever the maker of the facts needs, to go on

    def begin(self, start: int) -> Clock:
        self.clock, self.belief = Clock.at(start), Belief(start, [])
        return self.clock

    def copy(self) -> State:
        facts = {time: dict(own) for time, own in self.facts.items()}
        return replace(self, clock=self.clock and replace(self.clock), facts=facts)

    def save(self, path: StrPath) -> None:
        joints = [
            [atoms, [None if log == -float("inf") else log for log in logs]] for atoms, logs in self.belief.joints
        ]
        entries = {
            "clock": self.clock and vars(self.clock),
            "belief": {"cut": self.belief.cut, "joints": joints},
            "facts": [[time, *atom, value] for time, own in self.facts.items() for atom, value in own.items()],
        }
        body = {item.name: getattr(self, item.name) for item in fields(self)} | entries
        write_text(path, json.dumps({"format": FORMAT, "version": VERSION, "check": _checksum(body), **body}) + "\n")

    def check_fits(self, fresh: State, path: StrPath) -> None:
        if self.fingerprint != fresh.fingerprint:
            raise InputError(f"{path} belongs to a stream with another theory, background or predicates; {_ADVICE}")
        if self.lag != fresh.lag:
            raise InputError(f"{path} belongs to a stream with a lag of {self.lag}; keep that lag, or {_ADVICE}")

    @staticmethod
    def load(path: StrPath) -> State | None:
        """The state in this file, or None if there is nothing there yet."""
        if not Path(path).is_file() or not Path(path).stat().st_size:
            return None
        try:
            body = json.loads(read_source(path).text)
        except (ValueError, RecursionError):
            body = None
        if not isinstance(body, dict) or body.pop("format", None) != FORMAT:
            raise InputError(f"{path} is not the state of a stream; {_ADVICE}")
        if (version := body.pop("version", None)) != VERSION:
            raise InputError(f"{path} has version {version}, and this pylomrf reads version {VERSION}; {_ADVICE}")
        if body.pop("check", None) != _checksum(body):
            raise InputError(f"{path} was changed or damaged after it was written; {_ADVICE}")
        joints = [Joint(a, [-float("inf") if x is None else x for x in logs]) for a, logs in body["belief"]["joints"]]
        facts: dict[int, Facts] = {}
        for time, predicate, arguments, value in body["facts"]:
            facts.setdefault(time, {})[predicate, tuple(arguments)] = value
        clock, belief = body["clock"] and Clock(**body["clock"]), Belief(body["belief"]["cut"], joints)
        body.update(clock=clock, belief=belief, facts=facts)
        return State(**body)


def _checksum(body: dict[str, Any]) -> int:
    return zlib.crc32(json.dumps(body, sort_keys=True).encode())
