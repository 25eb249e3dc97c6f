"""Measure `pylomrf stream` as a process: a live step, a backlog, and memory after few and after many steps.

    python scripts/benchmark_stream.py [--steps N] [--live N] [--variant hard|soft|coupled] [flags for stream]

With --folder, the theory is its theory.mln, and the Happens facts of its evidence.db are fed over and over.
"""

import argparse
import re
import statistics
import subprocess
import tempfile
import time
from collections.abc import Iterator
from itertools import count, takewhile
from pathlib import Path
from random import Random

from timing import PYLOMRF, measured
from workloads import narrative

SHORT_RUN = 10_000
COUPLING = """0.8 InitiatedAt(running(Fan), t) :- HoldsAt(running(Pump), t) ^ Happens(quiet(Fan), t)
0.3 HoldsAt(running(Fan), t) => HoldsAt(running(Pump), t)
"""


def inputs(options: argparse.Namespace) -> tuple[str, str]:
    if options.folder:
        return (options.folder / "theory.mln").read_text(), (options.folder / "evidence.db").read_text()
    files = narrative(Random(options.seed), SHORT_RUN)
    theory = files["theory.mln"]
    if options.variant != "hard":
        theory = re.sub(r"(?m)^(!?HoldsAt\(f, t\) \^.*)\.$", r"4 \1", theory)
    return theory + COUPLING * (options.variant == "coupled"), files["evidence.db"]


def feed(evidence: str, steps: int) -> Iterator[tuple[int, str]]:
    """Each fact with its time."""
    facts = sorted((int(time), event) for event, time in re.findall(r"(?m)^Happens\((\w+), *(\d+)\)", evidence))
    endless = ((time + lap * (facts[-1][0] + 1), event) for lap in count() for time, event in facts)
    return ((time, f"Happens({event}, {time})\n") for time, event in takewhile(lambda pair: pair[0] < steps, endless))


def backlog(command: list[str], evidence: str, steps: int, folder: Path) -> float:
    """Returns the peak memory, in MB."""
    with (folder / "feed.db").open("w") as file:
        file.writelines(line for _, line in feed(evidence, steps))
    (folder / "state").unlink(missing_ok=True)
    with (folder / "feed.db").open() as facts:
        seconds, cpu, megabytes = measured(command, stdin=facts)
    speed = f"{steps / seconds:,.0f} steps a second ({steps / cpu:,.0f} by CPU time)"
    print(f"backlog of {steps:,} steps, start-up included: {speed}, {megabytes:.1f} MB", flush=True)
    return megabytes


def live(command: list[str], evidence: str, steps: int, lag: int) -> None:
    """From writing the fact that closes a time point to reading an answer for it."""
    waits, reached = [], 0
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
    with subprocess.Popen(command, text=True, bufsize=1, **pipes) as process:
        for now, line in feed(evidence, steps + lag + 2):
            started = time.perf_counter()
            process.stdin.write(line)
            if now > max(reached, lag):
                next(answer for answer in process.stdout if f",{now - lag - 1}) " in answer)
                waits.append(1000 * (time.perf_counter() - started))
            reached = now
        process.communicate()
    waits = sorted(waits[1:])  # the first includes start-up
    tail = f"99% within {waits[int(0.99 * len(waits))]:.1f} ms, longest {waits[-1]:.1f} ms"
    print(f"live step: median {statistics.median(waits):.1f} ms, {tail}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--steps", type=int, default=1_000_000, help="of the long backlog")
    parser.add_argument("--live", type=int, default=300, help="how many live steps to time")
    parser.add_argument("--variant", choices=("hard", "soft", "coupled"), default="hard", help="of the inertia")
    parser.add_argument("--lag", type=int, default=0)
    parser.add_argument("--state", action="store_true", help="keep a state file")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--folder", type=Path)
    options, flags = parser.parse_known_args()
    theory, evidence = inputs(options)
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "theory.mln").write_text(theory)
        (folder / "background.db").write_text(re.sub(r"(?m)^Happens.*\n", "", evidence))
        command = [*PYLOMRF, "stream", "-q", "HoldsAt/2", "--lag", str(options.lag), *flags]
        command += ["-i", str(folder / "theory.mln"), "-e", str(folder / "background.db")]
        command += ["--state", str(folder / "state")] * options.state
        live(command, evidence, options.live, options.lag)
        short, long = (backlog(command, evidence, steps, folder) for steps in (SHORT_RUN, options.steps))
    print(f"memory after {options.steps:,} steps against {SHORT_RUN:,}: {long / short - 1:+.1%}")


if __name__ == "__main__":
    main()
