"""From a theory and training data to a theory with weights.

learned = pylomrf.learn(model, [evidence], query=["Cancer/1"], algorithm="LIKELIHOOD")
learned.save("learned.mln")
"""

import os
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from pylomrf import progress
from pylomrf.arrays import Floats
from pylomrf.checking.spelling import spelling_slips
from pylomrf.checking.survey import Survey
from pylomrf.checking.timelines import Timelines
from pylomrf.constants import natural_key
from pylomrf.errors import InputError, Source, listing, plural, suggestion, warn
from pylomrf.evidence import Evidence
from pylomrf.files import StrPath, write_text
from pylomrf.formats.mln import parse_theory
from pylomrf.grounding.assumptions import Predicates
from pylomrf.grounding.grounder import Rewrites
from pylomrf.learning import templates
from pylomrf.learning.examples import Example, Roles, example, roles
from pylomrf.learning.field import LEARNED
from pylomrf.learning.likelihood import Likelihood, cross_validated_l2
from pylomrf.learning.margin import max_margin
from pylomrf.learning.online import adagrad, cda
from pylomrf.learning.options import Options
from pylomrf.learning.printing import clausal_text
from pylomrf.learning.rewriting import rewritten
from pylomrf.learning.threads import one_blas_thread
from pylomrf.logic.syntax import Rule, Sentence, Signature
from pylomrf.logic.theory import Theory
from pylomrf.model import EvidenceLike, Model, as_evidence

CLAUSE_LEARNERS = {"MAX_MARGIN": max_margin, "CDA": cda, "ADAGRAD": adagrad}
ALGORITHMS = (*CLAUSE_LEARNERS, "LIKELIHOOD")

Training = StrPath | Evidence | Iterable[StrPath | EvidenceLike]


@dataclass(frozen=True, eq=False)
class Learned:
    """A learned theory. str() gives its text."""

    theory: Theory = field(repr=False)
    text: str = field(repr=False)
    algorithm: str
    history: Floats = field(repr=False)  # a row of weights for each step
    worlds: int
    hidden: tuple[Signature, ...]
    l2: float | None = None
    sampled: bool = False  # whether the likelihood's gradients were estimated

    @property
    def sentences(self) -> list[Sentence]:
        """The formulas or clauses whose weights were learned."""
        return [sentence for sentence in self.theory.sentences if not sentence.hard]

    @property
    def weights(self) -> Floats:
        return np.array([sentence.weight for sentence in self.sentences], dtype=float)

    @cached_property
    def model(self) -> Model:
        """The model that the saved file would give."""
        return Model(parse_theory(Source("<learned>", self.text), self.theory.builtins))

    def save(self, path: StrPath) -> None:
        write_text(path, self.text)

    def summary(self) -> str:
        parts = [f"{self.algorithm}: {plural(len(self.sentences), 'weight')} from {plural(self.worlds, 'world')}"]
        parts += [plural(len(self.history), "step")]
        parts += [f"L2 penalty {self.l2:.3g}"] if self.l2 is not None else []
        parts += ["sampled gradients"] * self.sampled + [f"hidden: {listing(self.hidden)}"] * bool(self.hidden)
        return ", ".join(parts)

    def __str__(self) -> str:
        return self.text


def learn(
    model: Model,
    training: Training,
    *,
    query: Predicates,
    algorithm: str = "LIKELIHOOD",
    cwa: Predicates = (),
    owa: Predicates = (),
    add_unit_clauses: bool = False,
    rewrites: Rewrites = Rewrites(),  # noqa: B008 (frozen)
    **options: Any,
) -> Learned:
    """Learn the weights with which the model best predicts the `query` predicates from the others.

    `training` lists worlds, each of them evidence or the path of a file or folder. `owa` names hidden predicates, and
    `cwa` those that must not be taken for hidden. The options are those of `Options`.
    """
    if (name := algorithm.upper()) not in ALGORITHMS:
        raise InputError(f"the algorithm {algorithm} is not one of {listing(ALGORITHMS)}{suggestion(name, ALGORITHMS)}")
    settings, theory, data = Options(**options), model.theory, list(_worlds(model, training))
    if not data:
        raise InputError("there is no training data")
    assumed = roles(theory, data, query, cwa, owa)
    constants = _plus_constants(theory, data, assumed)
    groups = [templates.copies(sentence, theory, constants) for sentence in theory.sentences]
    groups.append(templates.unit_sentences(theory) if add_unit_clauses else [])
    theory = replace(theory, sentences=tuple(sentence for group in groups for sentence in group))
    if name in CLAUSE_LEARNERS:
        theory = templates.as_clauses(theory)
    soft = [sentence for sentence in theory.sentences if not sentence.hard]
    if not soft:
        raise InputError("the theory has no soft formula, so there is no weight to learn")
    examples = _grounded(theory, data, assumed, rewrites)
    if not any(item.known.any() for item in examples):
        raise InputError(f"no atom of {listing(sorted(assumed.labelled))} has a label, so there is nothing to learn")
    facts = len(data), tuple(sorted(assumed.hidden))

    if name in CLAUSE_LEARNERS:
        steps = list(CLAUSE_LEARNERS[name](examples, np.array([s.weight for s in soft]), settings))
        theory = with_weights(theory, steps[-1] if steps else np.zeros(len(soft)), decimals=12)
        return Learned(theory, clausal_text(theory), name, np.reshape(steps, (-1, len(soft))), *facts)

    # With hidden atoms, zero weights can be a saddle; a rule is then first taken to hold as it is written.
    unwritten = 0.0 if all(item.known.all() for item in examples) else 1.0
    start = np.array([sentence.weight or unwritten for sentence in soft])
    with one_blas_thread():
        l2 = cross_validated_l2(examples, start, settings) if settings.l2 is None else settings.l2
        likelihood = Likelihood(examples, settings.seed)
        path = likelihood.maximise(start, l2, settings.iterations)
    theory = with_weights(theory, _unless_unseen(path[-1], soft, examples), decimals=6)
    sentences = iter(theory.sentences)
    *learned, added = [[next(sentences) for _ in group] for group in groups]
    text = rewritten(model.theory, learned, added)
    return Learned(theory, text, name, np.reshape(path[1:], (-1, len(soft))), *facts, l2, not likelihood.exact)


def training_files(paths: Iterable[StrPath]) -> list[str]:
    """The named files and the .db files of the named folders, in natural order."""
    files = []
    for path in paths:
        inside = [file for file in Path(path).glob("*.[dD][bB]") if file.is_file() and not file.name.startswith(".")]
        if Path(path).is_dir() and not inside:
            raise InputError(f"the folder {path} has no .db files")
        files += list(map(str, inside)) or [str(path)]
    return sorted(files, key=natural_key)


def with_weights(theory: Theory, weights: Floats, decimals: int) -> Theory:
    """The theory with these weights, rounded, for its soft sentences."""
    values = iter(weights.tolist())

    def weighted(sentence: Sentence) -> Sentence:
        # A rule of weight 0 would drop out of its head's completion, and so change the hard formulas.
        least = 10.0**-decimals if isinstance(sentence.content, Rule) else 0.0
        return replace(sentence, weight=round(next(values), decimals) or least)

    return replace(theory, sentences=tuple(s if s.hard else weighted(s) for s in theory.sentences))


def _worlds(model: Model, training: Training) -> Iterator[Evidence]:
    for item in [training] if isinstance(training, str | os.PathLike | Evidence) else training:
        if isinstance(item, str | os.PathLike):
            yield from map(model.read_evidence, training_files([item]))
        else:
            yield as_evidence(item)


def _placeholders(theory: Theory) -> Model:
    return Model(replace(theory, sentences=tuple(s if s.hard else replace(s, weight=1.0) for s in theory.sentences)))


def _plus_constants(theory: Theory, data: Sequence[Evidence], assumed: Roles) -> dict[str, list[str]]:
    """For each type of a +variable, its constants in the theory and in any of the worlds."""
    types = {variable.type for s in theory.sentences for variable in templates.plus_variables(s, theory)}
    found: dict[str, set[str]] = defaultdict(set)
    if types:
        model = _placeholders(theory)
        for evidence in data:
            domains = model.database(evidence, assumed.labelled, assumed.closed, assumed.hidden).domains
            for name in types:
                found[name].update(domains[name].names)
    return {name: sorted(constants, key=natural_key) for name, constants in found.items()}


def _grounded(theory: Theory, data: Sequence[Evidence], assumed: Roles, rewrites: Rewrites) -> list[Example]:
    model, examples = _placeholders(theory), []
    warned: set[str] = set()
    with progress.task("Training files", len(data)) as advance:
        for evidence in data:
            _warn_of_slips(model, evidence, assumed, warned)
            examples.append(example(model, evidence, assumed, rewrites))
            advance(1)
    return examples


def _warn_of_slips(model: Model, evidence: Evidence, assumed: Roles, warned: set[str]) -> None:
    """Misspelt constants and gaps in time, as infer finds them. Each kind is reported for the first file only."""
    survey = Survey(model.sentences, model.database(evidence, assumed.labelled, assumed.closed, assumed.hidden))
    timelines = Timelines(survey)
    for slip in (*spelling_slips(survey, timelines.steps, thorough=False), *timelines.gaps()):
        if slip.likely and slip.kind not in warned:
            warned.add(slip.kind)
            first = evidence.locate(0)
            warn(f"training on {first.source.name}: {slip}" if first else str(slip))


def _unless_unseen(weights: Floats, soft: Sequence[Sentence], examples: Sequence[Example]) -> Floats:
    """A formula on which the data has no bearing keeps its written weight."""
    seen = np.sum([item.linked_to_labels @ abs(item.field.features) for item in examples], axis=0)[LEARNED] > 0
    if unseen := [sentence for sentence, is_seen in zip(soft, seen, strict=True) if not is_seen]:
        others = f", and so for {len(unseen) - 1:,} more" if len(unseen) > 1 else ""
        warn(f"the training data says nothing about {unseen[0].content}, so its weight stays{others}", unseen[0].where)
    return np.where(seen, weights, [sentence.weight or 0.0 for sentence in soft])
