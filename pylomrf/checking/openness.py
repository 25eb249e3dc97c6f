"""Predicates whose world assumption is probably not the intended one."""

from collections.abc import Collection, Iterator, Sequence

from pylomrf.checking.survey import Slip, Survey
from pylomrf.checking.timelines import LINK_NAMES, Timelines
from pylomrf.grounding.database import State
from pylomrf.logic.syntax import Atom, Iff, Rule, Signature


def open_inputs(survey: Survey, timelines: Timelines) -> dict[Signature, Slip]:
    """Predicates that the theory takes as given, but that are open because the evidence has no fact for them."""
    db, first_uses = survey.db, dict[Signature, Atom]()
    in_rules, with_prior, inferred = set(), set(), set()
    for _, reading in survey.written():
        for atom in reading.atoms:
            first_uses.setdefault(atom.signature, atom)
        if isinstance(reading.sentence.content, Rule):
            in_rules |= {atom.signature for atom in reading.conditions}
        elif len(reading.atoms) == 1 and not reading.sentence.hard:
            with_prior.add(reading.atoms[0].signature)
        if reading.conditions or isinstance(reading.sentence.formula, Iff):
            inferred |= {atom.signature for atom in reading.conclusion}
    slips = {}
    for signature in sorted(db.assumptions.open_by_default & first_uses.keys() - with_prior):
        # Bare clauses have no direction, so there only a name tells an input from a hidden predicate.
        named = _is_named_as_input(signature.name, db.theory.predicates[signature])
        if signature in survey.rules or (signature in inferred and not named):
            continue
        only_read = signature not in survey.concluding and (signature in in_rules or bool(timelines.fluents))
        slips[signature] = Slip(
            "open-by-default",
            named or only_read,
            f"{signature} has no facts, so its atoms are unknown instead of false",
            f"Give -cwa {signature} to make them false, or -owa {signature} if unknown is meant.",
            first_uses[signature].where,
        )
    return slips


def _is_named_as_input(name: str, types: Sequence[str]) -> bool:
    """An event at a time, or a link between two times; but not Risky(event) or NextWord(word)."""
    is_link = name.startswith(LINK_NAMES) and len(types) == 2 and types[0] == types[1]
    return is_link or name.startswith("Happens") or ("event" in types and len(set(types)) > 1)


def closed_effects(survey: Survey, timelines: Timelines, meant: Collection[Signature]) -> Iterator[Slip]:
    """Predicates that start or end fluents, and that a stream closes since => or <=> defines them and not :-."""
    db, defined = survey.db, {signature: uses[0][1] for signature, uses in survey.implying.items()}
    for _, reading in survey.written():
        if isinstance(formula := reading.sentence.formula, Iff) and isinstance(formula.left, Atom):
            defined.setdefault(formula.left.signature, formula.left)
    for signature in sorted(defined.keys() & timelines.effects & db.assumptions.closed - {*meant, *db.evidence.facts}):
        if not _is_named_as_input(signature.name, db.theory.predicates[signature]):
            yield Slip(
                "closed-head",
                True,
                f"{signature} heads no rule (:-), so a stream closes it and this formula cannot make it true",
                f"Give -owa {signature} to have it inferred, or -cwa {signature} if the feed gives it.",
                defined[signature].where,
            )


def closed_heads(survey: Survey, timelines: Timelines) -> Iterator[Slip]:
    """Rules that can make nothing true, since one fact in the evidence closes their head's predicate."""
    db = survey.db
    for signature, numbers in survey.rules.items():
        if numbers and signature in db.assumptions.closed and db.is_known(signature):
            table = db.evidence.facts.get(signature)
            cause = "the evidence has facts for it" if table else "-cwa names it"
            yield Slip(
                "closed-head",
                table is not None
                and (signature in timelines.effects or State.TRUE not in db.facts[signature].possible),
                f"{signature} is closed, as {cause}, so its rules can make none of its atoms true",
                f"Give -owa {signature}, and not -cwa, to have it inferred.",
                survey.readings[numbers[0]].sentence.where,
            )


def empty_queries(survey: Survey) -> Iterator[Slip]:
    db = survey.db
    for signature in sorted(db.assumptions.query):
        if empty := [name for name in db.theory.predicates[signature] if not len(db.domains[name])]:
            makers = [f.name for f, declared in db.theory.functions.items() if declared.result == empty[0]]
            source = f"give mappings for {makers[0]}" if makers else "name them"
            yield Slip(
                "empty-domain",
                True,
                f"the query predicate {signature} has no atoms, since the type {empty[0]} has no constants",
                f"Declare them, as in {empty[0]} = {{A, B}}, or {source} in the evidence (-e).",
            )
