"""A feed's text as lines, and its lines as entries. A mistake in one line does not touch the others."""

import codecs
import io
import re
import unicodedata
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import islice
from pathlib import Path

from pylomrf.errors import InputError, Source
from pylomrf.evidence import Entry
from pylomrf.formats.db import parse_evidence

CHUNK_BYTES = 1 << 17
LINES_AT_ONCE = 4096
LONGEST_LINE = 1 << 20

Line = tuple[int, str]  # its number and its text

_COMMENT = re.compile(r"//.*|/\*.*?\*/")


def texts(read: Callable[[int], bytes]) -> Iterator[str]:
    """Whatever has arrived, as soon as it has. Bytes that are not UTF-8 spoil only their own line."""
    decoder = io.IncrementalNewlineDecoder(codecs.getincrementaldecoder("utf-8-sig")("replace"), translate=True)
    while chunk := read(CHUNK_BYTES):
        yield decoder.decode(chunk)
    yield decoder.decode(b"", final=True)


def pieces(feed: Iterable[str] | io.BufferedIOBase) -> Iterator[str]:
    """Many lines at a time where they are sure to be there already, and else each as it comes."""
    if isinstance(feed, io.BufferedIOBase):
        yield from texts(feed.read1)
        return
    if isinstance(feed, str | Path):
        raise InputError("follow takes lines or an open file; to give it a text, use text.splitlines()")
    at_hand = isinstance(feed, Sequence) or (isinstance(feed, io.TextIOBase) and feed.seekable())
    lines = iter(feed)
    while some := list(islice(lines, LINES_AT_ONCE if at_hand else 1)):
        yield "".join(line if line.endswith("\n") else line + "\n" for line in some)


def skip_message(name: str, line: Line, reason: str) -> str:
    shown = "".join(character if character.isprintable() else "?" for character in line[1][:100])
    return f"{name}:{line[0]}: skipped `{shown}`: {reason}"


class Lines:
    """Numbers the lines of a text that comes in pieces. `torn` is the start of the line that has not ended yet.

    `before` is such a start from before a restart. It is put back if that `fits`, as the feed may have started over.
    """

    def __init__(self, skip: Callable[[Line, str], None], before: str, fits: Callable[[str], bool]):
        self.torn, self._count, self._skip, self._before, self._fits = "", 0, skip, before, fits

    @property
    def unfinished(self) -> str:
        return self._before + self.torn

    def restart(self) -> None:
        self._before, self.torn, self._count = self.unfinished, "", 0

    def of(self, text: str) -> list[Line]:
        *whole, torn = unicodedata.normalize("NFC", self.torn + text).split("\n")
        self.torn = torn[: LONGEST_LINE + 1]
        if whole and self._before:
            whole[0] = mended if self._fits(mended := self._before + whole[0]) else whole[0]
            self._before = ""
        lines = list(enumerate(whole, self._count + 1))
        self._count += len(whole)
        for line in lines:
            if len(line[1]) > LONGEST_LINE:
                self._skip(line, f"a line has at most {LONGEST_LINE:,} characters")
        return [line for line in lines if len(line[1]) <= LONGEST_LINE]


def without_comments(lines: Sequence[Line], opened: Line | None) -> tuple[list[Line], Line | None]:
    """The rest of the lines, and the line that opened a comment which has not ended yet.

    In a line that is malformed anyway, `/*` opens none, since noise would then swallow the feed.
    """
    kept = []
    for number, text in lines:
        if opened:
            _, end, text = text.partition("*/")
            opened = None if end else opened
        if "/" in text:
            before, start, rest = (text := _COMMENT.sub(" ", text)).partition("/*")
            if start and not any(isinstance(entry, InputError) for _, entry in entries([(number, before)])):
                text, opened = before, (number, start + rest)
        if text := text.strip():
            kept.append((number, text))
    return kept, opened


def entries(lines: Sequence[Line]) -> Iterator[tuple[Line, Entry | InputError]]:
    """What each line says. All are parsed at once if each is one entry, and else in halves."""
    try:
        found: Sequence[Entry | InputError] = list(parse_evidence(Source("", "\n".join(text for _, text in lines))))
    except InputError as error:
        found = [error]
    if len(lines) == 1:
        yield from ((lines[0], entry) for entry in found)
    elif len(found) == len(lines):
        yield from zip(lines, found, strict=True)
    else:
        yield from entries(lines[: len(lines) // 2])
        yield from entries(lines[len(lines) // 2 :])
