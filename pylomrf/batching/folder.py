"""The folder of results: the name of each, and the records that tell a rerun what is up to date."""

from __future__ import annotations

import json
import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from pylomrf.batching.job import Reply, digest
from pylomrf.constants import natural_key
from pylomrf.errors import InputError, Source
from pylomrf.files import StrPath, read_source, write_text
from pylomrf.formats.results import ResultFormat

RECORDS = ".pylomrf-batch"
RECORD_FORMAT = 1
ENDINGS = {"lomrf": ".result", "csv": ".result.csv", "json": ".result.json"}  # room.csv may be the user's readings
STALE = ".stale"


class Entry(NamedTuple):
    """An evidence file, and the path of its result within the folder. A missing file may have no such path."""

    evidence: str
    name: str | None


class Record(NamedTuple):
    """How a result came about. `job`, `content` and `result` are digests."""

    evidence: str  # as seen from the folder
    job: str
    content: str
    result: str
    exact: bool
    summary: str
    warnings: Sequence[str]


class ResultFolder:
    def __init__(self, path: StrPath, job_digest: str, kind: ResultFormat):
        self.path, self._job, self._ending = Path(path), job_digest, ENDINGS[kind]
        if os.path.lexists(path) and not self.path.is_dir():
            raise InputError(f"{path} is not a folder; a batch writes one result for each file into a folder")
        if self.path.is_dir() and not os.access(path, os.W_OK):
            raise InputError(f"cannot write to the folder {path}: it is read-only")

    def plan(self, given: Sequence[str], shared: Sequence[str]) -> list[Entry]:
        """Name the result of each file, and make the folder. `shared` are the inputs that every file has."""
        files = {_absolute(path): path for path in _evidence_files(given, shared)}
        root = self._root(given)
        names: dict[str, str] = {}
        entries = [Entry(path, self._name(absolute, root)) for absolute, path in files.items()]
        inputs = set(map(_identity, [*files, *shared])) - {None}
        for entry in entries:
            if entry.name is None:
                continue
            result = self.path / entry.name
            if (other := names.setdefault(entry.name, entry.evidence)) != entry.evidence:
                raise InputError(f"{other} and {entry.evidence} would both be written to {result}; rename one of them")
            for output in result, _stale(result):
                if _identity(output) in inputs:
                    raise InputError(f"the output {output} is also an input; choose another folder")
        if root and root != self._remembered_root():
            _store(self.path / RECORDS / "folder", {"root": self._relative(root)})
        return entries

    def record(self, name: str) -> Record | None:
        with suppress(TypeError):
            record = Record(**_load(self._record_path(name)))
            if isinstance(record.evidence, str) and isinstance(record.warnings, list):
                return record
        return None

    def finished(self, name: str, source: Source) -> Reply | None:
        """What was said of the result, if it is whole and comes from this evidence and this job."""
        record, result = self.record(name), self.path / name
        if record is None or (record.job, record.content) != (self._job, digest([source.text])):
            return None
        with suppress(OSError):
            if result.is_file() and digest([result.read_bytes()]) == record.result:
                if record.evidence != self._relative(source.name):  # the file has moved
                    self._write_record(name, record._replace(evidence=self._relative(source.name)))
                return Reply("", record.exact, record.summary, tuple(record.warnings))
        return None

    def obstacle(self, name: str, evidence: str, source: Source | None) -> str | None:
        """Why the file at this name is not this evidence's to replace, if it is not."""
        result, record = self.path / name, self.record(name)
        if not os.path.lexists(result):
            return None
        if not os.path.lexists(self._record_path(name)):
            return f"{result} exists, and no batch wrote it"
        if record is None or record.evidence == self._relative(evidence):
            return None
        if source and digest([source.text]) == record.content:  # the file has moved
            return None
        return f"{result} holds the result of {os.path.normpath(self.path.resolve() / record.evidence)}"

    def save(self, name: str, evidence: str, content: str, reply: Reply) -> None:
        """The record goes first: if the run ends between the two, it claims the name and shows the result as old."""
        result = self.path / name
        origin = self._relative(evidence), self._job, content
        self._write_record(name, Record(*origin, digest([reply.text]), reply.exact, reply.summary, reply.warnings))
        _make_folder(result.parent)
        write_text(result, reply.text)
        with suppress(OSError):
            _stale(result).unlink()

    def set_aside(self, name: str) -> str | None:
        """Rename an earlier result, so that it is neither lost nor taken for current. Returns what to tell the user."""
        if not os.path.isfile(result := self.path / name):  # noqa: PTH113 (never raises)
            return None
        if not os.access(result, os.W_OK):
            return f"The earlier result {result} is out of date, but it is read-only and stays."
        try:
            result.replace(_stale(result))
        except OSError as error:
            return f"The earlier result {result} is out of date, and could not be renamed: {error.strerror}."
        return f"The earlier result is kept, with {STALE} added to its name."

    def _root(self, given: Sequence[str]) -> str | None:
        """The folder that the results mirror. It stays while it can, so that a rerun on fewer files finds them."""
        present = [_absolute(path) for path in given if os.path.lexists(path)]
        folders = [path if Path(path).is_dir() else str(Path(path).parent) for path in present]
        remembered = self._remembered_root()
        if remembered and all(Path(folder).is_relative_to(remembered) for folder in folders):
            return remembered
        return os.path.commonpath(folders) if folders else None

    def _remembered_root(self) -> str | None:
        root = _load(self.path / RECORDS / "folder").get("root")
        return os.path.normpath(self.path.resolve() / root) if isinstance(root, str) else None

    def _name(self, absolute: str, root: str | None) -> str | None:
        if root is None or not Path(absolute).parent.is_relative_to(root):
            return None
        inner = Path(absolute).relative_to(root)
        return f"{inner.with_suffix('') if inner.suffix.lower() == '.db' else inner}{self._ending}"

    def _relative(self, path: str) -> str:
        """Records hold paths as seen from the folder, so that a project can be moved as a whole."""
        try:
            return os.path.relpath(path, self.path.resolve())
        except ValueError:  # on another drive
            return _absolute(path)

    def _record_path(self, name: str) -> Path:
        return self.path / RECORDS / digest([name])[:32]

    def _write_record(self, name: str, record: Record) -> None:
        _store(self._record_path(name), record._asdict())


def _evidence_files(given: Iterable[str], shared: Sequence[str]) -> Iterator[str]:
    """The named files, and the .db files below the named folders except hidden ones and the background."""

    def refuse(error: OSError) -> None:
        raise InputError(f"cannot read {error.filename}: {error.strerror}")

    left_out = set(map(_identity, shared)) - {None}
    for path in given:
        if not os.path.isdir(path):  # noqa: PTH112 (never raises)
            yield path
            continue
        found = []
        for parent, folders, names in os.walk(path, onerror=refuse):
            folders[:] = [name for name in folders if not name.startswith(".")]
            found += [str(Path(parent, name)) for name in names if name[0] != "." and name.lower().endswith(".db")]
        if not (found := [file for file in found if _identity(file) not in left_out]):
            raise InputError(f"the folder {path} has no .db files to solve")
        yield from sorted(found, key=natural_key)


def _identity(path: StrPath) -> tuple[int, int] | None:
    """What all the names of one file have in common."""
    try:
        status = Path(path).stat()
    except OSError:
        return None
    return status.st_dev, status.st_ino


def _absolute(path: str) -> str:
    return os.path.abspath(path)  # noqa: PTH100 (a symbolic link keeps its own name)


def _stale(result: Path) -> Path:
    return result.with_name(result.name + STALE)


def _make_folder(path: Path) -> None:
    try:
        path.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"cannot make the folder {path}: {error.strerror}") from None


def _load(path: Path) -> dict[str, Any]:
    """A stored record. One that is missing, damaged or of another format is empty, which only costs a recomputation."""
    with suppress(InputError, ValueError):
        if os.path.isfile(path):  # noqa: PTH113 (never raises)
            fields = json.loads(read_source(path).text)
            if isinstance(fields, dict) and fields.pop("format", None) == RECORD_FORMAT:
                return fields
    return {}


def _store(path: Path, fields: dict[str, Any]) -> None:
    _make_folder(path.parent)
    write_text(path, json.dumps({"format": RECORD_FORMAT, **fields}) + "\n")
