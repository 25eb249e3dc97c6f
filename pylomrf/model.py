"""The model: a checked theory, ready to be grounded with evidence."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cached_property
from typing import Any

from pylomrf.errors import InputError, Source, plural, warn
from pylomrf.evidence import Evidence
from pylomrf.files import StrPath, write_text
from pylomrf.formats import db, mln
from pylomrf.grounding.assumptions import Assumptions, Predicates, assumptions
from pylomrf.grounding.database import Database, check_declared
from pylomrf.grounding.grounder import Rewrites, ground
from pylomrf.logic.builtins import with_custom
from pylomrf.logic.completion import completion
from pylomrf.logic.syntax import Sentence
from pylomrf.logic.theory import Theory
from pylomrf.logic.typecheck import typed
from pylomrf.network.core import Network

EvidenceLike = Evidence | Mapping[str, db.EvidenceValue] | Iterable[str | Sequence[str | int]] | None


class Model:
    """A Markov Logic theory. `theory` is as it was written; `sentences` is what gets grounded."""

    def __init__(self, theory: Theory):
        self.theory = theory
        self._typed = [typed(sentence, theory) for sentence in theory.sentences]

    @staticmethod
    def load(path: StrPath, builtins: Iterable[Callable[..., Any]] = ()) -> Model:
        """Read a theory file. `builtins` are Python functions that it may use as predicates and functions."""
        return Model(mln.read_theory(path, with_custom(builtins)))

    @staticmethod
    def parse(text: str, builtins: Iterable[Callable[..., Any]] = ()) -> Model:
        """Read a theory from a string."""
        return Model(mln.parse_theory(Source("<theory>", text), with_custom(builtins)))

    def save(self, path: StrPath) -> None:
        write_text(path, str(self))

    def read_evidence(self, *paths: StrPath) -> Evidence:
        """Read evidence files as one, and check their names against the theory."""
        return self._checked(db.read_evidence(*paths))

    def parse_evidence(self, text: str) -> Evidence:
        """Read evidence from a string."""
        return self._checked(db.parse_evidence(Source("<evidence>", text)))

    @cached_property
    def sentences(self) -> list[Sentence]:
        """The typed sentences, less those of weight zero, and then the completion of the rules among them."""
        kept = [sentence for sentence in self._typed if sentence.weight != 0]
        if dropped := [sentence for sentence in self._typed if sentence.weight == 0]:
            others = f", and so for {len(dropped) - 1:,} more" if len(dropped) > 1 else ""
            warn(f"this sentence has weight 0 and is ignored{others}", dropped[0].where)
        return kept + completion(kept, self.theory)

    def database(
        self, evidence: EvidenceLike, query: Predicates, cwa: Predicates = (), owa: Predicates = ()
    ) -> Database:
        """The domains and the state of every atom, which grounding starts from."""
        facts = self._checked(as_evidence(evidence))
        return Database(self.theory, self.sentences, facts, assumptions(self.theory, facts, query, cwa, owa))

    def domains(self, evidence: EvidenceLike = None) -> dict[str, Sequence[str]]:
        """The constants of each type, in natural order."""
        facts = self._checked(as_evidence(evidence))
        database = Database(self.theory, self.sentences, facts, Assumptions(frozenset(), frozenset()))
        return {name: domain.names for name, domain in database.domains.items()}

    def ground(
        self,
        evidence: EvidenceLike = None,
        *,
        query: Predicates,
        cwa: Predicates = (),
        owa: Predicates = (),
        rewrites: Rewrites = Rewrites(),  # noqa: B008 (frozen)
    ) -> Network:
        """The ground network over the atoms that the evidence leaves unknown.

        `query`, `cwa` (closed-world) and `owa` (open-world) name predicates, as in `["Smokes/1"]`.
        """
        return self.ground_from(self.database(evidence, query, cwa, owa), rewrites)

    def ground_from(self, database: Database, rewrites: Rewrites = Rewrites()) -> Network:  # noqa: B008 (frozen)
        """The second half of `ground`, for a caller that needs the database too."""
        return ground(self.sentences, database, rewrites)

    def _checked(self, evidence: Evidence) -> Evidence:
        check_declared(evidence, self.theory)
        return evidence

    def __str__(self) -> str:
        return mln.theory_text(self.theory)

    def __repr__(self) -> str:
        return f"<Model: {plural(len(self.theory.predicates), 'predicate')}, {plural(len(self._typed), 'sentence')}>"


def as_evidence(evidence: EvidenceLike) -> Evidence:
    if isinstance(evidence, str | os.PathLike):
        raise InputError("read evidence with model.read_evidence(path) or model.parse_evidence(text) first")
    if isinstance(evidence, Evidence):
        return evidence
    return Evidence() if evidence is None else db.evidence_from_values(evidence)
