"""Time every verb, as a command and through the API, on synthetic inputs: small, large, and ten times larger.

    python scripts/benchmark.py [--seed N] [--runs N] [--sizes 1|2|3] [WORD...]

Prints a Markdown table. With words, only the jobs whose names contain one of them run.
"""

import argparse
import multiprocessing
import os
import shlex
import statistics
import tempfile
import time
import warnings
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from random import Random
from typing import Any, NamedTuple

import workloads
from timing import PYLOMRF, measured

MODEL = "-i theory.mln -e evidence.db"
SERIES = 240, 52_560, 525_600  # four hours to a year of one-minute readings
STORY = 100, 10_000, 100_000
PRELUDE = """
from pathlib import Path
from pylomrf import *
def model(): return Model.load("theory.mln")
def facts(): return (loaded := model()), loaded.read_evidence("evidence.db")
def network(query): return Model.ground(*facts(), query=query)
"""


class Job(NamedTuple):
    workload: Callable[[Random, int], workloads.Files]
    sizes: tuple[int, ...]
    command: str
    call: str  # the same work in Python, from files to files


def inference(workload: Any, sizes: tuple[int, ...], query: str, engine: str = "auto", best: bool = False) -> Job:
    command = f"infer {MODEL} -q {query} --engine {engine} -inferType {'map' if best else 'marginal'} -r out"
    solve = "most_probable" if best else "marginals"
    return Job(workload, sizes, command, f"{solve}(network({query!r}), engine={engine!r}).save('out')")


def on_story(command: str, call: str, sizes: tuple[int, ...] = STORY) -> Job:
    return Job(workloads.narrative, sizes, command, call)


def on_formulas(command: str, call: str) -> Job:
    return Job(workloads.many_formulas, (50, 5_000, 50_000), command, call)


SOCIAL = workloads.social_network, (100, 5_000, 50_000), "Votes,Donates"
JOBS = {
    "infer, steps": inference(workloads.narrative, STORY, "HoldsAt"),
    "infer MAP, steps": inference(workloads.narrative, STORY, "HoldsAt", best=True),
    "infer by MC-SAT, people": inference(*SOCIAL, "mcsat"),
    "infer by MaxWalkSAT, people": inference(*SOCIAL, "mws", best=True),
    "infer by ILP, people": inference(workloads.social_network, (100, 1_000, 10_000), "Votes,Donates", "ilp", True),
    "infer, formulas": inference(workloads.many_formulas, (50, 5_000, 50_000), "Topic"),
    "infer, facts": inference(workloads.many_facts, (1_000, 1_000_000, 10_000_000), "Collector"),
    "infer, tiny components": inference(workloads.tiny_components, (100, 100_000, 1_000_000), "Fails"),
    "infer, literals in one clause": inference(workloads.long_clause, (100, 100_000, 1_000_000), "Fails"),
    "infer, facts of arity five": inference(workloads.arity_five, (1_000, 100_000, 1_000_000), "Tired"),
    "infer, people with negated evidence": inference(workloads.negated_evidence, (100, 100_000, 1_000_000), "Safe"),
    "infer, steps of 50 coupled fluents": inference(workloads.coupled_fluents, (5, 100, 1_000), "HoldsAt"),
    "explain, steps": on_story(
        f"explain HoldsAt(Running_Pump,90) {MODEL}", "str(explain(*facts(), 'HoldsAt(Running_Pump,90)'))"
    ),
    "stream, steps": on_story(
        "stream -i theory.mln -e background.db -q HoldsAt",
        "loaded = model(); stream = Stream(loaded, loaded.read_evidence('background.db'), query='HoldsAt')\n"
        "with Path('feed.db').open('rb') as feed: sum(1 for _ in stream.follow(feed))",
    ),
    "batch, files of 1,000 steps": Job(
        workloads.narratives,
        (2, 50, 500),
        "batch days -i theory.mln -q HoldsAt -r results --force",
        "batch('theory.mln', 'days', 'results', query='HoldsAt', force=True)",
    ),
    "check, steps": on_story(f"check {MODEL} -q HoldsAt", "check(*facts(), query='HoldsAt').text()"),
    "check, formulas": on_formulas(f"check {MODEL} -q Topic", "check(*facts(), query='Topic').text()"),
    "compare, steps": on_story("compare guess.result guess.result", "compare('guess.result', 'guess.result').text()"),
    "compile, formulas": on_formulas("compile -i theory.mln -cnf -o out", "compile_theory(model(), cnf=True)"),
    "diff, formulas": on_formulas("diff -i theory.mln,other.mln", "diff(model(), Model.load('other.mln')).text()"),
    "export, steps": on_story(f"export {MODEL} -q HoldsAt -f WCNF -o out", "export(network('HoldsAt'), 'out', 'WCNF')"),
    "convert, facts": Job(
        workloads.many_facts,
        (1_000, 100_000, 1_000_000),
        f"convert --from lomrf --to tuffy {MODEL} -q Collector -o tuffy",
        "convert(Problem.load('theory.mln', 'evidence.db', dialect='lomrf', query='Collector'), 'tuffy', 'tuffy')",
    ),
    "wlearn, steps": on_story(
        "wlearn -i soft.mln -t training.db -ne HoldsAt -alg LIKELIHOOD -o out",
        "learn(Model.load('soft.mln'), ['training.db'], query='HoldsAt').save('out')",
    ),
    "fit, rows": Job(
        workloads.readings,
        (1_000, 10_000, 100_000),
        "fit series.csv --label contact -o out.mln",
        "fit('series.csv', 'contact').save('out.mln')",
    ),
    "shapeoids, rows": Job(
        workloads.readings, SERIES, "shapeoids series.csv -o out", "extract('series.csv').save('out')"
    ),
    "detect, rows": Job(
        workloads.readings,
        SERIES,
        "detect kb/five-sensors.mln series.csv -o out",
        "detect('kb/five-sensors.mln', 'series.csv').save('out')",
    ),
    "evaluate, steps": on_story("evaluate guess.result truth.db", "evaluate('guess.result', 'truth.db').summary()"),
    "reproduce": Job(lambda rng, size: {}, (1,), "reproduce -o out", "reproduce().save('out')"),
}


def write_inputs(name: str, size: int, seed: int, folder: Path) -> None:
    (folder / "kb").symlink_to(Path(__file__).resolve().parent.parent / "kb")
    for file, text in ({"feed.db": ""} | JOBS[name].workload(Random(seed), size)).items():
        (folder / file).parent.mkdir(exist_ok=True)
        (folder / file).write_text(text)


def time_call(name: str, folders: list[Path]) -> float:
    """The seconds in the last folder. The run in the first pays for the imports."""
    warnings.simplefilter("ignore")
    for folder in folders:
        os.chdir(folder)
        started = time.perf_counter()
        exec(PRELUDE + JOBS[name].call, {})
    return time.perf_counter() - started


def elsewhere(function: Callable[..., Any], *arguments: Any) -> Any:
    """In a new process, since commands would inherit this one's peak of memory."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(function, *arguments).result()


def cells(name: str, size: int, folders: list[Path], runs: int) -> str:
    used = []
    for _ in range(runs):
        with (folders[-1] / "feed.db").open() as feed:
            used.append(measured([*PYLOMRF, *shlex.split(JOBS[name].command)], cwd=folders[-1], stdin=feed))
    command, memory = statistics.median(each.seconds for each in used), max(each.megabytes for each in used)
    call = statistics.median(elsewhere(time_call, name, [folders[0], folders[-1]]) for _ in range(runs))
    return f"{size:,} | {command:.2f} | {call:.2f} | {memory:,.0f}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("words", nargs="*", default=[""])
    for flag, default in ("--seed", 1), ("--runs", 1), ("--sizes", 3):
        parser.add_argument(flag, type=int, default=default)
    options = parser.parse_args()
    print(f"| Job |{' Size | Command s | API s | MB |' * options.sizes}\n|---|{'--:|' * 4 * options.sizes}")
    for name in (name for name in JOBS if any(word in name for word in options.words)):
        with tempfile.TemporaryDirectory() as scratch:
            folders, row = [], [name]
            for size in JOBS[name].sizes[: options.sizes]:
                folders.append(Path(tempfile.mkdtemp(dir=scratch)))
                elsewhere(write_inputs, name, size, options.seed, folders[-1])
                row.append(cells(name, size, folders, options.runs))
        print(f"| {' | '.join(row)} |", flush=True)


if __name__ == "__main__":
    main()
