"""Which predicates are queried, open or closed."""

import re
from collections.abc import Iterable
from dataclasses import dataclass

from pylomrf.errors import InputError, listing, warn
from pylomrf.evidence import Evidence
from pylomrf.logic.syntax import Signature
from pylomrf.logic.theory import Theory, undeclared

Predicates = str | Iterable[str | Signature]  # `Name/arity` or `Name`, in a list or separated by commas


@dataclass(frozen=True)
class Assumptions:
    """An atom that the evidence does not mention is false if its predicate is closed, and unknown otherwise."""

    query: frozenset[Signature]
    closed: frozenset[Signature]
    open_by_default: frozenset[Signature] = frozenset()


def assumptions(
    theory: Theory, evidence: Evidence, query: Predicates, closed: Predicates = (), opened: Predicates = ()
) -> Assumptions:
    """Apply LoMRF's rule: a predicate that no list names is closed if and only if it has evidence."""
    queried, named_open = resolve(query, theory, "-q"), resolve(opened, theory, "-owa")
    if not queried:
        raise InputError("name at least one query predicate, such as HoldsAt/2")
    named_closed: set[Signature] = set()
    slips = []
    for name in _names(closed):
        try:
            named_closed |= resolve(name, theory, "-cwa")
        except InputError as slip:
            slips.append(slip.message)
    for flag, names in ("-q", queried), ("-owa", named_open):
        if both := sorted(names & named_closed):
            raise InputError(f"{listing(both)} cannot be both closed (-cwa) and open ({flag})")
    unnamed = theory.predicates.keys() - queried - named_open - named_closed
    by_default = unnamed - evidence.facts.keys()
    for message in slips:
        if by_default:
            open_ones = listing(sorted(by_default))
            raise InputError(f"{message}\nIf this is a slip, it leaves open a predicate among: {open_ones}")
        warn(message)
    return Assumptions(queried, frozenset(named_closed | (unnamed - by_default)), frozenset(by_default))


def resolve(predicates: Predicates, theory: Theory, flag: str) -> frozenset[Signature]:
    """The declared predicates that a list names. A name without an arity stands for all of that name."""
    found: set[Signature] = set()
    for text in _names(predicates):
        parts = re.fullmatch(r"([\w'-]+)(?:/([0-9]{1,4}))?", text)
        if parts is None:
            raise InputError(f"{flag} {text}: write each predicate as Name/arity, such as HoldsAt/2")
        wanted = Signature(parts[1], int(parts[2] or 0))
        named = {other for other in theory.predicates if other == wanted or (other.name == text and not parts[2])}
        if not named:
            raise InputError(f"{flag} {text}: {undeclared('predicate', wanted, theory.predicates)}")
        found |= named
    return frozenset(found)


def _names(predicates: Predicates) -> list[str]:
    text = predicates if isinstance(predicates, str) else ",".join(map(str, predicates))
    return re.sub(r"\s*/\s*", "/", text).replace(",", " ").split()
