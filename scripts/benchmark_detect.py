"""Time `pylomrf detect` on a year of one-minute readings: `python scripts/benchmark_detect.py [ROWS [KB]]`."""

import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
from simulate import contact, room

from pylomrf.sensing.paper import shipped


def main(rows: int, kb: Path) -> None:
    random = np.random.default_rng(1)
    with tempfile.TemporaryDirectory() as folder:
        series, output = Path(folder, "year.csv"), Path(folder, "probabilities.csv")
        room(random, contact(random, rows, rows // 200)).to_csv(series)
        started = time.perf_counter()
        subprocess.run([sys.executable, "-m", "pylomrf", "detect", kb, series, "-o", output], check=True)
        elapsed, used = time.perf_counter() - started, resource.getrusage(resource.RUSAGE_CHILDREN)
    print(f"{rows:,} rows: {elapsed:.1f} s, {used.ru_utime + used.ru_stime:.1f} s CPU, {used.ru_maxrss / 1024:.0f} MB")


if __name__ == "__main__":
    rows = int(sys.argv[1]) if len(sys.argv) > 1 else 525_600
    main(rows, Path(sys.argv[2]) if len(sys.argv) > 2 else shipped("kb/five-sensors.mln"))
