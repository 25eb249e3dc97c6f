"""Places in input files, and the errors and warnings that point at them."""

import re
import warnings
from bisect import bisect_left
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property

EXCERPT_WIDTH = 100


@dataclass(frozen=True)
class Source:
    """A named piece of input text."""

    name: str
    text: str = field(repr=False)

    @cached_property
    def line_ends(self) -> list[int]:
        return [found.start() for found in re.finditer("\n", self.text)]


@dataclass(frozen=True, slots=True)
class Location:
    """An offset in a source. Line and column are worked out only when someone asks."""

    source: Source
    offset: int

    @property
    def line(self) -> int:
        return bisect_left(self.source.line_ends, self.offset) + 1

    @property
    def column(self) -> int:
        return self.offset - self.source.text.rfind("\n", 0, self.offset)

    def excerpt(self) -> str:
        """The offending line, cut to a readable width, above a caret."""
        before = min(self.column - 1, EXCERPT_WIDTH // 2 + 10)
        line = self.source.text[self.offset - before :][:EXCERPT_WIDTH].partition("\n")[0]
        shown = "".join(character if character.isprintable() else " " for character in line)
        return f"    {shown.rstrip()}\n    {' ' * before}^"

    def __str__(self) -> str:
        return f"{self.source.name}:{self.line}:{self.column}"


class PylomrfError(Exception):
    """Something that the user can put right, with its place in a file if it has one."""

    def __init__(self, message: str, where: Location | None = None):
        super().__init__(message, where)
        self.message, self.where = message, where

    def __str__(self) -> str:
        if self.where is None:
            return self.message
        headline, newline, details = self.message.partition("\n")
        return f"{self.where}: {headline}\n{self.where.excerpt()}{newline}{details}"


class InputError(PylomrfError):
    """A mistake in a file, a value or an option that the user gave."""


class UnsatisfiableError(PylomrfError):
    """No world was found in which the hard formulas and the evidence all hold."""


class TooLargeError(PylomrfError):
    """The job would pass a stated limit or the machine's memory."""


class PylomrfWarning(UserWarning):
    """Input that has a clear meaning, but probably not the intended one."""


def warn(message: str, where: Location | None = None) -> None:
    warnings.warn(f"{where}: {message}" if where else message, PylomrfWarning, stacklevel=2)


def suggestion(name: str, known: Iterable[str]) -> str:
    """The end of a message that proposes the known name nearest to a wrong one, if any is near."""
    from difflib import get_close_matches

    by_folded = {candidate.casefold(): candidate for candidate in known}
    nearest = get_close_matches(name.casefold(), by_folded, n=1, cutoff=0.7)
    return f"; did you mean {by_folded[nearest[0]]}?" if nearest else ""


def plural(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def listing(items: Iterable[object], most: int = 6) -> str:
    """The first few items, separated by commas."""
    texts = [str(item) for item in items]
    return ", ".join(texts[:most]) + (f" and {len(texts) - most:,} more" if len(texts) > most else "")
