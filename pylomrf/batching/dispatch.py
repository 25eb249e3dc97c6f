"""Hands files to workers a few at a time, so that memory stays flat, and stores what comes back."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from pathlib import Path
from typing import Protocol

from pylomrf.batching.folder import Entry, ResultFolder
from pylomrf.batching.job import Reply, WorkerLostError, digest
from pylomrf.batching.report import Outcome
from pylomrf.errors import InputError, Source
from pylomrf.files import read_source

POLL_SECONDS = 0.5


class Workers(Protocol):
    def capacity(self) -> int:
        """How many files should be in flight now."""

    def answer(self, packed: bytes, source: Source) -> Reply:
        """Wait for one file to be solved. Many threads call this at once."""

    def close(self) -> None:
        """Stop all work, so that every call of `answer` ends."""


class Dispatcher:
    """Only the calling thread touches files, so that an interruption leaves no draft behind."""

    def __init__(self, packed: bytes, folder: ResultFolder, workers: Workers, threads: ThreadPoolExecutor, force: bool):
        self._packed, self._folder, self._force = packed, folder, force
        self._workers, self._threads = workers, threads

    def outcomes(self, entries: Iterable[Entry]) -> Iterator[Outcome]:
        """A file whose worker dies is tried again at the end, alone: the cause may be the others' use of memory."""
        orphans: list[Entry] = []
        yield from self._round(entries, self._workers.capacity, orphans)
        yield from self._round(orphans, lambda: 1, None)

    def _round(
        self, entries: Iterable[Entry], capacity: Callable[[], int], orphans: list[Entry] | None
    ) -> Iterator[Outcome]:
        waiting = deque(entries)
        flying: dict[Future[Reply], tuple[Entry, str]] = {}
        while waiting or flying:
            while waiting and (not flying or len(flying) < capacity()):
                entry = waiting.popleft()
                if isinstance(source := self._open(entry), Outcome):
                    yield source
                else:
                    future = self._threads.submit(self._workers.answer, self._packed, source)
                    flying[future] = entry, digest([source.text])
            for future in wait(flying, POLL_SECONDS, FIRST_COMPLETED).done:
                entry, content = flying.pop(future)
                try:
                    yield self._close(entry, content, future.result())
                except WorkerLostError as cause:
                    if orphans is None:
                        yield self._failure(entry, f"its worker died again ({cause}); it may need more memory")
                    else:
                        orphans.append(entry)
            if flying:
                capacity()  # notices a cluster that has gone, or has no workers

    def _open(self, entry: Entry) -> Source | Outcome:
        """The evidence to solve, or else the outcome if that is clear already."""
        source, problem = None, ""
        try:
            if Path(entry.evidence).exists() and not Path(entry.evidence).is_file():
                raise InputError(f"cannot read {entry.evidence}: a batch takes files, not pipes or devices")
            source = read_source(entry.evidence)
        except (InputError, OSError) as error:
            problem = str(error)
        except MemoryError:
            problem = "the file is too large for this machine's memory"
        if entry.name is None:
            return Outcome(entry.evidence, "failed", error=problem or "it appeared after the run had started")
        obstacle = self._folder.obstacle(entry.name, entry.evidence, source)
        if source is None:
            return Outcome(entry.evidence, "failed", error=problem) if obstacle else self._failure(entry, problem)
        if self._force:
            return source
        if obstacle:
            return Outcome(
                entry.evidence, "failed", error=f"{obstacle}; choose another folder, or replace it with --force"
            )
        if (reply := self._folder.finished(entry.name, source)) is None:
            return source
        return Outcome(entry.evidence, "skipped", str(self._folder.path / entry.name), *reply[1:])

    def _close(self, entry: Entry, content: str, reply: Reply) -> Outcome:
        assert entry.name is not None
        if reply.error is not None:
            return self._failure(entry, reply.error, reply.warnings)
        try:
            self._folder.save(entry.name, entry.evidence, content, reply)
        except InputError as error:
            return self._failure(entry, str(error), reply.warnings)
        return Outcome(entry.evidence, "solved", str(self._folder.path / entry.name), *reply[1:])

    def _failure(self, entry: Entry, message: str, warnings: tuple[str, ...] = ()) -> Outcome:
        assert entry.name is not None
        remark = self._folder.set_aside(entry.name)
        return Outcome(entry.evidence, "failed", warnings=warnings, error=f"{message}\n{remark}" if remark else message)
