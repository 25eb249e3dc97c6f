"""How long work reports on itself. The library stays silent until someone listens."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from contextvars import ContextVar

Advance = Callable[[float], object]


def unheard(amount: float) -> None:
    """Takes the place of an Advance where nobody listens."""


class Listener:
    """Receives reports and ignores them; a subclass shows them."""

    def notice(self, message: str) -> None:
        """Something that explains a wait."""

    def task(self, label: str, total: float | None) -> AbstractContextManager[Advance]:
        """A stretch of work. The value of the context is called with each amount done."""
        return nullcontext(unheard)


_SILENT = Listener()
_listener: ContextVar[Listener] = ContextVar("listener", default=_SILENT)


@contextmanager
def reporting_to(listener: Listener) -> Iterator[None]:
    token = _listener.set(listener)
    try:
        yield
    finally:
        _listener.reset(token)


def notice(message: str) -> None:
    _listener.get().notice(message)


def task(label: str, total: float | None = None) -> AbstractContextManager[Advance]:
    return _listener.get().task(label, total)
