"""What became of each file of a batch."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal, NamedTuple

from pylomrf.errors import listing, plural


class Outcome(NamedTuple):
    """`result` is the path of the result file, and `summary` is what `infer` would say of it. A failure has neither."""

    evidence: str
    status: Literal["solved", "skipped", "failed"]
    result: str | None = None
    exact: bool = False
    summary: str = ""
    warnings: tuple[str, ...] = ()
    error: str | None = None


@dataclass(frozen=True, repr=False)
class BatchReport:
    """The outcome for each evidence file of a batch, in the order given. Its text is a line of counts."""

    outcomes: tuple[Outcome, ...]

    @property
    def failed(self) -> list[Outcome]:
        return [outcome for outcome in self.outcomes if outcome.status == "failed"]

    def warnings(self) -> list[str]:
        """Each different warning once, with the files that it concerns."""
        return _grouped((outcome.evidence, message) for outcome in self.outcomes for message in outcome.warnings)

    def errors(self) -> list[str]:
        """Each different error once, with all the files that it stopped."""
        return _grouped(((outcome.evidence, outcome.error or "") for outcome in self.failed), len(self.outcomes))

    def __str__(self) -> str:
        counts = Counter(outcome.status for outcome in self.outcomes)
        line = f"{counts['solved']:,} solved, {counts['skipped']:,} up to date, {counts['failed']:,} failed"
        exact = [outcome.exact for outcome in self.outcomes if outcome.result]
        quality = f"; {sum(exact):,} exact, {exact.count(False):,} approximate" if not all(exact) else "; all exact"
        return f"{plural(len(self.outcomes), 'file')}: {line}{quality if exact else ''}"

    def __repr__(self) -> str:
        return f"<BatchReport: {self}>"


def _grouped(pairs: Iterable[tuple[str, str]], most: int = 3) -> list[str]:
    files: dict[str, list[str]] = defaultdict(list)
    for file, message in pairs:
        files[message].append(file)
    return [
        message
        if len(named) == 1 and named[0] + ":" in message.partition("\n")[0]
        else f"{listing(named, most)}: {message}"
        for message, named in files.items()
    ]
