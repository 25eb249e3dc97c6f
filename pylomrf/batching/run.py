"""Runs a batch: checks what the files share, and then has workers solve those that are not up to date."""

import os
import warnings
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import replace
from typing import Any

from pylomrf import machine, progress
from pylomrf.batching.cluster import ClusterWorkers
from pylomrf.batching.dispatch import Dispatcher, Workers
from pylomrf.batching.folder import ENDINGS, ResultFolder
from pylomrf.batching.job import Job, digest, version
from pylomrf.batching.local import LocalWorkers
from pylomrf.batching.report import BatchReport, Outcome
from pylomrf.errors import InputError, Source, listing, plural, warn
from pylomrf.files import StrPath, read_source
from pylomrf.formats.db import parse_evidence
from pylomrf.formats.mln import theory_text
from pylomrf.formats.plugins import read_builtins
from pylomrf.formats.results import ResultFormat
from pylomrf.grounding.assumptions import Predicates, resolve
from pylomrf.grounding.database import check_declared
from pylomrf.grounding.grounder import Rewrites
from pylomrf.inference.results import Task
from pylomrf.inference.settings import Settings
from pylomrf.logic.builtins import STANDARD
from pylomrf.model import Model

MOST_IN_FLIGHT = 1024  # each has a thread that waits for it

Paths = StrPath | Iterable[StrPath]


def batch(
    model: Model | StrPath,
    evidence: Paths,
    folder: StrPath,
    *,
    query: Predicates,
    cwa: Predicates = (),
    owa: Predicates = (),
    rewrites: Rewrites = Rewrites(),  # noqa: B008 (frozen)
    background: Paths = (),
    dynamic: Paths = (),
    task: Task = "marginal",
    format: ResultFormat = "lomrf",
    true_only: bool = False,
    jobs: int | None = None,
    scheduler: str | None = None,
    force: bool = False,
    **options: Any,
) -> BatchReport:
    """Solve each evidence file, or each .db file below a folder, and write the results into `folder`.

    `model` is a Model or a theory file, `background` names evidence that holds for every file, and `dynamic` names
    Python files with built-ins. The other arguments are those of `Model.ground` and of `marginals` or `most_probable`.
    `jobs` files are solved at once, on local cores or on the Dask cluster at the address `scheduler`.
    Results that are up to date are skipped unless `force` is set. A file that fails raises nothing: see the report.
    """
    given, background, dynamic = _paths(evidence), _paths(background), _paths(dynamic)
    for holds, demand in [
        (given, "name at least one evidence file or folder"),
        (os.fspath(folder) not in ("", "-"), "a batch needs a folder for its results"),
        (task in ("marginal", "map"), f"task must be marginal or map, but is {task}"),
        (format in ENDINGS, f"format must be one of {listing(ENDINGS)}, but is {format}"),
        (jobs is None or jobs > 0, f"jobs must be positive, but is {jobs}"),
    ]:
        if not holds:
            raise InputError(demand)
    model = _loaded(model, dynamic)
    theory = replace(model.theory, builtins=STANDARD)
    plugins = tuple(Source(os.path.abspath(path), read_source(path).text) for path in dynamic)  # noqa: PTH100
    shared = [read_source(path) for path in background]
    grounding = {
        "query": sorted(resolve(query, theory, "-q")),
        "cwa": [cwa] if isinstance(cwa, str) else sorted(map(str, cwa)),  # whether a slip matters depends on the file
        "owa": sorted(resolve(owa, theory, "-owa")),
        "rewrites": rewrites,
    }
    job = Job(theory, plugins, tuple(map(parse_evidence, shared)), grounding, task, options, format, true_only)
    _rehearse(job, model)

    results = ResultFolder(folder, _job_digest(job, shared), format)
    most = min(jobs or (machine.core_count() if scheduler is None else MOST_IN_FLIGHT), MOST_IN_FLIGHT)
    workers: Workers = LocalWorkers(most) if scheduler is None else ClusterWorkers(scheduler, most)
    with ThreadPoolExecutor(most) as threads, closing(workers):
        entries = results.plan(given, [*theory.files, *background, *dynamic])
        outcomes = Dispatcher(job.packed(), results, workers, threads, force).outcomes(entries)
        by_file = _gathered(outcomes, len(entries))
    report = BatchReport(tuple(by_file[entry.evidence] for entry in entries))
    for message in report.warnings():
        warn(message)
    return report


def _paths(paths: Paths) -> list[str]:
    return [os.fspath(paths)] if isinstance(paths, str | os.PathLike) else [os.fspath(path) for path in paths]


def _loaded(model: Model | StrPath, dynamic: list[str]) -> Model:
    builtins = read_builtins(dynamic)
    if not isinstance(model, Model):
        return Model.load(model, builtins)
    own = {b.compute.__name__ for signature, b in model.theory.builtins.items() if b != STANDARD.get(signature)}
    if missing := sorted(own - {function.__name__ for function in builtins}):
        raise InputError(f"workers cannot be sent {listing(missing)}; name the file that defines it in dynamic=")
    return model


def _rehearse(job: Job, model: Model) -> None:
    """Raise now, and once, what would stop every file."""
    if not job.grounding["query"]:
        raise InputError("name at least one query predicate, such as HoldsAt/2")
    for evidence in job.background:
        check_declared(evidence, job.theory)
    with warnings.catch_warnings(action="ignore"):  # the workers give these
        Model(model.theory).sentences  # noqa: B018 (completion checks the rules)
        if weightless := tuple(s for s in job.theory.sentences if s.weight is None and not s.hard):
            Model(replace(model.theory, sentences=weightless)).ground(query=job.grounding["query"])
    job.solve(Model.parse("A()").ground(query="A"))  # the engine checks its options


def _job_digest(job: Job, background: list[Source]) -> str:
    """Covers all that a result and its warnings depend on, except the file's own evidence."""
    written = dict.fromkeys(sentence.where.source.text for sentence in job.theory.sentences if sentence.where)
    texts = [digest(written), *(digest(source.text for source in kind) for kind in (job.plugins, background))]
    choices = job.grounding, job.task, Settings(**job.options), job.format, job.true_only
    return digest([version(), theory_text(job.theory), *texts, repr(choices)])


def _gathered(outcomes: Iterable[Outcome], count: int) -> dict[str, Outcome]:
    by_file: dict[str, Outcome] = {}
    try:
        with progress.task(f"Solving {plural(count, 'file')}", count) as advance:
            for outcome in outcomes:
                by_file[outcome.evidence] = outcome
                advance(1)
    except BaseException:
        done = sum(outcome.status != "failed" for outcome in by_file.values())
        progress.notice(f"Stopped with {done:,} of {plural(count, 'result')} finished. A rerun does the rest.")
        raise
    return by_file
