"""Standard output for results; standard error for messages and progress."""

import os
import sys
import warnings
from collections.abc import Iterator
from contextlib import contextmanager

from pylomrf import progress
from pylomrf.errors import InputError, PylomrfWarning
from pylomrf.files import write_text

PATIENCE = 1.0  # seconds before a progress bar appears


def say(message: str) -> None:
    print(message, file=sys.stderr, flush=True)


def error(message: str) -> None:
    say(f"error: {message}")


def emit(text: str, path: str | None = None) -> None:
    """Write a result to the named file, or else to standard output."""
    if path is not None and path != "-":
        write_text(path, text)
        return
    try:
        sys.stdout.write(text)
        sys.stdout.flush()
    except BrokenPipeError:
        raise
    except OSError as failure:
        abandon_output()
        raise InputError(f"cannot write to standard output: {failure.strerror}") from None


def abandon_output() -> None:
    """Stop Python from failing again when it flushes standard output at exit."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


@contextmanager
def reporting() -> Iterator[None]:
    """Show the library's warnings, notices and progress."""
    with warnings.catch_warnings(), progress.reporting_to(_Terminal()):
        warnings.simplefilter("default", PylomrfWarning)
        warnings.showwarning = lambda message, *rest, **named: say(f"warning: {message}")
        yield


class _Terminal(progress.Listener):
    def notice(self, message: str) -> None:
        say(message)

    @contextmanager
    def task(self, label: str, total: float | None) -> Iterator[progress.Advance]:
        if not sys.stderr.isatty():
            yield progress.unheard
            return
        from tqdm import tqdm

        layout = "{desc}: {percentage:3.0f}%|{bar}| {elapsed}<{remaining}" if total else "{desc}: {n:,.0f} in {elapsed}"
        with tqdm(desc=label, total=total, delay=PATIENCE, leave=False, bar_format=layout) as bar:
            yield bar.update
