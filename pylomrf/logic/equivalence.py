"""Tells when two clauses are the same but for the names of their variables."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Sequence

from pylomrf.logic.cnf import Clause
from pylomrf.logic.rewrite import split_literal
from pylomrf.logic.syntax import IS, Formula, Variable, subterms

_Pattern = tuple[Hashable, tuple[str, ...]]  # a literal with its variables blanked, and their names in order


class ClauseNumbers:
    """Gives equal numbers to clauses that differ only in variable names and in the order of their literals."""

    def __init__(self) -> None:
        self._known: dict[Hashable, list[tuple[list[_Pattern], int]]] = defaultdict(list)
        self._count = 0

    def number(self, clause: Clause) -> int:
        patterns = _coloured(list(map(_pattern, clause)))
        alike = self._known[frozenset(Counter(shape for shape, _ in patterns).items())]
        for other, number in alike:
            if _matches([pattern for pattern in patterns if pattern[1]], other, {}):
                return number
        self._count += 1
        alike.append((patterns, self._count))
        return self._count


def _pattern(literal: Formula) -> _Pattern:
    atom, negated = split_literal(literal)
    terms = list(subterms(atom.args))
    shape = tuple(None if isinstance(t, Variable) else (t.name, len(getattr(t, "args", ()))) for t in terms)
    name = "=" if atom.name == IS else atom.name  # the equality of a completion is written, and read back, as =
    return (negated, name, shape), tuple(term.name for term in terms if isinstance(term, Variable))


def _coloured(patterns: list[_Pattern]) -> list[_Pattern]:
    """Add to each shape where else its variables stand, which leaves few pairings to try."""
    places: dict[str, Counter[Hashable]] = defaultdict(Counter)
    for shape, names in patterns:
        for position, name in enumerate(names):
            places[name][shape, position] += 1
    colours = {name: hash(frozenset(counts.items())) for name, counts in places.items()}
    return [((shape, tuple(colours[name] for name in names)), names) for shape, names in patterns]


def _matches(these: Sequence[_Pattern], those: Sequence[_Pattern], renaming: dict[str, str]) -> bool:
    """Whether a one-to-one extension of the renaming takes each of these literals to one of those."""
    targets = set(those)
    pending = [pattern for pattern in these if not all(name in renaming for name in pattern[1])]
    done = (pattern for pattern in these if all(name in renaming for name in pattern[1]))
    if any((shape, tuple(map(renaming.__getitem__, names))) not in targets for shape, names in done):
        return False
    if not pending:
        return True
    shape, names = pending[0]
    for other_shape, other_names in those:
        if other_shape == shape:
            extended = dict(zip(names, other_names, strict=True)) | renaming
            if len(set(extended.values())) == len(extended) and _matches(pending, those, extended):
                return True
    return False
