"""What all the files of a batch share, packed so that a worker needs no disk, and the solving of one file."""

from __future__ import annotations

import hashlib
import pickle
import threading
import warnings
import zlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

import pylomrf
from pylomrf.checking.slips import ground_with_warnings
from pylomrf.errors import PylomrfError, PylomrfWarning, Source, listing, warn
from pylomrf.evidence import Evidence
from pylomrf.files import read_source, write_text
from pylomrf.formats.db import parse_evidence
from pylomrf.formats.plugins import read_builtins
from pylomrf.formats.results import ResultFormat
from pylomrf.inference.results import Result, Task
from pylomrf.inference.solve import marginals, most_probable
from pylomrf.logic.builtins import with_custom
from pylomrf.logic.theory import Theory
from pylomrf.model import Model
from pylomrf.network.core import Network

# Catching warnings and running a plugin change the whole process, and a Dask worker may have several threads.
_one_at_a_time = threading.Lock()


class Reply(NamedTuple):
    """A worker's answer for one file: the text of its result, or else an error."""

    text: str = ""
    exact: bool = False
    summary: str = ""
    warnings: tuple[str, ...] = ()
    error: str | None = None


class WorkerLostError(Exception):
    """A worker ended before it replied. The message says what is known of the cause."""


@dataclass(frozen=True)
class Job:
    theory: Theory  # with its includes, and only the standard built-ins
    plugins: tuple[Source, ...]
    background: tuple[Evidence, ...]
    grounding: dict[str, Any]  # keyword arguments of Model.ground
    task: Task
    options: dict[str, Any]  # keyword arguments of marginals or most_probable
    format: ResultFormat
    true_only: bool

    def packed(self) -> bytes:
        return zlib.compress(pickle.dumps(self), 1)

    def solve(self, network: Network) -> Result:
        return (most_probable if self.task == "map" else marginals)(network, **self.options)

    def reply(self, source: Source) -> Reply:
        """Do what `infer` does. The plugins run afresh, so that no file sees state that another left in them."""
        builtins = with_custom(function for plugin in self.plugins for function in _builtins(plugin))
        model = Model(replace(self.theory, builtins=builtins))
        evidence = Evidence.join([*self.background, parse_evidence(source)])
        result = self.solve(ground_with_warnings(model, evidence, **self.grounding))
        if result.unmixed:
            warn(f"the chains disagree, so do not trust: {listing(result.unmixed)}")
        return Reply(result.text(self.format, self.true_only), result.exact, result.summary())


def answer(packed: bytes, source: Source) -> Reply:
    """Solve one evidence file. Whatever goes wrong with it is part of the reply."""
    with _one_at_a_time, _collecting_warnings() as caught:
        try:
            reply = pickle.loads(zlib.decompress(packed)).reply(source)
        except PylomrfError as error:
            reply = Reply(error=str(error))
        except MemoryError:
            reply = Reply(error="out of memory; use smaller domains or less evidence at a time")
        except (Exception, SystemExit) as error:  # a plugin may call sys.exit
            reply = Reply(error=f"failed unexpectedly: {error!r}")
    return reply._replace(warnings=tuple(dict.fromkeys(str(warning.message) for warning in caught)))


def digest(parts: Iterable[str | bytes]) -> str:
    whole = hashlib.sha256()
    for part in parts:
        whole.update(hashlib.sha256(part.encode(errors="surrogatepass") if isinstance(part, str) else part).digest())
    return whole.hexdigest()


def version() -> str:
    """The version with a checksum of the code, which tells apart two checkouts between releases."""
    return f"{pylomrf.__version__}+{_code_checksum()}"


@cache
def _code_checksum() -> str:
    return digest(sorted(read_source(path).text for path in Path(pylomrf.__file__).parent.rglob("*.py")))[:8]


@contextmanager
def _collecting_warnings() -> Iterator[list[warnings.WarningMessage]]:
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", PylomrfWarning)
        yield caught


def _builtins(plugin: Source) -> Sequence[Callable[..., Any]]:
    """Run a plugin where it lies if this machine has it, so that it finds the files beside it, and else a copy."""
    try:
        in_place = read_source(plugin.name) == plugin
    except PylomrfError:
        in_place = False
    if in_place:
        return read_builtins([plugin.name])
    with TemporaryDirectory() as folder:
        write_text(copy := Path(folder, Path(plugin.name).name), plugin.text)
        return read_builtins([copy])
