"""Time `pylomrf batch` against separate `infer` commands on synthetic narratives, and check that the results agree.

    python scripts/benchmark_batch.py [--files N] [--steps N] [--seed N] [--no-infer] [flags for batch, such as -j 1]

With --folder, the narratives are the .db files there and the theory is its theory.mln.
"""

import argparse
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path
from random import Random

from timing import PYLOMRF, measured
from workloads import narrative

FLAGS = ["-q", "HoldsAt/2", "-cwa", "Happens/2", "-owa", "InitiatedAt/2,TerminatedAt/2"]


def timed(label: str, commands: Sequence[Sequence[str | Path]]) -> float:
    """Run the commands in turn. The memory is the peak of the largest process."""
    seconds, cpu, peaks = zip(*(measured([*PYLOMRF, *command]) for command in commands), strict=True)
    print(f"{label}: {sum(seconds):.1f} s, {sum(cpu):.1f} s CPU, {max(peaks):.0f} MB", flush=True)
    return sum(seconds)


def write_narratives(folder: Path, options: argparse.Namespace) -> Path:
    rng = Random(options.seed)
    for number in range(options.files):
        texts = narrative(rng, options.steps)
        (folder / f"day{number}.db").write_text(texts["evidence.db"])
    (folder / "theory.mln").write_text(texts["theory.mln"])
    return folder


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    for flag, default in ("--files", 200), ("--steps", 4393), ("--seed", 1):
        parser.add_argument(flag, type=int, default=default)
    parser.add_argument("--folder", type=Path)
    parser.add_argument("--no-infer", action="store_true")
    options, extra = parser.parse_known_args()
    with tempfile.TemporaryDirectory() as scratch:
        inputs = options.folder or write_narratives(Path(scratch), options)
        files, model = sorted(inputs.glob("*.db")), ["-i", inputs / "theory.mln", *FLAGS]
        batched, single = Path(scratch, "batch"), Path(scratch)
        command = ["batch", inputs, *model, "-r", batched, *extra]
        together = timed(f"batch of {len(files):,}", [command])
        timed("its rerun", [command])
        if options.no_infer:
            return
        names = [f"{file.stem}.result" for file in files]
        commands = [["infer", "-e", file, *model, "-r", single / name] for file, name in zip(files, names, strict=True)]
        apart = timed("separate commands", commands)
        if different := [name for name in names if (batched / name).read_bytes() != (single / name).read_bytes()]:
            sys.exit(f"these results differ: {different}")
        print(f"batch takes {together / apart:.3f} of the time, and the results are the same")


if __name__ == "__main__":
    main()
