"""What the commands that follow a feed share: their flags, their input and output, and how they stop."""

import gc
import signal
import sys
import warnings
from argparse import Namespace
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from types import FrameType
from typing import Any

from pylomrf.cli import console
from pylomrf.cli.parser import whole_number
from pylomrf.errors import InputError, PylomrfWarning
from pylomrf.files import check_output
from pylomrf.streaming.inbox import MAX_JUMP


def add_flags(add: Callable[..., object]) -> None:
    add("--lag", type=whole_number, default=0, metavar="N", help="answer each time point N steps later, smoothed")
    add("--state", metavar="FILE", help="keep the state here, and go on from it after a stop or a kill")
    jump = f"skip a line that is more than N steps ahead; default: {MAX_JUMP}"
    add("--max-jump", type=whole_number, default=MAX_JUMP, metavar="N", help=jump)


def stream_options(options: Namespace, output: str | None, inputs: Iterable[str]) -> dict[str, Any]:
    """The keyword arguments that the flags give a Stream, once its files are known to be different ones."""
    named = [path for path in (output, options.state) if path not in (None, "-")]
    if len({Path(path).resolve() for path in named}) < len(named):
        raise InputError("the result and the state need files of their own")
    inputs = [*inputs, "/dev/stdin"]
    for path in named:
        check_output(path, inputs)
    if options.state and Path(options.state).exists() and not Path(options.state).is_file():
        raise InputError(f"the state {options.state} must be an ordinary file")
    return {"lag": options.lag, "state": options.state, "max_jump": options.max_jump, "on_skip": _warn}


def append(text: str, path: str | None) -> None:
    """Add to a result, which others may be reading as it grows."""
    if path in (None, "-"):
        console.emit(text)
        return
    try:
        with Path(str(path)).open("a", encoding="utf-8", newline="\n") as file:
            file.write(text)
    except BrokenPipeError:
        raise
    except OSError as error:
        raise InputError(f"cannot write {path}: {error.strerror}") from None


class Feed:
    """Reads a file or pipe. Ctrl-C and SIGTERM wait until what was read is safe, unless they come twice."""

    def __init__(self, read: Callable[[int], bytes]):
        self._read = read
        self._signal: int | None = None
        self._arrived: list[bytes] | None = None  # empty while waiting for input

    def read(self, size: int) -> bytes:
        arrived: list[bytes] = []
        self._arrived = arrived
        self.stop_if_asked()
        arrived.extend(map(self._read, [size]))  # no handler can run between the reading and the keeping
        self._arrived = None
        return arrived[0]

    def stop_if_asked(self, save: Callable[[], None] = lambda: None) -> None:
        if self._signal is not None:
            save()
            raise KeyboardInterrupt if self._signal == signal.SIGINT else SystemExit(128 + self._signal)

    def interrupt(self, number: int, frame: FrameType | None) -> None:
        urgent, self._signal = self._signal is not None or self._arrived == [], number
        if urgent:
            self.stop_if_asked()


@contextmanager
def following(path: str = "-") -> Iterator[Feed]:
    """Open a feed, for a process that may run for years."""
    if path == "-" and sys.stdin is None:
        raise InputError("standard input is closed")
    try:
        file = sys.stdin.buffer if path == "-" else Path(path).open("rb")  # noqa: SIM115
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from None
    feed = Feed(file.read1)  # type: ignore[union-attr]
    handlers = {number: signal.signal(number, feed.interrupt) for number in (signal.SIGINT, signal.SIGTERM)}
    warnings.simplefilter("always", PylomrfWarning)  # or each would be remembered
    gc.freeze()
    gc.set_threshold(20_000)
    try:
        yield feed
    finally:
        for number, handler in handlers.items():
            signal.signal(number, handler)
        if path != "-":
            file.close()


def _warn(message: str) -> None:
    console.say(f"warning: {message}")
